"""Signing in, making a token and trying the API, on a server that has login on."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.identity import Provider
from tests.support.server import Server

PASSWORD = "ledger-shard-seven"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("login")
    with (
        Provider() as provider,
        Server(folder, command="web", login=True, **provider.environment) as running,
    ):
        running.run("user", "add", "oncall", "--role", "admin", input=PASSWORD)
        yield running


def sign_in(page, path):
    page.goto(path)
    page.get_by_label("Name").fill("oncall")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(f"**{path}")


def faults(page):
    violations = Axe().run(page).response["violations"]
    found = [each["id"] for each in violations if each["impact"] in ("serious", "critical")]
    wide = page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
    return [*found, "scrolls sideways"] if wide else found


def test_from_signing_in_to_a_working_token(page, site):
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto("/login")
    assert faults(page) == []
    sign_in(page, "/tokens")
    page.get_by_label("Name").fill("pager")
    page.get_by_role("button", name="Create token").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#toast")).to_have_text("Copied")
    bearer = {"Authorization": f"Bearer {page.evaluate('navigator.clipboard.readText()')}"}
    assert site.get("/api/v1/analyses", headers=bearer).status_code == 200
    assert faults(page) == []
    page.reload()
    expect(page.get_by_text("already created")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Revoke pager").click()
    expect(page.get_by_text("is revoked")).to_be_visible()
    assert site.get("/api/v1/analyses", headers=bearer).status_code == 401
    for path in ("/users", "/password"):
        page.goto(path)
        assert faults(page) == [], path


def test_a_new_person_waits_until_an_admin_approves(page, browser, site, console):
    phone = {"width": 360, "height": 800}
    page.set_viewport_size(phone)
    page.goto("/runbooks")
    page.get_by_role("link", name="Continue with single sign-on").click()
    expect(page.get_by_role("heading", name="Waiting for approval")).to_be_visible()
    assert faults(page) == []
    assert "403" in console.pop()
    with browser.new_context(base_url=site.url, viewport=phone) as admins_browser:
        admin = admins_browser.new_page()
        sign_in(admin, "/users")
        assert faults(admin) == []
        admin.get_by_role("button", name="Approve oncall@team.example").click()
        expect(admin.get_by_text("is now set to viewer")).to_be_visible()
    page.get_by_role("link", name="Check again").click()
    page.wait_for_url("**/runbooks")


def test_the_api_reference_works_with_local_assets_alone(page, site):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    sign_in(page, "/api/v1/docs")
    page.locator("#operations-checks-run_checks .opblock-summary-control").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"problems"')
    assert [url for url in fetched if not url.startswith((site.url, "data:", "blob:"))] == []

"""The exchange with the provider. test_admission.py covers who then gets in."""

import base64
import re
from urllib.parse import quote_plus

import pytest
import requests

from tests.support.identity import CLIENT_SECRET, new_key
from tests.support.server import Server


@pytest.fixture(scope="module")
def site(tmp_path_factory, running_provider):
    running_provider.reset()
    settings = running_provider.environment | {"FIRSTFAULT_OIDC_EMAIL_DOMAINS": "Team.Example"}
    with Server(tmp_path_factory.mktemp("oidc"), command="web", login=True, **settings) as site:
        yield site


def sign_in(site):
    """Open a page as a stranger, and follow the single sign-on button."""
    browser = requests.Session()
    browser.trust_env = False
    browser.headers["Connection"] = "close"
    [button] = re.findall(r'href="(/login/oidc[^"]*)"', browser.get(f"{site.url}/runbooks").text)
    return browser, browser.get(site.url + button)


def account(site, subject):
    where = f"oidc_subject LIKE '% {subject}'"
    return site.sql(f"SELECT username, role FROM troubleshoot_user WHERE {where}")


def test_a_person_signs_in_as_a_viewer_and_stays_in_through_a_restart(site, provider):
    browser, page = sign_in(site)
    assert (page.status_code, page.url) == (200, f"{site.url}/runbooks")
    assert account(site, "1") == [("oncall@team.example", "viewer")]
    assert browser.get(f"{site.url}/users").status_code == 403
    site.kill()
    site.start()
    provider.down = True
    assert browser.get(f"{site.url}/api/v1/analyses").status_code == 200


def test_the_subject_is_the_identity_and_the_email_is_not(site, provider):
    provider.person |= {"sub": "2", "email": "lead@team.example"}
    sign_in(site)
    site.sql("UPDATE troubleshoot_user SET role = 'admin' WHERE username = 'lead@team.example'")
    provider.person["sub"] = "3"
    assert sign_in(site)[0].get(f"{site.url}/users").status_code == 403
    provider.person |= {"sub": "2", "email": "renamed@team.example"}
    assert sign_in(site)[0].get(f"{site.url}/users").status_code == 200


def test_a_disabled_person_is_put_out_and_kept_out(site, provider):
    provider.person |= {"sub": "4", "email": "left@team.example"}
    browser, _ = sign_in(site)
    site.sql("UPDATE troubleshoot_user SET is_active = false WHERE username = 'left@team.example'")
    assert browser.get(f"{site.url}/api/v1/analyses").status_code == 401
    assert "Single sign-on failed" in sign_in(site)[1].text


FAULTS = {
    "another client": lambda provider: provider.claims.update(aud="other"),
    "another issuer": lambda provider: provider.claims.update(iss="http://other.example"),
    "another subject": lambda provider: provider.claims.update(sub="other"),
    "another nonce": lambda provider: provider.claims.update(nonce="replayed"),
    "expired": lambda provider: provider.claims.update(exp=1),
    "another key": lambda provider: setattr(provider, "signing_key", new_key()),
    "no expiry": lambda provider: provider.claims.update(exp=None),
    "clock far ahead": lambda provider: setattr(provider, "clock_ahead", 600),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_answer_signs_nobody_in(site, provider, fault):
    provider.person["sub"] = "refused"
    FAULTS[fault](provider)
    browser, page = sign_in(site)
    assert "Single sign-on failed" in page.text
    assert browser.get(f"{site.url}/api/v1/analyses").status_code == 401
    assert account(site, "refused") == []


@pytest.fixture
def admitted(sign_on, settings):
    settings.OIDC_EMAIL_DOMAINS = ["team.example"]
    return lambda: sign_on().request["PATH_INFO"] == "/tokens"


@pytest.mark.parametrize("kind", ["okta", "entra", "minimal"])
def test_the_client_authenticates_one_way(admitted, provider, kind, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password else")
    provider.reset(kind)
    post = requests.post

    def post_with_a_netrc(*arguments, **options):
        with monkeypatch.context() as patch:
            patch.setenv("NETRC", str(tmp_path / "netrc"))
            return post(*arguments, **options)

    monkeypatch.setattr(requests, "post", post_with_a_netrc)
    assert admitted()


@pytest.mark.parametrize("seconds", [5, 100, -3610])
def test_the_providers_clock_may_differ(admitted, provider, seconds):
    provider.clock_ahead = seconds
    assert admitted()


def test_the_providers_refusal_is_logged_on_one_line(admitted, provider, caplog):
    provider.refusal = {"error": "access_denied", "error_description": "Not assigned.\nForged"}
    assert not admitted()
    [line] = [line for line in caplog.text.splitlines() if "access_denied: Not assigned." in line]
    assert "Forged" in line


@pytest.mark.parametrize("kind", ["okta", "entra"])
def test_a_wrong_secret_is_logged_without_any_secret(admitted, provider, settings, caplog, kind):
    provider.reset(kind)
    secret = settings.OIDC_RP_CLIENT_SECRET = f"old-{CLIENT_SECRET}"
    assert not admitted()
    assert "401: invalid_client: Not accepted" in caplog.text
    basic = base64.b64encode(f"firstfault:{quote_plus(secret)}".encode()).decode()
    hidden = [secret, basic, *provider.grants]
    assert [text for text in hidden if text in caplog.text] == []


@pytest.mark.parametrize(
    ("kind", "words"),
    [("entra common", "your own tenant's id"), ("keys only", "takes no client secret")],
)
def test_a_provider_that_cannot_be_used(admitted, provider, caplog, kind, words):
    provider.reset(kind)
    assert not admitted()
    assert words in caplog.text


def test_a_callback_that_was_not_asked_for(site):
    assert "Single sign-on failed" in site.get("/login/oidc/callback?code=x&state=y").text


def test_it_is_absent_unless_configured(client, login_on):
    assert client.get("/login/oidc").status_code == 404
    assert "single sign-on" not in client.get("/login").text

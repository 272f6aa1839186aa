import re
import time

import pytest
from django.utils import timezone

from troubleshoot.access import accounts, tokens
from troubleshoot.models import Token, User

pytestmark = pytest.mark.usefixtures("login_on")
LIST = "/api/v1/analyses"


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def test_a_token_is_shown_once_and_kept_as_a_digest(client, sign_in):
    sign_in("viewer")
    page = client.post("/tokens", {"name": "<b>bot</b>", "scopes": ["read"], "days": "30"})
    [secret] = re.findall(r"fft_\w{48}", page.text)
    assert "no-store" in page["Cache-Control"]
    assert "<b>bot" not in page.text
    assert secret not in client.get("/tokens").text + str(Token.objects.values())
    client.logout()
    assert client.get(LIST, headers=bearer(secret)).status_code == 200
    assert Token.objects.get().last_used


def test_reloading_the_page_makes_no_second_token(client, sign_in):
    sign_in("viewer")

    def filled_form():
        hidden = re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', client.get("/tokens").text)
        return dict(hidden) | {"name": "bot", "scopes": ["read"], "days": "30"}

    form = filled_form()
    [secret] = re.findall(r"fft_\w{48}", client.post("/tokens", form).text)
    reloaded = client.post("/tokens", form, follow=True)
    assert Token.objects.count() == 1
    assert "already created" in reloaded.text
    kept = (reloaded.text, dict(client.session), client.cookies, list(Token.objects.values()))
    assert secret not in str(kept)
    client.post("/tokens", filled_form())
    client.post("/tokens", form | {"name": "after going back"})
    assert Token.objects.count() == 3


def test_enabling_a_user_revives_no_token():
    owner = User.objects.create_user("owner")
    _, secret = tokens.create("bot", ["read"], 1, owner)
    _, other = tokens.create("other", ["read"], 1, User.objects.create(username="other"))
    accounts.change(owner, role="editor", active=True)
    assert tokens.authenticate(secret).user == owner
    accounts.change(owner, active=False)
    assert Token.objects.get(name="bot").state == "revoked"
    with pytest.raises(tokens.TokenError, match="disabled"):
        tokens.create("late", ["read"], 1, owner)
    accounts.change(owner, active=True)
    with pytest.raises(tokens.TokenError, match="revoked"):
        tokens.authenticate(secret)
    assert tokens.authenticate(other).name == "other"


@pytest.mark.parametrize(
    "change", [{"scopes": ["write"]}, {"scopes": []}, {"days": "0"}, {"days": "x"}, {"name": " "}]
)
def test_a_bad_request_makes_no_token(client, sign_in, change):
    sign_in("viewer")
    form = {"name": "bot", "scopes": ["read"], "days": "30"} | change
    assert client.post("/tokens", form).status_code == 400
    assert not Token.objects.exists()


@pytest.mark.parametrize(
    ("end", "words"),
    [
        (lambda: tokens.revoke(Token.objects.get()), "revoked"),
        (lambda: Token.objects.update(expires=timezone.now()), "expired"),
        (lambda: User.objects.update(is_active=False), "disabled"),
        (lambda: User.objects.all().delete(), "not known"),
    ],
)
def test_a_token_stops_working(client, end, words):
    _, secret = tokens.create("bot", ["read"], 1, User.objects.create(username="owner"))
    end()
    response = client.get(LIST, headers=bearer(secret))
    assert (response.status_code, words in response.json()["detail"]) == (401, True)
    assert response["WWW-Authenticate"].startswith("Bearer")


def test_a_token_falls_with_its_owners_role():
    owner = User.objects.create(username="owner", role="editor")
    _, secret = tokens.create("bot", ["read", "write"], 1, owner)
    User.objects.update(role="viewer")
    assert tokens.authenticate(secret).scopes == ("read",)


def test_only_its_owner_or_an_admin_sees_and_revokes_a_token(client, sign_in):
    token, _ = tokens.create("pager-bot", ["read"], 1, sign_in("viewer"))
    sign_in("editor")
    assert "pager-bot" not in client.get("/tokens").text
    assert client.post(f"/tokens/{token.pk}/revoke").status_code == 404
    sign_in("admin")
    client.post(f"/tokens/{token.pk}/revoke")
    assert Token.objects.get().state == "revoked"


def test_the_rate_limit_is_per_token_and_ends(client, settings, monkeypatch):
    settings.RATE_LIMIT = 2
    busy, quiet = (bearer(tokens.create(name, ["read"], 1, None)[1]) for name in "ab")
    *allowed, refused = (client.get(LIST, headers=busy) for _ in range(3))
    assert [response.status_code for response in (*allowed, refused)] == [200, 200, 429]
    assert client.get(LIST, headers=quiet).status_code == 200
    later = time.time() + int(refused["Retry-After"])
    monkeypatch.setattr(time, "time", lambda: later)
    assert client.get(LIST, headers=busy).status_code == 200

"""Who gets in through single sign-on."""

import pytest

from tests.support.identity import TENANT
from troubleshoot.access import accounts, claims, tokens
from troubleshoot.models import Token, User

OTHER_TENANT = "https://sts.windows.net/99999999-2222-3333-4444-555555555555/"
PERSONAL_TENANT = "9188040d-6c67-4c5b-b112-36a304b66dad"


def is_in(page):
    return page.client.get("/api/v1/analyses").status_code == 200


def waits(page):
    return page.status_code == 403 and "Waiting for approval" in page.text and not is_in(page)


def test_with_no_rule_a_new_person_gets_nothing_until_approved(sign_on, client, sign_in, caplog):
    page = sign_on()
    assert waits(page)
    assert "oncall@team.example" in page.text
    assert "http://testserver/users" in page.text
    assert "no domain or group rule" in caplog.text
    for path in ("/", "/runbooks", "/tokens", "/users"):
        assert page.client.get(path)["Location"].startswith("/login?")
    assert "firstfault user approve" in page.text

    sign_in("admin")
    again = sign_on()
    assert waits(again)
    assert "--role admin" not in again.text
    assert "Confirmed as oncall@team.example" in client.get("/users").text
    person = User.objects.get(username="oncall@team.example")
    client.post(f"/users/{person.pk}", {"role": "editor"})
    assert page.client.get("/login/waiting")["Location"] == "/login/oidc?next=%2Ftokens"
    assert is_in(sign_on())
    assert User.objects.get(pk=person.pk).role == "editor"


def test_the_waiting_page_tells_a_stranger_nothing(sign_on, client):
    sign_on()
    assert client.get("/login/waiting")["Location"] == "/login"


@pytest.mark.parametrize("domains_at_first", [[], ["team.example"]], ids=["refused", "disabled"])
def test_no_rule_overturns_an_admins_no(sign_on, settings, caplog, domains_at_first):
    settings.OIDC_EMAIL_DOMAINS = domains_at_first
    sign_on()
    accounts.change(User.objects.get(), active=False)
    settings.OIDC_EMAIL_DOMAINS = ["team.example"]
    assert not is_in(sign_on())
    assert "is disabled" in caplog.text


def test_a_rule_that_is_added_later_admits_someone_who_waits(sign_on, settings):
    assert waits(sign_on())
    settings.OIDC_EMAIL_DOMAINS = ["team.example"]
    assert is_in(sign_on())


@pytest.mark.parametrize(
    ("kind", "person", "admitted"),
    [
        ("okta", {}, True),
        ("okta", {"email": "OnCall@Team.Example"}, True),
        ("okta", {"email_verified": False}, False),
        ("okta", {"email_verified": "false"}, False),
        ("okta", {"email": "a@other.example"}, False),
        ("okta", {"email": "a@sub.team.example"}, False),
        ("okta", {"email": "team.example"}, False),
        ("minimal", {}, True),
        ("minimal", {"email_verified": None}, False),
        ("google", {"hd": "team.example"}, True),
        ("google", {}, False),
        ("google", {"hd": "other.example"}, False),
        ("entra", {}, True),
        ("entra", {"idp": f"https://sts.windows.net/{TENANT}/", "acct": 0}, True),
        ("entra", {"email": "a@other.example"}, False),
        ("entra", {"email": None}, False),
        ("entra", {"xms_edov": False}, False),
        ("entra", {"xms_edov": "0"}, False),
        ("entra", {"idp": OTHER_TENANT}, False),
        ("entra", {"idp": "live.com"}, False),
        ("entra", {"acct": 1}, False),
        ("entra", {"tid": "another"}, False),
        ("entra", {"idp": OTHER_TENANT, "xms_edov": True}, True),
        ("entra", {"idp": OTHER_TENANT, "xms_edov": "1"}, True),
    ],
    ids=str,
)
def test_the_domain_rule(sign_on, provider, settings, monkeypatch, kind, person, admitted):
    settings.OIDC_EMAIL_DOMAINS = ["team.example"]
    provider.reset(kind)
    if kind == "google":
        monkeypatch.setattr(claims, "GOOGLE", provider.issuer)
    page = sign_on(**person)
    assert (is_in(page), waits(page)) == (admitted, not admitted)


@pytest.mark.parametrize(
    ("issuer", "token", "userinfo"),
    [
        ("https://accounts.google.com", {"email_verified": True}, {}),
        (f"https://login.microsoftonline.com/{PERSONAL_TENANT}/v2.0", {"tid": PERSONAL_TENANT}, {}),
        ("https://id.example", {}, {"email": "a@other.example", "email_verified": True}),
        (
            "https://id.example",
            {"email": "a@other.example", "email_verified": True},
            {"email": "a@team.example"},
        ),
    ],
    ids=["personal Google", "personal Microsoft", "only userinfo verified", "only token verified"],
)
def test_an_address_that_proves_no_membership(issuer, token, userinfo):
    person = claims.read(issuer, {"sub": "1", "email": "a@team.example"} | token, userinfo)
    assert person.domain != "team.example"


def test_both_spellings_of_googles_issuer_are_one_account(sign_on, provider, monkeypatch):
    provider.reset("google")
    monkeypatch.setattr(claims, "GOOGLE", provider.issuer)
    sign_on()
    provider.claims["iss"] = "accounts.google.com"
    assert waits(sign_on())
    assert User.objects.count() == 1


@pytest.mark.parametrize(
    ("kind", "claim", "value", "admitted"),
    [
        ("okta", "groups", ["Everyone", "ml-platform"], True),
        ("okta", "groups", "ml-platform", True),
        ("okta", "groups", ["ML-Platform", "ml"], False),
        ("okta", "groups", "not-ml-platform", False),
        ("entra", "groups", ["ml-platform"], True),
        ("entra", "roles", ["ml-platform"], True),
        ("entra", "roles", None, False),
    ],
    ids=str,
)
def test_the_group_rule(sign_on, provider, settings, kind, claim, value, admitted):
    settings.OIDC_GROUPS, settings.OIDC_GROUPS_CLAIM = ["ml-platform"], claim
    settings.OIDC_EMAIL_DOMAINS = ["other.example"]
    provider.reset(kind)
    page = sign_on(**{claim: value})
    assert (is_in(page), waits(page)) == (admitted, not admitted)


def test_the_log_says_when_entra_left_the_groups_out(sign_on, provider, settings, caplog):
    settings.OIDC_GROUPS = ["ml-platform"]
    provider.reset("entra")
    assert waits(sign_on(_claim_names={"groups": "src1"}))
    assert "too many groups" in caplog.text


def test_leaving_the_group_ends_access_at_the_next_sign_in(sign_on, settings):
    settings.OIDC_GROUPS = ["ml-platform"]
    earlier = sign_on(groups=["ml-platform"])
    accounts.change(User.objects.get(), role="editor", active=True)
    tokens.create("bot", ["read"], 1, User.objects.get())
    assert is_in(sign_on())
    assert is_in(earlier)
    assert waits(sign_on(groups=[]))
    assert is_in(sign_on(groups=["ml-platform"]))
    assert (is_in(earlier), Token.objects.get().state) == (False, "revoked")


def test_an_unconfirmed_address_does_not_keep_its_owners_name(sign_on, client, sign_in):
    sign_on(sub="claimed", email_verified=False)
    sign_in("admin")
    assert "Address not confirmed" in client.get("/users").text
    sign_on(sub="owner", email_verified=True)
    sign_on(sub="later")
    assert User.objects.get(username="oncall@team.example").oidc_subject.endswith(" owner")
    assert User.objects.exclude(oidc_subject="").count() == 3


def test_a_name_that_exists_in_another_case_gets_a_suffix(sign_on):
    User.objects.create(username="OnCall@team.example")
    sign_on()
    assert User.objects.get(admission="waiting").username.startswith("oncall@team.example-")


def test_markup_in_an_address_stays_text(sign_on, client, sign_in):
    page = sign_on(email="<b>\0\ud800@team.example")
    sign_in("admin")
    assert waits(page)
    assert "<b>\ufffd" not in page.text + client.get("/users").text

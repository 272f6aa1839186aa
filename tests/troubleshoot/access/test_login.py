import pytest
from django.core.management import call_command
from django.db import IntegrityError

from troubleshoot.access import accounts
from troubleshoot.models import User

PASSWORD = "ledger-shard-seven"


@pytest.fixture
def attempt(client, login_on):
    accounts.add("oncall", "viewer", PASSWORD)

    def sign_in(password=PASSWORD, name="oncall", to="", **meta):
        return client.post("/login", {"username": name, "password": password, "next": to}, **meta)

    return sign_in


def test_signing_in_and_out(client, attempt):
    assert "do not match" in attempt("wrong").text
    assert attempt(to="/runbooks")["Location"] == "/runbooks"
    assert client.get("/runbooks").status_code == 200
    client.post("/logout")
    assert client.get("/runbooks").status_code == 302


def test_it_never_forwards_to_another_site(attempt):
    assert attempt(to="https://other.example/")["Location"] == "/"


def test_guessing_is_throttled_even_when_the_next_guess_is_right(attempt):
    spellings = ["oncall", " oncall", "ONCALL", "ｏncall", "oncall "]
    assert {attempt("wrong", name).status_code for name in spellings} == {200}
    refused = attempt(HTTP_X_FORWARDED_FOR="192.0.2.9")
    assert (refused.status_code, "Too many" in refused.text) == (429, True)
    assert 0 < int(refused["Retry-After"]) <= 300
    assert attempt(REMOTE_ADDR="192.0.2.1").status_code == 302


def test_behind_a_proxy_only_its_own_hop_counts(attempt, settings):
    settings.PROXIES = 1
    for claimed in range(5):
        attempt("wrong", HTTP_X_FORWARDED_FOR=f"198.51.100.{claimed}, 192.0.2.1")
    assert attempt(HTTP_X_FORWARDED_FOR="192.0.2.1").status_code == 429
    assert attempt(HTTP_X_FORWARDED_FOR="192.0.2.2").status_code == 302


def test_guessing_from_many_addresses_is_throttled(attempt):
    for host in range(30):
        attempt("wrong", REMOTE_ADDR=f"192.0.2.{host}")
    assert attempt(REMOTE_ADDR="198.51.100.1").status_code == 429


def test_success_is_not_throttled(attempt):
    assert {attempt().status_code for _ in range(8)} == {302}


def test_a_user_changes_their_password(client, attempt):
    attempt()
    new = dict.fromkeys(["new_password1", "new_password2"], "another-long-one")
    client.post("/password", {"old_password": PASSWORD, **new})
    assert User.objects.get().check_password("another-long-one")


def test_disabling_a_user_ends_their_session(client, attempt):
    attempt()
    accounts.change(User.objects.get(), active=False)
    assert client.get("/").status_code == 302


def test_enabling_a_user_revives_no_session(client, attempt):
    attempt()
    accounts.change(User.objects.get(), role="editor", active=True)
    assert client.get("/runbooks").status_code == 200
    accounts.change(User.objects.get(), active=False)
    accounts.change(User.objects.get(), active=True)
    assert client.get("/runbooks").status_code == 302
    attempt()
    assert client.get("/runbooks").status_code == 200


@pytest.mark.parametrize(
    ("first", "second"), [("vic", "Vic"), ("Émile", "émile"), ("straße", "STRASSE"), ("v", "Ｖ")]
)
def test_names_that_differ_only_in_case_cannot_both_exist(db, first, second):
    accounts.add(first, "viewer", PASSWORD)
    with pytest.raises(accounts.AccountError, match="already exists"):
        accounts.add(second, "viewer", PASSWORD)
    with pytest.raises(IntegrityError):
        User.objects.create_superuser(second)


@pytest.mark.parametrize(("guessed", "other"), [("oncall", "OnCall"), ("OnCall", "oncall")])
def test_older_names_that_differ_in_case_do_not_lock_each_other_out(attempt, guessed, other):
    """The migration leaves the newer of two such accounts without a folded name, as this does."""
    User.objects.bulk_create([User(username="OnCall", password=User.objects.get().password)])
    assert [attempt("wrong", guessed).status_code for _ in range(6)] == [200] * 5 + [429]
    accounts.change(User.objects.get(username=other), role="editor")
    assert attempt(name=other).status_code == 302


def test_an_admin_adds_and_changes_users(client, sign_in):
    sign_in("admin")
    form = {"name": "oncall", "role": "editor", "password": PASSWORD}
    assert "too common" in client.post("/users", form | {"password": "password"}).text
    assert client.post("/users", form | {"role": "root"}).status_code == 400
    assert client.post("/users", form).status_code == 302
    assert "already exists" in client.post("/users", form).text
    client.post(f"/users/{User.objects.get(role='editor').pk}", {"role": "disabled"})
    assert not User.objects.get(username="oncall").is_active


@pytest.mark.parametrize("role", ["viewer", "disabled"])
def test_the_last_admin_stays(client, sign_in, role):
    admin = sign_in("admin")
    assert "only admin" in client.post(f"/users/{admin.pk}", {"role": role}, follow=True).text


def test_createsuperuser_makes_an_admin(db):
    call_command("createsuperuser", "--noinput", "--username=root", "--email=a@b.example")
    assert User.objects.get().role == "admin"

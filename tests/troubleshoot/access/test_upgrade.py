"""Accounts from the first release's schema, restored from a backup into each database."""

import gzip
import hashlib
import json
from pathlib import Path

import pytest
import requests
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from tests.support.identity import Provider
from tests.support.server import Server
from troubleshoot.models import User

BACKUP = Path(__file__).parents[2] / "release/1.0.0/backup.jsonl.gz"
# Name, whether active, and the subject at the provider.
ACCOUNTS = [
    ("vic", True, ""),
    ("Vic", True, ""),
    ("left", False, ""),
    ("kept@team.example", True, "kept"),
    ("outsider@other.example", True, "outsider"),
]


def write_backup(path, issuer):
    """The release's backup, with these accounts and a token for each, named as the account."""
    records = [json.loads(line) for line in gzip.decompress(BACKUP.read_bytes()).splitlines()]

    def add(table, **values):
        at = next(n for n, record in enumerate(records) if table in str(record)[:40])
        example = dict(zip(records[at]["columns"], records[at + 1], strict=True))
        records.insert(at + 1, list((example | values).values()))
        records[-1]["rows"] += 1

    for pk, (name, active, subject) in enumerate(ACCOUNTS, start=2):
        password = PBKDF2PasswordHasher().encode(f"{name}'s own", "salt", iterations=1)
        user = {"username": name, "password": password, "is_active": active}
        add("troubleshoot.User", id=pk, oidc_subject=subject and f"{issuer} {subject}", **user)
        token = {
            "digest": hashlib.sha256(name.encode()).hexdigest(),
            "expires": "2200-01-01T00:00Z",
        }
        add("troubleshoot.Token", id=pk, name=name, user_id=pk, **token)
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))


@pytest.fixture(scope="module")
def provider():
    with Provider() as running:
        yield running


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def site(request, tmp_path_factory, provider):
    settings = provider.environment | {"FIRSTFAULT_OIDC_EMAIL_DOMAINS": "team.example"}
    if request.param == "postgres":
        settings["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    site = Server(tmp_path_factory.mktemp("upgrade"), command="web", login=True, **settings)
    write_backup(site.folder / "backup", provider.issuer)
    site.run("restore", "backup")
    with site:
        yield site


def new_browser():
    browser = requests.Session()
    browser.trust_env = False
    return browser


def sign_in(site, name, password):
    with new_browser() as browser:
        csrf = browser.get(f"{site.url}/login").cookies["firstfault_csrf"]
        form = {"username": name, "password": password, "csrfmiddlewaretoken": csrf}
        return browser.post(f"{site.url}/login", form, allow_redirects=False).status_code


def test_two_names_that_differ_in_case_both_work(site):
    assert sign_in(site, "Vic", "Vic's own") == 302
    assert sign_in(site, "vic", "vic's own") == 302
    assert site.sql("SELECT username FROM troubleshoot_user WHERE folded_name = ''") == [("Vic",)]


def test_only_a_disabled_users_token_and_sessions_have_ended(site):
    changed = "SELECT username FROM troubleshoot_user WHERE session_salt <> ''"
    assert site.sql(changed) == [("left",)]
    site.sql("UPDATE troubleshoot_user SET is_active = true")
    for name, active, _ in ACCOUNTS:
        response = site.get("/api/v1/analyses", headers={"Authorization": f"Bearer {name}"})
        assert response.status_code == (200 if active else 401), name


@pytest.mark.parametrize(("subject", "status"), [("kept", 200), ("outsider", 403)])
def test_an_account_stays_unless_the_domain_rule_kept_it_out(site, provider, subject, status):
    provider.person |= {"sub": subject, "email_verified": False}
    with new_browser() as browser:
        assert browser.get(f"{site.url}/login/oidc").status_code == status


def test_a_session_from_before_the_upgrade_still_matches():
    user = User(password="a hash")
    assert user.get_session_auth_hash() == AbstractBaseUser.get_session_auth_hash(user)

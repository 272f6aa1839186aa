import re
import runpy
from pathlib import Path

import pytest
from django.core.management import call_command

import troubleshoot
from tests.support.server import Server
from troubleshoot.environment import SettingError

PACKAGE = Path(troubleshoot.__file__).parent


@pytest.fixture
def load(monkeypatch):
    def read(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(str(PACKAGE / "site/settings.py"))

    return read


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://user:hunter2@db/name"),
        ("DATABASE_URL", "postgresql://user:hunter2@db:port/name"),
        ("DATABASE_URL", "postgresql://db"),
        ("DATABASE_URL_FILE", "/no/such/file"),
        ("REDIS_URL", "redis:6379"),
        ("REDIS_URL", "redis://:hunter2@cache/zero"),
        ("FIRSTFAULT_URL", "firstfault.example"),
        ("FIRSTFAULT_URL", "https://tools.example/firstfault"),
        ("FIRSTFAULT_URL", "https://[broken"),
        ("FIRSTFAULT_SECRET_KEY", "hunter2"),
        ("FIRSTFAULT_RETENTION_DAYS", "-1"),
        ("FIRSTFAULT_WEB_THREADS", "many"),
        ("FIRSTFAULT_SWEEP_SECONDS", "nan"),
        ("FIRSTFAULT_LEASE_SECONDS", "1"),
        ("FIRSTFAULT_LOG_LEVEL", "loud"),
        ("FIRSTFAULT_OIDC_ROLE", "admin"),
        ("FIRSTFAULT_OIDC_EMAIL_DOMAINS", "*.team.example"),
        ("FIRSTFAULT_OIDC_EMAIL_DOMAINS", "@team.example"),
        ("FIRSTFAULT_OIDC_ISSUER", "https://id.example"),
    ],
)
def test_a_bad_value_is_refused_by_name_without_its_password(load, name, value):
    with pytest.raises(SettingError, match=name) as refusal:
        load(**{name: value})
    assert "hunter2" not in str(refusal.value)


def test_a_value_from_a_file_and_an_empty_one(load, tmp_path):
    (tmp_path / "url").write_text("HTTPS://Firstfault.Example:443/\n")
    settings = load(FIRSTFAULT_URL_FILE=str(tmp_path / "url"), FIRSTFAULT_RETENTION_DAYS="")
    assert (settings["PUBLIC_URL"], settings["RETENTION_DAYS"]) == (
        "https://firstfault.example",
        30,
    )


def test_every_setting_is_in_the_manual():
    manual = "".join(path.read_text() for path in (PACKAGE.parent / "docs").glob("*.md"))
    source = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    names = set(re.findall(r'"(FIRSTFAULT_[A-Z_]+[A-Z])"', source))
    assert "FIRSTFAULT_URL" in names
    assert {name for name in names if f"`{name}`" not in manual} == set()


def test_check_deploy_is_clean_for_an_https_address(tmp_path):
    site = Server(tmp_path, FIRSTFAULT_URL="https://firstfault.example")
    done = site.run("manage", "check", "--deploy", "--fail-level=DEBUG", "--data-dir", "chosen")
    assert "no issues" in done.stdout
    assert (tmp_path / "chosen").is_dir()


def test_hsts_claims_only_the_host(load, settings, client, db):
    for name, value in load(FIRSTFAULT_URL="https://firstfault.example").items():
        if name.startswith("SECURE_"):
            setattr(settings, name, value)
    assert client.get("/", secure=True)["Strict-Transport-Security"] == "max-age=31536000"


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")

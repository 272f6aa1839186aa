import io

import pytest

from troubleshoot.access import tokens
from troubleshoot.cli import main
from troubleshoot.models import Token, User


@pytest.fixture
def run(db, monkeypatch, capsys):
    """Run a command against the test's database, which is already set up and migrated."""
    monkeypatch.setattr("troubleshoot.server.startup.set_up", lambda data_dir: None)
    monkeypatch.setattr("troubleshoot.server.startup.prepare_database", lambda sync: None)

    def command(line, stdin=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        return main(line.split()), *capsys.readouterr()

    return command


def test_a_tokens_life(run):
    _, secret, _ = run("token create pager --scope read,write --days 7")
    assert tokens.authenticate(secret.strip()).scopes == ("read", "write")
    assert run(f"token revoke {Token.objects.get().pk}")[0] == 0
    _, listing, _ = run("token list")
    assert "revoked" in listing
    assert secret.strip() not in listing


def test_a_users_life(run):
    run("user add oncall", "ledger-shard-seven\n")
    assert User.objects.get().check_password("ledger-shard-seven")
    assert run("token create bot --user oncall --scope write")[0] == 2
    run("user change oncall --role editor --no-active --password", "another-long-one\n")
    assert run("user list")[1] == "oncall\teditor\tdisabled\n"
    assert User.objects.get().check_password("another-long-one")


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("user approve new", "viewer\tactive"),
        ("user approve new --role editor", "editor\tactive"),
        ("user change new --role admin", "admin\tactive"),
        ("user change new --no-active", "viewer\tdisabled"),
    ],
)
def test_deciding_on_someone_who_waits(run, line, outcome):
    User.objects.create_user("new", oidc_subject="1", admission="waiting", is_active=False)
    assert run("user list")[1] == "new\tviewer\twaiting\taddress not confirmed\n"
    assert "is waiting" in run("token create bot --user new")[2]
    assert run(line)[:2] == (0, f"new\t{outcome}\n")
    assert "not waiting" in run("user approve new")[2]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("token create bot --scope root", "Choose scopes"),
        ("token create bot --user nobody", "no user"),
        ("token revoke 7", "no token"),
        ("user add oncall", "too short"),
    ],
)
def test_a_bad_call_says_why(run, line, words):
    status, _, error = run(line)
    assert (status, words in error) == (2, True)

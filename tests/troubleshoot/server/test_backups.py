import gzip
import subprocess

import pytest

from tests.support.samples import ENTRY, SLUG, UNKNOWN
from tests.support.server import Server


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """A backup of a running SQLite site that has no worker, so its analysis is still queued."""
    folder = tmp_path_factory.mktemp("backed-up")
    with Server(folder, command="web", login=True) as site:
        secret = site.run("token", "create", "bot", "--scope", "read,analyse,write").stdout.strip()
        site.http.headers["Authorization"] = f"Bearer {secret}"
        site.post("/api/v1/entries", json={"slug": SLUG, "text": ENTRY}).raise_for_status()
        site.analysis = site.submit(UNKNOWN)
        site.file = folder / "backup.jsonl.gz"
        site.run("backup", site.file)
    return site


def test_moving_from_sqlite_to_postgresql_and_back(backup, tmp_path, postgres, redis):
    urls = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.new_database()}
    moved = Server(tmp_path / "moved", login=True, **urls)
    moved.http = backup.http
    moved.run("restore", backup.file)
    with moved:
        assert moved.outcome(backup.analysis)["diagnosis"]["findings"][0]["signature"] == SLUG
        assert moved.get(f"/api/v1/analyses/{backup.analysis}/log").text == UNKNOWN
        # New rows must not collide with the ids of restored ones.
        assert moved.diagnose(UNKNOWN)["status"] == "done"
        edit = {"text": ENTRY + "\nMore.\n", "base_revision": 1}
        assert moved.request("PUT", f"/api/v1/entries/{SLUG}", json=edit).ok
        moved.run("backup", tmp_path / "again.gz")
    back = Server(tmp_path / "back")
    back.run("restore", tmp_path / "again.gz")
    for query in (
        "SELECT verdict, signature, size FROM troubleshoot_analysis ORDER BY created",
        "SELECT data FROM troubleshoot_chunk ORDER BY id",
        "SELECT text, author FROM knowledgebase_revision ORDER BY id",
    ):
        assert back.sql(query) == moved.sql(query) != []


def test_only_its_owner_reads_a_backup(backup):
    assert backup.file.stat().st_mode & 0o077 == 0


def test_only_its_owner_reads_a_backup_that_a_shell_redirected(backup):
    script = 'umask 022; "$0" backup - > redirected.gz'
    subprocess.run(
        ["sh", "-c", script, *backup.program], cwd=backup.folder, env=backup.env, check=True
    )
    assert (backup.folder / "redirected.gz").stat().st_mode & 0o777 == 0o600


def test_a_database_in_use_is_never_overwritten(backup):
    done = backup.run("restore", backup.file, check=False)
    assert (done.returncode, "in use" in done.stderr) == (2, True)


def test_a_failed_backup_leaves_the_last_one(tmp_path):
    (tmp_path / "last.gz").write_text("last night's")
    done = Server(tmp_path).run("backup", "last.gz", check=False)
    assert (done.returncode, "holds no Firstfault" in done.stderr) == (2, True)
    assert (tmp_path / "last.gz").read_text() == "last night's"


def test_a_bad_file_restores_nothing_and_can_be_followed_by_a_good_one(backup, tmp_path):
    site, whole = Server(tmp_path), backup.file.read_bytes()
    newer = gzip.decompress(whole).replace(b"0001_initial", b"9999_future", 1)
    for content, words in [(gzip.compress(newer, 1), "newer release"), (whole[:-30], "cut short")]:
        (tmp_path / "bad.gz").write_bytes(content)
        done = site.run("restore", "bad.gz", check=False)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert site.sql("SELECT count(*) FROM knowledgebase_signature") == [(0,)]
    site.run("restore", backup.file)
    assert site.sql("SELECT count(*) FROM troubleshoot_analysis") == [(1,)]

"""Every row that a release stored, after today's migrations. record.py makes the files."""

import gzip
import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.release.record import DATABASES
from tests.support.samples import SLUG
from tests.support.server import Server

VERSIONS = sorted(path.name.removesuffix(".jsonl.gz") for path in DATABASES.glob("*.jsonl.gz"))
pytestmark = pytest.mark.parametrize("version", VERSIONS)


def tables(file):
    """Read a backup as {table: {first column: row}}."""
    found = {}
    for record in map(json.loads, gzip.decompress(file.read_bytes()).splitlines()):
        if isinstance(record, dict):
            rows, columns = found.setdefault(record.get("table"), {}), record.get("columns")
        else:
            rows[record[0]] = dict(zip(columns, record, strict=True))
    return found


def assert_whole(site, backup, restored):
    site.run("backup", "now.gz")
    then, now = tables(backup), tables(site.folder / "now.gz")
    [entry] = [row for row in then["knowledgebase.Signature"].values() if row["slug"] == SLUG]
    for name, rows in then.items():
        for key, row in rows.items():
            is_teams = row is entry or row.get("signature_id") == entry["id"]
            if name.startswith("knowledgebase.") and not is_teams:
                continue  # A bundled entry changes with the release.
            if restored and name == "troubleshoot.StoredFile":
                del row["stored"]
            assert row.items() <= now[name][key].items(), name
    kept = [row for row in now["troubleshoot.Feedback"].values() if row["analysis_id"]]
    assert [(row["note"], row["author"], row["author_key"]) for row in kept] == [
        ("Noted with laptop.", "oncall", "user 1"),
        ("Noted with pager.", "pager", "token 2"),
        ("Noted with twin.", "twin", ""),
    ]


def test_its_sqlite_file_migrates(version, tmp_path):
    (tmp_path / "data").mkdir()
    content = gzip.decompress((DATABASES / f"{version}.sqlite3.gz").read_bytes())
    (tmp_path / "data/firstfault.sqlite3").write_bytes(content)
    site = Server(tmp_path)
    site.run("manage", "migrate")
    assert_whole(site, DATABASES / f"{version}.jsonl.gz", restored=False)
    assert site.sql("PRAGMA auto_vacuum") == [(1,)]


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
def test_its_old_backup_restores_and_keeps_its_logs(version, backend, tmp_path, request):
    urls = (
        {"DATABASE_URL": request.getfixturevalue(backend).new_database()}
        if backend == "postgres"
        else {}
    )
    text = gzip.decompress((DATABASES / f"{version}.jsonl.gz").read_bytes()).decode()
    [day] = {
        row["day"]
        for row in tables(DATABASES / f"{version}.jsonl.gz")["troubleshoot.Analysis"].values()
    }
    long_ago = (datetime.now(UTC) - timedelta(days=38)).date().isoformat()
    backup = tmp_path / "old.gz"
    backup.write_bytes(gzip.compress(text.replace(day, long_ago).encode()))
    site = Server(tmp_path, **urls)
    site.run("manage", "migrate")  # As a server that was started once: restoring migrates back.
    site.run("restore", backup)
    site.run(
        "manage",
        "shell",
        "--no-imports",
        "-c",
        "from troubleshoot.server import sweep; sweep.tidy()",
    )
    assert_whole(site, backup, restored=True)

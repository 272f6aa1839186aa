"""SQLite on a disk that really fills. It starts from a database that 1.0.0 left stuck."""

import gzip
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.disks import SmallDisk, noise
from tests.support.samples import UNKNOWN
from tests.support.server import Server

RELEASED = Path(__file__).parents[2] / "release/databases/1.0.0.sqlite3.gz"
MEBIBYTE = 1 << 20

# An upload in pieces until the disk is full, then heartbeats until the WAL has no page left.
GET_STUCK = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
file = database.execute(
    "INSERT INTO troubleshoot_storedfile (name, stored, size, given_size, lines, chunk_count,"
    " redactions) VALUES ('refused.log', datetime(), 0, 0, 0, 0, 0)"
).lastrowid
for statement in (
    "INSERT INTO troubleshoot_chunk (file_id, number, first_line, last_line, data)"
    f" VALUES ({file}, ?, 1, 1, randomblob(500000))",
    "UPDATE troubleshoot_tally SET seconds = ?",
):
    try:
        for number in range(10**6):
            database.execute(statement, [number])
    except sqlite3.OperationalError:
        pass
os._exit(0)
"""


def query(disk, copy, statement):
    for name in ("firstfault.sqlite3", "firstfault.sqlite3-wal"):
        source = disk.path / name
        (copy / name).write_bytes(source.read_bytes() if source.exists() else b"")
    with closing(sqlite3.connect(copy / "firstfault.sqlite3")) as database:
        return database.execute(statement).fetchall()


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    with SmallDisk(tmp_path_factory.mktemp("disk"), 40) as mounted:
        yield mounted


@pytest.fixture(scope="module")
def running(disk, tmp_path_factory):
    (disk.path / "firstfault.sqlite3").write_bytes(gzip.decompress(RELEASED.read_bytes()))
    stuck = [sys.executable, "-c", GET_STUCK, disk.inside / "firstfault.sqlite3"]
    (disk.path / "other").write_bytes(bytes(5 * MEBIBYTE))
    subprocess.run([*disk.enter, *stuck], check=True)
    assert disk.free == 0
    (disk.path / "other").unlink()  # SQLite needs room to empty its WAL.
    folder = tmp_path_factory.mktemp("full")
    site = Server(folder, FIRSTFAULT_DATA_DIR=disk.inside, FIRSTFAULT_WEB_PROCESSES=1)
    site.program = [*disk.enter, *site.program]
    with site:
        yield site


@pytest.fixture
def site(running, disk):
    yield running
    disk.unfill()


def delete(site, analysis_id):
    return site.request("DELETE", f"/api/v1/analyses/{analysis_id}").status_code


def test_a_stuck_database_starts_with_its_logs_and_its_space(site, disk, tmp_path):
    items = site.get("/api/v1/analyses").json()["items"]
    assert [site.get(f"/api/v1/analyses/{item['id']}/log").text for item in items] == [UNKNOWN] * 3
    assert disk.free > 15 * MEBIBYTE
    assert query(disk, tmp_path, "PRAGMA integrity_check") == [("ok",)]
    assert query(disk, tmp_path, "SELECT count(*) FROM troubleshoot_chunk") == [(3,)]
    assert delete(site, site.diagnose(UNKNOWN)["id"]) == 204


def test_a_refused_upload_gives_its_space_back(site, disk):
    kept, before = site.diagnose(UNKNOWN)["id"], disk.free
    response = site.post("/api/v1/analyses", data=noise(before / MEBIBYTE))
    assert (response.status_code, "disk is full" in response.text) == (507, True)
    assert disk.free > before - MEBIBYTE
    assert site.diagnose(UNKNOWN)["status"] == "done"
    assert delete(site, kept) == 204


def test_deleting_works_when_another_program_has_taken_every_byte(site, disk):
    large, small = site.diagnose(noise(5))["id"], site.diagnose(UNKNOWN)["id"]
    assert delete(site, small) == 204  # The WAL is now empty, so it has no space to reuse.
    disk.fill()
    assert site.post("/api/v1/analyses", data=UNKNOWN).status_code == 507
    disk.fill()
    assert delete(site, large) == 204
    assert site.diagnose(UNKNOWN)["status"] == "done"


def test_a_restart_works_when_another_program_has_taken_every_byte(site, disk, tmp_path):
    kept = site.diagnose(UNKNOWN)["id"]
    site.process.terminate()
    site.process.wait()
    disk.fill()
    site.run("backup", tmp_path / "backup.gz")
    site.start()
    assert site.get(f"/api/v1/analyses/{kept}/log").text == UNKNOWN
    assert delete(site, kept) == 204

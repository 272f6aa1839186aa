"""The start-up repair. See also test_full_disk.py."""

import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

from troubleshoot.site.sqlite import repair


def content(file):
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return database.execute("SELECT * FROM logs").fetchall()


def test_without_room_to_shrink_a_database_the_next_start_does_it(tmp_path, monkeypatch):
    file = tmp_path / "database"
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA secure_delete=OFF; CREATE TABLE logs (data);"
            " INSERT INTO logs VALUES (randomblob(4500000)), (randomblob(90000));"
            " DELETE FROM logs WHERE rowid = 1"
        )
    expected = content(file)
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=0))
        repair.repair(file)
    assert file.stat().st_size > 4_000_000
    assert content(file) == expected
    repair.repair(file)
    assert file.stat().st_size < 1_000_000
    assert content(file) == expected


def test_a_database_that_is_open_elsewhere_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "database")) as other:
        other.executescript("PRAGMA journal_mode=WAL; CREATE TABLE logs (data)")
        repair.repair(tmp_path / "database")
        assert other.execute("PRAGMA auto_vacuum").fetchall() == [(0,)]

"""The start-up repair, held against what SQLite itself reads. See also test_full_disk.py."""

import os
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from troubleshoot.site.sqlite import remnants, repair, wal


def content(file):
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return database.execute("SELECT * FROM logs").fetchall()


def copy(file, name):
    for suffix in ("", "-wal"):
        shutil.copy(f"{file}{suffix}", file.with_name(name + suffix))
    return file.with_name(name)


@pytest.fixture
def crashed(tmp_path):
    """A WAL with pages written many times, an open transaction, and frames of an earlier round."""
    file = tmp_path / "live"
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA cache_size=1; CREATE TABLE logs (data);"
            " INSERT INTO logs VALUES (randomblob(400000)); PRAGMA wal_checkpoint(RESTART)"
        )
        for _ in range(3):
            database.execute("INSERT INTO logs VALUES (randomblob(5000))")
        database.executescript("BEGIN; INSERT INTO logs VALUES (randomblob(90000))")
        return copy(file, "crashed")


@pytest.mark.parametrize(("damaged_frame", "rows"), [(None, 4), (6, 2)])
def test_a_move_keeps_what_sqlite_would(crashed, damaged_frame, rows):
    if damaged_frame:
        with crashed.with_name("crashed-wal").open("r+b") as log:
            log.seek(32 + damaged_frame * 4120 + 2000)
            log.write(b"torn by a power cut")
    expected = content(copy(crashed, "control"))
    assert wal.move_into_database(crashed)
    assert sorted(path.name for path in crashed.parent.glob("crashed*")) == ["crashed"]
    assert (content(crashed), len(expected)) == (expected, rows)


def test_a_move_that_is_interrupted_at_any_step_is_finished(crashed, monkeypatch):
    expected = content(copy(crashed, "control"))
    for steps in range(1, 1000):
        file, left = copy(crashed, f"after-{steps}"), iter(range(steps))
        with monkeypatch.context() as patch:
            for name in ("pwrite", "ftruncate", "fsync"):
                real = getattr(os, name)
                patch.setattr(
                    os, name, lambda *given, real=real, left=left: (next(left), real(*given))[1]
                )
            try:
                wal.move_into_database(file)
                break
            except StopIteration:
                pass
        wal.finish_move(file)
        assert content(file) == expected, steps
    assert 20 < steps < 999


def clear_while_running(file):
    remnants.request(file)
    remnants.clear_if_requested(file)


@pytest.mark.parametrize("step", [repair.repair, clear_while_running])
def test_without_room_to_shrink_a_database_its_free_pages_are_given_back(
    tmp_path, monkeypatch, step
):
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
        step(file)
    assert file.stat().st_blocks * 512 < 1_000_000 < file.stat().st_size
    assert content(file) == expected
    repair.repair(file)
    assert file.stat().st_size < 1_000_000
    assert content(file) == expected


def test_a_database_that_is_open_elsewhere_is_left_alone(crashed):
    with closing(sqlite3.connect(crashed)) as other:
        other.execute("SELECT count(*) FROM logs").fetchall()
        repair.repair(crashed)
        assert other.execute("PRAGMA auto_vacuum").fetchall() == [(0,)]

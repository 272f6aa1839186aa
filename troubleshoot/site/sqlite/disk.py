"""What an SQLite file needs beyond its settings. With PostgreSQL none of this does anything."""

import errno
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import OperationalError, connection

from troubleshoot.site.sqlite import remnants, space

_ATTEMPTS_WHEN_FULL = 3
_READERS_MILLISECONDS = 200
_CHECKPOINT_SECONDS = 1


def _file() -> Path | None:
    return getattr(connection, "file", None)


def _idle_file() -> Path | None:
    """A transaction can neither checkpoint nor change how it is synced."""
    return None if connection.in_atomic_block else _file()


@contextmanager
def _pragma(name: str, value: object) -> Iterator[None]:
    connection.ensure_connection()
    database = connection.connection
    with connection.wrap_database_errors:
        before = space.pragma(database, name)
        database.execute(f"PRAGMA {name}={value}")
    try:
        yield
    finally:
        if connection.connection is database:
            database.execute(f"PRAGMA {name}={before}")


@contextmanager
def unsynced() -> Iterator[None]:
    """Commit without waiting for the disk. It is for work that is done again after a power cut."""
    if not _idle_file():
        yield
        return
    with _pragma("synchronous", "NORMAL"):
        yield


def make_room(size: int = 0) -> bool:
    """Renew the reserve, and return whether `size` more bytes fit beside it."""
    if not (file := _file()):
        return True
    connection.ensure_connection()
    with connection.wrap_database_errors:
        return space.make_room(connection.connection, file, size)


def require_room(size: int) -> None:
    if not make_room(size):
        raise OSError(errno.ENOSPC, "Only the space that is kept for deleting is left")


def with_reserve(remove: Callable[[], object]) -> None:
    """Run a transaction that removes data. On a full disk, run it again in the reserve's space."""
    for _ in range(_ATTEMPTS_WHEN_FULL):
        try:
            remove()
        except OperationalError as error:
            if not ((file := _idle_file()) and space.is_full(error.__cause__)):
                raise
            space.release_reserve(file)
            _empty_wal()
        else:
            return
    remove()


def overwrite_deleted() -> None:
    """Call it after deleting. What a long reader, such as a backup, holds is left to `tidy`."""
    if file := _idle_file():
        remnants.request(file)
        with_reserve(_empty_wal)
        make_room()


def tidy() -> None:
    """Finish overwriting what was deleted, and renew the reserve."""
    if file := _idle_file():
        if _empty_wal():
            with connection.wrap_database_errors:
                remnants.clear_if_requested(file)
            _empty_wal()
        make_room()


def _empty_wal() -> bool:
    """The WAL holds pages as they used to be. Return whether its readers let it be truncated."""
    deadline = time.monotonic() + _CHECKPOINT_SECONDS
    with _pragma("busy_timeout", _READERS_MILLISECONDS), connection.cursor() as cursor:
        while True:
            # TRUNCATE keeps writers out while it waits, so it is tried only once it can be quick.
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
            busy, frames, moved = cursor.fetchone()
            if not busy and frames == moved:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                if not cursor.fetchone()[0]:
                    return True
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)

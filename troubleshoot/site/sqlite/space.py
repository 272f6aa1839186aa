"""Keeping enough of the disk free that deleting always works.

In WAL mode a delete needs space too. Uploads therefore stop short of a full disk, and a reserve
file holds some space against other programs.
"""

import os
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from troubleshoot.site.sqlite import CHECKPOINT_BYTES, PAGE_BYTES

# Enough to checkpoint a WAL that is at its limit and has just taken a piece of an upload.
RESERVE_BYTES = 6 << 20
# For the WAL to grow to its limit, and for the results of logs that are already accepted.
_WORKING_BYTES = CHECKPOINT_BYTES + (1 << 20)


def is_full(error: BaseException | None) -> bool:
    names = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
    return getattr(error, "sqlite_errorname", None) in names


def pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def make_room(database: sqlite3.Connection, file: Path, size: int) -> bool:
    """Fill the reserve as far as the disk allows. Return whether `size` more bytes fit too."""
    held, status = _size(_reserve(file)), file.stat()
    owed = max(pragma(database, "page_count") * PAGE_BYTES - status.st_size, 0)
    working = _WORKING_BYTES - min(_size(Path(f"{file}-wal")), CHECKPOINT_BYTES)
    # New data is written twice: to the WAL, and from there to the database.
    spare = shutil.disk_usage(file.parent).free + held - owed - working - 2 * size
    if held < min(spare, RESERVE_BYTES):
        with suppress(OSError), _reserve(file).open("ab") as reserve:
            os.posix_fallocate(reserve.fileno(), 0, min(spare, RESERVE_BYTES))
    # Only a database that `repair` has had no room to VACUUM has free pages.
    reusable = pragma(database, "freelist_count") * PAGE_BYTES
    return spare + reusable >= RESERVE_BYTES


def release_reserve(file: Path) -> None:
    _reserve(file).unlink(missing_ok=True)


def _reserve(file: Path) -> Path:
    return Path(f"{file}.reserve")


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0

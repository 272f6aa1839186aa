"""Clearing what a deletion leaves in the file: the copies of rows that `secure_delete` misses.

When SQLite rebalances a b-tree it can leave a row's old bytes in the unused middle of a page, and
deleting the row later does not clear them. SQLite never reads that gap, so zeroing it changes no
data. VACUUM would do it too, but stops every writer while it copies the whole database.
"""

import os
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from troubleshoot.site.sqlite import PAGE_BYTES, space

# With auto_vacuum, page 2 is a map with five bytes for each of the pages up to the next map.
_MAP_ENTRY = 5
_PAGES_PER_MAP = PAGE_BYTES // _MAP_ENTRY
_MAPPED_AS_BTREE = (1, 5)
# By a b-tree page's first byte: interior index, interior table, leaf index, leaf table.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}


def request(file: Path) -> None:
    """Have the next `clear_if_requested`, in any process, look through the database."""
    with suppress(OSError):  # An empty file takes no block. Failing that, a later request serves.
        _flag(file).touch()


def clear_if_requested(file: Path) -> None:
    """Call it after a complete checkpoint."""
    try:
        _flag(file).unlink()
    except FileNotFoundError:
        return
    cleared = False
    try:
        cleared = _clear(file)
    finally:
        if not cleared:
            request(file)


def _flag(file: Path) -> Path:
    return Path(f"{file}.deleted")


@cache
def _descriptor(file: Path) -> int:
    """It is never closed: that would drop the locks of this process's connections."""
    return os.open(file, os.O_RDWR)


def _clear(file: Path) -> bool:
    descriptor = _descriptor(file)
    with closing(sqlite3.connect(file)) as database:
        layout = space.pragma(database, "auto_vacuum"), space.pragma(database, "page_size")
    if layout != (1, PAGE_BYTES):
        return True  # `repair` has had no room for its VACUUM, which will leave no copies.
    # The long search takes no lock, so what it finds is looked at again under the lock.
    pages = [page for page in _pages(descriptor) if _used_gap(descriptor, page)]

    def zero_gaps() -> None:
        for page in pages:
            if gap := _used_gap(descriptor, page):
                os.pwrite(descriptor, bytes(len(gap)), gap.start)

    return not pages or _while_locked(file, zero_gaps)


def _while_locked(file: Path, change: Callable[[], None]) -> bool:
    """Change the file while it holds the whole database and nothing else can write to it."""
    with (
        closing(sqlite3.connect(file, timeout=30, isolation_level=None)) as writer,
        closing(sqlite3.connect(file, isolation_level=None)) as checkpointer,
    ):
        writer.execute("BEGIN IMMEDIATE")
        busy, frames, moved = checkpointer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if busy or frames != moved:
            return False
        change()
        # Any commit makes the other connections drop their cached copies of the pages.
        writer.execute(f"PRAGMA user_version={space.pragma(writer, 'user_version')}")
        writer.execute("COMMIT")
    os.fsync(_descriptor(file))
    return True


def _pages(descriptor: int) -> Iterator[int]:
    """Yield the numbers that the maps give to b-tree pages."""
    count = os.fstat(descriptor).st_size // PAGE_BYTES
    for first in range(2, count, _PAGES_PER_MAP + 1):
        kinds = os.pread(descriptor, _PAGES_PER_MAP * _MAP_ENTRY, _start(first))[::_MAP_ENTRY]
        yield from (page for page, kind in enumerate(kinds, first + 1) if kind in _MAPPED_AS_BTREE)


def _used_gap(descriptor: int, page: int) -> range | None:
    """Return where in the file a b-tree page's gap is, unless it is all zeros."""
    entry = (page - 2) % (_PAGES_PER_MAP + 1)
    kind = os.pread(descriptor, 1, _start(page - entry) + (entry - 1) * _MAP_ENTRY)
    content = os.pread(descriptor, PAGE_BYTES, _start(page))
    if (
        not content
        or int.from_bytes(kind) not in _MAPPED_AS_BTREE
        or content[0] not in _HEADER_BYTES
    ):
        return None
    cells, end = struct.unpack_from(">2H", content, 3)
    start = _HEADER_BYTES[content[0]] + 2 * cells
    if not start < end <= PAGE_BYTES or content[start:end] == bytes(end - start):
        return None
    return range(_start(page) + start, _start(page) + end)


def _start(page: int) -> int:
    return (page - 1) * PAGE_BYTES

"""Getting space back at start-up, before a migration needs any.

Nothing is done while another process has the database open.
"""

import logging
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from troubleshoot.site.sqlite import PAGE_BYTES, space

logger = logging.getLogger(__name__)

_ORPHANS = "SELECT id FROM troubleshoot_storedfile WHERE analysis_id IS NULL"


def repair(file: Path) -> None:
    try:
        _repair_if_alone(file)
    except sqlite3.Error as error:
        if not space.is_full(error):
            raise
        logger.warning("The disk is full. Free as much space as %s-wal takes, and restart", file)


def _repair_if_alone(file: Path) -> None:
    with closing(sqlite3.connect(file, timeout=0, isolation_level=None)) as database:
        try:
            database.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                return
            raise
        space.release_reserve(file)
        _checkpoint(database)
        # With these a chunk is deleted in a few pages of WAL, which the next one reuses.
        database.executescript("PRAGMA secure_delete=FAST; PRAGMA wal_autocheckpoint=1")
        _remove_orphans(database)
        if not space.pragma(database, "auto_vacuum"):
            _checkpoint(database)
            _make_shrinkable(database, file)


def _checkpoint(database: sqlite3.Connection) -> None:
    database.executescript("PRAGMA wal_checkpoint(TRUNCATE)")


def _remove_orphans(database: sqlite3.Connection) -> None:
    """With no other process alive, a file that has no analysis is not on its way in."""
    if not database.execute("PRAGMA table_info(troubleshoot_chunk)").fetchall():
        return
    chunks = database.execute(f"SELECT id FROM troubleshoot_chunk WHERE file_id IN ({_ORPHANS})")
    database.executemany("DELETE FROM troubleshoot_chunk WHERE id = ?", chunks.fetchall())
    database.execute(f"DELETE FROM troubleshoot_storedfile WHERE id IN ({_ORPHANS})")


def _make_shrinkable(database: sqlite3.Connection, file: Path) -> None:
    """With auto_vacuum every delete shortens the file. Turning it on takes one VACUUM."""
    used = space.pragma(database, "page_count") - space.pragma(database, "freelist_count")
    # One copy in SQLite's temporary folder, which may be on this disk, and one in the WAL.
    needed = 2 * used * PAGE_BYTES
    if shutil.disk_usage(file.parent).free > needed:
        if used > 1:
            logger.info("Rewriting the database once, so that it shrinks when logs are removed")
        try:
            database.executescript("PRAGMA auto_vacuum=FULL; VACUUM")
        except sqlite3.Error as error:
            if not space.is_full(error):
                raise
        else:
            _checkpoint(database)
            return
    logger.warning(
        "The database reuses the space of removed logs, but will shrink only after a start with"
        " %d MB free, on its disk and for temporary files",
        needed // 10**6 + 1,
    )

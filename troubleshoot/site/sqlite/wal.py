"""Moving the WAL into the database when the disk has no room for a checkpoint.

A checkpoint grows the database before it frees the WAL, so SQLite cannot get out of a full disk
by itself. Here the WAL is set aside and cut down as its pages are written, last first, which
needs no more room than one page. Each step is synced, so an interrupted move can be finished.
The format is described at the top of SQLite's wal.c.
"""

import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

_HEADER = 32
_FRAME_HEADER = 24
_SUPERSEDED = bytes(4)  # In place of a frame's page number. Pages count from 1.

_finishing = Lock()


def move_into_database(file: Path) -> bool:
    """Return whether there was a WAL. This process must have no connection to the database."""
    source = Path(f"{file}-wal")
    with _locked(file) as database:
        if not source.exists() or source.stat().st_size <= _HEADER:
            return False
        os.truncate(source, _committed_bytes(source))
        source.rename(_set_aside(file))
        Path(f"{file}-shm").unlink(missing_ok=True)
        _sync_folder(file)
        _move(file, database)
    return True


def finish_move(file: Path) -> None:
    """Until an interrupted move is finished, the database lacks pages and must not be opened."""
    with _finishing:
        if _set_aside(file).exists():
            with _locked(file) as database:
                if _set_aside(file).exists():
                    _move(file, database)


def _set_aside(file: Path) -> Path:
    return Path(f"{file}-wal.moving")


@contextmanager
def _locked(file: Path) -> Iterator[int]:
    """SQLite locks bytes of the same file, so this excludes every other process."""
    with file.open("r+b", buffering=0) as database:
        fcntl.lockf(database, fcntl.LOCK_EX)
        yield database.fileno()


def _committed_bytes(source: Path) -> int:
    """Find the end of the last commit before any frame with a wrong salt or checksum."""
    with source.open("rb") as log:
        header = log.read(_HEADER)
        magic, _, page_size = struct.unpack_from(">3I", header)
        pairs = ">2I" if magic & 1 else "<2I"
        first, second = struct.unpack_from(">2I", header, 24)
        end, frame_size = _HEADER, _FRAME_HEADER + page_size
        while len(frame := log.read(frame_size)) == frame_size and frame[8:16] == header[16:24]:
            for even, odd in struct.iter_unpack(pairs, frame[:8] + frame[_FRAME_HEADER:]):
                first = (first + even + second) & 0xFFFFFFFF
                second = (second + odd + first) & 0xFFFFFFFF
            if (first, second) != struct.unpack_from(">2I", frame, 16):
                break
            if any(frame[4:8]):  # Only a commit gives the database's size.
                end = log.tell()
    return end


def _move(file: Path, database: int) -> None:
    with _set_aside(file).open("r+b", buffering=0) as stream:
        log = stream.fileno()
        page_size = int.from_bytes(os.pread(log, 4, 8))
        frames = range(_HEADER, os.fstat(log).st_size, _FRAME_HEADER + page_size)
        newest: dict[int, int] = {}
        for start in reversed(frames):
            page = int.from_bytes(os.pread(log, 4, start))
            if page in newest:
                # Once the newer frame is cut off, nothing else would show that this one is stale.
                os.pwrite(log, _SUPERSEDED, start)
            elif page:
                newest[page] = start
        os.fsync(log)
        for page, start in newest.items():
            os.ftruncate(log, start + _FRAME_HEADER + page_size)
            content = os.pread(log, page_size, start + _FRAME_HEADER)
            while content:
                content = content[os.pwrite(database, content, page * page_size - len(content)) :]
            os.fsync(database)
    _set_aside(file).unlink()
    _sync_folder(file)


def _sync_folder(file: Path) -> None:
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)

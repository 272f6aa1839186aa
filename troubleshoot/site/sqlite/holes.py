"""Giving a database's free pages back to the disk. Unlike VACUUM, it needs no room."""

import ctypes
import os
import struct
from collections.abc import Iterator

from troubleshoot.site.sqlite import PAGE_BYTES

_PUNCH_HOLE = 3  # FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE


def punch_free_pages(descriptor: int) -> None:
    """The file must hold the whole database, and be locked. A file system may refuse holes."""
    fallocate = ctypes.CDLL(None).fallocate
    fallocate.argtypes = (ctypes.c_int, ctypes.c_int, ctypes.c_int64, ctypes.c_int64)
    page_size = int.from_bytes(os.pread(descriptor, 2, 16))
    if page_size == PAGE_BYTES:
        for page in _free_leaves(descriptor):
            fallocate(descriptor, _PUNCH_HOLE, (page - 1) * PAGE_BYTES, PAGE_BYTES)


def _free_leaves(descriptor: int) -> Iterator[int]:
    """The header names a chain of trunk pages. Each lists leaves, whose content is never read."""
    trunk = int.from_bytes(os.pread(descriptor, 4, 32))
    while trunk:
        content = os.pread(descriptor, PAGE_BYTES, (trunk - 1) * PAGE_BYTES)
        trunk, count = struct.unpack_from(">2I", content)
        yield from struct.unpack_from(f">{count}I", content, 8)

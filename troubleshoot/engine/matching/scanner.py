"""A compiled Hyperscan database that any thread may use."""

import re
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

import hyperscan

from troubleshoot.engine.matching.cache import cached, digest
from troubleshoot.engine.matching.processor import require_processor


class Trigger(NamedTuple):
    """An expression to look for.

    `loose` lets Hyperscan approximate what it cannot compile; `once` reports only its first hit.
    """

    expression: bytes
    tag: int
    caseless: bool = False
    loose: bool = False
    once: bool = False


def not_after(text: str) -> str:
    """Return an expression for input that does not end in `text`. Hyperscan has no look-behind."""
    others = (
        f"(?:^|[^{re.escape(char)}]){re.escape(text[at + 1 :])}" for at, char in enumerate(text)
    )
    return f"(?:{'|'.join(others)})"


class Scanner:
    def __init__(self, kind: str, key: str, triggers: Callable[[], Iterable[Trigger]]) -> None:
        """Compile the triggers, or load them from the cache. `key` must change when they do."""
        require_processor()
        key = digest([key.encode(), getattr(hyperscan, "__version__", "").encode()])
        data = cached(kind, key, lambda: compile_triggers(triggers()))
        try:
            self._database = hyperscan.loadb(data, hyperscan.HS_MODE_BLOCK)
            hyperscan.Scratch(self._database)
        except hyperscan.error:  # A shared home folder holds a build for another processor.
            data = compile_triggers(triggers())
            self._database = hyperscan.loadb(data, hyperscan.HS_MODE_BLOCK)
        self._local = threading.local()

    def hits(self, data: bytes, most: int | None = None) -> list[tuple[int, int]]:
        """Return the end offset and tag of each hit, in order, stopping at `most` of them."""
        found: list[tuple[int, int]] = []

        def note(tag: int, _start: int, end: int, _flags: int, _context: object) -> bool:
            found.append((end, tag))
            return len(found) == most

        if not hasattr(self._local, "scratch"):
            self._local.scratch = hyperscan.Scratch(self._database)
        with suppress(hyperscan.ScanTerminated):
            self._database.scan(data, note, scratch=self._local.scratch)
        found.sort()
        return found


def compile_triggers(triggers: Iterable[Trigger]) -> bytes:
    """Return a serialised database. Raises `hyperscan.error` for an expression that it refuses."""
    listed = list(triggers)
    database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
    database.compile(
        expressions=[trigger.expression for trigger in listed],
        ids=[trigger.tag for trigger in listed],
        flags=[
            trigger.caseless * hyperscan.HS_FLAG_CASELESS
            | trigger.once * hyperscan.HS_FLAG_SINGLEMATCH
            | trigger.loose * (hyperscan.HS_FLAG_PREFILTER | hyperscan.HS_FLAG_MULTILINE)
            for trigger in listed
        ],
    )
    return hyperscan.dumpb(database)

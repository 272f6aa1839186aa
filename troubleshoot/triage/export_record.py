"""The file in which an export notes the revision of each entry that it wrote.

It travels with the entries, through Git too, so it holds for any checkout of the folder.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from knowledgebase.loader import read_entry_text
from knowledgebase.models import Revision, Signature

_NAME = ".firstfault-export"
_HEADER = "# Written by `firstfault kb export`, to notice conflicts. Commit it with the entries.\n"


class ExportRecord:
    def __init__(self, folder: Path) -> None:
        self.path = folder / _NAME
        self.exists = self.path.exists()
        self._lines = set(read_entry_text(self.path).splitlines()) if self.exists else set()

    def revision_of(self, slug: str, history: Iterable[Revision]) -> int:
        """Return the revision that was exported, or 0 if it is none of this database's."""
        noted = (each for each in history if _line(slug, each.number, each.text) in self._lines)
        return max((each.number for each in noted), default=0)

    def write(self, rows: Iterable[Signature]) -> None:
        lines = "".join(f"{_line(row.slug, row.revision, row.text)}\n" for row in rows)
        self.path.write_text(_HEADER + lines)


def _line(slug: str, number: int, text: str) -> str:
    return f"{slug} {number} {hashlib.sha256(text.encode()).hexdigest()[:12]}"

"""What extractors read, and what they hand back."""

import zipfile
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from knowledgebase.catalog.model import Interface, Parser, Setting


class ExtractionError(ValueError):
    """The source is not what the extractor expects. The message is for the maintainer."""


@dataclass(frozen=True)
class Extracted:
    """One tool as one release defines it."""

    name: str
    stack: str
    parser: Parser
    commands: dict[str, Interface]
    settings: dict[str, Setting] = field(default_factory=dict)  # For a server that logs them.


class SourceTree:
    """A folder or a wheel, seen as a set of relative paths."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._wheel = zipfile.ZipFile(path) if zipfile.is_zipfile(path) else None
        if self._wheel:
            self.files = set(self._wheel.namelist())
        elif path.is_dir():
            self.files = {f.relative_to(path).as_posix() for f in path.rglob("*") if f.is_file()}
        else:
            raise ExtractionError(f"{path} is neither a folder nor a wheel")

    def glob(self, *patterns: str) -> list[str]:
        """Return the files that match, pattern by pattern. A `*` also crosses folders."""
        return [f for p in patterns for f in sorted(self.files) if fnmatchcase(f, p)]

    def first(self, *patterns: str) -> str:
        found = self.glob(*patterns)
        if not found:
            raise ExtractionError(f"{self.path} has no {' or '.join(patterns)}")
        return found[0]

    def read(self, name: str) -> str:
        data = self._wheel.read(name) if self._wheel else (self.path / name).read_bytes()
        return data.decode("utf-8-sig", errors="replace")

"""The files that a folder stands for: those that its owner sees in it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from troubleshoot.engine.intake.left_out import LeftOut, Reason
from troubleshoot.engine.intake.names import hidden_part
from troubleshoot.engine.model.sources import Source

# Kubernetes mounts each file of a volume as a link into a folder such as `..2025_01_31_09_00_00.1`.
_VOLUME_DATA = re.compile(r"\A\.\.[^/]+/")


class FoundFile(Source):
    """A file that was found in a folder or on a chat message, and so may be no log at all."""


def open_path(path: Path, left_out: LeftOut) -> Iterator[Source]:
    """Open a file, whatever its name, or each file under a folder in turn."""
    kind, paths = (FoundFile, _files(path, left_out)) if path.is_dir() else (Source, [path])
    for each in paths:
        with each.open("rb", buffering=0) as stream:
            yield kind(_name(each), stream)


def _files(root: Path, left_out: LeftOut) -> list[Path]:
    files, folders = [], [root]
    while folders:
        folder = folders.pop()
        try:
            paths = list(folder.iterdir())
        except PermissionError:
            if folder == root:
                raise
            left_out.add(Reason.UNLISTED, f"{_name(folder)}/")
            continue
        for path in paths:
            is_link = path.is_symlink()
            is_folder = not is_link and path.is_dir()
            if hidden_part(path.name):
                left_out.add(Reason.HIDDEN, _name(path) + "/" * is_folder)
            elif is_link and not _leads_to_visible_file(path, root):
                left_out.add(Reason.LINK, _name(path))
            elif is_folder:
                folders.append(path)
            elif path.is_file():
                files.append(path)
    return sorted(files)


def _leads_to_visible_file(link: Path, root: Path) -> bool:
    target, inside = Path(os.path.realpath(link)), root.resolve()
    if not target.is_relative_to(inside):
        return False
    return not hidden_part(_VOLUME_DATA.sub("", target.relative_to(inside).as_posix()))


def _name(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")

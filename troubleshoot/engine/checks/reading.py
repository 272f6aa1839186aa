"""From uploads, archives and folders to the files that the checks read."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

from troubleshoot.engine.checks.kinds import kind_of
from troubleshoot.engine.checks.report import CheckFile
from troubleshoot.engine.intake.archives import unpack
from troubleshoot.engine.intake.decoding import BinaryError, to_utf8
from troubleshoot.engine.intake.left_out import LeftOut, Reason
from troubleshoot.engine.intake.names import hidden_part
from troubleshoot.engine.model.sources import InputError, LimitError, Limits, Source

MAX_FILE_BYTES = 1 << 20
_BLOCK = 1 << 16
_MAX_LISTED = 50_000


def read_sources(
    sources: Iterable[Source], limits: Limits, left_out: LeftOut | None = None
) -> list[CheckFile]:
    """Of an archive's weights and tokenizers only the names are kept."""
    files: list[CheckFile] = []
    size, left_out = 0, left_out or LeftOut()
    for source in sources:
        folders: set[str] = set()
        for plain, member in unpack(source, limits, _BLOCK, folders=True, left_out=left_out):
            name = plain.name.removeprefix("./")
            if member:
                folders.update(_folders_above(name))
            if name and not name.endswith("/"):
                files.append(CheckFile(name, _text(plain, member, left_out)))
                size += len(files[-1].text)
            if len(files) > limits.max_files:
                raise limits.too_many()
            if size > limits.max_bytes:
                raise limits.too_large()
        files += [CheckFile(folder, "") for folder in sorted(folders)]
    if not any(file.text.strip() for file in files):
        raise InputError(
            "There is nothing to check. Give a script, a config.pbtxt or a config.json."
        )
    return files


def read_folder(root: Path, left_out: LeftOut | None = None) -> list[CheckFile]:
    """List a model repository or a model's folder, reading only its scripts and configs."""
    files: list[CheckFile] = []
    seen: set[str] = set()
    left_out = left_out or LeftOut()
    for folder, below, names in os.walk(root, followlinks=True, onerror=_refuse):
        files.append(CheckFile(f"{Path(folder).as_posix()}/", ""))
        real = os.path.realpath(folder)
        # Version folders are often links to an engine, and links can form a loop.
        below[:] = [] if real in seen else _visible(folder, below, "/", left_out)
        seen.add(real)
        for path in (Path(folder, name) for name in _visible(folder, names, "", left_out)):
            text = ""
            if _is_wanted(path.name) and path.is_file():
                with path.open("rb") as stream:
                    text = _text(Source(path.as_posix(), stream), True, left_out)
            # A link to a path that exists only in the container may well be a version folder.
            files.append(CheckFile(path.as_posix() + "/" * (not path.exists()), text))
        if len(files) > _MAX_LISTED:
            raise LimitError(f"{root} holds over {_MAX_LISTED:,} files. Give the model repository.")
    if not any(file.text.strip() for file in files):
        raise InputError(f"{root} holds no script, config.pbtxt or config.json.")
    return files


def _visible(folder: str, names: list[str], end: str, left_out: LeftOut) -> list[str]:
    for name in filter(hidden_part, names):
        left_out.add(Reason.HIDDEN, Path(folder, name).as_posix() + end)
    return sorted(name for name in names if not hidden_part(name))


def _refuse(error: OSError) -> None:
    raise error


def _folders_above(name: str) -> Iterator[str]:
    yield "./"
    while (name := posixpath.dirname(name)).strip("/"):
        yield f"{name}/"


def _is_wanted(name: str) -> bool:
    leaf = posixpath.basename(name)
    return leaf in ("config.json", "config.pbtxt") or kind_of(leaf, "") == "script"


def _text(source: Source, member: bool, left_out: LeftOut) -> str:
    if member and not _is_wanted(source.name):
        return ""
    data = b""
    try:
        for piece in to_utf8(source.name, iter(lambda: source.stream.read(_BLOCK), b"")):
            data += piece
            if len(data) > MAX_FILE_BYTES:
                raise LimitError(
                    f"{source.name} is over {MAX_FILE_BYTES:,} bytes, too large for a script or a "
                    "config. If it is a log, diagnose it instead."
                )
    except BinaryError:
        if member:
            left_out.add(Reason.BINARY, source.name)
            return ""
        raise InputError(f"{source.name} is a binary file, not a script or a config.") from None
    return data.decode(errors="replace")

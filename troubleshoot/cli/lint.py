"""`firstfault kb lint`: check entry files. Exit status 1 if any has a fault."""

import argparse
import sys
from pathlib import Path

from knowledgebase import loader
from knowledgebase.loader import BUNDLED, EntryError
from knowledgebase.schema import Entry
from troubleshoot.triage.lint import Linter


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="files or folders (the bundled entries)"
    )


def run(args: argparse.Namespace) -> int:
    try:
        chosen = [file for path in args.paths or [BUNDLED] for file in _files(path)]
        faults = _faults(chosen)
    except EntryError as error:
        print(f"firstfault kb lint: {error}", file=sys.stderr)
        return 2
    print("\n".join((*faults, f"{len(chosen)} entries, {len(faults)} faults")))
    return int(bool(faults))


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise EntryError(f"{path}: no such file or folder")
    return [path] if path.is_file() else loader.entry_paths(path)


def _faults(chosen: list[Path]) -> list[str]:
    faults: list[str] = []
    entries: dict[str, Entry] = {}
    beside = (file for folder in {path.parent for path in chosen} for file in folder.glob("*"))
    neighbours = [file for file in beside if loader.is_entry_name(file.name)]
    paths = {path.stem: path for path in (*loader.entry_paths(), *neighbours, *chosen)}
    for slug, path in paths.items():
        try:
            entries[slug] = loader.load_entry(path)
        except EntryError as error:
            faults += [f"{path}: {str(error).removeprefix(f'{slug}: ')}"] * (path in chosen)
    linter = Linter(entries.values())
    for path in chosen:
        if entry := entries.get(path.stem):
            bundled = path.resolve().is_relative_to(BUNDLED.resolve())
            faults += [f"{path}: {fault}" for fault in linter.faults(entry, bundled)]
    return faults

"""Write everything in the database to one file. The server may keep running."""

import argparse
import os
import stat
import sys
import tempfile
from pathlib import Path

from troubleshoot.cli.site import CommandError, add_data_dir, with_site


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="such as backup.jsonl.gz, or - for standard output")
    add_data_dir(parser)


def run(args: argparse.Namespace) -> int:
    return with_site(lambda: _back_up(args.file), args)


def _back_up(name: str) -> int:
    from troubleshoot.server import backups

    try:
        rows = _to_standard_output() if name == "-" else _replace(Path(name))
    except backups.BackupError as error:
        raise CommandError(f"cannot back up: {error}") from None
    except OSError as error:
        raise CommandError(f"cannot write {name}: {error.strerror}") from None
    print(f"Backed up {rows:,} rows.", file=sys.stderr)
    return 0


def _to_standard_output() -> int:
    """A shell makes the file of `backup - > FILE` readable by everyone."""
    from troubleshoot.server import backups

    descriptor = sys.stdout.fileno()
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode) and os.geteuid() in (0, status.st_uid):
        os.fchmod(descriptor, 0o600)
    return backups.write(sys.stdout.buffer)


def _replace(path: Path) -> int:
    """A backup that fails must not destroy the last one. Only its owner can read the file."""
    from troubleshoot.server import backups

    if path.exists() and not path.is_file():
        raise CommandError(f"{path} is not a file; to write to a pipe, give -")
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            rows = backups.write(stream)
            stream.flush()
            os.fsync(descriptor)  # Or a power cut could leave an empty file under the old name.
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return rows

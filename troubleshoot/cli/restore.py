"""Load a backup into an unused database, SQLite or PostgreSQL."""

import argparse
import sys
from pathlib import Path

from troubleshoot.cli.site import CommandError, add_data_dir, with_site


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="made by `firstfault backup`, or - for standard input")
    add_data_dir(parser)


def run(args: argparse.Namespace) -> int:
    return with_site(lambda: _restore(args.file), args)


def _restore(name: str) -> int:
    from troubleshoot.server import backups

    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as stream:
            rows = backups.restore(stream)
    except backups.BackupError as error:
        raise CommandError(f"cannot restore {name}: {error}") from None
    except OSError as error:
        raise CommandError(f"cannot read {name}: {error.strerror}") from None
    print(f"Restored {rows:,} rows.")
    return 0

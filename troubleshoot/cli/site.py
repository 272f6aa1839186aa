"""What the commands that need the database share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path


class CommandError(Exception):
    """A bad call. The message is for the person who made it."""


def add_data_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir",
        type=Path,
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="where the embedded database and queue live (default: ~/.local/share/firstfault)",
    )


def with_site(action: Callable[[], int], args: argparse.Namespace | None = None) -> int:
    """Load Django and run an action. A bad setting or a dead database is one line and status 2."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    from knowledgebase.loader import EntryError
    from troubleshoot.server.startup import set_up

    try:
        set_up(getattr(args, "data_dir", None))
        return action()
    except (ImproperlyConfigured, CommandError, EntryError) as error:
        reason = str(error)
    except DatabaseError as error:
        reason = f"the database (DATABASE_URL, or the data folder) cannot be used: {error}"
    print(f"firstfault: {reason}", file=sys.stderr)
    return 2

"""How an SQLite database is opened."""

from pathlib import Path
from typing import Any


def database(file: Path) -> dict[str, Any]:
    # A deferred transaction that turns into a write fails at once with "database is locked".
    # An immediate one waits for its turn.
    options = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
        " PRAGMA journal_size_limit=67108864",
    }
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(file),
        "OPTIONS": options,
        "CONN_MAX_AGE": None,
    }

"""SQLite as Firstfault uses it. This package is a Django database backend."""

from pathlib import Path
from typing import Any

PAGE_BYTES = 4096
CHECKPOINT_BYTES = 2 << 20

_PRAGMAS = (
    "journal_mode=WAL",
    # A commit returns only once it is on the disk. `disk.unsynced` marks the exceptions.
    "synchronous=FULL",
    "secure_delete=ON",
    f"wal_autocheckpoint={CHECKPOINT_BYTES // PAGE_BYTES}",
    f"journal_size_limit={4 * CHECKPOINT_BYTES}",
)


def database(file: Path) -> dict[str, Any]:
    # A deferred transaction that turns into a write fails at once with "database is locked".
    # An immediate one waits for its turn.
    options = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": ";".join(f"PRAGMA {pragma}" for pragma in _PRAGMAS),
    }
    return {"ENGINE": __name__, "NAME": str(file), "OPTIONS": options, "CONN_MAX_AGE": None}

"""Getting a process ready: settings, the data folder, the schema and the bundled entries."""

import fcntl
import logging
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import connection, transaction

from troubleshoot.environment import SettingError
from troubleshoot.site import SETTINGS

logger = logging.getLogger(__name__)

# Not 0x66697273, which release 1.0.0 can leave held in a pooler's sessions.
_MIGRATION_LOCK = 0x66697274
_PAUSE_SECONDS = 0.1
_ATTEMPTS_PER_NOTICE = 300


def set_up(data_dir: Path | None = None) -> None:
    """Load Django. Raises ImproperlyConfigured, naming the setting, if one is bad."""
    from troubleshoot.engine import InputError, Limits

    if data_dir:
        os.environ["FIRSTFAULT_DATA_DIR"] = str(data_dir.expanduser().absolute())
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    try:
        Limits.from_environment()
        django.setup()
    except (InputError, SettingError) as error:
        raise ImproperlyConfigured(str(error)) from None
    if connection.vendor == "sqlite" or not settings.REDIS_URL:
        _make_data_dir(settings.DATA_DIR)
    if connection.vendor == "sqlite":
        _make_private_file(Path(connection.settings_dict["NAME"]))


def _make_data_dir(folder: Path) -> None:
    reason = "it is not writable"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return
    except OSError as error:
        reason = str(error.strerror)
    raise ImproperlyConfigured(
        f"FIRSTFAULT_DATA_DIR (--data-dir) cannot be {folder}: {reason}"
    ) from None


def _make_private_file(path: Path) -> None:
    """SQLite would let every account on the machine read the logs and the secret key."""
    try:
        if not path.exists():
            path.touch(0o600)
        # A file that was copied here, or left by an earlier start, may be open to others.
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                Path(f"{path}{suffix}").chmod(0o600)
    except OSError as error:
        raise ImproperlyConfigured(f"DATABASE_URL cannot be {path}: {error.strerror}") from None


def prepare_database(sync: bool = True) -> None:
    """Migrate and load the bundled entries. Processes that start together take turns."""
    from knowledgebase.sync import sync_bundled

    with _one_at_a_time():
        call_command(_Migrate(), verbosity=0, interactive=False, skip_checks=True)
        if sync:
            sync_bundled()


class _Migrate(migrate.Command):
    def migration_progress_callback(self, action: str, *details: Any, **more: Any) -> None:
        # PostgreSQL alters no table whose rows have checks pending from earlier in the transaction.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    lock = _file_lock if connection.vendor == "sqlite" else _transaction_lock
    for attempt in count():
        with lock() as held:
            if held:
                yield
                return
        if attempt % _ATTEMPTS_PER_NOTICE == 0:
            logger.warning("Waiting for another process to prepare the database")
        time.sleep(_PAUSE_SECONDS)


@contextmanager
def _file_lock() -> Iterator[bool]:
    with Path(f"{connection.settings_dict['NAME']}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        except BlockingIOError:
            held = False
        yield held


@contextmanager
def _transaction_lock() -> Iterator[bool]:
    """Behind a pooler such as PgBouncer, only a transaction is sure to stay in one session."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
        yield cursor.fetchone()[0]


def kept_secret_key() -> str:
    from troubleshoot.models import Secret

    kept, _ = Secret.objects.get_or_create(
        name="django", defaults={"value": secrets.token_urlsafe(50)}
    )
    return kept.value


def close_database() -> None:
    connection.close()
    if hasattr(connection, "close_pool"):
        connection.close_pool()

"""A backup that either database can restore, and that later releases can too.

It is gzipped JSON lines: a header that names the migrations applied, then for each table its
columns and its rows, then a count. Restoring builds that schema, fills it and migrates forward.
Django's own fixtures are tied to today's models, and are loaded in memory.
"""

import base64
import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import IO, Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from troubleshoot.server.startup import prepare_database

FORMAT = "firstfault-backup-1"
_APPS = ("knowledgebase", "troubleshoot")
_TRANSIENT = ("Counter", "Secret", "Worker")
# A file that has no analysis is half uploaded or half deleted.
_WHOLE = {
    "troubleshoot.StoredFile": {"analysis__isnull": False},
    "troubleshoot.Chunk": {"file__analysis__isnull": False},
}
_BATCH = 50

Node = tuple[str, str]


class BackupError(ValueError):
    """A backup that cannot be made or restored. The message says why."""


def _applied(loader: MigrationLoader) -> list[Node]:
    """The newest migration of each app that this database has."""
    newest = {app: name for app, name in sorted(loader.applied_migrations) if app in _APPS}
    return list(newest.items())


def _tables(loader: MigrationLoader, nodes: list[Node]) -> dict[str, Any]:
    unknown = [".".join(node) for node in nodes if node not in loader.graph.nodes]
    if unknown:
        raise BackupError(f"it is from a newer release ({unknown[0]}): upgrade Firstfault first")
    return {
        model._meta.label: model
        for model in loader.project_state(nodes).apps.get_models()
        if model._meta.app_label in _APPS and model.__name__ not in _TRANSIENT
    }


def _encode(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


def write(stream: IO[bytes]) -> int:
    """Write one consistent snapshot, without stopping the server. Return its number of rows."""
    loader = MigrationLoader(connection)
    nodes = _applied(loader)
    if not nodes:
        raise BackupError("this database holds no Firstfault; check DATABASE_URL or --data-dir")
    count = 0
    with gzip.GzipFile("", "wb", 1, stream) as packed:

        def emit(record: object) -> None:
            packed.write(json.dumps(record, default=_encode).encode() + b"\n")

        emit({"format": FORMAT, "migrations": nodes})
        with _snapshot():
            for label, model in _tables(loader, nodes).items():
                columns = [field.attname for field in model._meta.concrete_fields]
                emit({"table": label, "columns": columns})
                rows = model._base_manager.filter(**_WHOLE.get(label, {})).order_by("pk")
                for row in rows.values_list(*columns).iterator(_BATCH):
                    emit(row)
                    count += 1
        emit({"rows": count})
    return count


@contextmanager
def _snapshot() -> Iterator[None]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                yield
            return
        # On SQLite `atomic` takes the write lock, which would stop the server.
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def restore(stream: IO[bytes]) -> int:
    """Fill an unused database, all or nothing. Return the number of rows."""
    records = _records(stream)
    header = next(records, None)
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise BackupError("it is not a Firstfault backup")
    nodes = [(app, name) for app, name in header["migrations"]]
    executor = MigrationExecutor(connection)
    tables = _tables(executor.loader, nodes)
    _refuse_if_used(executor.loader)
    connection.prepare_database()
    executor.migrate(nodes)
    with transaction.atomic(), connection.cursor() as cursor:
        for model in tables.values():
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        count = _load(records, tables)
        # Retention starts again, or the logs of an old backup would be removed at once.
        files = tables["troubleshoot.StoredFile"]._base_manager
        files.exclude(analysis=None).update(stored=timezone.now())
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
    prepare_database()
    return count


def _records(stream: IO[bytes]) -> Iterator[Any]:
    try:
        with gzip.GzipFile(fileobj=stream) as lines:
            yield from map(json.loads, lines)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        raise BackupError("it is damaged, cut short, or not a Firstfault backup") from None


def _refuse_if_used(loader: MigrationLoader) -> None:
    """A server that has merely been started holds only bundled entries."""
    nodes = _applied(loader)
    for label, model in (_tables(loader, nodes) if nodes else {}).items():
        rows = model._base_manager.all()
        if label == "knowledgebase.Signature":
            rows = rows.exclude(origin="bundled", enabled=True)
        elif label.startswith("knowledgebase."):
            continue
        if rows.exists():
            raise BackupError(f"the database is in use ({label}); restore into an empty one")


def _load(records: Iterator[Any], tables: dict[str, Any]) -> int:
    model: Any = None
    fields: list[Any] = []
    batch: list[Any] = []
    count, promised = 0, None
    for record in records:
        if batch and (len(batch) == _BATCH or isinstance(record, dict)):
            model._base_manager.bulk_create(batch)
            batch = []
        if isinstance(record, list):
            pairs = zip(fields, record, strict=True)
            batch.append(model(**{field.attname: field.to_python(value) for field, value in pairs}))
            count += 1
        elif "table" in record:
            model = tables[record["table"]]
            fields = [model._meta.get_field(column) for column in record["columns"]]
        else:
            promised = record["rows"]
    if promised != count:
        raise BackupError("it is cut short")
    return count

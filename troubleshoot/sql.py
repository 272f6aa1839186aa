"""Plain SQL, for the few statements that every job runs.

Through the ORM, the load benchmark completes a sixth fewer jobs. Everything else uses the ORM.
Do not use RETURNING: RHEL 9 and Ubuntu 20.04 ship an SQLite from before it.
"""

from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from django.db import connection
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def _adapt(value: object) -> Any:
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return value.hex if isinstance(value, UUID) else value


def execute(statement: str, *parameters: object) -> int:
    """Return how many rows were changed."""
    with connection.cursor() as cursor:
        cursor.execute(statement, list(map(_adapt, parameters)))
        return int(cursor.rowcount)


def rows(statement: str, *parameters: object) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, list(map(_adapt, parameters)))
        return list(cursor.fetchall())


def models(model: type[Row], statement: str, *parameters: object) -> list[Row]:
    return list(model._default_manager.raw(statement, list(map(_adapt, parameters))))

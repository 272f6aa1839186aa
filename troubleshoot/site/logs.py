"""Firstfault's own logs, which must never hold text from a user's log."""

import logging
import re
import traceback
from typing import Any

from django.db import OperationalError

# Redis repeats a command that it does not know, and so a password:
# unknown command 'AUTH', with args beginning with: 'PASSWORD'
_REPEATED_ARGUMENTS = re.compile(r", with args beginning with:.*")


class DiscreetFormatter(logging.Formatter):
    """Prints where an exception arose and its type, but not its message: that may quote a log."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        if record.name == "celery.app.trace" and isinstance(record.args, dict):
            record.args = record.args | {"exc": "an exception"}
        return _REPEATED_ARGUMENTS.sub("", super().format(record))

    def formatException(self, ei: Any) -> str:
        return "\nwhich led to\n".join(
            "".join(traceback.format_tb(link.__traceback__)) + describe(link)
            for link in reversed(chain(ei[1]))
        )


def chain(error: BaseException | None) -> list[BaseException]:
    """An exception, then what led to it."""
    links: list[BaseException] = []
    while error is not None and error not in links:
        links.append(error)
        error = error.__cause__ or error.__context__
    return links


def describe(error: BaseException) -> str:
    """Name an exception, with its reason only where the system or a service worded it."""
    name = type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    from_broker = type(error).__module__ in ("redis.exceptions", "kombu.exceptions")
    if from_broker or isinstance(error, OperationalError):
        reason = str(error).partition("\n")[0]
        return f"{name}: {_REPEATED_ARGUMENTS.sub('', reason)}"
    return name

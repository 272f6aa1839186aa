"""The threads beside a worker's jobs: one shows that it lives and renews leases, one sweeps."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError, InterfaceError, close_old_connections
from django.utils import timezone

from troubleshoot.incidents import runner
from troubleshoot.models import Worker
from troubleshoot.server import sweep
from troubleshoot.site.logs import describe
from troubleshoot.site.sqlite import disk

logger = logging.getLogger(__name__)

_SWEEPS_PER_TIDY = 30


class Heartbeat:
    def __init__(self, name: str, queue: str) -> None:
        self.name = name
        self.queue = queue
        self._sweeps = 0
        self._stopping = threading.Event()

    def start(self) -> None:
        _attempt(self.beat)
        for step in (self.beat, self._sweep):
            threading.Thread(target=self._repeat, args=[step], daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        with suppress(DatabaseError, InterfaceError):
            Worker.objects.filter(name=self.name, queue=self.queue).delete()

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            _attempt(step)
            self._stopping.wait(settings.SWEEP_SECONDS)

    def beat(self) -> None:
        for running in list(runner.in_progress):
            if time.monotonic() - running.started > settings.JOB_SECONDS:
                _abandon(running)
            running.attempt.renew()
        Worker.objects.bulk_create(
            [Worker(name=self.name, queue=self.queue, seen=timezone.now())],
            update_conflicts=True,
            unique_fields=["name", "queue"],
            update_fields=["seen"],
        )

    def _sweep(self) -> None:
        sweep.sweep()
        if self._sweeps % _SWEEPS_PER_TIDY or not sweep.tidy():
            self._sweeps += 1


def _attempt(step: Callable[[], None]) -> None:
    """These threads must outlive any outage."""
    try:
        with disk.unsynced():
            step()
    except (DatabaseError, InterfaceError) as error:
        logger.warning("The database is not answering: %s", describe(error))
    except Exception:
        logger.exception("A worker's upkeep failed")
    finally:
        close_old_connections()


def _abandon(running: runner.Running) -> None:
    """A thread cannot be stopped, so the process ends and its supervisor starts another."""
    running.attempt.fail(
        f"The analysis took longer than {settings.JOB_SECONDS:g} s (FIRSTFAULT_JOB_SECONDS)."
    )
    os._exit(1)

"""A large upload's hold on the pieces that it has committed."""

import signal
import threading
import time
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.db.models import QuerySet
from django.utils import timezone

from troubleshoot.engine import InputError
from troubleshoot.incidents import removal
from troubleshoot.models import StoredFile
from troubleshoot.site.sqlite import disk

_POLL_SECONDS = 0.1
# gunicorn kills a worker five seconds after SIGTERM. The rest is for removing the pieces.
_GRACE_SECONDS = 2


class UploadLostError(InputError):
    status = 503

    def __init__(self) -> None:
        super().__init__(
            "The server stopped or stalled during the upload, so nothing was kept. Send it again."
        )


class UploadLease:
    """A thread renews it, since the upload's own thread may be waiting for a slow client."""

    def __init__(self) -> None:
        self._ids: frozenset[int] = frozenset()
        self._ended = threading.Event()

    @property
    def _files(self) -> QuerySet[StoredFile]:
        return StoredFile.objects.filter(pk__in=self._ids, analysis=None)

    def hold(self, files: list[StoredFile]) -> None:
        """Call it once their rows are committed."""
        started, self._ids = bool(self._ids), frozenset(file.pk for file in files)
        if not started:
            threading.Thread(target=self._keep, daemon=True).start()

    def renew(self) -> None:
        """Within a transaction, this keeps the pieces from being removed until it ends."""
        ids = self._ids
        whole = StoredFile.objects.filter(pk__in=ids, stored__gt=removal.CONDEMNED)
        if whole.update(stored=timezone.now()) < len(ids):
            raise UploadLostError

    def end(self) -> None:
        self._ended.set()

    def discard(self) -> None:
        removal.remove(self._files)

    def _keep(self) -> None:
        renewed = time.monotonic()
        while not self._ended.wait(_POLL_SECONDS):
            with suppress(DatabaseError, InterfaceError, UploadLostError):
                if _server_is_stopping():
                    if not self._ended.wait(_GRACE_SECONDS):
                        self.discard()
                        self.end()
                elif time.monotonic() - renewed > settings.SWEEP_SECONDS:
                    renewed = time.monotonic()
                    with disk.unsynced():
                        self.renew()
            connection.close()


def remove_lapsed() -> None:
    """Remove the pieces of uploads whose process died, and files whose removal was cut short."""
    cutoff = timezone.now() - timedelta(seconds=2 * settings.LEASE_SECONDS)
    removal.remove(StoredFile.objects.filter(analysis=None, stored__lt=cutoff))


def _server_is_stopping() -> bool:
    """gunicorn has no hook for this. Its SIGTERM handler is a method that clears `alive`."""
    worker = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return not getattr(worker, "alive", True)

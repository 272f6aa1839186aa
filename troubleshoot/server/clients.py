"""gunicorn's threaded worker, changed so that a slow client keeps no other request waiting.

A request needs one of WEB_THREADS turns to run. While it waits for its client it gives back the
turn and its database connection, and holds only a spare thread. When the spare threads run out,
the client that has been silent longest is cut off.
"""

import errno
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from django.conf import settings
from gunicorn.workers.gthread import ThreadWorker

from troubleshoot.incidents.store import release_connection

SPARE_THREADS = 3 * settings.WEB_THREADS
_SILENCE_SECONDS = 120
# The defaults of nginx's lingering_time and lingering_timeout, which do the same job.
_DRAIN_SECONDS = 30
_DRAIN_SILENCE_SECONDS = 5

_turns = threading.Semaphore(settings.WEB_THREADS)
# The clients that are being waited for, oldest first, each with the call that cuts it off.
_waiting: dict[socket.socket, Callable[[], None]] = {}
_waiting_lock = threading.Lock()

Result = TypeVar("Result")


class ClientSocket(socket.socket):
    """A connection whose every wait for the client is limited, and is spent without a turn."""

    silence_seconds: float = _SILENCE_SECONDS

    def settimeout(self, seconds: float | None) -> None:
        self.silence_seconds = seconds or _SILENCE_SECONDS

    def recv(self, size: int, flags: int = 0) -> bytes:
        receive = partial(super().recv, size, flags | socket.MSG_DONTWAIT)
        return self._when_ready(select.POLLIN, receive)

    def send(self, data: Any, flags: int = 0) -> int:
        send = partial(super().send, data, flags | socket.MSG_DONTWAIT)
        return self._when_ready(select.POLLOUT, send)

    def sendall(self, data: Any, flags: int = 0) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self.send(rest, flags) :]

    def drain(self) -> None:
        """End the answer, then discard what the client still sends.

        Closing with bytes unread resets the connection, and a sender then loses the answer.
        """
        deadline = time.monotonic() + _DRAIN_SECONDS
        self.settimeout(_DRAIN_SILENCE_SECONDS)
        with suppress(OSError):
            self.shutdown(socket.SHUT_WR)
            while time.monotonic() < deadline and self.recv(1 << 18):
                pass
        # Or gunicorn would wait for the client again, in the thread that accepts connections.
        with suppress(OSError):
            self.shutdown(socket.SHUT_RD)

    def _when_ready(self, event: int, call: Callable[[], Result]) -> Result:
        while True:
            with suppress(BlockingIOError):
                return call()
            poll = select.poll()
            poll.register(self, event)
            # A sender that is cut off can still be told so.
            with self._aside(socket.SHUT_RD if event == select.POLLIN else socket.SHUT_RDWR):
                if not poll.poll(self.silence_seconds * 1000):
                    # gunicorn would log a traceback for a TimeoutError.
                    raise OSError(errno.ECONNRESET, "The client is silent")

    @contextmanager
    def _aside(self, direction: int) -> Iterator[None]:
        release_connection()
        with _waiting_lock, suppress(OSError):
            _waiting[self] = partial(self.shutdown, direction)
            if len(_waiting) > SPARE_THREADS:
                _waiting.pop(next(iter(_waiting)))()
        _turns.release()
        try:
            yield
        finally:
            with _waiting_lock:
                _waiting.pop(self, None)
            _turns.acquire()


class Worker(ThreadWorker):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # gunicorn counts idle connections before a request, so they can pass their share.
        self.worker_connections += self.cfg.threads

    def handle(self, conn: Any) -> bool:
        """Serve one request. Return whether the connection stays open for another."""
        if not conn.initialized:
            conn.sock = ClientSocket(fileno=conn.sock.detach())
            conn.data_ready = True  # Or gunicorn would wait for the first byte in its own way.
        with _turns:
            keep = bool(super().handle(conn))
            if not keep:
                conn.sock.drain()
        return keep

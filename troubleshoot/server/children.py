"""The child processes that `serve`, `web` and `worker` run."""

import errno
import socket
import time
from collections.abc import Iterable

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from troubleshoot.server.supervisor import Child


def bind(host: str, port: int) -> socket.socket:
    """Take the port. The supervisor holds it, so requests queue while the web child restarts."""
    from troubleshoot.access.guard import is_loopback

    if not settings.PUBLIC_URL and not is_loopback(host):
        raise ImproperlyConfigured(
            f"--host {host} would open Firstfault to other machines with no login."
            " Set FIRSTFAULT_URL to its public address, which turns login on."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    deadline = time.monotonic() + 2  # The children of a killed supervisor need a moment to go.
    while True:
        try:
            return socket.create_server((host, port), family=family, backlog=2048)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                raise ImproperlyConfigured(
                    f"cannot listen on {host} port {port}; try another --port or --host."
                    f" {error.strerror}"
                ) from None
            time.sleep(0.1)


def _local_address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def address_of(listener: socket.socket) -> str:
    local = _local_address(listener)
    return f"{settings.PUBLIC_URL} (listening on {local})" if settings.PUBLIC_URL else local


def web(listener: socket.socket) -> Child:
    descriptor = listener.fileno()
    return Child(
        "web server", "troubleshoot.server.gunicorn_web", str(descriptor), keep=[descriptor]
    )


def slack(listener: socket.socket | None = None) -> Child:
    site = settings.PUBLIC_URL or (_local_address(listener) if listener else "")
    return Child("Slack connection", "troubleshoot.server.slack_socket", site)


def workers(queues: Iterable[str], count: int = 1) -> list[Child]:
    """`count` workers for the small queue, and one for each other queue."""
    return [
        Child(f"{queue} worker", "troubleshoot.server.celery_worker", queue)
        for queue in queues
        for _ in range(count if queue == "small" else 1)
    ]

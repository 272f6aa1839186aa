"""The web child: gunicorn on the listening socket whose descriptor is the argument."""

import resource
import signal
import sys
from contextlib import suppress
from typing import Any

from django.conf import settings
from gunicorn.app.base import BaseApplication

from troubleshoot.server.startup import set_up
from troubleshoot.server.supervisor import follow_supervisor, ignore_ctrl_c, report_ready

_IDLE_CONNECTIONS = 500


def _allow_more_open_files() -> None:
    """The usual soft limit of 1,024 is less than a busy process's sockets and SQLite files."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # A system may refuse "unlimited".
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _ready(arbiter: Any) -> None:
    ignore_ctrl_c()
    report_ready()


class Server(BaseApplication):  # type: ignore[misc]
    def load_config(self) -> None:
        from troubleshoot.server.clients import SPARE_THREADS, Worker

        threads = settings.WEB_THREADS + SPARE_THREADS
        options = {
            "bind": f"fd://{sys.argv[1]}",
            "worker_class": Worker,
            "workers": settings.WEB_PROCESSES,
            "threads": threads,
            "worker_connections": threads + _IDLE_CONNECTIONS,
            "sendfile": False,  # It would bypass ClientSocket.
            "preload_app": True,
            "graceful_timeout": 5,
            "timeout": 60,
            # Longer than a proxy keeps an idle connection, so that it never reuses a closed one.
            "keepalive": 75,
            "limit_request_line": 8190,
            "loglevel": "warning",
            "control_socket_disable": True,
            # Django decides which forwarded headers to believe.
            "secure_scheme_headers": {},
            "forwarder_headers": "",
            "when_ready": _ready,
            "post_worker_init": lambda worker: ignore_ctrl_c(),
        }
        for name, value in options.items():
            if name in self.cfg.settings:
                self.cfg.set(name, value)

    def load(self) -> Any:
        from troubleshoot.site.wsgi import application

        return application


if __name__ == "__main__":
    ignore_ctrl_c()
    follow_supervisor(signal.SIGQUIT)
    _allow_more_open_files()
    set_up()
    Server().run()

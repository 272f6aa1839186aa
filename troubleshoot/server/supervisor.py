"""Running the web server and the workers as child processes, and restarting any that dies.

A child's standard input is a socket to the supervisor. It sends a byte when it is ready, and it
stops when the socket closes, so that killing the supervisor leaves no orphans.
"""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 8
_STEADY_SECONDS = 10
_FAILED_STARTS = 3


class Child:
    def __init__(self, name: str, module: str, *arguments: str, keep: Sequence[int] = ()) -> None:
        self.name = name
        self.command = [sys.executable, "-P", "-m", module, *arguments]
        self.keep = keep
        self.process: subprocess.Popen[bytes] | None = None
        self.ready = False
        self.deaths = 0
        self.start_at = 0.0

    def tend(self) -> None:
        if self.process is None:
            if time.monotonic() >= self.start_at:
                self._start()
            return
        with suppress(OSError):
            self.ready |= bool(self.line.recv(1))
        status = self.process.poll()
        if status is None:
            return
        self.line.close()
        self.process = None
        steady = time.monotonic() - self.start_at > _STEADY_SECONDS
        self.deaths = 1 if steady and self.ready else self.deaths + 1
        self.start_at = time.monotonic() + min(0.1 * self.deaths**2, 5)
        logger.warning("The %s ended with status %s; starting it again", self.name, status)

    def _start(self) -> None:
        self.line, theirs = socket.socketpair()
        self.line.setblocking(False)
        with theirs:
            self.process = subprocess.Popen(
                self.command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, pass_fds=self.keep
            )
        self.start_at = time.monotonic()


def supervise(children: Sequence[Child], announce: Callable[[], None]) -> int:
    """Run until a signal says to stop. `announce` is called once, when every child is ready."""
    from troubleshoot.incidents import broker

    broker.check()  # Every child needs it, and would only fail over and over.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, lambda received, frame: signals.append(received))
    announced = False
    try:
        while not signals:
            for child in children:
                child.tend()
                if not child.ready and child.deaths >= _FAILED_STARTS:
                    logger.error("The %s cannot start; the reason is above", child.name)
                    return 1
            if not announced and all(child.ready for child in children):
                announced = True
                announce()
            time.sleep(0.1)
        return 0
    finally:
        _stop([child.process for child in children if child.process], signals)


def _stop(processes: list[subprocess.Popen[bytes]], signals: list[int]) -> None:
    """Let jobs and requests finish, for a while or until a second Ctrl-C."""
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    while time.monotonic() < deadline and signals.count(signal.SIGINT) < 2:
        if all(process.poll() is not None for process in processes):
            break
        time.sleep(0.05)
    for process in processes:
        process.kill()
        process.wait()


def ignore_ctrl_c(*hook: object, **details: object) -> None:
    """A terminal sends it to every process. Only the supervisor should act on it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def report_ready() -> None:
    with suppress(OSError):
        os.write(0, b"!")


def follow_supervisor(stop: signal.Signals) -> None:
    """In a child: send itself a signal once the supervisor is gone."""

    def watch() -> None:
        with suppress(OSError):
            os.read(0, 1)
        os.kill(os.getpid(), stop)

    threading.Thread(target=watch, daemon=True).start()

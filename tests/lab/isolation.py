"""Giving each scenario its own network, processes and /dev/shm, where Linux allows that."""

import shutil
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

from tests.lab.install import locked
from tests.lab.scenario import LabError

_ROOT = Path(__file__).parents[2]
# The shell stays as process 1, which reaps orphans. When it ends, so does all that is left.
_UNSHARE = [
    *("unshare", "--map-root-user", "--net", "--pid", "--ipc", "--mount-proc", "--kill-child"),
    *("sh", "-c", 'mount -t tmpfs tmpfs /dev/shm && "$@"; exit $?', "sh"),
]


@cache
def has_namespaces():
    if not shutil.which("unshare"):
        return False
    return subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode == 0


def run_worker(folder, ports, isolated):
    """Without namespaces, scenarios take turns at the ports that printed commands use."""
    worker = [sys.executable, "-m", "tests.lab.worker", folder]
    if isolated:
        subprocess.run([*_UNSHARE, *worker], cwd=_ROOT)
        return
    with locked("ports"):
        for port in ports:
            try:
                socket.create_server(("127.0.0.1", port)).close()
            except OSError:
                raise LabError(f"Without namespaces the lab needs port {port} free.") from None
        subprocess.run(worker, cwd=_ROOT)

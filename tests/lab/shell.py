"""Running a scenario's commands, each in a process group of its own and with a time limit."""

import os
import signal
import subprocess
import time
from contextlib import suppress

from tests.lab.scenario import LabError

COMMAND_LIMIT = 180
_STOP_LIMIT = 15


class Process:
    def __init__(self, script, folder, env, output):
        self.output = output
        with output.open("wb") as file:
            self._leader = subprocess.Popen(
                ["bash", "-c", script],
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self._stopped = False

    @property
    def text(self):
        return self.output.read_text(errors="replace")

    @property
    def status(self):
        """The exit status, or None while it runs."""
        return self._leader.poll()

    def wait(self, limit, until=lambda: False):
        """Wait for the end or for a condition. Return False if the time ran out first."""
        deadline = time.monotonic() + limit
        while self.status is None and not until():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        return True

    def stop(self, grace=_STOP_LIMIT):
        """Ask the whole group to end, then kill what is left of it."""
        if self._stopped:
            return
        deadline = time.monotonic() + grace
        with suppress(ProcessLookupError):
            os.killpg(self._leader.pid, signal.SIGTERM)
            while time.monotonic() < deadline:
                self._leader.poll()
                os.killpg(self._leader.pid, 0)
                time.sleep(0.05)
            os.killpg(self._leader.pid, signal.SIGKILL)
        self._leader.wait()
        self._stopped = True


class Shell:
    """Commands run in `folder`/work. What they print is kept beside it, in numbered files."""

    def __init__(self, folder, env):
        self.folder = folder
        self.work = folder / "work"
        self.env = dict(env)
        self.history = []

    def start(self, step, script):
        output = self.folder / f"{len(self.history) + 1}-{step.replace(' ', '-')}.log"
        process = Process(script, self.work, self.env, output)
        self.history.append((step, script, process))
        return process

    def run(self, step, script, limit=COMMAND_LIMIT):
        process = self.start(step, script)
        if not process.wait(limit):
            raise LabError(f"the {step} did not end in {limit} s")
        return process

    def must_run(self, step, script):
        if status := self.run(step, f"set -e\n{script}").status:
            raise LabError(f"the {step} ended with status {status}")

    def close(self):
        for _, _, process in reversed(self.history):
            process.stop(grace=3)

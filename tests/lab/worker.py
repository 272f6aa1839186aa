"""Runs a folder's job.json and writes its outcome.json. The lab starts one for each scenario."""

import fcntl
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

from pydantic import BaseModel

from knowledgebase.runbook import Command
from tests.lab.scenario import LabError, Scenario
from tests.lab.servers import SERVERS
from tests.lab.shell import Shell
from tests.lab.trial import Trial
from troubleshoot.engine.model.diagnosis import Diagnosis

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


class Job(BaseModel):
    scenario: Scenario
    env: dict[str, str]
    isolated: bool


class Outcome(BaseModel):
    failed_step: str = ""
    reason: str = ""
    report: str = ""
    release: str = ""
    fix_worked: bool | None = None
    ran: list[Command] = []


def diagnose(folder, names):
    command = [Path(sys.executable).with_name("firstfault"), "diagnose", "--json", *names]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if not done.stdout:
        raise LabError(f"firstfault diagnose failed: {done.stderr[-2000:]}")
    return Diagnosis.model_validate_json(done.stdout)


def outcome_of(trial):
    outcome = Outcome()
    try:
        trial.run()
        outcome.release = trial.release() if trial.ran else ""
    except LabError as error:
        outcome.failed_step, outcome.reason = trial.step, str(error)
    finally:
        outcome.report, outcome.ran = trial.report(), trial.ran
        outcome.fix_worked = trial.fix_worked
        trial.shell.close()
    return outcome


def main(folder):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    job = Job.model_validate_json((folder / "job.json").read_text())
    if job.isolated:
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    trial = Trial(job.scenario, SERVERS[job.scenario.server], Shell(folder, job.env), diagnose)
    (folder / "outcome.json").write_text(outcome_of(trial).model_dump_json())


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""A disk that is really small, and logs to fill it with."""

import errno
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest


def noise(mebibytes):
    """A log that takes about this much space once it is compressed."""
    return random.randbytes(int(mebibytes * 2**20)).hex("\n", 40).encode()


class SmallDisk:
    """A tmpfs in a mount namespace of its own, so it needs no root and cannot be left behind.

    A command that starts with `enter` finds it at `inside`. This process finds it at `path`,
    except through SQLite, which would resolve the link in that path.
    """

    def __init__(self, folder, mebibytes):
        self.inside, self.size = Path(folder), f"size={mebibytes}m"

    def __enter__(self):
        if not (shutil.which("unshare") and shutil.which("nsenter")):
            pytest.skip("needs unshare and nsenter, from util-linux")
        self.inside.mkdir(exist_ok=True)
        script = 'mount -t tmpfs -o "$0" tmpfs "$1" && echo mounted && exec cat'
        self.holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script, self.size, self.inside],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if (answer := self.holder.stdout.readline().strip()) != "mounted":
            self.holder.communicate()
            pytest.skip(f"this account cannot mount a tmpfs in a namespace: {answer}")
        target = ["--target", str(self.holder.pid), "--user", "--mount"]
        self.enter = ["nsenter", *target, "--preserve-credentials"]
        self.path = Path(f"/proc/{self.holder.pid}/root{self.inside}")
        return self

    def __exit__(self, *error):
        self.holder.communicate()

    @property
    def free(self):
        return shutil.disk_usage(self.path).free

    def fill(self):
        """Take every free byte, as another program would."""
        with (self.path / "filler").open("ab", buffering=0) as filler:
            try:
                while True:
                    os.write(filler.fileno(), bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def unfill(self):
        (self.path / "filler").unlink(missing_ok=True)

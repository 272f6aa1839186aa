"""One scenario's folder: a sound deployment, a Python of its own and the programs on its PATH."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.lab.install import SUPPORT

DEPLOYMENTS = Path(__file__).with_name("deployments")

_INHERITED = ("LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_VISIBLE_DEVICES", "TMPDIR")
_OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "DO_NOT_TRACK": "1",
    "VLLM_NO_USAGE_STATS": "1",
    "HF_HUB_OFFLINE": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "PIP_NO_INDEX": "1",
    "PIP_CONFIG_FILE": os.devnull,
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}
_LOOPBACK = [f"--{service}-address=127.0.0.1" for service in ("http", "grpc", "metrics")]


def prepare(folder, scenario, installation, wheel_folders, isolated):
    """Fill the folder, and return the environment for the scenario's commands."""
    for part in ("sound", *scenario.add):
        shutil.copytree(DEPLOYMENTS / scenario.server / part, folder / "work", dirs_exist_ok=True)
    if installation.checkpoint:
        shutil.copytree(installation.checkpoint, folder / "work/model")
    for name, text in scenario.files.items():
        path = folder / "work" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (folder / "home").mkdir()
    # With this, an HTTP error is a failure of curl, however the command is written.
    (folder / "home/.curlrc").write_text("fail-with-body\nno-progress-meter\n")
    _overlay(folder / "python", installation)
    _shims(folder / "python/bin", installation, isolated)
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **_OFFLINE,
        **installation.env,
        "PATH": f"{folder / 'python/bin'}:{installation.program.parent}:{os.environ['PATH']}",
        "HOME": str(folder / "home"),
        "LANG": "C.UTF-8",
        "PYTHONUNBUFFERED": "1",
        "PIP_FIND_LINKS": " ".join(each.as_uri() for each in wheel_folders),
        **scenario.env,
    }


def _overlay(folder, installation):
    """Make an environment that sees the server's packages, and takes what pip installs."""
    script = (
        "import glob, site, sys, venv\n"
        "venv.create(sys.argv[1], symlinks=True)\n"
        "[packages] = glob.glob(sys.argv[1] + '/lib/*/site-packages')\n"
        "with open(packages + '/server.pth', 'w') as file:\n"
        "    for each in site.getsitepackages():\n"
        "        print(f'import site; site.addsitedir({each!r})', file=file)\n"
    )
    subprocess.run([installation.python, "-c", script, folder], check=True)
    if installation.stand_in_kernels:
        shutil.copy(SUPPORT / "stand_in_kernels.py", next(folder.glob("lib/*/site-packages")))


def _shims(folder, installation, isolated):
    """In a private network there is only loopback. Elsewhere the servers are told to keep to it."""
    python, program = folder / "python", installation.program
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    firstfault = Path(sys.executable).with_name("firstfault")
    _shim(folder / "firstfault", ["env", f"XDG_CACHE_HOME={cache}", firstfault])
    for name in ("pip", "pip3"):
        _shim(folder / name, [python, "-m", "pip"])
    if program.name == "vllm":
        host = "" if isolated else '[ "$1" != serve ] || set -- "$@" --host 127.0.0.1\n'
        _shim(folder / "vllm", [python, program], host)
    else:
        addresses = [] if isolated else _LOOPBACK
        _shim(folder / program.name, [program, *installation.arguments, *addresses])


def _shim(path, words, first=""):
    path.write_text(f'#!/bin/sh\n{first}exec {shlex.join(map(str, words))} "$@"\n')
    path.chmod(0o755)

"""The servers' environments, in one cache folder that all checkouts share."""

import fcntl
import itertools
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from tests.lab.scenario import LabError

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "firstfault-lab"
SUPPORT = Path(__file__).with_name("vllm_support")
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
PACKAGES = f"lib/python{PYTHON}/site-packages"

_PROGRAMS = {"triton": "tritonserver", "vllm": "vllm"}
_ON_CPU = {
    "VLLM_TARGET_DEVICE": "cpu",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "OMP_NUM_THREADS": "1",
    "TORCHDYNAMO_DISABLE": "1",
}


class Installation(BaseModel):
    python: Path
    program: Path
    arguments: list[str] = []
    env: dict[str, str] = {}
    checkpoint: Path | None = None
    hardware: str = "CPU"
    stand_in_kernels: bool = False


@contextmanager
def locked(name):
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def installation(server):
    found = _on_this_machine(server) or (_triton() if server == "triton" else _vllm())
    if server == "vllm":
        script = SUPPORT / "make_checkpoint.py"
        found.checkpoint = _once("checkpoint-1", lambda to: _run(found.python, script, to))
        # vLLM keeps here what it learns of a model class, which saves a process at each start.
        found.env["VLLM_CACHE_ROOT"] = str(CACHE / "vllm-cache")
    return found


def wheels(requirement):
    """Return a folder with a package and its dependencies, since scenarios have no network."""
    name = "".join(char if char.isalnum() else f"_{ord(char):x}" for char in requirement)
    download = (sys.executable, "-m", "pip", "download", requirement, "--dest")
    return _once(f"wheels-{PYTHON}-{name}", lambda folder: _run(*download, folder))


def _on_this_machine(server):
    program = shutil.which(_PROGRAMS[server])
    if not program or not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    gpus = subprocess.run(query, capture_output=True, text=True)
    if gpus.returncode or not gpus.stdout.strip():
        return None
    search = f"{Path(program).parent}:{os.environ['PATH']}"
    python = shutil.which("python3", path=search)
    return Installation(python=python, program=program, hardware=gpus.stdout.splitlines()[0])


def _triton():
    home = f"{PACKAGES}/pytriton/tritonserver"

    def build(folder):
        _create(folder, "nvidia-pytriton==0.7.0", "numpy<2")
        stubs = folder / home / "python_backend_stubs" / PYTHON
        shutil.copytree(stubs, folder / home / "backends/python", dirs_exist_ok=True)

    folder = _once(f"triton-2.51.0-python{PYTHON}", build)
    return Installation(
        python=folder / "bin/python",
        program=folder / home / "bin/tritonserver",
        arguments=[f"--backend-directory={folder / home / 'backends'}"],
    )


def _vllm():
    def build(folder):
        _create(folder, "uv", "torch==2.13.0", "vllm==0.32.0")
        metadata = (folder / PACKAGES / "vllm-0.32.0.dist-info/METADATA").read_text().splitlines()
        needs = [line.partition(" ")[2] for line in metadata if line.startswith("Requires-Dist:")]
        # The requirements for CUDA come last, from numba on.
        common = itertools.takewhile(lambda need: not need.startswith("numba"), needs)
        uv = (folder / "bin/uv", "pip", "install", "--python", folder)
        _run(*uv, *common, "numba==0.65.0", "torch==2.13.0")
        for name in ("_C", "_C_AVX2", "_C_AVX512"):
            (folder / PACKAGES / f"vllm/{name}.py").write_text("import stand_in_kernels\n")

    folder = _once(f"vllm-0.32.0-python{PYTHON}", build)
    return Installation(
        python=folder / "bin/python",
        program=folder / "bin/vllm",
        env=_ON_CPU,
        stand_in_kernels=True,
    )


def _once(name, build):
    """Build a folder unless that was done. An interrupted build is done again."""
    folder = CACHE / name
    done = CACHE / f"{name}.done"
    with locked(name):
        if not (done.exists() and folder.exists()):
            print(f"Preparing {folder}", flush=True)
            done.unlink(missing_ok=True)
            build(folder)
            done.touch()
    return folder


def _create(folder, *packages):
    _run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
    _run(*pip, "install", "--no-compile", "--no-deps", "pip", *packages)


def _run(*command):
    env = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    if done.returncode:
        raise LabError(f"{' '.join(map(str, command))} failed:\n{done.stderr[-3000:]}")

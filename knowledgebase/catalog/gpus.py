"""NVIDIA GPUs, and the precisions that each stack can run on them."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Gpu:
    name: str
    compute_capability: str
    generation: str
    # Every size that is sold under this name.
    memory_gb: tuple[int, ...]


@dataclass(frozen=True)
class Requirement:
    """The lowest compute capability on which any release of a stack runs a precision."""

    minimum: str
    source: str


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / "gpus.toml").read_text())


@cache
def known() -> tuple[Gpu, ...]:
    return tuple(
        Gpu(name, group["compute_capability"], group["generation"], tuple(memory))
        for group in _table()["group"]
        for name, memory in group["memory_gb"].items()
    )


def find(name: str) -> Gpu | None:
    """Return the GPU that a driver, a node label or a person calls `name`."""
    words = _words(name)
    # The longest name wins, so that an RTX 4060 Ti is not taken for an RTX 4060.
    matches = [gpu for gpu in known() if re.search(_pattern(gpu.name), words)]
    return max(matches, key=lambda gpu: len(gpu.name), default=None)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", name.lower()))


def _pattern(name: str) -> str:
    # "RTX" and spaces are optional (4090, A6000), and S, D or G may follow (V100S, 4090D).
    words = re.sub(r"^[rg]tx (?=a?\d)", "(?:[rg]tx ?)?", _words(name))
    return rf"\b{re.sub(r' (?![?])', ' ?', words)}[sdg]?\b"


def requirement(stack: str, precision: str) -> Requirement | None:
    """Return what a precision needs, spelled as in a flag or a checkpoint's `quant_algo`."""
    for row in _table()["precision"]:
        if row["stack"] == stack and precision.lower() in row["names"]:
            return Requirement(row["minimum"], row["source"])
    return None


def supports(gpu: Gpu, stack: str, precision: str) -> bool | None:
    """Tell whether the GPU is new enough for a precision; None if the table does not say."""
    needed = requirement(stack, precision)
    return None if needed is None else float(gpu.compute_capability) >= float(needed.minimum)

"""Hyperscan dies with "Illegal instruction" on a processor below x86-64-v2."""

import ctypes
import os
from functools import cache
from pathlib import Path

# What x86-64-v2 adds: each feature's name in /proc/cpuinfo, and its bit in ECX of CPUID leaf 1.
_FEATURES = {"ssse3": 9, "sse4_1": 19, "sse4_2": 20, "popcnt": 23}


class ProcessorError(RuntimeError):
    """The engine cannot run on this machine."""


@cache
def require_processor() -> None:
    if os.uname().machine == "x86_64" and (missing := _missing()):
        raise ProcessorError(
            f"This processor lacks {', '.join(missing)}, and Firstfault needs x86-64-v2 or later. "
            "In a virtual machine, set the CPU type to host or x86-64-v2 (QEMU: -cpu host)."
        )


def _missing() -> list[str]:
    # glibc 2.33 and later ask the processor itself, which is right under an emulator too.
    if leaf := getattr(ctypes.CDLL(None), "__x86_get_cpuid_feature_leaf", None):
        leaf.restype = ctypes.POINTER(ctypes.c_uint)
        return [name for name, bit in _FEATURES.items() if not leaf(0)[2] >> bit & 1]
    info = Path("/proc/cpuinfo")
    words = info.read_text().split() if info.exists() else _FEATURES
    return [name for name in _FEATURES if name not in words]

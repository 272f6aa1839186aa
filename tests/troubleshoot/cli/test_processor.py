import platform
import subprocess
import sys

import pytest

from tests.support.programs import program
from tests.support.server import FIRSTFAULT


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it emulates an older x86 processor")
def test_a_processor_below_x86_64_v2_is_named_in_words():
    emulated = [program("qemu-user", "qemu-x86_64"), "-cpu", "qemu64", sys.executable, FIRSTFAULT]
    done = subprocess.run([*emulated, "diagnose", "-"], input="x", capture_output=True, text=True)
    assert done.returncode == 2
    assert "lacks ssse3, sse4_1, sse4_2, popcnt, and Firstfault needs x86-64-v2" in done.stderr

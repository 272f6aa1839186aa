"""Faults for a real worker to meet in mid-job. A test puts this folder on its PYTHONPATH.

A log that holds `FAULT:crash` kills the worker that reads it. One that holds `FAULT:hold` keeps
it waiting for as long as the file `gate` exists in its working folder.
"""

import os
import signal
import sys
import time
from pathlib import Path

if "troubleshoot.server.celery_worker" in sys.orig_argv:
    import zstandard

    real_decompress = zstandard.decompress

    def decompress(data):
        text = real_decompress(data)
        if b"FAULT:crash" in text:
            os.kill(os.getpid(), signal.SIGKILL)
        while b"FAULT:hold" in text and Path("gate").exists():
            time.sleep(0.02)
        return text

    zstandard.decompress = decompress

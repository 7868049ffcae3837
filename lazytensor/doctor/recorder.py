"""Building the native recorder, in a process of its own, since a bad build could end this one."""

from __future__ import annotations

import os
import subprocess
import sys

from lazytensor.doctor.privacy import scrubbed


def path_in_use() -> str:
    """Whether the PyTorch device records natively or in Python, and if so why."""
    child = subprocess.run(
        [sys.executable, "-P", "-m", "lazytensor.torch.native"],
        # This very copy of the package, whatever lies in the working directory.
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        errors="replace",
    )
    lines = child.stdout.splitlines() or child.stderr.splitlines()
    return scrubbed(lines[-1]) if lines else f"its process ended with status {child.returncode}"

"""Letting launched work end before the interpreter does, and failing for an error nobody saw."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
import traceback

from lazytensor.lowering import platforms
from lazytensor.runtime import barrier
from lazytensor.runtime.context import process
from lazytensor.runtime.execute import flights


@atexit.register
def _finish() -> None:
    if platforms.Process.forked or not process.barrier_lock.acquire(timeout=1):
        return
    try:
        # After a crash, or at a prompt, the exit status is already decided.
        if not (hasattr(sys, "last_value") or hasattr(sys, "ps1")):
            barrier.run_checks("the end of the program")
        flights.wait()
    except Exception as error:
        print("The program ended before it saw this error:", file=sys.stderr)
        traceback.print_exception(error, limit=0)
        _exit_with_failure()
    finally:
        process.barrier_lock.release()


def _exit_with_failure() -> None:
    """Python ignores a SystemExit here, and `os._exit` would skip other exit handlers and leave
    files unflushed. So the C library is told to do that after Python has shut down."""
    if os.name == "posix":
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc._exit, ctypes.c_void_p(1), None)

"""Letting launched work end before the interpreter does, and failing for an error nobody saw."""

from __future__ import annotations

import atexit
import sys
import traceback

from lazytensor.lowering import platforms
from lazytensor.runtime import barrier
from lazytensor.runtime.context import process
from lazytensor.runtime.execute import flights
from lazytensor.runtime.faults import exit_status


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
        exit_status.fail()
    finally:
        process.barrier_lock.release()

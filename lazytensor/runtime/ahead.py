"""Running ahead: the host records a token while the device computes the one before it.

Nothing may wait for that token meanwhile. So its embedding is checked just before the next launch,
and what the device has to check is heard of then too.
"""

from __future__ import annotations

from contextlib import suppress

from lazytensor.runtime import barrier, bind
from lazytensor.runtime.context import local, process
from lazytensor.runtime.diagnostics import events
from lazytensor.runtime.faults import data_errors


def launch() -> None:
    """A barrier that does not wait. From here on the thread runs ahead, until `stop`."""
    state = local.state
    late, state.late_checks = state.late_checks or [], None
    try:
        while late:
            # Recorded again, and this time checked. Nothing reads the result.
            state.origin, *call = late.pop(0)
            bind.emit(*call)
            del call
    finally:
        state.origin = None
        # Even after an error, or a later barrier would come upon the unchecked op.
        barrier.run(events.TOKEN)
    state.late_checks = []


def settle() -> None:
    """Raise what the checks of the last launch have found."""
    with process.barrier_lock:
        data_errors.settle(local.state)
    if local.state.error:
        barrier.run(events.TOKEN)


def abandon() -> None:
    """The pending token is not wanted, nor are its errors. Left pending, it would make the next
    graph a new one."""
    stop()
    with suppress(IndexError, RuntimeError):
        launch()
        settle()


def stop() -> None:
    """Checks that are still due are dropped."""
    local.state.late_checks = None

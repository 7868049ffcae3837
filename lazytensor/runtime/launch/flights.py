"""Work that has been launched, and may not have finished."""

from __future__ import annotations

import atexit
import weakref
from collections.abc import Iterator
from itertools import repeat
from operator import call
from typing import Any, NamedTuple

import jax

from lazytensor.ir.node import Node
from lazytensor.ir.padding import Padded
from lazytensor.ir.program import Recording
from lazytensor.lowering import platforms
from lazytensor.metrics import timed
from lazytensor.runtime.diagnostics import reports
from lazytensor.runtime.shared import barrier_lock

# About a fifth of a millisecond.
_POLLS = 1500


class Flight(NamedTuple):
    recording: Recording
    outputs: list[weakref.ref[Node]]
    # What has been launched since the device was last seen idle may hold this many bytes.
    load: int
    # An output that is kept, so that the launch can be waited for after the user has dropped all.
    witness: Any

    def buffers(self) -> Iterator[Any]:
        """Its outputs that are still on the device, starting with the one that finishes last."""
        for reference in reversed(self.outputs):
            buffer = getattr(reference(), "buffer", None)
            if _is_on_device(array := buffer.array if type(buffer) is Padded else buffer):
                yield array
        if _is_on_device(self.witness):
            yield self.witness


# The last launch of each device.
last: dict[str, Flight] = {}
# The arrays that it has taken the memory of. Freed while it runs, their objects would compete with
# XLA's threads for the lock of the heap, so they wait until the next launch.
emptied: list[Any] = []


def _is_on_device(buffer: Any) -> bool:
    return isinstance(buffer, jax.Array) and not buffer.is_deleted()


def unfinished(device: str) -> Flight | None:
    flight = last.get(device)
    array = flight and next(flight.buffers(), None)
    return None if array is None or array.is_ready() else flight


def poll(buffer: Any) -> None:
    """Call it before waiting for `buffer`: a thread that sleeps may take longer to wake up than a
    small graph takes to finish."""
    if is_ready := getattr(buffer.array if type(buffer) is Padded else buffer, "is_ready", None):
        any(map(call, repeat(is_ready, _POLLS)))


def wait() -> None:
    """Return when every launch has finished."""
    while last:
        flight = last.popitem()[1]
        try:
            with timed("executing"):
                jax.block_until_ready(list(flight.buffers()))
        except jax.errors.JaxRuntimeError as cause:
            raise reports.execution_error(flight.recording, cause) from cause


@atexit.register
def _finish() -> None:
    """XLA's threads would crash if the interpreter ended under them."""
    if not platforms.Process.forked and barrier_lock.acquire(timeout=1):
        try:
            wait()
        finally:
            barrier_lock.release()


def drop_witness(device: str) -> None:
    """Let go of the output that was kept to wait on, if the launch has finished."""
    flight = last.get(device)
    if flight and flight.witness is not None and not unfinished(device):
        last[device] = flight._replace(witness=None)

"""Moving values between the host and a device, and falling back to the host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import jax
import numpy as np

from lazytensor import dtypes
from lazytensor.config import settings
from lazytensor.errors import (
    FallbackError,
    FallbackWarning,
    OutOfMemoryError,
    Refusal,
    describe,
    user_origin,
    warn,
)
from lazytensor.ir.checks import Failure
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.node import Node
from lazytensor.ir.types import TensorType
from lazytensor.lowering import platforms
from lazytensor.metrics import count_fallback, tally, timed
from lazytensor.runtime.backend import interpreter
from lazytensor.runtime.diagnostics import events
from lazytensor.runtime.diagnostics.events import Barrier
from lazytensor.runtime.diagnostics.reports import is_out_of_memory
from lazytensor.runtime.launch import flights, memory, sharded
from lazytensor.runtime.record import effects, size_cap
from lazytensor.runtime.record.known_nodes import values_of
from lazytensor.runtime.shared import barrier_lock
from lazytensor.runtime.step import barrier
from lazytensor.runtime.step.slots import Slot
from lazytensor.runtime.step.thread import local


def upload(array: np.ndarray, device: str) -> Node:
    """A node that takes `array` over: nobody may write to it afterwards.

    It moves to the device when an executable first needs it.
    """
    tally["bytes_to_device"] += array.nbytes
    node = Node.holding(array, TensorType(array.shape, dtypes.of(array), device))
    size_cap.before_upload(local.state, node)
    memory.on_host[id(node)] = node
    if recording := local.state.effects:
        recording.uploads.add(node)
    return node


def _before_reading(cause: str) -> None:
    platforms.refuse_if_forked()
    effects.obstruct(f"{cause} needs a value on the host")


def computed(slot: Slot, cause: str) -> Node:
    """The slot's node, once it has a buffer. That may still be in the making."""
    _before_reading(cause)
    if slot.node.buffer is None:
        barrier.run(cause)
    node = slot.node
    if node.buffer is None:
        barrier.run_foreign([node], cause)
    if type(node.buffer) is Failure:
        raise node.buffer.error() from node.buffer.cause
    return node


def download(slot: Slot, cause: str) -> np.ndarray:
    """The slot's value. It may alias the buffer, so do not write to it, and copy it to keep it."""
    # Under mode="compile" everything goes through XLA, which is what tests of lowering rest on.
    if slot.node.buffer is None and settings.mode != "compile":
        _before_reading(cause)
        if (value := values_of(slot.node)) is not None:
            return value
    node = computed(slot, cause)
    with barrier_lock:
        buffer = sharded.readable(node)
    try:
        with timed("executing"):
            flights.poll(buffer)
            array = np.asarray(buffer)
    except jax.errors.JaxRuntimeError as error:
        raise (OutOfMemoryError if is_out_of_memory(error) else RuntimeError)(
            f"{error} (the value was recorded at {describe(node.origin)})"
        ) from error
    tally["bytes_to_host"] += array.nbytes
    flights.drop_witness(node.type.device)
    return array


def read(slot: Slot, cause: str) -> np.ndarray:
    """`download`, counted as a host read: the user asked for the value."""
    start = perf_counter()
    array = download(slot, cause)
    tally["host_reads"] += 1
    events.log("host_read", Barrier(cause), user_origin(), start)
    return array


def transfer(node: Node, device: str) -> Node:
    """The value of `node` on another device."""
    return upload(np.array(download(Slot(node), f"a transfer to {device}")), device)


@contextmanager
def falling_back(op_name: str, operands: Sequence[Node]) -> Iterator[list[np.ndarray]]:
    """Apply the `fallback` setting, then count and time work on the host. Yields the operands."""
    origin = local.state.current_origin()
    effects.obstruct(f"{op_name} falls back to the host")
    if settings.fallback != "allow":
        message = f"{op_name} falls back to the host at {describe(origin)}"
        if settings.fallback == "error":
            raise FallbackError(f'{message}, and fallback="error" is set')
        warn(message, FallbackWarning)
    arrays = [download(Slot(node), f"the fallback of {op_name}") for node in operands]
    start = perf_counter()
    with timed("falling_back"):
        yield arrays
    count_fallback(op_name)
    events.log("fallback", Barrier(op_name), origin, start)


def fall_back(instruction: Instruction, operands: Sequence[Node], numbers: Sequence[Any]) -> Any:
    """Run one instruction in NumPy, now."""
    name = instruction.op.family
    with falling_back(name, operands) as arrays:
        try:
            result = interpreter.run_on_host(instruction, arrays, numbers)
        except Refusal as refusal:
            raise refusal.naming(name) from None

    def node(array: np.ndarray | None) -> Node | None:
        return None if array is None else upload(interpreter.owned(array), instruction.device)

    return tuple(map(node, result)) if isinstance(result, tuple) else node(result)

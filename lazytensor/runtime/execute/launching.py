"""Running one Program, compiled or not, and handing its results to their nodes."""

from __future__ import annotations

import weakref
from collections.abc import Hashable, Sequence
from operator import attrgetter
from time import perf_counter
from typing import Any

import jax
import numpy as np

from lazytensor.config import settings
from lazytensor.errors import (
    FallbackWarning,
    OutOfMemoryError,
    describe,
    place_of,
    user_origin,
    warn,
)
from lazytensor.ir.call import inlined
from lazytensor.ir.checks import Failure, guard
from lazytensor.ir.instruction import Projection
from lazytensor.ir.node import Node, resolve_all
from lazytensor.ir.program import Program, Recording
from lazytensor.lowering import platforms
from lazytensor.lowering.executable import NO_ERROR
from lazytensor.metrics import tally, timed
from lazytensor.recorder.traces import Graph
from lazytensor.runtime import known, memory
from lazytensor.runtime.cache import executables
from lazytensor.runtime.cache.executables import Runnable
from lazytensor.runtime.context import ThreadState, process
from lazytensor.runtime.diagnostics import changes, events
from lazytensor.runtime.diagnostics.text import in_units
from lazytensor.runtime.execute import flights, interpreter, policy
from lazytensor.runtime.execute.flights import Flight
from lazytensor.runtime.faults import data_errors, out_of_memory
from lazytensor.runtime.spmd import placement

_origin_of = attrgetter("origin")
_buffer_of = attrgetter("buffer")
_EARLIER_ERROR = np.array([-1, 0, -1], np.int64)
# An upload of this many bytes is worth waiting for, whatever becomes of the outputs.
_WORTH_A_WITNESS = 1 << 20


def run(state: ThreadState, graph: Graph, cause: str, ends_step: bool = False) -> None:
    """After an error the outputs hold it as a Failure. After an interrupt, or if memory is short,
    they stay pending."""
    start, origin, program = perf_counter(), user_origin(), graph.program
    recording = Recording(program, graph.numbers, list(map(_origin_of, graph.nodes)))
    process.last_run = recording
    outputs = list(map(graph.nodes.__getitem__, program.outputs))
    # One line may read many things, which their last ops tell apart. A step has no such need.
    place = place_of(origin), cause if ends_step else place_of(recording.origins[-1])
    if process.skips and process.skips(program):
        resolve_all(outputs, [np.zeros(node.shape, node.dtype.numpy) for node in outputs])
        events.log("interpreted", cause, origin, start, len(graph.nodes))
        return
    try:
        kind, executable = _choose(recording, place, cause, ends_step)
        earlier = flights.unfinished(program.device)
        if executable:
            _launch(state, executable, recording, graph.inputs, outputs, earlier)
            data_errors.settle(state)
            if settings.debug_nans:
                placement.look_for_nans(state, recording, outputs)
        else:
            with timed("interpreting"):
                _interpret(state, recording, graph.inputs, outputs)
    except OutOfMemoryError:
        raise
    except Exception as error:
        for node in graph.nodes:
            if node.buffer is None:
                node.resolve(Failure(error))
        raise
    explained = kind != "cache_hit" and cause is not events.SETUP and not settings.op_by_op
    change = changes.since_nearest(place_of(origin), recording) if explained else None
    summary = events.log(kind, cause, origin, start, len(graph.nodes), change)
    if kind == "cache_hit":
        summary.pace.add(was_busy=earlier is not None)


def _choose(
    recording: Recording, place: Hashable, cause: str, ends_step: bool
) -> tuple[str, Runnable | None]:
    program = recording.program
    if program.placement:
        return executables.find_or_build(program)
    if settings.op_by_op:
        return "interpreted", None
    site = policy.note(place, program)
    if executable := executables.find(program):
        return "cache_hit", executable
    if settings.mode == "compile" or policy.will_pay(site, program, cause, ends_step):
        try:
            return executables.build(program)
        except Exception as error:
            if data_errors.is_out_of_memory(error):
                raise data_errors.execution_error(recording, error) from error
            _survive_compile_error(recording, error)
    return "interpreted", None


def _survive_compile_error(recording: Recording, error: Exception) -> None:
    """From now on the op at fault falls back, unless the settings ask for an error."""
    program, _, origins = inlined(recording)
    step = _first_refused(program)
    what = "the graph that ends" if step is None else program.instructions[step].op.family
    message = f"XLA cannot compile {what} at {describe(origins[-1 if step is None else step])}"
    if settings.mode == "compile" or settings.fallback == "error":
        raise RuntimeError(f"{message}: {error}") from error
    process.refused.append(hash(recording.program))
    if step is not None:
        program.instructions[step].lowers = False
        process.shortcuts.clear()
    warn(f"{message}, so it runs uncompiled: {error}", FallbackWarning)


def _first_refused(program: Program) -> int | None:
    """The first instruction that does not compile by itself, if there is one."""
    for instruction in dict.fromkeys(program.instructions):
        if instruction.op is not guard and type(instruction) is not Projection:
            try:
                executables.for_one(instruction)
            except Exception:
                return program.instructions.index(instruction)
    return None


def _launch(
    state: ThreadState,
    executable: Runnable,
    recording: Recording,
    inputs: Sequence[Node],
    outputs: Sequence[Node],
    earlier: Flight | None,
) -> None:
    """Start `executable`, and give `outputs` their buffers, come what may."""
    device, buffers, uploaded = executable.program.device, list(map(_buffer_of, inputs)), 0
    if is_from_host := np.ndarray in map(type, buffers):
        uploaded = sum(each.nbytes for each in buffers if type(each) is np.ndarray)
    load = uploaded + executable.fresh
    memory.gauge(device).note(load, executable)
    if earlier and earlier.load + load > memory.budget(device):
        flights.wait()
    elif earlier:
        load += earlier.load
    word = NO_ERROR if state.error is None else _EARLIER_ERROR
    launched: list[list[Any]] = []

    def hand_out(results: list[Any]) -> None:
        """It may be called twice. The word comes first, so that no value is out unwatched."""
        if executable.program.guarded:
            state.unsettled = data_errors.Launch(results[-1], executable.checks, recording, outputs)
        resolve_all(outputs, results)
        witness = results[-1] if uploaded >= _WORTH_A_WITNESS else None
        process.launched[device] = Flight(recording, list(map(weakref.ref, outputs)), load, witness)

    try:
        if executable.program.placement:
            buffers = placement.inputs_on_mesh(state, recording, inputs)
        elif is_from_host:
            buffers = [_on_device(node, device) for node in inputs]
        if not out_of_memory.finds_room(executable, flights.wait):
            raise MemoryError(f"out of memory: the graph needs {in_units(executable.need)} more")
        with timed("executing"):
            executable.launch(buffers, recording.numbers, word, launched)
        hand_out(*launched)
    except BaseException as cause:
        # Donated inputs may be gone, and then the outputs cannot be computed again.
        failed = isinstance(cause, jax.errors.JaxRuntimeError | MemoryError)
        error = data_errors.execution_error(recording, cause) if failed else cause
        if launched:
            hand_out(*launched)
        elif any(isinstance(each, jax.Array) and each.is_deleted() for each in buffers):
            resolve_all(outputs, [Failure(error)] * len(outputs))
        if failed:
            raise error from cause
        raise
    finally:
        process.lease.is_launching = False
    tally["executions"] += 1


def _on_device(node: Node, device: str) -> Any:
    if type(node.buffer) is np.ndarray:
        known.keep(node)
        node.buffer = platforms.put(node.buffer, device)
    return node.buffer


def _interpret(
    state: ThreadState, recording: Recording, inputs: list[Node], outputs: list[Node]
) -> None:
    device = recording.program.device
    on_host = interpreter.is_host(device)
    buffers = [node.buffer if on_host else _on_device(node, device) for node in inputs]
    resolve_all(outputs, interpreter.interpret(state, recording, buffers))
    process.on_host.update(zip(map(id, outputs), outputs))
    memory.gauge(device).note(sum(node.type.nbytes for node in outputs))
    tally["interpreted"] += 1

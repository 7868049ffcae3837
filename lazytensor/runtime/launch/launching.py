"""Running one graph, compiled or not, and handing its results to their nodes."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from operator import attrgetter
from time import perf_counter
from typing import Any

import jax
import numpy as np

from lazytensor.config import settings
from lazytensor.errors import place_of, user_origin
from lazytensor.ir.checks import Check, Failure
from lazytensor.ir.node import Node, picker, resolve_all
from lazytensor.ir.padding import Padded
from lazytensor.ir.program import Program, Recording
from lazytensor.lowering.executable import Executable
from lazytensor.metrics import tally, timed
from lazytensor.recorder.traces import LiveGraph
from lazytensor.runtime import interrupts
from lazytensor.runtime.backend import choosing, interpreter
from lazytensor.runtime.backend.executables import Runnable
from lazytensor.runtime.diagnostics import changes, events, reports
from lazytensor.runtime.diagnostics.events import Barrier, Latest
from lazytensor.runtime.hosts.lease import lease
from lazytensor.runtime.launch import buffers, flights, memory, out_of_memory, sharded
from lazytensor.runtime.launch.flights import Flight
from lazytensor.runtime.plan.plans import Plan
from lazytensor.text import in_units

_origin_of = attrgetter("origin")
_buffer_of = attrgetter("buffer")
# An upload of this many bytes is worth waiting for, whatever becomes of the outputs.
_WORTH_A_WITNESS = 1 << 20
# `lazytensor check` adds a test for graphs that are too large to run. They give zeros.
skips: list[Callable[[Program], bool]] = []
# For a new kind of argument JAX runs Python after it has given the inputs' memory away.
interrupts.shielded(Executable.launch)


def run(graph: LiveGraph, barrier: Barrier) -> None:
    """If it raises before the launch, or in an interpreted graph, all nodes stay pending."""
    start, origin, program = perf_counter(), user_origin(), graph.program
    Latest.recording = Recording(program, graph.numbers, list(map(_origin_of, graph.nodes)))
    outputs = list(map(graph.nodes.__getitem__, program.outputs))
    recorded = Plan(Latest.recording, graph.inputs, outputs, graph.spare)
    if skips and any(skip(program) for skip in skips):
        resolve_all(outputs, [np.zeros(node.shape, node.dtype.numpy) for node in outputs])
        events.log("interpreted", barrier, origin, start, len(graph.nodes))
        return
    # One line may read many things, which their last ops tell apart. A step has no such need.
    place = place_of(origin), barrier.label if barrier.repeats else place_of(graph.nodes[-1].origin)
    kind, plan, runnable, reasons, is_new = choosing.choose(recorded, barrier, place)
    if runnable and kind != "cache_hit":
        # While this thread waited for the compiler, another may have computed some of them.
        unset = [x if x.buffer is None else Node.holding(None, x.type) for x in plan.outputs]
        plan = plan._replace(outputs=unset)
    Latest.recording, earlier = plan.recording, flights.unfinished(program.device)
    if runnable:
        failed = _launch(runnable, plan, program, earlier)
        if settings.debug_nans and not failed:
            failed = sharded.look_for_nans(outputs)
        if failed:
            raise reports.failed(failed, plan.recording)
    else:
        with timed("interpreting"):
            _interpret(plan, barrier)
    is_news = is_new and not (barrier.is_setup or plan.padding)
    change = changes.since_nearest(place_of(origin), recorded.recording) if is_news else None
    summary = events.log(kind, barrier, origin, start, len(graph.nodes), change)
    summary.reasons = reasons
    if plan.padding:
        summary.bounds = plan.padding.describe
    if kind == "cache_hit":
        summary.pace.add(was_busy=earlier is not None)


def _launch(
    runnable: Runnable, plan: Plan, recorded: Program, earlier: Flight | None
) -> Check | None:
    """Start the work, and give the outputs their buffers whatever interrupts it.

    Returns the check of data that failed, if any.
    """
    recording, inputs, outputs, padding = plan.recording, plan.inputs, plan.outputs, plan.padding
    device, arrays, uploaded = recorded.device, list(map(_buffer_of, inputs)), 0
    if is_from_host := np.ndarray in map(type, arrays):
        uploaded = sum(each.nbytes for each in arrays if type(each) is np.ndarray)
    load = uploaded + runnable.fresh
    memory.gauge(device).note(load, runnable)
    if earlier and earlier.load + load > memory.budget(device):
        flights.wait()
    elif earlier:
        load += earlier.load
    launched: list[list[Any]] = []

    def hand_out(results: list[Any]) -> None:
        """It may be called twice."""
        stored = list(results)
        for i in padding.outputs if padding else ():
            stored[i] = buffers.padded(outputs[i], results[i])
        resolve_all(outputs, stored)
        witness = results[-1] if uploaded >= _WORTH_A_WITNESS else None
        flights.last[device] = Flight(recording, list(map(weakref.ref, outputs)), load, witness)

    try:
        bounds = dict(padding.input_shapes) if padding else {}
        if placement := runnable.program.placement:
            for i, sharding in enumerate(placement.inputs):
                arrays[i] = buffers.on_mesh(inputs[i], sharding, bounds.get(i))
            sharded.agree_to_launch(recorded, runnable, arrays, recording.numbers)
        elif bounds or is_from_host or Padded in map(type, arrays):
            donated = set(runnable.donated) if is_from_host else ()
            for i, kind in enumerate(map(type, arrays)):
                if (
                    kind is Padded
                    or i in bounds
                    or (kind is np.ndarray and (i in donated or buffers.stays(inputs[i])))
                ):
                    arrays[i] = buffers.on_device(inputs[i], bounds.get(i))
        if not out_of_memory.finds_room(runnable, flights.wait):
            raise MemoryError(f"out of memory: the graph needs {in_units(runnable.need)} more")
        flights.emptied.clear()
        if runnable.donated:
            interrupts.install()
        with timed("executing"):
            failed_check = runnable.launch(arrays, recording.numbers, launched)
        hand_out(*launched)
        flights.emptied += picker(runnable.donated)(arrays)
    except BaseException as cause:
        # Donated inputs may be gone, and then the outputs cannot be computed again.
        failed = isinstance(cause, jax.errors.JaxRuntimeError | MemoryError)
        error = reports.execution_error(recording, cause) if failed else cause
        if launched:
            hand_out(*launched)
        elif any(isinstance(each, jax.Array) and each.is_deleted() for each in arrays):
            resolve_all(outputs, [Failure(error)] * len(outputs))
        if failed:
            raise error from cause
        raise
    finally:
        lease.is_launching = False
    tally["executions"] += 1
    if padding:
        tally["bounded"] += 1
        buffers.trim(device)
    return failed_check


def _interpret(plan: Plan, barrier: Barrier) -> None:
    device, outputs = plan.program.device, plan.outputs
    if plan.program.placement:
        results = sharded.interpreted(plan.recording, plan.inputs)
    else:
        fetch = _buffer_of if interpreter.is_host(device) else buffers.on_device
        inputs, is_plain = list(map(fetch, plan.inputs)), settings.op_by_op or barrier.follows_fault
        results = interpreter.interpret(plan.recording, inputs, may_borrow=not is_plain)
    resolve_all(outputs, results)
    memory.on_host.update(zip(map(id, outputs), outputs))
    memory.gauge(device).note(sum(node.type.nbytes for node in outputs))
    tally["interpreted"] += 1

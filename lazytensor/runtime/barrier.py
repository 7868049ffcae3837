"""The barrier: running what the calling thread has recorded."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from copy import copy
from operator import attrgetter, call

from lazytensor.errors import OutOfMemoryError, Untraceable
from lazytensor.ir.call import outer_step
from lazytensor.ir.checks import Failure
from lazytensor.ir.node import Node
from lazytensor.ir.program import Capture, pending_ancestry
from lazytensor.lowering import meshes, platforms
from lazytensor.recorder import liveness, traces
from lazytensor.recorder.traces import Graph
from lazytensor.runtime.context import SIZE_CHECK_INTERVAL, ThreadState, local, process
from lazytensor.runtime.diagnostics import events
from lazytensor.runtime.execute import flights, launching
from lazytensor.runtime.faults import out_of_memory, reports, rollback
from lazytensor.runtime.slots import close_writes
from lazytensor.runtime.spmd import agreement, placement

_buffer_of = attrgetter("buffer")
_device_of = attrgetter("instruction.device")
_PENDING = {type(None)}


def sync(wait: bool = False) -> None:
    """Start computing every pending tensor. With `wait`, return only when that is done.

    >>> doubled = lt.ones(2) * 2
    >>> lt.sync()
    >>> lt.graph(doubled).nodes
    []
    """
    run("lt.sync()")
    if wait:
        platforms.refuse_if_forked()
        with process.barrier_lock:
            flights.wait()


def run(cause: str, ends_step: bool = False) -> None:
    """Launch the pending graph. `ends_step` says that it is part of a step, and will repeat.

    If it cannot run, it stays pending, without any op that is to blame.
    """
    state = local.state
    if state.is_body:
        raise Untraceable(f"it has a barrier ({cause})")
    if state.effects:
        state.effects.wants_barrier = True
        return
    if not (state.nodes or state.writes or state.undos):
        return
    if state.nodes or state.writes:
        platforms.refuse_if_forked()
    state.barriers += 1
    with process.barrier_lock:
        errors = _attempt(state, cause, ends_step)
    state.next_size_check, state.is_stepping, state.known_bytes = SIZE_CHECK_INTERVAL, False, 0
    state.uploads, state.uploaded, state.upload_places = [], 0, {}
    state.backward_end, state.recomputed_until = 0 if cause is events.ACCUMULATION else None, 0
    state.undos, state.replaced, state.setup, state.has_faulted = [], [], [], False
    if errors:
        raise errors.pop()


def _attempt(state: ThreadState, cause: str, ends_step: bool) -> list[Exception]:
    """The error to raise, if any. Its first traceback held every node, so that must not get out."""
    try:
        _run_all(state, cause, ends_step)
        return []
    except OutOfMemoryError as shortage:
        error: Exception = OutOfMemoryError(str(shortage))
        blamed = out_of_memory.to_blame(rollback.dispensable(state))
    except agreement.HostError as difference:
        # Left pending, the graph would keep the hosts from ever agreeing again.
        error, blamed = copy(difference), set(rollback.dispensable(state))
    except reports.OpFailed as failure:
        error, blamed = failure.error, failure.nodes
    except Exception:
        state.has_faulted = bool(state.nodes)
        raise
    rollback.take_back(state, blamed, copy(error))
    return [error]


def _run_all(state: ThreadState, cause: str, ends_step: bool) -> None:
    planner = placement.Planner(state) if meshes.known else None
    is_in_step = state.step_start is not None and state.optimizer() is not None
    successors, accumulates = close_writes(state), cause is events.ACCUMULATION
    first_batch = list(map(weakref.ref, state.nodes[: state.backward_end])) if accumulates else ()
    # Another thread may have computed some of the nodes.
    if planner or set(map(type, map(_buffer_of, state.nodes))) != _PENDING:
        liveness.sweep(state.nodes)
    repeats = ends_step or accumulates or is_in_step
    # Without what made its weights and state, the first step is the Program of the later ones.
    if state.setup and repeats:
        setup, state.setup = state.setup, []
        _run_first(state, setup, planner, events.SETUP, False)
    # The second batch is then the Program of the later ones, too.
    if first_batch:
        _run_first(state, first_batch, planner, events.FIRST_BATCH, True)
    while state.nodes:
        _run_one_device(state, successors, planner, cause, repeats)


def _run_first(
    state: ThreadState,
    roots: Sequence[weakref.ref[Node]],
    planner: placement.Planner | None,
    cause: str,
    repeats: bool,
) -> None:
    """Run `roots` and their ancestors before the rest of the pending graph, but not on a mesh."""
    wanted = set(map(id, pending_ancestry(filter(None, map(call, roots)))))
    if planner and planner.needs_a_mesh(state.nodes):
        return
    rest = [node for node in state.nodes if id(node) not in wanted]
    try:
        state.nodes[:] = [node for node in state.nodes if id(node) in wanted]
        while state.nodes:
            _run_one_device(state, {}, planner, cause, repeats)
    finally:
        state.nodes += rest


def before_rebinding() -> None:
    """`p.data = ...` leaves no write to undo, so whatever may fail in the step runs first."""
    if local.state.step_start is not None:
        run("an assignment to .data")


def run_foreign(roots: list[Node], cause: str) -> None:
    """Compute nodes from outside this thread's graph, such as another's. Nothing is donated."""
    states = filter(None, map(call, process.threads.valuerefs()))
    owners = [state for state in states if any(map(state.nodes.__contains__, roots))]
    with process.barrier_lock:
        while nodes := pending_ancestry(roots):
            capture = Capture(_take_one_device(nodes))
            if not _spread_failures(capture):
                _run_apart(roots, capture, cause)
    # A thread that only feeds others has no barrier at which to let go of them.
    for state in owners:
        state.next_size_check = 0


def _run_apart(roots: list[Node], capture: Capture, cause: str) -> None:
    wanted = [node for node in dict.fromkeys(roots) if node in capture.numbering]
    program = placement.with_placement(capture.program(wanted), capture)
    try:
        launching.run(
            local.state, Graph(program, capture.nodes, capture.inputs, capture.numbers), cause
        )
    except reports.OpFailed as failure:
        raise failure.error from failure.error.__cause__


def _run_one_device(
    state: ThreadState,
    successors: dict[int, int],
    planner: placement.Planner | None,
    cause: str,
    ends_step: bool,
) -> None:
    nodes, program = _take_one_device(state.nodes), None
    try:
        if planner:
            state.nodes[:0] = planner.cut(nodes)
        graph = traces.find(process.traces, nodes, successors)
        program, nodes = graph.program, graph.nodes
        kinds = set(map(type, map(_buffer_of, graph.inputs)))
        if type(None) in kinds:
            run_foreign([node for node in graph.inputs if node.buffer is None], cause)
        elif nodes and not (Failure in kinds and _spread_failures(graph)):
            if planner:
                program = placement.with_placement(program, graph, planner.wishes)
            if not planner or planner.is_common(program, successors):
                launching.run(state, Graph(program, *graph[1:]), cause, ends_step)
                nodes = []
    except reports.OpFailed as failure:
        if program and nodes[program.outputs[0]].buffer is None:
            failure.nodes = {nodes[outer_step(program, failure.step)]}
        raise
    finally:
        # After an interrupt, or one of the detours above, what is left is still pending. But once
        # the outputs have their values the graph has run, and its inputs may have been donated.
        if nodes and program and program.outputs and nodes[program.outputs[0]].buffer is not None:
            nodes = []
        state.nodes[:0] = [node for node in nodes if node.buffer is None]
    if nodes:
        del graph, nodes
        liveness.sweep(state.nodes)


def _take_one_device(nodes: list[Node]) -> list[Node]:
    """Remove and return the nodes of one device. No op joins two devices."""
    device = nodes[0].instruction.device
    same = len(set(map(_device_of, nodes))) == 1
    taken = nodes.copy() if same else [node for node in nodes if node.instruction.device == device]
    nodes[:] = [] if same else [node for node in nodes if node.instruction.device != device]
    return taken


def _spread_failures(capture: Capture | Graph) -> bool:
    """Fail the nodes that need an input without a value. Returns whether there were any."""
    if Failure not in [type(node.buffer) for node in capture.inputs]:
        return False
    for node in capture.nodes:
        failed = [each.buffer for each in node.operands if type(each.buffer) is Failure]
        if failed:
            node.resolve(failed[0])
    return True

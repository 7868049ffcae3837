"""The barrier: splitting what the calling thread has recorded into graphs, and running them."""

from __future__ import annotations

import traceback
import weakref
from collections import deque
from collections.abc import Sequence
from copy import copy
from operator import attrgetter, call

from lazytensor.errors import OutOfMemoryError, Untraceable
from lazytensor.ir.call import outer_step
from lazytensor.ir.checks import Failure
from lazytensor.ir.node import Node
from lazytensor.ir.program import pending_ancestry
from lazytensor.lowering import meshes, platforms
from lazytensor.recorder import liveness, traces
from lazytensor.recorder.traces import LiveGraph, Trace
from lazytensor.runtime.diagnostics import reports
from lazytensor.runtime.diagnostics.events import Barrier
from lazytensor.runtime.hosts import agreement
from lazytensor.runtime.launch import flights, launching, out_of_memory
from lazytensor.runtime.shared import barrier_lock
from lazytensor.runtime.step import leftovers, loops, placement
from lazytensor.runtime.step.placement import Placer
from lazytensor.runtime.step.thread import Pending, ThreadState, all_threads, grad_modes, local

_SETUP = Barrier("setting up the first step", is_setup=True)
_FIRST_BATCH = Barrier("the first batch of an accumulation", repeats=True)
_LEFTOVERS = Barrier("the updates that followed the last step", repeats=True)
_buffer_of = attrgetter("buffer")
_device_of = attrgetter("instruction.device")
_PENDING = {type(None)}

known_traces: deque[Trace] = deque(maxlen=64)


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
        with barrier_lock:
            flights.wait()


def run(
    label: str, *, repeats: bool = False, ends_step: bool = False, accumulates: bool = False
) -> None:
    """Launch the pending graph. If it cannot run it stays pending, without any op to blame.

    `accumulates` is for a backward pass that has added to the gradients of an earlier one.
    """
    state = local.state
    pending, transaction = state.pending, state.transaction
    if state.is_body:
        raise Untraceable(f"it has a barrier ({label})")
    if state.effects:
        state.effects.wants_barrier = True
        return
    if pending.nodes or transaction.writes:
        platforms.refuse_if_forked()
    elif not transaction.undos:
        return
    trains = state.optimizer() is not None
    repeats = repeats or ends_step or accumulates or (trains and transaction.step_start is not None)
    is_forward = trains and not repeats and all(map(call, grad_modes))
    barrier = Barrier(
        label, repeats, ends_step, transaction.is_stepping, pending.has_faulted, False, is_forward
    )
    try:
        with barrier_lock:
            errors = _attempt(state, barrier, pending.backward_end if accumulates else 0)
    except BaseException as fault:
        state.pending = pending = copy(pending)
        pending.has_faulted |= isinstance(fault, Exception) and bool(pending.nodes)
        raise
    state.pending = Pending(pending.nodes)
    if accumulates:
        state.pending.backward_end = 0
    if errors:
        raise errors.pop()


def _attempt(state: ThreadState, barrier: Barrier, first_batch: int | None) -> list[Exception]:
    """Commit or abort. Returns a copy of any error, since its traceback keeps every node alive."""
    nodes, transaction = state.pending.nodes, state.transaction
    try:
        _run_all(state, barrier, first_batch)
        transaction.commit()
        return []
    except OutOfMemoryError as shortage:
        # Its frames form a cycle, in which the refused step's values would count as still wanted.
        traceback.clear_frames(shortage.__traceback__)
        error: Exception = OutOfMemoryError(str(shortage))
        blamed = out_of_memory.to_blame(transaction.dispensable(nodes))
    except agreement.HostError as difference:
        # Left pending, the graph would keep the hosts from ever agreeing again.
        error, blamed = copy(difference), set(transaction.dispensable(nodes))
    except reports.OpFailed as failure:
        error, blamed = failure.error, failure.nodes
    transaction.abort(nodes, blamed, copy(error))
    return [error]


def _run_all(state: ThreadState, barrier: Barrier, first_batch: int | None) -> None:
    """`first_batch` is the number of nodes, from the start, that make up an earlier batch."""
    pending, nodes = state.pending, state.pending.nodes
    placer = Placer(state.transaction.writes) if meshes.known else None
    successors = state.transaction.close()
    batch = list(map(weakref.ref, nodes[:first_batch]))
    if placer:
        liveness.sweep(nodes)
    # Without what made its weights and state, the first step is the Program of the later ones.
    if pending.setup and (barrier.repeats or barrier.is_forward):
        setup, pending.setup = pending.setup, []
        _run_first(nodes, setup, placer, _SETUP._replace(follows_fault=barrier.follows_fault))
    if barrier.repeats and (updates := leftovers.of(nodes, successors)):
        own = _LEFTOVERS._replace(follows_fault=barrier.follows_fault)
        _run_first(nodes, updates, placer, own, successors)
    # Likewise, the second batch of an accumulation is then the Program of the later ones.
    if batch:
        _run_first(nodes, batch, placer, _FIRST_BATCH._replace(follows_fault=barrier.follows_fault))
    lengths = [] if barrier.repeats else loops.turns(nodes)
    for length in () if lengths and placer and placer.needs_a_mesh(nodes) else lengths:
        turn, nodes[:length] = nodes[:length], ()
        try:
            while turn:
                _run_one_device(turn, successors, placer, barrier)
        finally:
            nodes[:0] = turn
    while nodes:
        _run_one_device(nodes, successors, placer, barrier)


def _run_first(
    nodes: list[Node],
    roots: Sequence[weakref.ref[Node]],
    placer: Placer | None,
    barrier: Barrier,
    successors: dict[int, int] | None = None,
) -> None:
    """Run `roots` and their ancestors before the rest of `nodes`, but not on a mesh."""
    if not roots or (placer and placer.needs_a_mesh(nodes)):
        return
    wanted = set(map(id, pending_ancestry(filter(None, map(call, roots)))))
    rest = [node for node in nodes if id(node) not in wanted]
    try:
        nodes[:] = [node for node in nodes if id(node) in wanted]
        while nodes:
            _run_one_device(nodes, successors or {}, placer, barrier)
    finally:
        nodes += rest


def before_rebinding() -> None:
    """`p.data = ...` leaves no write to undo, so whatever may fail in the step runs first."""
    if local.state.transaction.step_start is not None:
        run("an assignment to .data")


def run_foreign(roots: list[Node], label: str) -> None:
    """Compute nodes from outside this thread's graph, such as another's. Nothing is donated."""
    threads = filter(None, map(call, all_threads.valuerefs()))
    owners = [x for x in threads if any(map(x.pending.nodes.__contains__, roots))]
    state = local.state
    barrier = Barrier(label, False, False, state.transaction.is_stepping, state.pending.has_faulted)
    with barrier_lock:
        while nodes := pending_ancestry(roots):
            graph = LiveGraph.of(_take_one_device(nodes), roots)
            try:
                if not _spread_failures(graph):
                    launching.run(placement.placed(graph), barrier)
            except reports.OpFailed as failure:
                raise failure.error from failure.error.__cause__
    # A thread that only feeds others has no barrier at which to let go of its computed nodes.
    for owner in owners:
        owner.pending.next_size_check = 0


def _run_one_device(
    pending: list[Node], successors: dict[int, int], placer: Placer | None, barrier: Barrier
) -> None:
    """Run the nodes of the first one's device and mesh. What could not run stays in `pending`."""
    nodes, program = list[Node](), None
    try:
        if graph := None if placer else traces.repeated(known_traces, pending, successors):
            program, nodes, pending[:] = graph.program, graph.nodes, ()
            if nodes:
                launching.run(graph, barrier)
            nodes = []
            return
        # Another thread may have computed some of the nodes.
        if set(map(type, map(_buffer_of, pending))) != _PENDING:
            liveness.sweep(pending)
            return
        nodes = _take_one_device(pending)
        if placer:
            pending[:0] = placer.split_at_second_mesh(nodes)
        graph = traces.find(known_traces, nodes, successors)
        program, nodes = graph.program, graph.nodes
        kinds = set(map(type, map(_buffer_of, graph.inputs)))
        if type(None) in kinds:
            run_foreign([node for node in graph.inputs if node.buffer is None], barrier.label)
        elif nodes and not (Failure in kinds and _spread_failures(graph)):
            graph = placement.placed(graph, placer.wishes) if placer else graph
            if not placer or placer.is_common(graph.program, successors):
                launching.run(graph, barrier)
                nodes = []
    except reports.OpFailed as failure:
        if program and nodes[program.outputs[0]].buffer is None:
            failure.nodes = {nodes[outer_step(program, failure.step)]}
        raise
    finally:
        # Once the outputs have their values the graph has run, even if an interrupt followed, and
        # its inputs may have been donated.
        if nodes and program and program.outputs and nodes[program.outputs[0]].buffer is not None:
            nodes = []
        pending[:0] = [node for node in nodes if node.buffer is None]
    if nodes:
        del graph, nodes
        liveness.sweep(pending)


def _take_one_device(nodes: list[Node]) -> list[Node]:
    """Remove and return the nodes of one device. No op joins two devices."""
    device = nodes[0].instruction.device
    same = len(set(map(_device_of, nodes))) == 1
    taken = nodes.copy() if same else [node for node in nodes if node.instruction.device == device]
    nodes[:] = [] if same else [node for node in nodes if node.instruction.device != device]
    return taken


def _spread_failures(graph: LiveGraph) -> bool:
    """Fail the nodes that need an input without a value. Returns whether there were any."""
    if Failure not in [type(node.buffer) for node in graph.inputs]:
        return False
    for node in graph.nodes:
        failed = [each.buffer for each in node.operands if type(each.buffer) is Failure]
        if failed:
            node.resolve(failed[0])
    return True

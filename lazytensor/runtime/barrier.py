"""The barrier: running what the calling thread has recorded."""

from __future__ import annotations

import atexit
from operator import attrgetter

from lazytensor.errors import warn
from lazytensor.ir.checks import Failure
from lazytensor.ir.node import Node
from lazytensor.ir.program import Capture, pending_ancestry
from lazytensor.lowering import meshes, platforms
from lazytensor.recorder import liveness
from lazytensor.runtime.context import SIZE_CHECK_INTERVAL, ThreadState, local, process
from lazytensor.runtime.execute import launching
from lazytensor.runtime.faults import data_errors, rollback
from lazytensor.runtime.slots import close_writes
from lazytensor.runtime.spmd import placement

_is_checked = attrgetter("checked")


def sync(wait: bool = False) -> None:
    """Start computing every pending tensor. With `wait`, return only when that is done."""
    if not wait:
        run("lt.sync()")
        return
    run_and_check("lt.sync()")
    with process.barrier_lock:
        launching.wait()


@atexit.register
def _finish() -> None:
    """Let launched work end before the interpreter does, and tell of an error nobody saw."""
    if not platforms.Process.forked and process.barrier_lock.acquire(timeout=1):
        try:
            data_errors.settle()
            if local.state.error is not None:
                raise local.state.error
            launching.wait()
        except Exception as error:
            warn(f"the program ended before it saw this error: {error}")
        finally:
            process.barrier_lock.release()


def run_and_check(cause: str) -> None:
    run(cause)
    raise_data_error(cause)


def raise_data_error(cause: str) -> None:
    """Wait for the checks that have been launched, and raise the first that failed."""
    state = local.state
    platforms.refuse_if_forked()
    data_errors.settle()
    if state.error is not None:
        # What is still pending came after the error, so its writes must be undone too.
        run(cause)
        data_errors.settle()
        rollback.perform(state)
        error, state.error, state.error_word = state.error, None, None
        raise error


def run(cause: str, ends_step: bool = False) -> None:
    """Launch the pending graph. `ends_step` says that it is a training step, and so will repeat."""
    state = local.state
    if state.effects:
        state.effects.wants_barrier = True
        return
    if not (state.nodes or state.writes or state.undos):
        return
    if state.nodes or state.writes:
        platforms.refuse_if_forked()
    with process.barrier_lock:
        planner = placement.Planner(state) if meshes.known else None
        successors = close_writes(state)
        liveness.sweep(state.nodes)
        while state.nodes:
            _run_one_device(state, successors, planner, cause, ends_step)
        state.checks, state.next_size_check = 0, SIZE_CHECK_INTERVAL
        _close_graph(state)
    if state.error is not None and ends_step:
        raise_data_error(cause)


def _close_graph(state: ThreadState) -> None:
    """Call it once all of the thread's graph has been launched."""
    state.graphs += 1
    if state.error_word is None:
        state.undos.clear()
    data_errors.settle(keep=data_errors.RUN_AHEAD)


def run_foreign(roots: list[Node], cause: str) -> None:
    """Compute nodes that another thread recorded. Its graph stays whole, so nothing is donated."""
    with process.barrier_lock:
        while nodes := pending_ancestry(roots):
            capture = Capture(_take_one_device(nodes))
            if not _spread_failures(capture):
                wanted = [node for node in dict.fromkeys(roots) if node in capture.numbering]
                guarded = _needs_error_word(local.state, capture)
                program = placement.with_placement(capture.program(wanted), capture)
                launching.run(program._replace(guarded=guarded), capture, cause)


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
        capture = Capture(nodes)
        if foreign := [node for node in capture.inputs if node.buffer is None]:
            run_foreign(foreign, cause)
        elif not _spread_failures(capture):
            guarded = _needs_error_word(state, capture)
            program = liveness.choose_outputs_and_donations(capture, successors, guarded)
            if planner:
                program = placement.with_placement(program, capture, planner.wishes)
            if not planner or planner.is_common(program, successors):
                if program.outputs or guarded:
                    launching.run(program, capture, cause, ends_step)
                nodes = []
    finally:
        # After an interrupt, or one of the detours above, what is left is still pending. But once
        # the outputs have their values the graph has run, and its inputs may have been donated.
        if program and program.outputs and capture.nodes[program.outputs[0]].buffer is not None:
            nodes = []
        state.nodes[:0] = [node for node in nodes if node.buffer is None]
    if nodes:
        del capture, nodes
        liveness.sweep(state.nodes)


def _take_one_device(nodes: list[Node]) -> list[Node]:
    """Remove and return the nodes of one device. No op joins two devices."""
    device = nodes[0].instruction.device
    taken = [node for node in nodes if node.instruction.device == device]
    same = len(taken) == len(nodes)
    nodes[:] = [] if same else [node for node in nodes if node.instruction.device != device]
    return taken


def _needs_error_word(state: ThreadState, capture: Capture) -> bool:
    return state.error_word is not None or any(map(_is_checked, capture.instructions))


def _spread_failures(capture: Capture) -> bool:
    """Fail the nodes that need an input without a value. Returns whether there were any."""
    if Failure not in [type(node.buffer) for node in capture.inputs]:
        return False
    for node in capture.nodes:
        failed = [each.buffer for each in node.operands if type(each.buffer) is Failure]
        if failed:
            node.resolve(failed[0])
    return True

"""Following the error words of launched Programs until they are known to be clear."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from time import perf_counter
from typing import Any, NamedTuple

import jax
import numpy as np

from lazytensor.errors import describe
from lazytensor.ir.call import flat, inlined
from lazytensor.ir.checks import Check, Failure, Violation, guard
from lazytensor.ir.node import Node
from lazytensor.ir.program import Program, Recording
from lazytensor.metrics import seconds
from lazytensor.runtime.context import ThreadState, process
from lazytensor.runtime.faults import rollback

# A loop that never reads a value learns of an error at most this many Programs later.
RUN_AHEAD = 8

_RAISED = np.array([-1, 0], np.int64)


class Launch(NamedTuple):
    state: ThreadState
    graph: int
    word: Any
    checks: Sequence[Check]
    recording: Recording
    # Weak, so as not to block donation. A node has one reference object, which names it even
    # after it has died.
    inputs: list[weakref.ref[Node]]
    outputs: list[weakref.ref[Node]]


def watch(
    state: ThreadState,
    word: Any,
    checks: Sequence[Check],
    recording: Recording,
    inputs: Sequence[Node],
    outputs: list[weakref.ref[Node]],
) -> None:
    references = list(map(weakref.ref, inputs))
    process.unsettled.append(
        Launch(state, state.graphs, word, checks, recording, references, outputs)
    )
    state.error_word = word


def report(
    state: ThreadState, violation: Violation, recording: Recording, graph: int | None = None
) -> Exception:
    """Make the error that `state`'s thread will raise, unless it already has one."""
    (program, _, origins), check = inlined(recording), violation.check
    message = check.message.replace("{}", str(violation.value))
    op = program.instructions[check.step].op.family
    error = check.error_type(f"{op}: {message} (recorded at {describe(origins[check.step])})")
    _fail(state, error, state.graphs if graph is None else graph, _checks(program, check.step))
    return error


def _fail(state: ThreadState, error: Exception, graph: int, checks_passed: int) -> None:
    if state.error is None:
        state.error, state.failed_at = error, (graph, checks_passed)
    state.error_word = _RAISED


def _checks(program: Program, before_step: int) -> int:
    return sum(each.checked for each in program.instructions[: max(before_step, 0)])


def settle(keep: int = 0) -> None:
    """Wait for all but the last `keep` launches. Values that an error spoiled become Failures."""
    if len(process.unsettled) <= keep:
        return
    start = perf_counter()
    with process.barrier_lock:
        spoiled: dict[int, tuple[Failure, object]] = {}
        while len(process.unsettled) > (0 if spoiled else keep):
            _settle(process.unsettled[0], spoiled)
            process.unsettled.popleft()
    seconds["executing"] += perf_counter() - start


def _settle(launch: Launch, spoiled: dict[int, tuple[Failure, object]]) -> None:
    state = launch.state
    try:
        code, value = np.asarray(launch.word).tolist()
    except jax.errors.JaxRuntimeError as cause:
        _lose(launch, cause)
        return
    if code == 0 and state.error is None:
        is_last = state.error_word is launch.word
        # The next Program may be another device's part of the same graph.
        rollback.forget_before(state, state.graphs if is_last else launch.graph)
        if is_last:
            state.error_word = None
    if code == 0 and not spoiled:
        return
    program = flat(launch.recording.program)
    failed_step, failure = len(program.instructions), None
    if code > 0:
        violation = Violation(launch.checks[code - 1], value)
        failed_step = violation.check.step
        failure = Failure(report(state, violation, launch.recording, launch.graph))
    elif code < 0:
        failed_step, failure = -1, Failure(state.error or RuntimeError("an earlier check failed"))
    inputs = [spoiled.get(id(reference), (None,))[0] for reference in launch.inputs]
    values = _trace_damage(program, inputs, failed_step, failure)
    for number, reference in zip(program.outputs, launch.outputs):
        if damage := values[number]:
            # The reference is kept so that its id is not reused.
            spoiled[id(reference)] = damage, reference
            if node := reference():
                node.resolve(damage)


def _lose(launch: Launch, cause: Exception) -> None:
    """The execution itself failed, so none of its outputs has a value."""
    error = launch.state.error or execution_error(launch.recording, cause)
    _fail(launch.state, error, launch.graph, 0)
    for node in filter(None, (reference() for reference in launch.outputs)):
        node.resolve(Failure(error))


def execution_error(recording: Recording, cause: BaseException) -> Exception:
    """XLA does not say which op failed. Mostly memory ran out, so this names the largest."""
    recording = inlined(recording)
    instructions = recording.program.instructions
    sizes = [getattr(each.type, "nbytes", 0) for each in instructions]
    step = sizes.index(max(sizes))
    error = RuntimeError(
        f"{cause} (the graph's largest value, {instructions[step].type}, "
        f"was recorded at {describe(recording.origins[step])})"
    )
    error.__cause__ = cause
    return error


def _trace_damage(
    program: Program, inputs: list[Failure | None], failed_step: int, failure: Failure | None
) -> list[Failure | None]:
    """For each value, the Failure that it depends on."""
    values: list[Failure | None] = [None for _ in program.instructions]
    values += inputs
    checks_passed = _checks(program, failed_step)
    for step, (instruction, operands, _) in enumerate(program.steps()):
        if instruction.op is guard:
            undone = failure and (failed_step < 0 or instruction.arguments[2] > checks_passed)
            values[step] = values[operands[1 if undone else 0]]
        elif instruction.checked and step >= failed_step:
            # The word tells of the first failure only, so later checks cannot be trusted.
            values[step] = failure
        else:
            values[step] = next(filter(None, (values[each] for each in operands)), None)
    return values

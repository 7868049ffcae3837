"""Errors that only the device can find: reading a Program's error word, and what it spoiled."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from lazytensor.errors import OutOfMemoryError, describe
from lazytensor.ir.call import flat, inlined
from lazytensor.ir.checks import Check, Failure, Violation, guard
from lazytensor.ir.node import Node
from lazytensor.ir.program import Program, Recording
from lazytensor.metrics import timed
from lazytensor.runtime.context import ThreadState


class Launch(NamedTuple):
    """A guarded Program whose error word has not been read yet."""

    word: Any
    checks: Sequence[Sequence[Check]]
    recording: Recording
    outputs: Sequence[Node]


def report(state: ThreadState, violation: Violation, recording: Recording) -> Exception:
    """Make the error that the barrier will raise, unless it already has one."""
    (program, _, origins), check = inlined(recording), violation.check
    message = check.message.replace("{}", str(violation.value))
    op = program.instructions[check.step].op.family
    error = check.error_type(f"{op}: {message} (recorded at {describe(origins[check.step])})")
    if state.error is None:
        state.error, state.checks_passed = error, _checks(program, check.step)
    return error


def _checks(program: Program, before_step: int) -> int:
    return sum(each.checked for each in program.instructions[: max(before_step, 0)])


def settle(state: ThreadState) -> None:
    """Wait for the launch. Values that an error spoiled become Failures."""
    if state.unsettled is None:
        return
    word, checks, recording, outputs = state.unsettled
    try:
        with timed("executing"):
            code, value, passed = np.asarray(word).tolist()
    except jax.errors.JaxRuntimeError as cause:
        state.error = state.error or execution_error(recording, cause)
        for node in outputs:
            node.resolve(Failure(state.error))
    else:
        if code:
            # A code below 0 stands for an error in an earlier Program of the same barrier.
            step = checks[passed][code - 1].step if code > 0 else -1
            error = state.error
            if code > 0:
                error = report(state, Violation(checks[passed][code - 1], value), recording)
            assert error
            for node, spoiled in zip(outputs, _spoiled(flat(recording.program), step)):
                if spoiled:
                    node.resolve(Failure(error))
    state.unsettled = None


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, jax.errors.JaxRuntimeError):
        return any(words in str(error).lower() for words in ("resource_exhausted", "out of memory"))
    return isinstance(error, MemoryError)


def execution_error(recording: Recording, cause: BaseException) -> Exception:
    """XLA does not say which op failed. Mostly memory ran out, so this names the largest."""
    program, _, origins = inlined(recording)
    sizes = [getattr(each.type, "nbytes", 0) for each in program.instructions]
    step = sizes.index(max(sizes))
    error = (OutOfMemoryError if is_out_of_memory(cause) else RuntimeError)(
        f"{cause} (the graph's largest value, {program.instructions[step].type}, "
        f"was recorded at {describe(origins[step])})"
    )
    error.__cause__ = cause
    return error


def _spoiled(program: Program, failed_step: int) -> list[bool]:
    """For each output, whether it depends on the op that failed."""
    values = [False] * (len(program.instructions) + len(program.input_types()))
    checks_passed = _checks(program, failed_step)
    for step, (instruction, operands, _) in enumerate(program.steps()):
        if instruction.op is guard:
            undone = failed_step < 0 or instruction.arguments[2] > checks_passed
            values[step] = values[operands[undone]]
        else:
            # The word tells of the first failure only, so later checks cannot be trusted.
            untrusted = bool(instruction.checked) and step >= failed_step
            values[step] = untrusted or any(values[each] for each in operands)
    return [values[output] for output in program.outputs]

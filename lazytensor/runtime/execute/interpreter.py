"""Running a Program op by op: in NumPy for a CPU device, as small executables elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from lazytensor import dtypes
from lazytensor.config import settings
from lazytensor.fallback import eager
from lazytensor.fallback.namespace import CheckFailed, NeedsXla
from lazytensor.ir.call import inlined
from lazytensor.ir.checks import Check, Failure, Violation, guard
from lazytensor.ir.instruction import Instruction, Projection
from lazytensor.ir.program import Recording
from lazytensor.lowering import platforms
from lazytensor.lowering.executable import NO_ERROR
from lazytensor.metrics import count_fallback, tally
from lazytensor.recorder import inference
from lazytensor.runtime.cache import executables
from lazytensor.runtime.context import ThreadState
from lazytensor.runtime.faults import data_errors

HOST_PLATFORMS = {"cpu"}


def is_host(device: str) -> bool:
    return platforms.platform_of(device) in HOST_PLATFORMS


def interpret(state: ThreadState, recording: Recording, inputs: Sequence[Any]) -> list[Any]:
    """The Program's outputs. Those that a failed check spoiled are Failures."""
    program, numbers, _ = recording = inlined(recording)
    on_host = is_host(program.device)
    values: list[Any] = [None] * len(program.instructions)
    values += [np.asarray(x) if on_host and type(x) is not Failure else x for x in inputs]
    steps = list(program.steps())
    last_use = {each: step for step, (_, operands, _) in enumerate(steps) for each in operands}
    outputs = dict.fromkeys(program.outputs, len(steps))
    last_use.update(outputs)
    checks_passed, failed = (0, False) if state.error is None else (-1, True)
    for step, (instruction, operands, own_numbers) in enumerate(steps):
        arrays = [values[each] for each in operands]
        try:
            if instruction.op is guard:
                value = arrays[failed and instruction.arguments[2] > checks_passed]
            elif Failure in map(type, arrays):
                value = next(each for each in arrays if type(each) is Failure)
            elif type(instruction) is Projection:
                value = arrays[0][instruction.index]
            else:
                value = _step(on_host, instruction, arrays, numbers[own_numbers])
                checks_passed += instruction.checked and not failed
            values[step] = owned(value) if step in outputs else value
        except Exception as cause:
            if data_errors.is_out_of_memory(cause):
                raise data_errors.execution_error(recording, cause) from cause
            error = data_errors.report(state, _violation(step, cause), recording)
            error.__cause__ = None if type(cause) is CheckFailed else cause
            values[step], failed = Failure(error), True
        for each in operands:
            if last_use[each] == step:
                values[each] = None
    return [values[each] for each in program.outputs]


def _step(on_host: bool, instruction: Instruction, operands: list[Any], numbers: Any) -> Any:
    if not instruction.lowers:
        # XLA refused it after it was recorded.
        count_fallback(instruction.op.family)
        result = run_on_host(instruction, list(map(np.asarray, operands)), numbers)
        if not on_host:
            tally["bytes_to_host"] += sum(each.nbytes for each in operands)
            result = jax.tree.map(partial(_uploaded, instruction.device), result)
    else:
        result = (run_on_host if on_host else run_alone)(instruction, operands, numbers)
    if settings.debug_nans and _has_nan(result if isinstance(result, tuple) else [result]):
        given = _has_nan(operands)
        message = "passed on a NaN from its input" if given else "made the first NaN"
        raise CheckFailed(FloatingPointError, message, 0)
    return result


def _uploaded(device: str, array: np.ndarray) -> Any:
    tally["bytes_to_device"] += array.nbytes
    return platforms.put(np.array(array), device)


def _has_nan(arrays: Sequence[Any]) -> bool:
    inexact = (each for each in arrays if each is not None and dtypes.of(each).is_inexact)
    return any(np.isnan(each).any() for each in inexact)


def _violation(step: int, cause: Exception) -> Violation:
    if type(cause) is CheckFailed:
        return Violation(Check(step, cause.error_type, cause.message), cause.value)
    return Violation(Check(step, RuntimeError, f"{type(cause).__name__}: {cause}"), 0)


def owned(buffer: Any) -> Any:
    """`buffer`, or a copy if it shares memory that another node may donate or must not pin."""
    if isinstance(buffer, np.ndarray):
        whole = buffer.base is None or (
            type(buffer.base) is np.ndarray
            and buffer.base.base is None
            and buffer.base.nbytes == buffer.nbytes
        )
        return buffer if whole else np.array(buffer)
    return buffer if type(buffer) is Failure else buffer.copy()


def run_on_host(instruction: Instruction, operands: Sequence[Any], numbers: Sequence[Any]) -> Any:
    try:
        return eager.run(instruction, operands, numbers)
    except NeedsXla:
        if not is_host(instruction.device):
            instruction = inference.moved(instruction, "cpu:0")
        result = run_alone(instruction, operands, numbers)
        if isinstance(result, tuple):
            return tuple(None if each is None else np.asarray(each) for each in result)
        return np.asarray(result)


def run_alone(instruction: Instruction, operands: Sequence[Any], numbers: Sequence[Any]) -> Any:
    """Run one instruction as a cached executable of its own."""
    executable, launched = executables.for_one(instruction), list[Any]()
    executable.launch(operands, numbers, NO_ERROR, launched)
    (outputs,) = launched
    code, value, _ = np.asarray(outputs.pop()).tolist() if instruction.checked else (0, 0, 0)
    if code:
        check = executable.checks[0][code - 1]
        raise CheckFailed(check.error_type, check.message, value)
    results = iter(outputs)
    return tuple(pick and next(results) for pick in instruction.projections) or outputs[0]

"""Running a Program op by op: in NumPy or a faster library on a CPU, else as executables."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import count
from operator import attrgetter
from typing import Any, Protocol

import jax
import numpy as np

from lazytensor import dtypes
from lazytensor.config import settings
from lazytensor.fallback import eager
from lazytensor.fallback.namespace import CheckFailed, NeedsXla
from lazytensor.ir.call import Call, inlined
from lazytensor.ir.checks import Check
from lazytensor.ir.instruction import Instruction, Projection
from lazytensor.ir.node import picker
from lazytensor.ir.op import Trait
from lazytensor.ir.program import Program, Recording
from lazytensor.lowering import platforms
from lazytensor.lru import Lru
from lazytensor.metrics import count_fallback, tally
from lazytensor.recorder import inference
from lazytensor.runtime.backend import executables
from lazytensor.runtime.diagnostics import reports
from lazytensor.runtime.plan import costs

HOST_PLATFORMS = {"cpu"}
# Seconds: what each op takes beyond its share of a compiled graph, and to compile one by itself.
_BORROWED_OP, _NUMPY_OP, _LAUNCHED_OP, _COMPILED_OP = 3e-6, 1e-5, 3e-5, 0.03
# And each turn of a loop inside an op.
_TURN = 1e-4
# NumPy takes about three times as long as XLA.
_NUMPY_SURPLUS = 2

_form_of, _size_of = attrgetter("form"), attrgetter("size")
# Programs that differ only in sizes share one.
_schedules = Lru[Hashable, list[tuple[Any, ...]]](64)


class Library(Protocol):
    """Faster kernels for the host than NumPy's, which take arrays and their own tensors."""

    def session(self) -> AbstractContextManager[Any]:
        """Sets aside the calling thread's modes, which belong to the user's code."""

    def give(self, value: Any) -> np.ndarray: ...

    def keep(self, value: Any) -> np.ndarray:
        """Like `give`, but the array shares its memory with no other result or input."""

    def run(
        self, instruction: Instruction, operands: Sequence[Any], numbers: Any, is_spent: bool
    ) -> Any:
        """None if it has no kernel. `is_spent` says that nothing later reads the first operand."""


class Borrowed:
    """A front end that has a Library puts it here."""

    library: Library | None = None


def is_host(device: str) -> bool:
    return platforms.platform_of(device) in HOST_PLATFORMS


def seconds_lost(program: Program) -> float:
    """An estimate of how much longer `program`, which has no Calls, takes if it is interpreted."""
    length, distinct = len(program.instructions), set(program.instructions)
    if not is_host(program.device):
        new = [x for x in distinct if type(x) is not Projection and not executables.has_one(x)]
        return length * _LAUNCHED_OP + len(new) * _COMPILED_OP
    # A loop or a branch runs only in XLA.
    if any(_holds_a_body(each) and not executables.has_one(each) for each in distinct):
        return costs.to_compile_roughly(program)
    stepping = {x for x in distinct if Trait.STEPS in x.op.traits}
    loops = filter(stepping.__contains__, program.instructions)
    in_loops = _TURN * sum(max(x.operand_types, key=_size_of).shape[0] for x in loops)
    if Borrowed.library:
        return in_loops + length * _BORROWED_OP
    return in_loops + length * _NUMPY_OP + _NUMPY_SURPLUS * costs.to_compute(program)


def _holds_a_body(instruction: Instruction) -> bool:
    return Call in map(type, instruction.arguments)


def interpret(recording: Recording, inputs: Sequence[Any], may_borrow: bool = False) -> list[Any]:
    """The Program's outputs. It leaves its inputs as they are, also if it raises OpFailed."""
    recording = inlined(recording)
    on_host = is_host(recording.program.device)
    library = Borrowed.library if on_host and may_borrow else None
    if not library:
        given = list(map(np.asarray, inputs)) if on_host else inputs
        return _evaluate(recording, given, on_host, None)
    with library.session():
        return _evaluate(recording, inputs, on_host, library)


def _schedule(program: Program) -> list[tuple[Any, ...]]:
    """For each step: what picks its operands, where its numbers are, the values that it is the
    last to read, and whether its first operand is one of those."""
    key = tuple(map(_form_of, program.instructions)), program.wiring, program.outputs
    if found := _schedules.use(key):
        return found
    needed, found = set(program.outputs), []
    for _, operands, own in reversed(list(program.steps())):
        spent = tuple(each for each in operands if each not in needed)
        found.append((picker(operands), own, spent, bool(spent) and spent[0] == operands[0]))
        needed.update(spent)
    return _schedules.keep(key, found[::-1])


def _evaluate(
    recording: Recording, inputs: Sequence[Any], on_host: bool, library: Library | None
) -> list[Any]:
    program, numbers, _ = recording
    values: list[Any] = [*[None] * len(program.instructions), *inputs]
    steps = zip(count(), program.instructions, _schedule(program))
    try:
        for step, instruction, (pick, own, spent, is_spent) in steps:
            arrays = pick(values)
            if type(instruction) is Projection:
                value = arrays[0][instruction.index]
            elif not library:
                value = _step(on_host, instruction, list(arrays), numbers[own])
            elif (value := library.run(instruction, arrays, numbers[own], is_spent)) is None:
                value = _step(True, instruction, list(map(library.give, arrays)), numbers[own])
            values[step] = value
            for each in spent:
                values[each] = None
        for step in program.outputs:
            values[step] = library.keep(values[step]) if library else owned(values[step])
    except CheckFailed as failure:
        raise reports.failed(failure.at(step), recording) from None
    except Exception as cause:
        if reports.is_out_of_memory(cause):
            raise reports.execution_error(recording, cause) from cause
        check = Check(step, RuntimeError, f"{type(cause).__name__}: {cause}")
        raise reports.failed(check, recording, cause) from None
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
        raise CheckFailed(message, FloatingPointError)
    return result


def _uploaded(device: str, array: np.ndarray) -> Any:
    tally["bytes_to_device"] += array.nbytes
    return platforms.put(np.array(array), device)


def _has_nan(arrays: Sequence[Any]) -> bool:
    inexact = (each for each in arrays if each is not None and dtypes.of(each).is_inexact)
    return any(np.isnan(each).any() for each in inexact)


def owned(buffer: Any) -> Any:
    """`buffer`, or a copy if it shares memory that another node may donate or must not pin."""
    if isinstance(buffer, np.ndarray):
        whole = buffer.base is None or (
            type(buffer.base) is np.ndarray
            and buffer.base.base is None
            and buffer.base.nbytes == buffer.nbytes
        )
        return buffer if whole else np.array(buffer)
    return buffer.copy()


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
    if failed := executable.launch(operands, numbers, launched):
        raise CheckFailed(failed.message, failed.error_type)
    (outputs,) = launched
    results = iter(outputs)
    return tuple(pick and next(results) for pick in instruction.projections) or outputs[0]

"""Running kernels on JAX tracers: one instruction to infer its type, or a whole Program."""

from __future__ import annotations

import gc
from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import Any

import jax

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir.checks import Check
from lazytensor.ir.instruction import Instruction, ResultType
from lazytensor.ir.op import Array
from lazytensor.ir.program import Program
from lazytensor.ir.types import Shape, TensorType
from lazytensor.lowering.namespace import JaxNamespace, tracing
from lazytensor.lowering.platforms import platform_of

# After this many inferences JAX forgets its traces, which take about 20 KiB for each.
_TRACES_KEPT = 2048
_inferences = count(1)


@cache
def _library_functions() -> list[Any]:
    """The jitted functions of JAX itself. Each keeps a trace for every shape, without limit."""
    jitted = type(jax.jit(abs))
    found = (each for each in gc.get_objects() if type(each) is jitted)
    return [each for each in found if getattr(each, "__module__", "").startswith("jax.")]


def abstract(shape: Shape, dtype: DType, sharding: Any = None) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, dtype.numpy, sharding=sharding)


def infer(instruction: Instruction) -> tuple[ResultType, list[Check]]:
    """The type of the kernel's result, and the checks that it makes of its data."""
    if not next(_inferences) % _TRACES_KEPT:
        # `jax.clear_caches` would also make the user's own functions compile again.
        for function in _library_functions():
            function.clear_cache()
    xp = JaxNamespace(platform_of(instruction.device))
    xp.only_types = True
    operands = [abstract(each.shape, each.dtype) for each in instruction.operand_types]
    numbers = [abstract((), dtype) for dtype in instruction.number_dtypes]
    with tracing():
        result = jax.eval_shape(lambda *arrays: instruction.run(xp, *arrays), operands, numbers)
    return _type_of(result, instruction.device), xp.checks


def trace(
    program: Program, xp: JaxNamespace, inputs: Sequence[Array], numbers: Sequence[Array]
) -> list[Array]:
    """The outputs of `program`."""

    def after_step(step: int, result: Any) -> None:
        instruction = program.instructions[step]
        found = _type_of(result, instruction.device)
        assert found == instruction.type, f"{instruction} gave {found}, not {instruction.type}"
        assert instruction.checked or not xp.checks or xp.checks[-1].step < step, (
            f"{instruction.op.name} calls xp.check, so it cannot have a shape rule"
        )
        xp.step = step + 1

    return xp.evaluate(program, inputs, numbers, after_step)


def _type_of(result: Any, device: str) -> Any:
    if isinstance(result, tuple):
        return tuple(None if each is None else _type_of(each, device) for each in result)
    return TensorType(result.shape, dtypes.of(result), device)

"""Runtime numbers: the host does their float64 arithmetic and rounds them.

Python's floats are float64, which a TPU emulates and most GPUs run slowly. So whatever a Program
computes from them alone, such as `float32(1 - beta)`, is taken out of it.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import Literal

from lazytensor.ir.op import Array


def _truncate(x: float) -> int:
    """As XLA converts to int64."""
    return 0 if math.isnan(x) else int(min(max(x, -(2**63)), 2**63 - 1))


# NumPy's division gives inf where Python's raises.
_ARITHMETIC: dict[str, Any] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": np.divide,
    "neg": operator.neg,
    "truncate": _truncate,
}


class Packing(NamedTuple):
    """Values are numbered: the Program's numbers, then the results of `steps`."""

    # A name in `_ARITHMETIC` and its operands, each the number of a value or a constant float.
    steps: list[tuple[str, tuple[int | float, ...]]]
    # One array is passed for each dtype, since each transfer has a price.
    packs: dict[np.dtype, list[int]]

    def pack(self, numbers: Sequence[Any]) -> list[np.ndarray]:
        if not self.packs:
            return []
        values = list(numbers)
        with np.errstate(all="ignore"):
            for name, operands in self.steps:
                given = [float(values[x]) if type(x) is int else x for x in operands]
                values.append(_ARITHMETIC[name](*given))
            return [np.array([values[i] for i in held], x) for x, held in self.packs.items()]

    def unpack(self, packs: Sequence[Array]) -> list[Array]:
        pairs = zip(packs, self.packs.values())
        return [
            lax.index_in_dim(x, i, keepdims=False) for x, held in pairs for i in range(len(held))
        ]


def hoist(traced: Any, count: int) -> tuple[Packing, Any]:
    """The last `count` arguments of the closed jaxpr `traced` are the Program's numbers.

    The jaxpr that is returned takes those of `Packing.unpack` in their place.
    """
    jaxpr = traced.jaxpr
    split = len(jaxpr.invars) - count
    # The variables that the host can supply, each with the number of its value.
    known = {variable: i for i, variable in enumerate(jaxpr.invars[split:])}
    steps: list[Any] = []
    remaining = []
    for equation in jaxpr.eqns:
        name, operands, results = equation.primitive.name, equation.invars, equation.outvars
        variables = [each for each in operands if type(each) is not Literal]
        if name == "convert_element_type" and results[0].aval.dtype == np.int64:
            name = "truncate"
        if not variables or not all(x in known and x.aval.dtype == np.float64 for x in variables):
            remaining.append(equation)
        elif name == "convert_element_type" and jnp.issubdtype(results[0].aval.dtype, np.floating):
            known[results[0]] = known[operands[0]]
        elif name in _ARITHMETIC and not results[0].aval.shape:
            known[results[0]] = count + len(steps)
            steps.append(
                (name, tuple(float(x.val) if type(x) is Literal else known[x] for x in operands))
            )
        else:
            remaining.append(equation)
    read = [*(each for equation in remaining for each in equation.invars), *jaxpr.outvars]
    needed: dict[np.dtype, list[Any]] = {}
    for variable in dict.fromkeys(x for x in read if type(x) is not Literal and x in known):
        needed.setdefault(variable.aval.dtype, []).append(variable)
    packs = {dtype: [known[each] for each in held] for dtype, held in needed.items()}
    arguments = [*jaxpr.invars[:split], *(each for held in needed.values() for each in held)]
    rest = jaxpr.replace(
        invars=arguments, eqns=remaining, debug_info=jaxpr.debug_info.with_unknown_names()
    )
    return Packing(steps, packs), traced.replace(jaxpr=rest)

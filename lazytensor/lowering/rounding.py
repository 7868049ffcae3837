"""Every operation rounds its own result, so that equal inputs give equal values.

XLA copies a product into each of its readers, and LLVM contracts some of the copies into an FMA,
which skips their rounding. XLA's algebra also merges neighbours, as in `x * a * b`. No option turns
either off. So arithmetic reads such a result as `result + zero`, where `zero` is a -0.0 that the
compiler cannot see. That changes no value, and it fuses. A product is contracted with this sum
instead, and `fma(a, b, -0.0)` is the rounded product in one instruction.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from lazytensor.ir.op import Array
from lazytensor.lowering import jaxprs

# These hold JAX's primitives. One that is not named is fenced on both sides, which is always right.
# They round nothing, and the compiler sees through them.
_MOVES = {
    *("broadcast_in_dim", "reshape", "squeeze", "transpose", "rev", "slice", "split", "pad"),
    *("concatenate", "stack", "unstack", "tile", "gather", "scatter", "sort", "copy"),
    *("dynamic_slice", "dynamic_update_slice", "select_n", "max", "min", "clamp", "neg"),
    *("reduce_max", "reduce_min", "reduce_window_max", "real", "imag", "complex", "conj"),
    *("convert_element_type", "reduce_precision", "stop_gradient", "sharding_constraint"),
    "name",
}
# A reader can merge with one of these only if it adds a constant.
_SUMS = {"add", "add_any", "sub", "reduce_sum", "reduce_window_sum", "cumsum", "scatter-add"}
_PRODUCTS = {"dot_general", "conv_general_dilated"}


class _Value:
    def __init__(self, array: Array, constant: bool = False, open: bool = False) -> None:
        self.array, self.constant = array, constant
        # Whether a reader could merge with the operation that made it.
        self.open = open
        self.fenced: Array = None


def evaluate(closed: Any, *arguments: Array) -> list[Array]:
    """Call a closed jaxpr on tracers, and add the fences."""
    values, constant = list(map(_Value, arguments)), partial(_Value, constant=True)
    return [x.array for x in jaxprs.interpret(closed, values, constant, _Evaluation().apply)]


class _Evaluation:
    def __init__(self) -> None:
        self._zeros: dict[np.dtype, Array] = {}

    def apply(self, equation: Any, operands: list[_Value]) -> list[_Value]:
        name, arrays = equation.primitive.name, [each.array for each in operands]
        constant = all(each.constant for each in operands)
        if name == "optimization_barrier":
            constant = is_open = False
        elif name in _PRODUCTS:
            is_open = _is_thin(equation)
        elif name in _MOVES:
            is_open = any(each.open for each in operands)
        elif name in jaxprs.BODIES or any(_is_inexact(each.aval) for each in equation.outvars):
            # The compiler would fold constants with a library of its own, which rounds otherwise.
            hidden = constant or (name == "div" and operands[0].constant)
            arrays = [self._read(x) if x.open or hidden else x.array for x in operands]
            is_open = name not in _SUMS or any(each.constant for each in operands)
            constant = False
        else:
            is_open = False
        return [_Value(each, constant, is_open) for each in self._bind(equation, arrays)]

    def _bind(self, equation: Any, arrays: list[Array]) -> Sequence[Array]:
        primitive = equation.primitive
        if primitive.name == "div" and _is_inexact(equation.outvars[0].aval):
            # XLA multiplies by the reciprocal of a constant or a broadcast, so that 41 / 41 falls
            # short of 1. A divisor that depends on `x` is neither.
            x, divisor = jnp.broadcast_arrays(*arrays)
            arrays = [x, lax.select(lax.ne(x, x), x, divisor)]
        elif primitive.name == "mul" and equation.outvars[0].aval.dtype.kind == "c":
            (a, b), (c, d) = ((lax.real(x), lax.imag(x)) for x in arrays)
            ac, bd, ad, bc = (self._fence(x * y) for x, y in ((a, c), (b, d), (a, d), (b, c)))
            return [lax.complex(ac - bd, ad + bc)]
        return jaxprs.bind(equation, arrays, _fenced_body)

    def _read(self, value: _Value) -> Array:
        """Only arithmetic reads the sum, so a result that is stored is not stored twice."""
        if value.fenced is None:
            value.fenced = self._fence(value.array)
        return value.fenced

    def _fence(self, x: Array) -> Array:
        aval = jax.typeof(x)
        if not _is_inexact(aval):
            return x
        if aval.dtype not in self._zeros:
            self._zeros[aval.dtype] = lax.optimization_barrier(-np.zeros((), aval.dtype))
        return lax.add(x, self._zeros[aval.dtype])


def _fenced_body(body: Any) -> Any:
    return jax.make_jaxpr(partial(evaluate, body))(*body.in_avals)


def _is_inexact(aval: Any) -> bool:
    return jnp.issubdtype(aval.dtype, jnp.inexact)


def _is_thin(product: Any) -> bool:
    """Whether XLA may write it as a loop, which fuses. A library's product keeps its epilogue."""
    left, right = (each.aval for each in product.invars)
    numbers = product.params["dimension_numbers"]
    if product.primitive.name != "dot_general":
        return right.size == right.shape[numbers.rhs_spec[0]]
    terms, batch = (math.prod(left.shape[axis] for axis in axes) for axes, _ in numbers)
    return terms == 1 or terms * batch in (left.size, right.size)

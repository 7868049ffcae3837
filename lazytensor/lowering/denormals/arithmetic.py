"""JAX's primitives as they would be on hardware that kept denormals.

Such hardware still moves a denormal's bits unharmed. So a rule *lifts* its operands by 2**64, which
makes them normal, computes, and *lowers* the result. Both are done on the bits. Where the lifted
result overflows, no denormal mattered, and the plain result is taken.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from lazytensor.ir.op import Array
from lazytensor.lowering import jaxprs

_SHIFT = 64
_LIFT = 2.0**_SHIFT
# A whole number near log(_LIFT): adding it to an argument of `exp` rounds nothing.
_EXP_SHIFT = 44


def _bits(x: Array) -> Array:
    return lax.bitcast_convert_type(x, np.dtype(f"uint{8 * x.dtype.itemsize}"))


def _word(value: float, dtype: Any) -> Array:
    """The bits of a constant."""
    return np.asarray(value, dtype).view(f"uint{8 * np.dtype(dtype).itemsize}")


def _tiny(x: Array) -> float:
    return float(jnp.finfo(x.dtype).tiny)


def _signed(size: Array, like: Array) -> Array:
    sign = _bits(like) & _word(-0.0, like.dtype)
    return lax.bitcast_convert_type(_bits(size) | sign, size.dtype)


class Operand:
    def __init__(self, array: Array, is_ordinary: bool = False) -> None:
        self.array = array
        self._is_ordinary = is_ordinary

    @cached_property
    def is_denormal(self) -> Array:
        x = self.array
        if self._is_ordinary:
            return jnp.zeros(x.shape, bool)
        # Zero wraps around.
        return (_bits(x) & ~_word(-0.0, x.dtype)) - 1 < _word(_tiny(x), x.dtype) - 1

    @cached_property
    def lifted(self) -> Array:
        x = self.array
        if self._is_ordinary:
            return x * _LIFT
        # Given an exponent, its bits gain a leading one, which is then subtracted.
        exponent = _word(_tiny(x) * _LIFT, x.dtype)
        whole, one = (
            lax.bitcast_convert_type(each | exponent, x.dtype)
            for each in (_bits(x), _bits(x) & _word(-0.0, x.dtype))
        )
        return jnp.where(self.is_denormal, whole - one, x * _LIFT)

    @cached_property
    def normal(self) -> Array:
        """Lifted only where it is denormal."""
        if self._is_ordinary:
            return self.array
        return jnp.where(self.is_denormal, self.lifted, self.array)


def _lowered(lifted: Array) -> Array:
    # The sum rounds to the denormals' spacing, and leaves their bits below those of `edge`.
    size, edge = lax.abs(lifted), _tiny(lifted) * _LIFT
    bits = _bits(size + edge) - _word(edge, lifted.dtype)
    bits |= _bits(lifted) & _word(-0.0, lifted.dtype)
    bits = jnp.where(size < edge, bits, _bits(lifted * (1 / _LIFT)))
    return lax.bitcast_convert_type(bits, lifted.dtype)


def _either(lifted: Array, plain: Array) -> Array:
    return jnp.where(lax.is_finite(lifted), _lowered(lifted), plain)


# A rule gets the plain primitive, and then its operands.
Plain = Callable[..., Array]


def _linear(plain: Plain, *operands: Operand) -> Array:
    lifted = (x.lifted if jnp.issubdtype(x.array.dtype, np.floating) else x.array for x in operands)
    return _either(plain(*lifted), plain(*(x.array for x in operands)))


def _times(a: Operand, b: Operand) -> Array:
    is_less = lax.abs(a.array) < lax.abs(b.array)
    lifted = jnp.where(is_less, a.lifted, b.lifted) * jnp.where(is_less, b.array, a.array)
    return _either(lifted, a.normal * b.normal)


def _over(a: Operand, b: Operand) -> Array:
    quotient = jnp.where(b.is_denormal, a.lifted, a.normal) / b.normal
    return _either(a.lifted / b.array, quotient)


def _matrix_product(plain: Plain, a: Operand, b: Operand) -> Array:
    return _either(plain(a.lifted, b.lifted) * (1 / _LIFT), plain(a.array, b.array))


def _exp(x: Array) -> Array:
    is_low = x < math.log(_tiny(x)) + 1
    power = lax.exp(jnp.where(is_low, x + _EXP_SHIFT, x))
    return jnp.where(is_low, _lowered(power * (_LIFT * math.exp(-_EXP_SHIFT))), power)


def _logistic(plain: Plain, x: Operand) -> Array:
    # This is PyTorch's formula, which gives 0 as soon as the power overflows.
    total = 1 + lax.exp(-x.array)
    # With a constant on top LLVM would branch, and it flushes a bfloat16 where branches join.
    return _lowered(jnp.minimum(total * _LIFT, _LIFT) / total)


def _erfc(plain: Plain, operand: Operand) -> Array:
    x = operand.array
    step = 0.5 / (x * x)
    series = 1 - step * (1 - 3 * step * (1 - 5 * step * (1 - 7 * step * (1 - 9 * step))))
    factor = series / x * (_LIFT * math.exp(-_EXP_SHIFT) / math.sqrt(math.pi))
    tail = _lowered(lax.exp(_EXP_SHIFT - x * x) * factor)
    return jnp.where(x > math.sqrt(-math.log(_tiny(x)) - 5), tail, plain(x))


def _log(x: Operand) -> Array:
    result = lax.log(x.normal)
    return jnp.where(x.is_denormal, result - math.log(_LIFT), result)


def _root(exponent: float, plain: Plain, x: Operand) -> Array:
    result = plain(x.normal)
    return jnp.where(x.is_denormal, result * _LIFT**-exponent, result)


def _power(plain: Plain, x: Operand, exponent: Operand) -> Array:
    """Near the denormals it is the square of the power with half the exponent."""
    y, size = exponent.array.astype(x.array.dtype), lax.abs(x.normal)
    is_low = (y * lax.log(size) < math.log(_tiny(y)) + 1) & (size > 0) & lax.is_finite(size)
    is_halved = (x.is_denormal | is_low) & lax.is_finite(y)
    result = lax.pow(jnp.where(is_halved, size, x.normal), jnp.where(is_halved, y / 2, y))
    half = Operand(jnp.where(x.is_denormal, result * lax.exp2(y * (-_SHIFT / 2)), result), True)
    square, is_negative = _times(half, half), x.normal < 0
    square = jnp.where(
        is_negative & (lax.abs(lax.rem(y, 2 * jnp.ones_like(y))) == 1), -square, square
    )
    return jnp.where(
        is_halved, jnp.where(is_negative & (y != lax.floor(y)), np.nan, square), result
    )


def _product(total: Any, plain: Plain, x: Operand) -> Array:
    """What underflows is found again from the sum of the logarithms."""
    result = plain(x.normal)
    logs = plain(_log(_size(x)), primitive=total)
    has_denormal = plain(x.is_denormal.astype(result.dtype), primitive=total) > 0
    is_lost = (lax.abs(result) < _tiny(result)) | has_denormal
    return jnp.where(is_lost, _signed(_exp(logs), result), result)


def _size(operand: Operand) -> Operand:
    x = operand.array
    return Operand(lax.bitcast_convert_type(_bits(x) & ~_word(-0.0, x.dtype), x.dtype))


def _negated(x: Array) -> Array:
    return lax.bitcast_convert_type(_bits(x) ^ _word(-0.0, x.dtype), x.dtype)


def _compare(plain: Plain, a: Operand, b: Operand) -> Array:
    return jnp.where(lax.abs(a.array) < 1, plain(a.lifted, b.lifted), plain(a.array, b.array))


def _angle(plain: Plain, a: Operand, b: Operand) -> Array:
    are_small = (lax.abs(a.array) < 1) & (lax.abs(b.array) < 1)
    return plain(*(jnp.where(are_small, x.lifted, x.array) for x in (a, b)))


def raised(number: Array, dtype: Any) -> Array:
    """A float64 `number` as `dtype`, with the least normal value in place of a denormal."""
    limits = jnp.finfo(dtype)
    size, least = lax.abs(number), float(limits.tiny)
    is_denormal = (size > float(limits.smallest_subnormal) / 2) & (size < least)
    return jnp.where(is_denormal, lax.sign(number) * least, number).astype(dtype)


def _converted(x: Array, dtype: Any) -> Array:
    if x.dtype == dtype:
        return x
    if x.dtype == jnp.bfloat16:
        wide = lax.bitcast_convert_type(_bits(x).astype(np.uint32) << 16, np.float32)
        return _converted(wide, dtype)
    if dtype == jnp.bfloat16:
        x = _converted(x, np.float32)
        # To the nearest, and at a tie to the even.
        rounded = ((_bits(x) + 0x7FFF + ((_bits(x) >> 16) & 1)) >> 16).astype(np.uint16)
        return lax.bitcast_convert_type(jnp.where(x != x, _word(np.nan, dtype), rounded), dtype)
    if dtype == np.float64:
        operand = Operand(x)
        wide = operand.normal.astype(dtype)
        return jnp.where(operand.is_denormal, wide * (1 / _LIFT), wide)
    return _either((x * _LIFT).astype(dtype), x.astype(dtype))


SUMS = {"add", "add_any", "sub"}
EXTREMES = {"max", "min"}
COMPARISONS = {"eq", "ne", "lt", "le", "gt", "ge"}
# At a denormal each of these is that denormal.
IDENTITIES = {"log1p", "expm1", "tanh", "sin", "tan", "sinh", "asin", "atan", "asinh", "atanh"}
RULES: dict[str, Callable[..., Array]] = {
    **dict.fromkeys((*SUMS, *EXTREMES, "clamp", "rem", "cumsum", "scatter-add"), _linear),
    **dict.fromkeys(("reduce_sum", "reduce_max", "reduce_min", "reduce_window_sum"), _linear),
    **dict.fromkeys(COMPARISONS, _compare),
    **dict.fromkeys(IDENTITIES, lambda plain, x: jnp.where(x.is_denormal, x.array, plain(x.array))),
    "abs": lambda plain, x: _size(x).array,
    "neg": lambda plain, x: _negated(x.array),
    **dict.fromkeys(("sign", "floor", "ceil"), lambda plain, x: plain(x.normal)),
    "atan2": _angle,
    "lgamma": lambda plain, x: jnp.where(x.is_denormal, -_log(_size(x)), plain(x.array)),
    "digamma": lambda plain, x: jnp.where(x.is_denormal, -_LIFT / x.lifted, plain(x.array)),
    "mul": lambda plain, a, b: _times(a, b),
    "square": lambda plain, x: _times(x, x),
    "div": lambda plain, a, b: _over(a, b),
    "dot_general": _matrix_product,
    "reduce_prod": partial(_product, lax.reduce_sum_p),
    "cumprod": partial(_product, lax.cumsum_p),
    "exp": lambda plain, x: _exp(x.array),
    "logistic": _logistic,
    "erfc": _erfc,
    "log": lambda plain, x: _log(x),
    "sqrt": partial(_root, 0.5),
    "rsqrt": partial(_root, -0.5),
    "pow": _power,
    # `opaque`: the rules hide their results from XLA's algebra anyway.
    "reduce_precision": lambda plain, x: x.array,
}


def apply(equation: Any, operands: list[Operand]) -> Array:
    """The result of a primitive that is in `RULES`, or of a conversion between floats."""
    name, dtype = equation.primitive.name, equation.outvars[0].aval.dtype
    if name == "convert_element_type":
        return _converted(operands[0].array, dtype)
    changes = {}
    if any(x.array.dtype == jnp.bfloat16 for x in operands):
        operands = [
            Operand(_converted(x.array, np.float32)) if x.array.dtype == jnp.bfloat16 else x
            for x in operands
        ]
        changes = {"preferred_element_type": None} if name == "dot_general" else {}

    def plain(*arrays: Array, primitive: Any = None) -> Array:
        if primitive is None:
            return jaxprs.bind(equation, arrays, **changes)[0]
        if primitive is lax.reduce_sum_p:
            return lax.reduce_sum(arrays[0], equation.params["axes"])
        return primitive.bind(*arrays, **equation.params)

    result = RULES[name](plain, *operands)
    return jnp.broadcast_to(_converted(result, dtype), equation.outvars[0].aval.shape)

"""Comparisons and other elementwise questions."""

from __future__ import annotations

import math
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.op import Array, Namespace, Number, Operand, Trait
from lazytensor.ir.promotion import Promotion, to_bool
from lazytensor.ops.definition import MUTABLE, PUBLIC, pointwise
from lazytensor.ops.requirements import only

_EQUALITY: dict[str, Any] = {"forms": MUTABLE, "traits": Trait.COMPARES, "differentiable": False}
_EQUALITY["accepts"] = dtypes.STORABLE
_ORDER = _EQUALITY | {"accepts": dtypes.REAL}
_PREDICATE: dict[str, Any] = {"forms": PUBLIC, "differentiable": False}


@pointwise(to_bool, **_EQUALITY)
def eq(xp: Namespace, x: Operand, other: Operand) -> Array:
    """True where `input == other`."""
    return x == other


@pointwise(to_bool, aliases=["not_equal"], **_EQUALITY)
def ne(xp: Namespace, x: Operand, other: Operand) -> Array:
    """True where `input != other`."""
    return x != other


@pointwise(to_bool, aliases=["less"], **_ORDER)
def lt(xp: Namespace, x: Operand, other: Operand) -> Array:
    """True where `input < other`."""
    return x < other


@pointwise(to_bool, aliases=["less_equal"], **_ORDER)
def le(xp: Namespace, x: Operand, other: Operand) -> Array:
    """True where `input <= other`."""
    return x <= other


@pointwise(to_bool, aliases=["greater"], **_ORDER)
def gt(xp: Namespace, x: Operand, other: Operand) -> Array:
    """True where `input > other`."""
    return x > other


@pointwise(to_bool, aliases=["greater_equal"], **_ORDER)
def ge(xp: Namespace, x: Operand, other: Operand) -> Array:
    """True where `input >= other`."""
    return x >= other


@pointwise(to_bool, **_PREDICATE, accepts=dtypes.STORABLE)
def isnan(xp: Namespace, x: Array) -> Array:
    """True where an element is NaN."""
    return xp.isnan(x)


@pointwise(to_bool, **_PREDICATE)
def isinf(xp: Namespace, x: Array) -> Array:
    """True where an element is an infinity of either sign."""
    return xp.isinf(x)


@pointwise(to_bool, **_PREDICATE)
def isfinite(xp: Namespace, x: Array) -> Array:
    """True where an element is neither infinite nor NaN."""
    return xp.isfinite(x)


@pointwise(to_bool, shape=only(dtypes.REAL), **_PREDICATE)
def isposinf(xp: Namespace, x: Array) -> Array:
    """True where an element is `inf`."""
    return x == math.inf


@pointwise(to_bool, shape=only(dtypes.REAL), **_PREDICATE)
def isneginf(xp: Namespace, x: Array) -> Array:
    """True where an element is `-inf`."""
    return x == -math.inf


@pointwise(to_bool, **_PREDICATE)
def isreal(xp: Namespace, x: Array) -> Array:
    """True where an element has no imaginary part."""
    return xp.imag(x) == 0


@pointwise(to_bool, accepts=dtypes.REAL, **_PREDICATE)
def signbit(xp: Namespace, x: Array) -> Array:
    """True where an element's sign bit is set, as it is for -0.0."""
    return xp.signbit(x)


@pointwise(Promotion(strict=True, bool_result=True), **_PREDICATE)
def isclose(
    xp: Namespace,
    x: Array,
    other: Array,
    rtol: Number = 1e-5,
    atol: Number = 1e-8,
    equal_nan: bool = False,
) -> Array:
    """True where `abs(input - other) <= atol + rtol * abs(other)`."""
    same = x == other
    if equal_nan:
        same = same | (xp.isnan(x) & xp.isnan(other))
    if not dtypes.of(x).is_inexact:
        x, other = xp.cast(x, dtypes.float32), xp.cast(other, dtypes.float32)
    error = xp.abs(x - other)
    allowed = xp.cast(atol, error.dtype) + xp.cast(rtol, error.dtype) * xp.abs(other)
    return same | (xp.isfinite(error) & (error <= allowed))


@isclose.validate
def _(rtol: Any, atol: Any) -> None:
    for name, value in (("rtol", rtol), ("atol", atol)):
        require(value >= 0, f"{name} must be greater than or equal to zero, but got {value}")

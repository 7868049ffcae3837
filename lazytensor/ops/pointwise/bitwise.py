"""Logical and bitwise ops, and shifts."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.ir.intervals import Interval
from lazytensor.ir.promotion import selection, to_bool
from lazytensor.ops.definition import MUTABLE, Array, Namespace, Operand, pointwise

_LOGICAL: dict[str, Any] = {"forms": MUTABLE, "differentiable": False}
_BITWISE = _LOGICAL | {"accepts": dtypes.BOOL | dtypes.INTEGER}
_SHIFT = _LOGICAL | {"accepts": dtypes.INTEGER}


@pointwise(to_bool, **_LOGICAL)
def logical_not(xp: Namespace, x: Array) -> Array:
    """True where the input is zero."""
    return x == 0


@pointwise(to_bool, **_LOGICAL)
def logical_and(xp: Namespace, x: Array, other: Array) -> Array:
    """True where both operands are nonzero."""
    return xp.cast(x, dtypes.bool_) & xp.cast(other, dtypes.bool_)


@pointwise(to_bool, **_LOGICAL)
def logical_or(xp: Namespace, x: Array, other: Array) -> Array:
    """True where either operand is nonzero."""
    return xp.cast(x, dtypes.bool_) | xp.cast(other, dtypes.bool_)


@pointwise(to_bool, **_LOGICAL)
def logical_xor(xp: Namespace, x: Array, other: Array) -> Array:
    """True where exactly one operand is nonzero."""
    return xp.cast(x, dtypes.bool_) ^ xp.cast(other, dtypes.bool_)


@pointwise(selection, **_BITWISE)
def bitwise_not(xp: Namespace, x: Array) -> Array:
    """`~input`, for integers or bools."""
    return ~x


@pointwise(selection, **_BITWISE)
def bitwise_and(xp: Namespace, x: Operand, other: Operand) -> Array:
    """`input & other`, for integers or bools."""
    return x & other


@bitwise_and.interval
def _(x: Interval, other: Interval) -> Interval | None:
    limits = [each.high for each in (x, other) if each.low >= 0]
    return Interval(0, min(limits)) if limits else None


@pointwise(selection, **_BITWISE)
def bitwise_or(xp: Namespace, x: Operand, other: Operand) -> Array:
    """`input | other`, for integers or bools."""
    return x | other


@pointwise(selection, **_BITWISE)
def bitwise_xor(xp: Namespace, x: Operand, other: Operand) -> Array:
    """`input ^ other`, for integers or bools."""
    return x ^ other


# XLA, NumPy and PyTorch agree that a negative or too large count shifts every bit out.
@pointwise(selection, **_SHIFT)
def bitwise_left_shift(xp: Namespace, x: Operand, other: Operand) -> Array:
    """`input << other`, for integers."""
    return xp.left_shift(x, other)


@pointwise(selection, **_SHIFT)
def bitwise_right_shift(xp: Namespace, x: Operand, other: Operand) -> Array:
    """`input >> other`, for integers. A signed one keeps its sign."""
    return xp.right_shift(x, other)

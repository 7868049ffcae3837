"""Keeping values between bounds."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.intervals import Interval
from lazytensor.ir.promotion import arithmetic
from lazytensor.ops.basics import check_fits
from lazytensor.ops.definition import MUTABLE, Array, Namespace, Operand, Value, pointwise
from lazytensor.ops.pointwise.where import where


@pointwise(arithmetic, accepts=dtypes.REAL, forms=MUTABLE, aliases=["clip"])
def clamp(xp: Namespace, x: Array, min: Operand | None = None, max: Operand | None = None) -> Array:
    """Each element raised to at least `min`, then lowered to at most `max`."""
    x = x if min is None else xp.maximum(x, min)
    return x if max is None else xp.minimum(x, max)


@pointwise(arithmetic, accepts=dtypes.REAL)
def clamp_min(xp: Namespace, x: Array, min: Operand) -> Array:
    """Each element raised to at least `min`."""
    return xp.maximum(x, min)


@pointwise(arithmetic, accepts=dtypes.REAL)
def clamp_max(xp: Namespace, x: Array, max: Operand) -> Array:
    """Each element lowered to at most `max`."""
    return xp.minimum(x, max)


@clamp.interval
def _(x: Interval, min: Interval | None, max: Interval | None) -> Interval:
    x = x.at_least(min) if min else x
    return x.at_most(max) if max else x


clamp_min.interval(lambda x, min: x.at_least(min))
clamp_max.interval(lambda x, max: x.at_most(max))


def _check_bounds(x: Any, *bounds: Any) -> None:
    """A bound must fit the dtype of `x`, unless it promotes `x` to a wider kind."""
    kinds = [dtypes.OF_NUMBER.get(type(bound), x.dtype).kind for bound in bounds]
    if all(kind <= x.dtype.kind for kind in kinds):
        for bound in bounds:
            check_fits(bound, x.dtype)


@clamp.validate
def _(x: Any, min: Any, max: Any) -> None:
    require(min is not None or max is not None, "at least one of 'min' or 'max' must not be None")
    _check_bounds(x, min, max)


clamp_min.validate(lambda x, min: _check_bounds(x, min))
clamp_max.validate(lambda x, max: _check_bounds(x, max))


def _within(grad: Value, x: Value, min: Value, max: Value) -> Value:
    if min is None or max is None:
        return where(x <= max if min is None else min <= x, grad, 0)
    return where((min <= x) & (x <= max), grad, 0)


def _to_min(grad: Value, x: Value, min: Value, max: Value) -> Value:
    return where(x < min if max is None else (x < min) & (min < max), grad, 0)


def _to_max(grad: Value, x: Value, min: Value, max: Value) -> Value:
    return where(x > max if min is None else (x > max) | (max < min), grad, 0)


clamp.gradient("x")(_within)
clamp.gradient("min")(_to_min)
clamp.gradient("max")(_to_max)
clamp_min.gradient("x")(lambda grad, x, min: _within(grad, x, min, None))
clamp_min.gradient("min")(lambda grad, x, min: _to_min(grad, x, min, None))
clamp_max.gradient("x")(lambda grad, x, max: _within(grad, x, None, max))
clamp_max.gradient("max")(lambda grad, x, max: _to_max(grad, x, None, max))

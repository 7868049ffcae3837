"""Keeping values between bounds."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import arithmetic
from lazytensor.ops.basics import check_fits
from lazytensor.ops.definition import (
    MUTABLE,
    Array,
    Definition,
    Namespace,
    Operand,
    Value,
    pointwise,
)
from lazytensor.ops.pointwise.where import shared, where
from lazytensor.releases import since


@pointwise(arithmetic, accepts=dtypes.REAL, forms=MUTABLE, aliases=["clip"])
def clamp(xp: Namespace, x: Array, min: Operand | None = None, max: Operand | None = None) -> Array:
    x = x if min is None else xp.maximum(x, min)
    return x if max is None else xp.minimum(x, max)


@pointwise(arithmetic, accepts=dtypes.REAL)
def clamp_min(xp: Namespace, x: Array, min: Operand) -> Array:
    return xp.maximum(x, min)


@pointwise(arithmetic, accepts=dtypes.REAL)
def clamp_max(xp: Namespace, x: Array, max: Operand) -> Array:
    return xp.minimum(x, max)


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


def saturate_bounds(op: Definition, lower: int | None = None, upper: int | None = None) -> None:
    """A bound that no integer of the dtype reaches has no effect. The options are positions."""

    def redirect(given: Sequence[Any]) -> tuple[Definition, Sequence[Any]]:
        dtype = getattr(given[0], "dtype", None) if given and since(2, 15) else None
        if dtype not in dtypes.INTEGER or float in map(type, given):
            return op, given
        limits, arguments = np.iinfo(dtype.numpy), list(given)
        for position, bound in enumerate(given):
            if type(bound) is int and position == lower:
                arguments[position] = max(bound, limits.min)
            elif type(bound) is int and position == upper:
                if bound < limits.min:
                    raise RuntimeError(f"{op.name}: {dtype.name} cannot hold the bound {bound}")
                arguments[position] = min(bound, limits.max)
        return op, arguments

    op.redirect = redirect


saturate_bounds(clamp, lower=1, upper=2)
saturate_bounds(clamp_min, lower=1)
saturate_bounds(clamp_max, upper=1)


def _within(grad: Value, x: Value, min: Value, max: Value) -> Value:
    """The gradient of `x`. At a bound, torch 2.13 passes all of it. Later releases pass none if
    the bound is a number, and half if it is a tensor."""
    bounds = [bound for bound in (min, max) if bound is not None]
    if since(2, 14) and not all(isinstance(bound, int | float) for bound in bounds):
        if min is None:
            return shared(grad, x == max, x > max)
        if max is None:
            return shared(grad, x == min, x < min)
        return shared(grad, ((x == min) | (x == max)) & (min < max), (x < min) | (x > max))
    below = operator.lt if since(2, 14) else operator.le
    if min is None or max is None:
        return where(below(x, max) if min is None else below(min, x), grad, 0)
    return where(below(min, x) & below(x, max), grad, 0)


def _to_min(grad: Value, x: Value, min: Value, max: Value) -> Value:
    if not since(2, 14):
        return where(x < min if max is None else (x < min) & (min < max), grad, 0)
    if max is None:
        return shared(grad, x == min, x > min)
    return shared(grad, x == min, ~((x < min) & (min <= max) | (x == min) & (min < max)))


def _to_max(grad: Value, x: Value, min: Value, max: Value) -> Value:
    if not since(2, 14):
        return where(x > max if min is None else (x > max) | (max < min), grad, 0)
    if min is None:
        return shared(grad, x == max, x < max)
    tied = (x == max) & (min < max)
    return shared(grad, tied, ~((x > max) | (max < min) | tied))


clamp.gradient("x")(_within)
clamp.gradient("min")(_to_min)
clamp.gradient("max")(_to_max)
clamp_min.gradient("x")(lambda grad, x, min: _within(grad, x, min, None))
clamp_min.gradient("min")(lambda grad, x, min: _to_min(grad, x, min, None))
clamp_max.gradient("x")(lambda grad, x, max: _within(grad, x, None, max))
clamp_max.gradient("max")(lambda grad, x, max: _to_max(grad, x, None, max))

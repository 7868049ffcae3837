"""Choosing between values, element by element."""

from __future__ import annotations

import math
from typing import Any

import ml_dtypes

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.node import Node
from lazytensor.ir.op import Array, Mask, Namespace, Operand, Scalar, Trait
from lazytensor.ir.promotion import arithmetic, same_dtype, selection
from lazytensor.ir.shapes import broadcast
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.basics import check_fits
from lazytensor.ops.definition import MUTABLE, PUBLIC, Form, Value, pointwise
from lazytensor.ops.requirements import only


def _where_shape(condition: TensorType, x: TensorType, other: TensorType) -> Shape:
    require(
        condition.dtype in (dtypes.bool_, dtypes.uint8),
        f"expected the condition to be a bool tensor, but got {condition.dtype.name}",
    )
    return broadcast(condition, x, other)


@pointwise(
    selection, shape=_where_shape, forms=Form.NONE, traits=Trait.EXACT_OUT, accepts=dtypes.STORABLE
)
def where(xp: Namespace, condition: Mask, x: Operand, other: Operand) -> Array:
    return xp.where(condition, x, other)


where.interval(lambda x, other: x | other)
where.gradient("x")(lambda grad, condition: where(condition, grad, 0))
where.gradient("other")(lambda grad, condition: where(condition, 0, grad))


def _masked_shape(x: TensorType, mask: TensorType, value: TensorType) -> Shape:
    require(mask.dtype is dtypes.bool_, f"the mask must be bool, but got {mask.dtype.name}")
    return broadcast(x, mask)


@pointwise(selection, shape=_masked_shape, forms=MUTABLE, traits=Trait.CONTIGUOUS)
def masked_fill(xp: Namespace, x: Array, mask: Mask, value: Scalar) -> Array:
    """A copy with `value` wherever `mask` is true."""
    return xp.where(mask, value, x)


@masked_fill.validate
def _(x: Any, value: Any) -> None:
    if isinstance(value, Node) and value.dtype.is_complex:
        fits = x.dtype.is_complex or x.dtype is dtypes.bool_
        require(fits, f"a complex value cannot be converted to type {x.dtype.name}")
    check_fits(value, x.dtype)


masked_fill.interval(lambda x, value: x | value)
masked_fill.gradient("x")(lambda grad, mask: where(mask, 0, grad))
masked_fill.gradient("value")(lambda grad, mask: where(mask, grad, 0))


@pointwise(arithmetic, shape=only(dtypes.REAL), forms=PUBLIC | Form.FOREACH)
def maximum(xp: Namespace, x: Operand, other: Operand) -> Array:
    """The larger of each pair of elements, or NaN if either is NaN."""
    return xp.maximum(x, other)


@pointwise(arithmetic, shape=only(dtypes.REAL), forms=PUBLIC | Form.FOREACH)
def minimum(xp: Namespace, x: Operand, other: Operand) -> Array:
    """The smaller of each pair of elements, or NaN if either is NaN."""
    return xp.minimum(x, other)


def shared(grad: Value, tied: Value, lost: Value) -> Value:
    return where(lost, 0, where(tied, grad / 2, grad))


maximum.interval(lambda x, other: x.at_least(other))
minimum.interval(lambda x, other: x.at_most(other))
maximum.gradient("x")(lambda grad, x, other: shared(grad, x == other, x < other))
maximum.gradient("other")(lambda grad, x, other: shared(grad, x == other, x > other))
minimum.gradient("x")(lambda grad, x, other: shared(grad, x == other, x > other))
minimum.gradient("other")(lambda grad, x, other: shared(grad, x == other, x < other))


@pointwise(arithmetic, shape=only(dtypes.REAL), forms=PUBLIC)
def fmax(xp: Namespace, x: Array, other: Array) -> Array:
    """The larger of each pair of elements. A NaN loses to a number."""
    return xp.fmax(x, other)


@pointwise(arithmetic, shape=only(dtypes.REAL), forms=PUBLIC)
def fmin(xp: Namespace, x: Array, other: Array) -> Array:
    """The smaller of each pair of elements. A NaN loses to a number."""
    return xp.fmin(x, other)


def _to_winner(grad: Value, wins: Value) -> Value:
    return where(wins, grad, 0), where(wins, 0, grad)


fmax.gradient("x", "other")(lambda grad, x, other: _to_winner(grad, (x >= other) | other.isnan()))
fmin.gradient("x", "other")(lambda grad, x, other: _to_winner(grad, (x <= other) | other.isnan()))


@pointwise(selection, forms=MUTABLE, traits=Trait.EXACT_OUT)
def nan_to_num(
    xp: Namespace,
    x: Array,
    nan: Scalar | None = None,
    posinf: Scalar | None = None,
    neginf: Scalar | None = None,
) -> Array:
    """Replace NaN and the infinities, by default with 0 and the dtype's finite extremes."""
    if not dtypes.of(x).is_inexact:
        return x
    limit = float(ml_dtypes.finfo(x.dtype).max)

    def replace(part: Array) -> Array:
        tests = (xp.isnan(part), part == math.inf, part == -math.inf)
        for found, given, default in zip(tests, (nan, posinf, neginf), (0, limit, -limit)):
            value = xp.asarray(default, part.dtype) if given is None else xp.cast(given, part.dtype)
            part = xp.where(found, value, part)
        return part

    if dtypes.of(x).is_complex:
        return xp.make_complex(replace(xp.real(x)), replace(xp.imag(x)))
    return replace(x)


nan_to_num.gradient(lambda grad, x: grad * x.isfinite())


@pointwise(
    same_dtype,
    shape=only(dtypes.REAL, NotImplementedError),
    forms=MUTABLE,
    differentiable=False,
    traits=Trait.EXACT_OUT,
)
def heaviside(xp: Namespace, x: Array, values: Array) -> Array:
    """0 where the input is negative, 1 where it is positive, and `values` where it is zero."""
    return xp.where(x == 0, values, xp.cast(x > 0, x.dtype))

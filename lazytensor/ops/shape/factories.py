"""Ops that make a tensor from numbers alone."""

from __future__ import annotations

import math
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ir import intervals
from lazytensor.ir.shapes import check_sizes
from lazytensor.ir.types import Shape
from lazytensor.ops.basics import check_fits
from lazytensor.ops.definition import Array, Namespace, Number, Rewrite, op
from lazytensor.ops.requirements import NUMERIC, ORDERED, require_implemented
from lazytensor.runtime.plan.bounded.values import plain


@op(shape=lambda length, start, step, dtype: (length,), aten=False, differentiable=False)
def arange(xp: Namespace, length: int, start: Number, step: Number, dtype: DType) -> Array:
    return xp.cast(start + step * xp.arange(length, dtype=step.dtype), dtype)


arange.interval(lambda length, start, step: start + step * intervals.below(length))


@arange.padding
def _(step: Rewrite) -> Any:
    dims, (step.args["length"],) = step.wanted_shape()
    return step.run([plain(dims[0])])


def arange_arguments(
    start: Any, end: Any, step: Any, dtype: DType | None, default_float: DType
) -> tuple[int, float, float, DType]:
    """The arguments of the op `arange`, from PyTorch's as Python numbers. Raises Refusal."""
    given = (start, end, step)
    require(not any(isinstance(x, complex) for x in given), f"{given} must all be real")
    whole = all(isinstance(x, int) for x in given)
    dtype = dtype or (dtypes.int64 if whole else default_float)
    require_implemented(dtype, ORDERED)
    require(step > 0 or step < 0, f"step must be nonzero, but it is {step}")
    require(math.isfinite(start) and math.isfinite(end), f"unsupported range: {start} -> {end}")
    require(
        end >= start if step > 0 else end <= start,
        f"upper bound and lower bound inconsistent with step sign: {start} -> {end} by {step}",
    )
    length = -((start - end) // step) if whole else (end - start) / step
    if dtype is dtypes.int64 and not whole:
        require(int(step), f"step must be nonzero, but {step} is 0 as an int64", ValueError)
        length = -((int(start) - int(end)) // int(step))
    require(length < 2**63, f"invalid size for {start} -> {end} by {step}, possible overflow?")
    kind = float if dtype.is_inexact else int
    return math.ceil(length), kind(start), kind(step), dtype


def spacing_dtype(start: Any, end: Any, dtype: DType | None, default_float: DType) -> DType:
    """The dtype of `linspace` and `logspace`. The ends are numbers, or have a `dtype` of ours."""
    return dtype or (default_float.to_complex() if _any_complex(start, end) else default_float)


def _any_complex(*ends: Any) -> bool:
    found = [getattr(end, "dtype", None) for end in ends if not isinstance(end, int | float)]
    return any(not isinstance(dtype, DType) or dtype.is_complex for dtype in found)


def _spaced_shape(start: Any, end: Any, steps: int, *rest: Any) -> Shape:
    dtype = rest[-1]
    require_implemented(dtype, dtypes.ALL if steps in (0, 1) else NUMERIC)
    require(
        dtype.is_complex or not _any_complex(start, end),
        f"the ends are complex, so the dtype cannot be {dtype.name}",
    )
    return check_sizes((steps,))


def _spaced(xp: Namespace, start: Array, end: Array, steps: int, dtype: DType) -> Array:
    """Counting from the nearer end makes both ends exact."""
    start, end = xp.cast(start, dtype), xp.cast(end, dtype)
    if steps == 1:
        return xp.reshape(start, (1,))
    count, (steps,) = xp.arange(steps, dtype=dtype.to_real().numpy), xp.true_shape((steps,))
    last = xp.asarray(steps - 1, count.dtype)
    step = (end - start) / last
    return xp.where(count < steps // 2, start + step * count, end - step * (last - count))


@op(shape=_spaced_shape, differentiable=False)
def linspace(xp: Namespace, start: Number, end: Number, steps: int, dtype: DType) -> Array:
    compute = dtypes.widened(dtype) if dtype.is_inexact else dtypes.float64
    return xp.cast(_spaced(xp, xp.cast(start, dtype), xp.cast(end, dtype), steps, compute), dtype)


@linspace.validate
def _(start: Any, end: Any, dtype: DType) -> None:
    check_fits(start, dtype)
    check_fits(end, dtype)


@op(
    shape=_spaced_shape,
    differentiable=False,
    lowers=lambda platform, dtype: platform != "tpu" or not dtype.is_complex,
)
def logspace(
    xp: Namespace, start: Number, end: Number, steps: int, base: Number, dtype: DType
) -> Array:
    compute = dtypes.complex128 if dtype.is_complex else dtypes.float64
    if steps > 1:
        start, end = xp.cast(start, dtype), xp.cast(end, dtype)
    powers = xp.power(xp.cast(base, compute), _spaced(xp, start, end, steps, compute))
    return xp.cast(powers, dtype)


@linspace.padding
@logspace.padding
def _(step: Rewrite) -> Any:
    dims, (step.args["steps"],) = step.wanted_shape()
    return step.run([plain(dims[0])], within=[plain(dims[0])])


@op(shape=lambda n, m, dtype: check_sizes((n, n if m is None else m)), differentiable=False)
def eye(xp: Namespace, n: int, m: int | None = None, dtype: DType = dtypes.float32) -> Array:
    return xp.eye(n, m, dtype=dtype.numpy)


@eye.padding
def _(step: Rewrite) -> Any:
    dims, (step.args["n"], step.args["m"]) = step.wanted_shape()
    return step.run(list(map(plain, dims)))


def _pairs_in_rows(
    xp: Namespace, firsts: list[int], ends: list[int], row: int, col: int, dtype: DType
) -> Array:
    """The positions from column `firsts[i]` up to `ends[i]` in each row i."""
    check_sizes((row, col))
    require_implemented(dtype, frozenset({dtypes.int32, dtypes.int64}))
    total = sum(ends) - sum(firsts)
    if not total:
        return xp.zeros((2, 0), dtype.numpy)
    last = xp.asarray(ends, dtype.numpy)
    passed = xp.cumsum(last - xp.asarray(firsts, dtype.numpy))
    count = xp.arange(total, dtype=dtype.numpy)
    rows = xp.searchsorted(passed, count, side="right")
    return xp.cast(xp.stack([rows, count + (last - passed)[rows]]), dtype)


@op(differentiable=False)
def tril_indices(
    xp: Namespace, row: int, col: int, offset: int = 0, dtype: DType = dtypes.int64
) -> Array:
    ends = [min(max(i + offset + 1, 0), col) for i in range(row)]
    return _pairs_in_rows(xp, [0] * row, ends, row, col, dtype)


@op(differentiable=False)
def triu_indices(
    xp: Namespace, row: int, col: int, offset: int = 0, dtype: DType = dtypes.int64
) -> Array:
    firsts = [min(max(i + offset, 0), col) for i in range(row)]
    return _pairs_in_rows(xp, firsts, [col] * row, row, col, dtype)

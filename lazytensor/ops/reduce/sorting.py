"""Sorting, and the statistics that are read off a sorted order."""

from __future__ import annotations

import math
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir import intervals
from lazytensor.ir.promotion import arithmetic
from lazytensor.ir.shapes import wrap_dim
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import PUBLIC, Array, Definition, Namespace, Rewrite, Trait, op
from lazytensor.ops.padding_rules import beside_dim, extreme, filled_along
from lazytensor.ops.pointwise.arithmetic import lerp
from lazytensor.ops.reduce import minmax
from lazytensor.ops.reduce.sums import padded_reduction, reduced_shape
from lazytensor.ops.requirements import ORDERED, require_supported
from lazytensor.ops.shape.strided import flattened
from lazytensor.runtime.plan.bounded.rewrite import FOLLOWS
from lazytensor.runtime.plan.bounded.values import bound_of

_SELECTS: dict[str, Any] = {"promote": arithmetic, "results": minmax.VALUES_AND_INDICES}


def along(xp: Namespace, x: Array, dim: int) -> tuple[Array, int]:
    """`x` with at least one axis, and the axis that `dim` names."""
    return xp.atleast_1d(x), wrap_dim(dim, x.ndim)


def _selected(xp: Namespace, x: Array, indices: Array, axis: int, shape: Shape) -> Any:
    return xp.reshape(xp.take_along_axis(x, indices, axis), shape), xp.reshape(indices, shape)


@op(forms=PUBLIC, traits=Trait.EXACT_OUT | Trait.KEEPS_STRIDES | Trait.RELAYS_SIZES, **_SELECTS)
def sort(
    xp: Namespace, x: Array, dim: int = -1, descending: bool = False, stable: bool | None = None
) -> Any:
    """The values in order along `dim`, and their indices. The sort is always stable."""
    require_supported(dtypes.of(x), dtypes.REAL)
    rows, axis = along(xp, x, dim)
    return _selected(xp, rows, xp.sorting_order(rows, axis, descending), axis, x.shape)


@op(forms=PUBLIC, traits=Trait.EXACT_OUT | Trait.RELAYS_SIZES, **_SELECTS)
def topk(
    xp: Namespace, x: Array, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> Any:
    """The `k` largest or smallest values along `dim`, and their indices."""
    require_supported(dtypes.of(x), ORDERED)
    rows, axis = along(xp, x, dim)
    size = rows.shape[axis]
    require(0 <= k <= size, f"selected index k={k} is out of range for size {size}")
    indices = xp.top_positions(rows, k if x.ndim else 1, axis, largest)
    return _selected(xp, rows, indices, axis, indices.shape if x.ndim else ())


def _last(step: Rewrite, is_falling: Any = False) -> Any:
    """A value that sorts behind all others."""
    dtype = step["x"].type.dtype
    return math.nan if dtype.is_inexact and not is_falling else extreme(dtype, not is_falling)


def _ranking_padding(step: Rewrite) -> Any:
    return padded_reduction(step, _last(step), finds=True, counts=True)


@sort.padding
@topk.padding
def _(step: Rewrite) -> Any:
    """Both are stable, so padding that ties with true elements stays behind them."""
    is_falling = step.args.get("descending") or step.args.get("largest")
    dims = filled_along(step, _last(step, is_falling), "x")
    if "k" in step.args:
        axis = wrap_dim(step["dim"], len(dims))
        if count := step.wanted(axis):
            step.args["k"] = min(bound_of(count), step["x"].type.shape[axis])
        dims[axis] = count and FOLLOWS
    return step.run(dims, dims)


@op(accepts=ORDERED, forms=PUBLIC, traits=Trait.EXACT_OUT | Trait.MOVES_ELEMENTS, **_SELECTS)
def kthvalue(xp: Namespace, x: Array, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    """The `k`-th smallest value along `dim`, counted from 1, and its index."""
    shape = minmax.chosen_shape(x, dim, keepdim)
    rows, axis = along(xp, x, dim)
    size = rows.shape[axis]
    require(1 <= k <= size, f"selected number k={k} is out of range for size {size}")
    indices = xp.take(xp.sorting_order(rows, axis), xp.asarray([k - 1]), axis)
    return _selected(xp, rows, indices, axis, shape)


@op(accepts=dtypes.REAL, forms=PUBLIC, traits=Trait.EXACT_OUT, **_SELECTS)
def mode(xp: Namespace, x: Array, dim: int = -1, keepdim: bool = False) -> Any:
    """The smallest of the most frequent values along `dim`, and its last index."""
    shape = minmax.chosen_shape(x, dim, keepdim)
    rows, axis = along(xp, x, dim)
    order = xp.sorting_order(rows, axis)
    ordered = xp.take_along_axis(rows, order, axis)
    ranks = minmax.positions_along(xp, rows.shape, axis)
    run_starts = xp.running_max(xp.where(ordered != xp.roll(ordered, 1, axis), ranks, 0), axis)
    longest_end = xp.argmax(ranks - run_starts, axis, keepdims=True)
    return _selected(xp, rows, xp.take_along_axis(order, longest_end, axis), axis, shape)


kthvalue.padding(_ranking_padding)
mode.padding(beside_dim)


def _of_all_padding(step: Rewrite) -> Any:
    step.args["x"] = x = step.filled(flattened(step, step["x"]), _last(step))
    return step.run(within=x.dims)


def _median(name: str, skips_nan: bool) -> tuple[Definition, Definition]:
    """Of two middle values, the median is the lower."""

    @op(name=f"{name}.dim", accepts=ORDERED, **_SELECTS)
    def with_indices(xp: Namespace, x: Array, dim: int, keepdim: bool = False) -> Any:
        shape = minmax.chosen_shape(x, dim, keepdim)
        rows, axis = along(xp, x, dim)
        size = xp.true_shape(rows.shape)[axis]
        # NaNs sort last, so this count is also the rank of the first one.
        numbers = xp.minimum(xp.sum(~xp.isnan(rows), axis, keepdims=True), size)
        if skips_nan:
            rank = (xp.where(numbers == 0, size, numbers) - 1) // 2
        else:
            rank = xp.where(numbers == size, (size - 1) // 2, numbers)
        indices = xp.take_along_axis(xp.sorting_order(rows, axis), rank, axis)
        return _selected(xp, rows, indices, axis, shape)

    @op(name=name, shape=lambda x: (), promote=arithmetic, accepts=ORDERED)
    def of_all(xp: Namespace, x: Array) -> Array:
        if x.size:
            return with_indices.kernel(xp, xp.ravel(x), 0)[0]
        if dtypes.of(x).is_inexact:
            return xp.asarray(math.nan, x.dtype)
        # What converting NaN to an integer gives in PyTorch on x86.
        return xp.asarray(xp.iinfo(x.dtype).min if x.dtype.itemsize >= 4 else 0, x.dtype)

    of_all.gradient(minmax.among_equals)
    of_all.padding(_of_all_padding)
    with_indices.padding(_ranking_padding)
    return of_all, with_indices


median_all, median_dim = _median("median", skips_nan=False)
nanmedian_all, nanmedian_dim = _median("nanmedian", skips_nan=True)

for _selecting in (sort, topk, kthvalue, mode, median_dim, nanmedian_dim):
    _selecting.gradient(minmax.to_selected)
    _selecting.interval(intervals.values_and_positions)

_ROUNDINGS = {"lower": "floor", "higher": "ceil", "nearest": "round"}
_INTERPOLATIONS = ("linear", "midpoint", *_ROUNDINGS)


@op(accepts=frozenset({dtypes.float32, dtypes.float64}), aten=False, autodiff=True)
def quantile(
    xp: Namespace,
    x: Array,
    q: Array,
    dim: int | None,
    keepdim: bool,
    interpolation: str,
    skips_nan: bool,
) -> Array:
    require(x.size, "the input must be non-empty")
    require(q.ndim <= 1, f"q must be a scalar or a 1-d tensor, not {list(q.shape)}")
    require(q.dtype == x.dtype, f"q is {q.dtype}, but must be {x.dtype} like the input")
    require(
        interpolation in _INTERPOLATIONS,
        f"interpolation must be one of {', '.join(_INTERPOLATIONS)}, but got {interpolation}",
    )
    xp.check((q >= 0) & (q <= 1), RuntimeError, "q values must be in the range [0, 1]")
    shape = reduced_shape(x, dim, keepdim)
    rows = xp.ravel(x) if dim is None or not x.ndim else xp.moveaxis(x, dim, -1)
    ordered = xp.take_along_axis(rows, xp.sorting_order(rows, -1), -1)
    last = rows.shape[-1] - 1
    nans = xp.sum(xp.isnan(rows), -1, keepdims=True)
    if skips_nan:
        ranks = q * xp.cast(xp.maximum(last - nans, 0), x.dtype)
    else:
        ranks = xp.where(nans > 0, last, q * last)

    def at(whole_ranks: Array) -> Array:
        return xp.take_along_axis(ordered, xp.clip(xp.cast(whole_ranks, xp.int64), 0, last), -1)

    if interpolation in _ROUNDINGS:
        result = at(getattr(xp, _ROUNDINGS[interpolation])(ranks))
    else:
        below, above = at(xp.floor(ranks)), at(xp.ceil(ranks))
        weight = ranks - xp.floor(ranks) if interpolation == "linear" else xp.asarray(0.5, x.dtype)
        result = lerp.kernel(xp, below, above, weight)
    return xp.reshape(xp.moveaxis(result, -1, 0), q.shape + shape)

"""Counting values into bins."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.intervals import ONE, Interval
from lazytensor.ir.promotion import same_dtype
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import (
    PUBLIC,
    Array,
    Count,
    Index,
    Namespace,
    Number,
    Rewrite,
    Trait,
    Uncast,
    op,
    staged,
)
from lazytensor.ops.padding_rules import repeating_last
from lazytensor.ops.requirements import ORDERED, are_known, require_implemented
from lazytensor.ops.shape.strided import flattened
from lazytensor.runtime.plan.bounded.values import plain
from lazytensor.runtime.record.bind import record

_COUNTS: dict[str, Any] = {"promote": same_dtype, "accepts": dtypes.FLOAT, "differentiable": False}


@op(forms=PUBLIC, traits=Trait.RELAYS_SIZES, **_COUNTS | {"accepts": ORDERED})
def histc(xp: Namespace, x: Array, bins: int = 100, min: Number = 0, max: Number = 0) -> Array:
    """Count the elements in `bins` equal bins from `min` to `max`.

    If those are equal, the data's range is used. Elements outside it, and NaN, are ignored.
    """
    require(bins > 0, f"bins must be > 0, but got {bins}")
    is_whole = not dtypes.of(x).is_inexact
    dtype = xp.int64 if is_whole else x.dtype
    flat, low, high = (xp.cast(each, dtype) for each in (xp.ravel(x), min, max))
    if not is_whole:
        # Apart, so that the host can check a range that is given.
        message, is_found = "the range is not finite", (low == high) & bool(x.size)
        xp.check(is_found | (xp.isfinite(low) & xp.isfinite(high)), RuntimeError, message)
        xp.check(~is_found | xp.isfinite(flat), RuntimeError, message)
    if x.size:
        ends = xp.stack([xp.min(flat), xp.max(flat)])
        low, high = xp.where(low == high, ends, xp.stack([low, high]))
    low, high = low - (low == high), high + (low == high)
    inside, scaled = (flat >= low) & (flat <= high), (flat - low) * bins
    places = xp.where(inside, scaled // (high - low) if is_whole else scaled / (high - low), 0)
    key, ones = (xp.minimum(xp.cast(places, xp.int64), bins - 1),), xp.cast(inside, xp.int64)
    return xp.cast(xp.scatter_at(xp.zeros(bins, xp.int64), key, xp.unpadded(ones), "sum"), x.dtype)


histc.interval(lambda x_type: Interval(0, x_type.size))


@histc.padding
def _(step: Rewrite) -> Any:
    step.args["x"] = x = repeating_last(step, flattened(step, step["x"]), [0])
    return step.run(within=x.dims)


@histc.validate
def _(min: float, max: float) -> None:
    if are_known(min, max):
        require(math.isfinite(min) and math.isfinite(max), f"[{min}, {max}] is not finite")
        require(min <= max, f"max must be larger than min, but got [{min}, {max}]")


@staged(forms=PUBLIC)
def bincount(count: Count, x: Index, weights: Uncast | None = None, minlength: int = 0) -> Array:
    """How often each integer from 0 up occurs, or the sum of its `weights`.

    The largest is read on the host, unless it is known to lie below `minlength`.
    """
    require_implemented(x.dtype, dtypes.INTEGER)
    require(minlength >= 0, f"minlength must be non-negative, but got {minlength}")
    require(len(x.shape) == 1, f"expected a 1-d input, but got shape {list(x.shape)}")
    weights = weights if x.type.size else None
    if weights:
        message = f"weights {list(weights.shape)} must have the shape of the input, {list(x.shape)}"
        require(weights.shape == x.shape, message)
    return record(counts_in_bins, (x, weights, count(record(bins_needed, (x, minlength)))))


@op(aten=False, differentiable=False, traits=Trait.RELAYS_SIZES)
def bins_needed(xp: Namespace, x: Index, least: Number) -> Array:
    return xp.maximum(xp.max(xp.cast(x, xp.int64), initial=-1) + 1, least)


bins_needed.interval(lambda x, x_type, least: (x + ONE).at_least(least) if x_type.size else least)


@op(aten=False, differentiable=False, traits=Trait.RELAYS_SIZES)
def counts_in_bins(xp: Namespace, x: Index, weights: Uncast | None, size: int) -> Array:
    xp.check(x >= 0, RuntimeError, "expected non-negative values, but got {}", x)
    if weights is None:
        terms = xp.unpadded(xp.ones(x.shape, xp.int64))
    else:
        terms = weights if weights.dtype == xp.float32 else xp.cast(weights, dtypes.float64)
    return xp.scatter_at(xp.zeros(size, terms.dtype), (xp.cast(x, xp.int64),), terms, "sum")


counts_in_bins.interval(lambda x_type: Interval(0, x_type.size))


@bins_needed.padding
def _(step: Rewrite) -> Any:
    step.fill("x")
    return step.run()


@counts_in_bins.padding
def _(step: Rewrite) -> Any:
    dims = step.align_alike([0], "x", "weights", compact=[0])
    step.fill("x", "weights")
    (bins,), (step.args["size"],) = step.wanted_shape()
    return step.run([plain(bins)], within=dims)


def _points(xp: Namespace, x: Array, count: int) -> Array:
    """`x` as a matrix with a row for each point."""
    require(x.ndim >= 2, f"the input should have at least 2 dimensions, got {list(x.shape)}")
    require(count == x.shape[-1], f"got bins for {count} dimensions, and points {list(x.shape)}")
    return xp.reshape(x, (math.prod(x.shape[:-1]), count))


@op(**_COUNTS)
def _histogramdd_bin_edges(
    xp: Namespace,
    x: Array,
    bins: Shape,
    range: list[Number] | None = None,
    weight: Array | None = None,
    density: bool = False,
) -> Sequence[Array]:
    points = _points(xp, x, len(bins))
    require(all(count > 0 for count in bins), f"bins must be > 0, but got {list(bins)}")
    if range is not None:
        require(len(range) == 2 * len(bins), f"range needs {2 * len(bins)} numbers")
        lows, highs = xp.stack(range[::2]), xp.stack(range[1::2])
    elif len(points):
        lows, highs = xp.min(points, 0), xp.max(points, 0)
    else:
        lows, highs = xp.zeros(len(bins)), xp.ones(len(bins))
    valid = xp.isfinite(lows) & xp.isfinite(highs) & (lows <= highs)
    xp.check(valid, RuntimeError, "the range must be finite, with its min at most its max")
    margins = xp.where(lows == highs, 0.5, 0)
    lows, highs = xp.cast(lows - margins, x.dtype), xp.cast(highs + margins, x.dtype)
    return [
        xp.cast(xp.linspace(lows[dim], highs[dim], count + 1), x.dtype)
        for dim, count in enumerate(bins)
    ]


@op(**_COUNTS)
def _histogramdd_from_bin_tensors(
    xp: Namespace, x: Array, bins: list[Array], weight: Array | None = None, density: bool = False
) -> Array:
    points = _points(xp, x, len(bins))
    if weight is None:
        # Counting in float32 would stop at 2**24.
        weights = xp.ones(len(points), xp.int64)
    else:
        require(weight.size == len(points), f"got {weight.size} weights for {len(points)} points")
        weights = xp.ravel(weight)
    places = xp.zeros(len(points), xp.int64)
    for dim, edges in enumerate(bins):
        require(edges.ndim == 1 and edges.size > 1, f"{list(edges.shape)} is no shape for edges")
        column, count = points[:, dim], edges.size - 1
        weights = xp.where((column >= edges[0]) & (column <= edges[-1]), weights, 0)
        found = xp.bisect(edges[None], column[None], True)[0] - 1
        places = places * count + xp.clip(found, 0, count - 1)
    shape = [edges.size - 1 for edges in bins]
    totals = xp.scatter_at(xp.zeros(math.prod(shape), weights.dtype), (places,), weights, "sum")
    totals = xp.reshape(xp.cast(totals, x.dtype), shape)
    if density:
        return totals / xp.sum(totals) / math.prod(xp.ix_(*map(xp.diff, bins)))
    return totals


@op(**_COUNTS)
def _histogramdd_from_bin_cts(
    xp: Namespace,
    x: Array,
    bins: Shape,
    range: list[Number] | None = None,
    weight: Array | None = None,
    density: bool = False,
) -> Array:
    edges = _histogramdd_bin_edges.kernel(xp, x, bins, range)
    return _histogramdd_from_bin_tensors.kernel(xp, x, edges, weight, density)


@op(name="histogram.bins_tensor", results=("hist", "bin_edges"), **_COUNTS)
def histogram_by_edges(
    xp: Namespace, x: Array, bins: Array, weight: Array | None = None, density: bool = False
) -> Any:
    column = xp.reshape(x, (x.size, 1))
    return _histogramdd_from_bin_tensors.kernel(xp, column, [bins], weight, density), bins


@op(name="histogram.bin_ct", results=("hist", "bin_edges"), **_COUNTS)
def histogram_by_count(
    xp: Namespace,
    x: Array,
    bins: int = 100,
    range: list[Number] | None = None,
    weight: Array | None = None,
    density: bool = False,
) -> Any:
    (edges,) = _histogramdd_bin_edges.kernel(xp, xp.reshape(x, (x.size, 1)), (bins,), range)
    return histogram_by_edges.kernel(xp, x, edges, weight, density)

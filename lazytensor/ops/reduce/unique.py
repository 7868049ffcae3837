"""Distinct values and their counts. The data decides the shapes, so a count is read."""

from __future__ import annotations

import math
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir import intervals
from lazytensor.ir.node import Node
from lazytensor.ops import basics
from lazytensor.ops.definition import Array, Count, Index, Namespace, op, staged
from lazytensor.ops.indexing.advanced import POSITION_DTYPES, compacted
from lazytensor.ops.padding_rules import extreme
from lazytensor.ops.reduce.sums import sum_
from lazytensor.ops.shape.flip_roll_repeat import existing_dim
from lazytensor.ops.shape.strided import permute, read_window, reshape
from lazytensor.runtime.plan.bounded.rewrite import Rewrite
from lazytensor.runtime.plan.bounded.values import plain
from lazytensor.runtime.record.bind import record

# The distinct values, which of them each input is, and how often each occurs.
Groups = tuple[Array, Array, Array]

_staged = staged(accepts=dtypes.REAL)
# XLA sorts rows by a comparison that has a term for each column.
_WIDEST_ROW = 32


@op(
    aten=False, differentiable=False, lowers=lambda items: math.prod(items.shape[1:]) <= _WIDEST_ROW
)
def groups(xp: Namespace, items: Array, consecutive: bool) -> tuple[Array, ...]:
    """`Groups` along the first dimension, with room for one group for each item; and their number.

    As in PyTorch, each NaN differs from all others.
    """
    size, order = len(items), xp.arange(len(items), dtype=xp.int64)
    if not size:
        return items, order, order, xp.zeros((), xp.int64)
    is_real, keys = order < xp.true_shape(items.shape)[0], xp.reshape(xp.widen(items), (size, -1))
    order = order if consecutive else xp.lexsort(keys.T[::-1])
    differs = xp.any(keys[order[1:]] != keys[order[:-1]], axis=1)
    is_first = xp.concatenate([xp.ones(1, bool), differs]) & is_real
    ranks, zeros = xp.cumsum(is_first, dtype=xp.int64) - 1, xp.zeros(size, xp.int64)
    counts = xp.scatter_at(zeros, (ranks,), xp.cast(is_real, dtypes.int64), "sum")
    firsts = compacted(xp, order, is_first, size)
    return items[firsts], xp.scatter_at(zeros, (order,), ranks), counts, ranks[-1] + 1


@groups.padding
def _(step: Rewrite) -> Any:
    """The sort is stable, so the padding stays behind the true items."""
    items = step["items"]
    dims = [step.align({"items": ["items", *[None] * (items.ndim - 1)]}, ["items"]).get("items")]
    dtype, rest = items.type.dtype, [None] * (items.ndim - 1)
    step.fill("items", value=math.nan if dtype.is_inexact else extreme(dtype, True))
    return step.run(dims + rest, dims, dims, within=dims + rest)


def _first(x: Node, size: int) -> Node:
    shape, rest = (size, *x.shape[1:]), len(x.shape) - 1
    if not size:
        return record(basics.full, (shape, 0, x.dtype), x.type.device)
    return record(read_window, (x, shape, [0, *[None] * rest], shape, (1,) * len(shape)))


def _group(count: Count, items: Node, consecutive: bool) -> Groups:
    values, inverse, counts, number = record(groups, (items, consecutive))
    size = count(number)
    return _first(values, size), inverse, _first(counts, size)


def _elements(
    count: Count, x: Node, consecutive: bool, return_inverse: bool, return_counts: bool
) -> Groups:
    values, inverse, counts = _group(count, record(reshape, (x, (x.type.size,))), consecutive)
    inverse = record(reshape, (inverse, x.shape)) if return_inverse else _first(inverse, 0)
    return values, inverse, counts if return_counts else _first(counts, 0)


def _slices(count: Count, x: Node, dim: int, consecutive: bool) -> Groups:
    dim = existing_dim(dim, len(x.shape))
    order = dim, *(axis for axis in range(len(x.shape)) if axis != dim)
    items = record(permute, (x, order))
    require(all(items.shape[1:]), f"in {list(x.shape)}, only dimension {dim} may have size 0")
    values, inverse, counts = _group(count, items, consecutive)
    return record(permute, (values, tuple(map(order.index, range(len(order)))))), inverse, counts


@_staged
def _unique(
    count: Count, x: Array, sorted: bool = True, return_inverse: bool = False
) -> tuple[Array, Array]:
    return _elements(count, x, False, return_inverse, False)[:2]


@_staged
def _unique2(
    count: Count,
    x: Array,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
) -> Groups:
    return _elements(count, x, False, return_inverse, return_counts)


@_staged
def unique_dim(
    count: Count,
    x: Array,
    dim: int,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
) -> Groups:
    return _slices(count, x, dim, False)


@_staged
def unique_consecutive(
    count: Count,
    x: Array,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Groups:
    if dim is None or (dim == 0 and len(x.shape) == 1):
        return _elements(count, x, True, return_inverse, return_counts)
    return _slices(count, x, dim, True)


@_staged
def unique_dim_consecutive(
    count: Count, x: Array, dim: int, return_inverse: bool = False, return_counts: bool = False
) -> Groups:
    return _slices(count, x, dim, True)


@op(
    name="repeat_interleave.Tensor",
    lowers=lambda output_size: output_size is not None,
    accepts=frozenset(POSITION_DTYPES),
)
def repeated_positions(xp: Namespace, repeats: Index, output_size: int | None = None) -> Index:
    """Each position `i`, `repeats[i]` times. Given the `output_size`, it needs no read."""
    require(repeats.ndim == 1, f"repeats must be 1-d, but has shape {list(repeats.shape)}")
    xp.check(repeats >= 0, RuntimeError, "repeats cannot be negative, but got {}", repeats)
    if not repeats.size:
        return repeats
    ends = xp.cumsum(repeats, dtype=xp.int64)
    size = output_size or 0
    require(size >= 0, f"output_size must be non-negative, but got {size}")
    message = "the repeats sum to {}, which is not output_size"
    xp.check(ends[-1] == xp.true_shape((size,))[0], RuntimeError, message, ends[-1])
    # A position begins where the one before it ends.
    one = xp.ones((), repeats.dtype)
    steps = xp.scatter_at(xp.zeros(size, repeats.dtype), (ends,), one, "sum", ends < size)
    return xp.cumsum(steps, dtype=repeats.dtype)


repeated_positions.interval(lambda repeats_type: intervals.below(repeats_type.size))


@repeated_positions.padding
def _(step: Rewrite) -> Any:
    step.args["repeats"] = step.filled(step.compact(step["repeats"]))
    (dim,), (step.args["output_size"],) = step.wanted_shape()
    return step.run([plain(dim)], within=[plain(dim)])


def _with_its_size(count: Count, repeats: Node, output_size: None) -> Node:
    return record(repeated_positions, (repeats, max(count(record(sum_, (repeats,))), 0)))


repeated_positions.staged = _with_its_size

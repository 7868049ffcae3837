"""Sums, means and maxima over bags of embeddings."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import same_dtype
from lazytensor.ops.definition import Array, Index, Namespace, Rewrite, Trait, Value, op
from lazytensor.ops.indexing.advanced import require_positions
from lazytensor.ops.nn.embedding import check_rows, rows_at, sum_by_row
from lazytensor.runtime.plan.bounded.rewrite import FOLLOWS
from lazytensor.runtime.plan.bounded.values import Size

# ATen's codes.
SUM, MEAN, MAX = range(3)


def _bag_of_each(xp: Namespace, offsets: Index, length: int, include_last_offset: bool) -> Index:
    require_positions(offsets, "offsets")
    require(offsets.ndim == 1, f"offsets must be 1-d, not {list(offsets.shape)}")
    require(offsets.size or not include_last_offset, "include_last_offset needs an offset")
    xp.check(offsets[:1] == 0, RuntimeError, "offsets[0] has to be 0, not {}", offsets[:1])
    end = xp.full_like(offsets[:1], xp.true_shape((length, offsets.size))[0])
    ordered = offsets <= xp.concatenate([offsets[1:], end])
    message = "offsets must rise and stay within the indices, but one is {}"
    xp.check(ordered, RuntimeError, message, offsets)
    starts = sum_by_row(xp, xp.ones_like(offsets[1:]), offsets[1:], length + 1)
    return xp.cumsum(starts[:-1], dtype=offsets.dtype)


def _maxima(
    xp: Namespace, rows: Array, indices: Index, bags: Index, count: int
) -> tuple[Array, Index]:
    """Each bag's maxima, and the indices that they came from; the first wins a tie."""
    key, shape, length = (bags, slice(None)), (count + 1, rows.shape[1]), len(rows)
    peaks = xp.scatter_at(xp.full(shape, -math.inf, rows.dtype), key, rows, "amax")
    places = xp.where(rows < rows_at(xp, peaks, bags), length, xp.arange(length)[:, None])
    first = xp.scatter_at(xp.full(shape, length, places.dtype), key, places, "amin")[:-1]
    return xp.where(first < length, peaks[:-1], 0), rows_at(xp, xp.pad(indices, (0, 1)), first)


def _embedding_bag(
    xp: Namespace,
    weight: Array,
    indices: Index,
    offsets: Index,
    scale_grad_by_freq: bool = False,
    mode: int = SUM,
    sparse: bool = False,
    per_sample_weights: Array | None = None,
    include_last_offset: bool = False,
    padding_idx: int = -1,
) -> tuple[Array, Index, Index, Index]:
    """The result, each index's bag, each bag's size, and where the maxima came from.

    An index that counts for nothing is put in a spare bag after the last.
    """
    check_rows(xp, weight, indices, RuntimeError)
    require(indices.ndim in (1, 2), f"indices must be 1-d or 2-d, not {list(indices.shape)}")
    flat, count = xp.reshape(indices, -1), offsets.size - include_last_offset
    bags = _bag_of_each(xp, offsets, flat.size, include_last_offset)
    length, listed = xp.true_shape((flat.size, offsets.size))
    counts = (flat != padding_idx) & (xp.arange(flat.size) < length)
    bags = xp.cast(xp.where(counts, bags, listed - include_last_offset), bags.dtype)
    rows = rows_at(xp, weight, flat)
    sizes = sum_by_row(xp, xp.ones_like(bags), bags, count + 1)[:-1]
    if per_sample_weights is not None:
        require(mode == SUM, "per_sample_weights needs the mode 'sum'")
        require(
            per_sample_weights.shape == flat.shape,
            f"expected {flat.size} per_sample_weights, not {list(per_sample_weights.shape)}",
        )
        rows = rows * per_sample_weights[:, None]
    if mode == MAX:
        peaks, sources = _maxima(xp, rows, flat, bags, count)
        return peaks, bags, sizes, sources
    totals = sum_by_row(xp, rows, bags, count + 1)[:-1]
    return _averaged(xp, totals, sizes, mode), bags, sizes, xp.zeros_like(sizes)


def _averaged(xp: Namespace, totals: Array, sizes: Index, mode: int) -> Array:
    return totals / xp.cast(xp.maximum(sizes, 1), totals.dtype)[:, None] if mode == MEAN else totals


def _padding(step: Rewrite) -> Any:
    """The bags of the padding are empty, and its indices are in none."""
    step.need(step["indices"].ndim == 1, "its indices are not flat")
    step.need(not (step.args.get("scale_grad_by_freq") and "grad" in step.args), "it counts uses")
    labels: dict[str, Any] = dict.fromkeys(
        ("indices", "per_sample_weights", "offset2bag"), ("index",)
    )
    rank = step["maximum_indices"].ndim if step.args.get("maximum_indices") else 1
    labels |= {"grad": ("bag", None), "bag_size": ("bag",), "maximum_indices": ("bag", None)[:rank]}
    found = step.align(labels | {"offsets": ("offset",)}, compact=("index", "bag", "offset"))
    step.fill(*labels)
    if "grad" in step.args:
        step.fill("offset2bag", value=step["grad"].type.shape[0])
        return step.run([found.get("index")] if "weight" in step.args else [])
    step.fill("offsets", value=Size(step["indices"].shape[0]))
    within = [found.get("index"), found.get("offset")]
    bags = [within[1] and FOLLOWS, None]
    return step.run(bags, within[:1], bags[:1], bags[: step.result_types[3].ndim], within=within)


_define = partial(
    op, promote=same_dtype, accepts=dtypes.FLOAT, traits=Trait.OWN_RESULTS, padding=_padding
)
embedding_bag = _define()(_embedding_bag)
_define(name="_embedding_bag_forward_only", differentiable=False)(_embedding_bag)


def _rows_of_bags(xp: Namespace, grad: Array, offset2bag: Index) -> Array:
    return rows_at(xp, xp.pad(grad, ((0, 1), (0, 0))), offset2bag)


@_define(name="_embedding_bag_dense_backward")
def embedding_bag_dense_backward(
    xp: Namespace,
    grad: Array,
    indices: Index,
    offset2bag: Index,
    bag_size: Index,
    maximum_indices: Index,
    num_weights: int,
    scale_grad_by_freq: bool,
    mode: int,
    per_sample_weights: Array | None,
    padding_idx: int = -1,
) -> Array:
    if mode == MAX:
        table = xp.zeros((num_weights, grad.shape[1]), grad.dtype)
        return xp.scatter_along(
            table, 0, maximum_indices, xp.where(bag_size[:, None] > 0, grad, 0), "sum"
        )
    flat = xp.reshape(indices, -1)
    rows = _rows_of_bags(xp, _averaged(xp, grad, bag_size, mode), offset2bag)
    if per_sample_weights is not None:
        rows = rows * per_sample_weights[:, None]
    table = sum_by_row(xp, rows, flat, num_weights)
    if not scale_grad_by_freq:
        return table
    uses = sum_by_row(xp, xp.ones_like(flat), flat, num_weights)
    # As in torch 2.13, the k-th distinct index is divided by the count of the k-th sorted one.
    counted = rows_at(xp, xp.sort(flat), xp.maximum(xp.cumsum(uses > 0) - 1, 0))
    return _averaged(xp, table, rows_at(xp, uses, counted), MEAN)


@_define(name="_embedding_bag_backward")
def embedding_bag_backward(
    xp: Namespace,
    grad: Array,
    indices: Index,
    offsets: Index,
    offset2bag: Index,
    bag_size: Index,
    maximum_indices: Index,
    num_weights: int,
    scale_grad_by_freq: bool,
    mode: int,
    sparse: bool,
    per_sample_weights: Array | None,
    padding_idx: int = -1,
) -> Array:
    require(
        not sparse, "sparse gradients are not supported; pass sparse=False", NotImplementedError
    )
    saved = indices, offset2bag, bag_size, maximum_indices
    options = num_weights, scale_grad_by_freq, mode, per_sample_weights
    return embedding_bag_dense_backward.kernel(xp, grad, *saved, *options)


@_define(name="_embedding_bag_per_sample_weights_backward")
def embedding_bag_per_sample_weights_backward(
    xp: Namespace,
    grad: Array,
    weight: Array,
    indices: Index,
    offsets: Index,
    offset2bag: Index,
    mode: int,
    padding_idx: int = -1,
) -> Array:
    rows = rows_at(xp, weight, xp.reshape(indices, -1))
    return xp.sum(rows * _rows_of_bags(xp, grad, offset2bag), 1)


@embedding_bag.gradient
def _(
    grad: Value,
    outs: Value,
    weight_type: Value,
    indices: Value,
    scale_grad_by_freq: bool,
    mode: int,
    per_sample_weights: Value,
) -> Value:
    options = weight_type.shape[0], scale_grad_by_freq, mode, per_sample_weights
    return embedding_bag_dense_backward(grad, indices, *outs[1:], *options)


@embedding_bag.gradient("per_sample_weights")
def _(grad: Value, outs: Value, weight: Value, indices: Value, offsets: Value, mode: int) -> Value:
    return embedding_bag_per_sample_weights_backward(grad, weight, indices, offsets, outs[1], mode)

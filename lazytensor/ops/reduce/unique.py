"""Distinct values and their counts. The data decides the shapes, so these run on the host."""

from __future__ import annotations

import math

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ops.definition import PUBLIC, Array, Index, Namespace, Uncast, op
from lazytensor.ops.indexing.advanced import POSITION_DTYPES
from lazytensor.ops.requirements import require_implemented
from lazytensor.ops.shape.flip_roll_repeat import existing_dim

# The distinct values, which of them each input is, and how often each occurs.
Groups = tuple[Array, Array, Array]

_on_host = op(lowers=False, accepts=dtypes.REAL)


def _group(xp: Namespace, items: Array, consecutive: bool) -> Groups:
    """Groups along the first dimension. As in PyTorch, each NaN differs from all others."""
    count = len(items)
    keys = xp.reshape(xp.widen(items), (count, math.prod(items.shape[1:])))
    order = xp.arange(count) if consecutive or not count else xp.lexsort(keys.T[::-1])
    keys, is_first = keys[order], xp.ones(count, bool)
    is_first[1:] = xp.any(keys[1:] != keys[:-1], axis=1)
    inverse, starts = xp.empty(count, xp.int64), xp.flatnonzero(is_first)
    inverse[order] = xp.cumsum(is_first) - 1
    return items[order[starts]], inverse, xp.cast(xp.diff(starts, append=count), dtypes.int64)


def _elements(
    xp: Namespace, x: Array, consecutive: bool, return_inverse: bool, return_counts: bool
) -> Groups:
    values, inverse, counts = _group(xp, xp.reshape(x, -1), consecutive)
    inverse = xp.reshape(inverse, x.shape) if return_inverse else inverse[:0]
    return values, inverse, counts if return_counts else counts[:0]


def _slices(xp: Namespace, x: Array, dim: int, consecutive: bool) -> Groups:
    dim = existing_dim(dim, x.ndim)
    items = xp.moveaxis(x, dim, 0)
    require(all(items.shape[1:]), f"in {list(x.shape)}, only dimension {dim} may have size 0")
    values, inverse, counts = _group(xp, items, consecutive)
    return xp.moveaxis(values, 0, dim), inverse, counts


@_on_host
def _unique(
    xp: Namespace, x: Array, sorted: bool = True, return_inverse: bool = False
) -> tuple[Array, Array]:
    return _elements(xp, x, False, return_inverse, False)[:2]


@_on_host
def _unique2(
    xp: Namespace,
    x: Array,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
) -> Groups:
    return _elements(xp, x, False, return_inverse, return_counts)


@_on_host
def unique_dim(
    xp: Namespace,
    x: Array,
    dim: int,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
) -> Groups:
    return _slices(xp, x, dim, False)


@_on_host
def unique_consecutive(
    xp: Namespace,
    x: Array,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Groups:
    if dim is None or (dim == 0 and x.ndim == 1):
        return _elements(xp, x, True, return_inverse, return_counts)
    return _slices(xp, x, dim, True)


@_on_host
def unique_dim_consecutive(
    xp: Namespace, x: Array, dim: int, return_inverse: bool = False, return_counts: bool = False
) -> Groups:
    return _slices(xp, x, dim, True)


@op(lowers=False, forms=PUBLIC)
def bincount(xp: Namespace, x: Index, weights: Uncast | None = None, minlength: int = 0) -> Array:
    """How often each integer from 0 up occurs, or the sum of its `weights`. It falls back."""
    require_implemented(dtypes.of(x), dtypes.INTEGER)
    require(minlength >= 0, f"minlength must be non-negative, but got {minlength}")
    require(x.ndim == 1, f"expected a 1-d input, but got shape {list(x.shape)}")
    xp.check(x >= 0, RuntimeError, "expected non-negative values, but got {}", x)
    if weights is None or not x.size:
        return xp.cast(xp.bincount(x, minlength=minlength), dtypes.int64)
    require(
        weights.shape == x.shape,
        f"weights {list(weights.shape)} must have the shape of the input, {list(x.shape)}",
    )
    totals = xp.bincount(x, xp.cast(weights, dtypes.float64), minlength)
    return xp.cast(totals, dtypes.float32) if weights.dtype == xp.float32 else totals


@op(
    name="repeat_interleave.Tensor",
    lowers=lambda output_size: output_size is not None,
    accepts=frozenset(POSITION_DTYPES),
)
def repeated_positions(xp: Namespace, repeats: Index, output_size: int | None = None) -> Index:
    """Each position `i`, `repeats[i]` times. Given the `output_size`, it needs no fallback."""
    require(repeats.ndim == 1, f"repeats must be 1-d, but has shape {list(repeats.shape)}")
    xp.check(repeats >= 0, RuntimeError, "repeats cannot be negative, but got {}", repeats)
    if not repeats.size:
        return repeats
    ends = xp.cumsum(repeats, dtype=xp.int64)
    size = int(ends[-1]) if output_size is None else output_size
    require(size >= 0, f"output_size must be non-negative, but got {size}")
    message = f"the repeats sum to {{}}, but output_size is {size}"
    xp.check(ends[-1] == size, RuntimeError, message, ends[-1])
    # A position begins where the one before it ends.
    one = xp.ones((), repeats.dtype)
    steps = xp.scatter_at(xp.zeros(size, repeats.dtype), (ends,), one, "sum", ends < size)
    return xp.cumsum(steps, dtype=repeats.dtype)

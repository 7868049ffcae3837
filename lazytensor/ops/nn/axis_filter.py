"""Sparse linear maps along one axis, which the host works out from the sizes.

Interpolation, adaptive pooling and padding by reflection are such maps. The transpose of one is
another, so their gradients need no scatter. A dense matrix would spread NaN along the whole axis.
Where sizes change, the maps are inputs of the graph, and otherwise constants.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.padding import own_op, padded_on_host
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Index, Namespace, PaddedValue, Rewrite, Uncast
from lazytensor.runtime.plan.bounded.values import padded_shape, plain


class Taps(NamedTuple):
    """`result[i] = sum(weights[i, j] * x[positions[i, j]])`, over the `j` that are `present`."""

    size: int  # Of the axis that is read.
    positions: np.ndarray
    weights: np.ndarray
    present: np.ndarray

    @classmethod
    def of(cls, size: int, positions: Array, weights: Array = 1, present: Array = True) -> Taps:
        """Positions beyond an end of the axis read that end."""
        return cls(size, *np.broadcast_arrays(np.clip(positions, 0, size - 1), weights, present))

    def transposed(self) -> Taps:
        sources = self.positions[self.present]
        order = np.argsort(sources, stable=True)
        counts = np.bincount(sources, minlength=self.size)
        present = np.arange(counts.max(initial=1)) < counts[:, None]
        positions, weights = np.zeros(present.shape, int), np.ones_like(present, self.weights.dtype)
        positions[present] = np.nonzero(self.present)[0][order]
        weights[present] = self.weights[self.present][order]
        return Taps(len(self.positions), positions, weights, present)

    def read(self, xp: Namespace, x: Array, axis: int) -> Array:
        """`x` with `axis` replaced by two: the result's, then the taps'."""
        shape = (*x.shape[:axis], *self.positions.shape, *x.shape[axis + 1 :])
        flat = self.positions.ravel()
        if 0 in shape or not self.size:
            return xp.zeros(shape, x.dtype)
        repeats, rest = divmod(flat.size, self.size)
        if not rest and np.array_equal(flat, np.arange(flat.size) // repeats):
            return xp.reshape(x if repeats == 1 else xp.repeat(x, repeats, axis), shape)
        return xp.take(x, self.positions.astype(np.int32), axis, mode="clip")

    def apply(self, xp: Namespace, x: Array, axis: int) -> Array:
        terms = self.read(xp, x, axis)
        behind = (..., *[None] * (x.ndim - 1 - axis))
        if (self.weights != 1).any():
            terms = terms * self.weights.astype(x.dtype)[behind]
        if not self.present.all():
            terms = xp.where(self.present[behind], terms, xp.zeros((), x.dtype))
        single = self.positions.shape[1] == 1
        return xp.squeeze(terms, axis + 1) if single else xp.sum(terms, axis + 1, x.dtype)


def resample(xp: Namespace, x: Array, maps: Sequence[Taps]) -> Array:
    """Apply one map to each of the last axes."""
    if xp.only_types:
        return xp.empty((*x.shape[: -len(maps)], *(len(each.positions) for each in maps)), x.dtype)
    for axis, taps in reversed(list(enumerate(maps, x.ndim - len(maps)))):
        x = taps.apply(xp, x, axis)
    return x


def resample_back(xp: Namespace, grad: Array, maps: Sequence[Taps]) -> Array:
    """The gradient of `resample`."""
    expected = tuple(len(taps.positions) for taps in maps)
    require(
        grad.shape[-len(maps) :] == expected,
        f"expected a gradient that ends in the sizes {list(expected)}, but got {list(grad.shape)}",
    )
    return resample(xp, grad, [taps.transposed() for taps in maps])


def _resampled(
    xp: Namespace,
    x: Array,
    positions: list[Index],
    weights: list[Uncast],
    sizes: Shape,
    is_back: bool,
) -> Array:
    """`resample` to `sizes`, or its gradient. A tap that is not present has the position -1."""
    dtype, x = x.dtype, xp.widen(x)
    tables = list(zip(count(x.ndim - len(sizes)), positions, weights, sizes))
    for axis, at, weight, size in reversed(tables):
        behind = (..., *[None] * (x.ndim - 1 - axis))
        terms = xp.expand_dims(x, axis + 1) if is_back else xp.take(x, at, axis, mode="clip")
        terms = xp.where(at[behind] >= 0, terms * xp.cast(weight, x.dtype)[behind], 0)
        if is_back:
            terms = xp.moveaxis(terms, (axis, axis + 1), (0, 1))
            zeros = xp.zeros((size, *terms.shape[2:]), x.dtype)
            x = xp.moveaxis(xp.scatter_at(zeros, (xp.maximum(at, 0),), terms, "sum"), 0, axis)
        else:
            x = xp.sum(terms, axis + 1, x.dtype)
    return xp.cast(x, dtype)


_resample_by_tables = own_op(_resampled)


def padded_resampling(
    step: Rewrite, maps: Sequence[Taps], is_back: bool = False, widths: Sequence[int] = ()
) -> PaddedValue:
    """The padding rule of an op that applies `maps`, or their gradient, to its first operand.

    The tables have room for at least `widths` taps, where their number changes with the sizes.
    """
    x = next(iter(step.args.values()))
    axes = range(x.ndim - len(maps), x.ndim)
    x, new = step.compact(x, axes), [plain(step.wanted(axis)) for axis in axes]
    sizes = padded_shape(new, step.instruction.type.shape[axes[0] :])
    positions, weights, lengths = [], [], x.type.shape[axes[0] :] if is_back else sizes
    real = np.float64 if x.type.dtype.to_real() is dtypes.float64 else np.float32
    for taps, rows, least in zip(maps, lengths, widths or [1] * len(maps)):
        width = 1 << (max(taps.positions.shape[1], least) - 1).bit_length()
        at = padded_on_host(np.where(taps.present, taps.positions + 1, 0), (rows, width)) - 1
        positions.append(step.table(at.astype(np.int32)))
        weights.append(step.table(padded_on_host(taps.weights.astype(real), (rows, width))))
    dims = *x.dims[: axes[0]], *new
    return step.emit(_resample_by_tables, x, positions, weights, sizes, is_back, dims=dims)

"""Sparse linear maps along one axis, known when the graph is compiled. It defines no op.

Interpolation, adaptive pooling and padding by reflection are such maps. The transpose of one is
another, so their gradients need no scatter. A dense matrix would spread NaN along the whole axis.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lazytensor.errors import require
from lazytensor.ops.definition import Array, Namespace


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

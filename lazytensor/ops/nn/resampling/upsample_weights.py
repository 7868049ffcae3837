"""What each output of an interpolation reads along one axis. It defines no op.

Coordinates are rounded as PyTorch rounds them, since that decides which input is nearest.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lazytensor.ops.definition import Array
from lazytensor.ops.nn.axis_filter import Taps


class Axis(NamedTuple):
    size: int
    length: int  # Of the output.
    scale: float | None
    align_corners: bool
    real: Any  # NumPy's float32 or float64.

    @property
    def step(self) -> Any:
        """The distance between two outputs, counted in inputs."""
        if self.align_corners:
            return self.real(self.size - 1) / (self.length - 1) if self.length > 1 else self.real(0)
        if self.scale is not None and self.scale > 0:
            return self.real(1 / self.scale)
        return self.real(self.size) / self.length

    @property
    def outputs(self) -> np.ndarray:
        return np.arange(self.length, dtype=self.real)[:, None]

    @property
    def centers(self) -> np.ndarray:
        return self.step * (self.outputs + 0.5)

    @property
    def sources(self) -> np.ndarray:
        if self.align_corners:
            return self.step * self.outputs
        return (self.step * (self.outputs + np.float64(0.5)) - 0.5).astype(self.real)

    def split(self, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The input before each source, and how far beyond it the source lies."""
        whole = np.minimum(np.floor(sources), self.size - 1)
        return whole.astype(int), np.clip(sources - whole, 0, 1)


def unchanged(axis: Axis) -> Taps:
    return Taps.of(axis.size, np.arange(axis.size)[:, None])


def nearest(axis: Axis) -> Taps:
    return Taps.of(axis.size, (axis.step * axis.outputs).astype(np.float32).astype(int))


def nearest_exact(axis: Axis) -> Taps:
    return Taps.of(axis.size, axis.centers.astype(np.float32).astype(int))


def linear(axis: Axis) -> Taps:
    if axis.size == axis.length:
        return unchanged(axis)
    whole, part = axis.split(np.maximum(axis.sources, 0))
    return Taps.of(axis.size, whole + np.arange(2), np.hstack([1 - part, part]))


def _cubic_near(distance: Array, a: float) -> Array:
    return ((a + 2) * distance - (a + 3)) * distance * distance + 1


def _cubic_far(distance: Array, a: float) -> Array:
    return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a


def cubic_weights(part: Array, a: float = -0.75) -> list[Array]:
    """Keys's cubic, for the four inputs around a point that lies `part` beyond the second."""
    near = _cubic_near(part, a), _cubic_near(1 - part, a)
    return [_cubic_far(part + 1, a), *near, _cubic_far(2 - part, a)]


def cubic(axis: Axis) -> Taps:
    whole, part = axis.split(axis.sources)
    return Taps.of(axis.size, whole + np.arange(-1, 3), np.hstack(cubic_weights(part)))


def _antialiased(radius: int, window: Callable[[Array], Array], axis: Axis) -> Taps:
    """The filter is stretched when the image shrinks, and cut off at the edges."""
    stretch, centers = max(axis.step, 1), axis.centers
    starts = np.maximum((centers - radius * stretch + 0.5).astype(int), 0)
    ends = np.minimum((centers + radius * stretch + 0.5).astype(int), axis.size)
    positions = starts + np.arange((ends - starts).max(initial=1))
    distances = abs(positions - centers + 0.5) / stretch
    weights = np.where((positions < ends) & (distances < radius), window(distances), 0)
    totals = weights.sum(1, keepdims=True)
    return Taps.of(axis.size, positions, weights / np.where(totals, totals, 1), positions < ends)


antialiased_linear = partial(_antialiased, 1, lambda distance: 1 - distance)
antialiased_cubic = partial(
    _antialiased, 2, lambda d: np.where(d < 1, _cubic_near(d, -0.5), _cubic_far(d, -0.5))
)
antialiased_lanczos = partial(_antialiased, 3, lambda d: np.sinc(d) * np.sinc(d / 3))


def in_fixed_point(taps: Taps) -> tuple[Taps, int]:
    """Weights of 16 bits, as PyTorch and Pillow use for bytes, and how many are fractional."""
    rows = np.arange(len(taps.positions))[:, None]
    first, weights = taps.positions[:, :1], np.zeros(taps.positions.shape)
    # Taps that read the same edge are rounded as one.
    np.add.at(weights, (rows, taps.positions - first), taps.weights * taps.present)
    bits = next((n for n in range(22) if weights.max() * 2 ** (n + 1) + 0.5 >= 2**15), 22)
    whole = np.trunc(weights * 2**bits + np.copysign(0.5, weights))
    return Taps.of(taps.size, first + np.arange(taps.positions.shape[1]), whole), bits

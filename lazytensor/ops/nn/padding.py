"""Padding by reflection and by replication.

The amounts are (before, after) pairs from the last axis on; a negative one crops.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import same_dtype
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Definition, Namespace, op
from lazytensor.ops.nn.axis_filter import Taps, padded_resampling, resample, resample_back
from lazytensor.ops.nn.pooling.windows import check_images
from lazytensor.ops.requirements import NUMERIC


def pairs(pad: Shape) -> list[tuple[int, int]]:
    """In the order of the axes."""
    return list(zip(pad[::2], pad[1::2]))[::-1]


def _reflected(size: int, before: int, after: int) -> np.ndarray:
    require(
        max(before, after) < size,
        f"the padding ({before}, {after}) must be less than the size {size} of its dimension",
    )
    return size - 1 - abs(size - 1 - abs(np.arange(-before, size + after)))


def _replicated(size: int, before: int, after: int) -> np.ndarray:
    return np.arange(-before, size + after)


def _define(mode: str, sources: Callable[[int, int, int], np.ndarray], rank: int) -> Definition:
    def maps(x: Array, padding: Shape) -> list[Taps]:
        require(len(padding) == 2 * rank, f"expected {2 * rank} amounts, but got {list(padding)}")
        check_images(x, rank)
        axes = list(zip(x.shape[-rank:], pairs(padding)))
        lengths = [size + sum(margin) for size, margin in axes]
        require(
            min(lengths) >= 0 and max(lengths) > 0,
            f"the padding {list(padding)} leaves nothing of the input {list(x.shape)}",
        )
        return [Taps.of(size, sources(size, *margin)[:, None]) for size, margin in axes]

    @op(name=f"{mode}_pad{rank}d", accepts=NUMERIC)
    def forward(xp: Namespace, x: Array, padding: Shape) -> Array:
        return resample(xp, x, maps(x, padding))

    @op(name=f"{mode}_pad{rank}d_backward", promote=same_dtype, accepts=dtypes.INEXACT)
    def backward(xp: Namespace, grad_output: Array, x: Array, padding: Shape) -> Array:
        return resample_back(xp, grad_output, maps(x, padding))

    forward.gradient(lambda grad, x, padding: backward(grad, x.detach(), padding))
    backward.gradient(lambda grad, padding: forward(grad, padding))
    forward.padding(lambda step: padded_resampling(step, maps(step["x"], step["padding"])))
    backward.padding(lambda step: padded_resampling(step, maps(step["x"], step["padding"]), True))
    return forward


reflection_pads = {rank: _define("reflection", _reflected, rank) for rank in (1, 2, 3)}
replication_pads = {rank: _define("replication", _replicated, rank) for rank in (1, 2, 3)}

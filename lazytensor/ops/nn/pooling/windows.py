"""The windows of the pooling ops, and the checks of their arguments. It defines no op."""

from __future__ import annotations

import numpy as np

from lazytensor.errors import ErrorType, require
from lazytensor.ops.definition import Array
from lazytensor.ops.nn.axis_filter import Taps
from lazytensor.ops.nn.sliding_window import Sizes, Slide, per_axis, slides


def check_images(x: Array, rank: int, may_be_empty: int = -1) -> None:
    """`x` is `[channels, *space]` or a batch of those. Only the batch may be empty, by default."""
    require(
        x.ndim - rank in (1, 2) and 0 not in x.shape[x.ndim - rank + may_be_empty :],
        f"expected {rank + 1}D or {rank + 2}D (batch mode) input with no empty dimension "
        f"but the batch, but got {list(x.shape)}",
    )


def pool_slides(
    x: Array,
    rank: int,
    kernel_size: Sizes,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    ceil_mode: bool,
) -> list[Slide]:
    check_images(x, rank)
    stride = kernel_size if stride == () else stride
    axes = slides(x.shape[-rank:], kernel_size, stride, padding, dilation, ceil_mode)
    require(
        all(slide.padding <= slide.kernel // 2 for slide in axes),
        f"the padding {padding} should be at most half of the kernel size {kernel_size}",
    )
    return axes


def adaptive_windows(
    x: Array, rank: int, output_size: Sizes, if_negative: ErrorType = RuntimeError
) -> list[Taps]:
    """Windows that share out each axis; they overlap where the sizes do not divide."""
    check_images(x, rank, may_be_empty=0)
    require(
        isinstance(output_size, int) or len(output_size) == rank,
        f"output_size must have {rank} elements, but got {output_size}",
    )
    counts = per_axis("output_size", output_size, rank)
    require(
        min(counts) >= 0, f"output_size must not be negative, but got {list(counts)}", if_negative
    )
    windows = []
    for size, count in zip(x.shape[-rank:], counts):
        edges = np.arange(count + 1)[:, None] * size
        starts, ends = edges[:-1] // max(count, 1), -(-edges[1:] // max(count, 1))
        positions = starts + np.arange((ends - starts).max(initial=1))
        windows.append(Taps.of(size, np.minimum(positions, ends - 1), 1, positions < ends))
    return windows

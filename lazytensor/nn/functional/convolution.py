"""Convolutions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lazytensor.errors import require
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import FUNCTION
from lazytensor.ops.nn.convolution import convolution
from lazytensor.ops.nn.sliding_window import Sizes, per_axis
from lazytensor.ops.shape.flip_roll_repeat import constant_pad_nd
from lazytensor.tensors.publish import public
from lazytensor.tensors.tensor import Tensor

__all__ = [
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
]


def named_margins(
    name: str, kernel: Shape, stride: Sizes, dilation: Sizes
) -> list[tuple[int, int]]:
    """The padding before and after each axis that "valid" or "same" stands for."""
    require(name in ("valid", "same"), f"padding must be 'valid', 'same' or sizes, not {name!r}")
    if name == "valid":
        return [(0, 0)] * len(kernel)
    unstrided = set(per_axis("stride", stride, len(kernel))) == {1}
    require(unstrided, f"padding='same' needs a stride of 1, but got {stride}")
    gaps = per_axis("dilation", dilation, len(kernel))
    totals = [(size - 1) * gap for size, gap in zip(kernel, gaps)]
    return [(total // 2, total - total // 2) for total in totals]


def _check_ranks(rank: int, input: Tensor, weight: Tensor) -> None:
    require(
        input.ndim - rank in (1, 2) and weight.ndim == rank + 2,
        f"expected {rank + 1}D (unbatched) or {rank + 2}D (batched) input and a {rank + 2}D "
        f"weight, but got {list(input.shape)} and {list(weight.shape)}",
    )


def _convolve(input: Tensor, weight: Tensor, *options: Any) -> Tensor:
    if input.ndim == weight.ndim:
        return convolution(input, weight, *options)
    return convolution(input.unsqueeze(0), weight, *options).squeeze(0)


def _plain(rank: int) -> Callable[..., Tensor]:
    @public(FUNCTION, name=f"conv{rank}d")
    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Tensor:
        _check_ranks(rank, input, weight)
        if isinstance(padding, str):
            margins = named_margins(padding, weight.shape[2:], stride, dilation)
            padding = [before for before, _ in margins]
            extra = [amount for before, after in margins[::-1] for amount in (0, after - before)]
            input = constant_pad_nd(input, extra) if any(extra) else input
        return _convolve(input, weight, bias, stride, padding, dilation, False, 0, groups)

    return conv


def _transposed(rank: int) -> Callable[..., Tensor]:
    @public(FUNCTION, name=f"conv_transpose{rank}d")
    def conv_transpose(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Tensor:
        _check_ranks(rank, input, weight)
        geometry = stride, padding, dilation, True, output_padding
        return _convolve(input, weight, bias, *geometry, groups)

    return conv_transpose


conv1d, conv2d, conv3d = map(_plain, (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(_transposed, (1, 2, 3))

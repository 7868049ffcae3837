"""Convolution layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from lazytensor.dtypes import DType
from lazytensor.errors import Refusal
from lazytensor.ir.types import Shape
from lazytensor.nn.functional._arguments import named_margins
from lazytensor.nn.functional.convolution import conv1d, conv2d
from lazytensor.nn.functional.padding import pad
from lazytensor.nn.modules._base import shown
from lazytensor.nn.modules.linear import _LinearMap
from lazytensor.ops.nn.sliding_window import Sizes
from lazytensor.tensors.tensor import Tensor

_PADDING_MODES = ("zeros", "reflect", "replicate", "circular")


class _Conv(_LinearMap):
    _rank: int
    _convolve: Callable[..., Tensor]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: DType | None = None,
    ) -> None:
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride = self._sizes(kernel_size), self._sizes(stride)
        self.padding = padding if isinstance(padding, str) else self._sizes(padding)
        self.dilation, self.padding_mode = self._sizes(dilation), padding_mode
        if groups <= 0 or in_channels % groups or out_channels % groups:
            channels = f"{in_channels} input and {out_channels} output channels"
            raise ValueError(f"{channels} do not divide into {groups} groups")
        if padding_mode not in _PADDING_MODES:
            raise ValueError(f"padding_mode must be one of {_PADDING_MODES}, not {padding_mode!r}")
        try:
            self._margins()
        except Refusal as refusal:
            raise ValueError(str(refusal)) from None
        shape = out_channels, in_channels // groups, *self.kernel_size
        super().__init__(shape, bias, device=device, dtype=dtype)
        self.reset_parameters()

    def _sizes(self, given: Sizes) -> Shape:
        return tuple(given) if isinstance(given, Sequence) else (given,) * self._rank

    def _margins(self) -> list[tuple[int, int]]:
        if isinstance(self.padding, str):
            return named_margins(self.padding, self.kernel_size, self.stride, self.dilation)
        return [(amount, amount) for amount in self.padding]

    def forward(self, input: Tensor) -> Tensor:
        padding: Sizes | str = self.padding
        if self.padding_mode != "zeros":
            amounts = [amount for margin in self._margins()[::-1] for amount in margin]
            input, padding = pad(input, amounts, self.padding_mode), 0
        geometry = self.stride, padding, self.dilation, self.groups
        return self._convolve(input, self.weight, self.bias, *geometry)

    def extra_repr(self) -> str:
        usual = {
            "padding": self._sizes(0),
            "dilation": self._sizes(1),
            "groups": 1,
            "padding_mode": "zeros",
        }
        unusual = [name for name, value in usual.items() if getattr(self, name) != value]
        options = shown(self, "kernel_size", "stride", *unusual, *["bias"] * (self.bias is None))
        return f"{self.in_channels}, {self.out_channels}, {options}"


class Conv1d(_Conv):
    """Learned filters that slide over inputs of shape `[batch, channels, length]`."""

    _rank, _convolve = 1, staticmethod(conv1d)


class Conv2d(_Conv):
    """Learned filters that slide over inputs of shape `[batch, channels, height, width]`."""

    _rank, _convolve = 2, staticmethod(conv2d)

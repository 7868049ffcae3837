"""Dropout layers."""

from __future__ import annotations

from lazytensor.nn.functional._arguments import check_rate
from lazytensor.nn.functional.dropout import dropout, dropout1d, dropout2d
from lazytensor.nn.modules._base import _Unary
from lazytensor.tensors.tensor import Tensor


class _Dropping(_Unary):
    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        check_rate(p)
        super().__init__(p, inplace)

    def forward(self, input: Tensor) -> Tensor:
        return self._function(input, self.p, self.training, self.inplace)


class Dropout(_Dropping, function=dropout):
    """In training, zeroes each element with probability `p` and scales up the rest."""


class Dropout1d(_Dropping, function=dropout1d):
    """Like `Dropout`, for whole channels of `[batch, channels, length]`."""


class Dropout2d(_Dropping, function=dropout2d):
    """Like `Dropout`, for whole channels of `[batch, channels, height, width]`."""

"""Linear layers."""

from __future__ import annotations

import math
from typing import Any

from lazytensor.dtypes import DType
from lazytensor.ir.types import Shape
from lazytensor.nn import init
from lazytensor.nn.functional.linear import linear
from lazytensor.nn.module import Module
from lazytensor.nn.modules._base import shown
from lazytensor.nn.parameter import Parameter
from lazytensor.tensors.functions.factories import zeros
from lazytensor.tensors.tensor import Tensor


class _LinearMap(Module):
    """A weight of shape (outputs, inputs, *window), and perhaps a bias for each output."""

    def __init__(self, shape: Shape, bias: bool, **placement: Any) -> None:
        super().__init__()
        self.weight = Parameter(zeros(shape, **placement))
        self.register_parameter("bias", Parameter(zeros(shape[0], **placement)) if bias else None)

    def reset_parameters(self) -> None:
        """Draw the weight and the bias uniformly within `1 / sqrt(fan_in)` of 0."""
        fan_in = math.prod(self.weight.shape[1:])
        bound = 1 / math.sqrt(fan_in) if fan_in else 0.0
        init.uniform_(self.weight, -bound, bound)
        if self.bias is not None:
            init.uniform_(self.bias, -bound, bound)


class Linear(_LinearMap):
    """A layer for `input @ weight.T + bias`, over the last dimension."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__((out_features, in_features), bias, device=device, dtype=dtype)
        self.in_features, self.out_features = in_features, out_features
        self.reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return shown(self, "in_features", "out_features", "bias")

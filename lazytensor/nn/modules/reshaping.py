"""Layers that change at most the shape."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lazytensor.nn.module import Module
from lazytensor.nn.modules._base import _Unary
from lazytensor.tensors.tensor import Tensor


class Identity(Module):
    """Returns its input. Its constructor takes any arguments, so it can stand in for any layer."""

    def __init__(self, *ignored: Any, **also_ignored: Any) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


class Flatten(_Unary, function=Tensor.flatten):
    """Merges the dimensions from `start_dim` to `end_dim` into one."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__(start_dim, end_dim)


class Unflatten(Module):
    """Splits the dimension `dim` into the sizes `unflattened_size`."""

    def __init__(self, dim: int, unflattened_size: Sequence[int]) -> None:
        super().__init__()
        self.dim, self.unflattened_size = dim, unflattened_size

    def forward(self, input: Tensor) -> Tensor:
        return input.unflatten(self.dim, self.unflattened_size)

    def extra_repr(self) -> str:
        return f"dim={self.dim}, unflattened_size={self.unflattened_size}"

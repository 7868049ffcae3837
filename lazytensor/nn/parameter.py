"""A tensor that a module counts among its parameters."""

from __future__ import annotations

from typing import Any

from lazytensor.tensors.tensor import Tensor


class Parameter(Tensor):
    """A tensor that a module trains: assigning one to an attribute registers it."""

    def __init__(self, data: Tensor | None = None, requires_grad: bool = True) -> None:
        data = Tensor() if data is None else data
        if not isinstance(data, Tensor):
            raise TypeError(f"Parameter takes a tensor, not {type(data).__name__}")
        self._storage, self._layout = data._storage, data._layout
        self.requires_grad_(requires_grad)

    def __deepcopy__(self, memo: dict[int, Any]) -> Parameter:
        """As in PyTorch, the copy of a parameter has no gradient; that of a tensor has."""
        result: Any = super().__deepcopy__(memo)
        result._grad = None
        return result

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"

"""Softmax and its kin."""

from __future__ import annotations

from lazytensor.dtypes import DType
from lazytensor.errors import warn
from lazytensor.tensors.functions import softmax as functions
from lazytensor.tensors.tensor import Tensor


def _chosen_dim(name: str, input: Tensor, dim: int | None) -> int:
    if dim is not None:
        return dim
    warn(f"Letting {name} choose a dimension is deprecated; pass dim=")
    return 0 if input.ndim in (0, 1, 3) else 1


def softmax(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """Turn scores into probabilities that sum to 1 along `dim`."""
    return functions.softmax(input, _chosen_dim("softmax", input, dim), dtype)


def softmin(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """The `softmax` of `-input`."""
    return functions.softmax(-input, _chosen_dim("softmin", input, dim), dtype)


def log_softmax(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow."""
    return functions.log_softmax(input, _chosen_dim("log_softmax", input, dim), dtype)

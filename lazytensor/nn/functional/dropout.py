"""Dropout: of elements, of whole channels, and the kind that suits SELU."""

from __future__ import annotations

from lazytensor.errors import warn
from lazytensor.ir.types import Shape
from lazytensor.nn.functional._arguments import check_rate
from lazytensor.ops.nn.dropout import native_dropout
from lazytensor.ops.random.sampling import bernoulli_of_size
from lazytensor.tensors.apply import apply_in_place
from lazytensor.tensors.tensor import Tensor

# SELU tends to this for very negative inputs.
_SATURATION = -1.7580993408473766


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """In training, zero each element with probability `p`, and divide the rest by `1 - p`."""
    check_rate(p)
    if not (training and p):
        return input
    if inplace:
        return apply_in_place("dropout_", dropout, input, p)
    return native_dropout(input, float(p))[0]


def _flips(input: Tensor, p: float, dims: int) -> Tensor:
    """1 to keep and 0 to drop, drawn over the first `dims` dimensions of `input`."""
    if input.ndim < dims:
        raise RuntimeError(f"feature dropout needs {dims} dimensions, not {list(input.shape)}")
    size: Shape = (*input.shape[:dims], *[1] * (input.ndim - dims))
    return bernoulli_of_size(size, input.dtype, 1.0 - p, device=input.device)


def _drop_channels(input: Tensor, p: float, training: bool, inplace: bool, dims: int) -> Tensor:
    check_rate(p)
    if not (training and p):
        return input
    noise = _flips(input, p, dims).div_(1 - p if p < 1 else 1.0)
    return input.mul_(noise) if inplace else input * noise


def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` for whole channels of `[batch, channels, length]`."""
    if input.ndim not in (2, 3):
        raise RuntimeError(f"dropout1d: expected 2 or 3 dimensions, not {list(input.shape)}")
    return _drop_channels(input, p, training, inplace, input.ndim - 1)


def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` for whole channels of `[batch, channels, height, width]`."""
    if input.ndim != 4:
        warn(f"dropout2d expects 4 dimensions; it takes {list(input.shape)} to be (N, C, ...)")
    return _drop_channels(input, p, training, inplace, 2)


def dropout3d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` for whole channels of `[batch, channels, depth, height, width]`."""
    if input.ndim not in (4, 5):
        warn(f"dropout3d expects 4 or 5 dimensions; it takes {list(input.shape)} to be (C, ...)")
    return _drop_channels(input, p, training, inplace, 2 if input.ndim == 5 else 1)


def _saturate(input: Tensor, p: float, training: bool, inplace: bool, dims: int) -> Tensor:
    """Dropped elements saturate; a scale and a shift then restore mean 0 and variance 1."""
    check_rate(p)
    if not (training and p):
        return input
    scale = ((1 - p) * (1 + p * _SATURATION**2)) ** -0.5 if p < 1 else 0.0
    kept = _flips(input, p, dims)
    shift = (1 - p - kept) * (scale * _SATURATION)
    factor = kept.mul_(scale)
    return input.mul_(factor).add_(shift) if inplace else input * factor + shift


def alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """The dropout for SELU networks: it keeps mean 0 and variance 1."""
    return _saturate(input, p, training, inplace, input.ndim)


def feature_alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """`alpha_dropout` for whole channels."""
    return _saturate(input, p, training, inplace, 2)

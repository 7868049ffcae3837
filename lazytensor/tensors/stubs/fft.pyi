# Written by `python -m tools.stubs`. Do not edit.

from collections.abc import Sequence
from typing import Any

from lazytensor.dtypes import DType
from lazytensor.tensors.tensor import Tensor

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "hfft2",
    "hfftn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

def fft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
) -> Tensor:
    """The discrete Fourier transform along `dim`, for `n` points.

    With `out`, the result is written to that tensor.
    """

def fft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The discrete Fourier transform along two dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

def fftfreq(
    n: int,
    d: float = 1.0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """The frequency of each result of `fft`, for `n` samples that are `d` apart."""

def fftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The discrete Fourier transform along `dim` or all dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

def fftshift(input: Tensor, dim: Sequence[int] | int | None = None, *, out: Any = None) -> Tensor:
    """Roll a spectrum along `dim`, or every dimension, so that frequency 0 is in the middle.

    With `out`, the result is written to that tensor.
    """

def hfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
) -> Tensor:
    """The real FFT of half a Hermitian signal along `dim`, for `n` points.

    With `out`, the result is written to that tensor.
    """

def hfft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The real FFT of half a Hermitian signal along two dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

def hfftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The real FFT of half a Hermitian signal along `dim` or all dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

def ifft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
) -> Tensor:
    """The inverse discrete Fourier transform along `dim`, for `n` points.

    With `out`, the result is written to that tensor.
    """

def ifft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The inverse discrete Fourier transform along two dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

def ifftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The inverse discrete Fourier transform along `dim` or all dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

def ifftshift(input: Tensor, dim: Sequence[int] | int | None = None, *, out: Any = None) -> Tensor:
    """Undo `fftshift`.

    With `out`, the result is written to that tensor.
    """

def ihfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
) -> Tensor:
    """The one-sided IFFT of real values along `dim`, for `n` points.

    With `out`, the result is written to that tensor.
    """

def ihfft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The one-sided IFFT of real values along two dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

def ihfftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The one-sided IFFT of real values along `dim` or all dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

def irfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
) -> Tensor:
    """The inverse of the one-sided FFT along `dim`, for `n` points.

    With `out`, the result is written to that tensor.
    """

def irfft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The inverse of the one-sided FFT along two dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

def irfftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The inverse of the one-sided FFT along `dim` or all dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

def rfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
) -> Tensor:
    """The one-sided FFT of a real signal along `dim`, for `n` points.

    With `out`, the result is written to that tensor.
    """

def rfft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The one-sided FFT of a real signal along two dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

def rfftfreq(
    n: int,
    d: float = 1.0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """The frequency of each result of `rfft`, for `n` samples that are `d` apart."""

def rfftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The one-sided FFT of a real signal along `dim` or all dimensions, for `s` points.

    With `out`, the result is written to that tensor.
    """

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
) -> Tensor: ...
def fft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def fftfreq(
    n: int,
    d: float = 1.0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def fftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def fftshift(
    input: Tensor, dim: Sequence[int] | int | None = None, *, out: Any = None
) -> Tensor: ...
def hfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
) -> Tensor: ...
def hfft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def hfftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def ifft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
) -> Tensor: ...
def ifft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def ifftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def ifftshift(
    input: Tensor, dim: Sequence[int] | int | None = None, *, out: Any = None
) -> Tensor: ...
def ihfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
) -> Tensor: ...
def ihfft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def ihfftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def irfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
) -> Tensor: ...
def irfft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def irfftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def rfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
) -> Tensor: ...
def rfft2(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = ...,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def rfftfreq(
    n: int,
    d: float = 1.0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def rfftn(
    input: Tensor,
    s: Sequence[int] | int | None = None,
    dim: Sequence[int] | int | None = None,
    norm: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...

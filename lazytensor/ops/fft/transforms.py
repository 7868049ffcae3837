"""The three discrete Fourier transforms that `fft` is written with, and their frequencies.

`normalization` is ATen's code: the result is divided by 1 (0), the root of the length (1), or the
length (2).
"""

from __future__ import annotations

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ir.shapes import check_sizes, wrap_dims
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Namespace, Number, Value, op
from lazytensor.ops.padding_rules import beside_dim
from lazytensor.ops.requirements import has_precision
from lazytensor.ops.shape.cat import cat

# XLA transforms at most this many axes at once.
_MOST_AXES = 3
_NORMS = ("backward", "ortho", "forward")


def _norm(normalization: int, forward: bool) -> str:
    require(normalization in (0, 1, 2), f"unsupported normalization {normalization}")
    return _NORMS[normalization if forward else 2 - normalization]


def check_points(count: int) -> None:
    require(count >= 1, f"invalid number of data points ({count}) specified")


def _axes(x: Array, dim: Shape, least: int = 0) -> Shape:
    axes = wrap_dims(dim, x.ndim)
    require(least <= len(axes) <= x.ndim, f"cannot transform the dims {list(dim)} of {x.shape}")
    for axis in axes:
        check_points(x.shape[axis])
    return axes


@op(accepts=dtypes.COMPLEX, lowers=has_precision, padding=beside_dim)
def _fft_c2c(xp: Namespace, x: Array, dim: Shape, normalization: int, forward: bool) -> Array:
    transform, axes = xp.fft.fftn if forward else xp.fft.ifftn, _axes(x, dim)
    for start in range(0, len(axes), _MOST_AXES):
        x = transform(x, axes=axes[start : start + _MOST_AXES], norm=_norm(normalization, forward))
    return x


@_fft_c2c.gradient
def _(grad: Value, dim: Shape, normalization: int, forward: bool) -> Value:
    return _fft_c2c(grad, dim, normalization, not forward)


@op(accepts=dtypes.FLOAT - dtypes.HALF, lowers=has_precision, padding=beside_dim)
def _fft_r2c(xp: Namespace, x: Array, dim: Shape, normalization: int, onesided: bool) -> Array:
    axes = _axes(x, dim, least=1)
    if onesided:
        x = xp.fft.rfftn(x, axes=axes[-_MOST_AXES:], norm=_norm(normalization, True))
        axes = axes[:-_MOST_AXES]
    return _fft_c2c.kernel(xp, xp.cast(x, dtypes.of(x).to_complex()), axes, normalization, True)


@_fft_r2c.gradient
def _(grad: Value, x_type: Value, dim: Shape, normalization: int) -> Value:
    whole = resized(grad, dim[-1], x_type.shape[dim[-1]])
    return _fft_c2c(whole, dim, normalization, False).real


@op(accepts=dtypes.COMPLEX, lowers=has_precision, padding=beside_dim)
def _fft_c2r(xp: Namespace, x: Array, dim: Shape, normalization: int, last_dim_size: int) -> Array:
    *others, last = _axes(x, dim, least=1)
    check_points(last_dim_size)
    x = _fft_c2c.kernel(xp, x, tuple(others), normalization, False)
    # A real signal has no imaginary part at the lowest and the highest frequency. PyTorch drops
    # what is there; what XLA does with it depends on the platform.
    unpaired = 2 * xp.arange(x.shape[last]) % last_dim_size == 0
    unpaired = xp.reshape(unpaired, (-1,) + (1,) * (x.ndim - 1 - last))
    x = xp.where(unpaired, xp.real(x), x)
    return xp.fft.irfft(x, last_dim_size, last, _norm(normalization, False))


@_fft_c2r.gradient
def _(grad: Value, x_type: Value, dim: Shape, normalization: int, last_dim_size: int) -> Value:
    half, last = _fft_r2c(grad, dim, normalization, True), dim[-1]
    # The frequencies in the middle stand for their mirror images too.
    paired = (last_dim_size - 1) // 2
    lowest, middle, highest = half.split([1, paired, half.shape[last] - 1 - paired], last)
    return resized(cat([lowest, 2 * middle, highest], last), last, x_type.shape[last])


def resized(x: Value, dim: int, size: int) -> Value:
    """The tensor `x`, cut or filled up with zeros at the end of `dim`."""
    missing = list(x.shape)
    missing[dim] = size - x.shape[dim]
    if missing[dim] > 0:
        return cat([x, x.new_zeros(missing)], dim)
    return x.narrow(dim, 0, size) if missing[dim] else x


def _frequencies(xp: Namespace, cycles: Array, n: int, d: Array, dtype: DType) -> Array:
    check_sizes((n,))
    require(dtype in dtypes.FLOAT, f"requires a floating point dtype, but got {dtype}")
    wide = dtypes.widened(dtype)
    return xp.cast(
        xp.cast(cycles, wide) * xp.cast(1 / (n * xp.cast(d, dtypes.float64)), wide), dtype
    )


@op(differentiable=False)
def fft_fftfreq(xp: Namespace, n: int, d: Number = 1.0, dtype: DType = dtypes.float32) -> Array:
    steps = xp.arange(n)
    return _frequencies(xp, xp.where(2 * steps < n, steps, steps - n), n, d, dtype)


@op(differentiable=False)
def fft_rfftfreq(xp: Namespace, n: int, d: Number = 1.0, dtype: DType = dtypes.float32) -> Array:
    return _frequencies(xp, xp.arange(n // 2 + 1), n, d, dtype)

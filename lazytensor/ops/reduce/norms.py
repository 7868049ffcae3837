"""Vector norms."""

from __future__ import annotations

import math
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ir.op import Array, Namespace, Scalar, Trait
from lazytensor.ir.promotion import arithmetic
from lazytensor.ir.shapes import wrap_dim
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import FUNCTION, MUTABLE, Rewrite, Value, conjugate, op
from lazytensor.ops.pointwise.complex_parts import absolute
from lazytensor.ops.pointwise.rounding import sign
from lazytensor.ops.reduce import sums
from lazytensor.ops.reduce.sums import Dims
from lazytensor.ops.requirements import require_dtype


def p_norm(xp: Namespace, x: Array, p: float, axes: Shape, keepdim: bool = False) -> Array:
    if p != 0 and all(x.shape[axis] == 1 for axis in axes):
        # A lone element's norm is exact, even where its power would overflow.
        return xp.sum(absolute.kernel(xp, x), axes, keepdims=keepdim)
    if p == 2:
        return xp.sqrt(xp.sum(sums.squared_magnitude(xp, x), axes, keepdims=keepdim))
    sizes = absolute.kernel(xp, x)
    if p == math.inf:
        return xp.max(sizes, axes, keepdims=keepdim, initial=0)
    if p == -math.inf:
        return xp.min(sizes, axes, keepdims=keepdim, initial=math.inf)
    if p == 0:
        return xp.sum(sizes != 0, axes, sizes.dtype, keepdims=keepdim)
    if p == 1:
        return xp.sum(sizes, axes, keepdims=keepdim)
    return xp.sum(sizes ** float(p), axes, keepdims=keepdim) ** (1 / p)


def norm_slope(xp: Namespace, x: Array, norm: Array, p: float, axes: Shape) -> Array:
    """The derivative of `norm` by `x`. Where there is none, the subgradient 0 stands in."""
    if p == 0:
        return xp.zeros_like(x)
    # Zeros are replaced before dividing, so that the second derivative holds no NaN.
    divisor = xp.where(norm == 0, 1, norm)
    if p == 2:
        return xp.where(norm == 0, 0, x / divisor)
    sizes = xp.abs(xp.where(x == 0, 1, x))
    direction = x / sizes if dtypes.of(x).is_complex else sign.kernel(xp, x)
    if p == 1:
        return direction
    if math.isinf(p):
        # `norm` was rounded, or computed from another copy of `x`, so it may equal no element.
        sizes = xp.stored(absolute.kernel(xp, x))
        return xp.where(sizes == p_norm(xp, sizes, p, axes, keepdim=True), direction, 0)
    return xp.where(norm == 0, 0, direction * (sizes / divisor) ** float(p - 1))


def norm_dtype(source: DType, dtype: DType | None) -> DType:
    """The dtype that the input is read in. It may be wider than its own, but of the same kind."""
    require(source.is_inexact, f"expected a floating point or complex input, got {source.name}")
    if dtype is None:
        return source
    require_dtype(dtype)
    kind = "complex" if source.is_complex else "floating point"
    require(dtype.kind is source.kind, f"dtype should be {kind} like the input, got {dtype.name}")
    require(
        dtypes.promote_types(source, dtype) is dtype,
        f"the input's dtype {source.name} should be convertible without narrowing to {dtype.name}",
    )
    return dtype


@op(forms=FUNCTION, traits=Trait.EXACT_OUT | Trait.RELAYS_SIZES, autocast="float32")
def linalg_vector_norm(
    xp: Namespace,
    x: Array,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    dtype: DType | None = None,
) -> Array:
    """The `ord`-norm over `dim`, or of all elements taken as one vector."""
    require(not isinstance(ord, complex), f"expected a non-complex order, got {ord}")
    require(isinstance(ord, int | float), f"ord must be a number, not {ord!r}", TypeError)
    dtype = norm_dtype(dtypes.of(x), dtype)
    require(
        sums.reduced_count(x.shape, dim) or 0 <= ord < math.inf,
        f"cannot compute the {ord} norm over an empty dimension of {list(x.shape)}, "
        "because the operation does not have an identity",
    )
    result = p_norm(xp, xp.widen(xp.cast(x, dtype)), ord, sums.reduced_axes(x.ndim, dim), keepdim)
    return xp.cast(result, dtype.to_real())


@op(
    shape=lambda x, *others: x.shape,
    aten=False,
    autodiff=True,
    lowers=lambda platform, x, grad: (
        platform != "tpu" or dtypes.promote_types(x.dtype, grad.dtype) is not dtypes.complex128
    ),
)
def vector_norm_backward(
    xp: Namespace, x: Array, grad: Array, norm: Array, ord: float, dim: Dims
) -> Array:
    kept = sums.reduced_shape(x, dim, True)
    grad = xp.reshape(xp.widen(grad), kept)
    wide = xp.cast(x, dtypes.promote_types(dtypes.of(x), dtypes.of(grad)))
    axes = sums.reduced_axes(x.ndim, dim)
    slope = norm_slope(xp, wide, xp.reshape(xp.widen(norm), kept), ord, axes)
    if math.isinf(ord):
        ties = xp.sum(slope != 0, axes, keepdims=True)
        grad = grad / xp.cast(xp.maximum(ties, 1), grad.dtype)
    return xp.cast(grad * slope, x.dtype)


@vector_norm_backward.padding
def _(step: Rewrite) -> Any:
    step.need(0 < step["ord"] < math.inf, "it counts ties")
    rank = step["x"].ndim
    axes, labels = sums.reduced_axes(rank, step["dim"]), range(rank)
    kept = [axis for axis in labels if axis not in axes or step["grad"].ndim == rank]
    return step.run(list(map(step.align({"x": labels, "grad": kept, "norm": kept}).get, labels)))


@linalg_vector_norm.gradient
def _(grad: Value, out: Value, x: Value, ord: float, dim: Dims) -> Value:
    return vector_norm_backward(x, grad, out, ord, dim)


@linalg_vector_norm.padding
def _(step: Rewrite) -> Any:
    return sums.padded_reduction(step, math.inf if step["ord"] < 0 else 0)


# PyTorch adds this to a norm before it divides by it.
_RENORM_EPS = 1e-7


def limited(xp: Namespace, x: Array, p: float, axes: Shape, maxnorm: Array) -> Array:
    """`x`, scaled down wherever its norm over `axes` is above `maxnorm`."""
    norms, limit = p_norm(xp, x, p, axes, keepdim=True), xp.real(maxnorm)
    return x * xp.where(norms > limit, limit / (norms + _RENORM_EPS), 1)


def _other_axes(rank: int, dim: int) -> Shape:
    return tuple(axis for axis in range(rank) if axis != wrap_dim(dim, rank))


@op(
    promote=arithmetic,
    accepts=dtypes.INEXACT,
    forms=MUTABLE,
    traits=Trait.EXACT_OUT,
    autocast="float32",
)
def renorm(xp: Namespace, x: Array, p: float, dim: int, maxnorm: Scalar) -> Array:
    """Scale down each slice along `dim` whose `p`-norm is above `maxnorm`."""
    axes = _other_axes(x.ndim, dim)
    require(x.ndim > 1, f"the input needs at least 2 dimensions, got {list(x.shape)}")
    require(not isinstance(p, complex) and p > 0, f"p must be real and positive, but got {p}")
    return limited(xp, x, p, axes, maxnorm)


@renorm.gradient
def _(grad: Value, x: Value, p: float, dim: int, maxnorm: Value) -> Value:
    wide, axes = dtypes.widened(x.dtype), _other_axes(x.ndim, dim)
    grad, x = grad.to(wide), x.to(wide)
    norms = linalg_vector_norm(x, p, axes, True)
    divisors = norms + _RENORM_EPS
    of_norms = -(grad * conjugate(x)).real.sum(axes, True) / divisors
    scaled = (grad + vector_norm_backward(x, of_norms, norms, p, axes)) * (maxnorm / divisors)
    return scaled.where(norms > maxnorm, grad)


@renorm.validate
def _(maxnorm: Any) -> None:
    negative = isinstance(maxnorm, int | float) and maxnorm < 0
    valid = not (negative or isinstance(maxnorm, complex))
    require(valid, f"maxnorm must be real and at least 0, but got {maxnorm}")

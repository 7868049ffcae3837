"""Sums, products, moments and truth tests, and what all reductions share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import RetypedIn, require
from lazytensor.ir.intervals import Interval
from lazytensor.ir.op import Array, Namespace, PaddingRule, Trait
from lazytensor.ir.promotion import int_to_float
from lazytensor.ir.shapes import wrap_dims
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import PUBLIC, Definition, Rewrite, Value, conjugate, documented, op
from lazytensor.ops.requirements import require_dtype
from lazytensor.ops.shape.strided import reshaped

Dims: TypeAlias = int | Sequence[int] | None


def reduced_axes(rank: int, dim: Dims) -> Shape:
    """None and an empty list both mean every axis. A 0-d tensor has none, but accepts dim 0."""
    require(rank <= 64, f"only tensors with up to 64 dims are supported, not {rank}")
    axes = () if dim is None else wrap_dims(dim, rank)
    return axes if axes and rank else tuple(range(rank))


def reduced_shape(x: Any, dim: Dims, keepdim: bool, *others: Any) -> Shape:
    require(isinstance(keepdim, bool), f"keepdim must be a bool, not {keepdim!r}", TypeError)
    axes = reduced_axes(len(x.shape), dim)
    sizes = (1 if axis in axes else size for axis, size in enumerate(x.shape))
    return tuple(size for axis, size in enumerate(sizes) if keepdim or axis not in axes)


def reduced_count(shape: Shape, dim: Dims) -> int:
    """How many elements go into each result."""
    return math.prod(shape[axis] for axis in reduced_axes(len(shape), dim))


def with_kept_dims(reduced: Value, x: Value, dim: Dims) -> Value:
    """A result or its gradient, shaped to broadcast against the input `x`."""
    return reduced.reshape(reduced_shape(x, dim, True))


def total_dtype(source: DType, dtype: DType | None) -> DType:
    """Unless `dtype` says otherwise, integers and bools are totalled in int64."""
    require_dtype(dtype)
    return dtype or (source if source.is_inexact else dtypes.int64)


def total(xp: Namespace, function: Any, x: Array, dtype: DType | None, **options: Any) -> Array:
    """Apply a sum or a product, running or not, with PyTorch's casts around it."""
    result = total_dtype(dtypes.of(x), dtype)
    terms = xp.widen(xp.cast(x, result))
    return xp.cast(function(terms, dtype=terms.dtype, **options), result)


def squared_magnitude(xp: Namespace, x: Array) -> Array:
    if dtypes.of(x).is_complex:
        return xp.square(xp.real(x)) + xp.square(xp.imag(x))
    return xp.square(x)


def padded_reduction(step: Rewrite, fill: Any, finds: bool = False, counts: bool = False) -> Any:
    """Reduce with `fill`, which must not change the result, in the padding of the reduced axes.

    If the op `finds` a position or `counts` its terms, the true elements are moved to the front.
    """
    x, dim = step["x"], step.args.get("dim")
    axes = reduced_axes(x.ndim, dim)
    # `any` and `all` take an empty list to mean no dimension.
    step.need(dim != () or step.result_types[0].size == 1, "it reduces no dimension")
    if finds and dim is None and x.ndim > 1:
        step.need(not step["keepdim"], "it keeps its dimensions")
        x, axes = reshaped(step, x, (math.prod(x.shape),)), (0,)
    is_counted = counts and any(x.dims[axis] for axis in axes)
    x = step.compact(x, axes if finds or is_counted else ())
    step.args["x"] = step.filled(x, fill, axes)
    within = [own if axis in axes else None for axis, own in enumerate(x.dims)]
    keeps = step.result_types[0].ndim == x.ndim
    dims = [None if a in axes else own for a, own in enumerate(x.dims) if keeps or a not in axes]
    return step.run(*[dims] * len(step.result_types), within=within if is_counted else ())


_ZEROS, _ONES = partial(padded_reduction, fill=0), partial(padded_reduction, fill=1)
_ZEROS_UNCOUNTED = partial(padded_reduction, fill=0, counts=True)


@op(
    name="sum",
    forms=PUBLIC,
    traits=Trait.ACCUMULATES | Trait.RELAYS_SIZES,
    padding=_ZEROS,
    autocast="float32",
)
def sum_(
    xp: Namespace, x: Array, dim: Dims = None, keepdim: bool = False, dtype: DType | None = None
) -> Array:
    """The sum over `dim`, or of all elements. Integers and bools add up in int64."""
    return total(xp, xp.sum, x, dtype, axis=reduced_axes(x.ndim, dim), keepdims=keepdim)


@sum_.interval
def _(x: Interval, x_type: TensorType, dim: Dims) -> Interval:
    return x * Interval.around(reduced_count(x_type.shape, dim))


sum_.gradient(lambda grad, x_type, dim: with_kept_dims(grad, x_type, dim).expand(x_type.shape))


@op(forms=PUBLIC, traits=Trait.ACCUMULATES, padding=_ZEROS)
def nansum(
    xp: Namespace, x: Array, dim: Dims = None, keepdim: bool = False, dtype: DType | None = None
) -> Array:
    """The sum over `dim`, or of all elements, with NaN counted as 0."""
    return sum_.kernel(xp, xp.where(x == x, x, xp.zeros((), x.dtype)), dim, keepdim, dtype)


nansum.gradient(lambda grad, x, dim: with_kept_dims(grad, x, dim) * ~x.isnan())


@op(forms=PUBLIC, differentiable=False, padding=_ZEROS, traits=Trait.RELAYS_SIZES)
def count_nonzero(xp: Namespace, x: Array, dim: Dims = None) -> Array:
    """How many elements are not zero, over `dim` or in the whole tensor."""
    return sum_.kernel(xp, x != 0, dim)


count_nonzero.interval(lambda x_type, dim: Interval(0, reduced_count(x_type.shape, dim)))


@op(forms=PUBLIC, autodiff=True)
def trace(xp: Namespace, x: Array) -> Array:
    """The sum of a matrix's main diagonal."""
    require(x.ndim == 2, f"expected a matrix, but got {list(x.shape)}")
    return sum_.kernel(xp, xp.diagonal(x))


@op(accepts=dtypes.REAL, forms=PUBLIC, differentiable=False)
def hash_tensor(
    xp: Namespace, x: Array, dim: Dims = (), keepdim: bool = False, mode: int = 0
) -> Array:
    """The exclusive or over `dim` of the elements' bits, each widened to 64."""
    require(mode == 0, f"unknown hash mode {mode}; only 0 (xor) exists")
    error_type = RuntimeError if dim in (None, ()) else IndexError
    require(reduced_count(x.shape, dim), f"nothing to hash in {list(x.shape)}", error_type)
    wide = xp.cast(x, dtypes.float64 if dtypes.of(x).is_inexact else dtypes.int64)
    bits = xp.reshape(xp.reinterpret(xp.ravel(wide), xp.uint64), x.shape)
    return xp.reshape(xp.xor_over(bits, reduced_axes(x.ndim, dim)), reduced_shape(x, dim, keepdim))


def _mean_shape(x: TensorType, dim: Dims, keepdim: bool, dtype: DType | None) -> Shape:
    result = total_dtype(x.dtype, dtype or x.dtype)
    require(
        result.is_inexact,
        f"could not infer output dtype. {'Optional' if dtype else 'Input'} dtype must be "
        f"either a floating point or complex dtype. Got: {result.name}",
        RetypedIn((2, 15), NotImplementedError),
    )
    return reduced_shape(x, dim, keepdim)


@op(shape=_mean_shape, forms=PUBLIC, traits=Trait.ACCUMULATES, padding=_ZEROS_UNCOUNTED)
def mean(
    xp: Namespace, x: Array, dim: Dims = None, keepdim: bool = False, dtype: DType | None = None
) -> Array:
    """The average over `dim`, or of all elements."""
    result = dtype or dtypes.of(x)
    terms = xp.cast(x, dtypes.widened(result))
    summed = xp.sum(terms, reduced_axes(x.ndim, dim), keepdims=keepdim)
    count = xp.asarray(reduced_count(xp.true_shape(x.shape), dim), summed.dtype)
    return xp.cast(summed / count if result.is_complex else xp.quotient(summed, count), result)


@mean.gradient
def _(grad: Value, x_type: Value, dim: Dims) -> Value:
    share = grad / reduced_count(x_type.shape, dim)
    return with_kept_dims(share, x_type, dim).expand(x_type.shape)


@op(
    forms=PUBLIC,
    autodiff=True,
    traits=Trait.ACCUMULATES | Trait.RELAYS_SIZES,
    padding=_ONES,
    autocast="float32",
)
def prod(
    xp: Namespace,
    x: Array,
    dim: int | None = None,
    keepdim: bool = False,
    dtype: DType | None = None,
) -> Array:
    """The product along `dim`, or of all elements."""
    return total(xp, xp.prod, x, dtype, axis=reduced_axes(x.ndim, dim), keepdims=keepdim)


def _truth_test(name: str, padding: PaddingRule) -> Definition:
    @op(name=name, forms=PUBLIC, differentiable=False, padding=padding, traits=Trait.RELAYS_SIZES)
    @documented(f"Whether {name} of the elements are nonzero, over `dim` or over the whole tensor.")
    def test(xp: Namespace, x: Array, dim: Dims = None, keepdim: bool = False) -> Array:
        # Here alone, an empty list means no axis.
        axes = () if dim == () else reduced_axes(x.ndim, dim)
        result = getattr(xp, name)(xp.cast(x, dtypes.bool_), axes, keepdims=keepdim)
        return xp.cast(result, dtypes.uint8) if dtypes.of(x) is dtypes.uint8 else result

    return test


any_, all_ = _truth_test("any", _ZEROS), _truth_test("all", _ONES)


@op(
    shape=reduced_shape,
    promote=int_to_float,
    forms=PUBLIC,
    aliases=["special_logsumexp"],
    autocast="float32",
)
def logsumexp(xp: Namespace, x: Array, dim: Dims, keepdim: bool = False) -> Array:
    """`log(sum(exp(input)))` over `dim`, computed so that it does not overflow."""
    axes = reduced_axes(x.ndim, dim)
    peak = xp.max(xp.real(x), axes, keepdims=True, initial=-math.inf)
    peak = xp.where(xp.isinf(peak), 0, peak)
    result = xp.log(xp.ordinary(xp.sum(xp.exp(x - peak), axes, keepdims=True))) + peak
    return xp.reshape(result, reduced_shape(x, dim, keepdim))


@logsumexp.gradient
def _(grad: Value, out: Value, x: Value, dim: Dims) -> Value:
    return with_kept_dims(grad, x, dim) * conjugate((x - with_kept_dims(out, x, dim)).exp())


@logsumexp.padding
def _(step: Rewrite) -> Any:
    step.need(step["x"].type.dtype.is_floating_point, "its operand has no -inf")
    return padded_reduction(step, -math.inf)


def steady_mean(xp: Namespace, x: Array, axes: Shape) -> Array:
    """The mean, with the axes kept. It cannot overflow, and that of equal values is that value."""
    sizes = xp.true_shape(x.shape)
    if not x.size:
        return xp.sum(x, axes, keepdims=True)
    # The terms are taken relative to the first, unless that is an outlier and would cost digits.
    index = [slice(0, 1) if axis in axes else slice(None) for axis in range(x.ndim)]
    first = x[tuple(index)]
    if unpadded := [axis for axis in axes if isinstance(sizes[axis], int) and sizes[axis] > 1]:
        index[max(unpadded)] = slice(1, 2)
    second = x[tuple(index)]
    origin = xp.where(xp.abs(first - second) < xp.abs(first * 0.125), first, 0)
    # Scaled by a power of two, the terms round as they would have, and their sum cannot overflow.
    scale = 2.0 ** (math.prod(x.shape[axis] for axis in axes).bit_length() + 1)
    origin, count = xp.stored(origin * (1 / scale)), math.prod(sizes[axis] for axis in axes)
    terms = xp.unpadded(x * (1 / scale) - origin)
    return (xp.sum(terms, axes, keepdims=True) / count + origin) * scale


def _degrees_of_freedom(shape: Shape, dim: Dims, correction: float | None) -> float:
    return max(reduced_count(shape, dim) - (1 if correction is None else correction), 0)


def _spread(name: str, root: bool, with_mean: bool) -> Definition:
    """The variance or its root, alone or with the mean."""

    @op(name=name, padding=_ZEROS_UNCOUNTED)
    def spread(
        xp: Namespace,
        x: Array,
        dim: Dims = None,
        correction: float | None = None,
        keepdim: bool = False,
    ) -> Any:
        dtype, axes = dtypes.of(x), reduced_axes(x.ndim, dim)
        require(dtype.is_inexact, f"only supports floating point and complex, not {dtype.name}")
        wide, count = xp.widen(x), reduced_count(xp.true_shape(x.shape), dim)
        center = steady_mean(xp, wide, axes)
        center = center if x.size else center * math.nan
        deviations = xp.unpadded(wide - center)
        # PyTorch squares in float64, so only the result may leave the range of float32.
        size = xp.sum(xp.abs(deviations), axes, keepdims=True)
        unit = xp.where(size < 2.0**-30, 2.0**-80, xp.ones_like(size))
        unit = xp.where(size > 2.0**60, 2.0**80, unit)
        squares = xp.sum(squared_magnitude(xp, deviations * (1 / unit)), axes, keepdims=True)
        freedom = xp.maximum(count - (1 if correction is None else correction), 0)
        variance = squares / xp.cast(freedom, squares.dtype)
        result = xp.sqrt(variance) * unit if root else variance * unit * unit
        result = xp.cast(xp.reshape(result, reduced_shape(x, dim, keepdim)), dtype.to_real())
        return (result, xp.cast(xp.reshape(center, result.shape), dtype)) if with_mean else result

    def of_variance(grads: Value, x: Value, dim: Dims, correction: float | None) -> Value:
        terms = []
        if (grad := grads[0]) is not None:
            freedom = _degrees_of_freedom(x.shape, dim, correction)
            scale = with_kept_dims(grad * (2 / freedom if freedom else math.inf), x, dim)
            terms.append(scale * (x - mean(x, dim, True)))
        if with_mean and grads[1] is not None:
            share = grads[1] / reduced_count(x.shape, dim)
            terms.append(with_kept_dims(share, x, dim).expand(x.shape))
        return sum(terms[1:], terms[0]) if terms else None

    def of_root(grads: Value, out: Value, x: Value, dim: Dims, correction: float | None) -> Value:
        grad = None if grads[0] is None else (grads[0] / (out * 2)).masked_fill(out == 0, 0)
        return of_variance([grad, *grads[1:]], x, dim, correction)

    spread.gradient(of_root if root else of_variance)
    return spread


var = _spread("var", root=False, with_mean=False)
std = _spread("std", root=True, with_mean=False)
var_mean = _spread("var_mean", root=False, with_mean=True)
std_mean = _spread("std_mean", root=True, with_mean=True)

"""Layer, RMS and group normalisation: the statistics belong to one sample."""

from __future__ import annotations

import math
from typing import Any

import ml_dtypes

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Namespace, Number, Rewrite, Trait, Value, op
from lazytensor.ops.gradient_terms import or_zeros
from lazytensor.ops.nn.normalization.statistics import (
    add_statistics_gradient,
    affine,
    average,
    center,
    inverse_deviation,
    statistics_dtype,
    through_standardizing,
)


def _split_axes(x: Array, normalized_shape: Shape, **parameters: Array) -> tuple[Shape, Shape]:
    """The axes that count samples, and the axes that are normalised."""
    wanted = list(normalized_shape)
    require(wanted, "Expected normalized_shape to be at least 1-dimensional, but got []")
    for name, each in parameters.items():
        if each is not None:
            require(
                each.shape == normalized_shape,
                f"Expected {name} to be of same shape as normalized_shape {wanted}, "
                f"but got {list(each.shape)}",
            )
    require(
        x.shape[-len(wanted) :] == normalized_shape,
        f"Given normalized_shape={wanted}, expected input with shape "
        f"[*, {str(wanted)[1:]}, but got input of size {list(x.shape)}",
    )
    axes = tuple(range(x.ndim))
    return axes[: -len(wanted)], axes[-len(wanted) :]


def _rows_padding(step: Rewrite) -> Any:
    inner, names = len(step["normalized_shape"]), ("x", "grad_out", "mean", "rstd")
    dims = step.align_alike([*range(step["x"].ndim - inner), *[None] * inner], *names)
    if "output_mask" not in step.args:
        return step.run(*[dims] * len(step.result_types))
    step.fill(*names if any(step["output_mask"][1:]) else ())
    return step.run(dims)


@op(padding=_rows_padding, autocast="float32", traits=Trait.RELAYS_SIZES)
def native_layer_norm(
    xp: Namespace,
    x: Array,
    normalized_shape: Shape,
    weight: Array | None,
    bias: Array | None,
    eps: Number,
) -> tuple[Array, Array, Array]:
    _, axes = _split_axes(x, normalized_shape, weight=weight, bias=bias)
    dtype = statistics_dtype(x, weight, bias)
    centered, mean, variance = center(xp, xp.widen(x), axes)
    rstd = inverse_deviation(xp, variance, eps)
    if 0 in normalized_shape:
        rstd = xp.full_like(rstd, xp.nan)
    result = affine(xp, centered * rstd, weight, bias)
    return xp.cast(result, x.dtype), xp.cast(mean, dtype), xp.cast(rstd, dtype)


@native_layer_norm.gradient("x", "weight", "bias")
def _(
    grads: Value,
    outs: Value,
    needs: Value,
    x: Value,
    normalized_shape: Shape,
    weight: Value,
    bias: Value,
) -> Value:
    grad_x, *others = native_layer_norm_backward(
        or_zeros(grads[0], x), x, normalized_shape, *outs[1:], weight, bias, needs
    )
    if needs[0]:
        grad_x = add_statistics_gradient(grad_x, x, *outs[1:], *grads[1:])
    return grad_x, *others


@op(autodiff=True, padding=_rows_padding, traits=Trait.RELAYS_SIZES)
def native_layer_norm_backward(
    xp: Namespace,
    grad_out: Array,
    x: Array,
    normalized_shape: Shape,
    mean: Array,
    rstd: Array,
    weight: Array | None,
    bias: Array | None,
    output_mask: tuple[bool, bool, bool],
) -> tuple[Array, Array, Array]:
    samples, axes = _split_axes(x, normalized_shape, weight=weight, bias=bias)
    dtype = statistics_dtype(x, weight, bias)
    kept = x.shape[: len(samples)] + (1,) * len(axes)
    grad, mean, rstd = xp.widen(grad_out), xp.reshape(mean, kept), xp.reshape(rstd, kept)
    rstd = xp.widen(rstd)
    standard = (xp.widen(x) - xp.widen(mean)) * rstd
    grad_x = grad_weight = grad_bias = None
    if output_mask[0]:
        grad_x = through_standardizing(xp, affine(xp, grad, weight), standard, rstd, axes)
        grad_x = xp.cast(grad_x, x.dtype)
    if output_mask[1]:
        grad_weight = xp.cast(xp.sum(grad * standard, samples), dtype)
    if output_mask[2]:
        grad_bias = xp.cast(xp.sum(grad, samples), dtype)
    return grad_x, grad_weight, grad_bias


@op(
    name="_fused_rms_norm", accepts=dtypes.INEXACT, padding=_rows_padding, traits=Trait.RELAYS_SIZES
)
def rms_norm(
    xp: Namespace, x: Array, normalized_shape: Shape, weight: Array | None, eps: Number | None
) -> tuple[Array, Array]:
    require(
        x.ndim >= len(normalized_shape),
        f"the input {list(x.shape)} has fewer dimensions than {list(normalized_shape)}",
        ValueError,
    )
    _, axes = _split_axes(x, normalized_shape, weight=weight)
    wide = xp.widen(x)
    eps = xp.asarray(ml_dtypes.finfo(wide.dtype).eps) if eps is None else eps
    rstd = inverse_deviation(xp, average(xp, wide * wide, axes), eps)
    return xp.cast(affine(xp, wide * rstd, weight), x.dtype), rstd


@rms_norm.gradient("x", "weight")
def _(
    grads: Value, outs: Value, needs: Value, x: Value, normalized_shape: Shape, weight: Value
) -> Value:
    grad_x, grad_weight = rms_norm_backward(
        or_zeros(grads[0], x), x, normalized_shape, outs[1], weight, needs
    )
    if needs[0]:
        grad_x = add_statistics_gradient(grad_x, x, None, outs[1], None, grads[1])
    return grad_x, grad_weight


@op(
    name="_fused_rms_norm_backward", autodiff=True, padding=_rows_padding, traits=Trait.RELAYS_SIZES
)
def rms_norm_backward(
    xp: Namespace,
    grad_out: Array,
    x: Array,
    normalized_shape: Shape,
    rstd: Array,
    weight: Array | None,
    output_mask: tuple[bool, bool],
) -> tuple[Array, Array]:
    samples, axes = _split_axes(x, normalized_shape, weight=weight)
    grad, standard = xp.widen(grad_out), xp.widen(x) * rstd
    if dtypes.of(x).is_complex:
        standard, rstd = xp.conj(standard), xp.conj(rstd)
    grad_x = grad_weight = None
    if output_mask[0]:
        scaled = affine(xp, grad, None if weight is None else xp.conj(weight))
        grad_x = xp.cast(rstd * (scaled - standard * average(xp, scaled * standard, axes)), x.dtype)
    if output_mask[1] and weight is not None:
        grad_weight = xp.cast(xp.sum(grad * standard, samples), weight.dtype)
    return grad_x, grad_weight


def _grouped(xp: Namespace, x: Array, N: int, C: int, HxW: int, group: int) -> tuple[Array, Shape]:
    """`x` as [sample, group, channel, *space], and the axes within a group."""
    space = x.shape[2:] if x.shape[:2] == (N, C) else (HxW,)
    return xp.reshape(xp.widen(x), (N, group, C // group, *space)), tuple(range(2, 3 + len(space)))


def _per_channel(xp: Namespace, parameter: Array | None, grouped: Array) -> Array | None:
    shape = grouped.shape[1:3] + (1,) * (grouped.ndim - 3)
    return None if parameter is None else xp.reshape(parameter, shape)


@op(traits=Trait.KEEPS_CHANNELS_LAST)
def native_group_norm(
    xp: Namespace,
    x: Array,
    weight: Array | None,
    bias: Array | None,
    N: int,
    C: int,
    HxW: int,
    group: int,
    eps: Number,
) -> tuple[Array, Array, Array]:
    require(group > 0, f"Expected num groups to be greater than 0, got {group}")
    require(
        C % group == 0,
        "Expected number of channels in input to be divisible by num_groups, "
        f"but got input of shape {list(x.shape)} and num_groups={group}",
    )
    sizes = [list(each.shape) for each in (weight, bias) if each is not None]
    require(all(size == [C] for size in sizes), f"weight and bias must be [{C}], but got {sizes}")
    dtype = statistics_dtype(x, weight, bias)
    grouped, axes = _grouped(xp, x, N, C, HxW, group)
    centered, mean, variance = center(xp, grouped, axes)
    rstd = inverse_deviation(xp, variance, eps)
    weight, bias = _per_channel(xp, weight, grouped), _per_channel(xp, bias, grouped)
    result = xp.cast(xp.reshape(affine(xp, centered * rstd, weight, bias), x.shape), x.dtype)
    return result, *(xp.cast(xp.reshape(each, (N, group)), dtype) for each in (mean, rstd))


@native_group_norm.gradient("x", "weight", "bias")
def _(
    grads: Value,
    outs: Value,
    needs: Value,
    x: Value,
    weight: Value,
    N: int,
    C: int,
    HxW: int,
    group: int,
) -> Value:
    grad_x, *others = native_group_norm_backward(
        or_zeros(grads[0], x), x, *outs[1:], weight, N, C, HxW, group, needs
    )
    if needs[0] and any(grad is not None for grad in grads[1:]):
        shape = N, group, C // group * HxW
        columns = [each if each is None else each.unsqueeze(2) for each in (*outs[1:], *grads[1:])]
        grad_x = add_statistics_gradient(grad_x.reshape(shape), x.reshape(shape), *columns)
        grad_x = grad_x.reshape(x.shape)
    return grad_x, *others


@op(autodiff=True, traits=Trait.KEEPS_CHANNELS_LAST)
def native_group_norm_backward(
    xp: Namespace,
    grad_out: Array,
    x: Array,
    mean: Array,
    rstd: Array,
    weight: Array | None,
    N: int,
    C: int,
    HxW: int,
    group: int,
    output_mask: tuple[bool, bool, bool],
) -> tuple[Array, Array, Array]:
    dtype = mean.dtype
    grouped, axes = _grouped(xp, x, N, C, HxW, group)
    grad, others = xp.reshape(xp.widen(grad_out), grouped.shape), (0, *axes[1:])
    mean, rstd = (xp.reshape(xp.widen(each), (N, group, *[1] * len(axes))) for each in (mean, rstd))
    standard = (grouped - mean) * rstd
    grad_x = grad_weight = grad_bias = None
    if output_mask[0]:
        scaled = affine(xp, grad, _per_channel(xp, weight, grouped))
        grad_x = through_standardizing(xp, scaled, standard, rstd, axes)
        grad_x = xp.cast(xp.reshape(grad_x, x.shape), x.dtype)
    if output_mask[1]:
        grad_weight = xp.cast(xp.reshape(xp.sum(grad * standard, others), (C,)), dtype)
    if output_mask[2]:
        grad_bias = xp.cast(xp.reshape(xp.sum(grad, others), (C,)), dtype)
    return grad_x, grad_weight, grad_bias


@native_group_norm.padding
@native_group_norm_backward.padding
def _(step: Rewrite) -> Any:
    space = range(2, step["x"].ndim)
    step.need(step["x"].shape[:2] == (step["N"], step["C"]), "its operand has no channels")
    names: dict[str, Any] = dict.fromkeys(("x", "grad_out"), ("batch", None, *space))
    names |= dict.fromkeys(("mean", "rstd"), ("batch", None))
    batch = step.align(names, compact=space).get("batch")
    x, within = step["x"], [None, None, None, *step["x"].dims[2:]]
    step.args |= {"N": x.type.shape[0], "HxW": math.prod(x.type.shape[2:])}
    if "output_mask" not in step.args:
        return step.run(x.dims, [batch, None], [batch, None], within=within)
    step.fill(*names)
    return step.run(x.dims, within=within)

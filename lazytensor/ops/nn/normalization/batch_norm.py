"""Batch normalisation.

The kernels put the channels last, as convolutions do, so that XLA can cancel the transposes
between one layer and the next.
"""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ops.definition import Array, Namespace, Number, Rewrite, Trait, Value, op
from lazytensor.ops.gradient_terms import or_zeros
from lazytensor.ops.nn.normalization.statistics import (
    add_statistics_gradient,
    affine,
    center,
    inverse_deviation,
    statistics_dtype,
)


def _check(x: Array, **parameters: Array | None) -> None:
    require(x.ndim >= 2, f"expected a batch of channels, but got {list(x.shape)}", IndexError)
    for name, each in parameters.items():
        if each is not None:
            require(
                each.shape == x.shape[1:2],
                f"{name} should contain {x.shape[1]} elements, but has shape {list(each.shape)}",
            )


def _blend(xp: Namespace, running: Array | None, current: Array, momentum: Array) -> Array | None:
    if running is None:
        return None
    momentum = xp.cast(momentum, current.dtype)
    return xp.cast(momentum * current + (1 - momentum) * xp.widen(running), running.dtype)


@op(
    mutates=("running_mean", "running_var"),
    traits=Trait.EXACT_OUT | Trait.KEEPS_CHANNELS_LAST | Trait.RELAYS_SIZES,
)
def native_batch_norm(
    xp: Namespace,
    x: Array,
    weight: Array | None,
    bias: Array | None,
    running_mean: Array | None,
    running_var: Array | None,
    training: bool,
    momentum: Number,
    eps: Number,
) -> tuple[Array, ...]:
    _check(x, running_mean=running_mean, running_var=running_var, weight=weight, bias=bias)
    require(
        (running_mean is None) == (running_var is None),
        "running_mean and running_var must either both be None or neither be None",
        ValueError,
    )
    dtype = statistics_dtype(x, weight, bias, running_mean, running_var)
    wide = xp.moveaxis(xp.widen(x), 1, -1)
    if training:
        require(x.size, f"input tensor must have at least one element, but got {list(x.shape)}")
        centered, mean, variance = center(xp, wide, tuple(range(x.ndim - 1)))
        mean, variance = xp.ravel(mean), xp.ravel(variance)
        rstd = inverse_deviation(xp, variance, eps)
        saved = xp.cast(mean, dtype), xp.cast(rstd, dtype)
        count = xp.true_size(wide) // x.shape[1]
        unbiased = variance * count / (count - 1)
        updated = (
            _blend(xp, running_mean, mean, momentum),
            _blend(xp, running_var, unbiased, momentum),
        )
    else:
        require(running_mean is not None, "running_mean must be defined in evaluation mode")
        centered = wide - xp.widen(running_mean)
        rstd = inverse_deviation(xp, xp.widen(running_var), eps)
        saved, updated = (xp.zeros(0, dtype.numpy), xp.zeros(0, dtype.numpy)), (None, None)
    result = affine(xp, centered, affine(xp, rstd, weight), bias)
    return xp.moveaxis(xp.cast(result, x.dtype), -1, 1), *saved, *updated


@op(
    name="_batch_norm_with_update",
    mutates=("running_mean", "running_var"),
    differentiable=False,
    traits=Trait.KEEPS_CHANNELS_LAST,
)
def batch_norm_with_update(
    xp: Namespace,
    x: Array,
    weight: Array | None,
    bias: Array | None,
    running_mean: Array,
    running_var: Array,
    momentum: Number,
    eps: Number,
) -> tuple[Array, ...]:
    """The form for PyTorch's compilers. Its fourth result is cuDNN's workspace, and empty here."""
    arguments = x, weight, bias, running_mean, running_var, True, momentum, eps
    results = native_batch_norm.kernel(xp, *arguments)
    return *results[:3], xp.zeros(0, dtypes.uint8.numpy), *results[3:]


@native_batch_norm.gradient("x", "weight", "bias")
def _(
    grads: Value,
    outs: Value,
    needs: Value,
    x: Value,
    weight: Value,
    running_mean: Value,
    running_var: Value,
    training: bool,
    eps: Value,
) -> Value:
    running = (None, None) if training else (running_mean, running_var)
    grad_x, *others = native_batch_norm_backward(
        or_zeros(grads[0], x), x, weight, *running, *outs[1:], training, eps, needs
    )
    if needs[0] and training and any(grad is not None for grad in grads[1:]):
        shape = (-1,) + (1,) * (x.ndim - 2)
        columns = [each if each is None else each.view(shape) for each in (*outs[1:], *grads[1:])]
        grad_x = add_statistics_gradient(grad_x, x, *columns)
    return grad_x, *others


@op(autodiff=True, traits=Trait.KEEPS_CHANNELS_LAST | Trait.RELAYS_SIZES)
def native_batch_norm_backward(
    xp: Namespace,
    grad_out: Array,
    x: Array,
    weight: Array | None,
    running_mean: Array | None,
    running_var: Array | None,
    save_mean: Array | None,
    save_invstd: Array | None,
    train: bool,
    eps: Number,
    output_mask: tuple[bool, bool, bool],
) -> tuple[Array, Array, Array]:
    dtype = statistics_dtype(x, weight, save_mean if train else running_mean)
    if train:
        mean, rstd = xp.widen(save_mean), xp.widen(save_invstd)
    else:
        mean, rstd = (xp.widen(running_mean), inverse_deviation(xp, xp.widen(running_var), eps))
    grad, wide = xp.moveaxis(xp.widen(grad_out), 1, -1), xp.moveaxis(xp.widen(x), 1, -1)
    axes = tuple(range(x.ndim - 1))
    centered = wide - mean
    grad_bias, grad_weight = xp.sum(grad, axes), xp.sum(grad * centered, axes) * rstd
    grad_x = None
    if output_mask[0]:
        if train:
            count = xp.true_size(wide) // x.shape[1]
            grad = grad - grad_bias / count - centered * (grad_weight * rstd / count)
        grad_x = xp.moveaxis(xp.cast(grad * affine(xp, rstd, weight), x.dtype), -1, 1)
    return (
        grad_x,
        xp.cast(grad_weight, dtype) if output_mask[1] else None,
        xp.cast(grad_bias, dtype) if output_mask[2] else None,
    )


@native_batch_norm.padding
@batch_norm_with_update.padding
@native_batch_norm_backward.padding
def _(step: Rewrite) -> Any:
    labels = [axis if axis != 1 else None for axis in range(step["x"].ndim)]
    dims = step.align_alike(labels, "x", "grad_out", compact=labels)
    if "grad_out" in step.args:
        step.fill("x", "grad_out")
    # The kernels put the channels last.
    return step.run(dims, within=[dims[0], *dims[2:], None])

"""Losses that compare each element of the input with that of a target."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import arithmetic, same_dtype
from lazytensor.ir.shapes import broadcast_shapes
from lazytensor.ops.definition import Array, Definition, Namespace, Scalar, Trait, Uncast, Value, op
from lazytensor.ops.nn.activations import log_sigmoid_forward
from lazytensor.ops.nn.losses.reduction import MEAN, per_term, reduced
from lazytensor.ops.padding_rules import broadcast_axes
from lazytensor.ops.requirements import are_known, require_implemented, require_positive
from lazytensor.runtime.plan.bounded.rewrite import Rewrite


def _padding(step: Rewrite) -> Any:
    axes = broadcast_axes(max(step["x"].ndim, step["target"].ndim))
    dims = step.align_alike(axes, *step.args, compact=axes)
    if step.instruction.checked:
        step.fill("x", "target")
    return step.run(dims if step.result_types[0].ndim else [], within=dims)


_FLOATING: dict[str, Any] = {"promote": arithmetic, "accepts": dtypes.FLOAT, "padding": _padding}
_BACKWARD = _FLOATING | {"autodiff": True}


def _difference(x: Array, target: Array) -> Array:
    broadcast_shapes(x.shape, target.shape)
    return x - target


def _times(xp: Namespace, grad: Array, slopes: Array, reduction: int) -> Array:
    return slopes * per_term(grad, reduction, xp.true_size(slopes))


def _antisymmetric(
    backward: Definition, grad: Value, x: Value, target: Value, needs: Value, *options: Any
) -> Value:
    found = backward(grad, x, target, *options)
    return found, -found if needs[1] else None


@op(autocast="float32", traits=Trait.RELAYS_SIZES, **_FLOATING)
def mse_loss(xp: Namespace, x: Array, target: Array, reduction: int = MEAN) -> Array:
    return reduced(xp, xp.square(_difference(x, target)), reduction)


@op(traits=Trait.RELAYS_SIZES, **_BACKWARD)
def mse_loss_backward(
    xp: Namespace, grad_output: Array, x: Array, target: Array, reduction: int
) -> Array:
    return _times(xp, 2 * grad_output, x - target, reduction)


@mse_loss.gradient("x", "target")
def _(grad: Value, x: Value, target: Value, needs: Value, reduction: int) -> Value:
    return _antisymmetric(mse_loss_backward, grad, x, target, needs, reduction)


@op(autocast="float32", **_FLOATING)
def smooth_l1_loss(
    xp: Namespace, x: Array, target: Array, reduction: int = MEAN, beta: Scalar = 1.0
) -> Array:
    gap = xp.abs(_difference(x, target))
    return reduced(xp, xp.where(gap < beta, 0.5 * gap * gap / beta, gap - 0.5 * beta), reduction)


@smooth_l1_loss.validate
def _(beta: Any) -> None:
    require(not are_known(beta) or beta >= 0, f"beta must not be negative, but it is {beta}")


@op(**_BACKWARD)
def smooth_l1_loss_backward(
    xp: Namespace, grad_output: Array, x: Array, target: Array, reduction: int, beta: Scalar
) -> Array:
    gap = x - target
    slopes = xp.where(xp.abs(gap) < beta, gap / xp.where(beta > 0, beta, 1), xp.sign(gap))
    return _times(xp, grad_output, slopes, reduction)


@smooth_l1_loss.gradient("x", "target")
def _(grad: Value, x: Value, target: Value, needs: Value, reduction: int, beta: Value) -> Value:
    return _antisymmetric(smooth_l1_loss_backward, grad, x, target, needs, reduction, beta)


@op(autocast="float32", **_FLOATING)
def huber_loss(
    xp: Namespace, x: Array, target: Array, reduction: int = MEAN, delta: Scalar = 1.0
) -> Array:
    gap = xp.abs(_difference(x, target))
    terms = xp.where(gap < delta, 0.5 * gap * gap, delta * (gap - 0.5 * delta))
    return reduced(xp, terms, reduction)


huber_loss.validate(lambda delta: require_positive("delta", delta))


@op(**_BACKWARD)
def huber_loss_backward(
    xp: Namespace, grad_output: Array, x: Array, target: Array, reduction: int, delta: Scalar
) -> Array:
    # At the bend `clip` would give a second derivative of a half, where PyTorch's is 0.
    gap = x - target
    return _times(
        xp, grad_output, xp.where(xp.abs(gap) < delta, gap, delta * xp.sign(gap)), reduction
    )


@huber_loss.gradient("x", "target")
def _(grad: Value, x: Value, target: Value, needs: Value, reduction: int, delta: Value) -> Value:
    return _antisymmetric(huber_loss_backward, grad, x, target, needs, reduction, delta)


def _require_within(terms: Array, name: str, factor: Array) -> None:
    require(
        broadcast_shapes(terms.shape, factor.shape) == terms.shape,
        f"{name} {list(factor.shape)} does not broadcast to the input {list(terms.shape)}",
    )


def _weighted(xp: Namespace, terms: Array, weight: Array | None, name: str = "weight") -> Array:
    if weight is None:
        return terms
    _require_within(terms, name, weight)
    return terms * xp.cast(weight, terms.dtype)


@op(autocast="float32", **_FLOATING)
def soft_margin_loss(xp: Namespace, x: Array, target: Uncast, reduction: int = MEAN) -> Array:
    log_right, _ = log_sigmoid_forward.kernel(xp, _weighted(xp, x, target, "target"))
    return reduced(xp, -log_right, reduction)


@soft_margin_loss.gradient
@op(**_BACKWARD)
def soft_margin_loss_backward(
    xp: Namespace, grad_output: Array, x: Array, target: Array, reduction: int
) -> Array:
    return _times(xp, grad_output, -target * xp.logistic(-x * target), reduction)


@op(promote=same_dtype, accepts=dtypes.FLOAT, padding=_padding, autocast="float32")
def binary_cross_entropy(
    xp: Namespace, x: Array, target: Array, weight: Uncast | None = None, reduction: int = MEAN
) -> Array:
    require(x.size == target.size, f"the target {list(target.shape)} does not fit {list(x.shape)}")
    target = xp.reshape(target, x.shape)
    for name, values in ("input", x), ("target", target):
        message = f"all elements of {name} should be between 0 and 1"
        xp.check((values >= 0) & (values <= 1), RuntimeError, message)
    # The floor keeps the loss finite when the input is exactly 0 or 1.
    log_yes, log_no = xp.maximum(xp.log(x), -100), xp.maximum(xp.log1p(-x), -100)
    return reduced(xp, _weighted(xp, (target - 1) * log_no - target * log_yes, weight), reduction)


@binary_cross_entropy.gradient
@op(**_BACKWARD)
def binary_cross_entropy_backward(
    xp: Namespace,
    grad_output: Array,
    x: Array,
    target: Array,
    weight: Uncast | None = None,
    reduction: int = MEAN,
) -> Array:
    slopes = (x - xp.reshape(target, x.shape)) / xp.maximum((1 - x) * x, 1e-12)
    return _times(xp, grad_output, _weighted(xp, slopes, weight), reduction)


def _through_weight(grad: Value, slopes: Value, weight: Value, reduction: int) -> Value:
    weighted = slopes if weight is None else slopes * weight
    return weighted * per_term(grad, reduction, slopes.numel())


@binary_cross_entropy.gradient("target")
def _(grad: Value, x: Value, weight: Value, reduction: int) -> Value:
    return _through_weight(grad, (-x).log1p() - x.log(), weight, reduction)


@op(autocast="float32", traits=Trait.RELAYS_SIZES, **_FLOATING)
def binary_cross_entropy_with_logits(
    xp: Namespace,
    x: Uncast,
    target: Array,
    weight: Uncast | None = None,
    pos_weight: Uncast | None = None,
    reduction: int = MEAN,
) -> Array:
    """As in PyTorch, the result has the dtype of the target."""
    require_implemented(dtypes.of(x), dtypes.FLOAT)
    _require_within(target, "the input", x)
    x = xp.cast(x, target.dtype)
    positives = _weighted(xp, target, pos_weight, "pos_weight")
    log_yes, _ = log_sigmoid_forward.kernel(xp, x)
    terms = (1 - target) * x - (positives + (1 - target)) * log_yes
    return reduced(xp, _weighted(xp, terms, weight), reduction)


@binary_cross_entropy_with_logits.gradient
def _(
    grad: Value, x: Value, target: Value, weight: Value, pos_weight: Value, reduction: int
) -> Value:
    if pos_weight is None:
        return _through_weight(grad, x.sigmoid() - target, weight, reduction)
    positives = pos_weight * target
    slopes = (positives + 1 - target) * x.sigmoid() - positives
    return _through_weight(grad, slopes, weight, reduction)


@binary_cross_entropy_with_logits.gradient("target")
def _(grad: Value, x: Value, weight: Value, pos_weight: Value, reduction: int) -> Value:
    slopes = -x if pos_weight is None else (1 - pos_weight) * log_sigmoid_forward(x)[0] - x
    return _through_weight(grad, slopes, weight, reduction)

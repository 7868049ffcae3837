"""Hinge losses over classes: each labelled class should beat the others by a margin."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import same_dtype
from lazytensor.ops.definition import Array, Index, Namespace, Scalar, Uncast, Value, op
from lazytensor.ops.nn.losses.reduction import MEAN, per_term, reduced

_FLOATING: dict[str, Any] = {"promote": same_dtype, "accepts": dtypes.FLOAT}


def _as_rows(xp: Namespace, x: Array, target: Index) -> Array:
    require(
        x.ndim <= 2 and x.shape[-1:] != (0,),
        f"expected a vector or a matrix with at least one class, but got {list(x.shape)}",
    )
    require(dtypes.of(target) is dtypes.int64, f"the target must be long, not {target.dtype}")
    return xp.reshape(x, (1,) * (2 - x.ndim) + x.shape)


def _shortfalls(
    xp: Namespace, rows: Array, target: Index, margin: Array, weight: Array | None
) -> tuple[Array, Array, Array]:
    """How far each other class is inside the margin, where the label is, and each row's factor."""
    labels, count = xp.reshape(target, (-1, 1)), rows.shape[1]
    is_label = xp.arange(count) == labels
    gaps = margin - xp.gather_along(rows, 1, labels) + rows
    weights = (
        xp.ones((), rows.dtype)
        if weight is None
        else xp.gather_at(xp.reshape(weight, -1), (labels,))
    )
    return xp.where(~is_label & (gaps > 0), gaps, 0), is_label, weights / count


@op(autocast="float32", **_FLOATING)
def multi_margin_loss(
    xp: Namespace,
    x: Array,
    target: Index,
    p: int = 1,
    margin: Scalar = 1,
    weight: Array | None = None,
    reduction: int = MEAN,
) -> Array:
    require(p in (1, 2), f"only p == 1 and p == 2 are supported, not {p}")
    rows = _as_rows(xp, x, target)
    samples, count = rows.shape
    require(
        target.ndim <= 1 and target.size == samples,
        f"expected {samples} targets, but got the shape {list(target.shape)}",
    )
    if weight is not None:
        fits = weight.ndim <= 1 and weight.size == count
        require(fits, f"expected {count} weights, but got the shape {list(weight.shape)}")
    ok = (target >= 0) & (target < count)
    xp.check(ok, RuntimeError, f"target {{}} is out of range for {count} classes", target)
    gaps, _, factors = _shortfalls(xp, rows, target, margin, weight)
    return reduced(xp, xp.reshape(xp.sum(gaps**p * factors, 1), target.shape), reduction)


@op(autodiff=True, **_FLOATING)
def multi_margin_loss_backward(
    xp: Namespace,
    grad_output: Array,
    x: Array,
    target: Index,
    p: int,
    margin: Scalar,
    weight: Array | None = None,
    reduction: int = MEAN,
) -> Array:
    gaps, is_label, factors = _shortfalls(
        xp, xp.reshape(x, (1,) * (2 - x.ndim) + x.shape), target, margin, weight
    )
    slopes = (xp.sign(gaps) if p == 1 else 2 * gaps) * factors
    slopes = xp.where(is_label, -xp.sum(slopes, 1, keepdims=True), slopes)
    return _scaled_rows(xp, grad_output, slopes, reduction, x)


def _scaled_rows(xp: Namespace, grad: Array, slopes: Array, reduction: int, x: Array) -> Array:
    return xp.reshape(slopes * per_term(xp.reshape(grad, (-1, 1)), reduction, len(slopes)), x.shape)


@multi_margin_loss.gradient
def _(
    grad: Value, x: Value, target: Value, p: int, margin: Value, weight: Value, reduction: int
) -> Value:
    return multi_margin_loss_backward(grad, x, target, p, margin, weight, reduction)


def _pair_shortfalls(xp: Namespace, rows: Array, target: Index) -> tuple[Array, Array]:
    """By (sample, labelled class, other class); and how often each class is listed."""
    labels = xp.reshape(target, rows.shape)
    listed = xp.cast(xp.cumsum(labels < 0, 1) == 0, rows.dtype)
    times = xp.scatter_along(xp.zeros_like(rows), 1, xp.maximum(labels, 0), listed, "sum")
    gaps = 1 - rows[:, :, None] + rows[:, None, :]
    return xp.where((times[:, :, None] > 0) & (times[:, None, :] == 0) & (gaps > 0), gaps, 0), times


@op(**_FLOATING)
def multilabel_margin_loss_forward(
    xp: Namespace, x: Array, target: Index, reduction: int
) -> tuple[Array, Array]:
    """Each row of `target` lists classes, up to the first -1."""
    rows = _as_rows(xp, x, target)
    count = rows.shape[1]
    require(
        target.shape == x.shape or (max(x.ndim, target.ndim) <= 1 and target.size == count),
        f"the target {list(target.shape)} does not fit the input {list(x.shape)}",
    )
    ok = (target >= -1) & (target < count)
    xp.check(ok, RuntimeError, f"target {{}} is out of range for {count} classes", target)
    gaps, times = _pair_shortfalls(xp, rows, target)
    losses = xp.reshape(xp.sum(xp.sum(gaps, 2) * times, 1) / count, x.shape[:-1])
    return reduced(xp, losses, reduction), xp.reshape(xp.minimum(times, 1), target.shape)


@op(**_FLOATING)
def multilabel_margin_loss_backward(
    xp: Namespace, grad_output: Array, x: Array, target: Index, reduction: int, is_target: Uncast
) -> Array:
    gaps, times = _pair_shortfalls(xp, xp.reshape(x, (1,) * (2 - x.ndim) + x.shape), target)
    pulls = xp.sign(gaps) * times[:, :, None] / times.shape[1]
    return _scaled_rows(xp, grad_output, xp.sum(pulls, 1) - xp.sum(pulls, 2), reduction, x)


@multilabel_margin_loss_forward.gradient
def _(grad: Value, outs: Value, x: Value, target: Value, reduction: int) -> Value:
    return multilabel_margin_loss_backward(grad, x, target, reduction, outs[1].detach())

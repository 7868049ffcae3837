"""Losses over class labels: negative log likelihood and cross entropy.

The classes lie along dimension 1, or 0 for a single sample. A gradient compares each class with
the label instead of scattering, so it fuses with its neighbours into one pass.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import (
    Array,
    Definition,
    Index,
    Namespace,
    Number,
    Trait,
    Uncast,
    Value,
    op,
)
from lazytensor.ops.nn.losses.reduction import MEAN, NONE, per_term, reduced
from lazytensor.ops.requirements import ONE_FLOAT_DTYPE, require_implemented
from lazytensor.runtime.plan.bounded.rewrite import Rewrite
from lazytensor.runtime.plan.bounded.values import constant


class _Labels(NamedTuple):
    """The arrays have the shape of the scores, with size 1 at the classes' `axis`."""

    axis: int
    classes: Array  # 0 for a sample that is ignored.
    counted: Array
    weights: Array  # 0 for a sample that is ignored.

    def pick(self, xp: Namespace, scores: Array) -> Array:
        if not scores.size:
            return xp.zeros(self.classes.shape, scores.dtype)
        return xp.gather_along(scores, self.axis, self.classes)

    def place(self, xp: Namespace, values: Array, scores: Array) -> Array:
        """Zeros like `scores`, with `values` at the labels."""
        every = self.along_classes(xp, xp.arange(scores.shape[self.axis], dtype=xp.int32))
        return xp.where(every == self.classes, xp.where(self.counted, values, 0), 0)

    def along_classes(self, xp: Namespace, vector: Array) -> Array:
        return xp.reshape(vector, vector.shape + (1,) * (self.classes.ndim - self.axis - 1))

    def total(self, xp: Namespace, losses: Array, reduction: int) -> Array:
        losses = xp.squeeze(xp.where(self.counted, losses, 0), self.axis)
        return reduced(xp, losses, reduction, xp.sum(self.weights))

    def share(self, xp: Namespace, grad: Array, reduction: int, total_weight: Array) -> Array:
        """Each sample's part of the gradient of `total`."""
        grad = xp.reshape(grad, self.classes.shape if reduction == NONE else ())
        return xp.where(self.counted, per_term(grad, reduction, total_weight), 0)


def _class_count(scores: Shape) -> int:
    return scores[min(len(scores) - 1, 1)]


def _labels(
    xp: Namespace, x: Array, target: Index, weight: Array | None, ignore_index: int, check: bool
) -> _Labels:
    require(x.ndim, "the input must have a dimension of classes", ValueError)
    axis = min(x.ndim - 1, 1)
    count, samples = x.shape[axis], x.shape[:axis] + x.shape[axis + 1 :]
    require(
        dtypes.of(target) in (dtypes.int64, dtypes.uint8),
        f"expected the target to be long or byte, but it is {target.dtype}",
    )
    require(
        target.shape == samples or (not samples and target.shape == (1,)),
        f"the input {list(x.shape)} needs a target of {list(samples)}, not {list(target.shape)}",
        ValueError if x.ndim == target.ndim == 1 else RuntimeError,
    )
    require(
        weight is None or weight.shape == (count,),
        f"the weight must have one entry for each of {count} classes, "
        f"not the shape {list(getattr(weight, 'shape', ()))}",
    )
    target = xp.expand_dims(xp.reshape(xp.cast(target, dtypes.int64), samples), axis)
    counted = target != ignore_index
    if check:
        ok = ~counted | ((target >= 0) & (target < count))
        xp.check(ok, IndexError, f"Target {{}} is out of bounds for {count} classes", target)
    classes = xp.cast(xp.where(counted, target, 0), dtypes.int32)
    weights = xp.cast(counted, x.dtype)
    if weight is not None and count:
        weights = xp.where(counted, xp.gather_at(weight, (classes,)), 0)
    return _Labels(axis, classes, counted, weights)


def _padding(step: Rewrite) -> Any:
    """A padded sample gets the label `ignore_index`. The classes cannot be padded."""
    rank, dtype = step["x"].ndim, step["target"].type.dtype
    step.need(rank > 1 and dtype is dtypes.int64, "its labels cannot be ignored")
    scores = [None if axis == 1 else axis for axis in range(rank)]
    samples = [scores[0], *scores[2:]]
    labels = dict.fromkeys(("x", "peak", "log_total"), scores)
    found = step.align(labels | dict.fromkeys(("target", "grad_output"), samples))
    step.args["target"] = step.filled(step["target"], constant(step["ignore_index"]))
    dims = list(map(found.get, scores))
    if "grad_output" in step.args:
        return step.run(dims)
    losses = list(map(found.get, samples)) if step.result_types[0].ndim else []
    return step.run(losses, *[dims] * 2 * (len(step.result_types) == 3))


def _define_nll_loss(name: str, ranks: tuple[int, ...]) -> Definition:
    @op(
        name=f"{name}_forward",
        index_limit=_class_count,
        padding=_padding,
        traits=Trait.RELAYS_SIZES,
        **ONE_FLOAT_DTYPE,
    )
    def forward(
        xp: Namespace,
        x: Array,
        target: Index,
        weight: Array | None,
        reduction: int,
        ignore_index: int,
    ) -> tuple[Array, Array]:
        """The loss, and the sum of the samples' weights if it is reduced."""
        allowed = " or ".join(map(str, ranks))
        require(x.ndim in ranks, f"the input must have {allowed} dimensions, not {list(x.shape)}")
        labels = _labels(xp, x, target, weight, ignore_index, check=True)
        loss = labels.total(xp, -labels.pick(xp, x) * labels.weights, reduction)
        return loss, xp.zeros((), x.dtype) if loss.ndim else xp.sum(labels.weights)

    @op(
        name=f"{name}_backward",
        autodiff=True,
        padding=_padding,
        traits=Trait.RELAYS_SIZES,
        **ONE_FLOAT_DTYPE,
    )
    def backward(
        xp: Namespace,
        grad_output: Array,
        x: Array,
        target: Index,
        weight: Array | None,
        reduction: int,
        ignore_index: int,
        total_weight: Array,
    ) -> Array:
        labels = _labels(xp, x, target, weight, ignore_index, check=False)
        shares = labels.share(xp, grad_output, reduction, total_weight)
        return labels.place(xp, -shares * labels.weights, x)

    @forward.gradient
    def _(
        grad: Value,
        outs: Value,
        x: Value,
        target: Value,
        weight: Value,
        reduction: int,
        ignore_index: int,
    ) -> Value:
        return backward(grad, x, target, weight, reduction, ignore_index, outs[1].detach())

    return forward


nll_loss_forward = _define_nll_loss("nll_loss", (1, 2))
nll_loss2d_forward = _define_nll_loss("nll_loss2d", (4,))


def _widened(xp: Namespace, x: Array, weight: Array | None) -> tuple[Array, Array | None]:
    if weight is not None:
        require(weight.dtype == x.dtype, f"the input is {x.dtype}, but the weight {weight.dtype}")
    return xp.widen(x), None if weight is None else xp.widen(weight)


def _smoothing_weights(xp: Namespace, labels: _Labels, x: Array, weight: Array | None) -> Array:
    """The weight that each class has in a fully smoothed label."""
    count = x.shape[labels.axis]
    return labels.along_classes(xp, xp.ones(count, x.dtype) if weight is None else weight) / count


@op(aten=False, index_limit=_class_count, padding=_padding, traits=Trait.RELAYS_SIZES)
def cross_entropy(
    xp: Namespace,
    x: Array,
    target: Index,
    weight: Array | None = None,
    reduction: int = MEAN,
    ignore_index: int = -100,
    label_smoothing: Number | None = None,
) -> tuple[Array, Array, Array]:
    """The loss, and the two terms that `log_softmax` would subtract from the logits.

    Those are all that the gradient needs, so the log-probabilities are never stored.
    """
    dtype = dtypes.of(x)
    require_implemented(dtype, dtypes.FLOAT)
    x, weight = _widened(xp, x, weight)
    labels = _labels(xp, x, target, weight, ignore_index, check=True)
    peak = xp.max(x, labels.axis, keepdims=True, initial=-math.inf)
    log_total = xp.log(xp.ordinary(xp.sum(xp.exp(x - peak), labels.axis, keepdims=True)))
    losses = (log_total - xp.opaque(labels.pick(xp, x) - peak)) * labels.weights
    if label_smoothing is not None:
        terms = (log_total - (x - peak)) * _smoothing_weights(xp, labels, x, weight)
        amount = xp.cast(label_smoothing, x.dtype)
        losses = (1 - amount) * losses + amount * xp.sum(terms, labels.axis, keepdims=True)
    return xp.cast(labels.total(xp, losses, reduction), dtype), peak, log_total


@cross_entropy.gradient
def _(
    grads: Value,
    outs: Value,
    x: Value,
    target: Value,
    weight: Value,
    reduction: int,
    ignore_index: int,
    label_smoothing: Value,
) -> Value:
    # The peak is a constant to the second derivative, which comes back through `log_total`.
    (grad, _, grad_log_total), peak, log_total = grads, outs[1].detach(), outs[2]
    options = target, weight, reduction, ignore_index, label_smoothing
    found = None if grad is None else cross_entropy_backward(grad, x, peak, log_total, *options)
    if grad_log_total is None:
        return found
    through_total = grad_log_total * (x - peak - log_total).exp()
    return through_total if found is None else found + through_total


@op(shape=lambda grad, x, *rest: x.shape, autodiff=True, aten=False, padding=_padding)
def cross_entropy_backward(
    xp: Namespace,
    grad_output: Array,
    x: Array,
    peak: Uncast,
    log_total: Uncast,
    target: Index,
    weight: Array | None,
    reduction: int,
    ignore_index: int,
    label_smoothing: Number | None,
) -> Array:
    x, weight = _widened(xp, x, weight)
    labels = _labels(xp, x, target, weight, ignore_index, check=False)
    shares = labels.share(xp, xp.widen(grad_output), reduction, xp.sum(labels.weights))
    probabilities, at_label = xp.exp(x - peak - log_total), shares * labels.weights
    grad = probabilities * at_label - labels.place(xp, at_label, x)
    if label_smoothing is not None:
        spread = _smoothing_weights(xp, labels, x, weight)
        amount = xp.cast(label_smoothing, x.dtype)
        grad = (1 - amount) * grad + (amount * shares) * (probabilities * xp.sum(spread) - spread)
    return xp.cast(grad, grad_output.dtype)

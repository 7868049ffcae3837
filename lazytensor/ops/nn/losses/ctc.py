"""Connectionist temporal classification.

The lengths are runtime values, also where ATen has them as lists, so a new batch compiles nothing.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import same_dtype
from lazytensor.ops.definition import Array, Index, Namespace, Number, Rewrite, Trait, Value, op
from lazytensor.ops.indexing.advanced import require_positions
from lazytensor.runtime.plan.bounded.rewrite import FOLLOWS
from lazytensor.runtime.plan.bounded.values import Factor

_OPTIONS: dict[str, Any] = {
    "promote": same_dtype,
    "accepts": dtypes.FLOAT - dtypes.HALF,
    "traits": Trait.OWN_RESULTS | Trait.STEPS,
}


class _Lattice(NamedTuple):
    """A sample's states are its labels, with a blank before, between and after them."""

    classes: Array  # [time, batch, state]
    emissions: Array  # [time, batch, state]
    running: Array  # [time, batch, 1]: whether the input is that long.
    skips: Array  # [batch, state]: 0 if it can be reached from two states before, else -inf.
    ends: Array  # [batch, state]: 0 if a path may end in it, else -inf.


def _check(xp: Namespace, x: Array, targets: Index, frames: Index, lengths: Index) -> None:
    require(x.ndim == 3 and x.size, f"log_probs must be a non-empty (T, N, C), not {list(x.shape)}")
    require_positions(targets, "targets")
    time, batch, _ = x.shape
    require(
        targets.ndim == 1 or (targets.ndim == 2 and len(targets) == batch),
        f"targets must be 1-d, or have a row for each of {batch} samples: {list(targets.shape)}",
    )
    time, _, longest = xp.true_shape((time, batch, targets.shape[-1]))
    limits = {"input_lengths": (frames, time), "target_lengths": (lengths, longest)}
    for name, (given, most) in limits.items():
        require(not dtypes.of(given).is_inexact, f"{name} must be integral, not {given.dtype}")
        require(given.size == batch, f"{name} must have {batch} entries, not {given.size}")
        ok = (given >= 0) & (given <= most)
        xp.check(ok, RuntimeError, f"{name} has {{}}, which is negative or too long", given)
    if targets.ndim == 1:
        total, message = xp.sum(lengths), "target_lengths add up to {}, not to the size of targets"
        xp.check(total == longest, RuntimeError, message, total)


def _padded_labels(xp: Namespace, targets: Index, lengths: Index, time: int, blank: int) -> Index:
    # A target that is longer than the input has no path, so its tail is never needed.
    places = xp.arange(min(targets.shape[-1], time))
    if targets.ndim == 1 and targets.size:
        starts = xp.cumsum(lengths, 0) - lengths
        targets = xp.gather_at(targets, (xp.minimum(starts + places, targets.size - 1),))
    return xp.where(places < lengths, targets[..., : places.size], blank)


def _lattice(
    xp: Namespace, x: Array, labels: Index, frames: Index, lengths: Index, blank: int
) -> _Lattice:
    (time, batch, _), count = x.shape, 2 * labels.shape[1] + 1
    pairs = xp.reshape(xp.stack([labels, xp.full_like(labels, blank)], -1), (batch, count - 1))
    states = _shifted(xp, xp.pad(pairs, ((0, 0), (0, 1))), 1, blank)
    classes, place = xp.broadcast_to(states, (time, batch, count)), xp.arange(count)
    allowed = (
        states != _shifted(xp, states, 2, blank),
        (place == 2 * lengths) | (place == 2 * lengths - 1),
    )
    return _Lattice(
        classes,
        xp.gather_along(x, 2, classes),
        xp.arange(time)[:, None, None] < xp.reshape(frames, (-1, 1)),
        *(xp.where(each, xp.zeros((), x.dtype), -math.inf) for each in allowed),
    )


def _shifted(xp: Namespace, rows: Array, by: int, fill: float = -math.inf) -> Array:
    edge, count = xp.full((len(rows), 2), fill, rows.dtype), rows.shape[1]
    return xp.concatenate([edge, rows, edge], 1)[:, 2 - by : 2 - by + count]


def _log_sum(xp: Namespace, a: Array, b: Array, c: Array) -> Array:
    return xp.logaddexp(xp.logaddexp(a, b), c)


@op(name="_ctc_loss.Tensor", **_OPTIONS)
def ctc_loss(
    xp: Namespace,
    log_probs: Array,
    targets: Index,
    input_lengths: Index,
    target_lengths: Index,
    blank: int = 0,
    zero_infinity: bool = False,
) -> tuple[Array, Array]:
    """Each sample's loss, and the log-probability of being in each state at each time."""
    _check(xp, log_probs, targets, input_lengths, target_lengths)
    time, _, count = log_probs.shape
    require(0 <= blank < count, f"blank must be in [0, {count}), not {blank}")
    lengths = xp.reshape(target_lengths, (-1, 1))
    labels = _padded_labels(xp, targets, lengths, time, blank)
    ok = (labels >= 0) & (labels < count)
    xp.check(ok, RuntimeError, f"the label {{}} is out of bounds for {count} classes", labels)
    lattice = _lattice(xp, log_probs, labels, input_lengths, lengths, blank)

    def advance(alpha: Array, frame: tuple[Array, Array]) -> tuple[Array, Array]:
        emission, running = frame
        stepped, skipped = _shifted(xp, alpha, 1), _shifted(xp, alpha, 2) + lattice.skips
        arrivals = _log_sum(xp, alpha, stepped, skipped)
        return (xp.where(running, arrivals + emission, alpha),) * 2

    start = xp.where(xp.arange(lattice.ends.shape[1]) == 0, xp.zeros_like(lattice.ends), -math.inf)
    last, alphas = xp.loop_over(advance, start, (lattice.emissions, lattice.running))
    return -xp.special.logsumexp(last + lattice.ends, 1), xp.swapaxes(alphas, 0, 1)


@op(name="_ctc_loss_backward.Tensor", **_OPTIONS)
def ctc_loss_backward(
    xp: Namespace,
    grad: Array,
    log_probs: Array,
    targets: Index,
    input_lengths: Index,
    target_lengths: Index,
    neg_log_likelihood: Array,
    log_alpha: Array,
    blank: int,
    zero_infinity: bool = False,
) -> Array:
    """As in PyTorch, this is the true gradient only once it has passed through a `log_softmax`."""
    lengths = xp.reshape(target_lengths, (-1, 1))
    labels = _padded_labels(xp, targets, lengths, len(log_probs), blank)
    lattice = _lattice(xp, log_probs, labels, input_lengths, lengths, blank)

    def retreat(beta: Array, frame: tuple[Array, Array]) -> tuple[Array, Array]:
        emission, running = frame
        ahead = beta + emission
        stepped, skipped = _shifted(xp, ahead, -1), _shifted(xp, ahead + lattice.skips, -2)
        onward = _log_sum(xp, ahead, stepped, skipped)
        return xp.where(running, onward, beta), beta

    _, betas = xp.loop_over(
        retreat, lattice.ends, (lattice.emissions, lattice.running), reverse=True
    )
    loss = neg_log_likelihood[:, None]
    visits = xp.exp(xp.swapaxes(log_alpha, 0, 1) + betas + loss)
    by_class = xp.scatter_along(xp.zeros_like(log_probs), 2, lattice.classes, visits, "sum")
    found = (xp.exp(log_probs) - by_class) * grad[:, None]
    found = xp.where(loss == math.inf, 0 if zero_infinity else math.nan, found)
    return xp.where(lattice.running, found, 0)


@ctc_loss.gradient
def _(
    grad: Value,
    outs: Value,
    log_probs: Value,
    targets: Value,
    input_lengths: Value,
    target_lengths: Value,
    blank: int,
    zero_infinity: bool,
) -> Value:
    lengths = input_lengths, target_lengths
    return ctc_loss_backward(grad, log_probs, targets, *lengths, *outs, blank, zero_infinity)


@op(name="_ctc_loss", differentiable=False, **_OPTIONS)
def ctc_loss_of_lists(
    xp: Namespace,
    log_probs: Array,
    targets: Index,
    input_lengths: list[Number],
    target_lengths: list[Number],
    blank: int = 0,
    zero_infinity: bool = False,
) -> tuple[Array, Array]:
    lengths = (xp.asarray(each, xp.int64) for each in (input_lengths, target_lengths))
    return ctc_loss.kernel(xp, log_probs, targets, *lengths, blank)


@op(name="_ctc_loss_backward", **_OPTIONS)
def ctc_loss_backward_of_lists(
    xp: Namespace,
    grad: Array,
    log_probs: Array,
    targets: Index,
    input_lengths: list[Number],
    target_lengths: list[Number],
    neg_log_likelihood: Array,
    log_alpha: Array,
    blank: int,
    zero_infinity: bool = False,
) -> Array:
    lengths = (xp.asarray(each, xp.int64) for each in (input_lengths, target_lengths))
    saved = neg_log_likelihood, log_alpha
    return ctc_loss_backward.kernel(
        xp, grad, log_probs, targets, *lengths, *saved, blank, zero_infinity
    )


@ctc_loss.padding
@ctc_loss_of_lists.padding
@ctc_loss_backward.padding
@ctc_loss_backward_of_lists.padding
def _(step: Rewrite) -> Any:
    """A sample of the padding has no frames and no labels."""
    batch = "batch" if type(step["input_lengths"]) is not list else None
    by_sample = "input_lengths", "target_lengths", "grad", "neg_log_likelihood"
    labels: dict[str, Any] = dict.fromkeys(by_sample, (batch,))
    labels |= {"log_probs": ("time", batch, None), "targets": (batch, "labels")}
    found = step.align(labels | {"log_alpha": (batch, "time", "states")}, ("time", "labels", batch))
    step.fill(*labels)
    time, samples, longest = map(found.get, ("time", batch, "labels"))
    if "log_alpha" not in step.args:
        states = (time or longest) and FOLLOWS
        return step.run([samples], [samples, time, states], within=[time, None, longest])
    alpha = step["log_alpha"]
    count = 2 * min(step["targets"].type.shape[-1], step["log_probs"].type.shape[0]) + 1
    step.args["log_alpha"] = step.filled(step.converted(alpha, 2, (Factor(alpha.shape[2], count),)))
    return step.run(step["log_probs"].dims)

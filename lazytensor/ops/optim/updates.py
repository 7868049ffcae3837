"""Optimizer updates. Each is one node for all the parameters of a group."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ops.definition import Array, Namespace, Number, Trait, Uncast, op

_ADAM_STATE = ("x", "grads", "exp_avgs", "exp_avg_sqs", "max_exp_avg_sqs")
_update = partial(op, differentiable=False, traits=Trait.ITEMWISE)


def _adam(
    decoupled: bool,
    xp: Namespace,
    x: list[Uncast],
    grads: list[Uncast],
    exp_avgs: list[Uncast],
    exp_avg_sqs: list[Uncast],
    max_exp_avg_sqs: list[Uncast],
    state_steps: list[Uncast],
    lr: Number,
    beta1: Number,
    beta2: Number,
    weight_decay: Number,
    eps: Number,
    amsgrad: bool,
    maximize: bool,
    grad_scale: Uncast | None = None,
    found_inf: Uncast | None = None,
) -> list[Array | None]:
    """The steps are counted already. Returns the new value of each list in `_ADAM_STATE`."""
    _check_alike(x, grads, exp_avgs, exp_avg_sqs, *[max_exp_avg_sqs] * amsgrad)
    rows, corrections = [], {}
    for i, step in enumerate(state_steps):
        old = [x[i], grads[i], exp_avgs[i], exp_avg_sqs[i], *max_exp_avg_sqs[i : i + 1]]
        param, unscaled, mean, square, *peak = (_as_reals(xp, each) for each in old)
        # Differences such as 1 - beta are taken in float64 first, as PyTorch takes them.
        number = partial(xp.cast, dtype=param.dtype)
        if grad_scale is not None:
            unscaled = unscaled / number(xp.reshape(grad_scale, ()))
        grad = -unscaled if maximize else unscaled
        if decoupled:
            param = param * number(1 - lr * weight_decay)
        else:
            grad = grad + _decay(xp, number(weight_decay), param)
        mean = mean + number(1 - beta1) * (grad - mean)
        square = number(beta2) * square + number(1 - beta2) * grad * grad
        peak = [xp.maximum(each, square) for each in peak]
        if (shared := (id(step), param.dtype)) not in corrections:
            # 1 - beta ** step, without the cancellation.
            first, second = (
                -xp.expm1(xp.reshape(number(step), ()) * xp.log1p(number(beta - 1)))
                for beta in (beta1, beta2)
            )
            corrections[shared] = number(lr) / first, 1 / xp.sqrt(second)
        rate, scale = corrections[shared]
        spread = xp.sqrt(peak[0] if amsgrad else square) * scale + number(eps)
        param = param - rate * (mean / spread)
        new = [param, None if grad_scale is None else unscaled, mean, square, *peak]
        rows.append(_unless_skipped(xp, found_inf, old, new))
    return _by_column(rows)


adam = _update(name="_fused_adam", mutates=_ADAM_STATE)(partial(_adam, False))
adamw = _update(name="_fused_adamw", mutates=_ADAM_STATE)(partial(_adam, True))


@_update(aten=False, mutates=_ADAM_STATE)
def counted_adam(
    xp: Namespace,
    x: list[Uncast],
    grads: list[Uncast],
    exp_avgs: list[Uncast],
    exp_avg_sqs: list[Uncast],
    max_exp_avg_sqs: list[Uncast],
    step: Number,
    lr: Number,
    beta1: Number,
    beta2: Number,
    weight_decay: Number,
    eps: Number,
    amsgrad: bool,
    maximize: bool,
    decoupled: bool,
) -> list[Array | None]:
    """For parameters whose one count of steps is on the host."""
    state = x, grads, exp_avgs, exp_avg_sqs, max_exp_avg_sqs, [step] * len(x)
    return _adam(decoupled, xp, *state, lr, beta1, beta2, weight_decay, eps, amsgrad, maximize)


@_update(aten=False, mutates=["steps"])
def count_step(xp: Namespace, steps: list[Uncast]) -> list[Array]:
    return [step + 1 for step in steps]


@_update(name="_fused_sgd", mutates=["x", "grads", "momentum_buffer_list"])
def sgd(
    xp: Namespace,
    x: list[Uncast],
    grads: list[Uncast],
    momentum_buffer_list: list[Uncast],
    weight_decay: Number,
    momentum: Number,
    lr: Number,
    dampening: Number,
    nesterov: bool,
    maximize: bool,
    is_first_step: Number,
    grad_scale: Uncast | None = None,
    found_inf: Uncast | None = None,
) -> list[Array | None]:
    """Without momentum, the list of buffers is empty."""
    _check_alike(x, grads, *[momentum_buffer_list] * bool(momentum_buffer_list))
    rows = []
    for i in range(len(x)):
        old = [x[i], grads[i], *momentum_buffer_list[i : i + 1]]
        param, unscaled, *velocity = (_as_reals(xp, each) for each in old)
        number = partial(xp.cast, dtype=param.dtype)
        if grad_scale is not None:
            unscaled = unscaled / number(xp.reshape(grad_scale, ()))
        grad = (-unscaled if maximize else unscaled) + _decay(xp, number(weight_decay), param)
        if velocity:
            moved = number(momentum) * velocity[0] + number(1 - dampening) * grad
            velocity = [xp.where(is_first_step, grad, moved)]
            grad = grad + number(momentum) * velocity[0] if nesterov else velocity[0]
        new = [param - number(lr) * grad, None if grad_scale is None else unscaled, *velocity]
        rows.append(_unless_skipped(xp, found_inf, old, new))
    return _by_column(rows)


def _check_alike(params: list[Array], *others: list[Array]) -> None:
    shapes = [param.shape for param in params]
    for other in others:
        found = [each.shape for each in other]
        require(found == shapes, f"the parameters have shapes {shapes}, but got {found}")


def _decay(xp: Namespace, rate: Array, param: Array) -> Array:
    """With no decay, an infinite parameter must not turn its gradient into NaN."""
    return xp.where(rate == 0, rate, rate * param)


def _as_reals(xp: Namespace, x: Array) -> Array:
    """A complex parameter is optimised as a pair of real ones."""
    return xp.stack([xp.real(x), xp.imag(x)]) if dtypes.of(x).is_complex else xp.widen(x)


def _unless_skipped(
    xp: Namespace, found_inf: Array | None, old: list[Array], new: list[Array | None]
) -> list[Array | None]:
    """`new` in the dtypes of `old`, or `old` itself if a gradient scaler found an overflow."""

    def choose(before: Array, after: Array) -> Array:
        after = xp.make_complex(after[0], after[1]) if dtypes.of(before).is_complex else after
        after = xp.cast(after, before.dtype)
        return after if found_inf is None else xp.where(xp.any(found_inf != 0), before, after)

    return [None if after is None else choose(before, after) for before, after in zip(old, new)]


def _by_column(rows: Sequence[Sequence[Array | None]]) -> list[Array | None]:
    return [value for column in zip(*rows) for value in column]

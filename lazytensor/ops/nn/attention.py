"""Scaled dot-product attention: its arguments, and the choice of a kernel."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.attention import Attended, Attention, AttentionKernel, Dropout
from lazytensor.ir.shapes import broadcast_shapes
from lazytensor.ir.types import Shape
from lazytensor.ops import basics
from lazytensor.ops.basics import sum_to_size
from lazytensor.ops.definition import Array, Mask, Namespace, Number, Seed, Trait, Uncast, Value, op
from lazytensor.ops.nn.attention_formula import Plain, formula
from lazytensor.ops.nn.dropout import boost
from lazytensor.ops.random.bits import bits32, crossed_flips
from lazytensor.ops.requirements import are_known
from lazytensor.ops.shape.strided import expanded
from lazytensor.runtime.plan.bounded.rewrite import Rewrite
from lazytensor.runtime.plan.bounded.values import Dim, bound_of, constant


def _check(query: Array, key: Array, value: Array, enable_gqa: bool) -> None:
    names = [dtypes.of(each).name for each in (query, key, value)]
    require(len(set(names)) == 1, f"query, key and value must have the same dtype, got {names}")
    require(dtypes.of(query).is_floating_point, f"expected floating-point inputs, got {names[0]}")
    shapes = f"query {list(query.shape)}, key {list(key.shape)} and value {list(value.shape)}"
    rank = min(query.ndim, key.ndim, value.ndim)
    require(rank >= 2, f"expected at least 2 dimensions, but got {shapes}")
    require(query.shape[-1] == key.shape[-1], f"query and key differ in width: {shapes}")
    require(key.shape[-2] == value.shape[-2], f"key and value differ in length: {shapes}")
    if enable_gqa:
        require(rank >= 3, f"enable_gqa needs a dimension of heads, but got {shapes}", IndexError)
        _check_groups(query.shape, key.shape, value.shape)


def _check_groups(query: Shape, key: Shape, value: Shape) -> None:
    """This depends on more than how the sizes compare, so each call checks it."""
    require(
        all(query[-3] % max(each[-3], 1) == 0 for each in (key, value)),
        "the numbers of heads in key and value must divide that in query: "
        f"query {list(query)}, key {list(key)} and value {list(value)}",
    )


def _check_mask(mask: Array, query: Array, scores: Shape) -> None:
    require(
        dtypes.of(mask) in (dtypes.bool_, dtypes.float32, dtypes.of(query)),
        f"attn_mask must be bool, float32 or {query.dtype}, but is {mask.dtype}",
    )
    require(
        broadcast_shapes(scores, mask.shape) == scores,
        f"attn_mask {list(mask.shape)} does not broadcast to the scores {list(scores)}",
    )


def _usual_scale(shape: Shape) -> float:
    return 1 / math.sqrt(max(shape[-1], 1))


def unusual(scale: float | None, query_shape: Shape) -> float | None:
    """Models often spell out the default, and the fused kernels are exact only for a constant."""
    is_usual = (
        isinstance(scale, float) and query_shape and math.isclose(scale, _usual_scale(query_shape))
    )
    return None if is_usual else scale


def _heads(shape: Shape) -> int:
    return shape[-3] if len(shape) > 2 else 1


def _spread(xp: Namespace, x: Array, outer: Shape, heads: int) -> Array:
    """`x` in four dimensions, by repeating grouped heads, broadcasting, and merging `outer`."""
    if 1 < _heads(x.shape) < heads:
        x = xp.repeat(x, heads // x.shape[-3], -3)
    inner = heads, *(1, 1, *x.shape)[-2:]
    return xp.reshape(xp.broadcast_to(x, outer + inner), (math.prod(outer), *inner))


def _gather(xp: Namespace, grad: Array, outer: Shape, like: Array) -> Array:
    """The gradient of `_spread`."""
    groups = _heads(like.shape)
    heads = (groups, grad.shape[1] // groups) if groups else (0, 1)
    grad = xp.reshape(grad, (*outer, *heads, *grad.shape[2:]))
    grad = sum_to_size.kernel(xp, grad, (*like.shape[:-2], 1, *(1, 1, *like.shape)[-2:]))
    return xp.cast(xp.reshape(grad, like.shape), like.dtype)


def _mask_outer(mask: Array, outer: Shape) -> Shape:
    """A mask that the whole batch shares is not copied."""
    return (1,) * len(outer) if math.prod(mask.shape[:-3]) == 1 else outer


def _arrange(
    xp: Namespace,
    batch: Shape,
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    dropout_p: Array | None,
    is_causal: bool,
    scale: Array | None,
    seed: Array,
    allows_cudnn: bool,
) -> Attention:
    outer, heads = batch[:-1], batch[-1] if batch else 1
    groups = _heads(key.shape) if heads and _heads(key.shape) == _heads(value.shape) else heads
    query = _spread(xp, query, outer, heads)
    key, value = (_spread(xp, each, outer, groups) for each in (key, value))
    if mask is not None:
        mask = _spread(xp, mask, _mask_outer(mask, outer), _heads(mask.shape))
    dropout, wide = None, dtypes.widened(dtypes.of(query))
    if dropout_p is not None:
        rows = bits32(xp, seed, (*query.shape[:3], 1))
        columns = bits32(xp, seed, (1, 1, 1, key.shape[2]), stream=1)
        keeps = partial(crossed_flips, xp, 1 - dropout_p)
        dropout = Dropout(rows, columns, keeps, boost(xp, dropout_p, wide))
    scale = _usual_scale(query.shape) if scale is None else xp.cast(scale, wide)
    return Attention(query, key, value, mask, dropout, is_causal, scale, allows_cudnn)


class _Shapes:
    """It finds the types of the results, which tracing the formula would take 15 ms to do."""

    def __init__(self, xp: Namespace) -> None:
        self._xp = xp

    def forward(self, call: Attention) -> Attended:
        rows, wide = call.scores_shape[:3], dtypes.widened(dtypes.of(call.query)).numpy
        return Attended(*(self._xp.empty((*rows, n), wide) for n in (call.value.shape[3], 1, 1)))

    def backward(self, call: Attention, saved: Attended, grad: Array) -> tuple[Array, ...]:
        return call[:4]


def _kernel(xp: Namespace, call: Attention, mask_gradient: bool = False) -> AttentionKernel:
    if xp.only_types:
        return _Shapes(xp)
    if xp.differentiating:
        return Plain(xp)
    fused = None if mask_gradient else xp.fused_attention(call)
    return fused or formula(xp, call, mask_gradient)


@op(aten=False, multiplier="matmul", traits=Trait.RELAYS_SIZES)
def attention(
    xp: Namespace,
    query: Array,
    key: Array,
    value: Array,
    attn_mask: Mask | None = None,
    dropout_p: Number | None = None,
    is_causal: bool = False,
    scale: Number | None = None,
    enable_gqa: bool = False,
    generator: Seed = None,
    allows_cudnn: bool = True,
) -> tuple[Array, ...]:
    """The output; and for backward, the statistics of `Attended` and the seed of any dropout."""
    _check(query, key, value, enable_gqa)
    batches = [each.shape[:-2] for each in (query, key, value)]
    if enable_gqa:
        batches = [(*each[:-1], query.shape[-3]) for each in batches]
    batch = broadcast_shapes(*batches)
    if attn_mask is not None:
        _check_mask(attn_mask, query, (*batch, query.shape[-2], key.shape[-2]))
    options = dropout_p, is_causal, scale, generator, allows_cudnn
    call = _arrange(xp, batch, query, key, value, attn_mask, *options)
    output, peak, log_total = _kernel(xp, call).forward(call)
    output = xp.cast(xp.reshape(output, batch + output.shape[2:]), query.dtype)
    return output, peak, log_total, None if dropout_p is None else generator


def dropout_arguments(dropout_p: float) -> tuple[float | None, int | None]:
    """`dropout_p` and `generator`. Without dropout, a fixed seed spares the generator a draw."""
    return (dropout_p, None) if dropout_p else (None, 0)


@attention.validate
def _(query: Any, key: Any, value: Any, enable_gqa: bool, dropout_p: Any) -> None:
    if enable_gqa:
        _check_groups(query.shape, key.shape, value.shape)
    if are_known(dropout_p):
        require(0 <= dropout_p <= 1, f"dropout_p has to be between 0 and 1, but got {dropout_p}")


@attention.gradient("query", "key", "value", "attn_mask")
def _(
    grad: Value,
    outs: Value,
    needs: Value,
    query: Value,
    key: Value,
    value: Value,
    attn_mask: Value,
    dropout_p: Value,
    is_causal: bool,
    scale: Value,
    allows_cudnn: bool,
) -> Value:
    # A second derivative does not read these.
    saved = (each if each is None else each.detach() for each in outs)
    options = dropout_p, is_causal, scale, needs, allows_cudnn
    return attention_backward(grad, query, key, value, attn_mask, *saved, *options)


@op(aten=False, autodiff=True, multiplier="matmul", traits=Trait.RELAYS_SIZES)
def attention_backward(
    xp: Namespace,
    grad_output: Array,
    query: Array,
    key: Array,
    value: Array,
    attn_mask: Mask | None,
    output: Array,
    peak: Uncast,
    log_total: Uncast,
    seed: Uncast | None,
    dropout_p: Number | None,
    is_causal: bool,
    scale: Number | None,
    output_mask: tuple[bool, bool, bool, bool],
    allows_cudnn: bool,
) -> tuple[Array | None, ...]:
    """The gradients of query, key, value and the mask."""
    batch, inputs = output.shape[:-2], (query, key, value, attn_mask)
    call = _arrange(xp, batch, *inputs, dropout_p, is_causal, scale, seed, allows_cudnn)
    shape = *call.scores_shape[:3], output.shape[-1]
    saved = Attended(xp.reshape(output, shape), peak, log_total)
    grads = _kernel(xp, call, output_mask[3]).backward(call, saved, xp.reshape(grad_output, shape))
    outers = [batch[:-1]] * 3 + [_mask_outer(attn_mask, batch[:-1]) if output_mask[3] else ()]
    return tuple(
        _gather(xp, grads[i], outers[i], inputs[i]) if wanted else None
        for i, wanted in enumerate(output_mask)
    )


def _hide_padded_keys(step: Rewrite) -> dict[Any, Dim]:
    """Pad the operands alike, and mask the padded keys. Returns the dimensions by label."""
    rank = step["query"].ndim
    step.need(rank in (3, 4), "it has more than one dimension of batches, or none")
    step.need(step["key"].ndim == step["value"].ndim == rank, "its operands differ in rank")
    outer = ["batch", None][: rank - 2]
    labels: dict[str, Sequence[Any]] = {
        **dict.fromkeys(("query", "grad_output", "output"), (*outer, "queries", None)),
        **dict.fromkeys(("key", "value"), (*outer, "keys", None)),
        "attn_mask": (*outer, "queries", "keys"),
        **dict.fromkeys(("peak", "log_total"), (*outer, "queries", None)),
    }
    found = step.align(labels, compact=("batch", "queries", "keys"))
    step.fill("key", "value")
    keys, mask = found.get("keys"), step["attn_mask"]
    is_hidden = step["is_causal"] and step["query"].shape[-2] <= step["key"].shape[-2]
    if keys and not is_hidden:
        length = step["key"].shape[-2]
        if mask is None:
            shape = 1, bound_of(keys)
            mask = step.emit(basics.full, shape, constant(True), dtypes.bool_, dims=(None, keys))
        elif not mask.ndim or mask.shape[-1] == 1:
            dims = *mask.dims[:-1], keys
            mask = expanded(step, mask, dims, (*mask.shape[:-1], length))
        hidden = False if mask.type.dtype is dtypes.bool_ else -math.inf
        step.args["attn_mask"] = step.filled(mask, hidden, [-1])
    return found


def _row_dims(step: Rewrite, found: dict[Any, Dim]) -> list[Dim]:
    """The dims of `peak`. With three dimensions, the batch takes the place of the heads."""
    outer = [found.get("batch"), None] if step["query"].ndim == 4 else [None, found.get("batch")]
    return [*outer, found.get("queries"), None]


def _dropout_dims(step: Rewrite, rows: list[Dim]) -> list[Dim]:
    """Dropout must draw the same numbers whatever the padding, so it needs the true sizes."""
    return rows if step["dropout_p"] is not None else []


@attention.padding
def _(step: Rewrite) -> Any:
    rows = _row_dims(step, _hide_padded_keys(step))
    return step.run(rows[4 - step["query"].ndim :], rows, rows, within=_dropout_dims(step, rows))


@attention_backward.padding
def _(step: Rewrite) -> Any:
    given = step["attn_mask"]
    step.need(not step["output_mask"][3] or given.shape[-1] > 1, "its mask has one column")
    rows = _row_dims(step, _hide_padded_keys(step))
    step.fill("grad_output", "query", "output", "peak", "log_total")
    if mask := step["attn_mask"]:
        # Under a causal mask, nothing has filled the columns of the padded keys yet.
        is_filled = not step["is_causal"] or step["query"].shape[-2] > step["key"].shape[-2]
        step.fill("attn_mask", axes=range(mask.ndim - is_filled))
    inputs = (step[name] for name in ("query", "key", "value", "attn_mask"))
    return step.run(*(x and x.dims for x in inputs), within=_dropout_dims(step, rows))

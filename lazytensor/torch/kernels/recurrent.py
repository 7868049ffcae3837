"""`nn.LSTM`, `nn.GRU` and `nn.RNN`: one XLA loop each way, for each layer and direction.

The products with the inputs, and those for the weights' gradients, are made outside the loops.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from lazytensor import dtypes
from lazytensor.ir.op import Array, Mask, Namespace, Op, Trait
from lazytensor.ir.promotion import arithmetic
from lazytensor.ops.basics import vjp
from lazytensor.runtime.plan.bounded.rewrite import Rewrite
from lazytensor.runtime.record.bind import emit, prepare
from lazytensor.torch import internals
from lazytensor.torch.dispatch.calling import precision
from lazytensor.torch.kernels import on_cpu, packed_sequences, rnn
from lazytensor.torch.kernels.autodiff import apply_differentiably
from lazytensor.torch.tensors import is_lazy, read, wrap

_op = partial(
    Op, promote=arithmetic, accepts=dtypes.INEXACT, multiplier="matmul", traits=Trait.STEPS
)


def _cell(xp: Namespace, kind: str, given: Array, hidden: Array, state: list[Array]) -> Any:
    """The new state, and what its gradient needs."""
    if kind == "lstm":
        h, c, gates = rnn._thnn_fused_lstm_cell.kernel(xp, given, hidden, state[1])
        return [h, c], [gates, state[1], c]
    if kind == "gru":
        h, workspace = rnn._thnn_fused_gru_cell.kernel(xp, given, hidden, state[0])
        return [h], [workspace]
    total = given + hidden
    h = xp.tanh(total) if kind == "rnn_tanh" else xp.where(total <= 0, 0, total)
    return [h], [h]


def _cell_backward(xp: Namespace, kind: str, grads: list[Array], kept: Sequence[Array]) -> Any:
    """The gradients of both kinds of gates, or one if they are equal; and those of the state."""
    if kind == "lstm":
        backward = rnn._thnn_fused_lstm_cell_backward_impl.kernel
        gates, grad_c, _ = backward(xp, *grads, *kept[1:], kept[0], False)
        return [gates], [0, grad_c]
    if kind == "gru":
        given, hidden, grad_h, *_ = rnn._thnn_fused_gru_cell_backward.kernel(
            xp, *grads, *kept, False
        )
        return [given, hidden], [grad_h]
    (grad,), (h,) = grads, kept
    return [grad * (1 - h * h) if kind == "rnn_tanh" else xp.where(h <= 0, 0, grad)], [0]


def _over_time(xp: Namespace, step: Any, state: Any, rows: Sequence[Array], reverse: bool) -> Any:
    """It takes no turn for the padding of a bucket."""
    if xp.extent is None:
        return xp.loop_over(step, list(state), rows, reverse=reverse)
    return xp.loop_over_first(xp.true_shape(rows[0].shape)[0], step, list(state), rows, reverse)


def _recurrence(
    xp: Namespace,
    gates: Array,
    state: list[Array],
    weight: Array,
    bias: Array | None,
    projection: Array | None,
    mask: Mask | None,
    kind: str,
    reverse: bool,
) -> list[Array]:
    """Every step's output, the last state, and what the gradient needs.

    Where `mask` is false a sequence has ended, and its state stays.
    """

    def step(old: list[Array], row: Sequence[Array]) -> Any:
        hidden = xp.matmul(old[0], transposed)
        new, kept = _cell(xp, kind, row[0], hidden if bias is None else hidden + bias, old)
        if projection is not None:
            kept, new[0] = [*kept, new[0]], xp.matmul(new[0], projection.T)
        if mask is not None:
            new = [xp.where(row[1], a, b) for a, b in zip(new, old)]
        return new, [new[0], *kept]

    (transposed,), rows = xp.together([weight.T]), (gates,) if mask is None else (gates, mask)
    if xp.only_types:
        last, row = step(state, [xp.empty(x.shape[1:], x.dtype) for x in rows])
        outputs, *kept = (xp.empty((len(gates), *x.shape), x.dtype) for x in row)
        return [outputs, *last, *kept]
    last, (outputs, *kept) = _over_time(xp, step, state, rows, reverse)
    return [outputs, *last, *kept]


def _recurrence_backward(
    xp: Namespace,
    grads: list[Array],
    outputs: Array,
    kept: list[Array],
    first: Array,
    weight: Array,
    projection: Array | None,
    mask: Mask | None,
    kind: str,
    reverse: bool,
) -> list[Array | None]:
    """From those of the outputs and the last state, the gradients of the operands, in order."""
    if xp.only_types:
        gates = xp.empty((*outputs.shape[:2], len(weight)), weight.dtype)
        return [gates, *grads[1:], weight, weight[:, 0], projection]
    masks, projects = [] if mask is None else [mask], projection is not None

    def step(carried: list[Array], row: Sequence[Array]) -> Any:
        total = [carried[0] + row[0], *carried[1:]]
        own = [xp.where(row[1], each, 0) for each in total] if masks else total
        inner = [xp.matmul(own[0], projection), *own[1:]] if projects else own
        gates, earlier = _cell_backward(xp, kind, inner, row[1 + len(masks) :])
        earlier[0] = xp.matmul(gates[-1], weight) + earlier[0]
        if masks:
            earlier = [xp.where(row[1], a, b) for a, b in zip(earlier, total)]
        return earlier, gates + own[:projects]

    def summed_product(left: Array, right: Array) -> Array:
        return xp.matmul(left.reshape(-1, left.shape[-1]).T, right.reshape(-1, right.shape[-1]))

    rows = grads[0], *masks, *kept[: len(kept) - projects]
    state, found = _over_time(xp, step, grads[1:], rows, not reverse)
    hidden = found[-1 - projects]
    before = xp.concatenate([outputs[1:], first[None]] if reverse else [first[None], outputs[:-1]])
    if reverse and xp.extent:
        before = xp.overwrite_window(
            before, first[None], (xp.true_shape(outputs.shape)[0] - 1, 0, 0)
        )
    of_projection = summed_product(found[-1], kept[-1]) if projects else None
    return [found[0], *state, summed_product(hidden, before), xp.sum(hidden, (0, 1)), of_projection]


def _padding(step: Rewrite) -> Any:
    is_forward, axes = "gates" in step.args, ("time", "batch", None)
    names = "gates", "state", "mask", "grads", "outputs", "kept", "first"
    dims = step.align_alike(axes, *names, compact=["time"])
    if not is_forward:
        # The loop reads no padding of the time, but the products after it do.
        step.fill(*names if dims[1] else ("outputs", *["kept"] * bool(step["projection"])))
    # The gradients of the weights come last, and have no padding.
    results = step.result_types[: None if is_forward else len(step["grads"])]
    return step.run(*(dims[-each.ndim :] for each in results), within=[dims[0], None, None])


recurrence = _op(_recurrence, name="recurrence", padding=_padding)
recurrence_backward = _op(_recurrence_backward, name="recurrence_backward", padding=_padding)


class _OnCpu:
    """What those two kernels ask of `xp`, on PyTorch's CPU tensors."""

    matmul, tanh, where, conj, sum = torch.matmul, torch.tanh, torch.where, torch.conj, torch.sum
    logistic, concatenate, split = torch.sigmoid, torch.cat, torch.chunk
    together, only_types, extent = list, False, None

    @staticmethod
    def loop_over(step: Any, state: Any, rows: Sequence[Tensor], reverse: bool) -> Any:
        direction, outputs = -1 if reverse else 1, []
        for row in list(zip(*rows))[::direction]:
            state, output = step(state, row)
            outputs.append(output)
        return state, list(map(torch.stack, zip(*outputs[::direction])))


def _on_cpu(kernel: Any, first: Any, *arguments: Any) -> Any:
    """Halves are left to NumPy, which widens them."""
    is_wide = (first if type(first) is Tensor else first[0]).itemsize >= 4
    return kernel(_OnCpu, first, *arguments) if is_wide else None


for _each in recurrence, recurrence_backward:
    on_cpu.kernels[_each] = partial(_on_cpu, _each.kernel)


def _read(x: Tensor | None) -> Any:
    return None if x is None else read(x)


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, options: Any, *operands: Any) -> tuple[Tensor, ...]:
        """The operands are those of the op, with the state spread out."""
        gates, *state, weight, bias, projection, mask = map(_read, operands)
        arguments = gates, state, weight, bias, projection, mask, *options
        call = prepare(recurrence, arguments, precision=precision("matmul"))
        nodes, context.instruction, context.options = emit(*call), call[0], options
        context.save_for_backward(*operands, wrap(nodes[0]), *map(wrap, nodes[1 + len(state) :]))
        return tuple(map(wrap, nodes[: 1 + len(state)]))

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        needs, saved = context.needs_input_grad[1:], context.saved_tensors
        operands, (outputs, *kept) = saved[: len(needs)], map(read, saved[len(needs) :])
        if torch.is_grad_enabled():
            given = [x for x in operands if x is not None]
            present = [needed for x, needed in zip(operands, needs) if x is not None]
            wanted = tuple(i for i, needed in enumerate(present) if needed)
            seeds = [*grads, *[None] * len(kept)]
            some = iter(apply_differentiably(vjp, seeds, given, [], context.instruction, wanted))
            return None, *(next(some) if needed else None for needed in needs)
        first, weight, projection, mask = (_read(operands[i]) for i in (1, -4, -2, -1))
        arguments = list(map(read, grads)), outputs, kept, first, weight, projection, mask
        call = prepare(
            recurrence_backward, (*arguments, *context.options), precision=precision("matmul")
        )
        return None, *(wrap(x) if needed else None for x, needed in zip(emit(*call), needs)), None


def _layers(kind: str, x: Tensor, mask: Tensor | None, hx: Sequence[Tensor], *rest: Any) -> Any:
    """`x` has time first. Returns the output, and then the last states."""
    weights, has_biases, count, dropout, train, is_both_ways = rest
    directions, lasts = 1 + is_both_ways, []
    each = len(weights) // (count * directions)
    for layer in range(count):
        x, outputs = F.dropout(x, dropout) if layer and dropout and train else x, []
        for direction in range(directions):
            index = layer * directions + direction
            from_input, from_hidden, *others = weights[index * each : (index + 1) * each]
            biases = others[:2] if has_biases else [None, None]
            projection = others[-1] if each % 2 else None
            gates = F.linear(x, from_input, biases[0])
            given = *(state[index] for state in hx), from_hidden, biases[1], projection
            # Autocast may have lowered the gates.
            operands = [t if t is None else t.to(gates.dtype) for t in given]
            output, *last = _Recurrence.apply((kind, bool(direction)), gates, *operands, mask)
            outputs.append(output)
            lasts.append(last)
        x = torch.cat(outputs, 2) if is_both_ways else outputs[0]
    return x, *map(torch.stack, zip(*lasts))


def _padded(kind: str, x: Tensor, hx: Sequence[Tensor], *rest: Any) -> Any:
    *rest, batch_first = rest  # type: ignore[assignment]
    output, *last = _layers(kind, x.transpose(0, 1) if batch_first else x, None, hx, *rest)
    return output.transpose(0, 1) if batch_first else output, *last


def _packed(kind: str, data: Tensor, hx: Sequence[Tensor], *rest: Any, sizes: Tensor) -> Any:
    x, lengths = packed_sequences.pad(data, sizes, False, 0, 0)
    mask = torch.arange(len(x), device="cpu")[:, None] < lengths
    output, *last = _layers(kind, x, mask[..., None].to(data.device), hx, *rest)
    return packed_sequences.pack(output, lengths, False)[0], *last


def _kernel(kind: str, form: str, stepwise: internals.Kernel, x: Tensor, *args: Any) -> Any:
    hx, *rest = args[form == "data" :]
    hx = hx if kind == "lstm" else [hx]
    if not _is_usual(x, [*hx, *rest[0]]):
        return stepwise(x, *args)
    return (
        _packed(kind, x, hx, *rest, sizes=args[0])
        if form == "data"
        else _padded(kind, x, hx, *rest)
    )


def _is_usual(x: Tensor, others: list[Tensor]) -> bool:
    """PyTorch's own steps have the rules for the rest, and its errors."""
    if (
        internals.is_traced(x)
        or internals.has_tangents()
        or not (x.numel() and x.is_floating_point())
    ):
        return False
    is_alike = torch.is_autocast_enabled(internals.NAME) or {t.dtype for t in others} == {x.dtype}
    return is_alike and all(is_lazy(t) and not internals.is_transformed(t) for t in (x, *others))


def install() -> None:
    for kind in "lstm", "gru", "rnn_tanh", "rnn_relu":
        for form in "input", "data":
            overload = internals.overload(f"{kind}.{form}")
            for key in internals.AUTOGRAD, internals.DENSE:
                internals.register(
                    overload.name, partial(_kernel, kind, form, overload.cpu_kernel()), key
                )

"""The fused cells that `nn.LSTM` and `nn.GRU` send to every device but the CPU.

No other front end has these ops, so they stay out of the table.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import arithmetic
from lazytensor.ops.definition import Array, Definition, Namespace
from lazytensor.torch.kernels.adapters import adapter


def _cell(kernel: Callable[..., Any]) -> Definition:
    op = Definition(kernel, promote=arithmetic, accepts=dtypes.INEXACT)
    return adapter(op.name)(op)


def _gates(xp: Namespace, gates: Array, bias: Array | None, state: Array, count: int) -> Array:
    require(
        state.ndim == 2 and gates.shape == (state.shape[0], count * state.shape[1]),
        f"the gates {list(gates.shape)} do not fit the state {list(state.shape)}",
    )
    return xp.split(gates if bias is None else gates + bias, count, 1)


def _through_sigmoid(xp: Namespace, grad: Array, output: Array) -> Array:
    return grad * xp.conj(output * (1 - output))


def _through_tanh(xp: Namespace, grad: Array, output: Array) -> Array:
    return grad * xp.conj(1 - output * output)


@_cell
def _thnn_fused_lstm_cell(
    xp: Namespace,
    input_gates: Array,
    hidden_gates: Array,
    cx: Array,
    input_bias: Array | None = None,
    hidden_bias: Array | None = None,
) -> tuple[Array, Array, Array]:
    """The new hidden and cell states, and the gates after their activations."""
    from_input = _gates(xp, input_gates, input_bias, cx, 4)
    from_hidden = _gates(xp, hidden_gates, hidden_bias, cx, 4)
    activations = xp.logistic, xp.logistic, xp.tanh, xp.logistic
    gates = [activate(a + b) for activate, a, b in zip(activations, from_input, from_hidden)]
    admit, forget, candidate, release = gates
    cy = forget * cx + admit * candidate
    return release * xp.tanh(cy), cy, xp.concatenate(gates, 1)


@_cell
def _thnn_fused_lstm_cell_backward_impl(
    xp: Namespace,
    grad_hy: Array | None,
    grad_cy: Array | None,
    cx: Array,
    cy: Array,
    workspace: Array,
    has_bias: bool,
) -> tuple[Array, Array, Array]:
    """The gradients of the gates, of `cx` and of either bias."""
    admit, forget, candidate, release = xp.split(workspace, 4, 1)
    grad_hy = xp.zeros_like(cy) if grad_hy is None else grad_hy
    squashed = xp.tanh(cy)
    grad_cell = _through_tanh(xp, grad_hy * xp.conj(release), squashed)
    grad_cell = grad_cell if grad_cy is None else grad_cell + grad_cy
    parts = [
        _through_sigmoid(xp, grad_cell * xp.conj(candidate), admit),
        _through_sigmoid(xp, grad_cell * xp.conj(cx), forget),
        _through_tanh(xp, grad_cell * xp.conj(admit), candidate),
        _through_sigmoid(xp, grad_hy * xp.conj(squashed), release),
    ]
    grad_gates = xp.concatenate(parts, 1)
    return grad_gates, grad_cell * xp.conj(forget), xp.sum(grad_gates, 0) if has_bias else None


@_cell
def _thnn_fused_gru_cell(
    xp: Namespace,
    input_gates: Array,
    hidden_gates: Array,
    hx: Array,
    input_bias: Array | None = None,
    hidden_bias: Array | None = None,
) -> tuple[Array, Array]:
    """The new state, and what the backward op needs."""
    from_input = _gates(xp, input_gates, input_bias, hx, 3)
    from_hidden = _gates(xp, hidden_gates, hidden_bias, hx, 3)
    reset, keep = (xp.logistic(from_input[i] + from_hidden[i]) for i in range(2))
    candidate = xp.tanh(from_input[2] + reset * from_hidden[2])
    workspace = xp.concatenate([reset, keep, candidate, hx, from_hidden[2]], 1)
    return candidate + keep * (hx - candidate), workspace


@_cell
def _thnn_fused_gru_cell_backward(
    xp: Namespace, grad_hy: Array, workspace: Array, has_bias: bool
) -> tuple[Array, ...]:
    """The gradients of the arguments of the cell, in their order."""
    reset, keep, candidate, hx, from_hidden = xp.split(workspace, 5, 1)
    grad_candidate = _through_tanh(xp, grad_hy * xp.conj(1 - keep), candidate)
    shared = [
        _through_sigmoid(xp, grad_candidate * xp.conj(from_hidden), reset),
        _through_sigmoid(xp, grad_hy * xp.conj(hx - candidate), keep),
    ]
    lasts = grad_candidate, grad_candidate * xp.conj(reset)
    grad_gates = [xp.concatenate([*shared, last], 1) for last in lasts]
    grad_biases = [xp.sum(each, 0) if has_bias else None for each in grad_gates]
    return *grad_gates, grad_hy * xp.conj(keep), *grad_biases

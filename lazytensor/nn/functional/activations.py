"""Activations."""

from __future__ import annotations

from lazytensor.ops.definition import Definition
from lazytensor.ops.nn import activations
from lazytensor.tensors.apply import apply_in_place
from lazytensor.tensors.autocast import autocasting
from lazytensor.tensors.functions.activations import prelu
from lazytensor.tensors.functions.activations import rrelu as _rrelu
from lazytensor.tensors.tensor import Tensor

__all__ = [
    "celu",
    "elu",
    "gelu",
    "glu",
    "hardshrink",
    "hardsigmoid",
    "hardswish",
    "hardtanh",
    "leaky_relu",
    "logsigmoid",
    "mish",
    "prelu",
    "relu",
    "relu6",
    "rrelu",
    "selu",
    "sigmoid",
    "silu",
    "softplus",
    "softshrink",
    "softsign",
    "tanh",
    "tanhshrink",
    "threshold",
]


def _activate(op: Definition, inplace: bool, input: Tensor, *options: float) -> Tensor:
    return apply_in_place(op.name, op, input, *options) if inplace else op(input, *options)


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    return _activate(activations.relu, inplace, input)


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    return _activate(activations.hardtanh, inplace, input, 0, 6)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    return _activate(activations.leaky_relu, inplace, input, negative_slope)


def rrelu(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    inplace: bool = False,
) -> Tensor:
    arguments = input, lower, upper, training
    return apply_in_place("rrelu", _rrelu, *arguments) if inplace else _rrelu(*arguments)


def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    return _activate(activations.threshold, inplace, input, threshold, value)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    return _activate(activations.elu, inplace, input, alpha)


def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    return _activate(activations.celu, inplace, input, alpha)


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    return _activate(activations.elu, inplace, input, *activations.SELU_CONSTANTS)


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    return activations.gelu(input, approximate)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    return _activate(activations.silu, inplace, input)


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    return _activate(activations.mish, inplace, input)


def glu(input: Tensor, dim: int = -1) -> Tensor:
    return activations.glu(input, dim)


def sigmoid(input: Tensor) -> Tensor:
    return activations.sigmoid(input)


def logsigmoid(input: Tensor) -> Tensor:
    return activations.log_sigmoid_forward(input)[0]


def tanh(input: Tensor) -> Tensor:
    return activations.tanh(input)


def tanhshrink(input: Tensor) -> Tensor:
    return input - activations.tanh(input)


@autocasting
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    return activations.softplus(input, beta, threshold)


def softsign(input: Tensor) -> Tensor:
    return input / (input.abs() + 1)


def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return activations.softshrink(input, lambd)


def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return activations.hardshrink(input, lambd)


def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    if min_val > max_val:
        raise ValueError(f"hardtanh: min_val {min_val} cannot be greater than max_val {max_val}")
    return _activate(activations.hardtanh, inplace, input, min_val, max_val)


def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    return _activate(activations.hardsigmoid, inplace, input)


def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    return _activate(activations.hardswish, inplace, input)

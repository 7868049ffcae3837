"""Activation layers."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from lazytensor.dtypes import DType
from lazytensor.nn.functional import activations
from lazytensor.nn.init import constant_
from lazytensor.nn.module import Module
from lazytensor.nn.parameter import Parameter
from lazytensor.tensors.functions.factories import full
from lazytensor.tensors.tensor import Tensor

__all__ = [
    "CELU",
    "ELU",
    "GELU",
    "GLU",
    "SELU",
    "Hardshrink",
    "Hardsigmoid",
    "Hardswish",
    "Hardtanh",
    "LeakyReLU",
    "LogSigmoid",
    "Mish",
    "PReLU",
    "ReLU",
    "ReLU6",
    "SiLU",
    "Sigmoid",
    "Softplus",
    "Softshrink",
    "Softsign",
    "Tanh",
    "Tanhshrink",
    "Threshold",
]


class _Activation(Module):
    """Takes the options of its function, and keeps each as an attribute."""

    _function: ClassVar[staticmethod[..., Tensor]]
    _options: ClassVar[inspect.Signature]

    def __init_subclass__(cls, function: Callable[..., Tensor] | None = None) -> None:
        if function:
            _, *options = inspect.signature(function).parameters.values()
            cls._function = staticmethod(function)
            cls._options = inspect.Signature(options)

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__()
        given = self._options.bind(*arguments, **keywords)
        given.apply_defaults()
        vars(self).update(given.arguments)

    def forward(self, input: Tensor) -> Tensor:
        return self._function(input, *[getattr(self, name) for name in self._options.parameters])

    def extra_repr(self) -> str:
        options = {name: getattr(self, name) for name in self._options.parameters}
        return ", ".join(f"{name}={x!r}" for name, x in options.items() if x is not False)


class ReLU(_Activation, function=activations.relu): ...


class ReLU6(_Activation, function=activations.relu6): ...


class LeakyReLU(_Activation, function=activations.leaky_relu): ...


class Threshold(_Activation, function=activations.threshold): ...


class ELU(_Activation, function=activations.elu): ...


class CELU(_Activation, function=activations.celu): ...


class SELU(_Activation, function=activations.selu): ...


class GELU(_Activation, function=activations.gelu): ...


class SiLU(_Activation, function=activations.silu): ...


class Mish(_Activation, function=activations.mish): ...


class GLU(_Activation, function=activations.glu): ...


class Sigmoid(_Activation, function=activations.sigmoid): ...


class LogSigmoid(_Activation, function=activations.logsigmoid): ...


class Tanh(_Activation, function=activations.tanh): ...


class Tanhshrink(_Activation, function=activations.tanhshrink): ...


class Softplus(_Activation, function=activations.softplus): ...


class Softsign(_Activation, function=activations.softsign): ...


class Softshrink(_Activation, function=activations.softshrink): ...


class Hardshrink(_Activation, function=activations.hardshrink): ...


class Hardtanh(_Activation, function=activations.hardtanh): ...


class Hardsigmoid(_Activation, function=activations.hardsigmoid): ...


class Hardswish(_Activation, function=activations.hardswish): ...


class PReLU(Module):
    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        device: Any = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.num_parameters, self.init = num_parameters, init
        self.weight = Parameter(full((num_parameters,), float(init), dtype=dtype, device=device))

    def reset_parameters(self) -> None:
        constant_(self.weight, self.init)

    def forward(self, input: Tensor) -> Tensor:
        return activations.prelu(input, self.weight)

    def extra_repr(self) -> str:
        return f"num_parameters={self.num_parameters}"

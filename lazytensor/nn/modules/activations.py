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
from lazytensor.tensors.functions.activations import prelu
from lazytensor.tensors.functions.factories import full
from lazytensor.tensors.tensor import Tensor


class _Activation(Module):
    """Takes the options of its function, and keeps each as an attribute."""

    _function: ClassVar[staticmethod[..., Tensor]]
    _signature: ClassVar[inspect.Signature]

    def __init_subclass__(cls, function: Callable[..., Tensor] | None = None) -> None:
        if function:
            _, *options = inspect.signature(function).parameters.values()
            cls._function = staticmethod(function)
            cls._signature = inspect.Signature(options)

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__()
        given = self._signature.bind(*arguments, **keywords)
        given.apply_defaults()
        vars(self).update(given.arguments)

    def forward(self, input: Tensor) -> Tensor:
        return self._function(input, *[getattr(self, name) for name in self._signature.parameters])

    def extra_repr(self) -> str:
        options = {name: getattr(self, name) for name in self._signature.parameters}
        return ", ".join(f"{name}={x!r}" for name, x in options.items() if x is not False)


class ReLU(_Activation, function=activations.relu):
    """A layer that replaces negative elements with 0."""


class ReLU6(_Activation, function=activations.relu6):
    """A layer that clamps to [0, 6]."""


class LeakyReLU(_Activation, function=activations.leaky_relu):
    """A layer that multiplies negative elements by `negative_slope`."""


class Threshold(_Activation, function=activations.threshold):
    """A layer that puts `value` in place of elements that are not above `threshold`."""


class ELU(_Activation, function=activations.elu):
    """A layer that maps negative elements to `alpha * (exp(x) - 1)`."""


class CELU(_Activation, function=activations.celu):
    """A layer that maps negative elements to `alpha * (exp(x / alpha) - 1)`."""


class SELU(_Activation, function=activations.selu):
    """An ELU layer with the scale and `alpha` that keep mean 0 and variance 1."""


class GELU(_Activation, function=activations.gelu):
    """A layer that multiplies each element by the normal CDF at it."""


class SiLU(_Activation, function=activations.silu):
    """A layer for `x * sigmoid(x)`."""


class Mish(_Activation, function=activations.mish):
    """A layer for `x * tanh(softplus(x))`."""


class GLU(_Activation, function=activations.glu):
    """A layer that multiplies the first half along `dim` by the sigmoid of the second."""


class Sigmoid(_Activation, function=activations.sigmoid):
    """A layer for `1 / (1 + exp(-x))`."""


class LogSigmoid(_Activation, function=activations.logsigmoid):
    """A layer for `log(sigmoid(x))`."""


class Tanh(_Activation, function=activations.tanh):
    """A layer for the hyperbolic tangent."""


class Tanhshrink(_Activation, function=activations.tanhshrink):
    """A layer for `x - tanh(x)`."""


class Softplus(_Activation, function=activations.softplus):
    """A layer for `log(1 + exp(beta * x)) / beta`."""


class Softsign(_Activation, function=activations.softsign):
    """A layer for `x / (1 + abs(x))`."""


class Softshrink(_Activation, function=activations.softshrink):
    """A layer that moves each element towards 0 by up to `lambd`."""


class Hardshrink(_Activation, function=activations.hardshrink):
    """A layer that zeroes the elements within `lambd` of 0."""


class Hardtanh(_Activation, function=activations.hardtanh):
    """A layer that clamps to `[min_val, max_val]`."""


class Hardsigmoid(_Activation, function=activations.hardsigmoid):
    """A layer for `clamp(x / 6 + 0.5, 0, 1)`."""


class Hardswish(_Activation, function=activations.hardswish):
    """A layer for `x * hardsigmoid(x)`."""


class PReLU(Module):
    """A leaky ReLU that learns its slope: one in all, or one for each channel."""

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
        """Set the slopes back to `init`."""
        constant_(self.weight, self.init)

    def forward(self, input: Tensor) -> Tensor:
        return prelu(input, self.weight)

    def extra_repr(self) -> str:
        return f"num_parameters={self.num_parameters}"

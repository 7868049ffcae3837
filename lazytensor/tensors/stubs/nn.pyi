# Written by `python -m tools.stubs`. Do not edit.

import lazytensor.nn.modules.activations
from lazytensor.nn import functional, init, utils
from lazytensor.nn.module import Module
from lazytensor.nn.modules.activations import PReLU
from lazytensor.nn.modules.containers import ModuleDict, ModuleList, Sequential
from lazytensor.nn.modules.convolution import Conv1d, Conv2d
from lazytensor.nn.modules.dropout import Dropout, Dropout1d, Dropout2d
from lazytensor.nn.modules.embedding import Embedding
from lazytensor.nn.modules.linear import Linear
from lazytensor.nn.modules.losses import (
    BCELoss,
    BCEWithLogitsLoss,
    CrossEntropyLoss,
    HuberLoss,
    KLDivLoss,
    L1Loss,
    MSELoss,
    NLLLoss,
    SmoothL1Loss,
)
from lazytensor.nn.modules.normalization import (
    BatchNorm1d,
    BatchNorm2d,
    BatchNorm3d,
    GroupNorm,
    LayerNorm,
    RMSNorm,
)
from lazytensor.nn.modules.pooling import (
    AdaptiveAvgPool1d,
    AdaptiveAvgPool2d,
    AdaptiveAvgPool3d,
    AdaptiveMaxPool1d,
    AdaptiveMaxPool2d,
    AdaptiveMaxPool3d,
    AvgPool1d,
    AvgPool2d,
    AvgPool3d,
    MaxPool1d,
    MaxPool2d,
    MaxPool3d,
)
from lazytensor.nn.modules.reshaping import Flatten, Identity, Unflatten
from lazytensor.nn.modules.softmax import LogSoftmax, Softmax, Softmin
from lazytensor.nn.parameter import Parameter

__all__ = [
    "CELU",
    "ELU",
    "GELU",
    "GLU",
    "SELU",
    "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d",
    "AdaptiveAvgPool3d",
    "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d",
    "AvgPool1d",
    "AvgPool2d",
    "AvgPool3d",
    "BCELoss",
    "BCEWithLogitsLoss",
    "BatchNorm1d",
    "BatchNorm2d",
    "BatchNorm3d",
    "Conv1d",
    "Conv2d",
    "CrossEntropyLoss",
    "Dropout",
    "Dropout1d",
    "Dropout2d",
    "Embedding",
    "Flatten",
    "GroupNorm",
    "Hardshrink",
    "Hardsigmoid",
    "Hardswish",
    "Hardtanh",
    "HuberLoss",
    "Identity",
    "KLDivLoss",
    "L1Loss",
    "LayerNorm",
    "LeakyReLU",
    "Linear",
    "LogSigmoid",
    "LogSoftmax",
    "MSELoss",
    "MaxPool1d",
    "MaxPool2d",
    "MaxPool3d",
    "Mish",
    "Module",
    "ModuleDict",
    "ModuleList",
    "NLLLoss",
    "PReLU",
    "Parameter",
    "RMSNorm",
    "ReLU",
    "ReLU6",
    "Sequential",
    "SiLU",
    "Sigmoid",
    "SmoothL1Loss",
    "Softmax",
    "Softmin",
    "Softplus",
    "Softshrink",
    "Softsign",
    "Tanh",
    "Tanhshrink",
    "Threshold",
    "Unflatten",
    "functional",
    "init",
    "utils",
]

class CELU(lazytensor.nn.modules.activations.CELU):
    """A layer that maps negative elements to `alpha * (exp(x / alpha) - 1)`."""
    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None: ...

class ELU(lazytensor.nn.modules.activations.ELU):
    """A layer that maps negative elements to `alpha * (exp(x) - 1)`."""
    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None: ...

class GELU(lazytensor.nn.modules.activations.GELU):
    """A layer that multiplies each element by the normal CDF at it."""
    def __init__(self, approximate: str = "none") -> None: ...

class GLU(lazytensor.nn.modules.activations.GLU):
    """A layer that multiplies the first half along `dim` by the sigmoid of the second."""
    def __init__(self, dim: int = -1) -> None: ...

class Hardshrink(lazytensor.nn.modules.activations.Hardshrink):
    """A layer that zeroes the elements within `lambd` of 0."""
    def __init__(self, lambd: float = 0.5) -> None: ...

class Hardsigmoid(lazytensor.nn.modules.activations.Hardsigmoid):
    """A layer for `clamp(x / 6 + 0.5, 0, 1)`."""
    def __init__(self, inplace: bool = False) -> None: ...

class Hardswish(lazytensor.nn.modules.activations.Hardswish):
    """A layer for `x * hardsigmoid(x)`."""
    def __init__(self, inplace: bool = False) -> None: ...

class Hardtanh(lazytensor.nn.modules.activations.Hardtanh):
    """A layer that clamps to `[min_val, max_val]`."""
    def __init__(
        self, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
    ) -> None: ...

class LeakyReLU(lazytensor.nn.modules.activations.LeakyReLU):
    """A layer that multiplies negative elements by `negative_slope`."""
    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None: ...

class LogSigmoid(lazytensor.nn.modules.activations.LogSigmoid):
    """A layer for `log(sigmoid(x))`."""
    def __init__(self) -> None: ...

class Mish(lazytensor.nn.modules.activations.Mish):
    """A layer for `x * tanh(softplus(x))`."""
    def __init__(self, inplace: bool = False) -> None: ...

class ReLU(lazytensor.nn.modules.activations.ReLU):
    """A layer that replaces negative elements with 0."""
    def __init__(self, inplace: bool = False) -> None: ...

class ReLU6(lazytensor.nn.modules.activations.ReLU6):
    """A layer that clamps to [0, 6]."""
    def __init__(self, inplace: bool = False) -> None: ...

class SELU(lazytensor.nn.modules.activations.SELU):
    """An ELU layer with the scale and `alpha` that keep mean 0 and variance 1."""
    def __init__(self, inplace: bool = False) -> None: ...

class SiLU(lazytensor.nn.modules.activations.SiLU):
    """A layer for `x * sigmoid(x)`."""
    def __init__(self, inplace: bool = False) -> None: ...

class Sigmoid(lazytensor.nn.modules.activations.Sigmoid):
    """A layer for `1 / (1 + exp(-x))`."""
    def __init__(self) -> None: ...

class Softplus(lazytensor.nn.modules.activations.Softplus):
    """A layer for `log(1 + exp(beta * x)) / beta`."""
    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None: ...

class Softshrink(lazytensor.nn.modules.activations.Softshrink):
    """A layer that moves each element towards 0 by up to `lambd`."""
    def __init__(self, lambd: float = 0.5) -> None: ...

class Softsign(lazytensor.nn.modules.activations.Softsign):
    """A layer for `x / (1 + abs(x))`."""
    def __init__(self) -> None: ...

class Tanh(lazytensor.nn.modules.activations.Tanh):
    """A layer for the hyperbolic tangent."""
    def __init__(self) -> None: ...

class Tanhshrink(lazytensor.nn.modules.activations.Tanhshrink):
    """A layer for `x - tanh(x)`."""
    def __init__(self) -> None: ...

class Threshold(lazytensor.nn.modules.activations.Threshold):
    """A layer that puts `value` in place of elements that are not above `threshold`."""
    def __init__(self, threshold: float, value: float, inplace: bool = False) -> None: ...

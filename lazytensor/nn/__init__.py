"""Neural-network modules with PyTorch's names. Larger models come through the PyTorch device."""

from typing import TYPE_CHECKING

from lazytensor.ir.namespace import exports_of
from lazytensor.nn import functional, init, utils
from lazytensor.nn.module import Module
from lazytensor.nn.parameter import Parameter

_layers = exports_of(f"{__name__}.modules")
globals().update(_layers)
__all__ = ["Module", "Parameter", "functional", "init", "utils", *_layers]

if TYPE_CHECKING:
    from lazytensor.tensors.stubs.nn import *

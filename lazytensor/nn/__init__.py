"""Neural-network modules with PyTorch's names. Larger models come through the PyTorch device."""

from typing import TYPE_CHECKING, Any

from lazytensor.nn import _exports, functional, init, utils
from lazytensor.nn.module import Module
from lazytensor.nn.parameter import Parameter

_layers = _exports.gather(f"{__name__}.modules")
globals().update(_layers)
__all__ = ["Module", "Parameter", "functional", "init", "utils"]
__all__ += sorted(_layers)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

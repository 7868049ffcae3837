"""`torch.nn.functional`'s names, for the torch-free API."""

from typing import TYPE_CHECKING, Any

from lazytensor.nn import _exports

_exported = _exports.gather(__name__)
globals().update(_exported)
__all__ = sorted(_exported)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

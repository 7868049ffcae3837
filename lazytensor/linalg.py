"""`torch.linalg`'s functions, for the torch-free API."""

from typing import TYPE_CHECKING

from lazytensor.tensors import publish as _publish

globals().update(_publish.functions["linalg"])
__all__ = sorted(_publish.functions["linalg"])

if TYPE_CHECKING:
    from lazytensor.tensors.stubs.linalg import *

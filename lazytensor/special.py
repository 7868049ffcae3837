"""`torch.special`'s functions, for the torch-free API."""

from typing import TYPE_CHECKING

from lazytensor.tensors import publish as _publish

globals().update(_publish.functions["special"])
__all__ = sorted(_publish.functions["special"])

if TYPE_CHECKING:
    from lazytensor.tensors.stubs.special import *

"""`torch.fft`'s functions, for the torch-free API."""

from typing import TYPE_CHECKING

from lazytensor.tensors import publish as _publish

globals().update(_publish.functions["fft"])
__all__ = sorted(_publish.functions["fft"])

if TYPE_CHECKING:
    from lazytensor.tensors.stubs.fft import *

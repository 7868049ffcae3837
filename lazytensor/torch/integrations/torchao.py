"""torchao asks for a recent NVIDIA GPU before it quantises in two formats that this device has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lazytensor.torch.tensors import is_lazy

Function = Callable[..., Any]

_HOPPER = 9, 0


def without_asking_for_cuda(quantize: Function) -> Function:
    def quantize_tensor(weight: Any, *args: Any, **kwargs: Any) -> Any:
        from unittest.mock import patch

        if not is_lazy(weight):
            return quantize(weight, *args, **kwargs)
        with (
            patch(f"{quantize.__module__}._check_hardware_support"),
            patch("torch.cuda.get_device_capability", return_value=_HOPPER),
        ):
            return quantize(weight, *args, **kwargs)

    return quantize_tensor

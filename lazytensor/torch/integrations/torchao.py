"""torchao asks for a recent NVIDIA GPU before it quantises in two formats that this device has.

A weight on this device goes to a copy of torchao's function, which sees other global names. No
other thread, and no other function, is told that there is such a GPU.
"""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

import torch

from lazytensor.torch.tensors import is_lazy

Function = Callable[..., Any]

_HOPPER = 9, 0


def float8_without_cuda(quantize: Function) -> Function:
    def quantize_tensor(weight: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_lazy(weight):
            return quantize(weight, *args, **kwargs)
        return _seeing(quantize, _check_hardware_support=lambda _: None)(weight, *args, **kwargs)

    return quantize_tensor


def int4_without_cuda(method: Any) -> Function:
    def from_hp(hp_tensor: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_lazy(hp_tensor):
            return method(hp_tensor, *args, **kwargs)
        with_a_gpu = _like(torch, cuda=_like(torch.cuda, get_device_capability=lambda *_: _HOPPER))
        quantize = _seeing(method.__func__, torch=with_a_gpu)
        return quantize(method.__self__, hp_tensor, *args, **kwargs)

    return from_hp


def _like(module: Any, **members: Any) -> SimpleNamespace:
    return SimpleNamespace(**vars(module) | members)


def _seeing(function: Any, **names: Any) -> Function:
    code, defaults, closure = function.__code__, function.__defaults__, function.__closure__
    copy = FunctionType(code, function.__globals__ | names, None, defaults, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy

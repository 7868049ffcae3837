"""Dynamo's private interfaces. Check a new release against this file."""

from __future__ import annotations

from types import FunctionType

from torch._C._autograd import _top_saved_tensors_default_hooks
from torch._C._dynamo.eval_frame import set_code_exec_strategy
from torch._dynamo import register_backend
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.device_interface import DeviceInterface
from torch._dynamo.device_interface import register_interface_for_device as register_interface
from torch._dynamo.types import FrameAction, FrameExecStrategy
from torch._functorch.partitioners import default_partition as partition
from torch._ops import OpOverload

__all__ = [
    "DeviceInterface",
    "OpOverload",
    "aot_autograd",
    "hooks_saved_tensors",
    "partition",
    "register_backend",
    "register_interface",
    "skip",
    "writes",
]


def skip(function: FunctionType, with_callees: bool) -> None:
    """Dynamo does not compile it. `with_callees`, a call of it is a graph break too."""
    callees = FrameAction.SKIP if with_callees else FrameAction.DEFAULT
    set_code_exec_strategy(function.__code__, FrameExecStrategy(FrameAction.SKIP, callees))
    if with_callees:
        function._torchdynamo_disable = True  # type: ignore[attr-defined]
        function._torchdynamo_disable_msg = None  # type: ignore[attr-defined]


def hooks_saved_tensors() -> bool:
    return _top_saved_tensors_default_hooks(False) is not None


def writes(op: OpOverload) -> bool:
    return op._schema.is_mutable

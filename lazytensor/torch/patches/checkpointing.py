"""Every kind of activation checkpointing turns grad mode on inside a backward pass."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lazytensor.runtime.faults import interrupts
from lazytensor.runtime.recomputation import Recomputation
from lazytensor.torch import internals

Function = Callable[..., Any]


def beginning(enter: Function) -> Function:
    @interrupts.shielded
    def __enter__(switch: Any) -> None:
        enter(switch)
        if not switch.prev and internals.Device.has_had_tensors and internals.is_in_backward():
            switch.recomputation = Recomputation()

    return __enter__


def ending(leave: Function) -> Function:
    @interrupts.shielded
    def __exit__(switch: Any, *exception: Any) -> None:
        leave(switch, *exception)
        if recomputation := vars(switch).pop("recomputation", None):
            recomputation.end()

    return __exit__

"""`optimizer.step()` is a barrier, for every `torch.optim.Optimizer`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor
from torch.optim import Optimizer

from lazytensor.errors import warn
from lazytensor.frontend import steps
from lazytensor.runtime.context import local
from lazytensor.runtime.faults import interrupts
from lazytensor.runtime.faults.out_of_memory import Snapshot

_examined: WeakSet[Optimizer] = WeakSet()


# The wrapper that PyTorch puts around every `step`, and the switches of grad mode and autocast.
interrupts.shielded(Optimizer.profile_hook_step(print))
for _switch in (
    torch.no_grad,
    torch.enable_grad,
    torch.set_grad_enabled,
    torch.inference_mode,
    torch.autocast,
):
    interrupts.shielded(_switch.__enter__)
    interrupts.shielded(_switch.__exit__)


class _WithCounts(Snapshot):
    """Step counts and the like are 0-d tensors on the CPU, which are changed in place."""

    def __init__(self, table: dict[Any, Any]) -> None:
        super().__init__(table)
        self._counts = [x for x in self.values() if type(x) is Tensor and x.is_cpu and not x.ndim]
        self._numbers = list(map(Tensor.item, self._counts))

    def restore(self) -> None:
        super().restore()
        for count, number in zip(self._counts, self._numbers):
            count.fill_(number)


def as_part_of_a_step(run_backward: Callable[..., Any]) -> Callable[..., Any]:
    def run(*args: Any, **kwargs: Any) -> Any:
        return steps.backward(partial(run_backward, *args, **kwargs))

    return run


def noting_setup(initialise: Callable[..., None]) -> Callable[..., None]:
    def __init__(optimizer: Optimizer, /, *args: Any, **kwargs: Any) -> None:
        initialise(optimizer, *args, **kwargs)
        steps.note_setup(optimizer)

    return __init__


def before_step(optimizer: Optimizer, args: Any, kwargs: Any) -> None:
    steps.begin(optimizer, (*args, *kwargs.values()), _WithCounts)


def after_step(optimizer: Optimizer, args: Any, kwargs: Any) -> None:
    state = local.state
    if state.devices and optimizer not in _examined:
        _examined.add(optimizer)
        if any(p.is_cpu for group in optimizer.param_groups for p in group["params"]):
            warn(
                f"{type(optimizer).__name__} is updating parameters on the CPU. lt.device only "
                'chooses the hardware; move the model there with .to("lazytensor")'
            )
    if (state.nodes or state.writes or state.undos) and not _is_inner_step():
        steps.end(optimizer)


def _is_inner_step() -> bool:
    """Whether another optimizer's step is running this one; that step then ends the graph.

    The stack tells. A count kept by hooks would go wrong when a step raises.
    """
    frame = sys._getframe(2)
    runs_hooks = frame.f_code
    while outer := frame.f_back:
        if outer.f_code is runs_hooks:
            return True
        frame = outer
    return False

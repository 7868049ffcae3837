"""`optimizer.step()` is a barrier, for every `torch.optim.Optimizer` of this device's tensors."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_compiling
from torch.optim import Optimizer
from torch.utils.weak import WeakIdKeyDictionary

from lazytensor.errors import warn
from lazytensor.frontend import steps
from lazytensor.runtime import interrupts
from lazytensor.runtime.step.thread import local
from lazytensor.torch import internals
from lazytensor.torch.patches.accelerator import is_our_pass
from lazytensor.torch.tensors import is_lazy

# By identity, since an optimizer that defines `__eq__` may have no hash.
_examined = WeakIdKeyDictionary()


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


class _WithCounts(steps.Snapshot):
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
    def run(roots: Sequence[Any], *args: Any, **kwargs: Any) -> Any:
        if not is_our_pass(roots):
            return run_backward(roots, *args, **kwargs)
        return steps.backward(partial(run_backward, roots, *args, **kwargs))

    return run


def noting_setup(initialise: Callable[..., None]) -> Callable[..., None]:
    def __init__(optimizer: Optimizer, /, *args: Any, **kwargs: Any) -> None:
        initialise(optimizer, *args, **kwargs)
        steps.note_setup(optimizer)

    return __init__


def _parameters(optimizer: Optimizer) -> Iterator[Tensor]:
    return (each for group in optimizer.param_groups for each in group["params"])


def _is_ours(optimizer: Optimizer) -> bool:
    return internals.Device.has_had_tensors and any(map(is_lazy, _parameters(optimizer)))


def before_step(optimizer: Optimizer, args: Any, kwargs: Any) -> None:
    if _is_ours(optimizer):
        steps.begin(optimizer, (*args, *kwargs.values()), _WithCounts)


def after_step(optimizer: Optimizer, args: Any, kwargs: Any) -> None:
    if not is_compiling() and local.state.devices and optimizer not in _examined:
        _examined[optimizer] = True
        if any(each.is_cpu for each in _parameters(optimizer)):
            warn(
                f"{type(optimizer).__name__} is updating parameters on the CPU. lt.device only "
                'chooses the hardware; move the model there with .to("lazytensor")'
            )
    if not _is_ours(optimizer):
        return
    state = local.state
    if (
        state.pending.nodes or state.transaction.writes or state.transaction.undos
    ) and not _is_inner_step():
        steps.end(optimizer)


def _is_inner_step() -> bool:
    """Whether another optimizer of this device is running this step, and so will end the graph.

    The stack tells. A count kept by hooks would go wrong when a step raises.
    """
    frame = sys._getframe(2)
    runs_hooks = frame.f_code
    while outer := frame.f_back:
        if outer.f_code is runs_hooks and _is_ours(outer.f_locals["args"][0]):
            return True
        frame = outer
    return False


def noting_scale(make_scale: Callable[..., None]) -> Callable[..., None]:
    def make(scaler: Any, device: torch.device) -> None:
        pending = local.state.pending
        start = len(pending.nodes)
        make_scale(scaler, device)
        pending.setup += map(weakref.ref, pending.nodes[start:])

    return make

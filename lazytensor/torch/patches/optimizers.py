"""`optimizer.step()` is a barrier, for every `torch.optim.Optimizer`."""

from __future__ import annotations

import sys
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from torch.optim import Optimizer

from lazytensor.errors import warn
from lazytensor.frontend import steps
from lazytensor.runtime.context import local
from lazytensor.runtime.faults.rollback import Snapshot
from lazytensor.torch.patches import bad_batches

_examined: WeakSet[Optimizer] = WeakSet()
_snapshots: WeakKeyDictionary[Optimizer, Snapshot | None] = WeakKeyDictionary()


def before_step(optimizer: Optimizer, args: Any, kwargs: Any) -> None:
    _snapshots[optimizer] = bad_batches.before_step(optimizer, (*args, *kwargs.values()))


def after_step(optimizer: Optimizer, args: Any, kwargs: Any) -> None:
    state, before = local.state, _snapshots.pop(optimizer, None)
    if state.devices and optimizer not in _examined:
        _examined.add(optimizer)
        if any(p.is_cpu for group in optimizer.param_groups for p in group["params"]):
            warn(
                f"{type(optimizer).__name__} is updating parameters on the CPU. lt.device only "
                'chooses the hardware; move the model there with .to("lazytensor")'
            )
    if (state.nodes or state.writes or state.undos) and not _is_inner_step():
        steps.end(optimizer, before)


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

"""What PyTorch keeps on the host, and must take back when a step turns out to have failed."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from torch import Tensor
from torch.optim import Optimizer

from lazytensor.frontend import steps
from lazytensor.runtime.context import local
from lazytensor.runtime.faults import rollback
from lazytensor.torch import internals

Function = Callable[..., Any]

# Backward does not say which leaves it reaches, and walking its graph would be slow. So those of
# the optimizers are watched. Each comes with the thread that last ran its step, if one has.
_optimizers: WeakKeyDictionary[Optimizer, int | None] = WeakKeyDictionary()
_listing = threading.RLock()


def before_step(optimizer: Optimizer, arguments: Iterable[Any]) -> None:
    with _listing:
        _optimizers[optimizer] = threading.get_ident()
    steps.begin(optimizer, arguments, _WithCounts)


class _WithCounts(rollback.Snapshot):
    """Step counts and the like are 0-d tensors on the CPU, which are changed in place."""

    def __init__(self, table: dict[Any, Any]) -> None:
        super().__init__(table)
        self._counts = [x for x in self.values() if type(x) is Tensor and x.is_cpu and not x.ndim]
        self._numbers = list(map(Tensor.item, self._counts))

    def restore(self) -> None:
        super().restore()
        for count, number in zip(self._counts, self._numbers):
            count.fill_(number)


def noting_optimizer(add_param_group: Function) -> Function:
    def add(optimizer: Optimizer, *args: Any, **kwargs: Any) -> Any:
        with _listing:
            _optimizers.setdefault(optimizer, None)
        return add_param_group(optimizer, *args, **kwargs)

    return add


def restoring_stage(unscale: Function) -> Function:
    """Otherwise the scaler would take the next step's gradients to be unscaled already."""

    def unscale_(scaler: Any, *args: Any, **kwargs: Any) -> Any:
        if scaler.is_enabled() and local.state.checks:
            rollback.on_error(rollback.Snapshot(internals.scaler_states(scaler)).restore)
        return unscale(scaler, *args, **kwargs)

    return unscale_


def restoring_gradients(run_backward: Function) -> Function:
    def run(*args: Any, **kwargs: Any) -> Any:
        backward = partial(run_backward, *args, **kwargs)
        if not local.state.checks:
            return steps.backward(backward)
        # A fallback may raise the error halfway through, so this cannot wait for the end.
        undo = rollback.GradientDropper(_without_gradients())
        rollback.on_error(undo)
        result = steps.backward(backward)
        undo.spare_those_without()
        return result

    return run


def _without_gradients() -> list[Tensor]:
    here = None, threading.get_ident()
    with _listing:
        own = [optimizer for optimizer, thread in _optimizers.items() if thread in here]
    return [p for each in own for g in each.param_groups for p in g["params"] if p.grad is None]

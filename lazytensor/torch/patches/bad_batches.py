"""What PyTorch keeps on the host, and must take back when a step turns out to have failed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from torch import Tensor

from lazytensor.frontend import steps
from lazytensor.runtime.context import local
from lazytensor.runtime.faults import rollback
from lazytensor.torch import internals

Function = Callable[..., Any]


class WithCounts(rollback.Snapshot):
    """Step counts and the like are 0-d tensors on the CPU, which are changed in place."""

    def __init__(self, table: dict[Any, Any]) -> None:
        super().__init__(table)
        self._counts = [x for x in self.values() if type(x) is Tensor and x.is_cpu and not x.ndim]
        self._numbers = list(map(Tensor.item, self._counts))

    def restore(self) -> None:
        super().restore()
        for count, number in zip(self._counts, self._numbers):
            count.fill_(number)


def restoring_stage(unscale: Function) -> Function:
    """Otherwise the scaler would take the next step's gradients to be unscaled already."""

    def unscale_(scaler: Any, *args: Any, **kwargs: Any) -> Any:
        if scaler.is_enabled() and local.state.checks:
            rollback.on_error(rollback.Snapshot(internals.scaler_states(scaler)).restore)
        return unscale(scaler, *args, **kwargs)

    return unscale_


def restoring_gradients(run_backward: Function) -> Function:
    def run(roots: Sequence[Any], *args: Any, **kwargs: Any) -> Any:
        if local.state.checks:
            leaves = (getattr(node, "variable", None) for node in internals.backward_nodes(roots))
            fresh = [leaf for leaf in leaves if isinstance(leaf, Tensor) and leaf.grad is None]
            rollback.on_error(rollback.GradientDropper(fresh))
        return steps.backward(partial(run_backward, roots, *args, **kwargs))

    return run

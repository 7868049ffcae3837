"""What happens around the step of an optimizer, PyTorch's or ours."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from lazytensor.frontend.registry import whole_storage
from lazytensor.ir.sharding import Sharding
from lazytensor.lowering import meshes
from lazytensor.runtime import barrier
from lazytensor.runtime.faults import data_errors, rollback
from lazytensor.runtime.faults.rollback import Snapshot
from lazytensor.runtime.spmd import placement


def begin(
    optimizer: Any, arguments: Iterable[Any], snapshot: type[Snapshot] = Snapshot
) -> Snapshot | None:
    """Arrange for its state to come back after an error. A closure has yet to record its ops."""
    before, has_closure = None, any(map(callable, arguments))
    if has_closure or rollback.may_be_needed():
        before = snapshot(optimizer.state)
        rollback.on_error(before.restore, even_if_later=has_closure)
    _follow_parameters(optimizer.state, optimizer.param_groups)
    return before


def end(optimizer: Any, before: Snapshot | None) -> None:
    """The barrier after the outermost step. `before` is from `begin`."""
    _follow_parameters(optimizer.state, optimizer.param_groups)
    barrier.run("optimizer.step()", ends_step=True)
    if before and before.holds_replaced_values():
        # Each step that may yet be undone keeps a whole old copy of such state alive.
        data_errors.settle(keep=1)


def _follow_parameters(state: Any, groups: Any) -> None:
    """Shard an optimizer's state like its parameters. Those that are plain become replicated."""
    if not meshes.known:
        return
    parameters = [parameter for group in groups for parameter in group["params"]]
    held = [(each, storage) for each in parameters if (storage := whole_storage(each))]
    shardings = [storage.sharding or placement.sharding_of(storage.node) for _, storage in held]
    pinned = next((storage for _, storage in held if storage.sharding), None)
    for (parameter, storage), sharding in zip(held, shardings):
        if not sharding and pinned and pinned.sharding and pinned.device == storage.device:
            sharding = Sharding.replicated(pinned.sharding.mesh, storage.layout.ndim)
        if not sharding or not (pinned or sharding.is_split):
            continue
        for own in [storage, *map(whole_storage, state.get(parameter, {}).values())]:
            if own and own.sharding is not sharding and own.layout.shape == storage.layout.shape:
                own.shard(own.layout, sharding)

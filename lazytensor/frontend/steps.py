"""What happens around the step of an optimizer and its backward pass, PyTorch's or ours."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, TypeVar

from lazytensor.frontend.registry import whole_storage
from lazytensor.ir.sharding import Sharding
from lazytensor.lowering import meshes
from lazytensor.runtime import interrupts
from lazytensor.runtime.step import barrier, placement
from lazytensor.runtime.step.thread import Pending, ThreadState, local

T = TypeVar("T")
# By their ids, since an optimizer that defines `__eq__` may have no hash.
_have_stepped: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


class Snapshot:
    """The entries of a dict of dicts, such as the state of an optimizer."""

    def __init__(self, table: dict[Any, Any]) -> None:
        self._dicts = [table, *[each for each in table.values() if isinstance(each, dict)]]
        self._copies = list(map(dict.copy, self._dicts))

    def values(self) -> Iterator[Any]:
        return chain.from_iterable(map(dict.values, self._copies))

    def restore(self) -> None:
        for own, copy in zip(self._dicts, self._copies):
            own.clear()
            own.update(copy)


def note_setup(optimizer: Any) -> None:
    """Call it when an optimizer is made: what is pending then is no part of its steps."""
    state = local.state
    state.optimizer = weakref.ref(optimizer)
    # In a new epoch the step's own writes are logged, as they will be in later steps.
    state.pending.setup, state.transaction.epoch = (
        list(map(weakref.ref, state.pending.nodes)),
        object(),
    )


def begin(optimizer: Any, arguments: Iterable[Any], snapshot: type[Snapshot] = Snapshot) -> None:
    """Arrange for its state to come back if the step cannot run. A closure records more ops."""
    state, has_closure = local.state, any(map(callable, arguments))
    if has_closure or state.pending.nodes:
        interrupts.install()
        state.transaction.begin_step()
        state.transaction.is_stepping = True
        state.transaction.undos.append(snapshot(optimizer.state).restore)
    _follow_parameters(optimizer.state, optimizer.param_groups)


@interrupts.unshielded
def end(optimizer: Any) -> None:
    """The barrier after the outermost step."""
    _follow_parameters(optimizer.state, optimizer.param_groups)
    if id(optimizer) not in _have_stepped:
        _have_stepped[id(optimizer)] = optimizer
        _note_fresh_state(optimizer.state)
    barrier.run("optimizer.step()", ends_step=True)


def _note_fresh_state(table: dict[Any, Any]) -> None:
    """The zeros that an optimizer's state starts from."""
    values = (x for each in table.values() if isinstance(each, dict) for x in each.values())
    state, storages = local.state, set(filter(None, map(whole_storage, values)))
    replaced = (old for slot, old in state.transaction.writes if slot() in storages)
    state.pending.setup += [weakref.ref(x) for x in replaced if x.buffer is None and not x.operands]


@interrupts.shielded
def backward(run: Callable[[], T]) -> T:
    """A backward pass is where a step begins to change what lasts."""
    state = local.state
    if not state.pending.nodes:
        return run()
    interrupts.install()
    state.transaction.begin_step()
    outer = state.transaction.is_stepping, state.origin
    # Checkpointing runs a pass inside a pass.
    is_inner, marks = (
        state.origin is not None,
        (state.pending, len(state.pending.nodes), len(state.transaction.writes)),
    )
    if not is_inner:
        state.transaction.epoch, state.pending.recomputed_until = object(), len(state.pending.nodes)
    try:
        # Each op would otherwise walk the stack for the same line.
        state.transaction.is_stepping, state.origin = True, state.current_origin()
        result = run()
    finally:
        state.transaction.is_stepping, state.origin = outer
    if not (is_inner or state.is_body):
        _after_backward(state, marks)
    return result


@interrupts.unshielded
def _after_backward(state: ThreadState, marks: tuple[Pending, int, int]) -> None:
    if state.pending.backward_end is not None and _has_accumulated(state, *marks):
        barrier.run("backward() that adds to gradients", accumulates=True)
    elif state.pending.backward_end is None:
        state.pending.backward_end = len(state.pending.nodes)


def _has_accumulated(state: ThreadState, pending: Pending, nodes: int, writes: int) -> bool:
    """Whether the pass wrote to what an earlier one made, going by the marks at its start."""
    if state.pending is not pending or len(state.transaction.writes) == writes:
        return False
    own = set(state.pending.nodes[nodes:])
    return any(slot() and old not in own for slot, old in state.transaction.writes[writes:])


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

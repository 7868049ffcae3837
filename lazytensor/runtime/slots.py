"""In-place writes. A barrier reads their log to donate buffers, and to take a step back."""

from __future__ import annotations

import weakref
from itertools import chain, repeat

from lazytensor.ir.node import Node
from lazytensor.ir.sharding import Sharding
from lazytensor.runtime.context import ThreadState, local


class Slot:
    """A mutable place that holds a node."""

    epoch: object = None
    # Set by `lt.shard`: whatever is written here gets it too.
    sharding: Sharding | None = None

    def __init__(self, node: Node) -> None:
        self.node = node

    def overwrite(self, node: Node) -> None:
        state = local.state
        if self.epoch is not state.epoch:
            self.epoch = state.epoch
            state.writes.append((weakref.ref(self), self.node))
        self.node = node

    def mark_uninitialised(self) -> None:
        """Its present value means nothing, so taking a step back must not bring that back."""
        self.epoch = local.state.epoch


def close_writes(state: ThreadState) -> dict[int, int]:
    """Start a new log. Returns a map from the id of each old node to the new one's."""
    writes, state.writes, state.epoch = state.writes, [], object()
    start, state.step_start = state.step_start, None
    successors = {}
    if writes:
        slots, olds = zip(*writes)
        in_step = chain(repeat(False, len(writes) if start is None else start), repeat(True))
        state.replaced += zip(slots, map(weakref.ref, olds), in_step)
    for reference, old in reversed(writes):
        slot = reference()
        if slot is not None and slot.node is not old and slot.node.type is old.type:
            successors[id(old)] = id(slot.node)
    return successors

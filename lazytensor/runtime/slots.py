"""In-place writes. A barrier reads their log to donate buffers, and to guard against errors."""

from __future__ import annotations

import weakref
from functools import lru_cache
from itertools import chain, repeat

from lazytensor import dtypes
from lazytensor.ir.checks import Failure, guard
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.node import Node
from lazytensor.ir.sharding import Sharding
from lazytensor.ir.types import TensorType
from lazytensor.recorder import inference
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
            state.writes.append((weakref.ref(self), self.node, state.checks))
        self.node = node

    def mark_uninitialised(self) -> None:
        """Its present value means nothing, so an error must not bring that back."""
        self.epoch = local.state.epoch


def close_writes(state: ThreadState) -> dict[int, int]:
    """Guard the writes that an error may precede. Maps the id of each old node to the new one's."""
    writes, state.writes, state.epoch = state.writes, [], object()
    start, state.step_start = state.step_start, None
    guarded = state.checks or state.error
    successors = {}
    if writes:
        slots, olds, _ = zip(*writes)
        in_step = chain(repeat(False, len(writes) if start is None else start), repeat(True))
        state.replaced += zip(slots, map(weakref.ref, olds), in_step)
    for reference, old, checks_before in reversed(writes):
        slot = reference()
        if slot is None or slot.node is old or slot.node.type is not old.type:
            continue
        if guarded and type(old.buffer) is not Failure:
            instruction = _guard_for(old.type, min(checks_before, state.checks))
            slot.node = Node(instruction, (slot.node, old), (), slot.node.origin)
            state.nodes.append(slot.node)
        successors[id(old)] = id(slot.node)
    return successors


@lru_cache(maxsize=4096)
def _guard_for(tensor_type: TensorType, checks_before: int) -> Instruction:
    stand_in = Node.holding(None, tensor_type)
    return inference.infer(guard, (stand_in, stand_in, checks_before), None, dtypes.float32)

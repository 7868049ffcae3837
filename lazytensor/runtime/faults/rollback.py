"""Taking a step back when its graph cannot run, so that the weights keep their values."""

from __future__ import annotations

from collections.abc import Collection

from lazytensor.errors import OutOfMemoryError
from lazytensor.ir.checks import Failure
from lazytensor.ir.node import Node
from lazytensor.ir.program import pending_ancestry
from lazytensor.runtime.context import ThreadState


def dispensable(state: ThreadState) -> list[Node]:
    """The pending nodes, but for those that give the weights their values before the step."""
    before = (old() for _, old, in_step in state.replaced if in_step)
    needed = set(pending_ancestry(filter(None, before)))
    return [node for node in state.nodes if node not in needed]


def take_back(state: ThreadState, blamed: Collection[Node], error: Exception) -> None:
    """Fail the `blamed` nodes and what needs them, and undo the writes of those. The rest stays
    pending. A step is undone as a whole, with what its optimizer keeps on the host."""
    # First, since only the nodes that are about to fail may hold the old values.
    writes = [(slot(), old(), in_step) for slot, old, in_step in reversed(state.replaced)]
    failure = Failure(error)
    for node in state.nodes:
        if node in blamed or any(each.buffer is failure for each in node.operands):
            node.resolve(failure)
    is_torn = any(slot and in_step and slot.node.buffer is failure for slot, _, in_step in writes)
    undoes_step = is_torn or isinstance(error, OutOfMemoryError)
    for slot, old, in_step in writes:
        if slot and old and ((in_step and undoes_step) or slot.node.buffer is failure):
            slot.node = old
    for undo in reversed(state.undos) if undoes_step else ():
        undo()

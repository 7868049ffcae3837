"""Finding the updates that follow a step, such as those of a moving average or a loss scale.

They are still pending when the next step ends. As part of its graph they would make that differ
from the first step's, and from one after a checkpoint, so the whole step would compile twice.
"""

from __future__ import annotations

import weakref
from operator import attrgetter

from lazytensor.ir.call import Call
from lazytensor.ir.node import Node
from lazytensor.ir.program import pending_ancestry

# A smaller step would feel a second launch, and is soon compiled again.
_MANY_NODES, _MUCH_WORK = 500, 1e8
_work_of = attrgetter("instruction.work")


def of(nodes: list[Node], successors: dict[int, int]) -> list[weakref.ref[Node]]:
    """The writes before the first product that read a result, and so do not just edit a batch."""
    products = (x.instruction.op.multiplier or type(x.instruction) is Call for x in nodes)
    before = nodes[: next((i for i, is_product in enumerate(products) if is_product), 0)]
    written = set(successors.values()) if before else ()
    found = [node for node in before if id(node) in written]
    if not found or (len(nodes) < _MANY_NODES and sum(map(_work_of, nodes)) < _MUCH_WORK):
        return []
    inputs = (x for node in pending_ancestry(found) for x in node.operands if x.buffer is not None)
    # An upload has no origin.
    return list(map(weakref.ref, found)) if any(each.origin for each in inputs) else []

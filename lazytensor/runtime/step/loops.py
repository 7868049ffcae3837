"""Finding the turns of a loop that has read nothing, and whose sizes change from turn to turn.

As one graph they would never come again. Each turn by itself is like the others, and is bounded.
A loop differs from a stack of layers in that it comes back to the same weights.
"""

from __future__ import annotations

from itertools import accumulate, pairwise
from sys import getrefcount

from lazytensor.errors import place_of
from lazytensor.ir.node import Node
from lazytensor.recorder import liveness

# In nodes. A shorter turn is not worth a launch.
_SHORTEST = 48
# How many of the first nodes are searched for a weight.
_SEARCHED = 64


def turns(nodes: list[Node]) -> list[int]:
    """The lengths of all turns but the last; none if they are alike, and so repeat as pieces."""
    marks = _marks(nodes) if len(nodes) >= 2 * _SHORTEST else []
    if len({tuple(x.instruction for x in nodes[a:b]) for a, b in pairwise(marks)}) < 2:
        return []
    # Dead nodes would keep their operands alive past a cut.
    liveness.sweep(nodes)
    marks, crossing = _marks(nodes), _crossing(nodes)
    # Before each mark, and in the later half of the turn, where the fewest values cross.
    spans = (range((a + b) // 2, b + 1) for a, b in pairwise(marks))
    cuts = [min(reversed(span), key=crossing.__getitem__) for span in spans]
    return [b - a for a, b in pairwise([0, *cuts])]


def _marks(nodes: list[Node]) -> list[int]:
    """The positions at which one op of the user's code reads one weight, if there are several."""
    tried = set()
    for first in nodes[:_SEARCHED]:
        for weight in first.operands:
            # It is held by its storage, by this frame, and by each reader.
            if weight.buffer is None or getrefcount(weight) < liveness.UNHELD + 4:
                continue
            if weight.type.ndim > 1 and weight.dtype.is_inexact and id(weight) not in tried:
                tried.add(id(weight))
                readers = ((i, x) for i, x in enumerate(nodes) if weight in x.operands)
                use = first.instruction.op, place_of(first.origin)
                marks = [i for i, x in readers if (x.instruction.op, place_of(x.origin)) == use]
                if len(marks) > 2 and all(b - a >= _SHORTEST for a, b in pairwise(marks)):
                    return marks
    return []


def _crossing(nodes: list[Node]) -> list[float]:
    """For each position, how many values are made before it and read from it on."""
    last_read = {x: i for i, node in enumerate(nodes) for x in node.operands}
    changes = [0.0] * (len(nodes) + 1)
    for i, node in enumerate(nodes):
        # No cut may part an op from the picks of its results.
        count = len(nodes) if type(node.type) is tuple else 1
        changes[i + 1] += count
        changes[last_read.get(node, i) + 1] -= count
    return list(accumulate(changes))

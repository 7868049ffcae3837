"""Dropping the nodes that need no computing."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from sys import getrefcount

from lazytensor.config import settings
from lazytensor.ir.node import Node

_USUAL_MIDDLE = 10


def _unreferenced_count() -> int:
    """What `getrefcount` says of a local variable that is in a list; Python versions differ."""
    nodes = [object()]
    node = nodes[-1]
    return getrefcount(node)


_UNREFERENCED = _unreferenced_count()
# Likewise under `map`, of an object that only its list holds.
(UNHELD,) = map(getrefcount, [object()])


def sweep(nodes: list[Node]) -> None:
    """Drop the nodes that are computed or dead."""
    kept: list[Node] = []
    try:
        while nodes:
            # Going backwards, dropping a node releases its operands before their turn comes.
            node = nodes[-1]
            if node.buffer is None and getrefcount(node) > _UNREFERENCED:
                kept += (node,)
            # No call lies between these two lines, so an interrupt cannot lose a node.
            del nodes[-1]
    finally:
        nodes.extend(reversed(kept))


def held_outside(
    graph: list[Node], nodes: list[Node], lists: int = 1, also_by: Iterable[Node] = ()
) -> list[bool]:
    """Whether more holds each of `nodes` than the operands of `graph` and so many `lists`.

    `also_by` has a node for each further reference that does not count.
    """
    uses = Counter(map(id, chain(also_by, chain.from_iterable(map(attrgetter("operands"), graph)))))
    pairs = zip(list(map(getrefcount, nodes)), map(id, nodes))
    return [count >= UNHELD + lists + uses[key] for count, key in pairs]


def keep_young(graph_size: int, is_resized: bool = False) -> None:
    """Have Python's collector promote fewer pending nodes, unless the user has tuned it.

    They die at the next barrier, but each one that is promoted hastens a full collection. With
    PyTorch and transformers loaded, that stops the loop for a third of a second or more.
    A graph with new sizes counts as large, since it brings new instructions and types.
    """
    young, middle, old = gc.get_threshold()
    is_large = is_resized or graph_size > young
    if settings.tune_allocator and young and is_large and middle == _USUAL_MIDDLE:
        gc.set_threshold(young, 10 * middle, old)

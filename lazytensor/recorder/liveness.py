"""Dropping the nodes that need no computing."""

from __future__ import annotations

from collections import Counter
from itertools import chain
from operator import attrgetter
from sys import getrefcount

from lazytensor.ir.node import Node


def _unreferenced_count() -> int:
    """What `getrefcount` says of a local variable that is in a list; Python versions differ."""
    nodes = [object()]
    node = nodes[-1]
    return getrefcount(node)


_UNREFERENCED = _unreferenced_count()
# Likewise under `map`, of an object that only its list holds.
(UNHELD,) = map(getrefcount, [object()])


def sweep(nodes: list[Node]) -> None:
    """Drop the nodes that are computed or dead. A check stays: eager code would have raised."""
    kept: list[Node] = []
    try:
        while nodes:
            # Going backwards, dropping a node releases its operands before their turn comes.
            node = nodes[-1]
            if node.buffer is None and (
                getrefcount(node) > _UNREFERENCED or node.instruction.checked
            ):
                kept += (node,)
            # No call lies between these two lines, so an interrupt cannot lose a node.
            del nodes[-1]
    finally:
        nodes.extend(reversed(kept))


def held_outside(graph: list[Node], nodes: list[Node], lists: int = 1) -> list[bool]:
    """Whether more holds each of `nodes` than the operands of `graph` and so many `lists`."""
    uses = Counter(map(id, chain.from_iterable(map(attrgetter("operands"), graph))))
    pairs = zip(list(map(getrefcount, nodes)), map(id, nodes))
    return [count >= UNHELD + lists + uses[key] for count, key in pairs]

"""Deciding what a barrier computes, returns and donates.

Liveness is read from reference counts. A node with more references than the graph accounts
for is held by a tensor, a saved activation or another thread, whichever front end made it.
"""

from __future__ import annotations

from collections import Counter
from sys import getrefcount
from types import SimpleNamespace
from typing import Any

from lazytensor.ir.node import Node
from lazytensor.ir.program import Capture, Program


def _unreferenced_count() -> int:
    """What `getrefcount` says of a local variable that is in a list; Python versions differ."""
    nodes = [object()]
    node = nodes[-1]
    return getrefcount(node)


def _captured_counts() -> tuple[int, int]:
    """What it says of a Capture's node and of its input, beyond their uses as operands."""
    stand_in: Any = SimpleNamespace(type=None)
    capture = Capture([Node(stand_in, [Node(stand_in, (), (), None)], (), None)])
    (of_node,), (of_input,) = map(getrefcount, capture.nodes), map(getrefcount, capture.inputs)
    return of_node, of_input - 1


_UNREFERENCED = _unreferenced_count()
_UNHELD_NODE, _UNHELD_INPUT = _captured_counts()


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


def choose_outputs_and_donations(
    capture: Capture, successors: dict[int, int], guarded: bool
) -> Program:
    """Return each node that is held from outside, and donate each replaced input that is not."""
    uses = Counter(capture.wiring).get
    outputs = [
        value
        for value, references in enumerate(map(getrefcount, capture.nodes))
        # Only the traceback of an interrupt can hold the node behind several results.
        if references > _UNHELD_NODE + uses(value, 0)
        and type(capture.nodes[value].type) is not tuple
    ]
    donations = []
    if successors:
        receivers = {id(capture.nodes[value]): value for value in outputs}
        first = len(capture.nodes)
        counts = list(map(getrefcount, capture.inputs))
        for value, (node, references) in enumerate(zip(capture.inputs, counts), first):
            if references == _UNHELD_INPUT + uses(value, 0):
                receiver = receivers.pop(successors.get(id(node), 0), None)
                if receiver is not None and capture.nodes[receiver].type is node.type:
                    donations.append((value, receiver))
    ordered = tuple(dict.fromkeys([receiver for _, receiver in donations] + outputs))
    return Program(capture.instructions, capture.wiring, ordered, tuple(donations), guarded)

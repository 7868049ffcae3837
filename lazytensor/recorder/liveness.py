"""Deciding what a barrier computes, returns and donates.

Liveness is read from reference counts. A node with more references than the graph accounts
for is held by a tensor, a saved activation or another thread, whichever front end made it.
"""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from itertools import count
from sys import getrefcount
from types import SimpleNamespace
from typing import Any

from lazytensor.ir.instruction import Instruction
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
    nodes, inputs = capture.nodes, capture.inputs
    held = tuple(map(getrefcount, nodes)), tuple(map(getrefcount, inputs))
    values = dict(zip(map(id, nodes), count())) if successors else {}
    receivers = tuple(map(values.get, map(successors.get, map(id, inputs))))  # type: ignore[arg-type]
    return _program(capture.instructions, capture.wiring, *held, receivers, guarded)


# A steady loop asks the same at each step, so only the lines above run, and those in C.
@lru_cache(maxsize=8)
def _program(
    instructions: tuple[Instruction, ...],
    wiring: tuple[int, ...],
    of_nodes: tuple[int, ...],
    of_inputs: tuple[int, ...],
    receivers: tuple[int | None, ...],
    guarded: bool,
) -> Program:
    uses, program = Counter(wiring), Program(instructions, wiring)
    # Only the traceback of an interrupt can hold the node behind several results.
    outputs = {
        value: each.type
        for value, (each, references) in enumerate(zip(instructions, of_nodes))
        if references > _UNHELD_NODE + uses[value] and type(each.type) is not tuple
    }
    donors: dict[Any, int] = {}
    given = zip(count(len(instructions)), of_inputs, receivers, program.input_types())
    for value, references, receiver, input_type in given:
        if references == _UNHELD_INPUT + uses[value] and outputs.get(receiver) is input_type:  # type: ignore[arg-type]
            donors.setdefault(receiver, value)
    donations = tuple((value, receiver) for receiver, value in donors.items())
    return Program(instructions, wiring, tuple(donors | outputs), donations, guarded)

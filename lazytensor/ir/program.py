"""A graph without its data: the key of the executable cache and the input of both executors."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, count
from operator import attrgetter
from typing import Any, NamedTuple

from lazytensor.dtypes import DType
from lazytensor.errors import Origin
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.node import Node
from lazytensor.ir.sharding import Placement
from lazytensor.ir.types import TensorType

_operands_of = attrgetter("operands")
_numbers_of = attrgetter("numbers")
_instruction_of = attrgetter("instruction")


class Program(NamedTuple):
    """Values are numbered: the instructions' results in order, then the inputs."""

    instructions: tuple[Instruction, ...]
    # The operands of all instructions, end to end.
    wiring: tuple[int, ...]
    outputs: tuple[int, ...] = ()
    # (input, output) pairs: the output may take over the input's buffer. These outputs are first.
    donations: tuple[tuple[int, int], ...] = ()
    # None for a graph on one device.
    placement: Placement | None = None

    @classmethod
    def of_one(cls, instruction: Instruction) -> Program:
        picks = tuple(filter(None, instruction.projections))
        size = 1 + len(picks)
        wiring = (*range(size, size + instruction.arity), *[0] * len(picks))
        outputs = tuple(range(1, size)) or (0,)
        return cls((instruction, *picks), wiring, outputs)

    @property
    def device(self) -> str:
        return self.instructions[0].device

    @property
    def is_deterministic(self) -> bool:
        return any(each.is_deterministic for each in self.instructions)

    def steps(self) -> Iterator[tuple[Instruction, tuple[int, ...], slice]]:
        """Each instruction with its operands' numbers and its part of the runtime numbers."""
        wire = number = 0
        for instruction in self.instructions:
            wires, numbers = wire + instruction.arity, number + len(instruction.number_dtypes)
            yield instruction, self.wiring[wire:wires], slice(number, numbers)
            wire, number = wires, numbers

    def input_types(self) -> list[TensorType]:
        expected = chain.from_iterable(each.operand_types for each in self.instructions)
        types = dict(zip(self.wiring, expected))
        return [types[value] for value in sorted(types) if value >= len(self.instructions)]

    def donated_inputs(self) -> list[int]:
        return [value - len(self.instructions) for value, _ in self.donations]

    def number_dtypes(self) -> list[DType]:
        return [dtype for each in self.instructions for dtype in each.number_dtypes]

    def digest(self) -> str:
        """The same in every process that builds the same graph."""
        return hashlib.sha256(repr(tuple(self)).encode()).hexdigest()


class Recording(NamedTuple):
    """A Program with what travels outside its key, but without any buffer."""

    program: Program
    numbers: Sequence[Any]
    origins: Sequence[Origin | None]


class Capture:
    """Pending nodes, in an order fit to run, split into structure and data."""

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes = nodes
        edges = list(chain.from_iterable(map(_operands_of, nodes)))
        self.numbering = numbering = dict(zip(nodes, count()))
        self.inputs = [node for node in dict.fromkeys(edges) if node not in numbering]
        numbering.update(zip(self.inputs, count(len(nodes))))
        self.wiring = tuple(map(numbering.__getitem__, edges))
        self.instructions = tuple(map(_instruction_of, nodes))
        self.numbers: list[Any] = list(chain.from_iterable(map(_numbers_of, nodes)))

    def program(self, outputs: Iterable[Node]) -> Program:
        numbered = tuple(self.numbering[node] for node in outputs)
        return Program(self.instructions, self.wiring, numbered)


def pending_ancestry(roots: Iterable[Node], given: Iterable[Node] = ()) -> list[Node]:
    """The pending nodes from `given` to `roots`, in order. Iterative, since chains get long."""
    order: list[Node] = []
    seen = set(given)
    stack: list[tuple[Node | None, Iterator[Node]]] = [(None, iter(roots))]
    while stack:
        node, operands = stack[-1]
        for operand in operands:
            if operand.buffer is None and operand not in seen:
                seen.add(operand)
                stack.append((operand, iter(operand.operands)))
                break
        else:
            stack.pop()
            if node is not None:
                order.append(node)
    return order


def needed_among(nodes: list[Node], outputs: list[Node], given: Collection[Node]) -> list[Node]:
    """Those of `nodes` that the outputs or a check need."""
    needed, kept = set(outputs), []
    for node in reversed(nodes):
        if (node in needed or node.instruction.checked) and node not in given:
            needed.update(node.operands)
            kept.append(node)
    return kept[::-1]

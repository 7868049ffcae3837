"""A Program as a list of named values, and as text."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from lazytensor.dtypes import DType
from lazytensor.errors import Origin, describe
from lazytensor.ir.call import inlined_with_calls
from lazytensor.ir.instruction import Instruction, NumberSlot, Projection
from lazytensor.ir.op import OMITTED, Role
from lazytensor.ir.program import Program, Recording
from lazytensor.ir.sharding import Sharding
from lazytensor.ir.types import Shape, TensorType


@dataclass(frozen=True)
class GraphNode:
    """One op of a graph. With several results, `shape` and `dtype` describe the first."""

    name: str
    op: str
    types: tuple[TensorType, ...]
    operands: tuple[str, ...]
    arguments: str
    origin: Origin | None
    # The name of the Call that it is part of, if there is one.
    call: str = ""

    @property
    def shape(self) -> Shape:
        return self.types[0].shape

    @property
    def dtype(self) -> DType:
        return self.types[0].dtype

    @property
    def source(self) -> str:
        """The user's `file:line` that recorded it."""
        return describe(self.origin)

    def __str__(self) -> str:
        return f"{self.name}: {', '.join(map(str, self.types))} = {self.op}({self.arguments})"


class Listing:
    """Names the values of a Program. Result `i` of node `%3` is `%3.i`."""

    def __init__(
        self, program: Program, numbers: Sequence[Any], origins: Sequence[Origin | None]
    ) -> None:
        places = origins
        (program, _, origins), callers = inlined_with_calls(Recording(program, numbers, origins))
        calls = {
            step: f"call {number} at {os.path.basename(describe(places[step]))}"
            for number, step in enumerate(dict.fromkeys(callers.values()))
        }
        self.inputs = {f"%in{i}": each for i, each in enumerate(program.input_types())}
        self.nodes: list[GraphNode] = []
        names = [""] * len(program.instructions) + list(self.inputs)
        for value, (instruction, operands, own_numbers) in enumerate(program.steps()):
            if isinstance(instruction, Projection):
                names[value] = f"{names[operands[0]]}.{instruction.index}"
                continue
            names[value] = f"%{len(self.nodes)}"
            operand_names = tuple(names[operand] for operand in operands)
            results = instruction.type
            self.nodes.append(
                GraphNode(
                    names[value],
                    instruction.op.family,
                    tuple(filter(None, results)) if isinstance(results, tuple) else (results,),
                    operand_names,
                    _arguments(instruction, iter(operand_names), iter(numbers[own_numbers])),
                    origins[value],
                    calls.get(callers.get(value, -1), ""),
                )
            )
        self.outputs = [names[value] for value in program.outputs]
        self.donated = {names[value] for value, _ in program.donations}
        self.mesh = program.placement and program.placement.mesh
        # For the inputs and outputs that are split, how.
        self.splits: dict[str, str] = {}
        if program.placement:
            _, inputs, outputs = program.placement
            pairs = zip([*self.inputs, *self.outputs], inputs + outputs)
            self.splits = {name: f" @ {x.spec}" for name, x in pairs if x and x.is_split}

    def __str__(self) -> str:
        split = self.splits.get
        lines = [
            f"{name}: {each}{split(name, '')} = input{' (donated)' if name in self.donated else ''}"
            for name, each in self.inputs.items()
        ]
        for call, run in groupby(self.nodes, attrgetter("call")):
            body = list(map(str, run))
            lines += [f"{call} {{", *(f"  {line}" for line in body), "}"] if call else body
        lines.append(f"return {', '.join(name + split(name, '') for name in self.outputs)}".strip())
        heading = f"graph on {self.mesh}" if self.mesh else "graph"
        return heading + " {\n" + "".join(f"  {line}\n" for line in lines) + "}"


def _arguments(instruction: Instruction, operands: Iterator[str], numbers: Iterator[Any]) -> str:
    """Operands by position, the rest by name. `$` marks a number that is a runtime input."""

    def show(slot: Any) -> str:
        if isinstance(slot, TensorType):
            return next(operands)
        if isinstance(slot, NumberSlot):
            return f"${next(numbers)!r}"
        if isinstance(slot, list | tuple):
            return f"[{', '.join(map(show, slot))}]"
        if isinstance(slot, Instruction):
            return slot.op.name
        if isinstance(slot, Sharding):
            return repr(slot.spec)
        return slot.name if isinstance(slot, DType) else repr(slot)

    parts = []
    for parameter, slot in zip(instruction.op.parameters, instruction.arguments):
        if slot is None or (isinstance(slot, NumberSlot) and slot.default is not None):
            continue
        if parameter.role in (Role.ARRAY, Role.UNCAST, Role.OPERAND):
            parts.append(show(slot))
        elif parameter.default is OMITTED or slot != parameter.default:
            parts.append(f"{parameter.name}={show(slot)}")
    return ", ".join(parts)

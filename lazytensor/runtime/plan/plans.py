"""What a pass is given."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from lazytensor.ir.node import Node
from lazytensor.ir.program import Program, Recording
from lazytensor.ir.types import Shape
from lazytensor.runtime.diagnostics.events import Barrier


class Padding(NamedTuple):
    """By their positions: the shapes of the padded inputs, and the outputs that are padded."""

    input_shapes: Sequence[tuple[int, Shape]]
    outputs: Sequence[int]
    # Gives the lines for `lt.explain`.
    describe: Callable[[], Iterable[str]]


class Piece(NamedTuple):
    """A part of a Program. Values and numbers have their positions in the whole."""

    program: Program
    inputs: list[int]
    numbers: list[int]
    # None for an output that only an equal piece needs.
    outputs: list[int | None]
    # The step of the whole Program that each instruction came from.
    positions: list[int]
    # The values that no later piece reads, and that are no outputs of the whole.
    spent: list[int]


class Plan(NamedTuple):
    """How a graph is to run. The nodes are those of the Program's inputs and outputs."""

    recording: Recording
    inputs: Sequence[Node]
    outputs: Sequence[Node]
    # The positions of the inputs that are appended to, and that nothing else holds.
    spare: tuple[int, ...] = ()
    padding: Padding | None = None
    # Whether graphs like it have had other sizes.
    is_resized: bool = False
    # A key for the range of sizes that it counts with, while they lack a close bucket; and whether
    # one has been ordered.
    sizes: Hashable = None
    is_awaited: bool = False
    pieces: Sequence[Piece] = ()

    @property
    def program(self) -> Program:
        return self.recording.program


class Sighting(NamedTuple):
    """The occasion on which a graph is planned."""

    barrier: Barrier
    # An estimate of the time that it takes at its true sizes.
    seconds: float
    # Otherwise the plan is only looked up, and the graph is interpreted if that finds nothing.
    compiles: bool = False

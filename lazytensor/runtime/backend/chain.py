"""The pieces of a Program, behind the interface of one executable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import add
from typing import Any

import numpy as np

from lazytensor.fallback.namespace import CheckFailed
from lazytensor.ir.checks import Check
from lazytensor.ir.node import picker
from lazytensor.ir.padding import corner, padded_on_host
from lazytensor.ir.program import Program
from lazytensor.lowering import platforms
from lazytensor.lowering.executable import Executable
from lazytensor.metrics import tally
from lazytensor.runtime import interrupts
from lazytensor.runtime.backend import interpreter
from lazytensor.runtime.plan.plans import Piece


class ExactPiece:
    """An op that has no rule for padding. It is interpreted at its true sizes."""

    need = 0

    def __init__(self, program: Program) -> None:
        self.program, self.first_device = program, platforms.present()[program.device]

    def blocks(self) -> list[int]:
        return []

    def hlo(self) -> str:
        return ""

    def launch(
        self, inputs: Sequence[Any], numbers: Sequence[Any], into: list[Any]
    ) -> Check | None:
        program, (true, *own) = self.program, numbers
        padded = program.instructions[0]
        given = (inputs[wire - len(program.instructions)] for wire in program.wiring[: true.arity])
        operands = [np.asarray(x)[corner(kind.shape)] for x, kind in zip(given, true.operand_types)]
        run = interpreter.run_on_host if interpreter.is_host(true.device) else interpreter.run_alone
        try:
            found, failed = run(true, operands, own), None
            found = found if type(found) is tuple else (found,)
        except CheckFailed as failure:
            found = [x and np.zeros(x.shape, x.dtype.numpy) for x in padded.type]
            failed = failure.at(0)
        picks = (program.instructions[each] for each in program.outputs)
        arrays = [padded_on_host(found[x.index], x.type.shape) for x in picks]  # type: ignore[attr-defined]
        into.append([platforms.put(each, true.device) for each in arrays])
        tally["exact_pieces"] += 1
        return failed


class Chain:
    def __init__(
        self, program: Program, pieces: Sequence[Piece], built: Sequence[Executable | ExactPiece]
    ) -> None:
        self.program, self.first_device = program, built[0].first_device
        self.need, self.fresh = peak(program, pieces, [each.need for each in built])
        self.donated = program.donated_inputs()
        self._pieces, self._built = pieces, built
        # The values have one more place at the end, for results that nobody wants.
        self._links = [
            (
                picker(x.inputs),
                picker(x.numbers),
                [-1 if i is None else i for i in x.outputs],
                x.spent,
                x.positions,
            )
            for x in pieces
        ]

    def blocks(self) -> list[int]:
        """What is allocated at once where the need is greatest."""
        held = _held(self.program, self._pieces)
        return max(([*x, *each.blocks()] for x, each in zip(held, self._built)), key=sum)

    def hlo(self) -> str:
        return "\n".join(each.hlo() for each in dict.fromkeys(self._built))

    @interrupts.shielded
    def launch(
        self, inputs: Sequence[Any], numbers: Sequence[Any], into: list[Any]
    ) -> Check | None:
        """Ctrl-C waits, since the first pieces may have taken their inputs' buffers."""
        interrupts.install()
        values = [*[None] * len(self.program.instructions), *inputs, None]
        launched: list[list[Any]] = []
        first_failed = None
        for executable, (operands, own, outputs, spent, positions) in zip(self._built, self._links):
            failed = executable.launch(operands(values), own(numbers), launched)
            if failed and not first_failed:
                first_failed = failed._replace(step=positions[failed.step])
            for place, buffer in zip(outputs, launched.pop()):
                values[place] = buffer
            for place in spent:
                values[place] = None
        into.append([values[place] for place in self.program.outputs])
        tally["pieces"] += len(self._built)
        return first_failed


def peak(program: Program, pieces: Sequence[Piece], needs: list[int]) -> tuple[int, int]:
    """The most bytes held beyond the inputs, given each piece's need; and those left at the end."""
    *held, left = map(sum, _held(program, pieces))
    return max(map(add, held, needs)), left


def _held(program: Program, pieces: Sequence[Piece]) -> Iterator[list[int]]:
    """The sizes of the new values that are alive before each piece, and at the end."""
    sizes: dict[int, int] = {}
    yield []
    for piece in pieces:
        new = (x for x in piece.outputs[len(piece.program.donations) :] if x is not None)
        sizes |= {value: program.instructions[value].type.nbytes for value in new}
        for value in piece.spent:
            sizes.pop(value, None)
        yield list(sizes.values())

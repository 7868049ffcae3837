"""The pieces of a Program, behind the interface of one executable."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lazytensor.ir.checks import Check
from lazytensor.ir.node import picker
from lazytensor.ir.program import Program
from lazytensor.lowering.executable import Executable
from lazytensor.metrics import tally
from lazytensor.runtime.faults import interrupts
from lazytensor.runtime.pieces.cutting import Piece


class Chain:
    def __init__(self, program: Program, pieces: list[Piece], built: list[Executable]) -> None:
        self.program, self.first_device = program, built[0].first_device
        self._checked = [(x.positions, y) for x, y in zip(pieces, built) if y.checks]
        self.need, self.fresh = peak(program, pieces, [each.need for each in built])
        self._built = built
        # The values have one more place at the end, for results that nobody wants.
        self._links = [
            (
                picker(x.inputs),
                picker(x.numbers),
                [-1 if i is None else i for i in x.outputs],
                x.spent,
            )
            for x in pieces
        ]

    @property
    def checks(self) -> list[list[Check]]:
        """Not to be cached: a piece that runs at its true sizes has those of its last launch."""
        return [
            [check._replace(step=positions[check.step]) for check in group]
            for positions, executable in self._checked
            for group in executable.checks
        ]

    def hlo(self) -> str:
        return "\n".join(each.hlo() for each in dict.fromkeys(self._built))

    @interrupts.shielded
    def launch(
        self, inputs: Sequence[Any], numbers: Sequence[Any], error_word: Any, into: list[Any]
    ) -> None:
        """Ctrl-C waits, since the first pieces may have taken their inputs' buffers."""
        interrupts.install()
        values = [*[None] * len(self.program.instructions), *inputs, None]
        launched: list[list[Any]] = []
        for executable, (operands, own, outputs, spent) in zip(self._built, self._links):
            executable.launch(operands(values), own(numbers), error_word, launched)
            if executable.program.guarded:
                error_word = launched[0][-1]
            for place, buffer in zip(outputs, launched.pop()):
                values[place] = buffer
            for place in spent:
                values[place] = None
        results = [values[place] for place in self.program.outputs]
        into.append(results + [error_word] * self.program.guarded)
        tally["pieces"] += len(self._built)


def peak(program: Program, pieces: list[Piece], needs: list[int]) -> tuple[int, int]:
    """The most bytes held beyond the inputs, given each piece's need; and those left at the end."""
    sizes: dict[int, int] = {}
    held = most = 0
    for piece, need in zip(pieces, needs):
        most = max(most, held + need)
        for value in piece.outputs[len(piece.program.donations) :]:
            if value is not None:
                sizes[value] = program.instructions[value].type.nbytes
                held += sizes[value]
        held -= sum(sizes.get(value, 0) for value in piece.spent)
    return most, held

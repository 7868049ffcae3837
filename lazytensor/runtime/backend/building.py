"""Making a Program runnable, whole or in pieces."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lazytensor.ir.program import Program
from lazytensor.ir.sharding import Placement, Sharding
from lazytensor.lowering.executable import Executable
from lazytensor.runtime.backend import executables
from lazytensor.runtime.backend.chain import Chain, ExactPiece
from lazytensor.runtime.backend.executables import Runnable
from lazytensor.runtime.plan.plans import Piece

_SLOWEST_FIRST = "compile", "disk_hit", "cache_hit"


def build(program: Program, pieces: Sequence[Piece] = ()) -> tuple[str, Runnable]:
    """Also says how, as an Event's kind. `program` has no Calls."""
    return _chained(program, pieces) if pieces else executables.load_or_compile(program)


def find_or_build(program: Program, pieces: Sequence[Piece] = ()) -> Runnable:
    """On the calling thread, and outside the budget."""
    if found := executables.find(program):
        return found
    with executables.waiting():
        return executables.cached.keep(program, build(program, pieces)[1])


def _chained(whole: Program, pieces: Sequence[Piece]) -> tuple[str, Runnable]:
    kinds, built = {"cache_hit"}, list[Executable | ExactPiece]()

    def shared(program: Program) -> Executable:
        if not (executable := executables.of_pieces.get(program)):
            kind, executable = executables.load_or_compile(program)
            kinds.add(kind)
        return executables.of_pieces.setdefault(program, executable)

    shardings: dict[int | None, Any] = {}
    if whole.placement:
        shardings.update(enumerate(whole.placement.inputs, len(whole.instructions)))
    for program, inputs, _, outputs, *_ in pieces:
        if program.instructions[0].runs_apart:
            built.append(ExactPiece(program))
        elif not program.placement:
            built.append(shared(program))
        else:
            # A piece takes its inputs as XLA has chosen to lay them out in the pieces before it.
            mesh, _, wished = program.placement
            given = tuple(shardings[x] for x in inputs)
            executable = shared(program._replace(placement=Placement(mesh, given, wished)))
            if None in (chosen := executable.output_shardings()):
                # No spec names its choice, so that output is to be whole on each device.
                ranks = (program.instructions[x].type.ndim for x in program.outputs)
                chosen = [x or Sharding.replicated(mesh, rank) for x, rank in zip(chosen, ranks)]
                executable = shared(program._replace(placement=Placement(mesh, given, (*chosen,))))
            shardings.update(zip(outputs, chosen))
            built.append(executable)
    return min(kinds, key=_SLOWEST_FIRST.index), Chain(whole, pieces, built)

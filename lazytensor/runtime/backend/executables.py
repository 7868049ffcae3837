"""The caches of executables in memory, and what fills them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol
from weakref import WeakValueDictionary

from lazytensor.config import settings
from lazytensor.ir.call import flat
from lazytensor.ir.checks import Check
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.program import Program
from lazytensor.lowering.executable import Executable
from lazytensor.lru import Lru
from lazytensor.metrics import tally, timed
from lazytensor.runtime.backend import disk
from lazytensor.runtime.hosts import agreement
from lazytensor.runtime.shared import graph_cache


class Runnable(Protocol):
    """An Executable, or a Chain of them."""

    program: Program
    # The bytes that a launch takes on each device, beyond its inputs; and those that it keeps.
    need: int
    fresh: int
    # The positions of the inputs that it takes the memory of.
    donated: list[int]

    @property
    def first_device(self) -> Any: ...

    def blocks(self) -> list[int]: ...

    def hlo(self) -> str: ...

    def launch(
        self, inputs: Sequence[Any], numbers: Sequence[Any], into: list[Any]
    ) -> Check | None: ...


cached = graph_cache(Lru[Program, Runnable](lambda: settings.max_executables))
# One interpreted graph brings hundreds of small executables, which must not push out a step.
_single_ops = graph_cache(Lru[Program, Executable](lambda: 8 * settings.max_executables))
# The executable of a piece lasts as long as a chain has it.
of_pieces = graph_cache(WeakValueDictionary[Program, Executable]())


def find(program: Program) -> Runnable | None:
    if found := cached.use(program):
        tally["cache_hits"] += 1
    return found


def for_one(instruction: Instruction) -> Executable:
    if found := _single_ops.use(program := Program.of_one(instruction)):
        tally["cache_hits"] += 1
        return found
    with waiting():
        return _single_ops.keep(program, load_or_compile(flat(program))[1])


def has_one(instruction: Instruction) -> bool:
    return Program.of_one(instruction) in _single_ops


@contextmanager
def waiting() -> Iterator[None]:
    """Around a compile that holds the job up."""
    with timed("compiling"), agreement.compiling():
        yield


def load_or_compile(program: Program) -> tuple[str, Executable]:
    """Also says which, as an Event's kind."""
    if loaded := disk.load(program):
        kind, executable = "disk_hit", loaded
    else:
        kind, executable = "compile", Executable.compile(program)
        disk.store(executable)
    tally[f"{kind}s"] += 1
    return kind, executable

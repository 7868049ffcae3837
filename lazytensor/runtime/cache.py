"""The bounded cache of executables."""

from __future__ import annotations

from collections import OrderedDict
from time import perf_counter

from lazytensor.config import settings
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.program import Program
from lazytensor.lowering.executable import Executable
from lazytensor.metrics import seconds, tally
from lazytensor.runtime import disk_cache

_Pool = OrderedDict[Program, Executable]

_executables: _Pool = OrderedDict()
# One interpreted graph brings hundreds of these, which must not push out a training step.
_single_ops: _Pool = OrderedDict()
# They are small, so this many times as many are kept.
_SINGLE_OPS_FACTOR = 8


def peek(program: Program) -> Executable | None:
    """Like `find`, but it does not count as a use."""
    return _executables.get(program)


def find(program: Program, pool: _Pool = _executables) -> Executable | None:
    executable = pool.get(program)
    if executable is not None:
        # By its own Program, which compares at once.
        pool.move_to_end(executable.program)
        tally["cache_hits"] += 1
    return executable


def build(program: Program, pool: _Pool = _executables) -> tuple[str, Executable]:
    """Load it from disk or compile it. Also says which, as "disk_hit" or "compile"."""
    start = perf_counter()
    try:
        if executable := disk_cache.load(program):
            kind = "disk_hit"
        else:
            kind, executable = "compile", Executable.compile(program)
            disk_cache.store(executable)
    finally:
        seconds["compiling"] += perf_counter() - start
    tally[f"{kind}s"] += 1
    pool[program] = executable
    limit = settings.max_executables * (_SINGLE_OPS_FACTOR if pool is _single_ops else 1)
    while len(pool) > limit:
        pool.popitem(last=False)
    return kind, executable


def find_or_build(program: Program) -> tuple[str, Executable]:
    found = find(program)
    return ("cache_hit", found) if found else build(program)


def for_one(instruction: Instruction) -> Executable:
    program = Program.of_one(instruction)
    return find(program, _single_ops) or build(program, _single_ops)[1]


def clear() -> None:
    _executables.clear()
    _single_ops.clear()

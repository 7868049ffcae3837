"""The bounded cache of executables."""

from __future__ import annotations

from collections import OrderedDict

from lazytensor.config import settings
from lazytensor.ir.call import flat
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.program import Program
from lazytensor.lowering.executable import Executable
from lazytensor.metrics import tally, timed
from lazytensor.runtime.cache import disk
from lazytensor.runtime.context import process
from lazytensor.runtime.spmd import agreement

_Pool = OrderedDict[Program, Executable]

# Executables of one op are small, so this many times as many are kept.
_SINGLE_OPS_FACTOR = 8


def peek(program: Program) -> Executable | None:
    """Like `find`, but it does not count as a use."""
    return process.executables.get(program)


def find(program: Program, pool: _Pool = process.executables) -> Executable | None:
    executable = pool.get(program)
    if executable is not None:
        pool.move_to_end(program)
        tally["cache_hits"] += 1
    return executable


def build(program: Program, pool: _Pool = process.executables) -> tuple[str, Executable]:
    """Load it from disk or compile it. Also says which, as "disk_hit" or "compile".

    Programs that differ only in what stands inside Calls share their code: that is a "cache_hit".
    """
    if (whole := flat(program)) is not program:
        found = find(whole, pool)
        kind, executable = ("cache_hit", found) if found else build(whole, pool)
        pool[program] = executable
        return kind, executable
    with timed("compiling"), agreement.compiling():
        if loaded := disk.load(program):
            kind, executable = "disk_hit", loaded
        else:
            kind, executable = "compile", Executable.compile(program)
            disk.store(executable)
    tally[f"{kind}s"] += 1
    pool[program] = executable
    limit = settings.max_executables * (_SINGLE_OPS_FACTOR if pool is process.single_ops else 1)
    while len(pool) > limit:
        pool.popitem(last=False)
    return kind, executable


def find_or_build(program: Program) -> tuple[str, Executable]:
    found = find(program)
    return ("cache_hit", found) if found else build(program)


def for_one(instruction: Instruction) -> Executable:
    program = Program.of_one(instruction)
    return find(program, process.single_ops) or build(program, process.single_ops)[1]

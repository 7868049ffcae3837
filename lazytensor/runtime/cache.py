"""The bounded cache of executables."""

from __future__ import annotations

from collections import OrderedDict
from time import perf_counter

from lazytensor.config import settings
from lazytensor.ir.program import Program
from lazytensor.lowering.executable import Executable
from lazytensor.metrics import seconds, tally
from lazytensor.runtime import disk_cache

_executables: OrderedDict[Program, Executable] = OrderedDict()


def peek(program: Program) -> Executable | None:
    """Like `find`, but it does not count as a use."""
    return _executables.get(program)


def find(program: Program) -> Executable | None:
    executable = _executables.get(program)
    if executable is not None:
        # By its own Program, which compares at once.
        _executables.move_to_end(executable.program)
        tally["cache_hits"] += 1
    return executable


def build(program: Program) -> tuple[str, Executable]:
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
    _executables[program] = executable
    while len(_executables) > settings.max_executables:
        _executables.popitem(last=False)
    return kind, executable


def find_or_build(program: Program) -> tuple[str, Executable]:
    found = find(program)
    return ("cache_hit", found) if found else build(program)


def obtain(program: Program) -> Executable:
    return find_or_build(program)[1]


def clear() -> None:
    _executables.clear()

"""Estimates in seconds. They go by counts and sizes, never by a clock, so that runs repeat.

Running is estimated low and compiling high, so an executable is ready before it is due.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from operator import attrgetter

from lazytensor.ir.op import Trait
from lazytensor.ir.program import Program

_OF_A_BARRIER, _OF_RECORDING_AN_OP = 1e-4, 1e-5
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# In units of `Instruction.work`.
_CPU_SPEED, _ACCELERATOR_SPEED = 1e10 * CORES, 2e12
_OF_AN_EXECUTABLE, _OF_A_KERNEL, _OF_AN_OP, _OF_A_LOOP = 0.05, 0.012, 0.002, 0.5
# A longer Program is most likely compiled in pieces, which repeat.
_LONGEST_WHOLE = 1000

_work_of = attrgetter("work")


def to_compute(program: Program) -> float:
    speed = _CPU_SPEED if program.device.startswith("cpu") else _ACCELERATOR_SPEED
    return sum(map(_work_of, program.instructions)) / speed


def to_run(program: Program) -> float:
    """For the host and the device together."""
    return _OF_A_BARRIER + _OF_RECORDING_AN_OP * len(program.instructions) + to_compute(program)


def to_compile(programs: Iterable[Program]) -> float:
    return sum(_to_compile(each, len(each.instructions)) for each in set(programs))


def to_compile_roughly(program: Program) -> float:
    """Before it is known how the Program would be cut."""
    return _to_compile(program, min(len(program.instructions), _LONGEST_WHOLE))


def _to_compile(program: Program, length: int) -> float:
    distinct = [x for x in set(program.instructions) if Trait.VIEWS not in x.op.traits]
    # An update of many parameters has a kernel for each shape.
    kernels = sum(len(set(x.type)) if type(x.type) is tuple else 1 for x in distinct)
    loops = sum(Trait.STEPS in x.op.traits for x in distinct)
    return _OF_AN_EXECUTABLE + _OF_A_KERNEL * kernels + _OF_A_LOOP * loops + _OF_AN_OP * length

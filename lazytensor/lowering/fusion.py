"""Where XLA's CPU backend must stop fusing.

It copies a chain of cheap ops into each of its readers, without limit. In a recurrence that makes
compile time quadratic or exponential, so a chain that has grown long is computed once and stored.
So are the values of a write in place.
"""

from __future__ import annotations

from collections import Counter

from jax import lax

from lazytensor.ir.op import Array, Trait
from lazytensor.ir.program import Program

# How many ops a value may stand for, if several ops read it and if one does.
_SHARED_CHAIN, _OWN_CHAIN = 6, 128


def cuts(program: Program) -> set[int]:
    """The values to store."""
    readers = Counter(program.wiring)
    # An output is stored anyway, and the loops that read it are then alike, so they compile once.
    found = {value for value in program.outputs if readers[value]}
    lengths: Counter[int] = Counter()
    for value, (instruction, operands, _) in enumerate(program.steps()):
        if Trait.FUSES in instruction.op.traits and value not in found:
            length = 1 + sum(lengths[each] for each in operands)
            limit = _SHARED_CHAIN if readers[value] > 1 else _OWN_CHAIN
            if length > limit and Trait.BROADCASTS not in instruction.op.traits:
                found.add(value)
            else:
                lengths[value] = length
    return found


def apart(update: Array) -> Array:
    """`update`, complete before it is written in place, as it may be computed from its target.

    Followed by a reshape, XLA fuses the two and reads what it has overwritten (openxla/xla#49176).
    """
    return lax.optimization_barrier(update)

"""The passes, in their order. To add one, write a function of this type and list it here."""

from __future__ import annotations

from collections.abc import Callable

from lazytensor.runtime.plan.bounded import bounding
from lazytensor.runtime.plan.pieces import cutting, overlap
from lazytensor.runtime.plan.plans import Plan, Sighting

# It returns a new plan, the same one if it has nothing to do, or the reason why it declines. The
# Program has no Calls. A pass that rewrites it is asked in each step, so it keeps its answers.
# Before a compile the passes run again, with `sighting.compiles` set.
Pass = Callable[[Plan, Sighting], Plan | str]

PASSES: list[Pass] = [
    bounding.bound_sizes,
    cutting.cut_at_repeats,
    overlap.cut_after_the_loss,
]

"""Cutting a large step after its loss, so that the host and the device work at once.

All results of an execution become ready together. With the loss in one of its own, `loss.item()`
returns while the backward pass still runs, and the host goes on to record the next step. The cut
does not wait to see whether the loop reads: its first step would then round otherwise.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate

from lazytensor.ir.op import Trait
from lazytensor.lowering import platforms
from lazytensor.runtime.plan.pieces.cutting import Crossing, bounds_of, pieces_between
from lazytensor.runtime.plan.pieces.steps import Step, steps_of
from lazytensor.runtime.plan.plans import Plan, Sighting

# A step whose results have fewer bytes ends before a second launch has paid for itself.
LARGE = 64 << 20
# The least share of the work that must come after the loss.
_AFTER = 0.4
# An execution cannot reuse its inputs' memory, so a backward pass in one would hold all activations
# to its end, and the peak would grow by up to a third. In this many parts it does not grow.
_PARTS = 3
_NEARBY = 16


def cut_after_the_loss(plan: Plan, sighting: Sighting) -> Plan | str:
    """In a Program that is in pieces already, the loss is ready early as it is."""
    program = plan.program
    if not (sighting.compiles and sighting.barrier.repeats) or plan.pieces:
        return plan
    steps = steps_of(program)
    if sum(map(_bytes, steps)) < LARGE or any(step.instruction.checked for step in steps):
        return plan
    is_on_cpu = platforms.platform_of(program.device) == "cpu"
    if is_on_cpu and any(step.instruction.op.multiplier == "conv" for step in steps):
        return "not cut after its loss, since on a CPU that slows convolutions by a tenth"
    layers = bounds_of(steps, worth=0)
    done, outputs = list(accumulate(map(_bytes, steps))), set(program.outputs)
    ends = [
        position + 1
        for position, step in enumerate(steps)
        if done[-1] - done[position] >= _AFTER * done[-1]
        for value, kind in zip(step.results, step.types)
        if value in outputs and kind and kind.size == 1 and kind.dtype.is_inexact
    ]
    if not ends:
        return plan
    # Equal layers are cut alike, since they then share an executable.
    if sum(ends[-1] < bound < len(steps) for bound in layers) >= _PARTS:
        bounds = sorted({ends[-1], *layers})
        return plan._replace(pieces=pieces_between(program, steps, bounds, to_be_equal=True))
    bounds = sorted({0, ends[-1], *_later_cuts(steps, done, ends[-1]), len(steps)})
    return plan._replace(pieces=pieces_between(program, steps, bounds))


def _later_cuts(steps: list[Step], done: list[int], start: int) -> Iterator[int]:
    """Near even shares of the work after `start`, where the fewest bytes cross."""
    crossing, share = Crossing(steps), (done[-1] - done[start]) / (_PARTS + 0.5)
    for part in range(1, _PARTS):
        first, last = (bisect(done, done[start] + (part + x) * share) for x in (-0.25, 0.25))
        yield min(range(first, last + 1), key=lambda position: crossing(position, _NEARBY))


def _bytes(step: Step) -> int:
    is_view = Trait.VIEWS in step.instruction.op.traits
    return 0 if is_view else sum(each.nbytes for each in step.types if each)

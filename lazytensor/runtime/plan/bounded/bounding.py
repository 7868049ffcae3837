"""Deciding whether a Program runs on bounded sizes, and remembering how."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from lazytensor.config import settings
from lazytensor.errors import describe, user_origin
from lazytensor.ir.node import Node, picker
from lazytensor.ir.op import Trait
from lazytensor.ir.padding import Padded
from lazytensor.ir.program import Program, Recording
from lazytensor.ir.types import Shape
from lazytensor.lru import Lru
from lazytensor.runtime.plan import budget, costs
from lazytensor.runtime.plan.bounded.families import (
    Bounds,
    Bucket,
    Family,
    beyond_the_bound,
    sizes_in,
)
from lazytensor.runtime.plan.bounded.translation import Bounded, Translation
from lazytensor.runtime.plan.plans import Padding, Plan, Sighting
from lazytensor.runtime.shared import graph_cache

# Two sizes are common, as with a short last batch, and each is best compiled for itself.
_SIGHTINGS = 3
# Past this many Programs for the same bounds, something other than a size keeps changing.
_VARIANTS = 4
# With more of its ops apart than this, little would be left to compile.
_MOST_APART = 0.25
# Of a graph's own time: a bucket within the first is close enough, and one past the second is
# slower than running uncompiled.
_CLOSE, _LOOSE = 1.3, 2.5
_SCALES_TOGETHER = 3
_form_of = attrgetter("form")


class _Padded(NamedTuple):
    """A Program's form in a bucket, and the numbers and tables that stand for its true sizes."""

    bucket: Bucket
    bounded: Bounded
    sizes: list[Any]
    tables: list[Node]


@dataclass(slots=True)
class _Member:
    """One Program of a family."""

    family: Family
    sizes: np.ndarray
    # Its form in the bucket that it last ran in, and in the one that was chosen for it.
    last: _Padded | None = None
    own: _Padded | None = None


families = graph_cache(Lru[Hashable, Family](128))
members = graph_cache(Lru[Hashable, _Member](1024))


def bound_sizes(plan: Plan, sighting: Sighting) -> Plan | str:
    """Pad the sizes that change, so that one executable serves a range of them."""
    barrier, key = sighting.barrier, (plan.program, plan.spare)
    if settings.mode != "auto" or settings.op_by_op or barrier.is_setup or barrier.follows_fault:
        return plan
    if not settings.bound_sizes:
        return "not bounded, since bound_sizes is off"
    member = members.use(key) or members.keep(key, _joined(plan, barrier.repeats))
    family = member.family
    if not (family.grows or len(family.sightings) >= _SIGHTINGS):
        return plan._replace(is_resized=len(family.sightings) > 1)
    scale = round(math.log(sighting.seconds, _CLOSE))
    sizes = id(family), family.variables.small(member.sizes), scale
    if member.own and (sighting.compiles or budget.is_due(member.own.bucket.fingerprint)):
        return _padded(plan, family, member.own)
    if reason := family.refusals.get(sizes):
        return f"not bounded, since {reason}"
    if sighting.compiles:
        if isinstance(own := _translate(plan, member, barrier.repeats), str):
            family.refusals[sizes] = own
            return f"not bounded, since {own}"
        family.add(own.bucket)
        member.own = own
        return _padded(plan, family, own)
    found = _in_a_bucket(plan, sighting, member)
    # Any bucket will do for sizes that have none, so more of them count together.
    wider = (*sizes[:2], scale // _SCALES_TOGETHER, None)
    return found._replace(is_resized=True, sizes=sizes if found.padding else wider)


def _in_a_bucket(plan: Plan, sighting: Sighting, member: _Member) -> Plan:
    """Padded for the cheapest bucket that is due, unless it is better off uncompiled."""
    holding = member.family.holding(member.sizes)
    if member.own or (holding and holding[0].seconds <= _CLOSE * sighting.seconds):
        plan = plan._replace(is_awaited=True)
    due = [x for x in holding if budget.is_due(x.fingerprint)]
    # To pad the inputs anew costs more than a closer bucket would save.
    held = _held_bounds(plan, member).items() if due else None
    if bucket := next((each for each in due if held and held <= set(each.bounds)), None):
        plan = plan._replace(is_awaited=True)
    elif due and due[0].seconds <= _LOOSE * sighting.seconds:
        bucket = due[0]
    else:
        return plan
    if not (member.last and member.last.bucket is bucket):
        found = _translate(plan, member, sighting.barrier.repeats, bucket)
        if isinstance(found, str):
            return plan._replace(is_awaited=False)
        member.last = found
    return _padded(plan, member.family, member.last)


def _held_bounds(plan: Plan, member: _Member) -> dict[int, int]:
    """For each variable, the bound that an earlier graph has padded an input to."""
    variables, found = member.family.variables, dict[int, int]()
    starts = variables.starts[len(plan.program.instructions) :]
    padded = {x.type: (x, i) for x, i in zip(plan.inputs, starts) if type(x.buffer) is Padded}
    for node, start in padded.values():
        for entry, (size, bound) in enumerate(zip(node.shape, _held_shape(node)), start):
            if bound > size and variables.by_entry[entry]:
                leader = variables.leader(entry)
                found[leader] = bound - beyond_the_bound(size - int(member.sizes[leader]))
    return found


def _padded(plan: Plan, family: Family, padded: _Padded) -> Plan:
    _, bounded, sizes, tables = padded
    _, numbers, origins = plan.recording
    numbers, origins = picker(bounded.numbers)([*numbers, *sizes]), picker(bounded.steps)(origins)
    lines = partial(_described, family, bounded, plan.recording)
    return Plan(
        Recording(bounded.program, numbers, origins),
        picker(bounded.inputs)([*plan.inputs, *tables]),
        picker(bounded.outputs)(plan.outputs),
        padding=Padding(bounded.input_shapes, bounded.padded_outputs, lines),
        is_resized=True,
        is_awaited=plan.is_awaited,
    )


def _joined(plan: Plan, is_step: bool) -> _Member:
    program, types = plan.program, [node.type for node in plan.inputs]
    # The function stands for the place, since offsets in it move when Python specialises its code.
    forms = tuple(map(_form_of, program.instructions))
    # Layers with other kernels are no sizes of one another, though they may end at the same line.
    convolutions = (x for x in program.instructions if x.op.multiplier == "conv")
    kernels = tuple(x.arguments[x.op.positions["weight"]] for x in convolutions)
    name = id(user_origin()[0]), hash((forms, kernels, program.wiring, program.placement))
    if (family := families.pop(name, None)) is None:
        family = Family(program, types)
        if not is_step:
            _guess(family, program, plan.inputs)
    family.note(program, sizes := sizes_in(program, types))
    varying = compress(program.instructions, family.variables.varies)
    # Parameters of other sizes are those of another model.
    if any(Trait.ITEMWISE in each.op.traits for each in set(varying)):
        family = Family(program, types)
        family.note(program, sizes)
    # Only now, so that a family is forgotten if an interrupt left it half changed.
    return _Member(families.keep(name, family), sizes)


def _translate(
    plan: Plan, member: _Member, is_step: bool, bucket: Bucket | None = None
) -> _Padded | str:
    """The Program's padded form, or why it has none."""
    family, program, types = member.family, plan.program, [node.type for node in plan.inputs]
    bounds = Bounds(family, program, member.sizes, is_step, bucket, _held_bounds(plan, member))
    translation = Translation(program, types, family.variables, bounds)
    bounded, choice = translation.finished(plan.spare), tuple(bounds.chosen.items())
    if bounded not in family.programs:
        family.variants[choice] += 1
        if not choice:
            return "the sizes that vary are 0 or 1"
        if len(bounded.unbounded) > _MOST_APART * len(program.instructions):
            return "too many of its ops need their true sizes"
        if family.variants[choice] > _VARIANTS:
            return "something other than a size keeps changing"
        if program.placement and (reason := _unfit_for_a_mesh(bounded, plan, translation.tables)):
            return reason
    bounded = family.programs.setdefault(bounded, bounded)
    small, padded = family.variables.small(member.sizes), bounded.program
    bucket = bucket or Bucket(choice, small, hash(padded), costs.to_run(padded))
    return _Padded(bucket, bounded, translation.sizes, translation.tables)


def _unfit_for_a_mesh(bounded: Bounded, plan: Plan, tables: list[Node]) -> str | None:
    """Each device pads its own part of a value, and the host has no value whole."""
    program, placement = bounded.program, bounded.program.placement
    assert placement
    for step, why in bounded.unbounded:
        return f"it is on a mesh, and {_op_at(plan.recording, step)} needs its true sizes: {why}"
    nodes = *picker(bounded.inputs)([*plan.inputs, *tables]), *picker(bounded.outputs)(plan.outputs)
    types = *program.input_types(), *(program.instructions[x].type for x in program.outputs)
    for node, padded, sharding in zip(nodes, types, placement.inputs + placement.outputs):
        axes = zip(node.shape, padded.shape, sharding.spec if sharding else ())
        if any(split and size != bound for size, bound, split in axes):
            return "a dimension that is split over the mesh varies"
    return None


def _guess(family: Family, program: Program, inputs: Sequence[Node]) -> None:
    """A model's graph that appends a token to one of its inputs will come back with that longer."""
    if not any(each.op.multiplier for each in program.instructions):
        return
    sizes = set()
    for value, (instruction, operands, _) in enumerate(program.steps()):
        if Trait.JOINS in instruction.op.traits and operands[0] >= len(program.instructions):
            old, new = instruction.operand_types[0], instruction.type
            is_longer = old.ndim == 2 and new.shape == (old.shape[0], old.shape[1] + 1)
            if is_longer and not new.dtype.is_inexact and value in program.outputs:
                sizes |= {old.shape[1], new.shape[1]}
    if sizes:
        axes = [(x, *pair) for x in inputs for pair in zip(x.shape, _held_shape(x))]
        sizes |= {size for _, size, held in axes if size != held}
        # The sizes of a weight may be equal by chance.
        family.grows = True
        family.variables.guess(
            program, sizes, [a != b or not x.dtype.is_inexact for x, a, b in axes]
        )


def _held_shape(node: Node) -> Shape:
    return node.buffer.array.shape if type(node.buffer) is Padded else node.shape


def _op_at(recording: Recording, step: int) -> str:
    return (
        f"{recording.program.instructions[step].op.family} at {describe(recording.origins[step])}"
    )


def _described(family: Family, bounded: Bounded, source: Recording) -> Iterator[str]:
    """For `lt.explain`, which shows only the first few."""
    reasons = {_op_at(source, step): reason for step, reason in bounded.unbounded}
    yield from (f"{op} runs apart, at its true sizes: {why}" for op, why in reasons.items())
    for leader, buckets in family.bounds.items():
        value, axis = family.variables.named(leader)
        position = value - len(source.program.instructions)
        owner = _op_at(source, value) if position < 0 else f"input {position}"
        low, high = family.lowest[leader], family.highest[leader]
        listed = ", ".join(map(str, sorted(buckets)))
        yield f"dimension {axis} of {owner} varies, from {low} to {high}; its buckets are {listed}"

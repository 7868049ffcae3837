"""Cutting a Program where it repeats. It goes by sizes alone, so that runs repeat bit for bit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache
from itertools import count, pairwise

from lazytensor.ir.control import recompute
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.op import Trait
from lazytensor.ir.program import Program
from lazytensor.ir.sharding import Placement, Sharding
from lazytensor.runtime.plan.pieces.repeats import Repeats
from lazytensor.runtime.plan.pieces.steps import Step, arranged, steps_of, wished_shardings
from lazytensor.runtime.plan.plans import Piece, Plan, Sighting

# In the weight of steps: the least that is worth a launch, and that cutting must save in all.
LIGHTEST, WORTH_CUTTING = 48, 1500
# Pieces this many times heavier cost a step nothing, so they need save only as many times less.
_HEAVY = 4
_LONGEST_VIEW = 4


def cut_at_repeats(plan: Plan, sighting: Sighting) -> Plan | str:
    if not sighting.compiles:
        return plan
    pieces = cut(plan.program)
    if not pieces and len(plan.program.instructions) >= WORTH_CUTTING:
        return "compiled whole, since too little of it repeats"
    return plan._replace(pieces=pieces)


class _Draft:
    """One piece, before it is known what later ones need from it."""

    def __init__(self, steps: list[Step], makers: dict[int | None, Step], recent: set[int]) -> None:
        self._makers, self._recent = makers, recent
        self.instructions: list[Instruction] = []
        self.positions: list[int] = []
        self.numbers: list[int] = []
        # Until the instructions have been counted, input `i` is `~i`.
        self._wires: list[int] = []
        self.inputs: dict[int, int] = {}
        self._places: dict[int | None, int] = {}
        for step in steps:
            self._add(step, _LONGEST_VIEW * step.instruction.runs_apart)
        self.made = {x: self._places[x] for step in steps for x in step.results if x is not None}
        self.wiring = tuple(map(self.final, self._wires))

    def final(self, wire: int) -> int:
        return wire if wire >= 0 else len(self.instructions) + ~wire

    def _add(self, step: Step, depth: int) -> None:
        wires = [self._wire(each, depth) for each in step.operands]
        instruction, own = step.instruction, len(self.instructions)
        picks = list(filter(None, instruction.projections))
        self.instructions += [instruction, *picks]
        self.positions += [step.position] * (1 + len(picks))
        self._wires += wires + [own] * len(picks)
        self.numbers += step.numbers
        results = [x for x, kind in zip(step.results, step.types) if kind]
        self._places.update(zip(results, count(own + bool(picks))))

    def _wire(self, value: int, depth: int) -> int:
        maker = None if value in self._places or value in self.inputs else self._makers.get(value)
        if maker and maker.instruction.op is recompute:
            return self._wire(maker.operands[maker.results.index(value)], depth)
        if maker and depth < _LONGEST_VIEW and self._is_made_anew(maker):
            self._add(maker, depth + 1)
        if value in self._places:
            return self._places[value]
        return self.inputs.setdefault(value, ~len(self.inputs))

    def _is_made_anew(self, step: Step) -> bool:
        """Whether each piece that reads this step's result computes it itself.

        Constants and views are, but for a view made by the piece just before: the first of several
        equal pieces would then differ from the others.
        """
        op = step.instruction.op
        if step.instruction.runs_apart:
            return False
        if Trait.VIEWS in op.traits:
            return Trait.BROADCASTS in op.traits or step.position not in self._recent
        return not (step.operands or step.instruction.checked or op.seed_position is not None)


@lru_cache(maxsize=2)
def cut(program: Program) -> list[Piece]:
    """No pieces if `program`, which has no Calls, is better run whole."""
    steps = steps_of(program)
    bounds = bounds_of(steps, WORTH_CUTTING)
    apart = [i + side for i, x in enumerate(steps) if x.instruction.runs_apart for side in (0, 1)]
    if not (bounds := sorted({0, *bounds, *apart, len(steps)}) if apart else bounds):
        return []
    return pieces_between(program, steps, bounds, to_be_equal=True)


def pieces_between(
    program: Program, steps: list[Step], bounds: list[int], to_be_equal: bool = False
) -> list[Piece]:
    """With `to_be_equal`, a view is handed to the next piece, and not made anew there."""
    wishes = wished_shardings(program, steps)
    # Made anew in a later piece, a view would leave its operand without the sharding.
    makers = {x: step for step in steps for x in step.results if x not in wishes}
    parts = [steps[start:end] for start, end in pairwise(bounds)]
    drafts = [
        _Draft(part, makers, {step.position for step in before if to_be_equal})
        for before, part in pairwise([[], *parts])
    ]
    return _finished(program, drafts, wishes)


def bounds_of(steps: list[Step], worth: float) -> list[int]:
    """Where the pieces start and end, if cutting pays. It may rearrange `steps` to find that."""
    if sum(step.weight for step in steps) < worth / _HEAVY:
        return []
    steps[:] = arranged(steps)
    items, weights = [step.instruction for step in steps], [step.weight for step in steps]
    bounds = Repeats(items, weights, LIGHTEST, Crossing(steps)).cuts()
    distinct = {tuple(items[a:b]): sum(weights[a:b]) for a, b in pairwise(bounds)}
    are_heavy = sum(weights) / (len(bounds) - 1) >= _HEAVY * LIGHTEST
    saving = sum(weights) - sum(distinct.values())
    return bounds if saving * (_HEAVY if are_heavy else 1) >= worth else []


class Crossing:
    """The bytes that a cut would make a piece hand to the next."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        self._made = {x: i for i, step in enumerate(steps) for x in step.results}

    def __call__(self, position: int, period: int) -> float:
        reach = min(period, 256)
        return sum(
            {
                value: kind.nbytes
                for step in self._steps[position : position + reach]
                for value, kind in zip(step.operands, step.instruction.operand_types)
                if 0 < position - self._made.get(value, position) <= reach
            }.values()
        )


def _finished(program: Program, drafts: list[_Draft], wishes: dict[int, Sharding]) -> list[Piece]:
    last_reader = {value: i for i, draft in enumerate(drafts) for value in draft.inputs}
    kept, donors = set(program.outputs), {new: old for old, new in program.donations}
    needed = kept.union(last_reader)
    wanted: dict[Hashable, set[int]] = defaultdict(set)
    keys = []
    for i, draft in enumerate(drafts):
        donations = sorted(
            (draft.final(draft.inputs[donors[value]]), place)
            for value, place in draft.made.items()
            if value in donors and last_reader.get(donors[value]) == i
        )
        shardings = tuple((place, wishes[x]) for x, place in draft.made.items() if x in wishes)
        keys.append(key := (tuple(draft.instructions), draft.wiring, tuple(donations), shardings))
        wanted[key].update(place for value, place in draft.made.items() if value in needed)
    pieces = []
    for i, (draft, key) in enumerate(zip(drafts, keys)):
        instructions, wiring, pairs, shardings = key
        places = tuple(dict.fromkeys([*(new for _, new in pairs), *sorted(wanted[key])]))
        values = {place: value for value, place in draft.made.items() if value in needed}
        if places or any(each.checked for each in instructions):
            # On a mesh, the shardings of its inputs are known once the earlier pieces are compiled.
            wished = tuple(map(dict(shardings).get, places))
            placement = program.placement and Placement(program.placement.mesh, (), wished)
            own = Program(instructions, wiring, places, pairs, placement)
            spent = [x for x in draft.inputs if last_reader[x] == i and x not in kept]
            outputs = list(map(values.get, places))
            pieces.append(
                Piece(own, list(draft.inputs), draft.numbers, outputs, draft.positions, spent)
            )
    return pieces

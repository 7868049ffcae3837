"""Finding what runs a graph now, and ordering a compile if it is this graph's turn."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from lazytensor.config import settings
from lazytensor.errors import FallbackWarning, describe, warn
from lazytensor.ir.call import inlined
from lazytensor.ir.instruction import Projection
from lazytensor.ir.program import Program, Recording
from lazytensor.runtime.backend import executables, interpreter, orders
from lazytensor.runtime.backend.executables import Runnable
from lazytensor.runtime.diagnostics import reports
from lazytensor.runtime.diagnostics.events import Barrier
from lazytensor.runtime.plan import budget, costs, training
from lazytensor.runtime.plan.passes import PASSES
from lazytensor.runtime.plan.plans import Plan, Sighting

# Uncompiled, a graph holds the old and the new value of what it updates. This much is too much.
_MOST_DOUBLED = 1 << 30
# A graph that is not in XLA at all goes before one that only has too much padding.
_WEIGHT_OF_PADDING = 0.2
_BEHIND = "not compiled yet: that is under way, behind the job"


class Choice(NamedTuple):
    # As an Event's kind. Without a runnable it is "interpreted".
    kind: str
    plan: Plan
    runnable: Runnable | None = None
    # Why passes, or the budget, declined.
    reasons: Sequence[str] = ()
    # Whether no executable that has been made or asked for would serve the graph.
    is_new: bool = False


def choose(recorded: Plan, barrier: Barrier, place: Hashable) -> Choice:
    program = recorded.program
    if (settings.op_by_op or barrier.follows_fault) and not program.placement:
        return Choice("interpreted", recorded)
    budget.earn(seconds := costs.to_run(program))
    is_training = training.note(program, barrier, place)
    if runnable := executables.find(program):
        return Choice("cache_hit", recorded, runnable)
    flat = recorded._replace(recording=inlined(recorded.recording))
    sighting = Sighting(barrier, seconds)
    if settings.mode == "compile" or program.placement:
        choice = _ordered(flat, sighting, is_urgent=True)
    elif barrier.is_setup and interpreter.is_host(program.device):
        return Choice("interpreted", recorded, None, ["not compiled, since it runs only once"])
    else:
        choice = _within_budget(flat, sighting, is_training)
    if choice.runnable and choice.plan.program is not flat.program:
        return choice
    # Programs that differ only in what stands inside Calls share their code.
    if choice.runnable:
        executables.cached.keep(program, choice.runnable)
    return choice._replace(plan=recorded)


def _within_budget(flat: Plan, sighting: Sighting, is_training: bool) -> Choice:
    choice = _available(flat, *_planned(flat, sighting))
    plan, program = choice.plan, flat.program
    if plan.is_resized:
        training.note_new_sizes(sighting.barrier)
    if choice.runnable and plan.sizes is None:
        return choice
    if choice.runnable:
        lost = max(costs.to_run(plan.program) - sighting.seconds, 0)
        cost = lost * _WEIGHT_OF_PADDING
    else:
        lost = interpreter.seconds_lost(program)
        cost = sighting.seconds + lost
    budget.earn(lost, is_lost=True)
    if plan.is_awaited or plan.program in orders.placed:
        return choice if choice.runnable else _declined(choice, _BEHIND)
    account = budget.charge(key := plan.sizes or hash(plan.program), program, cost)
    is_new = account.sightings == 1 and not plan.sizes
    is_too_slow = lost >= account.price or _doubled(program) > _MOST_DOUBLED
    is_needed = (is_training and not plan.is_resized) or (is_too_slow and not choice.runnable)
    if isinstance(when := budget.decide(plan, account, is_needed), str):
        return choice if choice.runnable else _declined(choice, when)._replace(is_new=is_new)
    budget.close(key)
    must_pad = bool(plan.sizes) and not is_needed
    ordered = _ordered(flat, sighting, when is budget.When.NOW, must_pad)
    return choice if choice.runnable and not ordered.runnable else ordered._replace(is_new=is_new)


def _declined(choice: Choice, reason: str) -> Choice:
    return choice._replace(reasons=[*choice.reasons, reason])


def _doubled(program: Program) -> int:
    return sum(program.instructions[new].type.nbytes for _, new in program.donations)


def _is_there(program: Program) -> bool:
    return program in executables.cached or program in orders.placed


def _planned(flat: Plan, sighting: Sighting) -> tuple[Plan, list[str]]:
    """Run the passes, until one gives a Program that has been ordered before."""
    plan, missing, reasons = flat, None, list[str]()
    for apply in PASSES:
        if plan.program is not missing and _is_there(missing := plan.program):
            break
        if isinstance(outcome := apply(plan, sighting), str):
            reasons.append(outcome)
        else:
            plan = outcome
    return plan, reasons


def _ordered(flat: Plan, sighting: Sighting, is_urgent: bool, must_pad: bool = False) -> Choice:
    """`must_pad` says that the budget was for many sizes, so it is not spent on a single one."""
    plan, reasons = _planned(flat, sighting._replace(compiles=True))
    program = plan.program
    is_there = _is_there(program)
    is_refused = hash(program) in budget.refused and settings.mode != "compile"
    if not (is_there or is_refused) and (plan.padding or not must_pad):
        price = costs.to_compile([piece.program for piece in plan.pieces] or [program])
        budget.spend(program, price, is_urgent)
        is_behind = not budget.is_due(hash(program))
        orders.placed.keep(program, orders.Order(program, plan.pieces, is_behind))
    elif is_urgent:
        budget.spend(program, 0, is_urgent)
    choice = _available(flat, plan, reasons)._replace(is_new=not is_there)
    return _declined(choice, _BEHIND) if program in orders.placed else choice


def _available(flat: Plan, plan: Plan, reasons: list[str]) -> Choice:
    """With the plan's executable, if that is in the cache or due."""
    if found := executables.find(plan.program):
        return Choice("cache_hit", plan, found, reasons)
    try:
        if plan.program in orders.placed and budget.is_due(hash(plan.program)):
            kind, runnable = orders.collect(plan.program)
            return Choice(kind, plan, runnable, reasons)
    except Exception as error:
        if reports.is_out_of_memory(error):
            raise reports.execution_error(plan.recording, error) from error
        _survive_compile_error(flat.recording, error)
        budget.refused.append(hash(plan.program))
    # The executable of its bucket may have been dropped from the cache.
    plan = plan._replace(is_awaited=False) if plan.padding else plan
    return Choice("interpreted", plan, None, reasons)


def _survive_compile_error(recording: Recording, error: Exception) -> None:
    """From now on the op at fault falls back, unless the settings ask for an error."""
    program, _, origins = recording
    step = _first_refused(program)
    what = "the graph that ends" if step is None else program.instructions[step].op.family
    message = f"XLA cannot compile {what} at {describe(origins[-1 if step is None else step])}"
    if settings.mode == "compile" or settings.fallback == "error":
        refusal = RuntimeError(f"{message}: {error}")
        refusal.__cause__ = error
        raise refusal if step is None else reports.OpFailed(refusal, step)
    if step is not None:
        program.instructions[step].lowers = False
        # The memos of calls have it in their keys, so none goes on recording the op.
        settings.revision += 1
    warn(f"{message}, so it runs uncompiled: {error}", FallbackWarning)


def _first_refused(program: Program) -> int | None:
    """The first instruction that does not compile by itself, if there is one."""
    for instruction in dict.fromkeys(program.instructions):
        if type(instruction) is not Projection:
            try:
                executables.for_one(instruction)
            except Exception:
                return program.instructions.index(instruction)
    return None

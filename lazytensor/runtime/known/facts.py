"""What follows for the result of an instruction from what is known of its operands."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.fallback import eager
from lazytensor.fallback.namespace import NeedsXla
from lazytensor.ir import intervals
from lazytensor.ir.instruction import Instruction, NumberSlot, Projection
from lazytensor.ir.intervals import Interval
from lazytensor.ir.node import Node
from lazytensor.ir.op import Role, Trait
from lazytensor.ir.program import Program
from lazytensor.ir.types import TensorType
from lazytensor.recorder.keys import LiveNumber

# In elements. An op that only picks some of them may read a whole dataset.
SMALL, DATASET = 1 << 20, 1 << 25
_REMEMBERED = 1024
_PICKS = Trait.MOVES_ELEMENTS | Trait.CPU_INDICES | Trait.FUSES
_PROMOTED = Role.ARRAY, Role.OPERAND, Role.SCALAR
_SMALLEST_NORMAL = np.finfo(np.float32).tiny


class Fact:
    """A tensor's values, or only an interval that holds them, or neither."""

    __slots__ = "_interval", "values"

    def __init__(self, values: Any = None, interval: Interval | None = None) -> None:
        self.values, self._interval = values, interval

    def interval(self, dtype: DType) -> Interval:
        if self._interval is None and self.values is not None and not dtype.is_inexact:
            ends = (self.values.min(), self.values.max()) if self.values.size else (0, 0)
            self._interval = Interval(*map(int, ends))
        return self._interval or intervals.range_of(dtype)


UNKNOWN = Fact()


def keep(node: Node, copy: Node) -> None:
    """Call it before the node's array moves to `copy` on the device, which may be the same node.

    Of a large array, only the interval is kept.
    """
    if type(node.buffer) is np.ndarray and not node.dtype.is_inexact:
        fact = getattr(node, "known", UNKNOWN)
        fact = Fact(node.buffer) if fact.values is None else fact
        copy.known = fact if node.type.size <= DATASET else Fact(None, fact.interval(node.dtype))


def is_followed(result: Any) -> bool:
    """Whether anything can be known of a value of this type. Of floats, only a single one can."""
    if type(result) is tuple:
        return any(map(is_followed, filter(None, result)))
    return not result.dtype.is_inexact or result.size == 1


@lru_cache(maxsize=_REMEMBERED)
def can_tell(instruction: Instruction) -> bool:
    """Whether `derive` may find anything, whatever is known of the operands."""
    has_rule = instruction.op.interval_rule or type(instruction) is Projection
    return is_followed(instruction.type) and bool(has_rule or is_cheap(instruction))


def derive(
    instruction: Instruction, given: Sequence[Any], numbers: Sequence[Any], may_compute: bool = True
) -> Any:
    """A Fact or, for an op with several results, a tuple of them. Raises CheckFailed."""
    if type(instruction) is Projection:
        return given[0][instruction.index] if type(given[0]) is tuple else UNKNOWN
    values = [each.values for each in given]
    has_values = may_compute and not any(each is None for each in values)
    if has_values and is_cheap(instruction) and _repeats_on_the_device(values, numbers):
        try:
            found = values[0] if instruction.sharding else eager.run(instruction, values, numbers)
        except NeedsXla:
            return UNKNOWN
        # A copy, since a view could be of memory that is donated later.
        if type(found) is tuple:
            return tuple(Fact(each if each is None else np.array(each)) for each in found)
        return Fact(np.array(found))
    return _by_rule(instruction, given, numbers) if instruction.op.interval_rule else UNKNOWN


@lru_cache(maxsize=_REMEMBERED)
def is_cheap(instruction: Instruction) -> bool:
    """Whether the host computes it, given its operands' values."""
    op, result, operands = instruction.op, instruction.type, instruction.operand_types
    if op.multiplier or instruction.checked or Trait.OPAQUE in op.traits:
        return False
    results = [each for each in (result if type(result) is tuple else (result,)) if each]
    limit = DATASET if op.traits & _PICKS and not op.pointwise else SMALL
    if _are_integers(operands, limit) and _are_integers(results, SMALL):
        return True
    # Such as `isinf(loss)` or `loss.mean()`, which loops ask once the loss has been computed.
    if type(result) is tuple or {each.size for each in (result, *operands)} != {1}:
        return False
    if op.pointwise:
        return result.dtype is dtypes.bool_
    return len(operands) == 1 and not instruction.number_dtypes


def _are_integers(types: Iterable[TensorType], limit: int) -> bool:
    return all(not each.dtype.is_inexact and each.size <= limit for each in types)


def _repeats_on_the_device(values: Sequence[Any], numbers: Sequence[Any]) -> bool:
    """A replay draws a live number anew, and XLA may take a denormal one for zero."""
    floats = [x.item() for x in values if x.size == 1 and x.dtype.kind not in "biu"]
    return not any(
        isinstance(x, LiveNumber) or 0 < abs(x) < _SMALLEST_NORMAL for x in (*floats, *numbers)
    )


def _by_rule(instruction: Instruction, given: Sequence[Fact], numbers: Sequence[Any]) -> Any:
    op, casts = instruction.op, instruction.casts
    assert op.interval_rule

    def promoted(argument: Any, role: Role) -> Any:
        if role is Role.STATIC or argument is None:
            return argument
        if type(argument) is list:
            return [promoted(each, role) for each in argument]
        found = _of_number(argument.default) if type(argument) is NumberSlot else argument
        return found.cast(casts.common) if casts and role in _PROMOTED else found

    operands = [fact.interval(x.dtype) for fact, x in zip(given, instruction.operand_types)]
    arguments = map(promoted, instruction.filled(operands, map(_of_number, numbers)), op.roles)
    found = op.interval_rule(list(arguments), instruction.arguments)
    if type(instruction.type) is tuple:
        return tuple(map(_within, found, instruction.type))
    return _within(found, instruction.type)


def _of_number(number: Any) -> Interval:
    is_fixed = isinstance(number, int) and not isinstance(number, LiveNumber)
    return Interval(int(number), int(number)) if is_fixed else intervals.ANYTHING


def _within(interval: Interval | None, result: TensorType | None) -> Fact:
    if interval is None or result is None or result.dtype.is_inexact:
        return UNKNOWN
    return Fact(None, interval.cast(result.dtype))


class Derivation:
    """The steps of a Program that can tell something of the `wanted` values."""

    def __init__(self, program: Program, wanted: Sequence[int]) -> None:
        steps, needed, self._wanted = list(enumerate(program.steps())), set(wanted), wanted
        self._first_input, self._steps = len(steps), []
        for value, (instruction, operands, numbers) in reversed(steps):
            if value in needed and can_tell(instruction):
                self._steps.append((value, instruction, operands, numbers))
                pairs = zip(operands, instruction.operand_types)
                is_pick = type(instruction) is Projection
                needed.update(x for x, kind in pairs if is_pick or is_followed(kind))
        self._steps.reverse()
        # The positions, among the Program's inputs, of those that matter.
        self.inputs = sorted(value - len(steps) for value in needed if value >= len(steps))

    def facts(self, given: Iterable[Fact], numbers: Sequence[Any]) -> list[Fact]:
        """Those of the wanted values, from those of `inputs`. Raises CheckFailed."""
        found = {self._first_input + position: fact for position, fact in zip(self.inputs, given)}
        for value, instruction, operands, own in self._steps:
            known = [found.get(each, UNKNOWN) for each in operands]
            found[value] = derive(instruction, known, numbers[own])
        return [found.get(value, UNKNOWN) for value in self._wanted]

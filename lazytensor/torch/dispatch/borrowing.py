"""Interpreting a graph on PyTorch's own CPU kernels, so that uncompiled it runs as eager does.

An op runs as the overload that it was matched with. What PyTorch refuses, or gives another type,
is left to NumPy.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from itertools import count
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from lazytensor.dtypes import DType
from lazytensor.ir.instruction import Instruction, NumberSlot
from lazytensor.ir.node import picker
from lazytensor.ir.op import Op, Trait
from lazytensor.ir.types import TensorType
from lazytensor.ops.definition import Definition
from lazytensor.ops.shape.strided import write_window
from lazytensor.runtime.backend import interpreter
from lazytensor.torch import internals, tensors
from lazytensor.torch.dispatch.calling import called
from lazytensor.torch.dispatch.matching import Match
from lazytensor.torch.internals import Argument, Overload
from lazytensor.torch.kernels import on_cpu
from lazytensor.torch.tensors import TORCH_DTYPES

_UNFIT = 100
_PICKS = Trait.FUSES | Trait.CPU_INDICES | Trait.MOVES_ELEMENTS
# Takes an instruction's operands and then its numbers, as one list.
Runner = Callable[[list[Any]], Any]

# The functional overloads that each op was matched with.
matches: defaultdict[Op, list[tuple[Overload, Match]]] = defaultdict(list)


class _Slot(int):
    """A position in the list that a Runner takes."""


class CpuKernels:
    def __init__(self) -> None:
        self._runners: WeakKeyDictionary[Instruction, Runner | None] = WeakKeyDictionary()

    def session(self) -> AbstractContextManager[Any]:
        return internals.OnlyKernels()

    def give(self, value: Any) -> np.ndarray:
        return tensors.over_tensor(value) if type(value) is Tensor else np.asarray(value)

    def keep(self, value: Any) -> np.ndarray:
        if type(value) is not Tensor:
            return interpreter.owned(np.asarray(value))
        if on_cpu.is_whole(value):
            return self.give(value)
        # Unlike PyTorch, NumPy says by the type of its error that memory has run out.
        return np.array(self.give(value), order="C")

    def run(
        self, instruction: Instruction, operands: Sequence[Any], numbers: Any, is_spent: bool
    ) -> Any:
        try:
            runner = self._runners[instruction]
        except KeyError:
            runner = self._runners[instruction] = _runner(instruction)
        op, expected = instruction.op, instruction.type
        if not runner or (op.multiplier and _would_round(instruction)):
            return None
        try:
            given = [x if type(x) is Tensor else tensors.over_array(x) for x in operands]
            if op is write_window and not (is_spent and on_cpu.is_unshared(given[0])):
                given[0] = given[0].clone(memory_format=torch.contiguous_format)
            given += numbers
            result = runner(given)
        except NotImplementedError:
            self._runners[instruction] = None
            return None
        except (RuntimeError, TypeError, ValueError, IndexError, OverflowError, BufferError):
            return None
        if type(expected) is not tuple:
            return result if _has_type(result, expected) else None
        if isinstance(result, tuple | list) and len(result) == len(expected):
            pairs = zip(result, expected)
            return tuple(result) if all(not y or _has_type(x, y) for x, y in pairs) else None
        return None


def install() -> None:
    interpreter.Borrowed.library = CpuKernels()


def _has_type(x: Any, kind: TensorType) -> bool:
    return type(x) is Tensor and x.shape == kind.shape and x.dtype is TORCH_DTYPES[kind.dtype]


def _would_round(instruction: Instruction) -> bool:
    """Whether PyTorch's switch for products has changed since the op was called."""
    now = internals.fp32_precision("mkldnn", instruction.op.multiplier)
    return now not in ("none", "ieee") and not instruction.precision


def _runner(instruction: Instruction) -> Runner | None:
    op, kinds = instruction.op, instruction.operand_types
    if instruction.checked or not instruction.lowers or Trait.OWN_RESULTS in op.traits:
        return None
    # The host may have worked these out in NumPy already, where ties fall in another order.
    if instruction.projections and not any(each.dtype.is_inexact for each in kinds):
        return None
    slots = instruction.filled(map(_Slot, count()), map(_Slot, count(instruction.arity)))
    arguments, length = list(map(_plain, slots)), instruction.arity + len(instruction.number_dtypes)
    if function := on_cpu.kernels.get(op):
        return _bound(function, arguments, {}, length)
    # The torch-free API gives some ops arguments that mean something else to PyTorch's kernels.
    if getattr(instruction, "unverified", instruction) not in called:
        return None
    # A draw must be the one that XLA would make.
    if op.seed_position is not None or cast(Definition, op).mutates:
        return None
    offers = sorted(matches.get(op, ()), key=lambda each: _misfit(instruction, *each))
    if not offers or _misfit(instruction, *offers[0]) >= _UNFIT:
        return None
    overload, match = offers[0]
    given = {source.keyword: x for source, x in zip(match.sources, arguments)}
    passed = {each.name: _passed(each, given.get(each.name)) for each in overload.arguments}
    positional = [passed.pop(x.name) for x in overload.arguments if not x.keyword_only]
    keywords = {name: x for name, x in passed.items() if x is not None}
    run, arity = _bound(overload.direct, positional, keywords, length), instruction.arity
    if _takes_any_strides(cast(Definition, op)):
        return run
    return lambda given: run([*map(Tensor.contiguous, given[:arity]), *given[arity:]])


def _takes_any_strides(op: Definition) -> bool:
    """An inner kernel may count on its caller's `contiguous()`, which here moves no element."""
    return bool(op.forms or op.multiplier or op.index_limit or op.traits & _PICKS)


def _misfit(instruction: Instruction, overload: Overload, match: Match) -> int:
    """Some overloads take a number for a tensor, so that is tried if nothing fits better."""
    offered, total = {each.name: each for each in overload.arguments}, 0
    for parameter, source, slot in zip(
        instruction.op.parameters, match.sources, instruction.arguments
    ):
        if not (argument := offered.get(source.keyword)):
            value = slot.default if type(slot) is NumberSlot else slot
            is_default = type(value) is type(parameter.default) and value == parameter.default
            total += 0 if is_default and (slot is None or value is not None) else _UNFIT
        elif type(slot) is TensorType and not argument.holds_tensors:
            total += _UNFIT
        elif type(slot) is NumberSlot and argument.holds_tensors:
            total += 1
        elif slot is None:
            total += _UNFIT * (argument.default is None and "Optional" not in argument.type)
        elif type(slot) is tuple:
            total += _UNFIT * ("List" not in argument.type)
    return total


def _plain(slot: Any) -> Any:
    if type(slot) is list:
        return list(map(_plain, slot))
    if type(slot) is NumberSlot:
        return slot.default
    return TORCH_DTYPES[slot] if type(slot) is DType else slot


def _passed(argument: Argument, value: Any) -> Any:
    return argument.default if value is None and "Optional" not in argument.type else value


def _bound(
    function: Callable[..., Any], positional: list[Any], keywords: dict[str, Any], length: int
) -> Runner:
    """`length` is that of the list that the Runner takes. Constants and lists go after it."""
    arguments, names, split = [*positional, *keywords.values()], list(keywords), len(positional)
    constants: list[Any] = []
    lists: list[Callable[[Sequence[Any]], Sequence[Any]]] = []

    def place(x: Any) -> int:
        if type(x) is _Slot:
            return x
        constants.append(x)
        return length + len(constants) - 1

    places = [list(map(place, x)) if type(x) is list else place(x) for x in arguments]
    final = []
    for each in places:
        if isinstance(each, list):
            lists.append(picker(each))
        final.append(length + len(constants) + len(lists) - 1 if isinstance(each, list) else each)
    first, named = picker(final[:split]), picker(final[split:])

    def run(given: list[Any]) -> Any:
        given += constants
        for pick in lists:
            given.append(pick(given))
        if names:
            return function(*first(given), **dict(zip(names, named(given))))
        return function(*first(given))

    return run

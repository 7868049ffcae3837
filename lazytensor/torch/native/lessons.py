"""What the native memo asks of Python when it learns a call."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from lazytensor.frontend.shortcuts import Lesson, Shortcut
from lazytensor.ir.instruction import Instruction, NumberSlot
from lazytensor.ir.node import Node
from lazytensor.ir.op import OMITTED, Op
from lazytensor.runtime.step.thread import local
from lazytensor.views.storage import Storage

Numbers = tuple[Any, ...]
Adapt = Callable[[Numbers], Numbers | None]


class Watch(Lesson):
    """`op`, if any, takes the numbers among the call's arguments as they are, and in order."""

    def __init__(self, op: Op | None, storages: list[Storage]) -> None:
        super().__init__(local.state, storages)
        self._op = op

    def opening(self, shortcut: Shortcut, numbers: Numbers) -> tuple[int, Adapt | None] | None:
        """How `shortcut` serves other numbers: the step that takes them, and what adapts them."""
        if (op := self._op) is None:
            return None
        # By name, since a stand-in for a newer release of PyTorch records the table's op.
        own = [i for i, step in enumerate(shortcut.steps) if step.instruction.op.name == op.name]
        if shortcut.has_checks or len(own) != 1:
            return None
        instruction, _, taken = shortcut.steps[own[0]]
        # The memo keys a bool by its value, though an op may take it as a number.
        flags = taken[len(numbers) :]
        if repr(taken) != repr(numbers + flags) or any(type(each) is not bool for each in flags):
            return None
        if not (flags or op.validator or op.redirect):
            return own[0], None
        stand_ins = [Node.holding(None, each) for each in instruction.operand_types]
        return own[0], partial(_adapted, op, instruction, stand_ins, flags)


def _adapted(
    op: Op, instruction: Instruction, operands: list[Node], flags: Numbers, numbers: Numbers
) -> Numbers | None:
    """None where Python's kernel raises, or records another op for these numbers."""
    numbers += flags
    if op.validator or op.redirect:
        filled = instruction.filled(operands, numbers)
        arguments = [OMITTED if type(each) is NumberSlot else each for each in filled]
        try:
            if op.validator:
                op.validator(arguments)
            target, redirected = op.redirect(arguments) if op.redirect else (op, arguments)
        except Exception:
            return None
        if (target.name, redirected) != (op.name, arguments):
            return None
    return numbers

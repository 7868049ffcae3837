"""What the native memo asks of Python when it learns a call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lazytensor.frontend.shortcuts import Lesson, Shortcut
from lazytensor.ir.instruction import Instruction, NumberSlot
from lazytensor.ir.node import Node
from lazytensor.ir.op import OMITTED, Op
from lazytensor.runtime.step.thread import local
from lazytensor.views.storage import Storage


class Watch(Lesson):
    """`op`, if any, takes the numbers among the call's arguments as they are, and in order."""

    def __init__(self, op: Op | None, storages: list[Storage]) -> None:
        super().__init__(local.state, storages)
        self._op = op

    def opening(
        self, shortcut: Shortcut, numbers: tuple[Any, ...]
    ) -> tuple[int, Callable[[Sequence[Any]], bool] | None] | None:
        """How `shortcut` serves other numbers: the step that takes them, and any test of them."""
        own = [i for i, step in enumerate(shortcut.steps) if step.instruction.op is self._op]
        if (
            shortcut.has_checks
            or len(own) != 1
            or repr(shortcut.steps[own[0]].numbers) != repr(numbers)
        ):
            return None
        instruction = shortcut.steps[own[0]].instruction
        if not (instruction.op.validator or instruction.op.redirect):
            return own[0], None
        stand_ins = [Node.holding(None, each) for each in instruction.operand_types]
        return own[0], partial(_accepts, instruction, stand_ins)


def _accepts(instruction: Instruction, operands: list[Node], numbers: Sequence[Any]) -> bool:
    """If not, Python's kernel raises, or records another op for these numbers."""
    op, filled = instruction.op, instruction.filled(operands, numbers)
    arguments = [OMITTED if type(each) is NumberSlot else each for each in filled]
    try:
        if op.validator:
            op.validator(arguments)
        return not op.redirect or op.redirect(arguments) == (op, arguments)
    except Exception:
        return False

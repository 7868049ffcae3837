"""Holding each integer result that NumPy computes against its op's interval rule."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

import numpy as np

from lazytensor.fallback import eager
from lazytensor.ir.instruction import Instruction
from lazytensor.runtime.known import facts


def checking_the_rules() -> AbstractContextManager[Any]:
    """The operands' intervals are the tightest, which leaves a wrong rule the least room."""
    run = eager.run

    def checked(instruction: Instruction, operands: Sequence[Any], numbers: Sequence[Any]) -> Any:
        result = run(instruction, operands, numbers)
        if instruction.op.interval_rule and instruction.type:
            given = [facts.Fact(np.asarray(each)) for each in operands]
            claimed = facts.derive(instruction, given, numbers, may_compute=False)
            for fact, array, kind in zip(*map(_listed, (claimed, result, instruction.type))):
                if kind and kind.size and not kind.dtype.is_inexact:
                    claim, found = (x.interval(kind.dtype) for x in (fact, facts.Fact(array)))
                    assert claim | found == claim, f"{instruction} gave {found}, not {claim}"
        return result

    return mock.patch.object(eager, "run", checked)


def _listed(results: Any) -> tuple[Any, ...]:
    return results if type(results) is tuple else (results,)

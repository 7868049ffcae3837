"""Running short programs on bounded sizes, with poison in their padding."""

from __future__ import annotations

import ast
import math
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest import mock

import numpy as np

from lazytensor.ops.definition import table
from lazytensor.ops.padding_rules import extreme
from lazytensor.runtime.plan.bounded import bounding, families, translation
from lazytensor.runtime.plan.bounded.rewrite import Rewrite
from lazytensor.runtime.plan.bounded.values import PaddedValue
from tools import tiers


def ops_without_a_rule() -> list[str]:
    """An op that never lowers needs none: it is made of others, or it falls back."""
    lacking = (op for op in table.values() if op.lowers and not translation.rule_for(op))
    return sorted({op.family for op in lacking})


def rigged(spares_zeros: bool = False) -> ExitStack:
    """A graph is bounded from its second size on, and any other is interpreted.

    Every rule finds NaN, or the largest integer, in the padding of its operands. With
    `spares_zeros`, padding that is said to be zeros is left, so that a false claim shows.
    """

    def rule_for(op: Any, usual: Any = translation.rule_for) -> Any:
        return (rule := usual(op)) and partial(_poisoned, rule, spares_zeros)

    stack = ExitStack()
    stack.enter_context(mock.patch.object(translation, "rule_for", rule_for))
    stack.enter_context(mock.patch.multiple(bounding, _SIGHTINGS=2, _MOST_APART=1))
    stack.enter_context(mock.patch.object(families, "_COARSEST", 8))
    stack.enter_context(tiers.only_bounded())
    return stack


def _poisoned(rule: Any, spares_zeros: bool, step: Rewrite) -> Any:
    def spoiled(x: Any) -> Any:
        if type(x) is list:
            return list(map(spoiled, x))
        if type(x) is not PaddedValue or (spares_zeros and x.is_clean):
            return x
        dtype = x.type.dtype
        return step.filled(x, math.nan if dtype.is_inexact else extreme(dtype, True))

    step.args = {name: spoiled(x) for name, x in step.args.items()}
    return rule(step)


def resized(source: str, sizes: dict[int, int]) -> str:
    """The statement with other sizes for the data of its `T.tensor` calls, which then repeats."""
    tree = ast.parse(source)
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "T.tensor":
            call.args[0] = _stretched(call.args[0], sizes)
    return ast.unparse(tree)


def _stretched(data: ast.expr, sizes: dict[int, int]) -> ast.expr:
    if not isinstance(data, ast.List):
        return data
    positions = np.arange(sizes.get(len(data.elts), len(data.elts))) % max(len(data.elts), 1)
    return ast.List([_stretched(data.elts[i], sizes) for i in positions], ast.Load())

"""Overriding the budget for compiling, so that a short program runs in a chosen tier."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

from lazytensor.runtime.backend import executables
from lazytensor.runtime.plan import budget
from lazytensor.runtime.plan.plans import Plan

_SMALL = 128


def _only(compiles: Callable[[Plan, budget.Account, bool], Any]) -> AbstractContextManager[Any]:
    def decide(plan: Plan, account: budget.Account, is_needed: bool) -> budget.When | str:
        return budget.When.NOW if compiles(plan, account, is_needed) else "not compiled, by request"

    return mock.patch.object(budget, "decide", decide)


def uncompiled() -> AbstractContextManager[Any]:
    return _only(lambda *_: False)


def only_bounded() -> AbstractContextManager[Any]:
    return _only(lambda plan, *_: plan.sizes)


def recurring() -> AbstractContextManager[Any]:
    """As a long job ends up: sizes that no bucket serves are compiled, and graphs that return."""

    def compiles(plan: Plan, account: budget.Account, is_needed: bool) -> Any:
        return plan.program not in executables.cached if plan.sizes else account.sightings > 1

    return _only(compiles)


def at_once() -> AbstractContextManager[Any]:
    """A small or bounded graph is compiled when it first comes, and any other when it returns."""

    def compiles(plan: Plan, account: budget.Account, is_needed: bool) -> Any:
        is_small = len(plan.program.instructions) <= _SMALL
        return is_needed or is_small or plan.sizes or account.sightings > 1

    return _only(compiles)

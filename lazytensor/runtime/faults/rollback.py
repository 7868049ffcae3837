"""Undoing, when a data error is raised, what was done on the host after the op that failed.

Guards undo the writes to tensors. But a step also makes gradients and optimizer state, and counts
in Python; eager code would have stopped before all that.
"""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import call
from typing import Any

from lazytensor.runtime.context import ThreadState, local


def on_error(undo: Callable[[], Any], even_if_later: bool = False) -> None:
    """Call `undo` if an earlier op fails or, with `even_if_later`, any op of the pending graph."""
    state = local.state
    state.undos.append((sys.maxsize if even_if_later else state.checks, undo))


def perform(state: ThreadState, checks_passed: int) -> None:
    """After an interrupt it can be called again: an undo does no harm if it is repeated."""
    while state.undos:
        checks_before, undo = state.undos[-1]
        if checks_before > checks_passed:
            undo()
        state.undos.pop()


class GradientDropper:
    """Undoes giving each of some tensors its first gradient. It keeps none of them alive."""

    def __init__(self, tensors: Iterable[Any]) -> None:
        self._references = list(map(weakref.ref, tensors))

    def __call__(self) -> None:
        for tensor in map(call, self._references):
            if tensor is not None:
                tensor.grad = None


class Snapshot:
    """The entries of a dict of dicts, such as the state of an optimizer."""

    def __init__(self, table: dict[Any, Any]) -> None:
        self._dicts = [table, *[each for each in table.values() if isinstance(each, dict)]]
        self._copies = list(map(dict.copy, self._dicts))

    def values(self) -> Iterator[Any]:
        return chain.from_iterable(map(dict.values, self._copies))

    def restore(self) -> None:
        for own, copy in zip(self._dicts, self._copies):
            own.clear()
            own.update(copy)

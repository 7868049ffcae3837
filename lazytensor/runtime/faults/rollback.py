"""Undoing, when a data error is raised, what was done on the host after the op that failed.

Guards undo the writes to tensors. But a step also makes gradients and optimizer state, and counts
in Python; eager code would have stopped before all that.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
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

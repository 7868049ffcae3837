"""Compiles that run on threads of their own, while the job goes on or waits."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import nullcontext

from lazytensor.ir.program import Program
from lazytensor.lru import Lru
from lazytensor.metrics import timed
from lazytensor.runtime.backend import building, executables, threads
from lazytensor.runtime.backend.executables import Runnable
from lazytensor.runtime.diagnostics import notice
from lazytensor.runtime.plan.plans import Piece
from lazytensor.runtime.shared import barrier_lock, graph_cache

# To wait on it lets other threads run their barriers.
_finished = threading.Condition(barrier_lock)
# Compiles behind the job take turns, so that they leave it its cores.
_behind = threading.Lock()


class Order:
    def __init__(self, program: Program, pieces: Sequence[Piece], is_behind: bool) -> None:
        self.outcome: tuple[str, Runnable] | BaseException | None = None
        threads.start(self._fill, program, pieces, is_behind)

    def _fill(self, program: Program, pieces: Sequence[Piece], is_behind: bool) -> None:
        with _behind if is_behind else nullcontext():
            try:
                with timed("compiling_behind") if is_behind else nullcontext():
                    self.outcome = building.build(program, pieces)
            except BaseException as error:
                self.outcome = error
        with _finished:
            _finished.notify_all()


# An executable stays here until it is due, so that nothing depends on when it was finished.
placed = graph_cache(Lru[Program, Order](32))


def collect(program: Program) -> tuple[str, Runnable]:
    """Wait for the order, and also say how it was filled, as an Event's kind."""
    order = placed[program]
    with executables.waiting(), notice.if_slow(program), _finished:
        outcome = _finished.wait_for(lambda: order.outcome)
    # Several threads may have waited for it.
    is_first = placed.pop(program, None)
    if not isinstance(outcome, tuple):
        assert outcome
        raise outcome
    return outcome[0] if is_first else "cache_hit", executables.cached.keep(program, outcome[1])

"""Finding the graphs of a training step that stays the same.

Those are compiled before they first run. A resumed run would otherwise take uncompiled steps where
the original took compiled ones, and round differently.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable
from typing import NamedTuple

from lazytensor.ir.program import Program
from lazytensor.lru import Lru
from lazytensor.runtime.diagnostics.events import Barrier
from lazytensor.runtime.shared import graph_cache

# A line is steady once it has run one graph this often in a row.
_STEADY = 4
# A loop starts with up to this many graphs, also at a line that has run another loop before.
_WARM_UP = 2
# A forward pass of more graphs than this follows its data, as an adaptive solver does.
_FEW = 8


class _Line(NamedTuple):
    """The hashes of its last graphs, and of the first few since it was steady."""

    recent: deque[int]
    since_steady: set[int]


class _Step:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.is_first, self.forward_graphs, self.repeated, self.is_resized = True, 0, 0, False
        # Reads under `no_grad`, as of a matcher. They count if the forward pass goes on after them.
        self.without_gradients = 0


_lines = graph_cache(Lru[Hashable, _Line](1024))
_step = graph_cache(_Step())


def note(program: Program, barrier: Barrier, place: Hashable) -> bool:
    """Call it for each graph, compiled or not. Returns whether it is one of those."""
    if not (barrier.repeats or barrier.is_forward):
        _step.without_gradients += _step.forward_graphs > 0
        return False
    line = _lines.get(place) or _lines.keep(place, _Line(deque(maxlen=_STEADY), set()))
    _step.repeated += (fingerprint := hash(program)) in line.recent
    line.recent.append(fingerprint)
    if line.recent.count(fingerprint) == _STEADY:
        line.since_steady.clear()
    elif len(line.since_steady) <= _WARM_UP:
        line.since_steady.add(fingerprint)
    _step.forward_graphs += 0 if barrier.repeats else 1 + _step.without_gradients
    _step.without_gradients = 0
    # Before the first step another loop may have run, whose graphs are no part of it.
    follows_a_loop = (
        _step.is_first and barrier.repeats and 2 * _step.repeated > _step.forward_graphs
    )
    is_regular = (_step.forward_graphs <= _FEW or follows_a_loop) and not _step.is_resized
    if barrier.ends_step:
        _step.is_first, _step.forward_graphs, _step.is_resized = False, 0, False
    return is_regular and len(line.since_steady) <= _WARM_UP


def note_new_sizes(barrier: Barrier) -> None:
    """The rest of this step will not stay the same either, though it may take a new branch."""
    _step.is_resized |= barrier.is_forward and not barrier.repeats

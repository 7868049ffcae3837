"""The record of why each barrier, fallback and host read happened, and what it cost."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from time import perf_counter
from typing import NamedTuple

from lazytensor import metrics
from lazytensor.config import settings
from lazytensor.errors import (
    Origin,
    PerformanceWarning,
    describe,
    in_its_package,
    own_origin,
    place_of,
    warn,
)
from lazytensor.ir.program import Recording
from lazytensor.lru import Lru
from lazytensor.runtime.diagnostics.changes import Change
from lazytensor.runtime.diagnostics.pace import Pace

_FALLBACK_REMEDY = "write it with ops that lower; docs/ops.md lists those that run on the host"
_LIBRARY_REMEDY = "call it less often, on larger batches; or give it CPU tensors, if they are small"
_REMEMBERED = 512
# A line that has changed its graph, or fallen back, this often is in a loop that keeps doing so.
_KEEPS_HAPPENING = 10
# Slow lines this few events apart belong to one loop, which gets one warning.
_SAME_LOOP = 64


class Barrier(NamedTuple):
    """The occasion on which a graph runs. The label is for people: no logic tests it."""

    label: str
    # Whether the graph is part of a training step, and so will come again.
    repeats: bool = False
    ends_step: bool = False
    # Whether it falls within a backward pass or an optimizer's step.
    is_inside_step: bool = False
    # Whether the last barrier met a fault of ours, which might come again.
    follows_fault: bool = False
    # Whether the graph only makes the weights and state for the first step.
    is_setup: bool = False
    # Whether it may be the start of a training step: autograd records, and there is an optimizer.
    is_forward: bool = False


class Event(NamedTuple):
    # How a graph ran: "compile", "disk_hit", "cache_hit" or "interpreted".
    # Otherwise "fallback" (its cause is the op's name) or "host_read".
    kind: str
    barrier: Barrier
    origin: Origin
    start: float
    seconds: float
    # For a graph: how many nodes it has, and how it differs from the nearest earlier one.
    size: int
    change: Change | None
    # The user's own line. It is `origin`, unless that is in an installed package.
    caller: Origin

    @property
    def cause(self) -> str:
        return self.barrier.label

    @property
    def where(self) -> str:
        own = describe(self.caller)
        return own if self.caller is self.origin else f"{own} (in {in_its_package(self.origin)})"

    def remedy(self, change: Change | None) -> str | None:
        """What the user can do about it, which is not to rewrite a library."""
        if not (change or self.kind == "fallback"):
            return None
        own = change.remedy if change else _FALLBACK_REMEDY
        return own if self.caller is self.origin else _LIBRARY_REMEDY


class Summary:
    """The events of one kind and cause at one place in the user's code."""

    def __init__(self, first: Event) -> None:
        self.last = first
        self.count = self.slow = 0
        self.seconds = 0.0
        self.change: Change | None = None
        self.pace = Pace()
        # Why passes last declined the graph.
        self.reasons: Sequence[str] = ()
        # For a graph on bounded sizes, it gives the lines that describe them.
        self.bounds: Callable[[], Iterable[str]] | None = None


class Latest:
    recording: Recording | None = None
    # How many events there have been; and how many when a line was last found to be slow.
    count = 0
    slow_at: int | None = None


summaries = Lru[Hashable, Summary](_REMEMBERED)
listeners: list[Callable[[Event], None]] = []
_lock = threading.RLock()


def log(
    kind: str,
    barrier: Barrier,
    origin: Origin,
    start: float,
    size: int = 0,
    change: Change | None = None,
) -> Summary:
    caller = own_origin(origin)
    event = Event(kind, barrier, origin, start, perf_counter() - start, size, change, caller)
    key = kind, barrier.label, place_of(origin), place_of(caller)
    with _lock:
        summary = summaries.use(key) or summaries.keep(key, Summary(event))
        summary.last = event
        summary.count += 1
        summary.seconds += event.seconds
        now = Latest.count = Latest.count + 1
    for listener in listeners.copy():
        listener(event)
    if change:
        summary.change = change
    if (change and settings.mode != "eager") or (
        kind == "fallback" and settings.fallback == "allow"
    ):
        _warn_once_per_loop(summary, now)
    return summary


def _warn_once_per_loop(summary: Summary, now: int) -> None:
    summary.slow += 1
    if summary.slow < _KEEPS_HAPPENING:
        return
    before, Latest.slow_at = Latest.slow_at, now
    if summary.slow == _KEEPS_HAPPENING and (before is None or now - before > _SAME_LOOP):
        warn(f"{_complaint(summary.last)}. lt.explain() has the details", PerformanceWarning)


def _complaint(event: Event) -> str:
    where, remedy = event.where, event.remedy(event.change)
    if event.change is None:
        return f"{event.cause} keeps falling back to the host at {where}; {remedy}"
    effect = "runs uncompiled" if event.kind == "interpreted" else "keeps recompiling"
    difference = event.change.difference
    return f"the graph at {where} keeps changing ({difference}), so it {effect}; {remedy}"


metrics.on_reset += summaries.clear, partial(setattr, Latest, "slow_at", None)

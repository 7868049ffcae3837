"""The record of why each barrier, fallback and host read happened, and what it cost."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import NamedTuple

from lazytensor import metrics
from lazytensor.config import settings
from lazytensor.errors import Origin, PerformanceWarning, describe, place_of, warn
from lazytensor.runtime.context import process
from lazytensor.runtime.diagnostics.changes import Change
from lazytensor.runtime.diagnostics.pace import Pace

FALLBACK_REMEDY = "write it with ops that lower; docs/ops.md lists those that run on the host"
# The causes of the barriers that end a training step.
STEP_CAUSES = ("optimizer.step()", "lt.compile")
SETUP = "setting up the first step"
ACCUMULATION = "backward() that adds to gradients"
FIRST_BATCH = "the first batch of an accumulation"
_REMEMBERED = 64
# A line that has changed its graph, or fallen back, this often is in a loop that keeps doing so.
_KEEPS_HAPPENING = 10
# Slow lines this few events apart belong to one loop, which gets one warning.
_SAME_LOOP = 64


class Event(NamedTuple):
    # How a graph ran: "compile", "disk_hit", "cache_hit" or "interpreted".
    # Otherwise "fallback" (its cause is the op's name) or "host_read".
    kind: str
    cause: str
    origin: Origin
    start: float
    seconds: float
    # For a graph: how many nodes it has, and how it differs from the nearest earlier one.
    size: int
    change: Change | None


class Summary:
    """The events of one kind and cause at one place in the user's code."""

    def __init__(self, first: Event) -> None:
        self.last = first
        self.count = self.slow = 0
        self.seconds = 0.0
        self.changes: deque[Change] = deque(maxlen=3)
        self.pace = Pace()
        # For a graph on bounded sizes, it gives the lines that describe them.
        self.bounds: Callable[[], Iterable[str]] | None = None


def log(
    kind: str, cause: str, origin: Origin, start: float, size: int = 0, change: Change | None = None
) -> Summary:
    event = Event(kind, cause, origin, start, perf_counter() - start, size, change)
    key, summaries = (kind, cause, place_of(origin)), process.summaries
    with process.logging_lock:
        summary = summaries.pop(key, None) or Summary(event)
        summaries[key] = summary
        if len(summaries) > _REMEMBERED:
            summaries.popitem(last=False)
        summary.last = event
        summary.count += 1
        summary.seconds += event.seconds
        now = process.events = process.events + 1
    for listener in process.listeners:
        listener(event)
    if change:
        summary.changes.append(change)
    if (change and settings.mode != "eager") or (
        kind == "fallback" and settings.fallback == "allow"
    ):
        _warn_once_per_loop(summary, now)
    return summary


def longest_loop() -> Summary | None:
    loops = [each for each in list(process.summaries.values()) if each.pace.is_a_loop]
    return max(
        loops, key=lambda each: (each.last.cause in STEP_CAUSES, each.pace.seconds), default=None
    )


def _warn_once_per_loop(summary: Summary, now: int) -> None:
    summary.slow += 1
    if summary.slow < _KEEPS_HAPPENING:
        return
    before, process.last_slow = process.last_slow, now
    if summary.slow == _KEEPS_HAPPENING and (before is None or now - before > _SAME_LOOP):
        warn(f"{_complaint(summary.last)}. lt.explain() has the details", PerformanceWarning)


def _complaint(event: Event) -> str:
    where = describe(event.origin)
    if event.change is None:
        return f"{event.cause} keeps falling back to the host at {where}; {FALLBACK_REMEDY}"
    effect = "runs uncompiled" if event.kind == "interpreted" else "keeps recompiling"
    difference, remedy = event.change
    return f"the graph at {where} keeps changing ({difference}), so it {effect}; {remedy}"


def _clear() -> None:
    process.summaries.clear()
    process.last_slow = None


metrics.on_reset.append(_clear)

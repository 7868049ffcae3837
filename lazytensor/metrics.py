"""Counters and timers for everything that costs time."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from time import perf_counter
from typing import Any

__all__ = ["counters", "report", "reset", "times"]

_HEADLINES = (
    "compiles",
    "cache_hits",
    "disk_hits",
    "executions",
    "pieces",
    "bounded",
    "interpreted",
    "fallbacks",
    "host_reads",
    "bytes_to_device",
    "bytes_to_host",
)
_PHASES = (
    "recording",
    "compiling",
    "executing",
    "interpreting",
    "falling_back",
    "compiling_behind",
)
_OPS_SHOWN = 8

# The runtime adds to these directly: a function call per op would show in a small step.
tally: defaultdict[str, int] = defaultdict(int)
seconds: dict[str, float] = dict.fromkeys(_PHASES, 0.0)
on_reset: list[Callable[[], None]] = []


class timed:
    """Adds a block's time to a phase."""

    __slots__ = "_phase", "_span", "_start"
    # A front end's profiler: it takes a phase, and gives a context manager if it is listening.
    profiler: Callable[[str], Any] | None = None

    def __init__(self, phase: str) -> None:
        self._phase, self._span = phase, timed.profiler and timed.profiler(phase)

    def __enter__(self) -> None:
        if self._span:
            self._span.__enter__()
        self._start = perf_counter()

    def __exit__(self, *exception: object) -> None:
        seconds[self._phase] += perf_counter() - self._start
        if self._span:
            self._span.__exit__(None, None, None)


def count_fallback(op_name: str) -> None:
    tally["fallbacks"] += 1
    tally[f"fallback.{op_name}"] += 1


def counters() -> Counter[str]:
    """A snapshot of the counters. Subtract two snapshots to measure the code between them.

    >>> before = lt.metrics.counters()
    >>> y = lt.ones(2).sin()
    >>> (lt.metrics.counters() - before)["op.sin"]
    1
    """
    return Counter(dict(tally))


def times() -> dict[str, float]:
    """Seconds spent in each phase. `executing` is the time spent launching and waiting.

    `recording` is the time spent checking calls and finding their types, which a steady loop skips.
    `compiling` is the time that the job waited for XLA; `compiling_behind` did not hold it up.

    >>> list(lt.metrics.times())
    ['recording', 'compiling', 'executing', 'interpreting', 'falling_back', 'compiling_behind']
    """
    return dict(seconds)


def reset() -> None:
    """Zero the counters and timers, and empty `explain`. Compiled programs stay cached.

    >>> lt.metrics.reset()
    >>> lt.metrics.counters()["compiles"]
    0
    """
    tally.clear()
    seconds.update(dict.fromkeys(_PHASES, 0.0))
    for clear in on_reset:
        clear()


def report() -> str:
    """The counters and timers as a table.

    >>> print(lt.metrics.report())
    Counters
      compiles ...
    """
    counts = counters()
    ops = _with_prefix(counts, "op.")
    sections: dict[str, list[tuple[str, str]]] = {
        "Counters": [(name, f"{counts[name]:,}") for name in _HEADLINES],
        "Time": [(phase, f"{spent:.3f} s") for phase, spent in seconds.items()],
        "Fallbacks": _rows(_with_prefix(counts, "fallback."), None),
        f"Most recorded ops (of {ops.total():,})": _rows(ops, _OPS_SHOWN),
    }
    lines = []
    for title, rows in sections.items():
        if rows:
            lines += [title, *(f"  {name:<32}{value:>16}" for name, value in rows)]
    return "\n".join(lines)


def _with_prefix(counts: Counter[str], prefix: str) -> Counter[str]:
    return Counter({k.removeprefix(prefix): n for k, n in counts.items() if k.startswith(prefix)})


def _rows(counts: Counter[str], limit: int | None) -> list[tuple[str, str]]:
    return [(name, f"{count:,}") for name, count in counts.most_common(limit)]

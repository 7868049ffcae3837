"""`lt.explain`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from lazytensor.errors import describe, in_its_package
from lazytensor.runtime.diagnostics import events
from lazytensor.runtime.diagnostics.events import Summary
from lazytensor.text import counted

_BOUNDS_SHOWN = 6
_OUTCOMES = {
    "compile": "compiled",
    "disk_hit": "loaded from the cache on disk",
    "cache_hit": "ran from the cache",
    "interpreted": "interpreted",
    "fallback": "ran on the host",
    "host_read": "read on the host",
}


class _Text(str):
    """Shows as itself at a prompt."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def explain(lines: int | None = 24) -> str:
    """What has cost most, by the user's line: why it was a barrier, compiled or fell back.

    For a loop, it also says whether the host or the device sets the pace. The cheapest are left out
    to keep it within `lines`; None shows them all.

    >>> lt.metrics.reset()
    >>> lt.ones(3).sum().item()
    3.0
    >>> lt.explain()
    0... s  <...>:1  barrier: ...
    """
    groups: dict[tuple[str, str], list[Summary]] = {}
    for summary in list(events.summaries.values()):
        event = summary.last
        title = (
            f"fallback of {event.cause}" if event.kind == "fallback" else f"barrier: {event.cause}"
        )
        groups.setdefault((describe(event.caller), title), []).append(summary)
    ranked = sorted(groups.items(), key=lambda each: -_seconds(each[1]))
    shown: list[str] = []
    for position, ((place, title), group) in enumerate(ranked):
        paragraph = [f"{_seconds(group):.3f} s  {place}  {title}", *_details(group)]
        if lines is not None and shown and len(shown) + len(paragraph) >= lines:
            rest = sum(_seconds(each) for _, each in ranked[position:])
            more = counted(len(ranked) - position, "cheaper cause")
            shown.append(f"{rest:.3f} s  {more}, which lt.explain(None) shows")
            break
        shown += paragraph
    return _Text("\n".join(shown) or "Nothing has run yet.")


def _seconds(group: list[Summary]) -> float:
    """A read lasts through the graphs that it sets off."""
    reads = sum(each.seconds for each in group if each.last.kind == "host_read")
    return max(reads, sum(each.seconds for each in group) - reads)


def _details(group: list[Summary]) -> Iterator[str]:
    """A library may have many lines behind one of the user's. The costliest speaks for them."""
    group = sorted(group, key=lambda each: -each.seconds)
    if inside := [
        in_its_package(x.last.origin) for x in group if x.last.caller is not x.last.origin
    ]:
        others = len(set(inside)) - 1
        yield f"  in {inside[0]}" + (f", and at {counted(others, 'other line')}" if others else "")
    remedies = []
    for kind, outcome in _OUTCOMES.items():
        if not (alike := [each for each in group if each.last.kind == kind]):
            continue
        first, count = alike[0], sum(each.count for each in alike)
        times = "once" if count == 1 else f"{count:,} times"
        nodes = f", {counted(first.last.size, 'node')}" if first.last.size else ""
        overlap = " including the above" if kind == "host_read" and len(group) > len(alike) else ""
        yield f"  {outcome}: {times}, {sum(each.seconds for each in alike):.3f} s{overlap}{nodes}"
        yield from (f"    {reason}" for reason in first.reasons)
        if first.pace.is_a_loop:
            yield f"    {first.pace}"
        if first.change:
            yield f"    changed: {first.change.difference}"
        remedies.append(first.last.remedy(first.change))
    bounds = next((summary.bounds() for summary in group if summary.bounds), ())
    yield from (f"  bounded: {line}" for line in islice(bounds, _BOUNDS_SHOWN))
    yield from (f"  remedy: {remedy}" for remedy in dict.fromkeys(remedies) if remedy)

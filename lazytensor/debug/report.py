"""The report of a run: its parts, and the form for a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lazytensor import metrics
from lazytensor.debug.profile import Profile, Site
from lazytensor.runtime.diagnostics.events import summaries
from lazytensor.text import Source, counted, in_units, printable

# The kinds of event, in the order they are shown.
TITLES = {
    "compile": "Compiles",
    "disk_hit": "Loads from disk",
    "cache_hit": "Cached runs",
    "interpreted": "Interpreted graphs",
    "fallback": "Fallbacks",
    "host_read": "Host reads",
}
RESET_NOTE = "The script called lt.metrics.reset(); the counters start there."

_SITES_SHOWN = 5
_TIMELINE_WIDTH = 56
_SHADES = ".:+#"


class Lane(NamedTuple):
    """One kind of event over the run."""

    kind: str
    events: int
    seconds: float
    shares: list[float]  # How much of each slot of time it took, from 0 to 1.


def headline(profile: Profile) -> str:
    return printable(f"{profile.failure or 'finished'} after {profile.seconds:.2f} s")


def pace() -> list[str]:
    """A sentence on the main loop, if there was one."""
    loops = [each for each in list(summaries.values()) if each.pace.is_a_loop]
    loop = max(loops, key=lambda x: (x.last.barrier.ends_step, x.pace.seconds), default=None)
    return [f"The loop at {Source.of(loop.last.caller).place} is {loop.pace}."] if loop else []


def lanes(profile: Profile) -> Iterator[Lane]:
    width = profile.timeline.slot_seconds
    used = int(profile.seconds / width) + 1
    for kind in TITLES:
        if busy := profile.timeline.busy.get(kind):
            shares = [min(seconds / width, 1.0) for seconds in busy[:used]]
            yield Lane(kind, profile.counts[kind], sum(busy), shares)


def costs(profile: Profile) -> list[tuple[str, list[Site]]]:
    """The sites of each kind of slow event, the costliest kind first."""
    found = [(kind, profile.costliest(kind)) for kind in profile.sites if kind != "cache_hit"]
    return sorted(found, key=lambda each: -sum(site.seconds for site in each[1]))


def advice(site: Site) -> list[tuple[str, str]]:
    pairs = ("changed", site.change and site.change.difference), ("remedy", site.remedy)
    return [(label, printable(text)) for label, text in pairs if text]


def to_text(profile: Profile) -> str:
    lines = [f"lazytensor: {printable(profile.command)} {headline(profile)}", metrics.report()]
    lines += [RESET_NOTE] * profile.was_reset + pace()
    if profile.counts:
        lines.append(f"Timeline (0 to {profile.seconds:.2f} s)")
        lines += [f"  {TITLES[lane.kind]:<20}|{_strip(lane.shares)}|" for lane in lanes(profile)]
    for kind, sites in costs(profile):
        advised: set[tuple[str, str]] = set()
        lines.append(TITLES[kind])
        for site in sites[:_SITES_SHOWN]:
            cost = f"{site.seconds:7.3f} s {counted(site.count, 'time'):>12}"
            lines.append(f"  {cost}  {site.source.place}  {site.cause}")
            fresh = [each for each in advice(site) if each not in advised]
            lines += [f"      {label}: {text}" for label, text in fresh]
            advised.update(each for each in fresh if each[0] == "remedy")
        if len(sites) > _SITES_SHOWN:
            lines.append(f"  and {counted(len(sites) - _SITES_SHOWN, 'more line')}")
    lines += ["Memory"] * bool(profile.footprints)
    for total, title, sizes, largest in profile.footprints[:_SITES_SHOWN]:
        lines += [f"  {in_units(total):>10}  {title}", *(f"      {x}" for x in (sizes, *largest))]
    return "\n".join(lines)


def _strip(shares: list[float]) -> str:
    def letter(position: int) -> str:
        first, last = (each * len(shares) // _TIMELINE_WIDTH for each in (position, position + 1))
        part = shares[first : max(last, first + 1)]
        share = sum(part) / len(part)
        return _SHADES[min(int(share * len(_SHADES)), len(_SHADES) - 1)] if share else " "

    return "".join(map(letter, range(_TIMELINE_WIDTH)))

"""Adding up the events of a whole run, in memory that does not grow with its length."""

from __future__ import annotations

import threading
from collections import Counter, deque
from dataclasses import dataclass
from operator import attrgetter
from time import perf_counter

from lazytensor import metrics
from lazytensor.debug.footprint import Footprint
from lazytensor.errors import Origin, place_of
from lazytensor.runtime.backend import executables
from lazytensor.runtime.diagnostics import events
from lazytensor.runtime.diagnostics.changes import Change
from lazytensor.runtime.diagnostics.events import Event
from lazytensor.text import Source

SLOTS = 256
MAX_SITES = 1024
_FOOTPRINTS = 20
_FIRST_SLOT_SECONDS = 1e-4
# A host read sets off at most a few graphs: one for each device or thread that it waits for.
_NESTED = 16

_cost = attrgetter("seconds")


@dataclass
class Site:
    """The events of one kind and cause at one line."""

    cause: str
    origin: Origin
    count: int = 0
    seconds: float = 0.0
    change: Change | None = None  # The latest.
    remedy: str | None = None

    @property
    def source(self) -> Source:
        return Source.of(self.origin)


class Timeline:
    """Seconds of each kind of event in equal slots of time. Slots merge as the run goes on."""

    def __init__(self) -> None:
        self.slot_seconds = _FIRST_SLOT_SECONDS
        self.busy: dict[str, list[float]] = {}

    def add(self, kind: str, start: float, end: float) -> None:
        self.extend_to(end)
        if kind not in self.busy:
            self.busy[kind] = [0.0] * SLOTS
        width, slots = self.slot_seconds, self.busy[kind]
        for slot in range(max(int(start / width), 0), int(end / width) + 1):
            slots[slot] += max(min(end, (slot + 1) * width) - max(start, slot * width), 0)

    def extend_to(self, end: float) -> None:
        while end / self.slot_seconds >= SLOTS:
            self.slot_seconds *= 2
            for slots in self.busy.values():
                slots[:] = [*map(sum, zip(slots[::2], slots[1::2])), *[0.0] * (SLOTS // 2)]


class _Recent(threading.local):
    def __init__(self) -> None:
        # The start and length of this thread's last events.
        self.spans: deque[tuple[float, float]] = deque(maxlen=_NESTED)


class Profile:
    def __init__(self, command: str) -> None:
        self.command = command
        self.failure: str | None = None
        self.seconds = 0.0
        self.was_reset = False
        self.timeline = Timeline()
        self.counts: Counter[str] = Counter()
        self.sites: dict[str, dict[tuple[object, ...], Site]] = {}
        # Of the compiled graphs that take the most memory, the largest first.
        self.footprints: list[Footprint] = []
        self._start = perf_counter()
        self._recent = _Recent()
        self._lock = threading.RLock()

    def start(self) -> None:
        events.listeners.append(self.add)
        metrics.on_reset.append(self._note_reset)

    def stop(self) -> None:
        events.listeners.remove(self.add)
        metrics.on_reset.remove(self._note_reset)
        with self._lock:
            self.seconds = perf_counter() - self._start
            self.timeline.extend_to(self.seconds)

    def add(self, event: Event) -> None:
        seconds = self._own_seconds(event)
        end = event.start + event.seconds - self._start
        with self._lock:
            self.counts[event.kind] += 1
            self.timeline.add(event.kind, end - seconds, end)
            site = self._site(event)
            site.count += 1
            site.seconds += seconds
            site.change = event.change or site.change
            site.remedy = event.remedy(site.change)
            recording = events.Latest.recording if event.kind in ("compile", "disk_hit") else None
            if recording and (runnable := executables.cached.get(recording.program)):
                found = [*self.footprints, Footprint.of(event, recording, runnable)]
                self.footprints = sorted(found, reverse=True)[:_FOOTPRINTS]

    def costliest(self, kind: str) -> list[Site]:
        """Two calls on one line count as one site."""
        merged: dict[tuple[str, Source], Site] = {}
        for site in self.sites.get(kind, {}).values():
            total = merged.setdefault((site.cause, site.source), Site(site.cause, site.origin))
            total.count += site.count
            total.seconds += site.seconds
            total.change, total.remedy = site.change or total.change, site.remedy or total.remedy
        return sorted(merged.values(), key=_cost, reverse=True)

    def _own_seconds(self, event: Event) -> float:
        """A host read lasts through the compile that it sets off, which is counted already."""
        spans, seconds = self._recent.spans, event.seconds
        while spans and spans[-1][0] >= event.start:
            seconds -= spans.pop()[1]
        spans.append((event.start, event.seconds))
        return max(seconds, 0.0)

    def _site(self, event: Event) -> Site:
        sites = self.sites.setdefault(event.kind, {})
        key = event.cause, place_of(event.caller)
        if key not in sites:
            if len(sites) >= MAX_SITES:
                for cheap in sorted(sites, key=lambda each: sites[each].seconds)[: MAX_SITES // 2]:
                    del sites[cheap]
            sites[key] = Site(event.cause, event.caller)
        return sites[key]

    def _note_reset(self) -> None:
        self.was_reset = True

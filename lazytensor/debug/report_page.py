"""The report of a run as one HTML file, without scripts."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from lazytensor import metrics
from lazytensor.debug import report
from lazytensor.debug.markup import page
from lazytensor.debug.profile import Profile, Site
from lazytensor.debug.report import TITLES, Lane
from lazytensor.text import counted, in_units, printable

_SITES_SHOWN = 20
_TICKS = 4
_TILES = "compiles", "disk_hits", "executions", "interpreted", "fallbacks", "host_reads"


def to_html(profile: Profile) -> str:
    command = printable(profile.command)
    status = "failed" if profile.failure else "muted"
    parts = [
        f"<h1>{escape(command)}</h1>",
        f'<p id="status" class="{status}">{escape(report.headline(profile))}</p>',
        _counters(),
        f'<p class="muted">{report.RESET_NOTE}</p>' * profile.was_reset,
        *(f'<p id="pace">{escape(sentence)}</p>' for sentence in report.pace()),
        _timeline(profile),
        *(_costs(kind, sites, profile.seconds) for kind, sites in report.costs(profile)),
        _memory(profile) if profile.footprints else "",
        "<details><summary>All counters and timers</summary>"
        f"<pre>{escape(metrics.report())}</pre></details>",
    ]
    return page(f"lazytensor run: {command}", "report.css", "\n".join(parts))


def _counters() -> str:
    counts = metrics.counters()
    tiles = (f'<div id="{name}"><dt>{name}</dt><dd>{counts[name]:,}</dd></div>' for name in _TILES)
    return f'<dl id="counters">{"".join(tiles)}</dl>'


def _timeline(profile: Profile) -> str:
    if not profile.counts:
        return _section("timeline", "Timeline", ['<p class="muted">No graph ran.</p>'])
    width = profile.timeline.slot_seconds
    ticks = (f"<span>{profile.seconds * i / _TICKS:.2f} s</span>" for i in range(_TICKS + 1))
    return _section(
        "timeline",
        "Timeline",
        [
            '<div class="lanes">',
            *(_lane(lane, width) for lane in report.lanes(profile)),
            f'<div class="axis muted">{"".join(ticks)}</div></div>',
            '<p class="muted">A bar\'s height is its share of that moment. The rest went to '
            "imports, data loading, recording ops and waiting for the device.</p>",
        ],
    )


def _lane(lane: Lane, slot_seconds: float) -> str:
    def bar(slot: int, share: float) -> str:
        # The briefest event must still show.
        height = max(share, 0.12)
        return (
            f'<rect x="{slot}" y="{1 - height:.2f}" width="1" height="{height:.2f}">'
            f"<title>{share:.0%} of the time at {slot * slot_seconds:.3f} s</title></rect>"
        )

    bars = "".join(bar(slot, share) for slot, share in enumerate(lane.shares) if share)
    return (
        f"<span>{TITLES[lane.kind]}</span>"
        f'<svg class="{lane.kind}" viewBox="0 0 {len(lane.shares)} 1" '
        f'preserveAspectRatio="none">{bars}</svg>'
        f'<span class="number muted">{counted(lane.events, "time")}</span>'
        f'<span class="number">{lane.seconds:.3f} s</span>'
    )


def _costs(kind: str, sites: list[Site], seconds: float) -> str:
    head = (
        '<tr><th class="number">Time</th><th class="number">Of the run</th>'
        '<th class="number">Count</th><th>Cause</th><th>Line</th></tr>'
    )
    rows = [_row(site, seconds) for site in sites[:_SITES_SHOWN]]
    left = len(sites) - len(rows)
    more = f'<p class="muted">And {counted(left, "cheaper line")}.</p>' * bool(left)
    return _section(kind, TITLES[kind], ["<table>", head, *rows, "</table>", more])


def _row(site: Site, seconds: float) -> str:
    source = site.source
    advice = "".join(
        f'<p class="{label}"><b>{label.capitalize()}:</b> {escape(text)}</p>'
        for label, text in report.advice(site)
    )
    return (
        f'<tr><td class="number">{site.seconds:.3f} s</td>'
        f'<td class="number">{site.seconds / seconds:.1%}</td>'
        f'<td class="number">{site.count:,}</td><td><code>{escape(site.cause)}</code></td>'
        f'<td><code class="muted">{escape(source.place)}</code>'
        f"<code>{escape(source.text)}</code>{advice}</td></tr>"
    )


def _memory(profile: Profile) -> str:
    head = '<tr><th class="number">Memory</th><th>Graph</th><th>Largest values</th></tr>'
    rows = (
        f'<tr><td class="number">{in_units(total)}</td>'
        f'<td><code>{escape(title)}</code><p class="muted">{sizes}</p></td>'
        f"<td>{''.join(f'<code>{escape(each)}</code>' for each in largest)}</td></tr>"
        for total, title, sizes, largest in profile.footprints
    )
    return _section("memory", "Memory", ["<table>", head, *rows, "</table>"])


def _section(name: str, title: str, parts: Iterable[str]) -> str:
    return f'<section class="{name}"><h2>{title}</h2>\n{"".join(parts)}</section>'

import pytest

import lazytensor as lt
from lazytensor.debug import report
from lazytensor.debug.profile import MAX_SITES, SLOTS, Profile
from lazytensor.runtime.diagnostics.events import Barrier, Event
from tests.debug.support import here
from tests.front_ends import both, lazy


def add(profile, kind, start, seconds, file="script.py"):
    origin = compile("pass", file, "exec"), 2, ""
    profile.add(
        Event(kind, Barrier("cause"), origin, profile._start + start, seconds, 0, None, origin)
    )


def test_a_host_read_is_not_charged_for_the_compile_that_it_sets_off():
    profile = Profile("script.py")
    add(profile, "cache_hit", 0.0, 0.5)
    add(profile, "compile", 1.25, 2.0)
    add(profile, "host_read", 1.0, 3.0)
    assert profile.costliest("compile")[0].seconds == pytest.approx(2.0)
    assert profile.costliest("host_read")[0].seconds == pytest.approx(1.0)


def test_a_long_run_fits_a_fixed_size_and_keeps_its_costliest_line():
    profile = Profile("script.py")
    add(profile, "fallback", 0.0, 50.0, "costly.py")
    for second in range(100, 5100):
        add(profile, "fallback", second, 0.01, f"generated{second}.py")
    assert len(profile.sites["fallback"]) <= MAX_SITES
    assert profile.costliest("fallback")[0].source.place == "costly.py:1"
    assert profile.counts["fallback"] == 5001
    busy = profile.timeline.busy["fallback"]
    assert len(busy) == SLOTS
    assert sum(busy) == pytest.approx(100.0)
    assert busy[0] == pytest.approx(profile.timeline.slot_seconds)


@both
def test_a_report_names_the_lines_and_outlasts_a_reset(T):
    profile = Profile("script.py")
    profile.start()
    x = lazy(T, [2.0])
    total, place = x.item() + x.item(), here()
    lt.metrics.reset()
    profile.stop()
    x.item()
    text = report.to_text(profile)
    assert total == 4
    assert f"2 times  {place}" in text
    assert profile.counts["host_read"] == 2
    assert report.RESET_NOTE in text

"""`lt.explain`, the warning about a slow loop, `mode="eager"` and `debug_nans`."""

import re
import warnings
from time import perf_counter

import numpy as np
import pytest
import torch

import lazytensor as lt
from lazytensor.runtime.diagnostics import events, pace
from lazytensor.runtime.launch import flights
from tests import front_ends
from tests.debug.support import here
from tests.front_ends import both, lazy


def ones(T, *shape):
    return lazy(T, np.ones(shape, np.float32))


def explained(place):
    """The paragraphs of `lt.explain()` about one line."""
    paragraphs = re.split(r"\n(?! )", lt.explain())
    return "\n".join(each for each in paragraphs if f" s  {place} " in each.partition("\n")[0])


@pytest.fixture
def caught():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", lt.PerformanceWarning)
        yield caught


def test_before_anything_runs():
    assert repr(lt.explain()) == "Nothing has run yet."


def test_the_costliest_cause_leads_and_the_rest_is_cut_to_a_screen(monkeypatch):
    """The clock is ours: the read on line n takes n seconds."""
    x, line = ones(lt, 3), [0]
    monkeypatch.setattr(events, "perf_counter", lambda: perf_counter() + line[0])
    for line[0] in *range(1, 20), 40, *range(20, 30):
        exec(compile("\n" * (line[0] - 1) + "x.tolist()", "script.py", "exec"), {"x": x})
    lines = lt.explain().splitlines()
    assert re.match(r"40\.\d+ s  script.py:40  barrier", lines[0]) and len(lines) <= 24
    assert re.match(r"\d+\.\d+ s  \d+ cheaper causes, which lt.explain\(None\) shows", lines[-1])
    assert lt.explain(None).count("script.py") == 30


@pytest.fixture
def on_the_host():
    with lt.configure(force_fallback=["histc", "counts_in_bins"]):
        yield


def test_a_librarys_line_comes_with_the_users_own_and_advice_for_them(caught, on_the_host):
    import torchmetrics

    metric = torchmetrics.ConfusionMatrix("multiclass", num_classes=3).to("lazytensor")
    labels = lazy(torch, [0, 2, 1])
    for _ in range(12):
        _, place = metric.update(labels, labels), here()
    text = explained(place)
    assert re.search(r"fallback of counts_in_bins\n  in torchmetrics/.*\.py:\d+", text)
    assert "remedy: call it less often" in text and "write it with" not in text
    assert f"at {place} (in torchmetrics/" in str(caught[0].message)


@both
def test_a_steady_loop_takes_a_few_lines_and_no_warning(T, caught):
    weight = ones(T, 4).requires_grad_()
    optimizer = T.optim.SGD([weight], lr=0.1)
    for _ in range(30):
        optimizer.zero_grad()
        (weight * weight).sum().backward()
        _, place = optimizer.step(), here()
    assert f"{place}  barrier: optimizer.step()" in explained(place)
    assert re.search(r"compiled: .*\n(.*\n)*  ran from the cache: 2\d times", explained(place))
    assert len(lt.explain().splitlines()) < 8
    assert caught == []


@both
@pytest.mark.parametrize("reads", [False, True])
def test_a_loop_says_what_sets_its_pace(T, reads, monkeypatch):
    """The clock is ours: the host takes a second for a round, and the device three or none."""
    now = [0.0]
    monkeypatch.setattr(pace, "perf_counter", lambda: now[0])

    def bound(device_seconds):
        lt.metrics.reset()
        busy = flights.Flight(None, [], 0, None) if device_seconds and not reads else None
        monkeypatch.setattr(flights, "unfinished", lambda _: busy)
        x = ones(T, 4)
        for _ in range(8):
            x = x.sin()
            _, place = lt.sync(), here()
            now[0] += 1 + device_seconds * reads
            lt.metrics.seconds["executing"] += device_seconds * reads
        return explained(place)

    assert re.search(r"bound by the host: a round takes 1,000.00 ms.*torch.compile", bound(0))
    assert "bound by the device" in bound(3)


def test_the_profiler_of_pytorch_shows_each_phase(compiled, cold):
    with torch.profiler.profile() as profile:
        ones(torch, 3, 5).cos().sum().item()
    rows = {row.key: row.count for row in profile.key_averages()}
    assert rows["lazytensor::compiling"] == 1
    assert rows["lazytensor::executing"] >= 2, "the launch and the wait"


@both
def test_a_recompile_says_what_changed_and_what_to_do(T, compiled):
    for rows in (17, 19):
        _, place = ones(T, rows, 8).sum().item(), here()
    text = explained(place)
    assert "compiled: 2 times" in text
    assert "read on the host: 2 times" in text
    assert "input 0: [17, 8] -> [19, 8]" in text
    assert "remedy: sizes are bounded" in text


@both
def test_a_changed_argument_is_named_with_its_line(T, compiled):
    x = ones(T, 3, 3)
    for dim in (0, 1):
        y, recorded = x.cumsum(dim), here()
        _, place = y.tolist(), here()
    assert f"cumsum at {recorded}: dim 0 -> 1" in explained(place)


@both
def test_a_fallback_and_its_barrier(T, on_the_host):
    _, place = (ones(T, 3) * 2).long().histc(), here()
    text = explained(place)
    assert "barrier: the fallback of histc" in text
    assert "fallback of histc\n  ran on the host: once" in text
    assert "remedy: " in text


@pytest.mark.parametrize(
    ("mode", "effect"), [("auto", "runs uncompiled"), ("compile", "keeps recompiling")]
)
@both
def test_a_loop_of_changing_shapes_warns_once(T, caught, mode, effect):
    with lt.configure(mode=mode, bound_sizes=False):
        for rows in range(2, 16 if mode == "compile" else 100):
            _, place = ones(T, rows).exp().tolist(), here()
    (warning,) = caught
    assert f"{warning.filename}:{warning.lineno}" == place
    assert re.search(rf"input 0: \[\d+\] -> \[\d+\].*{effect}.*pad", str(warning.message))


@both
def test_a_loop_that_falls_back_on_two_lines_warns_once(T, caught, on_the_host):
    x = ones(T, 3).long()
    for _ in range(100):
        _, place = x.histc(), here()
        x.histc(bins=2)
    (warning,) = caught
    assert f"histc keeps falling back to the host at {place}" in str(warning.message)


@both
def test_a_few_fallbacks_and_shapes_do_not_warn(T, caught, on_the_host):
    for rows in range(2, 6):
        ones(T, rows).exp().long().histc()
    assert caught == []


@both
def test_eager_mode_leaves_nothing_pending_and_compiles_nothing(T, caught, on_cpu):
    with lt.configure(mode="eager"):
        for rows in range(2, 30):
            y = ones(T, rows) * 3
            assert lt.graph().nodes == []
            assert y.sum().item() == 3 * rows
    assert lt.metrics.counters()["compiles"] == 0
    assert 'barrier: mode="eager"\n  interpreted: ' in lt.explain()
    assert caught == []


@both
def test_eager_mode_raises_a_data_error_at_the_call(T):
    x, index = ones(T, 3), lazy(T, [7])
    with lt.configure(mode="eager"), pytest.raises(IndexError, match="7"):
        x.index_select(0, index)
    assert x.sum().item() == 3


@both
def test_debug_nans_names_the_first_op_and_its_line(T):
    x = ones(T, 3)
    with lt.configure(debug_nans=True), pytest.raises(FloatingPointError) as raised:
        y, place = (x - 2).exp() - 1, here(1)
        y.log().sum()
    assert str(raised.value) == f"log: made the first NaN (recorded at {place})"
    assert (x - 2).log().isnan().all().item()


@both
def test_debug_nans_finds_one_in_the_backward_pass(T):
    x = ones(T, 3).requires_grad_()
    with lt.configure(debug_nans=True):
        loss, forward = ((x - 1).sqrt() * 0).sum(), here()
        with pytest.raises(FloatingPointError, match="made the first NaN") as raised:
            loss.backward()
    # PyTorch's autograd does not say which forward op a gradient belongs to.
    assert f"recorded at {forward if T is lt else here(-2)}" in str(raised.value)


@both
def test_debug_nans_tells_a_nan_that_came_with_the_data(T):
    x = lazy(T, [np.nan])
    with lt.configure(debug_nans=True), pytest.raises(FloatingPointError, match="from its input"):
        x.exp()


@both
def test_debug_nans_passes_a_sound_training_step(T):
    with lt.configure(debug_nans=True):
        model = front_ends.place(T, T.nn.Sequential(T.nn.Linear(4, 4), T.nn.LayerNorm(4)))
        optimizer = T.optim.AdamW(model.parameters())
        before = model[1].bias.tolist()
        labels = lazy(T, [0, 3])
        T.nn.functional.cross_entropy(model(ones(T, 2, 4)), labels).backward()
        optimizer.step()
    assert model[1].bias.tolist() != before

"""A loop that follows its shortcuts and its trace must notice when it has left them."""

import gc

import pytest
import torch

import lazytensor as lt
from lazytensor.recorder import traces
from lazytensor.runtime.record import bind
from lazytensor.runtime.step import barrier
from tests.front_ends import both, counts, lazy, place

pytestmark = pytest.mark.usefixtures("compiled", "cold")
ROUNDS = 4


def counting(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(None) or original(*args))
    return calls


@both
def test_a_steady_step_neither_infers_nor_walks_its_graph(T, monkeypatch):
    layers = T.nn.Linear(4, 8), T.nn.Tanh(), T.nn.Linear(8, 2)
    model, x = place(T, T.nn.Sequential(*layers)), lazy(T, [[1.0, 2.0, 3.0, 4.0]] * 3)
    optimizer = T.optim.SGD(model.parameters(), lr=0.1)

    def step():
        optimizer.zero_grad()
        model(x).square().sum().backward()
        optimizer.step()

    for _ in range(ROUNDS):
        step()
    walks, recorded = counting(monkeypatch, traces, "Capture"), counts("op.tanh")
    prepared = counting(monkeypatch, bind, "gather")
    step()
    assert (len(walks), counts("op.tanh") - recorded, counts("compiles")) == (0, 1, 1 + (T is lt))
    assert len(prepared) < 16, "only the update takes the long way"


# Each pair records calls that a careless key would take for the same.
NEAR_TWINS = {
    "an int and a float": ("x.long() * 1", "x.long() * 1.0"),
    "an int and a bool": ("(x > 1) * 1", "(x > 1) * True"),
    "the sign of zero": ("1 / (x * 0.0)", "1 / (x * -0.0)"),
    "one operand or two": ("x - x", "x - y"),
    "swapped operands": ("x - y", "y - x"),
    "an offset": ("x[0] + 1", "x[1] + 1"),
    "strides": ("x + 1", "x.t() + 1"),
    "a write to itself": ("x.add_(y)", "x.add_(x)"),
    "sources that alias": ("x.addcmul_(y, y)", "x.addcmul_(y, y + 1)"),
    "a target among them": ("x.addcmul_(y, y)", "x.addcmul_(x, y)"),
    "a value that is kept": ("x.sin().cos()", "(kept := x.sin()).cos() + 0 * kept"),
}


@both
@pytest.mark.parametrize("name", NEAR_TWINS)
def test_a_call_that_differs_a_little(T, name):
    def run(make):
        results = []
        for source in [NEAR_TWINS[name][0]] * ROUNDS + list(NEAR_TWINS[name]) * ROUNDS:
            names = {"x": make([[1.0, 2.0], [3.0, 4.0]]), "y": make([[5.0, 7.0], [6.0, 9.0]])}
            result = eval(source, {}, names).flatten()
            results += [result.element_size(), *result.tolist()]
        return results

    assert run(lambda data: lazy(T, data)) == pytest.approx(run(torch.tensor), rel=1e-5)


@both
def test_a_known_trace_does_not_donate_what_is_now_held(T):
    x, kept = lazy(T, [0.0, 1.0]), []
    for turn in range(3 * ROUNDS):
        if turn % ROUNDS == ROUNDS - 1:
            kept.append(x.clone())
        x.add_(1)
        lt.sync()
    assert [each.tolist() for each in kept] == [[3, 4], [7, 8], [11, 12]]


@both
def test_a_setting_applies_to_a_call_that_has_a_shortcut(T):
    x = lazy(T, [1.0, 2.0])
    for _ in range(ROUNDS):
        x.sin().tolist()
    with lt.configure(force_fallback="sin"):
        x.sin()
    assert counts("fallback.sin") == 1


@both
def test_a_draw_is_new_each_time(T):
    x = lazy(T, [0.0] * 8)
    assert len({tuple(T.rand_like(x).tolist()) for _ in range(2 * ROUNDS)}) == 2 * ROUNDS


@pytest.mark.parametrize(
    ("middle", "ops", "tunes", "expected"),
    [(10, 800, True, 100), (10, 50, True, 10), (10, 800, False, 10), (7, 800, True, 7)],
)
def test_a_large_graph_makes_the_collector_promote_less(middle, ops, tunes, expected):
    before, x = gc.get_threshold(), lt.ones(2)
    barrier.known_traces.clear()
    gc.set_threshold(700, middle, before[2])
    try:
        with lt.configure(tune_allocator=tunes):
            for _ in range(ops):
                x = x + 1
            assert x.tolist() == [ops + 1] * 2
        assert gc.get_threshold()[:2] == (700, expected)
    finally:
        gc.set_threshold(*before)


def test_new_sizes_make_the_collector_promote_less():
    before, middles = gc.get_threshold(), []
    barrier.known_traces.clear()
    gc.set_threshold(700, 10, before[2])
    try:
        for size in 3, 3, 4:
            lt.ones(size).sin().tolist()
            middles.append(gc.get_threshold()[1])
    finally:
        gc.set_threshold(*before)
    assert middles == [10, 10, 100]

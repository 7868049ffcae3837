"""Ordinary code compiles a bounded number of graphs."""

import numpy as np
import pytest
import torch

import lazytensor as lt
from lazytensor.runtime.diagnostics import events
from tests.front_ends import both, counts, lazy, place

pytestmark = [
    pytest.mark.usefixtures("cold"),
    pytest.mark.filterwarnings("ignore::lazytensor.PerformanceWarning"),
]


def regression(T, rows):
    rng = np.random.default_rng(0)
    x, y = (lazy(T, rng.standard_normal((rows, n), np.float32)) for n in (8, 1))
    model = place(T, T.nn.Sequential(T.nn.Linear(8, 16), T.nn.Tanh(), T.nn.Linear(16, 1)))
    return model, T.optim.AdamW(model.parameters()), x, y


@both
def test_a_moving_slice_with_a_schedule_and_clipping(T):
    model, optimizer, x, y = regression(T, 80)
    schedule = T.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=60)
    for i in range(60):
        optimizer.zero_grad()
        loss = (model(x[i : i + 16]) - y[i : i + 16]).square().mean()
        loss.backward()
        T.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        loss.item()
    assert counts("compiles") <= 4
    # The optimizer's zeros are a graph of their own, so that the first step is like the others.
    assert counts("executions") + counts("interpreted") == 61
    assert counts("interpreted") <= 1 and counts("fallbacks") == 0


@both
@pytest.mark.long
def test_one_function_trains_model_after_model_without_a_late_compile(T):
    for rows in range(2, 6):
        model, optimizer, x, y = regression(T, rows)
        for step in range(6):
            lt.metrics.reset()
            optimizer.zero_grad()
            (model(x) - y).square().mean().backward()
            optimizer.step()
            # What makes the weights runs apart, once, and is not worth compiling.
            ran = {x.last.kind for x in events.summaries.values() if not x.last.barrier.is_setup}
            assert ran == {"cache_hit"} or (step < 3 and ran == {"compile"})


@both
@pytest.mark.usefixtures("at_once")
def test_a_masked_loss_whose_size_changes(T, on_cpu):
    model, optimizer, x, y = regression(T, 200)
    for step in range(30):
        optimizer.zero_grad()
        (model(x) - y)[y > step / 15 - 1].square().mean().backward()
        optimizer.step()
    assert counts("compiles") <= 8 and counts("interpreted") <= 2 and counts("bounded") > 20


@both
@pytest.mark.usefixtures("at_once")
def test_moving_numbers_in_reads_and_writes(T):
    def body(x, i):
        x[i] = i * 0.5
        x[i : i + 2, i % 3] += x[i + 1, i % 4]
        x[:, i % 4].fill_(i).clamp_(i - 1.5, i - 0.5)
        return x.masked_fill(x > i, -i).narrow(0, i, 2).sum().item()

    ours, theirs = lazy(T, np.ones((12, 4), np.float32)), torch.ones(12, 4)
    assert [body(ours, i) for i in range(10)] == [body(theirs, i) for i in range(10)]
    assert counts("compiles") <= 2 and counts("interpreted") == 0


@both
@pytest.mark.slow
@pytest.mark.usefixtures("at_once")
def test_a_loop_without_a_barrier_is_cut_into_pieces_that_repeat(T):
    x, expected = lazy(T, np.arange(16.0)), np.arange(16.0)
    for _ in range(4000):
        x, expected = x.roll(1) * 0.5 + 1, np.roll(expected, 1) * 0.5 + 1
    assert len(lt.graph().nodes) < 2000
    np.testing.assert_allclose(x.tolist(), expected)
    assert counts("compiles") <= 5 and counts("cache_hits") >= 5


@both
def test_growing_graphs_are_interpreted_and_a_steady_loop_is_compiled_again(T, on_cpu):
    def total(size):
        return (lazy(T, [1.0] * size) * 2).sum().item()

    assert [total(size) for size in range(1, 40)] == list(range(2, 80, 2))
    assert 1 <= counts("compiles") <= 3
    for step in range(6):
        lt.metrics.reset()
        total(50)
        assert step < 3 or counts("executions", "compiles") == (1, 0)

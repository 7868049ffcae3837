import numpy as np
import pytest
import torch

import lazytensor as lt
from benchmarks import workloads
from tests.front_ends import with_long


def train(T, model, x, y, steps, schedule=None):
    """The losses, and what each step added to the counters."""
    optimizer = T.optim.AdamW(model.parameters(), lr=1e-3)
    schedule = schedule and schedule(optimizer)
    losses, counts = [], []
    for _ in range(steps):
        lt.metrics.reset()
        optimizer.zero_grad()
        loss = T.nn.functional.cross_entropy(model(x), y)
        loss.backward()
        optimizer.step()
        if schedule:
            schedule.step()
        losses.append(loss.item())
        counts.append(lt.metrics.counters())
    return losses, counts


def assert_steady(counts):
    for each in counts[1:]:
        found = [each[name] for name in ("executions", "compiles", "fallbacks", "interpreted")]
        assert found == [1, 0, 0, 0]


@pytest.mark.parametrize("name", with_long(workloads.NAMES, "gpt", "lstm"))
def test_losses_follow_pytorch_at_one_execution_a_step(name):
    theirs, ours = workloads.build(name, torch), workloads.build(name, lt)
    ours[0].load_state_dict({k: lt.tensor(v.numpy()) for k, v in theirs[0].state_dict().items()})
    with lt.device("cpu"):
        losses, counts = train(lt, *ours, steps=8)
    np.testing.assert_allclose(losses, train(torch, *theirs, steps=8)[0], rtol=2e-3)
    assert_steady(counts)


def test_dropout_and_a_changing_rate_compile_nothing():
    model, x, y = workloads.build("mlp", lt)
    model.insert(2, lt.nn.Dropout(0.5))
    rates = [1, 0.5, 0, 1, 0, 0, 0.25, 1, 1]

    def schedule(optimizer):
        return lt.optim.lr_scheduler.LambdaLR(optimizer, rates.__getitem__)

    losses, counts = train(lt, model, x, y, 8, schedule)
    assert_steady(counts)
    assert losses[4] != losses[5], "at a rate of 0 only a new dropout mask changes the loss"

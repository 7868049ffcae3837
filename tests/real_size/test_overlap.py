"""A large step is cut after its loss. The threshold is lowered, so that small models are."""

from itertools import pairwise

import pytest
import torch
from torch import nn

import lazytensor as lt
from lazytensor.runtime.backend import executables
from lazytensor.runtime.diagnostics import events
from lazytensor.runtime.plan.pieces import cutting, overlap
from lazytensor.runtime.shared import forget_graphs
from tests.front_ends import both, counts, lazy, place
from tests.real_size.test_pieces import task
from tests.torch_device.support import DEVICE, assert_same, numbers, twin
from tests.torch_device.test_training import assert_steady, train

pytestmark = pytest.mark.usefixtures("compiled", "cold")


@pytest.fixture
def all_are_large(monkeypatch):
    monkeypatch.setattr(overlap, "LARGE", 0)
    monkeypatch.setattr(cutting, "LIGHTEST", 8)
    yield
    forget_graphs()


def ops_by_piece():
    chain = executables.cached[events.Latest.recording.program]
    return [{each.op.name for each in piece.program.instructions} for piece in chain._pieces]


@pytest.mark.parametrize("layers", [1, 5])
def test_the_loss_waits_for_no_gradient_and_training_follows_the_cpu(layers, all_are_large):
    model, x, y = task(layers)
    ours = twin(model)
    actual, steps = train(ours, x.to(DEVICE), y.to(DEVICE), torch.optim.AdamW(ours.parameters()), 4)
    assert actual == pytest.approx(train(model, x, y, torch.optim.AdamW(model.parameters()), 4)[0])
    assert_same(ours.state_dict(), model.state_dict(), 1e-4)
    assert_steady(steps[1:])
    pieces = ops_by_piece()
    last = next(i for i, ops in enumerate(pieces) if "nll_loss_forward" in ops)
    assert not any("backward" in name for ops in pieces[: last + 1] for name in ops)
    assert len(pieces) > last + 2


def step_of(T, model, x):
    optimizer = T.optim.SGD(model.parameters(), lr=0.1)
    loss = model(x).square().mean()
    loss.backward()
    optimizer.step()
    return loss.item()


@both
def test_a_small_step_stays_whole_and_a_large_one_does_not(T):
    for rows, is_cut in (8, False), (1 << 16, True):
        model = place(T, T.nn.Sequential(T.nn.Linear(1, 64), T.nn.Tanh(), T.nn.Linear(64, 64)))
        step_of(T, model, lazy(T, [[1.0]]).expand(rows, 1))
        assert bool(counts("pieces")) == is_cut


def test_the_cut_takes_no_more_than_a_tenth_more_memory(monkeypatch):
    def peak():
        forget_graphs()
        blocks = ((nn.Linear(x, y), nn.GELU()) for x, y in pairwise(widths))
        step_of(torch, nn.Sequential(*sum(blocks, ())).to(DEVICE), numbers(8192, 8).to(DEVICE))
        return executables.cached[events.Latest.recording.program].need

    widths = 8, 256, 192, 320, 128, 224, 160, 8
    in_pieces = peak()
    assert counts("pieces")
    monkeypatch.setattr(overlap, "LARGE", 1 << 40)
    assert in_pieces <= 1.1 * peak()


def test_convolutions_on_a_cpu_stay_whole_and_explain_says_why(all_are_large, on_cpu):
    step_of(torch, nn.Conv1d(2, 2, 3).to(DEVICE), numbers(1, 2, 5).to(DEVICE))
    assert not counts("pieces") and "not cut after its loss" in lt.explain()

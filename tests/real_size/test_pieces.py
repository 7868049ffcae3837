"""Graphs that repeat run as pieces. The thresholds are lowered, so that small models do."""

import io
import random
import sys
import time
from itertools import pairwise

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import lazytensor as lt
from lazytensor.lowering.executable import Executable
from lazytensor.runtime.backend import executables
from lazytensor.runtime.diagnostics import events, notice
from lazytensor.runtime.plan.pieces import cutting
from lazytensor.runtime.plan.pieces.repeats import Repeats
from lazytensor.runtime.shared import forget_graphs
from tests.front_ends import both, counts, lazy, on_device_only
from tests.torch_device.support import DEVICE, assert_same, numbers, twin
from tests.torch_device.test_training import assert_steady, train

pytestmark = pytest.mark.usefixtures("compiled", "cold")


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(cutting, "LIGHTEST", 8)
    monkeypatch.setattr(cutting, "WORTH_CUTTING", 30)
    cutting.cut.cache_clear()
    yield
    cutting.cut.cache_clear()
    forget_graphs()


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.up, self.down = nn.LayerNorm(4), nn.Linear(4, 6), nn.Linear(6, 4)

    def forward(self, x):
        return x + self.down(self.up(self.norm(x)).view(-1, 2, 3).tanh().flip(1).flatten(1)) * 0.5


def task(layers):
    torch.manual_seed(0)
    return nn.Sequential(*(Block() for _ in range(layers))), numbers(5, 4), torch.arange(5) % 4


OPTIMIZERS = {
    "one node": lambda p: torch.optim.AdamW(p, 0.01),
    "fused": lambda p: torch.optim.Adam(p, 0.01, fused=True, amsgrad=True),
    "foreach": lambda p: torch.optim.RMSprop(p, 0.001, momentum=0.5),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_training_in_pieces_follows_the_cpu(name, small_pieces):
    model, x, y = task(8)
    ours = twin(model)
    actual, steps = train(ours, x.to(DEVICE), y.to(DEVICE), OPTIMIZERS[name](ours.parameters()), 3)
    assert actual == pytest.approx(
        train(model, x, y, OPTIMIZERS[name](model.parameters()), 3)[0], 1e-4
    )
    assert_same(ours.state_dict(), model.state_dict(), 1e-3)
    assert_steady(steps[1:])
    assert steps[-1]["pieces"] > 12
    chain = executables.cached[events.Latest.recording.program]
    assert chain.fresh < 1.1 * sum(p.nbytes for p in model.parameters()), "only gradients are new"


@pytest.mark.slow
def test_more_layers_compile_nothing_more(small_pieces):
    compiles = []
    for layers in 8, 24:
        forget_graphs()
        model, x, y = task(layers)
        optimizer = torch.optim.AdamW(model.to(DEVICE).parameters())
        train(model, x.to(DEVICE), y.to(DEVICE), optimizer, 1)
        compiles.append(sum(len(each.instructions) for each in executables.of_pieces))
    assert 0 < compiles[1] <= 1.2 * compiles[0]


def test_a_bad_label_leaves_every_layer_as_it_was(small_pieces):
    model, x, y = task(8)
    optimizer = torch.optim.AdamW(model.to(DEVICE).parameters())

    def step(labels):
        train(model, x.to(DEVICE), on_device_only(labels.to(DEVICE)), optimizer, 1)

    step(y)
    before = {name: value.cpu() for name, value in model.state_dict().items()}
    with pytest.raises(IndexError, match=r"9.*test_training.py"):
        step(y + 6)
    assert counts("pieces")
    assert_same(dict(model.state_dict()), before, 0)
    step(y)
    assert not torch.equal(model[3].up.weight.cpu(), before["3.up.weight"])


@both
def test_a_failed_check_in_the_last_piece_leaves_the_results_of_the_others(T, small_pieces):
    table, total = lazy(T, [1.0, 2.0]), lazy(T, [0.0])
    for _ in range(60):
        total = (total + 1).abs()
    with pytest.raises(IndexError, match="index_select: index 60"):
        table.index_select(0, total.long())
    assert counts("pieces") and total.item() == 60


@both
def test_a_long_loop_compiles_in_pieces(T):
    def run(x, turns):
        for i in range(20 * turns):
            x = (x * 0.9).sin() + 0.1 if i % 20 else x.cos()
        return x.tolist()

    with lt.configure(mode="compile"):
        assert run(lazy(T, [0.5]), 80) == pytest.approx(run(torch.tensor([0.5]), 80), 1e-5)
    assert counts("executions") == 1
    assert counts("compiles") <= 3 < counts("pieces")


@pytest.mark.slow
def test_a_stock_llama_is_cut_at_its_real_thresholds():
    transformers = pytest.importorskip("transformers")
    sizes = {"vocab_size": 16, "hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes, num_hidden_layers=24))
    ours, ids = twin(model), torch.arange(6)[None]
    for each, data in (model, ids), (ours, ids.to(DEVICE)):
        optimizer = torch.optim.SGD(each.parameters(), 0.1)
        F.cross_entropy(each(data).logits[0], data[0]).backward()
        optimizer.step()
    programs = [piece.program for piece in cutting.cut(events.Latest.recording.program)]
    total, distinct = (sum(len(x.instructions) for x in some) for some in (programs, set(programs)))
    assert total > 4 * distinct
    assert_same(ours.state_dict(), model.state_dict())


@pytest.mark.parametrize("seed", range(20))
def test_the_pieces_of_a_sequence_repeat(seed):
    rng = random.Random(seed)
    body, count = rng.choices(range(6), k=rng.randint(20, 90)), rng.randint(30, 60)
    items = [*rng.choices(range(9), k=25), *body * count, *rng.choices(range(9), k=25)]
    cuts = Repeats(items, [1] * len(items), 16).cuts()
    assert (cuts[0], cuts[-1]) == (0, len(items))
    assert sum(map(len, {tuple(items[a:b]) for a, b in pairwise(cuts)})) < 50 + 3 * len(body)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_compile_says_so_on_a_terminal(is_terminal, monkeypatch):
    terminal, compile_it = io.StringIO(), Executable.compile

    def after_the_timer(program):
        while is_terminal and not terminal.getvalue():
            time.sleep(0.01)
        return compile_it(program)

    terminal.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(notice, "SECONDS", 0)
    monkeypatch.setattr(Executable, "compile", after_the_timer)
    lt.ones(3).sin().tolist()
    expected = "lazytensor: compiling a graph of 2 ops for " + __file__
    assert terminal.getvalue().startswith(expected) if is_terminal else not terminal.getvalue()

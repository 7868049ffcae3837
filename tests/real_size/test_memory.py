"""Laziness costs no memory: by counters, and by XLA's analysis of each executable."""

import gc
import re

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

import lazytensor as lt
from lazytensor.runtime.backend import executables
from lazytensor.runtime.diagnostics import events
from lazytensor.runtime.launch import flights
from tests.front_ends import both, counts, lazy, place, python
from tests.torch_device.support import DEVICE, assert_same, gradients, numbers, twin

pytestmark = pytest.mark.usefixtures("compiled", "cold")
MIB = 1 << 20


def batch(T, value):
    """A quarter of a MiB."""
    return lazy(T, np.full((256, 256), value, np.float32))


@both
def test_a_loop_without_a_read_is_cut_by_bytes_into_equal_graphs(T):
    total = lazy(T, 0.0)
    with lt.configure(max_pending_mb=2):
        for i in range(80):
            x, y = batch(T, i), batch(T, 1)
            total += (x - y).mean()
            assert len(lt.graph().nodes) <= 15
    assert total.item() == sum(range(80)) - 80
    assert counts("compiles") <= 3 and counts("executions") > 15
    assert "the cap on pending bytes" in lt.explain()


@both
def test_data_that_is_still_held_cuts_nothing(T):
    with lt.configure(max_pending_mb=1):
        kept, total = [], 0
        for i in range(20):
            kept.append(batch(T, i))
            total = total + kept[-1].mean()
    assert (total.item(), counts("executions")) == (190, 1)


@both
def test_a_launch_waits_when_too_much_is_in_flight(T, monkeypatch):
    waits = []
    monkeypatch.setattr(flights, "unfinished", flights.last.get)
    monkeypatch.setattr(flights, "wait", lambda: waits.append(flights.last.clear()))
    with lt.configure(max_pending_mb=1):
        for i in range(12):
            result = batch(T, i).sum()
            lt.sync()
    assert (len(waits), result.item()) == (3, 11 * 256**2)


@both
def test_the_batches_of_an_accumulation_share_an_executable(T):
    def run(T, move):
        weight = move(T.tensor([[1.0, -1.0], [0.5, 2.0]])).requires_grad_()
        optimizer, steps = T.optim.SGD([weight], lr=0.1), []
        for _ in range(3):
            lt.metrics.reset()
            optimizer.zero_grad()
            for i in range(6):
                (move(T.tensor([[i, 1.0]])) @ weight).tanh().sum().backward()
            optimizer.step()
            steps.append(counts("compiles", "executions"))
        return weight.flatten().tolist(), steps

    actual, steps = run(T, lambda x: place(T, x))
    assert actual == pytest.approx(run(torch, lambda x: x)[0], abs=1e-6)
    assert steps == [(3, 7), (0, 7), (0, 7)]


@both
def test_passes_that_add_to_nothing_leave_one_execution(T):
    a, b = (lazy(T, [1.0], requires_grad=True) for _ in range(2))
    optimizer = T.optim.SGD([a, b], lr=0.1)
    for each in a, b:
        (each * each).sum().backward()
    optimizer.step()
    assert counts("executions") == 1


class Wide(nn.Module):
    """Each block's activations take 2 MiB, and little else does."""

    def __init__(self, wrap):
        super().__init__()
        self.wrap = wrap
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Linear(4, 256), nn.GELU(), nn.Linear(256, 4)) for _ in range(8)
        )

    def forward(self, x):
        for block in self.blocks:
            x = x + self.wrap(block, x)
        return x


def need_of_a_pass(model, x):
    model(x).square().mean().backward()
    lt.sync()
    return executables.cached[events.Latest.recording.program].need


@pytest.mark.parametrize("how", ["reentrant", "not reentrant", "torch.compile"])
def test_checkpointing_saves_memory(how, on_cpu):
    def wrap(block, x):
        return checkpoint(block, x, use_reentrant=how == "reentrant")

    torch.manual_seed(0)
    model, x = Wide(wrap), numbers(1024, 4).requires_grad_()
    ours = twin(model)
    need = need_of_a_pass(torch.compile(ours) if how == "torch.compile" else ours, x.to(DEVICE))
    model(x).square().mean().backward()
    assert_same(gradients(ours), gradients(model), 1e-4)
    assert need < 6 * MIB


def test_without_checkpointing_the_activations_show(on_cpu):
    model = Wide(lambda block, x: block(x)).to(DEVICE)
    assert need_of_a_pass(model, numbers(1024, 4).to(DEVICE)) > 8 * MIB


def torch_free(wrap, dropout=0.0, layers=8):
    lt.manual_seed(0)
    blocks = lt.nn.ModuleList(
        lt.nn.Sequential(
            lt.nn.Linear(4, 256), lt.nn.GELU(), lt.nn.Dropout(dropout), lt.nn.Linear(256, 4)
        )
        for _ in range(layers)
    )

    def model(x):
        for block in blocks:
            x = x + wrap(block, x)
        return x

    return model, list(blocks.parameters())


def test_lt_checkpoint_saves_memory(on_cpu):
    model, x = torch_free(lt.checkpoint)[0], lt.randn(1024, 4)
    lt.sync()
    assert need_of_a_pass(model, x) < 6 * MIB


@pytest.mark.parametrize("replayed", [False, True])
def test_lt_checkpoint_keeps_random_numbers_and_autocast(replayed):
    def run(wrap):
        model, parameters = torch_free(wrap, dropout=0.5, layers=2)
        optimizer = lt.optim.SGD(parameters, lr=0.1)

        def step(x):
            optimizer.zero_grad()
            with lt.autocast():
                loss = model(x).square().mean()
            loss.backward()
            optimizer.step()

        step = lt.compile(step) if replayed else step
        for _ in range(5):
            step(lt.randn(8, 4))
        return [each.tolist() for each in parameters], lt.rand(()).item()

    assert run(lt.checkpoint) == run(lambda block, x: block(x))
    assert bool(counts("op.call")) == replayed


def test_lt_checkpoint_with_trees_closures_and_second_derivatives():
    def run(wrap):
        x, w = lt.tensor([1.0, 2.0], requires_grad=True), lt.tensor([3.0, 4.0], requires_grad=True)
        scaled = w * 2
        found = wrap(lambda x, power: {"y": (x * scaled * w) ** power, "x": x, "n": 3}, x, power=2)
        assert found["x"] is x and found["n"] == 3
        first = lt.autograd.grad(found["y"].sum(), [x, w], create_graph=True)
        return [g.tolist() for g in (*first, *lt.autograd.grad(sum(first).sum(), [x, w]))]

    assert run(lt.checkpoint) == run(lambda f, *args, **kwargs: f(*args, **kwargs))


def test_lt_checkpoint_refuses_what_would_give_wrong_gradients():
    x, w = lt.ones(2), lt.ones(2, requires_grad=True)
    y = lt.checkpoint(lambda x: x * w, x)
    x.add_(1)
    with pytest.raises(RuntimeError, match="inplace"):
        y.sum().backward()
    y = lt.checkpoint(lambda x: x * w, x)
    w = lt.ones(2, requires_grad=True)
    with pytest.raises(RuntimeError, match="other things"):
        y.sum().backward()
    with pytest.raises(TypeError, match=r"torch\.utils\.checkpoint"):
        lt.checkpoint(torch.sin, lazy(torch, [1.0]))


@pytest.mark.parametrize("module", ["lazytensor", "accelerator"])
def test_the_figures_of_memory(module, on_cpu):
    api = getattr(torch, module)
    gc.collect()
    api.reset_peak_memory_stats(DEVICE)
    start = api.memory_allocated(DEVICE)
    uploaded, made = torch.ones(MIB).to(DEVICE), torch.ones(1024, 512, device=DEVICE)
    assert api.memory_allocated(DEVICE) - start == pytest.approx(6 * MIB, abs=4096)
    assert (made @ made.T)[0].sum().item() > 0
    del uploaded, made
    api.empty_cache()
    assert api.memory_allocated(DEVICE) - start == pytest.approx(0, abs=4096)
    assert 10 * MIB <= api.max_memory_allocated(DEVICE) - start < 14 * MIB
    api.reset_peak_memory_stats(DEVICE)
    assert api.max_memory_allocated(DEVICE) == api.memory_allocated(DEVICE)


def test_the_report_shows_memory_by_module(tmp_path):
    (tmp_path / "run.py").write_text(
        "import lazytensor as lt\n"
        "lt.configure(mode='compile')\n"
        "model = lt.nn.Sequential(lt.nn.Linear(2, 1024), lt.nn.Linear(1024, 1))\n"
        "model(lt.ones(512, 2)).sum().item()\n"
    )
    text = python("-m", "lazytensor", "run", "--report", "r.html", "run.py", cwd=tmp_path).stderr
    for report in text, (tmp_path / "r.html").read_text():
        assert "2.0 MiB in Sequential.0: linear f32[512, 1024]" in report
        assert re.search(r"inputs .*B, outputs .*B, scratch .*B", report)


@pytest.mark.slow
def test_the_checkpointing_of_transformers_saves_memory(on_cpu):
    transformers = pytest.importorskip("transformers")
    sizes = {"vocab_size": 8, "hidden_size": 8, "intermediate_size": 512, "num_attention_heads": 1}
    config = transformers.LlamaConfig(**sizes, num_hidden_layers=4, use_cache=False)
    model, ids = (
        transformers.LlamaForCausalLM(config).to(DEVICE),
        torch.ones(64, 8).long().to(DEVICE),
    )
    plain = need_of_a_pass(lambda x: model(x).logits, ids)
    model.zero_grad()
    model.gradient_checkpointing_enable()
    assert need_of_a_pass(lambda x: model(x).logits, ids) < 0.7 * plain


def test_joining_thousands_of_results_once_compiles_nothing(on_cpu):
    with lt.configure(mode="auto"):
        assert lt.cat([lt.tensor([1.0]) for _ in range(2000)]).sum().item() == 2000
    assert counts("compiles") == 0

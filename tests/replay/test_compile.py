import dataclasses
import operator
import threading
import warnings

import numpy as np
import pytest
import torch

import lazytensor as lt
import lazytensor.torch
from lazytensor import nn
from lazytensor.nn import functional as F


class Run:
    """A model with dropout and BatchNorm, and its training step, compiled or not."""

    def __init__(self, wrap, optimizer=lt.optim.AdamW, schedule_inside=False):
        lt.manual_seed(0)
        self.model = model = nn.Sequential(
            nn.Linear(6, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.3), nn.Linear(8, 3)
        )
        self.optimizer = optimizer(model.parameters(), lr=0.05)
        self.schedule = lt.optim.lr_scheduler.OneCycleLR(self.optimizer, 0.1, total_steps=99)
        self.schedule_inside = schedule_inside
        self.compiled = wrap(self.body)

    def body(self, x, y):
        note_a_call()
        self.optimizer.zero_grad()
        loss = F.cross_entropy(self.model(x), y)
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        self.optimizer.step()
        if self.schedule_inside:
            self.schedule.step()
        return loss

    def steps(self, count):
        losses = []
        for _ in range(count):
            rng = np.random.default_rng(self.schedule.last_epoch + 1)
            x, y = rng.standard_normal((16, 6), np.float32), rng.integers(3, size=16)
            losses.append(self.compiled(lt.tensor(x), lt.tensor(y)).item())
            if not self.schedule_inside:
                self.schedule.step()
        return losses

    def state(self):
        gradients = [p.grad for p in self.model.parameters() if p.grad is not None]
        tensors = [*self.model.state_dict().values(), *gradients]
        return np.concatenate([each.numpy().ravel() for each in tensors])


def plain(function):
    return function


def note_a_call():
    """A counter in Python would keep the function from being replayed."""
    lt.zeros(1).erfc()


def calls():
    return lt.metrics.counters()["op.erfc"]


def counted(function):
    def body(*arguments, **keywords):
        note_a_call()
        return function(*arguments, **keywords)

    return lt.compile(body)


@pytest.mark.parametrize(
    ("optimizer", "schedule_inside"), [(lt.optim.AdamW, False), (lt.optim.SGD, True)]
)
def test_twenty_steps_give_the_plain_loops_losses(optimizer, schedule_inside):
    expected = Run(plain, optimizer, schedule_inside)
    losses = expected.steps(20)
    run = Run(lt.compile, optimizer, schedule_inside)
    lt.metrics.reset()
    found, called = run.steps(3), calls()
    lt.metrics.reset()
    np.testing.assert_allclose(found + run.steps(17), losses, rtol=1e-4)
    counts = lt.metrics.counters()
    assert (counts["executions"], counts["compiles"], counts["op.linear"]) == (17, 0, 0)
    assert called == 2, "once to make the optimizer's state, and once under guards"
    # A bias before BatchNorm has a gradient of rounding noise, which Adam blows up.
    keep = slice(6 * 8 + 8 + 4 * 8, None)
    np.testing.assert_allclose(run.state()[keep], expected.state()[keep], atol=1e-4)


def replace_layer(run):
    run.model[4] = nn.Linear(8, 3)
    run.optimizer.add_param_group({"params": list(run.model[4].parameters())})
    run.schedule = lt.optim.lr_scheduler.StepLR(run.optimizer, 1)


CHANGES = {
    "eval": lambda run: run.model.eval(),
    "dropout rate": lambda run: setattr(run.model[3], "p", 0.8),
    "parameter": lambda run: setattr(run.model[4], "bias", nn.Parameter(lt.tensor([9.0, 0, 0]))),
    "data": lambda run: setattr(run.model[4].bias, "data", lt.tensor([9.0, 0, 0])),
    "in place": lambda run: run.model[4].weight.data.mul_(3),
    "layer": replace_layer,
    "frozen": lambda run: run.model[4].requires_grad_(False),
    "hook": lambda run: run.model[4].register_forward_hook(lambda m, x, y: y * 3),
    "optimizer state": lambda run: run.optimizer.state.clear(),
    "flag": lambda run: run.optimizer.param_groups[0].update(maximize=True),
    "seed": lambda run: lt.manual_seed(5),
}


@pytest.mark.parametrize("change", CHANGES)
def test_no_stale_graph_is_replayed(change):
    def losses(wrap):
        run = Run(wrap, lt.optim.SGD)
        before = run.steps(3)
        CHANGES[change](run)
        return before + run.steps(3)

    np.testing.assert_allclose(losses(lt.compile), losses(plain), rtol=1e-4)


def test_switching_back_and_forth_replays_each_mode():
    dropout = nn.Dropout(0.5)
    forward = counted(lambda x: dropout(x) * 2)
    for training in [True, False] * 5:
        dropout.train(training)
        assert bool((forward(lt.ones(64)) == 0).any()) == training
    assert calls() == 3


def test_values_held_across_a_replay_stay_as_they_were():
    weight = lt.ones(3)
    average = weight.clone()

    def body(x):
        before = weight.clone()
        weight.add_(x)
        average.copy_(weight)
        return {"z": before, "a": [weight, weight[1:]]}

    step = counted(body)
    results, snapshots = [], []
    for _ in range(4):
        snapshots.append(weight.clone())
        results.append(step(lt.ones(3)))
    assert [each["z"][0].item() for each in results] == [1, 2, 3, 4]
    assert [each[0].item() for each in snapshots] == [1, 2, 3, 4]
    assert list(results[-1]) == ["z", "a"] and results[-1]["a"][0] is weight
    assert results[-1]["a"][1].tolist() == [5, 5] and average.tolist() == [5, 5, 5]
    assert calls() == 2


def test_signatures_views_and_writes_to_arguments():
    @dataclasses.dataclass
    class Batch:
        x: lt.Tensor

    data = lt.arange(12.0)
    scale = counted(lambda batch, by: batch.x.mul_(by).sum() + lt.tensor(0.5).add_(1))
    sums = [scale(Batch(data[i : i + 3]), by=2).item() for i in (0, 3, 6)]
    assert sums == [7.5, 25.5, 43.5]
    assert scale(Batch(data[9:]), by=-1).item() == -28.5
    assert data.tolist() == [0, 2, 4, 6, 8, 10, 12, 14, 16, -9, -10, -11]
    assert scale(Batch(lt.ones(2)), by=2).item() == 5.5


def test_slices_that_move_through_a_dataset_replay_as_one_execution():
    data = lt.arange(100.0)
    step = counted(lambda x, y: (x.view(2, 2).T[0].sum(), y * 2))
    for start in range(0, 60, 4):
        if start == 20:
            lt.metrics.reset()
        total, doubled = step(data[start : start + 4], data[start + 1 : start + 5])
        assert (total.item(), doubled[0].item()) == (2 * start + 2, 2 * start + 2)
    counts = lt.metrics.counters()
    assert (calls(), counts["executions"], counts["compiles"]) == (0, 10, 0)


def test_a_slice_whose_offset_is_read_is_not_taken_to_move():
    data = lt.arange(40.0)
    step = lt.compile(lambda x: x + operator.methodcaller("storage_offset")(x))
    with warnings.catch_warnings(action="ignore"):
        assert [step(data[i : i + 1]).item() for i in range(8)] == list(range(0, 16, 2))


def test_attributes_of_arguments_and_results():
    def tag(x):
        y = x * getattr(x, "on", True)
        y.tag = "made"
        return y

    step, x = lt.compile(tag), lt.ones(())
    with pytest.warns(lt.PerformanceWarning, match="attributes or hooks of its own"):
        assert [step(x).tag for _ in range(5)] == ["made"] * 5
    step = lt.compile(lambda x: x * getattr(x, "on", True))
    assert [step(x).item() for _ in range(4)] == [1] * 4
    x.on = False
    assert step(x).item() == 0


def test_the_warning_names_the_attribute_that_keeps_changing():
    layer = nn.ReLU()
    step = lt.compile(lambda x: layer(x))
    with pytest.warns(lt.PerformanceWarning, match="layer.steps keeps changing"):
        for layer.steps in range(12):
            step(lt.ones(1))


def test_a_size_is_an_argument_by_value():
    fill = counted(lambda size: lt.ones(size).sum())
    assert [fill(lt.ones(2, n).shape).item() for n in (3, 3, 3, 3, 4)] == [6, 6, 6, 6, 8]
    assert calls() == 3


def test_a_replay_is_one_node_among_plain_ops():
    scale = lt.compile(lambda x: (x * 3).sin())
    for _ in range(3):
        result = scale(lt.ones(2) + 1)
    graph = lt.last_graph()
    assert [(node.op, bool(node.call)) for node in graph.nodes] == [
        ("full", False),
        ("add", False),
        ("mul", True),
        ("sin", True),
    ]
    assert "  call 0 at test_compile.py:" in str(graph) and "stablehlo.sine" in graph.stablehlo()
    np.testing.assert_allclose(result.numpy(), np.sin(6), rtol=1e-6)


@pytest.mark.usefixtures("uncompiled")
def test_a_call_is_interpreted_where_its_graph_is_not_compiled():
    split = counted(lambda x: (x * 5).cumsum(0).sort(descending=True))
    for n in range(4):
        values, indices = split(lt.full((2,), float(n)))
        assert values.tolist() == [10 * n, 5 * n]
    assert (calls(), lt.metrics.counters()["executions"], indices.tolist()) == (2, 0, [1, 0])


def test_gradients_accumulate_across_replays():
    weight = lt.ones(2, requires_grad=True)
    accumulate = counted(lambda x: (weight * x).sum().backward())
    for _ in range(3):
        weight.grad = None
        for value in (1.0, 2.0, 4.0):
            accumulate(lt.full((2,), value))
        assert weight.grad.tolist() == [7, 7]
    assert calls() == 3


def test_a_rebound_variable_is_never_stale_and_warns_once():
    total = lt.zeros(())

    @lt.compile
    def add(x):
        nonlocal total
        total = total + x

    with pytest.warns(
        lt.PerformanceWarning, match=r"test_compile.py:\d+: it changes total"
    ) as caught:
        for _ in range(25):
            add(lt.tensor(2.0))
    assert total.item() == 50 and len(caught) == 1


def test_an_optimizer_that_computes_in_python_stays_right():
    class Decaying(lt.optim.Optimizer):
        @lt.no_grad()
        def step(self):
            for group in self.param_groups:
                for p in group["params"]:
                    p.sub_(2 * group["lr"] * p.grad)

    weight = lt.zeros((), requires_grad=True)
    optimizer = Decaying([weight], {"lr": 1.0})

    @lt.compile
    def step():
        optimizer.zero_grad()
        (weight * 1).backward()
        optimizer.step()

    for rate in (1.0, 1.0, 1.0, 4.0, 4.0):
        optimizer.param_groups[0]["lr"] = rate
        step()
    assert weight.item() == -22


@pytest.mark.parametrize("body", [lambda x: x.sum().item(), lambda x: len(x.nonzero())])
def test_a_host_read_or_fallback_is_right_and_names_the_line(body):
    read = lt.compile(body)
    with pytest.warns(lt.PerformanceWarning, match=r"test_compile.py:\d+: .* the host") as caught:
        assert [read(lt.ones(n)) for n in (3, 3, 3, 3, 2)] == [3, 3, 3, 3, 2]
    assert len(caught) == 1


def test_gradients_flow_back_into_it():
    layer = nn.Linear(2, 1)
    forward = lt.compile(layer)
    with pytest.warns(lt.PerformanceWarning, match="no_grad"):
        for _ in range(5):
            forward(lt.ones(2)).sum().backward()
    assert layer.weight.grad.tolist() == [[5, 5]]


def test_a_second_backward_raises_as_it_does_without_a_replay():
    run = Run(lt.compile)
    run.steps(3)
    loss = run.compiled(lt.ones(16, 6), lt.tensor([1] * 16))
    with pytest.raises(RuntimeError, match="a second time"):
        loss.backward()


def test_only_a_function_can_be_compiled():
    with pytest.raises(TypeError, match="takes a function, not int"):
        lt.compile(3)


def test_a_bad_label_in_a_replay_does_what_it_does_in_a_plain_call():
    def outcome(wrap):
        run = Run(wrap, lt.optim.SGD)
        run.steps(3)
        with pytest.raises(IndexError):
            run.compiled(lt.ones(16, 6), lt.tensor([7] * 16))
        return [*run.steps(2), *run.state()]

    np.testing.assert_allclose(outcome(lt.compile), outcome(plain), atol=1e-5)


@pytest.mark.filterwarnings("ignore:lt.compile")
def test_another_thread_runs_at_each_call():
    other, seen = lt.zeros(()), []

    def body(x):
        thread = threading.Thread(target=lambda: seen.append(other.add_(1).item()))
        thread.start()
        thread.join()
        return x * 2

    double = lt.compile(body)
    assert [double(lt.tensor(float(n))).item() for n in range(3)] == [0, 2, 4]
    assert seen == [1, 2, 3]


@pytest.mark.filterwarnings("ignore:lt.compile")
@pytest.mark.parametrize("as_argument", [True, False])
def test_pytorch_tensors_run_as_an_ordinary_step(as_argument):
    x = torch.ones(2, device="lazytensor")
    double = counted(lambda *given: x.mul_(2).sum().item())
    assert [double(*[x] * as_argument) for _ in range(3)] == [4, 8, 16] and calls() == 3

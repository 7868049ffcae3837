"""Whole training loops, with no barrier but the optimizer's own."""

import warnings

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import lazytensor as lt
from benchmarks import workloads
from tests.front_ends import with_long
from tests.torch_device.support import DEVICE, agrees, assert_same, numbers, twin

pytestmark = pytest.mark.usefixtures("cold")
WORKLOADS = [*workloads.NAMES, "llama"]


def train(model, inputs, targets, optimizer, steps):
    """The losses, and what each step added to the counters."""
    losses, counts = [], []
    for _ in range(steps):
        before = lt.metrics.counters()
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs), targets)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        counts.append(lt.metrics.counters() - before)
    return losses, counts


def assert_steady(counts):
    for step in counts:
        slow = step["compiles"], step["fallbacks"], step["interpreted"]
        assert (step["executions"], *slow) == (1, 0, 0, 0)


def small_task():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 3))
    return model, numbers(6, 4), torch.tensor([0, 1, 2, 2, 1, 0])


def train_on_both(model, inputs, targets, make_optimizer, steps):
    lazy = twin(model)
    data = inputs.to(DEVICE), targets.to(DEVICE)
    actual, counts = train(lazy, *data, make_optimizer(lazy.parameters()), steps)
    expected, _ = train(model, inputs, targets, make_optimizer(model.parameters()), steps)
    return actual, expected, counts


@pytest.mark.parametrize("name", with_long(WORKLOADS, *WORKLOADS[1:]))
def test_workload_follows_the_cpu_with_one_execution_a_step(name):
    actual, expected, counts = train_on_both(*workloads.build(name, torch), torch.optim.AdamW, 8)
    assert actual == pytest.approx(expected, rel=2e-3)
    assert_steady(counts[1:])


OPTIMIZERS = {
    "Adam": lambda p: torch.optim.Adam(p, 0.01, weight_decay=0.1, amsgrad=True),
    "AdamW, fused": lambda p: torch.optim.AdamW(p, 0.01, fused=True),
    "AdamW, one by one": lambda p: torch.optim.AdamW(p, 0.01, foreach=False),
    "RMSprop": lambda p: torch.optim.RMSprop(p, 0.01, momentum=0.5, centered=True),
    "SGD": lambda p: torch.optim.SGD(p, 0.1, momentum=0.9, nesterov=True),
    "SGD, fused": lambda p: torch.optim.SGD(p, 0.1, momentum=0.9, fused=True),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_optimizer(name):
    actual, expected, counts = train_on_both(*small_task(), OPTIMIZERS[name], 5)
    assert actual == pytest.approx(expected, rel=1e-4)
    # PyTorch gives that one uninitialised buffers in its first step, which is then another graph.
    assert_steady(counts[2 if name == "SGD, fused" else 1 :])


def test_optimizers_take_the_foreach_path_with_one_node_a_call():
    *_, counts = train_on_both(*small_task(), torch.optim.RMSprop, 1)
    assert (counts[0]["op._foreach_addcdiv"], counts[0]["op.addcdiv"]) == (1, 0)


def test_the_default_update_of_adam_is_one_node():
    *_, counts = train_on_both(*small_task(), torch.optim.AdamW, 1)
    assert (counts[0]["op.counted_adam"], counts[0]["op._foreach_addcdiv"]) == (1, 0)


def test_dropout_clipping_and_a_schedule_compile_nothing_more():
    model, inputs, targets = small_task()
    model.insert(1, nn.Dropout(0.3)).to(DEVICE)
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 10)
    optimizer.register_step_pre_hook(lambda *_: clip(model))
    optimizer.register_step_post_hook(lambda *_: schedule.step())
    with warnings.catch_warnings(action="ignore"):
        _, counts = train(model, inputs.to(DEVICE), targets.to(DEVICE), optimizer, 7)
    assert_steady(counts[1:])


def clip(model):
    nn.utils.clip_grad_norm_(model.parameters(), 0.1)


class Lookahead(torch.optim.Optimizer):
    """Runs another optimizer's step inside its own, then does more."""

    def __init__(self, parameters):
        parameters = list(parameters)
        super().__init__(parameters, {})
        self.inner = torch.optim.SGD(parameters, 0.1)
        self.slow = [parameter.detach().clone() for parameter in parameters]

    @torch.no_grad()
    def step(self):
        self.inner.step()
        for slow, fast in zip(self.slow, self.param_groups[0]["params"]):
            fast.copy_(slow.lerp_(fast, 0.5))


def test_a_step_inside_a_step_is_one_barrier():
    actual, expected, counts = train_on_both(*small_task(), Lookahead, 5)
    assert actual == pytest.approx(expected, rel=1e-5)
    assert_steady(counts[1:])


@agrees(tolerance=1e-3)
def test_optimizer_with_a_closure(device):
    weight = nn.Parameter(numbers(3).to(device))
    optimizer = torch.optim.LBFGS([weight], max_iter=3)

    def closure():
        optimizer.zero_grad()
        loss = (weight - 2).square().sum()
        loss.backward()
        return loss

    optimizer.step(closure)
    return weight


@pytest.mark.parametrize("fused", [False, True])
def test_gradient_scaler_skips_a_step_that_overflows(fused):
    def run(device):
        weight = nn.Parameter(numbers(4).to(device))
        optimizer = torch.optim.AdamW([weight], 0.1, fused=fused)
        scaler = torch.amp.GradScaler(device, init_scale=4.0, growth_interval=2)
        history = []
        for factor in (1.0, 3.0, float("inf"), 1.0):
            optimizer.zero_grad()
            scaler.scale((weight.square() * factor).sum()).backward()
            scaler.step(optimizer)
            scaler.update()
            history.append((weight.detach().clone(), scaler.get_scale()))
        return history

    with lt.configure(fallback="error"):
        assert_same(run(DEVICE), run("cpu"))


def test_a_bad_label_raises_and_leaves_the_parameters_as_they_were():
    model = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3)).to(DEVICE)
    optimizer, inputs = torch.optim.SGD(model.parameters(), 0.1), numbers(2, 4).to(DEVICE)
    train(model, inputs, torch.tensor([0, 1], device=DEVICE), optimizer, 2)
    before = {name: value.detach().cpu() for name, value in model.named_parameters()}
    with pytest.raises(IndexError, match="7"):
        train(model, inputs, torch.tensor([0, 7], device=DEVICE), optimizer, 1)
    assert_same({name: x.detach() for name, x in model.named_parameters()}, before, 0)
    assert model[1].num_batches_tracked == 3, "as in eager, the forward pass has run"


def test_a_step_on_cpu_parameters_inside_a_device_warns_once():
    model, inputs, targets = small_task()
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    with pytest.warns(UserWarning, match="parameters on the CPU") as caught, lt.device("cpu"):
        train(model, inputs, targets, optimizer, 3)
    assert [each.filename for each in caught] == [__file__]

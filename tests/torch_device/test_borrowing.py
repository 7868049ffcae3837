"""An uncompiled graph runs on PyTorch's CPU kernels."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

import lazytensor as lt
from lazytensor.fallback import eager
from tests.torch_device.support import DEVICE, assert_same, twin

pytestmark = pytest.mark.usefixtures("on_cpu", "uncompiled")


@pytest.fixture
def in_numpy(monkeypatch):
    """The ops on floats that NumPy has run."""
    found, usual = [], eager.run

    def run(instruction, *arguments):
        if any(each.dtype.is_inexact for each in instruction.operand_types):
            found.append(instruction.op.name)
        return usual(instruction, *arguments)

    monkeypatch.setattr(eager, "run", run)
    return found


MODELS = {
    "transformer": (lambda: nn.TransformerEncoderLayer(8, 2, 16, 0.0, "gelu"), (5, 3, 8)),
    "convolutional": (
        lambda: nn.Sequential(nn.Conv2d(3, 4, 3, bias=False), nn.BatchNorm2d(4), nn.MaxPool2d(2)),
        (2, 3, 8, 8),
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_training_steps_need_no_numpy(name, in_numpy):
    torch.manual_seed(0)
    theirs, x = MODELS[name][0](), torch.randn(MODELS[name][1])
    for model, data in (theirs, x), (ours := twin(theirs), x.to(DEVICE)):
        optimizer = torch.optim.AdamW(model.parameters(), eps=1e-3)
        for _ in range(2):
            optimizer.zero_grad()
            model(data)[1:].sin().pow(3).mean().backward()
            optimizer.step()
    assert_same(ours.state_dict(), theirs.state_dict())
    assert_same(ours.eval()(x.to(DEVICE)), theirs.eval()(x))
    assert in_numpy == [] and lt.metrics.counters()["executions"] == 0


MASKS = {
    "none": None,
    "a row all hidden": torch.tensor([[True] * 5, [False] * 5, [True, False] * 2 + [True]]),
    "one column": torch.tensor([[0.0], [-1.0], [2.0]]),
    "by batch": torch.arange(10.0).view(2, 1, 1, 5).sin(),
}


@pytest.mark.parametrize("groups", [1, 2, 4])
@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("compiles", ["neither", "forward", "backward"])
def test_attention_passes_its_statistics_between_the_tiers(mask, groups, compiles):
    def run(device):
        torch.manual_seed(0)
        shapes = (2, 4, 3, 8), (2, groups, 5, 8), (2, groups, 5, 8)
        given = [torch.randn(each).to(device).requires_grad_() for each in shapes]
        bias = None if MASKS[mask] is None else MASKS[mask].to(device)
        with lt.configure(mode="compile" if compiles == "forward" else "auto"):
            output = F.scaled_dot_product_attention(*given, bias, enable_gqa=True)
            value = output.detach().cpu()
        with lt.configure(mode="compile" if compiles == "backward" else "auto"):
            return value, [each.cpu() for each in torch.autograd.grad(output.sin().sum(), given)]

    torch.testing.assert_close(run(DEVICE), run("cpu"), atol=1e-5, rtol=1e-4)


def test_the_modes_around_a_read_do_not_reach_the_kernels():
    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            seen.append(op)
            return op(*args, **kwargs or {})

    x, seen = torch.linspace(1, 2, 64).view(8, 8), []
    total = (x.to(DEVICE) @ x.to(DEVICE) + torch.ones(8, device=DEVICE)).sum()
    with torch.autocast("cpu"), torch.device("meta"), Watch():
        lt.sync()
    assert total.item() == (x @ x + 1).sum().item() and seen == []


def test_writes_in_place_spare_what_is_still_needed():
    def run(device):
        given = torch.arange(6.0).to(device)
        x, kept = given.clone(), []
        for i in range(5):
            x[i] = x[i + 1] * 2
            kept.append(x[i:].clone() if i % 2 else x.clone())
        return given, x, *kept

    assert_same(run(DEVICE), run("cpu"))


def test_no_result_shares_its_memory_or_pins_more():
    x = torch.ones(4, 1000).to(DEVICE) * 2
    results = x, x.view(-1).clone(), x[0, :2].clone()
    lt.sync()
    arrays = [each.untyped_storage().lazy.node.buffer for each in results]
    assert not any(np.shares_memory(a, b) for a in arrays for b in arrays if a is not b)


def test_what_only_cuda_accepts_and_draws_are_left_to_numpy(in_numpy):
    x = torch.ones(50, device=DEVICE)
    torch.manual_seed(0)
    uncompiled = F.dropout(x).tolist()
    assert in_numpy == ["native_dropout"]
    torch.manual_seed(0)
    with lt.configure(mode="compile"):
        assert F.dropout(x).tolist() == uncompiled
    assert (x.to(torch.uint16) + 1).tolist() == [2] * 50


INNER = {
    "group_norm": lambda x: F.group_norm(x, 2),
    "layer_norm": lambda x: F.layer_norm(x, (4, 4)),
    "batch_norm": lambda x: F.batch_norm(x, None, None, training=True),
    "softmax": lambda x: x.log_softmax(1),
    "pools": lambda x: F.max_pool2d(x, 2) + F.avg_pool2d(x, 2) + F.adaptive_max_pool2d(x, 2),
    "interpolate": lambda x: F.interpolate(x, 5, mode="bilinear"),
    "convolution": lambda x: F.conv2d(x, x[:, :, :2, :2]),
    "distances": lambda x: torch.cdist(x[0], x[1] + 3, 1.5).sum() + F.pdist(x[0, 0]),
}


@pytest.mark.parametrize("name", INNER)
def test_a_kernel_gets_the_contiguous_operands_that_it_counts_on(name):
    def run(device):
        x = torch.linspace(0, 99, 256).sin().view(4, 4, 4, 4).to(device).requires_grad_()
        result = INNER[name](x.transpose(1, 3).contiguous())
        return result, torch.autograd.grad(result.transpose(0, -1).contiguous().sin().sum(), x)

    assert_same(run(DEVICE), run("cpu"), 1e-4)

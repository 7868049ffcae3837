"""PyTorch's switches for float32 products apply to the device as they do to CUDA."""

import re

import pytest
import torch
import torch.nn.functional as F

import lazytensor as lt
from tests.torch_device.support import DEVICE


@pytest.fixture(autouse=True)
def cudas_defaults():
    yield
    torch.set_float32_matmul_precision("highest")
    torch.backends.cudnn.allow_tf32 = True


def product():
    x = torch.ones(2, 2, device=DEVICE)
    return F.linear(x, x)


def convolution():
    x = torch.ones(1, 1, 2, device=DEVICE)
    return F.conv1d(x, x)


def precisions(*tensors):
    text = lt.graph(*tensors).stablehlo("gpu")
    return re.findall(r"precision(?:_config)? = \[(?:#stablehlo<precision )?(\w+)", text)


def test_by_default_only_convolutions_may_use_tf32():
    assert precisions(product(), convolution()) == ["HIGHEST", "HIGH"]


@pytest.mark.parametrize(("name", "word"), [("high", "HIGH"), ("medium", "DEFAULT")])
def test_each_op_keeps_the_precision_that_held_at_its_call(name, word):
    before = product()
    torch.set_float32_matmul_precision(name)
    during = product()
    torch.set_float32_matmul_precision("highest")
    assert precisions(before, during) == ["HIGHEST", word]


def test_the_two_allow_tf32_switches():
    torch.backends.cuda.matmul.allow_tf32 = True
    torch.backends.cudnn.allow_tf32 = False
    assert precisions(product(), convolution()) == ["HIGH", "HIGHEST"]


def test_backward_follows_the_switch_too():
    torch.set_float32_matmul_precision("high")
    x = torch.ones(2, 2, device=DEVICE, requires_grad=True)
    F.linear(x, x).sum().backward()
    assert precisions(x.grad) == ["HIGH", "HIGH"]


def test_the_setting_overrides_them():
    torch.set_float32_matmul_precision("medium")
    with lt.configure(matmul_precision="highest"):
        assert precisions(product(), convolution()) == ["HIGHEST", "HIGHEST"]


def test_the_torch_free_api_ignores_them():
    torch.set_float32_matmul_precision("medium")
    x = lt.ones(1, 1, 1)
    assert precisions(x @ x, lt.nn.functional.conv1d(x, x)) == ["HIGHEST", "HIGHEST"]

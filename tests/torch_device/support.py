"""Running one piece of PyTorch code on the CPU and on the device, and comparing the outcomes."""

import copy
import functools
from contextlib import nullcontext

import pytest
import torch
from torch.utils._pytree import tree_map

import lazytensor as lt
import lazytensor.torch
from tools import tiers

DEVICE = "lazytensor"


def numbers(*shape, seed=0, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=dtype)


def on_cpu(tree):
    return tree_map(lambda x: x.detach().cpu() if isinstance(x, torch.Tensor) else x, tree)


def assert_same(actual, expected, tolerance=1e-5):
    def compare(ours, theirs):
        if isinstance(theirs, torch.Tensor):
            torch.testing.assert_close(ours, theirs, rtol=tolerance, atol=tolerance, equal_nan=True)
        else:
            assert ours == theirs

    tree_map(compare, on_cpu(actual), on_cpu(expected))


def agrees(program=None, *, tolerance=1e-5, fallback="error"):
    """Make a test of `program(device)`: the device must return what the CPU returns."""
    if program is None:
        return functools.partial(agrees, tolerance=tolerance, fallback=fallback)

    def test():
        torch.manual_seed(0)
        expected = program("cpu")
        assert expected is not None
        # As users run it, which for a short program is uncompiled; and then in XLA.
        for tier in nullcontext(), tiers.at_once():
            torch.manual_seed(0)
            lt.metrics.reset()
            with tier, lt.configure(fallback=fallback):
                assert_same(program(DEVICE), expected, tolerance)

    return test


def assert_raises_alike(program):
    """`program(device)` raises on the CPU, and the very same type on the device."""
    with pytest.raises(Exception) as expected:
        program("cpu")
    with pytest.raises(expected.type) as actual:
        program(DEVICE)
    assert actual.type is expected.type


def gradients(module):
    return {name: parameter.grad for name, parameter in module.named_parameters()}


def twin(module):
    return copy.deepcopy(module).to(DEVICE)

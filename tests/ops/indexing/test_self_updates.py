"""Writes whose values come from their own target, which XLA must not read once overwritten."""

import pytest
import torch

from tests.front_ends import both, lazy

DATA = (torch.arange(128).reshape(8, 16) ** 2 % 23).tolist()
WRITES = [
    "x[1:] = x[:-1].clone()",
    "x[1:].flatten().sub_(x[1, 0].clone())",
    "x[1] = x[1].flip(0)",
    "x[::2] = x[::2].flip(1)",
    "x[one] = x[1].flip(0)",
    "x[one] -= x[1, 0].clone()",
    "x.index_copy_(0, one, x[1:2].flip(1))",
    "x.index_add_(0, one, x[1:2].flip(1))",
    "x.index_fill_(0, x[0, :1] - 1, 5)",
]


def written(write, x, one):
    x = x + 1
    exec(write, {"x": x, "one": one})
    return x[None].clone(), x.flip(-1)


@both
@pytest.mark.parametrize("result", [0, 1], ids=["reshaped", "flipped"])
@pytest.mark.parametrize("write", WRITES)
def test_a_write_reads_the_old_values(T, write, result, compiled):
    actual = written(write, lazy(T, DATA), lazy(T, [1]))[result]
    assert actual.tolist() == written(write, torch.tensor(DATA), torch.tensor([1]))[result].tolist()

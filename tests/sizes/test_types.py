"""The types of an op on new sizes come from an earlier trace, and are those that a trace gives."""

import random

import pytest
import torch
import torch.nn.functional as F

import lazytensor.torch  # noqa: F401
from lazytensor.lowering import tracing
from lazytensor.recorder import relaying


def ones(*shape, **options):
    return torch.ones(shape, **options)


CALLS = {
    "sum": lambda a, b, c: ones(a, b, c).sum((0, 2), keepdim=True),
    "topk": lambda a, b, c: ones(a, b).topk(3)[1],
    "max": lambda a, b, c: ones(a, b, c).max(1)[1],
    "gather": lambda a, b, c: ones(a, b).gather(1, ones(c, a, dtype=torch.long) * 0),
    "index": lambda a, b, c: ones(a, 2, b)[ones(c, dtype=torch.long) * 0, :, torch.arange(b)],
    "remainder": lambda a, b, c: ones(a, b) % ones(c),
    "layer_norm": lambda a, b, c: F.layer_norm(ones(a, b), (4,)),
    "nll_loss": lambda a, b, c: F.nll_loss(ones(a, 2), ones(b, dtype=torch.long), reduction="none"),
    "attention": lambda a, b, c: F.scaled_dot_product_attention(
        ones(2, a + 1, c + 1, 8), ones(2, b + 1, 9, 8), ones(2, b + 1, 9, 8), enable_gqa=True
    ),
}


def outcome(call, sizes, device):
    try:
        with torch.device(device):
            return call(*sizes).shape
    except (RuntimeError, IndexError, ValueError):
        return "refused"


@pytest.mark.parametrize("name", CALLS)
def test_shapes_and_refusals_are_pytorchs(name):
    source = random.Random(0)
    for _ in range(60):
        sizes = source.choices(range(1, 8), k=3)
        assert outcome(CALLS[name], sizes, "lazytensor") == outcome(CALLS[name], sizes, "cpu")


def test_new_lengths_are_not_traced(monkeypatch):
    layer = torch.nn.TransformerEncoderLayer(8, 2, 16).to("lazytensor")
    relaying._traced.clear()
    for length in range(1001, 1004):
        layer(ones(length, 3, 8, device="lazytensor")).sum().backward()
        layer.zero_grad()
        monkeypatch.setattr(tracing, "infer", None)
    assert layer(ones(1500, 3, 8, device="lazytensor")).shape == (1500, 3, 8)

"""`flex_attention` against the plain formula on the CPU, where PyTorch's own has no gradient."""

import math

import pytest
import torch
from torch.nn.attention.flex_attention import (
    AuxRequest,
    BlockMask,
    create_block_mask,
    create_mask,
)
from torch.nn.attention.flex_attention import flex_attention as flex

import lazytensor as lt
from lazytensor.runtime.launch import launching
from lazytensor.torch.kernels import flex as kernels
from lazytensor.torch.patches import block_masks
from tests.front_ends import counts
from tests.torch_device.support import DEVICE, assert_same, numbers

pytestmark = pytest.mark.filterwarnings("ignore:flex_attention called without")
QUERIES, KEYS, BLOCK = 50, 70, 16


@pytest.fixture(params=["whole", "tiled"])
def tiling(request, monkeypatch):
    torch.compiler.reset()
    if request.param == "tiled":
        monkeypatch.setattr(kernels, "_TILING", kernels._TILING._replace(plain=0, side=32))
        monkeypatch.setattr(block_masks, "_SCORES_OF_A_BAND", 1000)


def window(b, h, row, column):
    """The first queries see nothing."""
    return (column < row - 2) & (row - column < 20)


def capped(score, b, h, row, column):
    return 2 * torch.tanh(score / 2)


def plain(query, key, value, score_mod, mask_mod):
    key, value = (x.repeat_interleave(query.shape[1] // x.shape[1], 1) for x in (key, value))
    scores = query @ key.mT / math.sqrt(query.shape[3])
    places = torch.meshgrid(*map(torch.arange, scores.shape), indexing="ij")
    scores = score_mod(scores, *places).masked_fill(~mask_mod(*places), -math.inf)
    is_seen = scores.isfinite().any(3, True)
    scores = scores.where(is_seen, 0)
    return scores.softmax(3) * is_seen @ value, scores.logsumexp(3).where(
        is_seen[..., 0], -math.inf
    )


def flexible(query, key, value, score_mod, mask):
    output, extras = flex(
        query, key, value, score_mod, mask, enable_gqa=True, return_aux=AuxRequest(lse=True)
    )
    return output, extras.lse


def outcome(device, attend, *others):
    shapes = (2, QUERIES, 4, 8), (2, KEYS, 2, 8), (2, KEYS, 2, 4)
    leaves = [numbers(*shape).to(device).requires_grad_() for shape in shapes]
    output, total = attend(*(x.transpose(1, 2) for x in leaves))
    (output.sin().sum() + total.nan_to_num(0, 0, 0).cos().sum()).backward()
    return output, total, [x.grad for x in (*leaves, *others)]


@pytest.mark.parametrize("wrap", [lambda f: f, torch.compile], ids=["uncompiled", "compiled"])
def test_a_sliding_window_with_a_soft_cap(wrap, tiling, compiled):
    mask = wrap(create_block_mask)(window, None, None, QUERIES, KEYS, DEVICE, BLOCK)
    lt.sync()
    lt.metrics.reset()
    found = outcome(DEVICE, lambda *given: wrap(flexible)(*given, capped, mask))
    assert counts("executions", "fallbacks", "host_reads") == (0, 0, 0)
    assert_same(found, outcome("cpu", lambda *given: plain(*given, capped, window)), 1e-4)


@pytest.mark.parametrize("wrap", [lambda f: f, torch.compile], ids=["uncompiled", "compiled"])
def test_the_functions_may_hold_tensors_and_those_get_gradients(wrap, tiling):
    def run(device):
        slopes = numbers(4).to(device).requires_grad_()
        documents = (torch.arange(2 * KEYS).view(2, KEYS) // 23).to(device)

        def biased(score, b, h, row, column):
            return score + slopes[h] * (row - column) / 9

        def same_document(b, h, row, column):
            return documents[b, row] == documents[b, column]

        if device == "cpu":
            return outcome(device, lambda *given: plain(*given, biased, same_document), slopes)
        mask = create_block_mask(same_document, 2, None, QUERIES, KEYS, device, BLOCK)
        return outcome(device, lambda *given: wrap(flexible)(*given, biased, mask), slopes)

    assert_same(run(DEVICE), run("cpu"), 1e-4)


def test_without_a_mask_every_key_counts_and_without_a_function_the_blocks_decide(tiling):
    def seen(mask_mod):
        return outcome("cpu", lambda *given: plain(*given, lambda x, *_: x, mask_mod))

    found = outcome(DEVICE, lambda *given: flexible(*given, None, None))
    assert_same(found, seen(lambda b, *_: b >= 0), 1e-4)
    columns = (torch.arange(4)[:, None] + torch.arange(5)).remainder(5).int()
    lists = (x[None, None].to(DEVICE) for x in (torch.ones(4, dtype=torch.int32), columns))
    diagonal = BlockMask.from_kv_blocks(*lists, BLOCK_SIZE=BLOCK, seq_lengths=(QUERIES, KEYS))
    found = outcome(DEVICE, lambda *given: flexible(*given, None, diagonal))
    assert_same(found, seen(lambda b, h, row, column: row // BLOCK == column // BLOCK), 1e-4)


def test_a_block_mask_lists_the_blocks_that_the_cpu_does(tiling):
    ours, theirs = (create_block_mask(window, 2, 3, QUERIES, KEYS, x, 4) for x in (DEVICE, "cpu"))
    assert_same(ours.as_tuple()[2:10], theirs.as_tuple()[2:10])


def test_only_create_mask_computes_the_whole_mask(monkeypatch):
    sizes, usual = [], launching.run

    def run(graph, barrier):
        sizes.extend(getattr(each.type, "size", 0) for each in graph.nodes)
        return usual(graph, barrier)

    monkeypatch.setattr(block_masks, "_SCORES_OF_A_BAND", 1000)
    monkeypatch.setattr(launching, "run", run)
    create_block_mask(window, None, None, 100, 100, DEVICE, 10)
    lt.sync()
    assert max(sizes) == 1000
    assert_same(*(create_mask(window, 1, 1, 100, 100, x) for x in (DEVICE, "cpu")))


def test_autocast_lowers_the_precision(tiling):
    x = numbers(1, 2, KEYS, 8).to(DEVICE).requires_grad_()
    with torch.autocast(DEVICE, torch.bfloat16):
        output = flex(x, x, x, capped)
        output.sum().backward()
    assert (output.dtype, x.grad.dtype) == (torch.bfloat16, torch.float32)
    assert_same(output.float(), flex(x, x, x, capped).cpu(), 3e-2)


def test_no_queries_give_an_empty_result_and_zero_gradients():
    query, key = (numbers(1, 2, n, 8).to(DEVICE).requires_grad_() for n in (0, KEYS))
    output = flex(query, key, key, capped)
    output.sum().backward()
    assert output.shape == query.grad.shape == query.shape
    assert_same(key.grad, torch.zeros(key.shape))

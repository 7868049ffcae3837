"""Each rule for padding, at several sizes and with NaN in the padding, against PyTorch's CPU."""

import pytest
import torch
import torch.nn.functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.utils.checkpoint import checkpoint

import lazytensor as lt
from lazytensor.runtime.plan.bounded.bounding import members
from tests.front_ends import ROOT, counts, on_device_only
from tests.torch_device.support import DEVICE, assert_same, numbers
from tools.fuzz.padding import ops_without_a_rule, rigged
from tools.markdown import code

# The third and the fourth share their buckets.
SIZES = (3, 5), (4, 7), (6, 10), (5, 11)


def ids(x, high):
    """Integers that the host knows, in the shape of `x`'s first two dimensions."""
    return (torch.arange(x.shape[0] * x.shape[1]).view(x.shape[:2]) * 7 % high).to(x.device)


def written(x, write):
    write(x := x.clone())
    return x


def heads(x):
    return x.unflatten(-1, (2, -1)).transpose(1, 2)


def attend(query, key, **options):
    return F.scaled_dot_product_attention(heads(query), heads(key), heads(key).sin(), **options)


def batch_norm(x, w):
    mean, variance = w[0].detach().clone(), w[1].detach().abs()
    return F.batch_norm(x.mT, mean, variance, w[2], w[3], training=True), mean, variance


def image(x):
    return (x[:, :, None, :2] * x[:, None, 1:, :2]).permute(0, 3, 1, 2)


def kernel(w, *shape):
    return w.flatten()[: torch.Size(shape).numel()].view(shape)


def ctc(x, targets):
    length = x.shape[1]
    scores = x[:2].transpose(0, 1).log_softmax(2)
    lengths = [length, length - 1], [length - 3, length - 2]
    return F.ctc_loss(
        scores, targets[:2] if targets.ndim == 2 else targets, *lengths, zero_infinity=True
    )


def recurrent(kind, x, w, is_packed=False):
    layer = kind(4, 2, batch_first=True, bidirectional=True, device="meta")
    weights = {
        name: (w.flatten().repeat(2)[: each.numel()] * i).sin().view(each.shape)
        for i, (name, each) in enumerate(layer.named_parameters(), 1)
    }
    if not is_packed:
        return torch.func.functional_call(layer, weights, x)
    lengths = [x.shape[1] - row % 3 for row in range(len(x))]
    packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
    output, last = torch.func.functional_call(layer, weights, (packed,))
    return pad_packed_sequence(output, batch_first=True, padding_value=2)[0], last


# `x` is [batch, length, 4], of which the first two vary, and `w` is [4, 4].
CASES = {
    "pointwise": lambda x, w: (
        x * w[0] + x[:, :1].exp(),
        ids(x, 5) // on_device_only(ids(x, 3) + 1),
    ),
    "merge and split": lambda x, w: (x.flatten(0, 1) @ w).view(x.shape).transpose(0, 1).flatten(1),
    "split otherwise": lambda x, w: x.flatten().exp().view(x.shape[1], -1, 2).softmax(1),
    "slices": lambda x, w: (x[:, 1:] - x[:, :-1], x[1:, ::2, 1:3], x[-1], x[:, -2], x[:, :2]),
    "slice of a fixed table": lambda x, w: w.repeat(4, 1)[: x.shape[1]] * x,
    "writes": lambda x, w: (
        written(x, lambda y: y[:, 1:].mul_(2)),
        written(x, lambda y: y[1, ::2, 1].copy_(x[0, ::2, 0])),
        written(x, lambda y: y[:, -1].add_(w[0])),
    ),
    "cat": lambda x, w: (
        torch.cat([x, x[:, :1].double(), x.sin()], 1),
        torch.cat([w[:1].expand(len(x), 1, 4), x], 1),
        torch.cat([x, x], 2),
        torch.stack([x, -x], 1),
    ),
    "pad, flip, repeat": lambda x, w: (
        F.pad(x, (0, 1, 2, 1), value=3),
        F.pad(x, (0, 0, -1, 2, 0, -1)),
        x.flip(1, 2),
        x.repeat(1, 1, 2),
        w[None].repeat(len(x), 1, 1),
        (x @ x.mT).tril(-1),
    ),
    "sums": lambda x, w: (x.sum(), x.sum(1), x.mean((0, 1)), x.mean(), x.prod(1), x.logsumexp(0)),
    "spread": lambda x, w: (x.var(1), x.std((0, 2), correction=0), x.norm(dim=1), x.norm()),
    "extremes": lambda x, w: (x.amax(1), x.min(), x.max(1), x.argmin(), (-x.abs()).argmax(0)),
    "truth": lambda x, w: ((x > 1).any(1), (x < 2).all(), ids(x, 9).amin(1), x.count_nonzero(0)),
    "along": lambda x, w: (x.softmax(1), x.log_softmax(0), x.cumsum(1), x.flatten().softmax(0)),
    "order": lambda x, w: (
        x.sort(1),
        x.sort(0, descending=True),
        x.topk(2, 1),
        ids(x, 3).sort(stable=True),
    ),
    "products": lambda x, w: (
        F.linear(x, w, w[0]),
        x.mT @ x,
        torch.einsum("btd,bte->de", x, x),
        torch.addmm(w[0], x[0], w),
        x[0, :, 0].dot(x[1, :, 1]),
    ),
    "attention": lambda x, w: (attend(x, x), attend(x, x, is_causal=True), attend(x[:, :1], x)),
    "masked attention": lambda x, w: (
        attend(x, x, attn_mask=(ids(x, 3) > 0)[:, None, None]),
        attend(x[:, 1:], x, attn_mask=(x[:, 1:] @ x.mT)[:, None]),
        attend(x, x[:, 2:], is_causal=True),
        F.scaled_dot_product_attention(x, x, x),
    ),
    "embedding": lambda x, w: (F.embedding(ids(x, 4), w), F.embedding(ids(x, 3), x[0])),
    "gather": lambda x, w: (
        x.gather(2, ids(x, 4)[..., None]),
        x[..., 0].gather(1, on_device_only(ids(x, 5))),
        x.index_select(1, ids(x, 5)[0]),
    ),
    "scatter": lambda x, w: (
        x[:, 0].scatter_add(1, ids(x, 4), x[..., 1]),
        x[:, 0].scatter(1, ids(x, 3), 5.0),
        w.index_add(0, ids(x, 4)[0], x[0]),
        x.new_zeros(len(x), 16, 4).index_copy(1, torch.arange(x.shape[1], device=x.device), x),
    ),
    "index": lambda x, w: (
        x[ids(x, 3), -ids(x, 4)],
        x[:, on_device_only(ids(x, 3)[0] - 2)],
        written(x, lambda y: y.index_put_((ids(x, 3)[0],), w[0], accumulate=True)),
        written(x, lambda y: y.index_put_((ids(x, 2) > 0,), w[0, 0].detach())),
    ),
    "sizes that the data decides": lambda x, w: (
        x[x > 0].exp().mean(),
        x[x[..., 0] > 0] @ w,
        x.masked_select(x[:, :1] > 0),
        (x > 1).nonzero(),
    ),
    "unique": lambda x, w: (
        x.detach().round().unique(return_inverse=True, return_counts=True),
        (x[..., 0] > 0).unique_consecutive(return_counts=True),
        (x.flatten(0, 1) > 0).long().unique(dim=0, return_inverse=True),
    ),
    "norms": lambda x, w: (F.layer_norm(x, (4,), w[0], w[1]), F.rms_norm(x, (4,), w[0])),
    "group norm": lambda x, w: F.group_norm(x[:, :4].mT, 2, w[0], w[1]),
    "batch norm": batch_norm,
    "convolution": lambda x, w: (
        F.conv1d(x.mT, kernel(w, 1, 4, 3), w[0, :1], stride=2, padding=1),
        F.conv_transpose1d(x.mT, kernel(w, 4, 2, 2), stride=2),
        F.conv2d(image(x), kernel(w, 2, 2, 2, 2), padding=1),
    ),
    "pooling": lambda x, w: (
        F.max_pool1d(x.mT, 2, ceil_mode=True, return_indices=True),
        F.max_pool2d(image(x), 2, 1, return_indices=True),
        F.avg_pool1d(x.mT, 3, 2, 1),
        F.adaptive_avg_pool2d(image(x), 1),
    ),
    "by sample": lambda x, w: (
        F.interpolate(x[:, None, :4], scale_factor=2),
        F.adaptive_avg_pool2d(x[:, None, :4], 3),
        F.pad(x[:, :3], (1, 1), "reflect"),
        F.glu(x),
    ),
    "labels": lambda x, w: (
        F.cross_entropy(x.flatten(0, 1), ids(x, 4).flatten(), w[0].detach().abs(), ignore_index=1),
        F.cross_entropy(x.mT, on_device_only(ids(x, 4)), reduction="none", label_smoothing=0.1),
    ),
    "losses": lambda x, w: (
        F.mse_loss(x, x.sin()),
        F.huber_loss(x, x.cos(), reduction="sum"),
        F.binary_cross_entropy(x.sigmoid(), (x > 0).float()),
        F.binary_cross_entropy_with_logits(x, (x > 1).float()),
        F.logsigmoid(x),
    ),
    "resampling": lambda x, w: (
        F.interpolate(image(x), scale_factor=2),
        F.interpolate(image(x), (4, 9), mode="bilinear", align_corners=True),
        F.interpolate(w[None, None], x.shape[:2], mode="bicubic"),
        F.interpolate(image(x), scale_factor=0.7, mode="bilinear", antialias=True),
        F.interpolate(x.mT, scale_factor=1.5, mode="nearest-exact"),
    ),
    "other filters": lambda x, w: (
        F.adaptive_avg_pool2d(image(x), (2, 3)),
        F.pad(image(x), (1, 2, 2, 0), "reflect"),
        F.pad(x.mT, (1, 2), "replicate"),
        F.avg_pool2d(image(x), 2, ceil_mode=True),
        F.avg_pool2d(image(x), 3, 2, 1, count_include_pad=False),
    ),
    "patches": lambda x, w: (
        F.fold(F.unfold(image(x), 2, padding=1).sin(), image(x).shape[2:], 2, padding=1),
        F.unfold(x.mT[..., None], (3, 1), padding=(1, 0)),
        F.pixel_unshuffle(F.pixel_shuffle(image(x).repeat(1, 2, 1, 1), 2).sin(), 2),
        F.channel_shuffle(x.mT, 2),
    ),
    "grid sample": lambda x, w: [
        F.grid_sample(image(x), x[:, :, None, 2:].sin() * 1.2, "bilinear", how, False)
        for how in ("zeros", "reflection")
    ],
    "group norm over space": lambda x, w: F.group_norm(image(x), 1, w[0, :2], w[1, :2]),
    "reducing scatters": lambda x, w: (
        *(x[:, 0].scatter_reduce(1, ids(x, 3), x[..., 1], how) for how in ("prod", "mean")),
        x[0].scatter_reduce(
            0, ids(x, 3)[1, :, None].expand(-1, 4), x[1], "amax", include_self=False
        ),
        w.index_reduce(0, on_device_only(ids(x, 3)[0]), x[0], "amin"),
    ),
    "listed positions": lambda x, w: (
        x.index_fill(1, ids(x, 3)[0] - 1, 2.0),
        x.take(ids(x, 50) - 9),
        x.put(ids(x, 11), x[..., 0], accumulate=True),
        x.masked_scatter(x > 0, x.cos()),
        x[0].repeat_interleave(ids(x, 3)[0], 0),
    ),
    "strides": lambda x, w: (
        x.unfold(1, 2, 1),
        (x @ x.mT).diagonal(1, 1, 2),
        written(x @ x.mT, lambda y: y.diagonal(0, 1, 2).mul_(2)),
        x[..., 0].diag_embed(-1),
        x.slice_scatter(x[:, 2:].sin(), 1, 1, -1),
        x.select_scatter(w[0].expand(len(x), 4), 1, -1),
        x[..., 4:],
    ),
    "roll and tile": lambda x, w: (x.roll((1, -2), (0, 1)), x.repeat(2, 1, 3, 1)),
    "factories": lambda x, w: (
        torch.linspace(-1, 2, x.shape[1], device=x.device) * x[0, :, 0],
        torch.eye(*x.shape[:2], device=x.device),
    ),
    "ranks": lambda x, w: (
        x.kthvalue(2, 1),
        x.median(1),
        x.nanmedian(),
        ids(x, 50).median(),
        x.mode(2)[0],
        x.detach().aminmax(dim=1),
        x.topk(x.shape[1] - 2, 1),
        torch.bucketize(x, w[0].sort()[0]),
        torch.searchsorted(x.sort(2)[0], x.cos()),
        torch.searchsorted(x[..., 0].contiguous(), x[:, 0] * 9, sorter=x[..., 0].argsort(1)),
    ),
    "counts": lambda x, w: (
        x.detach().histc(5, -1, 1),
        on_device_only(ids(x, 9)).float().histc(4),
        ids(x, 5).flatten().bincount(minlength=7),
        ids(x, 99)[0].bincount(x[0, :, 0].detach()),
    ),
    "grouped product": lambda x, w: F.grouped_mm(
        x.flatten(0, 1) * 1,
        torch.stack([w, w.sin(), -w]),
        offs=torch.tensor([4, 4, x[..., 0].numel()], dtype=torch.int32).to(x.device),
    ).contiguous(),
    "by item": lambda x, w: (
        torch.linalg.cholesky(x.mT @ x + torch.eye(4, device=x.device)),
        torch.linalg.solve(x[..., None].sin() * w / 9 + torch.eye(4, device=x.device), x),
        torch.fft.irfft(torch.fft.rfft(x).square()),
        torch.linalg.cross(x[..., :3], x[..., 1:]),
        torch.cdist(x, x[:, 1:].cos(), 1),
        F.prelu(x.mT, w[0]),
    ),
    "bags": lambda x, w: (
        F.embedding_bag(ids(x, 4), w, mode="max"),
        F.embedding_bag(ids(x, 4), w, mode="sum", per_sample_weights=x[..., 0], padding_idx=1),
        F.embedding_bag(
            ids(x, 4)[0],
            w,
            torch.tensor([*range(len(x)), x.shape[1]]).to(x.device),
            include_last_offset=True,
        ),
    ),
    "nothing picked": lambda x, w: (
        x[ids(x, 3) > 5].sum() + x,
        x.masked_scatter(ids(x, 3)[..., None] > 5, w[:0]),
    ),
    "ctc": lambda x, w: (
        ctc(x, ids(x, 3)[:, 2:] + 1),
        ctc(x, ids(x, 3)[:2, 2:].flatten()[1:] + 1),
    ),
    "recurrent": lambda x, w: [recurrent(kind, x, w) for kind in (torch.nn.LSTM, torch.nn.GRU)],
    "packed": lambda x, w: recurrent(torch.nn.LSTM, x, w, is_packed=True),
    "checkpoint": lambda x, w: checkpoint(lambda y: (y @ w).tanh(), x, use_reentrant=False),
}


def outcome(function, device, batch, length):
    x, w = (each.to(device).requires_grad_() for each in (numbers(batch, length, 4), numbers(4, 4)))
    results = torch.utils._pytree.tree_leaves(function(x, w))
    if tracked := [each for each in results if each.requires_grad]:
        sum((each * each.detach().cos()).sum() for each in tracked).backward()
    lt.sync()
    return results, x.grad, w.grad


def apart():
    return [why for x in members.values() if x.own for _, why in x.own.bounded.unbounded]


@pytest.mark.parametrize("name", CASES)
def test_padding_reaches_no_result_and_no_gradient(name, cold):
    with rigged(), lt.configure(fallback="error"):
        for sizes in SIZES:
            lt.metrics.reset()
            assert_same(*(outcome(CASES[name], x, *sizes) for x in (DEVICE, "cpu")), 1e-4)
    assert counts("bounded") and not counts("interpreted") and not apart(), lt.explain()


def test_an_op_without_a_rule_runs_apart_and_is_named(cold):
    def function(x, w):
        return (x @ w).tanh().roll(1).mode(1)[0].exp(), torch.fft.rfft(x, dim=1).real.sum()

    with rigged():
        for sizes in *SIZES, (5, 10):
            lt.metrics.reset()
            assert_same(*(outcome(function, x, *sizes) for x in (DEVICE, "cpu")), 1e-4)
    assert counts("bounded", "interpreted") == (1, 0) and counts("exact_pieces")
    assert f"roll at {__file__}:" in lt.explain() and "runs apart" in lt.explain()


def test_the_docs_list_the_ops_without_a_rule():
    assert f"\n{code(ops_without_a_rule())}.\n" in (ROOT / "docs" / "ops.md").read_text()


DRAWS = {
    "dropout": lambda x: F.dropout(x, 0.5),
    "factories": lambda x: (torch.rand_like(x), torch.randn_like(x), torch.randint_like(x, 9)),
    "in place": lambda x: (
        x.clone().bernoulli_(0.3),
        x.clone().exponential_(),
        x.clone().normal_(),
    ),
    "of tensors": lambda x: (torch.bernoulli(x.sigmoid()), torch.normal(x, x.exp())),
    "multinomial": lambda x: [x[:, 0].exp().multinomial(*how) for how in ((1,), (3,), (5, True))],
    "attention": lambda x: attend(x, x, dropout_p=0.5),
}


@pytest.mark.parametrize("name", DRAWS)
def test_a_draw_does_not_depend_on_the_padding(name, cold):
    def drawn(sizes):
        torch.manual_seed(0)
        with torch.set_grad_enabled(name in ("dropout", "attention")):
            return outcome(lambda x, w: DRAWS[name](x), DEVICE, *sizes)

    with lt.configure(mode="eager"):
        expected = drawn(SIZES[-1])
    with rigged():
        assert_same(list(map(drawn, SIZES))[-1], expected)
    assert counts("bounded") and not apart()


@pytest.mark.parametrize(
    "read",
    [
        lambda x, at: x[at],
        lambda x, at: x.gather(0, at),
        lambda x, at: x.take(at),
        lambda x, at: x.scatter_reduce(0, at, x[:1], "amax"),
    ],
    ids=["index", "gather", "take", "scatter_reduce"],
)
def test_an_index_into_the_padding_is_an_error_that_undoes_the_step(read, cold):
    total = torch.zeros((), device=DEVICE)

    def step(size, position):
        x = numbers(size).to(DEVICE).sin().cos().exp()
        total.add_(read(x, on_device_only(torch.tensor([position]).to(DEVICE))).sum())
        return total.item()

    with rigged():
        before = [step(size, 0) for size in (2, 3, 4, 5)][-1]
        lt.metrics.reset()
        with pytest.raises((IndexError, RuntimeError), match="index 6 is out of"):
            step(6, 6)
        assert counts("bounded") and total.item() == before < step(7, 6)

import math

import pytest
import torch

import lazytensor as lt
from tests.oracle import Case, assert_same, aten, exactly, integers, normal, table_test, uniform
from tests.releases import before_torch

LINE, IMAGE, VOLUME = normal(2, 3, 11), normal(2, 2, 7, 9), normal(2, 5, 6, 7)
TIES = exactly([[[1, 1, math.nan, 2], [1, 0, 3, math.nan], [-math.inf] * 4, [-math.inf] * 4]])


def pool(name, function, x, *arguments, raises=False, **options):
    def call(T, x):
        return getattr(T.nn.functional, function)(x, *arguments, **options)

    return Case(name, call, [x], raises=raises)


def largest(name, function, x, *arguments, **options):
    return pool(name, function, x, *arguments, return_indices=True, **options)


def round_trip(rank, **options):
    def function(T, x):
        F = T.nn.functional
        pooled = getattr(F, f"max_pool{rank}d")(x, 2, return_indices=True)
        return getattr(F, f"max_unpool{rank}d")(*pooled, 2, **options)

    return function


def fractional(rank, kernel, size):
    return lambda T, x, samples: aten(T, f"fractional_max_pool{rank}d")(x, kernel, size, samples)


def second_derivative(T, x):
    F = T.nn.functional
    pooled = F.max_pool2d(x, 2), F.avg_pool2d(x, 3, 2), F.adaptive_avg_pool2d(x, 4)
    return T.autograd.grad(sum((each * each).sum() for each in pooled), x, create_graph=True)


def unpool_at(T, x, indices):
    return T.nn.functional.max_unpool1d(x, indices, 2)


CASES = [
    largest("max_1d", "max_pool1d", LINE, 3, 2, 1, 2, ceil_mode=True),
    largest("max_2d", "max_pool2d", IMAGE, 2),
    largest("max_overlapping", "max_pool2d", IMAGE, 3, (2, 1), 1, ceil_mode=True),
    largest("max_gaps", "max_pool2d", IMAGE, (1, 2), 3),
    largest("max_large", "max_pool2d", IMAGE, (6, 7), 1, (3, 2)),
    largest("max_3d", "max_pool3d", VOLUME, (2, 3, 1), 2, (1, 0, 0), (2, 1, 1)),
    largest("max_ties_and_nan", "max_pool2d", TIES, 2),
    largest("max_integers", "max_pool2d", integers(1, 5, 5, low=-9, high=-6), 3, 2, 1),
    largest("max_empty_batch", "max_pool2d", normal(0, 2, 4, 4), 2),
    largest("adaptive_max_1d", "adaptive_max_pool1d", LINE, 4),
    largest("adaptive_max_2d", "adaptive_max_pool2d", IMAGE, (10, 3)),
    largest("adaptive_max_3d", "adaptive_max_pool3d", VOLUME, (None, 4, 1)),
    largest("adaptive_max_ties_and_nan", "adaptive_max_pool2d", TIES, 2),
    Case("fractional_2d", fractional(2, (2, 3), (4, 5)), [IMAGE, uniform(2, 2, 2, grad=False)]),
    Case(
        "fractional_3d", fractional(3, [2] * 3, (1, 3, 4)), [VOLUME, uniform(1, 2, 3, grad=False)]
    ),
    pool("avg_1d", "avg_pool1d", LINE, 4, 3, 2, True, False),
    pool("avg_2d", "avg_pool2d", IMAGE, 2, padding=(0, 1)),
    pool("avg_ceil", "avg_pool2d", IMAGE, (4, 3), (3, 4), 1, ceil_mode=True),
    pool("avg_3d", "avg_pool3d", VOLUME, 3, 2, 1, divisor_override=5),
    pool("avg_integers", "avg_pool2d", integers(1, 4, 6, low=-9), 2),
    pool("avg_half", "avg_pool2d", normal(1, 4, 6, dtype="bfloat16"), 3, 1),
    pool("adaptive_avg_1d", "adaptive_avg_pool1d", LINE, 4),
    pool("adaptive_avg_2d", "adaptive_avg_pool2d", IMAGE, (10, 3)),
    pool("adaptive_avg_3d", "adaptive_avg_pool3d", VOLUME, (None, 4, 1)),
    pool("adaptive_avg_global", "adaptive_avg_pool2d", IMAGE, 1),
    pool("adaptive_avg_keeps_nan_local", "adaptive_avg_pool2d", TIES, (3, 3)),
    Case("unpool_1d", round_trip(1), [LINE]),
    Case("unpool_2d", round_trip(2, output_size=(7, 9)), [IMAGE]),
    Case("unpool_3d", round_trip(3, output_size=(5, 6, 7)), [VOLUME]),
    Case("second_derivative", second_derivative, [IMAGE]),
    pool("bad_padding", "max_pool2d", IMAGE, 2, padding=2, raises=True),
    pool("bad_stride", "avg_pool2d", IMAGE, 2, 0, raises=True),
    pool("bad_rank", "max_pool1d", IMAGE, 2, raises=True),
    pool("bad_divisor", "avg_pool2d", IMAGE, 2, divisor_override=0, raises=True),
    pool("kernel_too_large", "max_pool2d", IMAGE, 8, raises=True),
    before_torch(
        2, 16, pool("bad_output_size", "adaptive_avg_pool2d", IMAGE, (2, -1), raises=True)
    ),
    Case("unpool_bad_index", unpool_at, [normal(1, 2), exactly([[0, 4]], "int64")], raises=True),
    Case("unpool_bad_size", round_trip(2, output_size=(9, 9)), [IMAGE], raises=True),
]

test_against_pytorch = table_test(CASES)


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("kind", ["MaxPool", "AvgPool", "AdaptiveMaxPool", "AdaptiveAvgPool"])
def test_layer_gives_pytorchs_result(kind, rank):
    ours, theirs = (getattr(T.nn, f"{kind}{rank}d")(2) for T in (lt, torch))
    x = torch.randn(2, 3, *[5] * rank)
    with lt.configure(mode="eager"):
        assert_same(ours(lt.tensor(x.numpy())), theirs(x))

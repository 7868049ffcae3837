"""Arrays large enough for `lowering/cpu` to rewrite what is done with them."""

import random

import pytest
import torch
import torch.nn.functional as F

from tests.torch_device.support import DEVICE, assert_same, numbers

pytestmark = pytest.mark.usefixtures("compiled", "on_cpu")


def assert_agrees(function, *shapes):
    def run(device):
        inputs = [
            numbers(*shape, seed=i, dtype=torch.float64).to(device).requires_grad_()
            for i, shape in enumerate(shapes)
        ]
        result = function(*inputs)
        weights = numbers(*result.shape, seed=9, dtype=torch.float64).to(device)
        return result, torch.autograd.grad(result, inputs, weights, allow_unused=True)

    assert_same(run(DEVICE), run("cpu"), 1e-9)


MOVES = [
    lambda x, _: x.flip(1),
    lambda x, _: x[:, 1:].tanh(),
    lambda x, _: x.flatten(1, 2).tanh().view(x.shape),
    lambda x, _: x - x.mean(0),
    lambda x, _: x * x.amax(2, keepdim=True).tanh(),
    lambda x, _: x + x.sum((0, 2, 3), keepdim=True) / x.numel(),
    lambda x, _: torch.cat([x, x[:, :, :2].cos()], 2),
    lambda x, _: F.pad(x, (1, 0, 0, 2)),
    lambda x, _: x.softmax(1) + x,
    lambda x, w: x @ w[: x.shape[-1], : x.shape[-1]] / 8,
    lambda x, _: (x @ x.mT / 32).tanh() @ x / 8,
]


@pytest.mark.parametrize("seed", range(8))
def test_ops_between_random_permutations(seed):
    def function(x, weight):
        rng = random.Random(seed)
        for move in rng.sample(MOVES, 5):
            x = move(x.permute(rng.sample(range(4), 4)), weight)
        return x

    assert_agrees(function, (6, 64, 5, 48), (96, 96))


@pytest.mark.parametrize("dims", [(0,), (0, 1), (0, 2), (1,), (1, 2), (0, 1, 2)])
@pytest.mark.parametrize("shape", [(37, 101, 9), (64, 96, 3)])
def test_a_large_sum(shape, dims):
    assert_agrees(lambda x: x.sum(dims), shape)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("width", [576, 32 * 37, 11008, 100])
def test_one_row_times_a_large_matrix_of_halves(width, dtype):
    row, matrix = numbers(1, 1, width).to(dtype), numbers(401, width, seed=1).to(dtype)
    matrix[7, 3], matrix[8, -1] = torch.inf, torch.nan
    exact = F.linear(row.double(), matrix.double()).to(dtype)
    x, columns = row.to(DEVICE), matrix.T.contiguous().to(DEVICE)
    for found in F.linear(x, matrix.to(DEVICE)), x @ columns:
        tolerance = torch.finfo(dtype).eps
        torch.testing.assert_close(found.cpu(), exact, rtol=tolerance, atol=1e-4, equal_nan=True)


CONVOLUTIONS = {
    "depthwise": ((16, 1, 3, 3), {"groups": 16, "padding": 1}),
    "depthwise, strided": ((32, 1, 3, 2), {"groups": 16, "stride": 2, "dilation": (1, 2)}),
    "depthwise, many taps": ((16, 1, 9, 7), {"groups": 16, "padding": 3}),
    "pointwise, strided": ((24, 16, 1, 1), {"stride": 2}),
    "few groups": ((8, 4, 3, 3), {"groups": 4, "stride": (1, 2)}),
}


@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_convolutions_in_a_row(name):
    shape, options = CONVOLUTIONS[name]

    def function(x, first, second):
        x = F.max_pool2d(F.batch_norm(F.conv2d(x, first), None, None, training=True), 3, 2, 1)
        return F.conv2d(x.tanh(), second, **options)

    assert_agrees(function, (4, 3, 41, 38), (16, 3, 3, 3), shape)

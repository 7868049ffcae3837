"""The product of a mixture of experts, and the routing around it."""

import pytest
import torch

import lazytensor as lt
from tests.front_ends import counts
from tests.oracle import Case, exactly, normal, table_test
from tests.torch_device.support import DEVICE, assert_same, numbers

ROWS = 96


def grouped(T, x, other, offs=None):
    return T.nn.functional.grouped_mm(x, other, offs=offs)


def ends(*values):
    return exactly(values, "int32")


# A run of several tiles, an empty one, one of a single row, and one whose tile is moved back.
RUNS = ends(40, 40, 41, ROWS)
CASES = [
    Case("rows", grouped, [normal(ROWS, 8), normal(4, 8, 16), RUNS]),
    Case(
        "transposed",
        lambda T, x, w, offs: grouped(T, x, w.mT, offs),
        [normal(ROWS, 8), normal(4, 16, 8), RUNS],
    ),
    Case("columns", grouped, [normal(4, 8, 16), normal(16, ROWS), RUNS]),
    Case("inner", grouped, [normal(8, ROWS), normal(ROWS, 16), RUNS]),
    Case("batches", grouped, [normal(2, 8, 16), normal(2, 16, 8)]),
    Case("few_rows", grouped, [normal(2, 8), normal(4, 8, 8), ends(0, 1, 1, 2)]),
    Case(
        "bfloat16",
        grouped,
        [normal(ROWS, 8, dtype="bfloat16"), normal(4, 8, 16, dtype="bfloat16"), RUNS],
    ),
    Case("no_offsets", grouped, [normal(8, 8), normal(4, 8, 8)], raises=True),
    Case("other_count", grouped, [normal(8, 8), normal(3, 8, 8), RUNS], raises=True),
    Case(
        "long_offsets", grouped, [normal(8, 8), normal(1, 8, 8), exactly([8], "int64")], raises=True
    ),
    Case("doubles", grouped, [normal(1, 8, 8, dtype="float64")] * 2, raises=True),
]
test_against_pytorch = table_test(CASES)


def test_a_nan_stays_in_its_own_run_and_rows_past_the_last_reach_nothing(compiled):
    x, weights = numbers(ROWS, 8), numbers(2, 8, 8)
    x[3] = x[-1] = torch.nan
    offs = torch.tensor([5, ROWS - 1], dtype=torch.int32)
    own = weights.to(DEVICE).requires_grad_()
    product = grouped(torch, x.to(DEVICE), own, offs.to(DEVICE))[5:-1]
    product.sum().backward()
    assert_same((product, own.grad[1, :, 0]), (x[5:-1] @ weights[1], x[5:-1].sum(0)), 1e-4)


def test_its_work_follows_the_rows_and_not_the_experts():
    x, weights = lt.ones(1024, 8), lt.ones(64, 8, 24)
    text = lt.graph(grouped(lt, x, weights, lt.arange(64).int() * 16)).stablehlo("gpu")
    products = [line for line in text.splitlines() if "dot_general" in line]
    assert len(products) == 1 and products[0].endswith("-> tensor<16x24xf32>")


@pytest.mark.parametrize("T", [torch, lt], ids=["device", "torch-free"])
def test_routing_reads_nothing(T, compiled):
    scores = numbers(12, 8)
    expected = scores.topk(2)[1].flatten().bincount(minlength=8).tolist()
    given = scores.to(DEVICE) if T is torch else lt.tensor(scores.tolist())
    experts = given.topk(2)[1].flatten().sort()[0]
    found = (
        experts.bincount(minlength=8),
        experts.int().histc(8, 0, 7),
        T.nn.functional.one_hot(experts, 8).sum(0),
    )
    assert counts("executions", "host_reads", "fallbacks") == (0, 0, 0)
    assert [each.tolist() for each in found] == [expected] * 3

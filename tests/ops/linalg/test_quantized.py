"""The 8-bit floats, and products with quantised weights."""

import copy

import numpy as np
import pytest
import torch

import lazytensor as lt
from tests import oracle
from tests.front_ends import both, lazy, place
from tests.oracle import Case, integers, normal, uniform

FLOAT8 = "float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu".split()  # noqa: SIM905
executors = pytest.mark.parametrize("executor", oracle.EXECUTORS)


def scaled(T, x, y, *scales, **options):
    x, y = x.to(T.float8_e4m3fn), y.to(T.float8_e5m2).t()
    return T._scaled_mm(x, y, *scales, **{"out_dtype": T.float32} | options)


def moved(T, x):
    x, at = x.to(T.float8_e4m3fn), T.tensor([1, 0])
    x[at] = x.flip(0)[:2]
    results = T.cat([x, x]), T.stack([x, x]), x[at], x.index_select(1, at), x.repeat(2, 1), x.t()
    results += T.where(x == x.abs(), x, T.zeros_like(x)), x * x, x.isnan(), x.mm(x.t())
    return [each.float() for each in results]


def int4(T, x, q, scales):
    """The CPU has the same product under another name, with a packing of its own."""
    if T is torch:
        packed = torch.ops.aten._convert_weight_to_int4pack_for_cpu(q.int(), 2)
        return torch.ops.aten._weight_int4pack_mm_for_cpu(x, packed, 32, scales)
    packed = T._convert_weight_to_int4pack((q[:, ::2] << 4 | q[:, 1::2]).to(T.uint8), 4)
    return T._weight_int4pack_mm(x, packed, 32, scales)


FACTORS = [normal(3, 16), normal(16, 16)]
BYTES = {"low": -128, "high": 128, "dtype": "int8"}
CASES = [
    Case("scaled_mm", scaled, [*FACTORS, uniform(), uniform(1)], grad=False),
    Case("scaled_mm by rows", scaled, [*FACTORS, uniform(3, 1), uniform(1, 16)], grad=False),
    Case(
        "scaled_mm with a bias",
        lambda T, x, y, a, b, bias: scaled(T, x, y, a, b, bias=bias, out_dtype=T.bfloat16),
        [*FACTORS, uniform(), uniform(), normal(16, dtype="bfloat16")],
        grad=False,
    ),
    Case("scaled_mm, bad scale", scaled, [*FACTORS, uniform(2), uniform()], raises=True),
    Case(
        "scaled_mm, no float8",
        lambda T, *x: T._scaled_mm(*x),
        [*FACTORS, uniform(), uniform()],
        raises=True,
    ),
    Case("float8 is moved", moved, [normal(3, 4)], grad=False),
    Case("float8 is not added", lambda T, x: x.to(T.float8_e5m2).sum(), [normal(2)], raises=True),
    Case("float8 is not promoted", lambda T, x: x.to(T.float8_e5m2) * x, [normal(2)], raises=True),
    Case(
        "int_mm", lambda T, *x: T._int_mm(*x), [integers(3, 64, **BYTES), integers(64, 8, **BYTES)]
    ),
    Case(
        "int8 weight",
        lambda T, *x: T._weight_int8pack_mm(*x),
        [normal(3, 32), integers(8, 32, **BYTES), uniform(8, high=0.2)],
        grad=False,
    ),
    Case(
        "int4 weight",
        int4,
        [normal(3, 128), integers(16, 128, high=16), uniform(4, 16, 2, high=0.2)],
        grad=False,
    ),
]


test_case = oracle.table_test(CASES)


@executors
@pytest.mark.parametrize("name", FLOAT8)
@both
def test_conversions_are_pytorchs(T, name, executor):
    every = torch.arange(256, dtype=torch.uint8).view(getattr(torch, name)).float()
    every = every[every.abs() > 2e-38]
    values = torch.cat([every, every * 1.03, every * 1.0625, every * 1.5, every * -1.125])
    values = torch.cat([values, torch.tensor([0, 1e-30, torch.nan])])
    if torch.tensor(500.0).to(torch.float8_e4m3fn).isnan():
        # Older releases do not saturate.
        values = values[~(values.abs() > 448)]
    with lt.configure(mode=oracle.EXECUTORS[executor], fallback="error"):
        found = lazy(T, values.numpy()).to(getattr(T, name))
        np.testing.assert_array_equal(found.tolist(), values.to(getattr(torch, name)).tolist())


@both
def test_float8_is_saved_and_loaded(T, tmp_path):
    x = place(T, T.tensor([0.5, -3.0])).to(T.float8_e4m3fn)
    T.save({"x": x}, tmp_path / "x")
    for copied in T.load(tmp_path / "x")["x"], copy.deepcopy(x):
        assert copied.dtype == T.float8_e4m3fn and copied.tolist() == [0.5, -3]
    assert "-3." in repr(x)


def test_the_int4_packing_is_cudas():
    """A word has the columns 0, 8, 16, 24, 1, 9, 17 and 25 of a row, from the lowest nibble up."""
    q = lt.zeros(8, 32, dtype=lt.uint8)
    q[1, [2, 10, 18, 26, 3, 11, 19, 27]] = lt.arange(8, dtype=lt.uint8)
    packed = lt._convert_weight_to_int4pack(q[:, ::2] << 4 | q[:, 1::2], 2)
    assert packed.shape == (1, 1, 32, 1) and packed[0, 0, 4 * 1 + 1].item() == 0x76543210

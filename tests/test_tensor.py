import itertools
import re

import numpy as np
import pytest
import torch

import lazytensor as lt
from tests.oracle import assert_same, dtype_name

DTYPES = "bool uint8 int8 int32 int64 float16 bfloat16 float32 float64 complex64 complex128".split()  # noqa: SIM905


def test_promotion_is_pytorchs_for_tensors_scalars_and_numbers():
    def operands(T):
        tensors = [T.ones(shape, dtype=getattr(T, name)) for name in DTYPES for shape in ((1,), ())]
        return tensors + [True, 2, 2.0, 2j]

    pairs = zip(*(itertools.product(operands(T)[:-4], operands(T)) for T in (lt, torch)))
    for (a, b), (c, d) in pairs:
        expected = str(torch.result_type(c, d)).removeprefix("torch.")
        assert dtype_name(a * b) == re.sub("b?complex32", "complex64", expected), (c, d)


@pytest.mark.parametrize(
    "data", [1, 2.5, True, 1j, [], [[]], [1, 2.0], [[True], [False]], np.arange(3.0), np.int8(3)]
)
def test_construction_infers_pytorchs_dtype_and_shape(data):
    assert_same(lt.tensor(data), torch.tensor(data))


@pytest.mark.usefixtures("compiled")
def test_wide_types_stay_wide():
    assert (lt.tensor([2**62]) + 1).item() == 2**62 + 1
    assert (lt.tensor([1.0], dtype=lt.float64) + 2**-50).item() == 1 + 2**-50


@pytest.mark.usefixtures("compiled")
def test_tensor_and_array_make_copies():
    array = np.ones(64, np.float32)
    x = lt.tensor(array)
    array[:] = 5
    doubled = x * 2
    read = np.array(doubled)
    read[:] = 7
    kept = np.array(doubled)
    doubled.add_(1)
    assert (x[0].item(), doubled[0].item(), kept[0]) == (1, 3, 2)


@pytest.mark.parametrize("dtype", ["int64", "float64", "bfloat16"])
def test_dlpack_round_trip(dtype):
    theirs = torch.arange(6).to(getattr(torch, dtype)).reshape(2, 3)
    ours = lt.from_dlpack(theirs)
    assert_same(ours, theirs)
    assert torch.equal(torch.from_dlpack(ours.T * 2), theirs.T * 2)


def test_repr_shows_values_dtype_and_history():
    assert "1.5" in repr(lt.tensor([1.5])) and "float64" in repr(lt.ones(1, dtype=lt.float64))
    assert "grad_fn=<MulBackward>" in repr(lt.ones(1, requires_grad=True) * 2)
    assert "..." in repr(lt.zeros(5000)) and f"{lt.tensor(0.126):.2f}" == "0.13"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda T: T.ones(2, 3) @ T.ones(4, 5), r"matmul.*\[2, 3\].*\[4, 5\]"),
        (lambda T: T.ones(2) + T.ones(3), r"add.*\[2\].*\[3\]"),
        (lambda T: T.ones(2).sum(3), r"sum.*3"),
        (lambda T: T.ones(6).view(4), r"view.*\[4\].*6"),
        (lambda T: T.ones(2)[5], "5"),
        (lambda T: T.ones(2).long().add_(0.5), "add_.*float32.*int64"),
        (lambda T: T.ones(2).add("1"), "add.*str"),
        (lambda T: T.tensor([[1], [2, 3]]), "uneven"),
        (lambda T: T.ones(2).item(), "one element"),
    ],
)
def test_bad_calls_raise_at_once_and_leave_pending_work_usable(call, words):
    pending = lt.tensor([1.0]) + 1
    with pytest.raises(Exception) as expected:
        call(torch)
    with pytest.raises(expected.type, match=words):
        call(lt)
    assert lt.metrics.counters()["executions"] == 0
    assert pending.item() == 2

"""Where releases of PyTorch differ, the device follows the installed one.

The torch-free API has the rules of torch 2.13, whatever is installed or imported.
"""

from math import nan

import pytest
import torch

import lazytensor as lt
from tests.front_ends import run_source
from tests.oracle import EXECUTORS, Case, assert_same, exactly, normal, run, table_test
from tests.releases import before_torch, from_torch
from tests.torch_device.support import DEVICE

X = exactly([-1, 0, 0.5, 1, 2, nan])
BYTES, FLAGS = exactly([0, 1, 3], "uint8"), exactly([True, False], "bool")
COMPLEX = normal(2, dtype="complex64")
BAGS = [normal(6, 3), exactly([4, 1, 1, 5, 0, 1, 4], "int64"), exactly([0, 3, 3, 5], "int64")]


def bounds(low, high):
    return [X, exactly([low] * 6), exactly([high] * 6)]


def by_frequency(T, table, rows, offsets):
    bags = T.nn.functional.embedding_bag
    modes = "sum", "mean"
    return [bags(rows, table, offsets, scale_grad_by_freq=True, mode=mode) for mode in modes]


def assign_to_expanded(T, x):
    x.expand(2, 3)[:] = 7


def refusal(name, function, *inputs):
    return Case(name, function, list(inputs), grad=False, raises=True)


POWER = Case(
    "power_out_of_range",
    lambda T, x, n: T.ldexp(x, n),
    [exactly([1e-30, 0], grad=False), exactly([150, 999], "int32")],
)
LIMITS = Case("hardtanh", lambda T, x: T.nn.functional.hardtanh(x, 0, 257), [BYTES])
# By the release that changed them.
CHANGED = {
    (2, 14): [
        Case("numbers", lambda T, x: (x.clamp(0, 1), x.clamp(0, 0), x.clamp_max(1)), [X]),
        Case("apart", lambda T, x, a, b: x.clamp(a, b), bounds(0, 1)),
        Case("equal", lambda T, x, a, b: x.clamp(a, b), bounds(1, 1)),
        Case("crossed", lambda T, x, a, b: x.clamp(a, b), bounds(1, 0)),
        Case(
            "alone", lambda T, x, a, b: (x.clamp(a), x.clamp_min(a), x.clamp_max(b)), bounds(0, 1)
        ),
        Case(
            "ties_and_nans",
            lambda T, x, y: (x.fmax(y), x.fmin(y), y.fmax(x)),
            [X, exactly([nan, 0, 1, 0, 2, nan])],
        ),
        Case("by_frequency", by_frequency, BAGS),
        refusal("negated_bools", lambda T, x: -x, FLAGS),
        refusal("subtracted_bools", lambda T, x: x - x, FLAGS),
        refusal("real_transform", lambda T, x: T.fft.rfft(x), COMPLEX),
        refusal("condition", lambda T, x: T.linalg.cond(x, 3), normal(2, 2)),
    ],
    (2, 15): [
        Case("below_a_byte", lambda T, x: (x.clamp(-1, 2), x.clamp_min(-1)), [BYTES]),
        refusal("above_a_byte", lambda T, x: x.clamp(0, 300), BYTES),
        refusal("above_a_byte_in_place", lambda T, x: x.clamp_max_(300), BYTES),
        refusal("beyond_a_byte", lambda T, x: x.clamp(300, 400), BYTES),
        refusal("assigned_to_expanded", assign_to_expanded, BYTES),
        refusal("mean_of_integers", lambda T, x: x.mean(), BYTES),
        refusal("parts_of_integers", lambda T, x: T.complex(x, x), BYTES),
        refusal("imag_of_real", lambda T, x: x.imag, X),
        refusal("complex_maximum", lambda T, x: x.maximum(x), COMPLEX),
        refusal("complex_sort", lambda T, x: x.sort(), COMPLEX),
    ],
    (2, 16): [
        Case("angle", lambda T, x, z: (x.angle(), z.angle()), [exactly([-0.0, -1, nan]), COMPLEX]),
        refusal(
            "negative_size",
            lambda T, x: T.nn.functional.adaptive_avg_pool2d(x, (-1, 2)),
            normal(1, 2, 2),
        ),
    ],
}

test_the_torch_free_api_agrees_with_torch_2_13 = table_test(
    [
        from_torch(2, 11, POWER),
        *(before_torch(*release, case) for release, cases in CHANGED.items() for case in cases),
    ]
)


def outcome(case, device):
    """The result and the gradients, or the exact type of the exception."""

    def function(T, *tensors):
        result = case.function(T, *(x.to(device) for x in tensors))
        return torch.utils._pytree.tree_map_only(torch.Tensor, torch.Tensor.cpu, result)

    try:
        return run(torch, Case(case.name, function, case.inputs, case.grad))[::2]
    except Exception as error:
        return type(error)


@pytest.mark.parametrize("executor", EXECUTORS)
@pytest.mark.parametrize(
    "case",
    [POWER, from_torch(2, 15, LIMITS), *(case for cases in CHANGED.values() for case in cases)],
    ids=lambda x: x.name,
)
def test_the_device_agrees_with_the_installed_release(case, executor):
    expected = outcome(case, "cpu")
    assert case.raises or not isinstance(expected, type)
    with lt.configure(mode=EXECUTORS[executor], fallback="error"):
        assert_same(outcome(case, DEVICE), expected)


def test_importing_the_device_leaves_the_torch_free_results_alone():
    printed = run_source("""
        import lazytensor as lt
        lt.configure(mode="eager")

        def refused(function):
            try:
                function()
            except Exception as error:
                return type(error).__name__

        def show():
            x = lt.tensor([0.0, 1.0], requires_grad=True)
            (x.clamp(0, 1) + x.fmax(x.detach())).sum().backward()
            table = lt.ones(3, 1, requires_grad=True)
            rows = lt.tensor([[0, 0, 2]])
            bags = lt.nn.functional.embedding_bag(rows, table, mode="sum", scale_grad_by_freq=True)
            bags.sum().backward()
            byte, z = lt.tensor([1], dtype=lt.uint8), lt.tensor([1j])
            print(
                x.grad.tolist(),
                table.grad.flatten().tolist(),
                lt.tensor(-0.0).angle().item(),
                lt.ldexp(lt.tensor(0.0), lt.tensor(999)).item(),
                *map(refused, [lambda: byte.clamp(0, 300), byte.mean, z.sort]),
            )

        show()
        import lazytensor.torch
        show()
    """).stdout
    assert printed == 2 * f"[2.0, 2.0] [1.0, 0.0, 0.5] 0.0 0.0{' RuntimeError' * 3}\n"

"""Where releases of PyTorch differ, both front ends follow the installed one."""

from math import nan

from tests.front_ends import run_source
from tests.oracle import Case, exactly, table_test

X = exactly([-1, 0, 0.5, 1, 2, nan])
BYTES = exactly([0, 1, 3], "uint8")


def bounds(low, high):
    return [X, exactly([low] * 6), exactly([high] * 6)]


test_against_pytorch = table_test(
    [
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
        Case(
            "power_out_of_range",
            lambda T, x, n: T.ldexp(x, n),
            [exactly([1e-30, 0], grad=False), exactly([150, 999], "int32")],
        ),
        Case("below_a_byte", lambda T, x: (x.clamp(-1, 2), x.clamp_min(-1)), [BYTES]),
        Case("beyond_a_byte", lambda T, x: x.clamp(300, 400), [BYTES], raises=True),
    ]
)


def test_without_the_device_the_rules_are_those_of_torch_2_13():
    printed = run_source("""
        import lazytensor as lt
        x = lt.tensor([0.0, 1.0], requires_grad=True)
        x.clamp(0, 1).sum().backward()
        print(x.grad.tolist(), lt.tensor(-0.0).angle().item())
    """).stdout
    assert printed == "[1.0, 1.0] 0.0\n"

"""The `_foreach_` functions, and the steps of a gradient scaler."""

from math import inf, nan

import torch

import lazytensor as lt
from tests.ops.elementwise import refused
from tests.oracle import Case, booleans, exactly, integers, normal, table_test, uniform
from tests.releases import from_torch, needs_torch

FLOATS = [uniform(2, 3), uniform(4, dtype="float64")]
MIXED = [normal(2, 3), integers(4, low=1), normal(dtype="complex64")]


def foreach(T, name):
    return getattr(T, f"_foreach_{name}")


def binary(T, *tensors):
    others = (2, [2, 0.5, 1j], T.tensor(1.5), tensors)
    results = [foreach(T, name)(tensors, x) for name in ("add", "mul", "div") for x in others]
    return results, T._foreach_sub(tensors, tensors, alpha=3), T._foreach_add(tensors, scalar=1)


def unary(T, *xs):
    names = "abs neg sqrt rsqrt exp erf lgamma sigmoid sign reciprocal max norm"
    return [foreach(T, name)(xs) for name in names.split()]


def ternary(T, *xs):
    values = (0.5, [2, 3], T.tensor([2.0, 3.0]))
    fused = [foreach(T, name)(xs, xs, xs, v) for name in ("addcmul", "addcdiv") for v in values]
    squares = T._foreach_pow(xs, 2)
    return fused, [T._foreach_lerp(xs, squares, w) for w in (0.3, [0.1, 0.9], xs)]


def in_place(T, *xs):
    copies = [x.clone() for x in xs]
    T._foreach_mul_(copies, [2, -3])
    T._foreach_addcdiv_(copies, xs, xs, 0.5)
    T._foreach_abs_(copies)
    T._foreach_maximum_(copies, 1.0)
    T._foreach_sqrt_(copies)
    T._foreach_copy_(xs[:1], copies[:1])
    T._foreach_zero_(xs[1:])
    return copies


def unscale(T, *grads):
    flags = [T.zeros(1), T.zeros(()), T.ones(1)]
    for flag, chosen in zip(flags, (grads[:2], grads[2:], grads[:1])):
        T._amp_foreach_non_finite_check_and_unscale_(chosen, flag, T.tensor(0.25))
    return flags


def update_scale(T, scale):
    tracker, history = T.zeros(1, dtype=T.int32), []
    for found in (0.0, 0.0, 0.0, 1.0, 0.0, 0.0):
        T._amp_update_scale_(scale, tracker, T.tensor([found]), 2.0, 0.25, 2)
        history.append((scale.clone(), tracker.clone()))
    return history


CASES = [
    Case("binary", binary, MIXED, grad=False),
    Case("binary_gradients", lambda T, *xs: T._foreach_div(T._foreach_add(xs, [1, 2]), xs), FLOATS),
    Case("unary", unary, FLOATS),
    from_torch(2, 12, Case("clone", lambda T, *xs: T._foreach_clone(xs), FLOATS)),
    Case("ternary", ternary, FLOATS, grad=False),
    from_torch(2, 11, Case("powsum", lambda T, *xs: T._foreach_powsum(xs, 3), FLOATS, grad=False)),
    Case("in_place", in_place, FLOATS, grad=False),
    Case("number_base", lambda T, *xs: T._foreach_pow(2, xs), FLOATS),
    Case("norm_orders", lambda T, *xs: [T._foreach_norm(xs, p) for p in (1, inf)], FLOATS),
    from_torch(
        2, 13, Case("mm", lambda T, x: T._foreach_mm([x, x.t()], [x.t(), x]), [normal(2, 3)])
    ),
    Case(
        "unscale",
        unscale,
        [normal(3), normal(2, dtype="float16"), exactly([1, inf]), exactly([nan])],
        grad=False,
    ),
    Case("update_scale", update_scale, [exactly([8.0])], grad=False),
    Case("scale_stays_finite", update_scale, [exactly([3e38])], grad=False),
    refused("empty", lambda T: T._foreach_add([], 1)),
    refused("unequal_lists", lambda T, *xs: T._foreach_add(xs, xs[:1]), *FLOATS),
    refused("unequal_scalars", lambda T, *xs: T._foreach_mul(xs, [1]), *FLOATS),
    refused("wide_scalar", lambda T, *xs: T._foreach_mul(xs, T.ones(1)), *FLOATS),
    refused("unpacked_values", lambda T, *xs: T._foreach_addcmul(xs, xs, xs, T.ones(())), *FLOATS),
    refused("subtract_bools", lambda T, x: T._foreach_sub([x], [x]), booleans(3)),
    refused("integer_quotient_in_place", lambda T, x: T._foreach_div_([x], 2), integers(3)),
    refused("complex_abs_in_place", lambda T, *xs: T._foreach_abs_(xs), *MIXED),
    refused("wide_scale", update_scale, normal(2)),
]

test_foreach = table_test(CASES)


@needs_torch(2, 13)
def test_the_names_are_pytorchs():
    def names(module):
        return {name for name in dir(module) if name.startswith("_foreach_")}

    assert names(lt) == names(torch)

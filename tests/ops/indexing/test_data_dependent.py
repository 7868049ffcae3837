"""The ops whose shapes depend on data, and their kin that need no read."""

from math import nan

from tests.front_ends import both, lazy
from tests.oracle import Case, aten, booleans, exactly, integers, normal, table_test

X, DIGITS = normal(3, 4), integers(6, 2, high=3)
COUNTS = exactly([2, 0, 1], "int64")
EVERYTHING = {"return_inverse": True, "return_counts": True}

COUNTED = [
    Case(
        "nonzero",
        lambda T, x: (x.nonzero(), x.nonzero(as_tuple=True), T.argwhere(x), T.where(x > 0)),
        [DIGITS],
    ),
    Case("nonzero_0d", lambda T, x: (x.nonzero(), x.nonzero(as_tuple=True)), [normal()]),
    Case("nonzero_nan", lambda T, x: x.nonzero(), [exactly([nan, -0.0, 1], "bfloat16")]),
    Case(
        "masked_select",
        lambda T, x: ((x * 2).masked_select(x > 0).sin(), x[0].masked_select(x < 0)),
        [X],
    ),
    Case(
        "unique",
        lambda T, x: (
            x.unique(),
            x.unique(return_counts=True),
            *(T.unique(x, dim=dim, **EVERYTHING) for dim in (None, 0, -1)),
            aten(T, "_unique")(x, True, True),
            x.bool().unique(**EVERYTHING),
            x[:0].unique(**EVERYTHING),
            x[:0].unique(dim=0, **EVERYTHING),
            x[0, 0].unique(**EVERYTHING),
        ),
        [DIGITS],
    ),
    Case(
        "unique_nan",
        lambda T, x: (x.unique(return_counts=True), x.unique_consecutive(**EVERYTHING)),
        [exactly([nan, nan, 1, -0.0, 0.0, 1], grad=False)],
    ),
    Case(
        "unique_consecutive",
        lambda T, x: (
            *(T.unique_consecutive(x, dim=dim, **EVERYTHING) for dim in (None, 0, 1)),
            aten(T, "unique_dim_consecutive")(x, 0, True, True),
        ),
        [integers(8, 2, high=2)],
    ),
    Case(
        "bincount",
        lambda T, x, w: (x.bincount(), x.bincount(w, 9), x.bincount(x), x[:0].bincount(w[:0], 2)),
        [integers(7), normal(7, grad=False)],
    ),
    Case(
        "repeat_interleave",
        lambda T, x, n: (
            x.repeat_interleave(n, 0),
            x.repeat_interleave(n[0]),
            T.repeat_interleave(n.int()),
            T.repeat_interleave(n * 0),
        ),
        [X, COUNTS],
    ),
]

LOWERED = [
    Case(
        "nonzero_static",
        lambda T, x: (x.nonzero_static(size=3), x.nonzero_static(size=13, fill_value=7)),
        [DIGITS],
    ),
    Case("known_size", lambda T, x, n: x.repeat_interleave(n, 0, output_size=3), [X, COUNTS]),
    Case(
        "masked_scatter",
        lambda T, x, m, y: (x.masked_scatter(m, y), (x * 1).masked_scatter_(m[0], y.t())),
        [X, booleans(3, 4), normal(5, 3)],
    ),
]

REFUSED = [
    Case("byte_mask", lambda T, x: x.masked_select(x.byte()), [X]),
    Case("mask_shape", lambda T, x, m: x.masked_select(m), [X, booleans(3)]),
    Case("short_source", lambda T, x: x.masked_scatter(x == x, x[0]), [X]),
    Case("unique_complex", lambda T, x: x.cfloat().unique(), [X]),
    Case("unique_of_nothing", lambda T, x: x[:0].unique(dim=1), [X]),
    Case("unique_gradient", lambda T, x: x.unique(), [X]),
    Case("negative_bin", lambda T, n: (n - 1).bincount(), [COUNTS]),
    Case("float_bin", lambda T, x: x[0].bincount(), [X]),
    Case("negative_repeats", lambda T, x, n: x.repeat_interleave(n - 1, 0), [X, COUNTS]),
    Case("wrong_size", lambda T, x, n: x.repeat_interleave(n, 0, output_size=4), [X, COUNTS]),
]
for case in REFUSED:
    case.raises = True

CASES = COUNTED + LOWERED + REFUSED

test_against_pytorch = table_test(CASES)


@both
def test_a_size_that_the_host_knows_is_found_anew_in_each_call(T):
    for count in 1, 2, 3, 0, 2, 4:
        flags = lazy(T, [1] * count + [0] * (4 - count))
        assert len(flags.nonzero()) == count and len((flags * count).bincount()) == count + 1

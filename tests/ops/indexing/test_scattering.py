from math import nan

import pytest

from tests.oracle import Case, booleans, exactly, integers, normal, table_test

pytestmark = pytest.mark.filterwarnings("ignore:.*(in beta|deprecated):UserWarning")

X, POINT = normal(3, 4), normal()
APART = exactly([[3, 0], [1, 2]], "int64")
REPEATED = exactly([[3, 3, 0], [1, 2, 1], [0, 0, 0]], "int64")
LISTED = exactly([2, 0, 2], "int64")
# Ties, and products with no zero, one zero and several.
EDGES = [
    exactly([[0, 1, 2, 2], [1, 2, 0, 3], [2, 1, 1, 1]]),
    exactly([[2, 2, 3], [0, 5, 4], [0, 0, 2]]),
]
REDUCTIONS = ("prod", "mean", "amax", "amin")


def reduced(how):
    def function(T, x, src, index, listed):
        results = [x.scatter_reduce(1, index, src, how, include_self=b) for b in (True, False)]
        if how != "sum":
            results += [x.index_reduce(1, listed, src, how, include_self=b) for b in (True, False)]
        return results

    return function


REFUSED = {
    "gather_high": lambda T, x, i: x.gather(0, i[None] + 1),
    "gather_negative": lambda T, x, i: x.gather(0, i[None] - 1),
    "gather_beyond_32_bits": lambda T, x, i: x.gather(0, i[None] + 2**32),
    "gather_rank": lambda T, x, i: x.gather(0, i),
    "gather_larger": lambda T, x, i: x.gather(1, i.expand(4, 3)),
    "gather_float": lambda T, x, i: x.gather(0, x),
    "scatter_high": lambda T, x, i: x.scatter(0, i[None] + 1, 1),
    "scatter_dtype": lambda T, x, i: x.scatter(0, i[None], x.double()),
    "scatter_0d_source": lambda T, x, i: x.scatter(0, i[None], x[0, 0]),
    "scatter_small_source": lambda T, x, i: x.scatter_add(0, i[None], x[:, :2]),
    "scatter_overflows": lambda T, x, i: x.byte().scatter(0, i[None], 300),
    "scatter_old_gradient": lambda T, x, i: x.scatter(0, i[None], 2, reduce="add"),
    "unknown_reduction": lambda T, x, i: x.scatter_reduce(0, i[None], x, "add"),
    "select_high": lambda T, x, i: x.index_select(0, i + 1),
    "select_negative": lambda T, x, i: x.index_select(1, i - 1),
    "select_matrix": lambda T, x, i: x.index_select(0, i[None]),
    "add_high": lambda T, x, i: x.index_add(0, i + 1, x),
    "add_count": lambda T, x, i: x.index_add(1, i, x),
    "copy_negative": lambda T, x, i: x.index_copy(0, i - 1, x),
    "copy_count": lambda T, x, i: x.index_copy(1, i, x),
    "fill_high": lambda T, x, i: x.index_fill(0, i + 1, 0),
    "take_high": lambda T, x, i: x.take(i + 10),
    "out_is_input": lambda T, x, i: T.take(i, i, out=i),
    "out_overlaps": lambda T, x, i: T.cat([i[:1], i[:1]], out=i[:2]),
    "out_grows_into_input": lambda T, x, i: T.gather(i.clone(), 0, i[1:], out=i[:1]),
    "out_is_expanded": lambda T, x, i: T.index_select(i, 0, i[:2], out=i.new_ones(1).expand(3)),
    "out_dtype": lambda T, x, i: T.gather(i, 0, i, out=T.zeros(3)),
    "put_count": lambda T, x, i: x.put(i, x),
}

CASES = [
    Case(
        "gather",
        lambda T, x, i: (x.gather(1, i), x.gather(-1, i[:2].int()), x.gather(0, i[:0])),
        [X, REPEATED],
    ),
    Case(
        "take_along_dim",
        lambda T, x, i: (x.take_along_dim(i[:1] - 1, 1), x.take_along_dim(i)),
        [X, REPEATED],
    ),
    Case(
        "scatter",
        lambda T, x, i, y: (
            x.scatter(1, i, y),
            x.scatter(1, i, 2),
            (x * 1).scatter_(1, i, value=3),
        ),
        [X, APART, normal(2, 2)],
    ),
    Case("scatter_add", lambda T, x, i, y: x.scatter_add(1, i, y), [X, REPEATED, normal(3, 3)]),
    Case(
        "larger_source_and_old_reductions",
        lambda T, x, i: (
            x.scatter_add(1, i[:2], x),
            x.scatter(1, i, x, reduce="add"),
            x.scatter(1, i, 3, reduce="multiply"),
        ),
        [X, REPEATED],
        grad=False,
    ),
    *(Case(how, reduced(how), [*EDGES, REPEATED, LISTED]) for how in ("sum", *REDUCTIONS)),
    Case(
        "mean_of_ints",
        reduced("mean"),
        [integers(3, 4, low=-9), integers(3, 3, low=-9), REPEATED, LISTED],
    ),
    Case("sum_of_bools", reduced("sum"), [booleans(3, 4), booleans(3, 3), REPEATED, LISTED]),
    Case(
        "amax_keeps_nan",
        reduced("amax"),
        [X, exactly([[nan, 1, 2], [1, 2, nan], [1, nan, 2]]), REPEATED, LISTED],
        grad=False,
    ),
    Case(
        "slices",
        lambda T, x, i, y: (
            x.index_select(1, i),
            x.index_select(0, i[0]),
            x.index_add(0, i, y),
            x.index_add(-1, i.int(), y[:, :3], alpha=2.5),
            x.index_copy(0, i[:2], y[:2]),
            x.index_fill(1, i - 1, 4),
            x.index_fill(0, i, y[0, 0]),
        ),
        [X, LISTED, X],
    ),
    Case(
        "flat",
        lambda T, x, i, y: (x.t().take(i - 2), x.put(i - 1, y), x.put(i * 0, y, accumulate=True)),
        [X, APART, normal(4)],
    ),
    Case(
        "zero_dimensional",
        lambda T, x, i, y: (
            x.gather(0, i),
            x.scatter(0, i, y),
            x.scatter_reduce(0, i, y, "prod"),
            x.index_select(0, i),
            x.index_add(0, i, y),
            x.index_copy(0, i, y),
            x.index_fill(0, i, y),
            x.put(i, y),
        ),
        [POINT, exactly(0, "int64"), POINT],
    ),
    *(Case(name, function, [X, LISTED], raises=True) for name, function in REFUSED.items()),
]

test_against_pytorch = table_test(CASES)

import math

import numpy as np
import pytest

import lazytensor as lt
from tests.oracle import EXECUTORS, Case, aten, booleans, exactly, integers, normal, table_test
from tests.releases import before_torch

NAN, INF = math.nan, math.inf
X, N, SCALAR = normal(3, 4, 5), integers(4, 9), normal()
ODD_VALUES = exactly([[1, -NAN, 3, -INF, 2], [INF, 0.5, 7, NAN, -1]])
EDGES = exactly([[1, 3, 3, 7], [2, 4, 6, 8]], grad=False)
WANTED = exactly([[3, 0, NAN, 9], [2, 5, INF, 8]], grad=False)
LENGTHS = exactly([[0, 2, 3], [1, 4, 0]], "int64")
REDUCTIONS = ("sum", "prod", "mean", "max", "min")


def sorts(T, x):
    return (
        x.sort(stable=True),
        T.sort(x, dim=0, descending=True, stable=True),
        x.argsort(stable=True),
        x.msort(),
    )


def middles(T, x):
    return x.median(), x.median(-1), x.nanmedian(), x.nanmedian(-1, True)


def quantiles(T, x, q):
    kinds = ("linear", "lower", "higher", "midpoint", "nearest")
    return x.quantile(0.3), [T.quantile(x, q, 1, True, interpolation=kind) for kind in kinds]


def searches(T, edges, x):
    return (
        T.searchsorted(edges, x),
        T.searchsorted(edges, x, side="right", out_int32=True),
        T.searchsorted(edges[0], 3),
        T.bucketize(x, edges[0]),
        T.bucketize(x, edges[1].long(), right=True),
    )


def histograms(T, x, weight):
    return (
        x.histogram(5),
        T.histogram(x, 3, range=(-1, 2), weight=weight, density=True),
        x.histogram(x[0, 0].sort()[0]),
    )


def point_histograms(T, x, edges):
    return (
        aten(T, "_histogramdd_bin_edges")(x, [2, 3]),
        aten(T, "_histogramdd_from_bin_cts")(x, [2, 3], density=True),
        aten(T, "_histogramdd_from_bin_tensors")(x + 3, [edges[0], edges[1]]),
    )


def segments(name):
    def function(T, x, lengths):
        offsets = lengths.cumsum(1)
        return (
            T.segment_reduce(x, name, lengths=lengths, axis=1),
            T.segment_reduce(x, name, offsets=offsets, axis=1, initial=0.5),
        )

    return function


CASES = [
    Case("sort", sorts, [X]),
    Case("sort_is_stable", sorts, [N]),
    Case("sort_bool", sorts, [booleans(3, 5)]),
    Case("sort_nan_and_zeros", sorts, [exactly([[0.0, -NAN, -0.0, 1], [NAN, -INF, 0.0, -0.0]])]),
    Case("sort_0d", lambda T, x: (x.sort(), x.topk(1), x.kthvalue(1), x.mode()), [SCALAR]),
    Case("topk", lambda T, x: (x.topk(2), x.topk(3, 1, False), x.topk(0)), [X]),
    Case("topk_of_many", lambda T, x: (x.topk(3, 0), x.topk(4, 0, False)), [normal(99, 2)]),
    Case("topk_puts_nan_first", lambda T, x: (x.topk(2), x.topk(4, largest=False)), [ODD_VALUES]),
    Case("topk_int", lambda T, n: (n.topk(3)[0], n.topk(3, largest=False)[0]), [N]),
    Case("kthvalue", lambda T, x: (x.kthvalue(2), x.kthvalue(3, 0, True)), [X]),
    Case("median", middles, [normal(3, 6)]),
    Case("median_with_nan", middles, [ODD_VALUES]),
    Case("median_of_nothing", lambda T, x: x.median(), [normal(0)], grad=False),
    Case("mode", lambda T, n: (n.mode()[0], n.mode(0, True)[0]), [N]),
    Case("quantile", quantiles, [X, exactly([0, 0.4, 0.5, 1], grad=False)]),
    Case(
        "quantile_with_nan",
        lambda T, x: (x.quantile(0.4, 1), x.nanquantile(0.4, 1)),
        [exactly([[1, NAN, 3, 2], [4, 1, 0, 2], [NAN] * 4], grad=False)],
    ),
    Case("searchsorted", searches, [EDGES, WANTED]),
    Case("search_among_nan", searches, [exactly([[1, 3, NAN, NAN], [2, 4, 6, NAN]]), WANTED]),
    Case(
        "sorter",
        lambda T, x, y: T.searchsorted(x, y, sorter=x.argsort()),
        [normal(2, 9), normal(2, 4)],
    ),
    Case(
        "isin",
        lambda T, n, m: (T.isin(n, m), T.isin(n, m[:2], invert=True), T.isin(n, 2), T.isin(3, m)),
        [integers(4, 9, high=90), integers(50, high=90)],
    ),
    Case("isin_nan", lambda T, x, y: T.isin(x, y), [WANTED, exactly([NAN, 3, 8, 4] * 10)]),
    Case("histc", lambda T, x: (x.histc(7), x.histc(4, -1, 1), (x * 0).histc(3)), [X], grad=False),
    Case("histogram", histograms, [X, normal(3, 4, 5)], grad=False),
    Case("histogram_of_points", point_histograms, [normal(40, 2), EDGES], grad=False),
    *(Case(f"segment_{name}", segments(name), [normal(2, 5, 3), LENGTHS]) for name in REDUCTIONS),
    Case("segment_too_short", segments("sum"), [normal(2, 6, 3), LENGTHS], raises=True),
    Case("topk_too_many", lambda T, x: x.topk(6), [X], raises=True),
    Case(
        "out_is_never_cast",
        lambda T, x: T.sort(x, out=(T.empty(0, dtype=T.float64), T.empty(0, dtype=T.int64))),
        [X],
        grad=False,
        raises=True,
    ),
    Case("kthvalue_zero", lambda T, x: x.kthvalue(0), [X], raises=True),
    before_torch(
        2,
        15,
        Case("sort_complex", lambda T, z: z.sort(), [normal(3, dtype="complex64")], raises=True),
    ),
    Case("quantile_above_one", lambda T, x, q: x.quantile(q), [X, exactly([1.5])], raises=True),
    Case("search_mismatch", lambda T, e, x: T.searchsorted(e, x), [EDGES, X], raises=True),
    Case(
        "sorter_out_of_range",
        lambda T, e, x, s: T.searchsorted(e, x, sorter=s),
        [EDGES, WANTED, integers(2, 4, low=4, high=6)],
        raises=True,
    ),
    Case("histc_reversed", lambda T, x: x.histc(3, 2, 1), [X], raises=True),
    Case("histc_of_infinity", lambda T, x: x.histc(3), [exactly([0, INF])], raises=True),
]

test_against_pytorch = table_test(CASES)


@pytest.mark.parametrize("mode", EXECUTORS.values())
@pytest.mark.parametrize("largest", [True, False])
def test_topk_is_the_start_of_a_stable_sort(mode, largest):
    values = np.random.default_rng(0).integers(0, 20, (4, 64)).astype(np.float32)
    values[1, ::9], values[2, 3:], values[3, 7] = NAN, NAN, NAN
    with lt.configure(mode=mode):
        x = lt.tensor(values)
        chosen, order = x.topk(5, largest=largest).indices, x.argsort(descending=largest)
        assert chosen.tolist() == order[:, :5].tolist()

import math

from tests.oracle import Case, Input, booleans, exactly, integers, normal, table_test, uniform
from tests.releases import from_torch

NAN, INF = math.nan, math.inf
X, Z, N = normal(3, 4, 5), normal(3, 4, dtype="complex64"), integers(3, 4, dtype="int32")
HALF, EMPTY, SCALAR = normal(3, 300, dtype="bfloat16"), normal(3, 0), normal()
TIES = exactly([[1, 3, 3, 0], [2, 2, 2, 2], [0, -1, 5, -1]])
NANS = exactly([[1, NAN, 3, NAN], [2, 0, 7, 1], [NAN] * 4])


def long_with_nan(rng):
    values = rng.standard_normal((2, 5000))
    values[0, 1234] = NAN
    return values


def over_dims(*names):
    def function(T, x):
        reducers = [getattr(T, name) for name in names]
        return [(f(x), f(x, dim=-1), f(x, dim=0, keepdim=True)) for f in reducers]

    return function


def along(*names):
    return lambda T, x: [(getattr(x, name)(0), getattr(x, name)(-1)) for name in names]


TOTALS, SPREADS = ("sum", "mean", "prod"), ("var", "std", "var_mean", "std_mean")
EXTREMES = ("max", "min", "amax", "amin", "argmax", "argmin")

CASES = [
    Case("totals", over_dims(*TOTALS), [X]),
    Case("totals_complex", over_dims(*TOTALS), [Z]),
    Case("totals_0d", over_dims(*TOTALS, "max", "argmin", "any", "nansum"), [SCALAR]),
    Case("totals_empty", over_dims(*TOTALS, "all", "any"), [EMPTY]),
    Case("totals_int", over_dims("sum", "prod", "any", "all"), [N]),
    Case("totals_bool", over_dims("sum", "any", "all", "max", "amin"), [booleans(3, 2)]),
    Case("totals_half", over_dims("sum", "mean", "var", "max", "argmax"), [HALF]),
    Case("any_keeps_uint8", over_dims("any", "all"), [integers(3, 2, high=2, dtype="uint8")]),
    Case(
        "several_dims",
        lambda T, x: (x.sum((0, 2)), x.mean([1, -1], True), x.sum(()), x.amax((0, 1)), x.any(())),
        [X],
    ),
    Case(
        "dtype",
        lambda T, x, n: (
            x.sum(dtype=T.float64),
            x.detach().sum(dtype=T.int32),
            n.mean(dtype=T.float32),
        ),
        [X, N],
    ),
    Case("prod_with_zeros", over_dims("prod"), [exactly([[0, 2, 3], [0, 0, 4], [1, 2, 5]])]),
    Case("spreads", over_dims(*SPREADS), [X]),
    Case("spreads_complex", over_dims("var", "std_mean"), [Z]),
    Case("std_of_constant", lambda T, x: x.std(1), [TIES]),
    Case(
        "corrections",
        lambda T, x: (x.var(False), x.std(1, False), x.var((0, 2), correction=2.5)),
        [X],
    ),
    Case("var_far_from_zero", lambda T, x: x.var(), [uniform(99, low=1e3, high=1e3 + 1)], scale=5),
    Case("logsumexp", lambda T, x, z: (x.logsumexp((0, 2)), z.logsumexp(1, True)), [X, Z]),
    Case(
        "logsumexp_extremes",
        lambda T, x, e, n: (x.logsumexp(1), e.logsumexp(1), n.logsumexp(0)),
        [exactly([[-INF, -INF], [INF, 1], [1e4, 1e4], [NAN, 0]]), EMPTY, N],
        grad=False,
    ),
    Case(
        "skipping_nan", lambda T, x: (over_dims("nansum")(T, x), x.nanmean(0), x.nanmean()), [NANS]
    ),
    Case("counts", lambda T, n: (n.count_nonzero(), n.count_nonzero(1), n.trace()), [N]),
    Case("hash", lambda T, x, n: (T.hash_tensor(x), T.hash_tensor(n, 1, keepdim=True)), [X, N]),
    Case("trace", lambda T, z: z.trace(), [Z]),
    Case("extremes", over_dims(*EXTREMES), [X]),
    Case("extremes_int", over_dims(*EXTREMES, "aminmax"), [N]),
    Case("pairwise_extremes", lambda T, x, y: (T.max(x, y), x.min(other=y)), [X, normal(5)]),
    # `max(dim)` gives the gradient to one index; `amax` and `max()` share it among ties.
    Case("extremes_with_ties", over_dims(*EXTREMES), [TIES]),
    from_torch(2, 12, Case("aminmax_gradients", over_dims("aminmax"), [X])),
    from_torch(2, 12, Case("aminmax_gradients_at_ties", over_dims("aminmax"), [TIES])),
    Case("extremes_with_nan", over_dims("max", "min", "argmax", "argmin"), [NANS]),
    Case(
        "long_rows_keep_nan",
        lambda T, x: (
            over_dims(*EXTREMES, "aminmax")(T, x),
            x.relu().sum(),
            x.norm(INF),
            x.norm(-INF, 1),
        ),
        [Input(long_with_nan, "float32", grad=False)],
    ),
    Case(
        "long_sums_do_not_drift",
        lambda T, x: (x.sum(0), x.mean(0), x.cumsum(0)[-1]),
        [uniform(100_000, 2, low=0.1, high=0.1, grad=False)],
    ),
    Case("scans", along("cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"), [X]),
    Case("scans_complex", along("cumsum", "cumprod", "logcumsumexp"), [Z]),
    Case("scans_int", along("cumsum", "cumprod", "cummax"), [N]),
    Case("scans_bool", along("cumsum", "cummin"), [booleans(3, 4)]),
    Case("scans_half", along("cumsum", "cummax"), [HALF]),
    Case("scans_0d", along("cumsum", "cumprod", "cummax", "logcumsumexp"), [SCALAR]),
    Case("scans_empty", along("cumsum", "cummax", "logcumsumexp"), [EMPTY], grad=False),
    Case("scans_with_ties_and_zeros", along("cummax", "cummin", "cumprod"), [TIES]),
    Case("scans_with_nan", along("cummax", "cummin"), [NANS]),
    Case("scan_in_place", lambda T, x, n: ((x * 1).cumsum_(1), n.cumprod_(0)), [X, N]),
    Case("diff", lambda T, x: (x.diff(), x.diff(2, 1, x, x), x.diff(9), (x > 0).diff()), [X]),
    Case("dim_out_of_range", lambda T, x: x.sum(3), [X], raises=True),
    Case("repeated_dim", lambda T, x: x.mean((1, -2)), [X], raises=True),
    Case("mean_of_ints", lambda T, n: n.mean(), [N], raises=True),
    Case("var_of_ints", lambda T, n: n.var(), [N], raises=True),
    Case("max_of_nothing", lambda T, x: x.max(), [EMPTY], raises=True),
    Case("max_along_nothing", lambda T, x: x.max(1), [EMPTY], raises=True),
    Case("argmax_of_nothing", lambda T, x: x.argmax(), [EMPTY], raises=True),
    Case("max_of_complex", lambda T, z: z.max(), [Z], raises=True),
    Case("trace_of_3d", lambda T, x: x.trace(), [X], raises=True),
]

test_against_pytorch = table_test(CASES)

import numpy as np
import pytest

import lazytensor as lt
from tests.oracle import Case, aten, booleans, exactly, integers, normal, table_test

X, ROW = normal(3, 4, 5), normal(5)
PAIR = exactly([2, -3], "int64")
MASK = exactly([[1, 0, 0, 1], [0, 0, 0, 0], [0, 1, 0, 0]], "bool")


class Subscripts:
    def __getitem__(self, subscript):
        return subscript


at = Subscripts()


def written(x, subscript, value):
    result = x * 1
    result[subscript] = value
    return result


def added(x, subscript, value):
    result = x * 1
    result[subscript] += value
    return result


BASIC = [at[1], at[-1, 1:], at[..., ::2], at[None, 1:9, ..., None, -2], at[2:1], at[()], at[True]]
ADVANCED = [
    at[[2, 0, 2]],
    at[:, [1, -1]],
    at[[0, 2], :, [1, 4]],
    at[1:, [[0], [3]], [1, 2, 0]],
    at[1, ..., [4, 0]],
    at[None, [1], None, 2],
    at[np.array([1, 0])],
    at[:, []],
    at[False],
]

CASES = [
    Case("basic", lambda T, x: [x[subscript] for subscript in BASIC], [X]),
    Case("advanced", lambda T, x: [x[subscript] for subscript in ADVANCED], [X]),
    Case(
        "by_tensor", lambda T, x, i: (x[i], x[:, i.int(), i], x[i[0]], x[i[:, None], i]), [X, PAIR]
    ),
    Case("of_empty", lambda T, x, i: x[i], [normal(3, 0), PAIR]),
    Case(
        "by_mask",
        lambda T, x, m: (x[m], x[x > 0], x[:, m[0]], x[m, 1:3], x[m[:, 0], [1, 2]], x[m[1, 1]]),
        [X, MASK],
    ),
    Case("write_number", lambda T, x: [written(x, s, 2.5) for s in BASIC + ADVANCED], [X]),
    Case(
        "write_tensor",
        lambda T, x, v: [written(x, s, v) for s in (1, at[:, ::2], at[[2, 0]], at[[0, 1], [3, 2]])],
        [X, ROW],
    ),
    Case("write_leading_ones", lambda T, x, v: written(x, at[0, 1], v[None, None]), [X, ROW]),
    Case("write_at_0d", lambda T, x, i, v: written(x, at[i[0], 1:], v), [X, PAIR, ROW]),
    Case("add_at_repeats", lambda T, x, v: added(x, [0, 0, 2], v), [X, ROW], grad=False),
    Case(
        "write_number_by_mask",
        lambda T, x, m: [written(x, s, 7) for s in (m, x > 0, at[:, m[0]], at[m, 2], at[m, [1]])],
        [X, MASK],
    ),
    Case(
        "write_tensor_by_mask",
        lambda T, x, m, v: (
            written(x, m, v),
            written(x, m, v[0]),
            written(x, m, v[0, 0]),
            written(x, at[m, [4, 0, 1]], v[:, 0]),
            written(x, at[m[:, 0], :, [1]], v[0, :4]),
        ),
        [X, MASK, normal(3, 5)],
    ),
    Case(
        "accumulate",
        lambda T, x, i, m, v: (
            x.index_put((i, i), v, accumulate=True),
            x.index_put((m,), v, accumulate=True),
            (x * 1).index_put_((i,), v, True),
        ),
        [X, exactly([1, 1, -2, 0], "int64"), MASK, ROW],
    ),
    Case(
        "accumulate_bools",
        lambda T, x, i, v: x.index_put((i,), v, True),
        [booleans(3), integers(6, high=3), booleans(6)],
    ),
    Case("contains", lambda T, x: (2 in x, 9 in x), [exactly([1, 2], "int64")]),
    *(
        Case(f"bad_{name}", lambda T, x, s=subscript: x[s], [X], raises=True)
        for name, subscript in {
            "int": at[3],
            "count": at[0, 0, 0, 0],
            "step": at[::-1],
            "float": at[1.0],
            "too_high": at[[0, 3]],
            "too_low": at[:, [-5]],
            "beyond_32_bits": at[[2**32 + 1]],
            "broadcast": at[[0, 1], [0, 1, 2]],
            "mask_shape": at[[True, False]],
        }.items()
    ),
    Case("bad_dtype", lambda T, x, v: x[v], [X, ROW], raises=True),
    Case("bad_write", lambda T, x: written(x, [3], 0), [X], raises=True),
    Case("bad_value_shape", lambda T, x, v: written(x, at[..., [0]], v), [X, ROW], raises=True),
    Case("bad_value_dtype", lambda T, x, v: written(x, [0], v.double()), [X, ROW], raises=True),
    Case("bad_count", lambda T, x, m, v: written(x, m, v), [X, MASK, normal(2, 5)], raises=True),
]

test_against_pytorch = table_test(CASES)


@pytest.mark.parametrize(
    "step",
    [
        lambda x, i: x[i : i + 2] * 2,
        lambda x, i: written(x, at[i, 1:], float(i)),
        lambda x, i: written(x, x > i, i),
        lambda x, i: x.roll(i, 0),
        lambda x, i: x.tril(i),
        lambda x, i: x.slice_scatter(x[:2] * 2, 0, i, i + 2),
        lambda x, i: aten(lt, "select_backward")(x, (6, 8, 4), 0, i),
    ],
)
def test_moving_offset_compiles_once(step):
    x = lt.tensor(np.arange(32.0).reshape(8, 4))
    with lt.configure(mode="compile", fallback="error"):
        step(x, 1).tolist()
        compiles = lt.metrics.counters()["compiles"]
        for offset in range(2, 5):
            step(x, offset).tolist()
    assert lt.metrics.counters()["compiles"] == compiles

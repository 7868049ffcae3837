import pytest

import lazytensor as lt
from tests.ops.nn.test_class_losses import gradient_of
from tests.oracle import Case, aten, exactly, integers, normal, table_test
from tests.releases import before_torch

TABLE, ROWS = normal(6, 3), integers(2, 5, high=6)
FLAT, OFFSETS = exactly([4, 1, 1, 5, 0, 1, 4], "int64"), exactly([0, 3, 3, 5], "int64")


def lookup(**named):
    return lambda T, table, rows: [T.nn.functional.embedding(rows, table, **named)]


def bags(*modes, **named):
    return lambda T, table, rows, offsets=None: [
        T.nn.functional.embedding_bag(rows, table, offsets, mode=mode, **named)
        for mode in modes or ("sum", "mean", "max")
    ]


def weighted_bags(T, table, rows, offsets, weights):
    return bags("sum", per_sample_weights=weights, padding_idx=4)(T, table, rows, offsets)


def bag_ops(T, table, rows, offsets):
    out, *saved = aten(T, "_embedding_bag")(table, rows, offsets, False, 1)
    grad = aten(T, "_embedding_bag_backward")(out, rows, offsets, *saved, 6, False, 1, False, None)
    return aten(T, "_embedding_bag_forward_only")(table, rows, offsets)[0], grad


def pretrained(T, table, rows):
    module = T.nn.Embedding.from_pretrained(table, padding_idx=-2, max_norm=1.0)
    return module(rows), module.weight.requires_grad, repr(module)


def one_hot(*options):
    return lambda T, x: T.nn.functional.one_hot(x, *options)


CASES = [
    Case("plain", lookup(), [TABLE, ROWS]),
    Case("scalar_int32", lookup(), [TABLE, integers(dtype="int32")]),
    Case("no_rows", lookup(), [TABLE, integers(0, 2)]),
    Case("padding", lookup(padding_idx=-5), [TABLE, FLAT]),
    Case("by_frequency", lookup(scale_grad_by_freq=True, padding_idx=0), [TABLE, FLAT]),
    Case("half", lookup(), [normal(6, 3, dtype="bfloat16"), ROWS]),
    Case("max_norm", lookup(max_norm=1.5, norm_type=1), [TABLE, FLAT]),
    Case("second_order", gradient_of(lookup(padding_idx=1)), [TABLE, FLAT]),
    Case("pretrained", pretrained, [TABLE, ROWS], grad=False),
    Case("bags", bags(), [TABLE, FLAT, OFFSETS]),
    Case("bags_of_rows", bags(max_norm=1.0), [TABLE, ROWS], grad=False),
    Case("bags_padding", bags(padding_idx=1), [TABLE, FLAT, OFFSETS]),
    Case("bags_last", bags(include_last_offset=True), [TABLE, FLAT, exactly([0, 2, 7], "int64")]),
    before_torch(
        2,
        14,
        Case(
            "bags_by_frequency",
            bags("sum", "mean", scale_grad_by_freq=True),
            [TABLE, FLAT, OFFSETS],
        ),
    ),
    Case("bags_tied", bags("max"), [exactly([[1.0, 2]] * 6), FLAT, OFFSETS]),
    Case("bags_empty", bags(), [TABLE, integers(0), exactly([0, 0], "int64")]),
    Case("bags_weighted", weighted_bags, [TABLE, FLAT, OFFSETS, normal(7)]),
    Case("bag_ops", bag_ops, [TABLE, FLAT, OFFSETS], grad=False),
    Case("one_hot", one_hot(7), [ROWS]),
    Case("one_hot_counting", one_hot(), [ROWS], falls_back=True),
    *(
        Case(f"bad_{name}_{index}", function, [TABLE, exactly([[0, index]], "int64")], raises=True)
        for name, function in {"row": lookup(), "bag": bags("sum")}.items()
        for index in (-1, 6, 2**32 + 1)
    ),
    Case("bad_index_dtype", lookup(), [TABLE, normal(2)], raises=True),
    Case("bad_table", lookup(), [normal(6), ROWS], raises=True),
    Case("bad_padding", lookup(padding_idx=6), [TABLE, ROWS], raises=True),
    Case("bad_first_offset", bags(), [TABLE, FLAT, exactly([1, 3], "int64")], raises=True),
    Case("bad_last_offset", bags(), [TABLE, FLAT, exactly([0, 8], "int64")], raises=True),
    Case("bad_missing_offsets", bags(), [TABLE, FLAT], raises=True),
    Case("bad_mode", bags("min"), [TABLE, ROWS], raises=True),
    Case("bad_class", one_hot(3), [exactly([3], "int64")], raises=True),
    Case("bad_negative_class", one_hot(3), [exactly([-1], "int64")], raises=True),
]

test_embedding = table_test(CASES)


def test_a_new_table_is_normal_except_for_its_padding_row():
    lt.manual_seed(0)
    weight = lt.nn.Embedding(50, 40, padding_idx=-1).weight.detach().numpy()
    assert not weight[-1].any()
    assert weight[:-1].std() == pytest.approx(1, abs=0.1)


def test_sparse_gradients_are_refused():
    with pytest.raises(NotImplementedError, match="sparse"):
        lt.nn.Embedding(3, 2, sparse=True)(lt.tensor([0]))

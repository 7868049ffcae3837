import math

import pytest

import lazytensor as lt
from tests.oracle import Case, aten, exactly, integers, normal, table_test, uniform

X, LABELS, WEIGHT = normal(6, 5), exactly([0, 4, 2, 2, 1, 3], "int64"), uniform(5, grad=False)
REDUCTIONS = ("none", "mean", "sum")


def both(*options, **named):
    def function(T, *tensors):
        losses = T.nn.functional.nll_loss, T.nn.functional.cross_entropy
        return [f(*tensors, *options, reduction=r, **named) for f in losses for r in REDUCTIONS]

    return function


def entropy(**named):
    return lambda T, *tensors: [
        T.nn.functional.cross_entropy(*tensors, reduction=r, **named) for r in REDUCTIONS
    ]


def nll(T, *tensors):
    return T.nn.functional.nll_loss(*tensors)


def gradient_of(loss):
    """The case's own gradient is then a second derivative."""

    def function(T, x, *rest):
        total = sum((each * each).sum() for each in loss(T, x, *rest))
        return T.autograd.grad(total, x, create_graph=True)

    return function


def modules(T, x, labels, weight):
    smooth = T.nn.CrossEntropyLoss(weight, ignore_index=2, label_smoothing=0.1)
    return smooth(x, labels), T.nn.NLLLoss(reduction="sum")(x, labels), list(smooth.state_dict())


def total_weights(T, x, labels, weight):
    forward = aten(T, "nll_loss_forward")
    return [forward(x, labels, weight, reduction, 2) for reduction in range(3)]


def labelled(*labels):
    return [normal(len(labels), 5), exactly(labels, "int64")]


EXTREME = exactly([[1e8, 1e8, 0], [0, -math.inf, 1], [-1e30, 3e38, 0]])
BAD_INPUTS = {
    "label_too_large": labelled(1, 5),
    "label_negative": labelled(-1, 2),
    "label_beyond_32_bits": labelled(2**32 + 1, 2),
    "batch": [X, integers(5)],
    "single_batch": [normal(5), integers(2)],
    "label_dtype": [X, integers(6, dtype="int32")],
    "label_rank": [X, integers(6, 1)],
    "image": [normal(2, 5, 3), integers(2, 4)],
    "weight_size": [X, LABELS, uniform(4, grad=False)],
    "weight_dtype": [X, LABELS, uniform(5, dtype="float64", grad=False)],
    "integer_scores": [integers(6, 5), LABELS],
}

CASES = [
    Case("plain", both(), [X, LABELS]),
    Case("weighted_ignoring", both(ignore_index=2), [X, LABELS, WEIGHT]),
    Case("padding", both(), labelled(1, -100, 3)),
    Case("all_ignored", both(), labelled(-100, -100)),
    Case("no_samples", both(), [normal(0, 5), integers(0)]),
    Case("one_sample", both(), [normal(5), integers(), WEIGHT]),
    Case("byte_labels", both(), [X, integers(6, dtype="uint8")]),
    Case("sequence", both(ignore_index=1), [normal(2, 5, 3), integers(2, 3), WEIGHT]),
    Case("volume", both(), [normal(2, 5, 3, 1, 2, dtype="float64"), integers(2, 3, 1, 2)]),
    Case("half", both(), [normal(6, 5, dtype="bfloat16"), LABELS], scale=2),
    Case("extreme", entropy(), [EXTREME, exactly([0, 2, 1], "int64")]),
    Case("smoothed", entropy(label_smoothing=0.2), [X, LABELS]),
    Case(
        "smoothed_weighted",
        entropy(label_smoothing=0.3, ignore_index=1),
        [normal(2, 5, 3), integers(2, 3), WEIGHT],
    ),
    Case("soft", entropy(), [X, uniform(6, 5)]),
    Case(
        "soft_smoothed", entropy(label_smoothing=0.1), [normal(2, 5, 3), uniform(2, 5, 3), WEIGHT]
    ),
    Case("second_order", gradient_of(both(ignore_index=2)), [X, LABELS, WEIGHT], scale=5),
    Case("second_order_smoothed", gradient_of(entropy(label_smoothing=0.2)), [X, LABELS], scale=5),
    Case("total_weight", total_weights, [X, LABELS, WEIGHT], grad=False),
    Case("modules", modules, [X, LABELS, WEIGHT]),
    *(Case(f"entropy_bad_{n}", entropy(), given, raises=True) for n, given in BAD_INPUTS.items()),
    *(Case(f"nll_bad_{name}", nll, given, raises=True) for name, given in BAD_INPUTS.items()),
    Case("bad_smoothing", entropy(label_smoothing=1.5), [X, LABELS], raises=True),
    Case("bad_soft_dtype", entropy(), [X, integers(6, 5)], raises=True),
    Case("bad_soft_ignoring", entropy(ignore_index=1), [X, X], raises=True),
    Case(
        "bad_reduction",
        lambda T, x, y: T.nn.functional.nll_loss(x, y, reduction="max"),
        [X, LABELS],
        raises=True,
    ),
]

test_class_losses = table_test(CASES)


def test_cross_entropy_is_one_node_each_way_and_never_scatters():
    logits, labels = lt.randn(4, 9, requires_grad=True), lt.randint(9, (4,))
    lt.sync()
    lt.nn.functional.cross_entropy(logits, labels).backward()
    graph = lt.graph(logits.grad)
    names = [node.op for node in graph.nodes]
    assert [name for name in names if "entropy" in name or "softmax" in name] == [
        "cross_entropy",
        "cross_entropy_backward",
    ]
    assert "stablehlo.scatter" not in graph.stablehlo()


def test_the_error_names_the_label():
    with pytest.raises(IndexError, match="Target 7 is out of bounds"):
        lt.nn.functional.cross_entropy(lt.zeros(2, 3), lt.tensor([1, 7])).item()

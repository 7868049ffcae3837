import pytest
import torch

import lazytensor as lt
from tests.ops.nn.test_class_losses import REDUCTIONS, gradient_of
from tests.oracle import Case, assert_same, aten, exactly, integers, normal, table_test, uniform

X, P = normal(4, 3), uniform(4, 3)
WEIGHT, SIGNS = uniform(3, grad=False), exactly([1, -1, -1, 1], grad=False)
EDGES = exactly([0.0, 0.5, -0.5, 2.0]), exactly([0.0] * 4)


def loss(name, *options, reductions=REDUCTIONS, **named):
    def function(T, *tensors):
        chosen = getattr(T.nn.functional, name)
        return [chosen(*tensors, *options, reduction=each, **named) for each in reductions]

    return function


def with_keyword(name, keyword):
    return lambda T, *tensors: loss(name, **{keyword: tensors[-1]})(T, *tensors[:-1])


def ctc(frames, lengths, **named):
    def function(T, x, targets):
        return loss("ctc_loss", **named)(T, x.log_softmax(-1), targets, frames, lengths)

    return function


def ctc_of_lists(T, x, targets):
    given = x.log_softmax(-1), targets, [6, 5, 4], [3, 2, 0]
    value, alpha = aten(T, "_ctc_loss")(*given)
    return value, aten(T, "_ctc_loss_backward")(value, *given, value, alpha, 0)


def modules(T, x, p, weight):
    nn = T.nn
    plain = nn.MSELoss(), nn.L1Loss(), nn.SmoothL1Loss(beta=0.5), nn.HuberLoss("sum", 0.3)
    others = nn.KLDivLoss(reduction="batchmean"), nn.BCEWithLogitsLoss(weight, pos_weight=weight)
    return [module(x, p) for module in plain + others], nn.BCELoss(weight)(x.sigmoid(), p)


FRAMES, LABELS = normal(6, 3, 4), exactly([[1, 1, 2], [3, 2, 9], [2, 2, 2]], "int64")
LISTS = exactly([[0, 2, -1], [1, -1, 2], [-1, 0, 0], [1, 1, 0]], "int64")
LOGITS = "binary_cross_entropy_with_logits"

CASES = [
    *(Case(n, loss(n), [X, X]) for n in ("mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss")),
    *(Case(f"{n}_weighted", with_keyword(n, "weight"), [X, X, P]) for n in ("mse_loss", "l1_loss")),
    Case("mse_empty", loss("mse_loss"), [normal(0, 3), normal(0, 3)]),
    Case("mse_half", loss("mse_loss"), [normal(300, dtype="bfloat16")] * 2, scale=2),
    Case("mse_second_order", gradient_of(loss("mse_loss")), [X, X], scale=5),
    Case("l1_at_zero", loss("l1_loss"), [*EDGES]),
    Case("smooth_l1_edges", loss("smooth_l1_loss", beta=0.5), [*EDGES]),
    Case("smooth_l1_beta_zero", loss("smooth_l1_loss", beta=0.0), [*EDGES]),
    Case("huber_edges", loss("huber_loss", delta=0.5), [*EDGES]),
    Case(
        "huber_second_derivative_at_the_bend",
        lambda T, x, y: T.autograd.grad(
            T.nn.functional.huber_loss(x, y, delta=0.5), x, create_graph=True
        ),
        [*EDGES],
    ),
    Case("soft_margin", loss("soft_margin_loss"), [normal(4), SIGNS]),
    Case("bce", loss("binary_cross_entropy"), [P, P, WEIGHT]),
    Case(
        "bce_saturated",
        loss("binary_cross_entropy"),
        [exactly([0.0, 1, 0, 1]), exactly([0.0, 1, 1, 0], grad=False)],
    ),
    Case("logits", loss(LOGITS), [X, P]),
    Case("logits_weighted", with_keyword(LOGITS, "pos_weight"), [X, P, WEIGHT, WEIGHT]),
    Case("logits_extreme", loss(LOGITS), [exactly([0.0, 200, -200, 200]), exactly([1.0, 1, 1, 0])]),
    Case("logits_mixed_dtypes", loss(LOGITS), [X, uniform(4, 3, dtype="float64")], scale=1000),
    Case("kl", loss("kl_div", reductions=("none", "batchmean")), [X, P]),
    Case("kl_log", loss("kl_div", reductions=("sum",), log_target=True), [X, X]),
    Case("poisson", loss("poisson_nll_loss", full=True), [X, uniform(4, 3, high=3)]),
    Case("poisson_rates", loss("poisson_nll_loss", False), [P, P]),
    Case("ranking", loss("margin_ranking_loss", 0.3), [normal(4), normal(4), SIGNS]),
    Case("hinge", loss("hinge_embedding_loss"), [normal(4), SIGNS]),
    Case("cosine", loss("cosine_embedding_loss", -0.5), [X, X, SIGNS]),
    Case("triplet", loss("triplet_margin_loss", swap=True), [X, X, X]),
    Case("multi_margin", loss("multi_margin_loss"), [X, integers(4, high=3)]),
    Case("multi_margin_one", loss("multi_margin_loss"), [normal(3), integers(high=3)]),
    Case(
        "multi_margin_squared",
        lambda T, x, y, weight: loss("multi_margin_loss", 2, 0.7, weight)(T, x, y),
        [X, integers(4, high=3), WEIGHT],
    ),
    Case("multilabel", loss("multilabel_margin_loss"), [X, LISTS]),
    Case("ctc", ctc([6, 5, 4], [3, 2, 0]), [FRAMES, LABELS], scale=5),
    Case("ctc_joined", ctc([6, 3, 6], [2, 1, 4], blank=3), [FRAMES, integers(7, high=3)], scale=5),
    Case("ctc_no_path", ctc([3, 5, 0], [3, 2, 1], zero_infinity=True), [FRAMES, LABELS], scale=5),
    Case("ctc_infinite", ctc([3, 5, 6], [3, 2, 1]), [FRAMES, LABELS], scale=5),
    Case("ctc_unbatched", ctc([6], [2]), [normal(6, 4), integers(2, low=1, high=4)], scale=5),
    Case("ctc_of_lists", ctc_of_lists, [FRAMES, LABELS], grad=False, scale=5),
    Case("modules", modules, [X, P, WEIGHT]),
    Case("bad_beta", loss("smooth_l1_loss", beta=-1.0), [X, X], raises=True),
    Case("bad_delta", loss("huber_loss", delta=0.0), [X, X], raises=True),
    Case("bad_mse_dtype", loss("mse_loss"), [integers(3), integers(3)], raises=True),
    Case("bad_probability", loss("binary_cross_entropy"), [X, P], raises=True),
    Case("bad_bce_shape", loss("binary_cross_entropy"), [P, uniform(3)], raises=True),
    Case("bad_bce_weight", loss(LOGITS), [X, P, uniform(2, grad=False)], raises=True),
    Case("bad_logits_target", loss(LOGITS), [X, integers(4, 3)], raises=True),
    Case("bad_margin_label", loss("multi_margin_loss"), [X, integers(4, low=3)], raises=True),
    Case("bad_label_list", loss("multilabel_margin_loss"), [X, integers(4, 3, low=3)], raises=True),
    Case("bad_ctc_frames", ctc([7, 5, 4], [3, 2, 0]), [FRAMES, LABELS], raises=True),
    Case("bad_ctc_lengths", ctc([6, 5, 4], [1, 1, 1]), [FRAMES, integers(4)], raises=True),
    Case("bad_ctc_blank", ctc([6, 5, 4], [3, 2, 0], blank=4), [FRAMES, LABELS], raises=True),
]

test_losses = table_test(CASES)


def test_a_target_that_broadcasts_warns():
    def run(T):
        x = T.arange(3.0).requires_grad_()
        with pytest.warns(UserWarning, match="size"):
            value = T.nn.functional.mse_loss(x, T.ones(3, 1))
        return value, T.autograd.grad(value, x)

    assert_same(run(lt), run(torch))


def test_ctc_refuses_a_label_out_of_range():
    with pytest.raises(RuntimeError, match="label 4 is out of bounds"):
        lt.nn.functional.ctc_loss(lt.zeros(5, 1, 4), lt.tensor([[4]]), [5], [1]).item()

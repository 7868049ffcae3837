import math

import pytest
import torch

import lazytensor as lt
from tests.oracle import Case, assert_same, aten, exactly, integers, normal, table_test, uniform

X = normal(3, 4, 5)
CHANNELS = [normal(4), normal(4)]
RUNNING = [normal(4, grad=False), uniform(4, grad=False)]
EXTREME = exactly([[1000, 0, -1000], [-math.inf, 0, 1], [-math.inf] * 3, [math.nan, 0, 1]])


def functional(name, function, inputs, **options):
    return Case(name, lambda T, *tensors: function(T.nn.functional, *tensors), inputs, **options)


def twice(name, function, inputs):
    def gradients(T, *tensors):
        result = function(T.nn.functional, *tensors)
        return T.autograd.grad((result * result * result).sum(), tensors, create_graph=True)

    doubles = [normal(*shape, dtype="float64") for shape in inputs]
    return Case(f"{name}_twice", gradients, doubles, scale=100)


def batch_norm(training, momentum=0.3):
    return lambda F, x, mean, var, *affine: F.batch_norm(
        x, mean, var, *affine, training=training, momentum=momentum
    )


def instance_norm(F, x, mean, var, weight, bias):
    evaluated = F.instance_norm(x, mean * 1, var * 1, weight, bias, use_input_stats=False)
    return evaluated, F.instance_norm(x, mean, var, weight, bias), F.instance_norm(x)


def softmaxes(F, x):
    return F.softmax(x, -1), F.log_softmax(x, 0), F.softmin(x, 0)


CASES = [
    functional("softmax", softmaxes, [X]),
    functional("softmax_0d", softmaxes, [normal()]),
    functional("softmax_empty", softmaxes, [normal(2, 0)]),
    functional("softmax_half", softmaxes, [normal(3, 4, dtype="bfloat16")]),
    functional("softmax_extreme", softmaxes, [EXTREME], grad=False),
    Case("softmax_dtype", lambda T, x: x.softmax(1, dtype=T.float64), [integers(2, 3)]),
    Case("safe_softmax", lambda T, x: aten(T, "_safe_softmax")(x, 1), [EXTREME]),
    twice("softmax", lambda F, x: F.softmax(x, 0) + F.log_softmax(x, 1), [(3, 4)]),
    Case("softmax_bad_dim", lambda T, x: x.softmax(3), [X], raises=True),
    Case("softmax_integers", lambda T, x: x.softmax(0), [integers(3)], raises=True),
    functional(
        "layer_norm",
        lambda F, x, w, b: (F.layer_norm(x, (4, 5), w, b), F.layer_norm(x, [5], eps=0.1)),
        [X, normal(4, 5), normal(4, 5)],
    ),
    functional(
        "layer_norm_mixed",
        lambda F, x, w, b: F.layer_norm(x, [4], w, b),
        [normal(3, 4, dtype="bfloat16"), normal(4, grad=False), normal(4, grad=False)],
    ),
    functional("layer_norm_offset", lambda F, x: F.layer_norm(x + 1000, [5]), [X], scale=100),
    twice("layer_norm", lambda F, x, w: F.layer_norm(x, [4], w), [(3, 4), (4,)]),
    functional("layer_norm_bad_shape", lambda F, x: F.layer_norm(x, [4]), [X], raises=True),
    functional(
        "rms_norm",
        lambda F, x, w: (F.rms_norm(x, [5], w), F.rms_norm(x, (4, 5), eps=0.1)),
        [X, normal(5)],
    ),
    functional(
        "rms_norm_complex", lambda F, x: F.rms_norm(x, [4]), [normal(3, 4, dtype="complex64")]
    ),
    twice("rms_norm", lambda F, x, w: F.rms_norm(x, [4], w), [(3, 4), (4,)]),
    functional(
        "group_norm",
        lambda F, x, w, b: (F.group_norm(x, 2, w, b), F.group_norm(x, 4, eps=0.1)),
        [X, *CHANNELS],
    ),
    twice("group_norm", lambda F, x, w, b: F.group_norm(x, 2, w, b), [(3, 4, 2), (4,), (4,)]),
    functional("group_norm_bad_groups", lambda F, x: F.group_norm(x, 3), [X], raises=True),
    functional("batch_norm", batch_norm(True), [normal(3, 4, 2, 5), *RUNNING, *CHANNELS]),
    functional("batch_norm_eval", batch_norm(False), [X, *RUNNING, *CHANNELS]),
    functional("batch_norm_plain", batch_norm(True), [normal(6, 4), *RUNNING]),
    functional("batch_norm_mixed", batch_norm(True), [normal(6, 4, dtype="float16"), *RUNNING]),
    twice(
        "batch_norm", lambda F, x, w: F.batch_norm(x, None, None, w, training=True), [(5, 4), (4,)]
    ),
    Case(
        "batch_norm_with_update",
        lambda T, *tensors: aten(T, "_batch_norm_with_update")(*tensors, 0.3, 1e-5),
        [X, *CHANNELS, *RUNNING],
        grad=False,
    ),
    functional("batch_norm_one_value", batch_norm(True), [normal(1, 4), *RUNNING], raises=True),
    functional("batch_norm_bad_channels", batch_norm(True), [normal(3, 5), *RUNNING], raises=True),
    functional("instance_norm", instance_norm, [X, *RUNNING, *CHANNELS], scale=3),
    functional(
        "instance_norm_one_value", lambda F, x: F.instance_norm(x), [normal(3, 4, 1)], raises=True
    ),
]

test_against_pytorch = table_test(CASES)

LAYERS = {
    "batch": lambda nn: nn.BatchNorm1d(4),
    "cumulative": lambda nn: nn.BatchNorm1d(4, momentum=None, affine=False),
    "untracked": lambda nn: nn.BatchNorm1d(4, track_running_stats=False),
    "layer": lambda nn: nn.LayerNorm(5),
    "rms": lambda nn: nn.RMSNorm([4, 5]),
    "group": lambda nn: nn.GroupNorm(2, 4),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layer_follows_pytorch_from_training_to_evaluation(name):
    ours, theirs = LAYERS[name](lt.nn), LAYERS[name](torch.nn)
    for training in (True, True, False):
        x = torch.randn(3, 4, 5)
        assert_same(ours.train(training)(lt.tensor(x.numpy())), theirs.train(training)(x))
    assert list(ours.state_dict()) == list(theirs.state_dict())
    assert_same(list(ours.state_dict().values()), list(theirs.state_dict().values()))


def test_changing_eps_momentum_and_scale_compiles_nothing():
    F, x = lt.nn.functional, lt.randn(3, 4, 5)
    running = lt.zeros(4), lt.ones(4)
    compiles = []
    with lt.configure(mode="compile"):
        for number in (0.1, 0.2, 0.3, 0.4):
            y = F.batch_norm(x, *running, training=True, momentum=number, eps=number)
            y = F.rms_norm(
                F.layer_norm(F.group_norm(y, 2, eps=number), [5], eps=number), [5], eps=number
            )
            F.scaled_dot_product_attention(y, y, y, scale=number).sum().item()
            compiles.append(lt.metrics.counters()["compiles"])
    assert compiles[-1] == compiles[1]


@pytest.mark.parametrize("mode", ["compile", "eager"])
def test_a_mean_is_finite_where_the_sum_would_overflow(mode):
    def normalised(T):
        F, x = T.nn.functional, T.tensor([[-1e37, 1.0] * 33 + [-1e37], [3e37] * 67])
        return F.layer_norm(x, [67]), F.group_norm(x[1:, None], 1)

    with lt.configure(mode=mode):
        assert_same(normalised(lt), normalised(torch))


def of_constant_rows(T, x):
    F = T.nn.functional
    return (
        F.layer_norm(x, x.shape[-1:], eps=1e-12),
        F.group_norm(x, 3, eps=1e-12),
        F.instance_norm(x, eps=1e-12),
        F.batch_norm(x, None, None, training=True, eps=1e-12),
        x.var((0, 2)),
        x.std((0, 2)),
        T.var_mean(x, (0, 2))[1] - x[0, :, 0],
    )


@pytest.mark.parametrize("mode", ["compile", "eager"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_constant_row_has_no_deviation(mode, dtype):
    x = lt.tensor([3.3, -1e-3, 3e38]).to(getattr(lt, dtype))[:, None].repeat(5, 1, 777)
    with lt.configure(mode=mode):
        assert [each.abs().max().item() for each in of_constant_rows(lt, x)] == [0] * 7


@pytest.mark.usefixtures("cold", "on_cpu")
@pytest.mark.usefixtures("at_once")
def test_a_constant_row_has_no_deviation_on_bounded_sizes():
    for batch in range(9, 13):
        x = lt.tensor([[[3.3] * 77, [0.7] * 77, [-9.1] * 77]] * batch)
        assert lt.stack([each.abs().max() for each in of_constant_rows(lt, x)]).tolist() == [0] * 7
    assert lt.metrics.counters()["bounded"]


@pytest.mark.parametrize("mode", ["compile", "eager"])
def test_a_deviation_whose_square_is_out_of_range(mode):
    x = torch.tensor([[1e30, -2e31, 0], [1e-30, 2e-31, 0], [1e4, 0.5, 0.25]])
    with lt.configure(mode=mode):
        found = lt.tensor(x.numpy()).std(1).tolist()
    assert found == pytest.approx(x.std(1).tolist(), rel=1e-6, abs=0)

import pytest
import torch

import lazytensor as lt
from tests.ops.elementwise import each, refused
from tests.oracle import Case, aten, exactly, integers, normal, table_test, uniform
from tests.releases import before_torch

IN_PLACE = "relu relu6 leaky_relu elu celu selu silu mish hardtanh hardsigmoid hardswish rrelu"
ALL = f"{IN_PLACE} gelu logsigmoid softplus softsign softshrink hardshrink tanhshrink sigmoid tanh"
X = uniform(3, 8, low=-7, high=7)
BYTES = exactly([0, 7, 255], "uint8")
KINKS = exactly([0, 0.5, -0.5, 1, -1, 3, -3, 6, 20, 25, -100, 100])

LAYERS = {
    "Threshold": (0.5, -2),
    "LeakyReLU": (0.3,),
    "ELU": (0.7,),
    "CELU": (1.5,),
    "GELU": ("tanh",),
    "GLU": (1,),
    "Softplus": (2, 3),
    "Softshrink": (1.5,),
    "Hardshrink": (1.5,),
    "Hardtanh": (-2, 3),
    "PReLU": (8, 0.1),
}
PLAIN_LAYERS = "ReLU ReLU6 SELU SiLU Mish Sigmoid LogSigmoid Tanh Tanhshrink Softsign Hardsigmoid"


def functional(T):
    return T.nn.functional


def limited(low, high):
    return lambda T, x: T.nn.functional.hardtanh(x, low, high)


def layers(T, x):
    options = LAYERS | dict.fromkeys([*PLAIN_LAYERS.split(), "Hardswish"], ())
    return [getattr(T.nn, name)(*given)(x) for name, given in options.items()]


def in_place(T, x):
    copies = [x * 1 for _ in IN_PLACE.split()]
    for name, copy in zip(IN_PLACE.split(), copies):
        assert getattr(T.nn.functional, name)(copy, inplace=True) is copy
    return copies


def second_derivatives(T, x):
    outputs = each("relu leaky_relu elu gelu silu mish softplus logsigmoid", functional)(T, x)
    return T.autograd.grad(sum(outputs).square().sum(), x, create_graph=True)


def fixed_noise(T, x):
    noise = T.zeros_like(x)
    return aten(T, "rrelu_with_noise")(x, noise, 0.25, 0.25, True), noise


CASES = [
    Case("defaults", each(ALL, functional), [X]),
    Case("kinks", each(ALL, functional), [KINKS]),
    Case("half", each(ALL, functional), [normal(8, dtype="bfloat16")], grad=False),
    Case("integers", each("relu relu6 hardtanh", functional), [integers(9, low=-9, high=9)]),
    Case("layers", layers, [X]),
    Case("in_place", in_place, [X]),
    Case("second_derivatives", second_derivatives, [normal(6)]),
    Case("prelu", lambda T, x, w: (T.prelu(x, w), x.prelu(w[:1])), [normal(2, 3, 4), normal(3)]),
    Case("rrelu_with_noise", fixed_noise, [X]),
    refused("prelu_channels", lambda T, x, w: T.prelu(x, w), X, normal(3)),
    refused("odd_glu", lambda T, x: T.nn.functional.glu(x, 0), X),
    refused("gelu_kind", lambda T, x: T.nn.functional.gelu(x, approximate="fast"), X),
    refused("integer_gelu", lambda T, x: T.nn.functional.gelu(x), integers(3)),
    refused("negative_shrink", lambda T, x: T.nn.functional.softshrink(x, -1), X),
    refused("crossed_limits", limited(1, -1), X),
    before_torch(2, 15, refused("limit_above_a_byte", limited(0, 300), BYTES)),
    refused("limit_above_a_half", limited(-1, 1e6), normal(3, dtype="float16")),
    Case("truncated_limits", limited(-0.5, 255.5), [BYTES]),
    refused("crossed_slopes", lambda T, x: T.rrelu(x, 0.5, 0.1), X),
    refused("zero_celu", lambda T, x: T.celu(x, 0), X),
    refused("unknown_option", lambda T, x: T.nn.ReLU(slope=1), X),
]

test_activations = table_test(CASES)


def test_rrelu_draws_a_slope_for_each_negative_element():
    lt.manual_seed(0)
    x = lt.full((4000,), -1.0, requires_grad=True)
    y = lt.nn.functional.rrelu(x, 0.1, 0.3, training=True)
    y.sum().backward()
    assert lt.equal(x.grad, -y)
    assert 0.1 <= x.grad.min().item() < 0.11 and 0.29 < x.grad.max().item() <= 0.3
    assert x.grad.mean().item() == pytest.approx(0.2, abs=0.005)


@pytest.mark.parametrize("name", ["LeakyReLU", "GELU", "Hardtanh", "Softplus", "PReLU"])
def test_layers_print_as_pytorchs(name):
    assert repr(getattr(lt.nn, name)()) == repr(getattr(torch.nn, name)())

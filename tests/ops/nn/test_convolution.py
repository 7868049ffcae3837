import pytest
import torch

import lazytensor as lt
from tests.oracle import Case, assert_same, integers, normal, table_test


def conv(name, function, x, weight, bias=None, dtype="float32", raises=False, **options):
    shapes = [x, weight] if bias is None else [x, weight, (bias,)]
    return Case(
        name,
        lambda T, *tensors: getattr(T.nn.functional, function)(*tensors, **options),
        [normal(*shape, dtype=dtype) for shape in shapes],
        raises=raises,
        scale=3,
    )


def second_derivative(T, x, weight):
    result = T.nn.functional.conv2d(x, weight, stride=2, padding=1, groups=2)
    return T.autograd.grad((result * result).sum(), [x, weight], create_graph=True)


X, W, TRANSPOSED = (2, 4, 7, 6), (6, 4, 3, 2), (4, 3, 3, 2)

CASES = [
    conv("1d", "conv1d", (2, 4, 10), (6, 2, 3), 6, stride=2, padding=3, dilation=2, groups=2),
    conv("2d", "conv2d", X, W, 6, stride=(3, 2), padding=(0, 3), dilation=(1, 2)),
    conv("3d", "conv3d", (1, 2, 4, 5, 3), (4, 1, 2, 3, 1), 4, stride=(1, 2, 2), groups=2),
    conv("depthwise", "conv2d", X, (4, 1, 3, 3), padding=1, groups=4),
    conv("same_unbatched", "conv2d", X[1:], W, 6, padding="same"),
    conv("valid_double", "conv2d", X, W, dtype="float64", padding="valid"),
    conv("bfloat16", "conv2d", X, W, 6, dtype="bfloat16"),
    conv("complex", "conv1d", (2, 4, 5), (3, 4, 2), 3, dtype="complex64"),
    conv("empty_batch", "conv2d", (0, *X[1:]), W, 6),
    conv("transposed", "conv_transpose2d", X, TRANSPOSED, 6, stride=2, padding=(3, 0), groups=2),
    conv("transposed_1d", "conv_transpose1d", (2, 3, 5), (3, 2, 3), dilation=3, output_padding=2),
    conv(
        "transposed_3d",
        "conv_transpose3d",
        (2, 2, 3, 2),
        (2, 3, 2, 1, 3),
        stride=2,
        output_padding=1,
    ),
    Case("integers", lambda T, x, w: T.conv2d(x, w, padding=1), [integers(*X), integers(*W)]),
    Case("second_derivative", second_derivative, [normal(*X), normal(2, 2, 3, 3)], scale=30),
    conv("bad_channels", "conv2d", X, W, groups=2, raises=True),
    conv("bad_bias", "conv2d", X, W, 5, raises=True),
    conv("bad_rank", "conv1d", X, W, raises=True),
    conv("bad_stride", "conv2d", X, W, stride=0, raises=True),
    conv("bad_padding", "conv2d", X, W, padding=(1, 1, 1), raises=True),
    conv("kernel_too_large", "conv2d", X, W, dilation=4, raises=True),
    conv("same_with_stride", "conv2d", X, W, padding="same", stride=2, raises=True),
    conv("bad_output_padding", "conv_transpose2d", X, TRANSPOSED, output_padding=1, raises=True),
    Case(
        "mixed_dtypes",
        lambda T, x, w: T.conv2d(x, w.double()),
        [normal(*X), normal(*W)],
        raises=True,
    ),
]

test_against_pytorch = table_test(CASES)


@pytest.mark.parametrize("padding", [1, "same"])
@pytest.mark.parametrize("mode", ["zeros", "reflect", "replicate", "circular"])
def test_layer_takes_pytorchs_state_and_gives_its_result(mode, padding):
    ours, theirs = (T.nn.Conv2d(4, 6, (3, 2), 1, padding, padding_mode=mode) for T in (lt, torch))
    ours.load_state_dict({name: lt.tensor(x.numpy()) for name, x in theirs.state_dict().items()})
    x = torch.randn(X)
    assert_same(ours(lt.tensor(x.numpy())), theirs(x))
    assert repr(ours) == repr(theirs)


@pytest.mark.parametrize(
    "options", [{"groups": 3}, {"padding": "full"}, {"padding_mode": "wrap"}], ids=str
)
def test_layer_refuses_bad_options(options):
    with pytest.raises(ValueError):
        lt.nn.Conv1d(4, 6, 3, **options)


def test_each_pass_is_one_node():
    x = lt.ones(X, requires_grad=True)
    loss = lt.nn.Conv2d(4, 6, 3)(x).sum()
    loss.backward()
    names = [node.op for node in lt.graph().nodes if node.op.startswith("conv")]
    assert names == ["convolution", "convolution_backward"]

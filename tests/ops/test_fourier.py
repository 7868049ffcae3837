import torch

import lazytensor as lt
from tests.oracle import Case, aten, booleans, integers, normal, table_test
from tests.releases import before_torch

ANY_INPUT = ("fft", "ifft", "hfft", "irfft")
REAL_INPUT = ("rfft", "ihfft")


def in_one_dimension(name):
    def function(T, x):
        transform = getattr(T.fft, name)
        return (
            transform(x),
            transform(x, dim=0, norm="ortho"),
            transform(x, n=3, norm="forward"),
            transform(x, 8, -2, "backward"),
            transform(x, n=1),
        )

    return function


def in_several_dimensions(name):
    def function(T, x):
        two, any_number = getattr(T.fft, f"{name}2"), getattr(T.fft, f"{name}n")
        return (
            two(x, norm="ortho"),
            two(x, s=(5, 3), dim=(2, 0), norm="forward"),
            any_number(x),
            any_number(x, s=(2, -1)),
            any_number(x, dim=1),
        )

    return function


def shifts(T, x):
    return T.fft.fftshift(x), T.fft.ifftshift(x), T.fft.fftshift(x, 0), T.fft.ifftshift(x, [-1])


def frequencies(T):
    return [
        (make(n), make(n, d=0.3, dtype=T.float64))
        for make in (T.fft.fftfreq, T.fft.rfftfreq)
        for n in (0, 4, 5)
    ]


def twice(T, x):
    result = T.fft.irfft(T.fft.rfft(x) ** 2, n=5)
    return T.autograd.grad(result, x, result, create_graph=True)


def refused(name, function, x=None):
    return Case(name, function, [x or normal(3, 4)], raises=True)


# Random complex input is not Hermitian, which tests what hfft and irfft drop.
INPUT_DTYPES = dict.fromkeys(ANY_INPUT, "complex64") | dict.fromkeys(REAL_INPUT, "float32")
CASES = [
    *(
        Case(name, in_one_dimension(name), [normal(5, 6, dtype=dtype)])
        for name, dtype in INPUT_DTYPES.items()
    ),
    *(
        Case(f"{name}n", in_several_dimensions(name), [normal(3, 5, 4, dtype=dtype)], scale=2)
        for name, dtype in INPUT_DTYPES.items()
    ),
    Case(
        "real_input_to_all",
        lambda T, x: [getattr(T.fft, name)(x) for name in INPUT_DTYPES],
        [normal(2, 7, dtype="float64")],
    ),
    Case(
        "five_dimensions",
        lambda T, x: (T.fft.fftn(x), T.fft.rfftn(x), T.fft.irfftn(x), T.fft.ihfftn(x)),
        [normal(2, 3, 2, 3, 4, dtype="float64")],
    ),
    Case("integers", lambda T, a, b: (T.fft.rfft(a), T.fft.ifft(b)), [integers(5), booleans(4)]),
    Case("no_dimensions", lambda T, x: (T.fft.fftn(x, dim=()), T.fft.ifftn(x[0])), [normal(3)]),
    Case("padded_from_empty", lambda T, x: T.fft.fft(x, 4), [normal(3, 0)]),
    Case(
        "both_halves",
        lambda T, x: aten(T, "_fft_r2c")(x, [1, 0], 1, False),
        [normal(3, 4)],
    ),
    Case("second_derivative", twice, [normal(5, dtype="float64")]),
    Case("shifts", shifts, [normal(5, 4)]),
    Case("frequencies", frequencies),
    refused("half", lambda T, x: T.fft.fft(x), normal(4, dtype="bfloat16")),
    before_torch(
        2, 14, refused("complex_to_rfft", lambda T, x: T.fft.rfft(x), normal(4, dtype="complex64"))
    ),
    before_torch(
        2,
        14,
        refused("complex_to_ihfftn", lambda T, x: T.fft.ihfftn(x), normal(4, dtype="complex64")),
    ),
    refused("zero_dimensional", lambda T, x: T.fft.fft(x), normal()),
    refused("no_points", lambda T, x: T.fft.fft(x, n=0)),
    refused("negative_points", lambda T, x: T.fft.irfft(x, n=-1)),
    refused("one_frequency", lambda T, x: T.fft.irfft(x), normal(1)),
    refused("norm", lambda T, x: T.fft.fft(x, norm="unit")),
    refused("dim", lambda T, x: T.fft.fft(x, dim=2)),
    refused("repeated_dim", lambda T, x: T.fft.fftn(x, dim=(0, -2))),
    refused("too_many_sizes", lambda T, x: T.fft.fftn(x, s=(2, 2, 2))),
    refused("sizes_and_dims", lambda T, x: T.fft.fftn(x, s=(2,), dim=(0, 1))),
    refused("rfftn_of_nothing", lambda T, x: T.fft.rfftn(x, dim=())),
    refused("integer_frequencies", lambda T, x: T.fft.fftfreq(4, dtype=T.int64)),
    refused("negative_frequencies", lambda T, x: T.fft.fftfreq(-3)),
]

test_against_pytorch = table_test(CASES)


def test_every_function_of_pytorchs_module_is_there():
    names = {name for name in dir(torch.fft) if "fft" in name and name[0] != "_"}
    assert names == set(lt.fft.__all__)

"""Arithmetic, powers, rounding, comparisons and bits. One case covers many ops: one compile."""

import math
import operator

import pytest

import lazytensor as lt
from tests.ops.elementwise import COLUMN, ROW, each, refused
from tests.oracle import Case, booleans, exactly, integers, normal, table_test, uniform
from tests.releases import before_torch, from_torch


def in_place(x, name, *arguments, **keywords):
    return getattr(x.clone(), f"{name}_")(*arguments, **keywords)


X, Y = normal(3, 4), normal(4)
Z, W = normal(3, 4, dtype="complex64"), normal(4, dtype="complex64")
WHOLE = integers(3, 4, low=-9, high=9)
DIVISORS = exactly([2, -3, 5, -1], "int64")

CIRCULAR = "sin cos tan asin acos atan sinh cosh tanh asinh atanh sinc"
GROWING = "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt reciprocal square sigmoid"
STEPS = "floor ceil trunc round sign sgn abs neg"
BINARY = "add sub rsub mul div"
EXTREMES = "maximum minimum fmax fmin clamp_min clamp_max"
REAL_BINARY = "atan2 hypot copysign logaddexp logaddexp2"
COMPARING = "eq ne lt le gt ge logical_and logical_or logical_xor"
ASKING = "isnan isinf isfinite isposinf isneginf isreal signbit logical_not"


def divisions(T, x, y):
    modes = [T.div(x, y, rounding_mode=mode) for mode in (None, "trunc", "floor")]
    return modes, T.remainder(x, y), T.fmod(x, y)


def with_numbers(T, x):
    names = ("add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "ge", "eq")
    calls = [(getattr(operator, name), number) for name in names for number in (3, 2.5)]
    return [(call(x, number), call(number, x)) for call, number in calls]


def augmented(T, x, y):
    x = x.clone()
    for name in ("iadd", "imul", "isub", "ifloordiv", "ilshift", "ixor", "ior", "irshift", "imod"):
        assert getattr(operator, name)(x, y) is x
    return x, -x, +x, ~x, abs(x), x & 6, 6 | x, 1 << y


def fused(T, x, a, b):
    return T.addcmul(x, a, b), T.addcmul(x, a, b, value=-2), T.addcdiv(x, a, b, value=0.5)


def written_out(T, x, whole):
    wide, resized = T.zeros(3, 4, dtype=T.float64), T.zeros(0)
    assert T.add(x, 1, out=wide) is wide
    T.mul(whole, whole, out=resized)
    return wide, resized, T.lt(x, 0, out=T.zeros(3, 4)), in_place(x, "gt", 0)


def write_through_parts(T, z):
    z = z * 1
    z.real.mul_(2)
    T.view_as_real(z)[0, :, 1] = 3
    return z


def second_derivative(T, x):
    y = T.tanh(x) * T.sigmoid(x) + x**3 / T.exp(x)
    return T.autograd.grad(y.sum(), x, create_graph=True)


CASES = [
    Case("circular", each(f"{CIRCULAR} deg2rad rad2deg"), [uniform(3, 4)]),
    Case("growing", each(f"{GROWING} acosh"), [uniform(3, 4, low=1.5, high=3)]),
    Case("steps", each(f"{STEPS} frac angle nan_to_num positive"), [X]),
    before_torch(
        2,
        16,
        Case("unary_edges", each(f"{CIRCULAR} {GROWING} {STEPS} {ASKING} frac angle acosh"), [ROW]),
    ),
    Case("unary_complex", each(f"{CIRCULAR} {GROWING} acosh neg"), [Z], scale=5),
    Case("unary_integers", each(f"{STEPS} {ASKING} sin sqrt square bitwise_not"), [WHOLE]),
    Case("unary_half", each(f"{GROWING} {STEPS}"), [uniform(8, dtype="bfloat16", grad=False)]),
    Case("decimals", lambda T, x: (x.round(decimals=2), (x * 99).round(decimals=-1)), [X]),
    Case("frexp", lambda T, x: T.frexp(x.abs() + 1), [X]),
    from_torch(
        2,
        11,
        Case(
            "ldexp_beyond_the_range_of_its_power",
            lambda T, x, n: (T.ldexp(x, n), T.ldexp(x.double(), n * 8), T.ldexp(*T.frexp(x))),
            [exactly([1e-30, 0, 3e38, 1, -1]), exactly([150, 999, -129, 3, 999], "int32")],
            grad=False,
        ),
    ),
    Case("ldexp_by_integers", each("ldexp"), [X, integers(4)]),
    Case(
        "logaddexp_of_complex_infinities",
        lambda T, z: T.logaddexp(z, z),
        [exactly([math.inf, -math.inf, 1], "complex64")],
        grad=False,
    ),
    Case("binary", each(f"{BINARY} {EXTREMES} {REAL_BINARY} ldexp"), [X, Y]),
    Case("nextafter_edges", each("nextafter"), [COLUMN, ROW]),
    from_torch(2, 13, Case("nextafter_gradients", each("nextafter"), [X, Y])),
    Case("positive_binary", each("pow xlogy float_power"), [uniform(3, 4), uniform(4)]),
    Case(
        "binary_edges",
        each(f"{BINARY} {EXTREMES} {REAL_BINARY} {COMPARING} pow xlogy heaviside isclose"),
        [COLUMN, ROW],
    ),
    Case("binary_complex", each(f"{BINARY} pow eq ne logaddexp"), [Z, W], scale=5),
    Case("complex_with_real", each(BINARY), [Z, Y]),
    Case("binary_integers", each(f"{BINARY} {EXTREMES} {COMPARING} gcd lcm"), [WHOLE, DIVISORS]),
    Case("binary_bools", each(f"add mul div {COMPARING} maximum"), [booleans(6), booleans(6)]),
    Case("divisions", divisions, [X, Y]),
    Case("division_edges", lambda T, x, y: (divisions(T, x, y), x // y), [COLUMN, ROW]),
    Case("integer_divisions", lambda T, x, y: (divisions(T, x, y), x // y), [WHOLE, DIVISORS]),
    Case(
        "half_divisions",
        lambda T, x, y: (divisions(T, x, y), x % 0.1, x.div(0.1, rounding_mode="trunc")),
        [exactly([3, 12, 25], "bfloat16", grad=False), exactly([0.3] * 3, "bfloat16", grad=False)],
    ),
    Case(
        "exact_quotient",
        lambda T, x: [(y / 41).floor() for y in (x, x.half())],
        [exactly([41, 82])],
    ),
    Case("floats_with_numbers", with_numbers, [uniform(5, low=1, high=9)], grad=False),
    Case("integers_with_numbers", with_numbers, [DIVISORS]),
    Case("augmented", augmented, [WHOLE, integers(4, low=1)]),
    Case("alpha", lambda T, x, y: [f(x, y, alpha=-2.5) for f in (T.add, T.sub, T.rsub)], [X, Y]),
    Case("complex_alpha", lambda T, z, w: T.add(z, w, alpha=2 - 1j), [Z, W]),
    Case("bool_alpha", lambda T, a: [a.add(~a, alpha=b) for b in (True, False)], [booleans(4)]),
    Case("fused", fused, [X, Y, uniform(3, 1)]),
    Case("fused_complex", fused, [Z, W, W]),
    Case("lerp", lambda T, x, y, w: (x.lerp(y, w), x.lerp(y, 0.25)), [X, Y, uniform(3, 4)]),
    Case(
        "powers",
        lambda T, x: [x**n for n in (0, 1, 2, 3, 4, 0.5, -0.5, -1, -2, 2.5)] + [2**x],
        [uniform(5, low=0.5, high=2)],
    ),
    Case(
        "integer_powers",
        lambda T, x, n: (x**n, x**2, x**0.5, 2**n),
        [exactly([[2], [-1], [1], [3], [0]], "int64"), exactly([-1, -2, 0, 5, 65], "int64")],
    ),
    Case("power_at_zero", each("pow"), [exactly([0, 0, 2]), exactly([0, 2, 0])]),
    Case(
        "bits",
        each("bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift"),
        [integers(4, 1, low=-99, high=99, dtype="int8"), exactly([0, 1, 7, 8, 99, -1], "int8")],
    ),
    Case(
        "promotion",
        lambda T, small, half, wide: (
            (small + 1, small * 0.5, small + small.char(), small + wide, small.bool() + 1),
            (half * wide, half + half.bfloat16(), half * small, half + wide[None], small * 1j),
        ),
        [integers(3, dtype="uint8"), normal(3, dtype="float16"), normal(dtype="float64")],
        grad=False,
    ),
    Case("out", written_out, [X, WHOLE], grad=False),
    Case(
        "in_place",
        lambda T, x, y: [in_place(x, n, y) for n in ("mul", "div", "pow", "atan2", "float_power")],
        [uniform(3, 4, dtype="float64"), uniform(4, dtype="float64")],
    ),
    Case(
        "clamp",
        lambda T, x, low, high: (x.clamp(low, high), x.clamp(min=low), x.clip(max=0.5)),
        [X, Y, normal(3, 1)],
    ),
    Case(
        "where",
        lambda T, x, y, v: (T.where(x > 0, x, y), x.where(y > 0, 2), x.masked_fill(y < 0, v)),
        [X, Y, normal()],
    ),
    Case("nan_to_num", lambda T, x: (x.nan_to_num(), x.nan_to_num(1.0, 2.0, 3.0)), [ROW]),
    Case("equal", lambda T, x: (T.equal(x, x * 1), x.equal(x[0]), x.allclose(x + 1e-3)), [X]),
    Case("complex_parts", each("real imag conj conj_physical abs angle sgn view_as_real"), [Z]),
    Case("from_parts", each("complex polar"), [uniform(3, 4), Y]),
    Case("view_as_complex", lambda T, x: T.view_as_complex(x) * 2j, [normal(3, 2)]),
    Case("write_through_parts", write_through_parts, [Z]),
    Case("second_derivative", second_derivative, [X]),
    Case("empty", each(f"{BINARY} remainder floor_divide"), [integers(0, 3), integers(3)]),
    # Where JAX on its own would differ.
    Case(
        "overflow_is_kept", lambda T, x: (x.exp().log(), (x**20).sqrt()), [exactly([100.0])], False
    ),
    Case("double_overflow", lambda T, x: x.exp().log(), [exactly([1e3], "float64")], grad=False),
    Case("rounding_is_kept", lambda T, x: (x + 1e8) - 1e8, [exactly([1.0])]),
    Case("nan_times_false", lambda T, x: [y * (x == 1) for y in (x, x.double(), x.half())], [ROW]),
    Case("nan_through_relu", lambda T, x: x.repeat(400).relu().sum(), [ROW]),
    before_torch(
        2,
        14,
        Case(
            "slopes_at_zero", lambda T, x: (x.abs(), x.clamp(0, 1), x.relu()), [exactly([0.0, 1.0])]
        ),
    ),
    Case("ties_share", each("maximum minimum"), [exactly([1, 2]), exactly([1, 3])]),
    Case(
        "half_arithmetic",
        lambda T, x: ((x * 0.1).float(), (x * x).float(), (x / 0.3).float()),
        [normal(64, dtype="bfloat16", grad=False)],
    ),
    Case("narrowing_wraps", lambda T, x: x.to(T.uint8), [exactly([300.0])]),
    refused("mismatch", lambda T, x, y: x + y, X, normal(3)),
    refused("float_alpha", lambda T, x: x.add(x, alpha=0.5), WHOLE),
    refused("complex_alpha_for_reals", lambda T, x: x.add(x, alpha=1j), X),
    refused("bool_alpha_for_floats", lambda T, x: x.add(x, alpha=True), X),
    refused("subtract_bools", lambda T, x: x - x, booleans(3)),
    refused("negate_bools", lambda T, x: -x, booleans(3)),
    refused("in_place_cast", lambda T, x: x.div_(2), WHOLE),
    refused("in_place_broadcast", lambda T, x, y: y.add_(x), X, Y),
    refused("in_place_complex_abs", lambda T, z: z.abs_(), Z),
    refused("in_place_float_power", lambda T, x: x.float_power_(2), X),
    refused("out_cast", lambda T, x, out: T.sin(x, out=out), X, WHOLE),
    refused("narrow_complex_out", lambda T, x, z: T.polar(x.double(), x.double(), out=z), X, Z),
    refused("zero_divisor", lambda T, x: x // (x * 0), WHOLE),
    refused("zero_modulus", lambda T, x: x % 0, WHOLE),
    refused("rounding_mode", lambda T, x: x.div(2, rounding_mode="up"), X),
    refused("negative_integer_power", lambda T, x: x**-1, WHOLE),
    refused("shift_floats", lambda T, x: x << 1, X),
    refused("order_complex", lambda T, z: z < z, Z),
    refused("integer_addcdiv", lambda T, x: x.addcdiv(x, x), WHOLE),
    refused("lerp_dtypes", lambda T, x: x.lerp(x.double(), 0.5), X),
    refused("clamp_without_bounds", lambda T, x: x.clamp(), X),
    refused("float_condition", lambda T, x: T.where(x, x, x), X),
    refused("fill_overflow", lambda T, x: x.char().masked_fill(x > 0, 300), WHOLE),
    refused("complex_fill", lambda T, x: x.masked_fill(x > 0, T.tensor(1j)), X),
    before_torch(2, 15, refused("imag_of_real", lambda T, x: x.imag, X)),
    refused("odd_pairs", lambda T, x: T.view_as_complex(x), X),
    refused("mixed_parts", lambda T, x: T.complex(x, x.double()), X),
    refused("text_operand", lambda T, x: x + "1", X),
]

test_pointwise = table_test(CASES)


@pytest.mark.parametrize("name", ["add", "mul", "div", "pow", "clamp_min", "remainder"])
def test_a_changing_number_compiles_nothing(name):
    x = lt.ones(3)
    with lt.configure(mode="compile"):
        getattr(x, name)(1.25).tolist()
        getattr(x, name)(1.25).tolist()
        before = lt.metrics.counters()["compiles"]
        for number in (1.75, 7, 0.1):
            getattr(x, name)(number).tolist()
        assert lt.metrics.counters()["compiles"] == before

"""Sums, products and quotients."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType, Kind
from lazytensor.errors import refuse, require
from lazytensor.ir import intervals
from lazytensor.ir.intervals import Interval
from lazytensor.ir.node import Node
from lazytensor.ir.op import Array, Namespace, Op, Operand, Scalar, Trait
from lazytensor.ir.promotion import arithmetic, int_to_float, selection
from lazytensor.ir.shapes import broadcast
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops import requirements
from lazytensor.ops.definition import MUTABLE, Definition, Form, Value, conjugate, pointwise
from lazytensor.ops.gradient_terms import through_scale, zero_gradient
from lazytensor.ops.requirements import NUMERIC, ORDERED, not_bool


def _sum_shape(x: TensorType, other: TensorType, alpha: TensorType | None) -> Shape:
    kind = max(x.dtype.kind, other.dtype.kind)
    if alpha is not None:
        given = alpha.dtype.kind
        require(given is not Kind.BOOL or kind is Kind.BOOL, "a bool alpha needs a bool result")
        require(
            given <= max(kind, Kind.INTEGER),
            f"alpha must not be a {given.name.lower()} number for {kind.name.lower()} tensors",
        )
    return broadcast(x, other)


def _difference_shape(x: TensorType, other: TensorType, alpha: TensorType | None) -> Shape:
    message = "cannot subtract bools; use `^`, or `~` to invert a mask"
    for each in (x, other):
        requirements.require_not_bool(each.dtype, message)
    return _sum_shape(x, other, alpha)


@pointwise(arithmetic, shape=_sum_shape)
def add(xp: Namespace, x: Operand, other: Operand, alpha: Scalar | None = None) -> Array:
    """`input + alpha * other`, element by element. `alpha` defaults to 1."""
    return xp.add(x, other if alpha is None else alpha * other)


@pointwise(arithmetic, shape=_difference_shape, aliases=["subtract"])
def sub(xp: Namespace, x: Operand, other: Operand, alpha: Scalar | None = None) -> Array:
    """`input - alpha * other`, element by element. `alpha` defaults to 1."""
    return xp.subtract(x, other if alpha is None else alpha * other)


@pointwise(arithmetic, shape=_difference_shape, forms=Form.FUNCTION)
def rsub(xp: Namespace, x: Operand, other: Operand, alpha: Scalar | None = None) -> Array:
    """`other - alpha * input`, element by element. `alpha` defaults to 1."""
    return sub.kernel(xp, other, x, alpha)


add.interval(lambda x, other, alpha: x + other * (alpha or intervals.ONE))
sub.interval(lambda x, other, alpha: x - other * (alpha or intervals.ONE))
rsub.interval(lambda x, other, alpha: other - x * (alpha or intervals.ONE))
add.gradient("x")(lambda grad: grad)
add.gradient("other")(lambda grad, alpha: through_scale(grad, alpha))
sub.gradient("x")(lambda grad: grad)
sub.gradient("other")(lambda grad, alpha: -through_scale(grad, alpha))
rsub.gradient("x")(lambda grad, alpha: -through_scale(grad, alpha))
rsub.gradient("other")(lambda grad: grad)


@pointwise(arithmetic, shape=not_bool, aliases=["negative"], traits=Trait.EXACT_OUT)
def neg(xp: Namespace, x: Array) -> Array:
    """Each element with its sign turned."""
    return xp.negative(x)


neg.interval(lambda x: -x)
neg.gradient(lambda grad: -grad)


@pointwise(arithmetic, aliases=["multiply"], traits=Trait.SAVES_NUMBERS, accepts=dtypes.STORABLE)
def mul(xp: Namespace, x: Operand, other: Operand) -> Array:
    """`input * other`, element by element."""
    return xp.multiply(x, other)


mul.interval(lambda x, other: x * other)
mul.gradient("x")(lambda grad, other: grad * conjugate(other))
mul.gradient("other")(lambda grad, x: grad * conjugate(x))


@pointwise(int_to_float, name="div", aliases=["true_divide", "divide"], traits=Trait.SAVES_NUMBERS)
def true_divide(
    xp: Namespace, x: Operand, other: Operand, rounding_mode: str | None = None
) -> Array:
    """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc"."""
    return xp.quotient(x, other)


@true_divide.validate
def _(rounding_mode: Any) -> None:
    if rounding_mode is not None:
        known = "None, 'trunc' or 'floor'"
        refuse(f"expected rounding_mode to be {known}, but found {rounding_mode!r}")


@true_divide.gradient("x")
def _(grad: Value, other: Value, rounding_mode: str | None) -> Value:
    return zero_gradient(grad) if rounding_mode else grad / conjugate(other)


@true_divide.gradient("other")
def _(grad: Value, x: Value, other: Value, rounding_mode: str | None) -> Value:
    return zero_gradient(grad) if rounding_mode else -grad * conjugate(x / other / other)


@pointwise(int_to_float, autocast="float32")
def reciprocal(xp: Namespace, x: Array) -> Array:
    """`1 / x` for each element."""
    return xp.quotient(xp.ones((), x.dtype), x)


reciprocal.gradient(lambda grad, out: -grad * conjugate(out * out))


def _checked_divisor(xp: Namespace, x: Array, other: Array) -> Array:
    """Integers cannot be divided by zero."""
    if x.size and not dtypes.of(x).is_inexact:
        xp.check(other != 0, RuntimeError, "ZeroDivisionError: integer division by zero")
    return other


@pointwise(arithmetic, shape=None, accepts=ORDERED, forms=MUTABLE, traits=Trait.RELAYS_SIZES)
def floor_divide(xp: Namespace, x: Operand, other: Operand) -> Array:
    """`input / other`, rounded down. Integers cannot be divided by zero."""
    if not dtypes.of(x).is_inexact:
        return xp.floor_divide(x, _checked_divisor(xp, x, other))
    # As in Python, the quotient agrees with the remainder: 1 // 0.1 is 9, not floor(1 / 0.1).
    rest, plain = xp.fmod(x, other), xp.quotient(x, other)
    whole = xp.round(xp.quotient(x - rest, other))
    whole = xp.where((rest != 0) & ((other < 0) != (rest < 0)), whole - 1, whole)
    return xp.where(other == 0, plain, xp.copysign(whole, plain))


def _rounding_mode(name: str) -> Callable[..., Definition]:
    options: dict[str, Any] = {"shape": None, "accepts": ORDERED, "traits": Trait.SAVES_NUMBERS}
    return pointwise(arithmetic, name=f"div.{name}", forms=Form.NONE, aten=False, **options)


@_rounding_mode("trunc")
def trunc_divide(xp: Namespace, x: Operand, other: Operand, half: DType | None = None) -> Array:
    if dtypes.of(x).is_inexact:
        return xp.trunc(xp.widen(xp.cast(xp.quotient(x, other), half or x.dtype)))
    return xp.floor_divide(x - xp.fmod(x, _checked_divisor(xp, x, other)), other)


floor_mode_divide = _rounding_mode("floor")(floor_divide.kernel)


@floor_divide.interval
@floor_mode_divide.interval
def _floor_interval(x: Interval, other: Interval) -> Interval | None:
    if other.low <= 0:
        return None
    return Interval.around(*(a // b for a in x.ends for b in other.ends))


trunc_divide.interval(lambda x, other: _floor_interval(x, other) if x.low >= 0 else None)


@floor_divide.gradient("x", "other")
def _() -> Value:
    raise RuntimeError('floor_divide has no derivative; div(rounding_mode="floor") has one')


for _rounded in (floor_mode_divide, trunc_divide):
    _rounded.gradient("x")(zero_gradient)
    _rounded.gradient("other")(zero_gradient)


def _by_rounding_mode(arguments: Sequence[Any]) -> tuple[Op, Sequence[Any]]:
    """With a rounding mode integers stay integers, so it takes an op with another promotion."""
    if len(arguments) != 3 or arguments[2] not in ("floor", "trunc"):
        return true_divide, arguments
    x, other, mode = arguments
    if mode == "floor":
        return floor_mode_divide, (x, other)
    # PyTorch rounds a quotient of half tensors before truncating it, unless the divisor is single.
    both = type(x) is type(other) is Node and x.dtype is other.dtype
    rounded = both and x.dtype in dtypes.HALF and math.prod(other.shape) != 1
    return trunc_divide, (x, other, x.dtype if rounded else None)


true_divide.redirect = _by_rounding_mode


@pointwise(selection, shape=None, accepts=ORDERED, forms=MUTABLE, traits=Trait.RELAYS_SIZES)
def remainder(xp: Namespace, x: Operand, other: Operand) -> Array:
    """What is left after dividing by `other`, with the sign of `other`, as Python's `%`."""
    rest = xp.fmod(x, _checked_divisor(xp, x, other))
    return xp.where((rest != 0) & ((other < 0) != (rest < 0)), rest + other, rest)


@pointwise(selection, shape=None, accepts=ORDERED, forms=MUTABLE)
def fmod(xp: Namespace, x: Operand, other: Operand) -> Array:
    """What is left after dividing by `other`, with the sign of the input."""
    return xp.fmod(x, _checked_divisor(xp, x, other))


@remainder.interval
def _remainder_interval(x: Interval, other: Interval) -> Interval | None:
    if other.low <= 0:
        return None
    return x if x.low >= 0 and x.high < other.low else intervals.below(other.high)


fmod.interval(lambda x, other: _remainder_interval(x, other) if x.low >= 0 else None)
remainder.gradient("x")(lambda grad: grad)
remainder.gradient("other")(lambda grad, x, other: -grad * floor_mode_divide(x, other))
fmod.gradient("x")(lambda grad: grad)
fmod.gradient("other")(lambda grad, x, other: -grad * trunc_divide(x, other))


def _refuse_integer_zero(x: Any, other: Any) -> None:
    """A number needs no data to be seen, so this error comes at the call."""
    if isinstance(other, int) and other == 0 and hasattr(x, "shape") and 0 not in x.shape:
        require(x.dtype.is_inexact, "ZeroDivisionError: integer division by zero")


for _division in (floor_divide, floor_mode_divide, trunc_divide, remainder, fmod):
    _division.validate(_refuse_integer_zero)


@pointwise(arithmetic, accepts=dtypes.INTEGER, forms=MUTABLE, differentiable=False)
def gcd(xp: Namespace, x: Array, other: Array) -> Array:
    """The greatest common divisor of each pair of integers."""
    return xp.gcd(x, other)


@pointwise(arithmetic, accepts=dtypes.INTEGER, forms=MUTABLE, differentiable=False)
def lcm(xp: Namespace, x: Array, other: Array) -> Array:
    """The least common multiple of each pair of integers."""
    return xp.abs(x // xp.maximum(xp.gcd(x, other), 1) * other)


@pointwise(arithmetic, accepts=NUMERIC, traits=Trait.PACKED_SCALARS, autocast="promote")
def addcmul(xp: Namespace, x: Array, tensor1: Array, tensor2: Array, value: Scalar = 1) -> Array:
    """`input + value * tensor1 * tensor2`, element by element."""
    return x + value * tensor1 * tensor2


addcmul.gradient("x")(lambda grad: grad)
addcmul.gradient("tensor1")(lambda grad, tensor2, value: grad * conjugate(tensor2 * value))
addcmul.gradient("tensor2")(lambda grad, tensor1, value: grad * conjugate(tensor1 * value))


def _addcdiv_shape(x: TensorType, tensor1: TensorType, tensor2: TensorType, value: Any) -> Shape:
    require(
        tensor1.dtype.is_inexact or tensor2.dtype.is_inexact,
        f"cannot divide {tensor1.dtype.name} by {tensor2.dtype.name}; cast one of them to a float",
    )
    return broadcast(x, tensor1, tensor2)


@pointwise(arithmetic, shape=_addcdiv_shape, traits=Trait.PACKED_SCALARS, autocast="promote")
def addcdiv(xp: Namespace, x: Array, tensor1: Array, tensor2: Array, value: Scalar = 1) -> Array:
    """`input + value * tensor1 / tensor2`, element by element."""
    return x + xp.quotient(value * tensor1, tensor2)


addcdiv.gradient("x")(lambda grad: grad)
addcdiv.gradient("tensor1")(lambda grad, tensor2, value: grad * conjugate(value / tensor2))


@addcdiv.gradient("tensor2")
def _(grad: Value, tensor1: Value, tensor2: Value, value: Value) -> Value:
    return -grad * conjugate(value * tensor1 / (tensor2 * tensor2))


def _lerp_shape(x: TensorType, end: TensorType, weight: TensorType) -> Shape:
    for name, given in (("end", end), ("weight", weight if weight.shape else x)):
        require(
            given.dtype is x.dtype,
            f"expected dtype {x.dtype.name} for `{name}`, but got dtype {given.dtype.name}",
        )
    requirements.require_implemented(x.dtype, dtypes.INEXACT)
    return broadcast(x, end, weight)


@pointwise(arithmetic, shape=_lerp_shape)
def lerp(xp: Namespace, x: Array, end: Array, weight: Operand) -> Array:
    """`input + weight * (end - input)`, element by element."""
    # Starting from the nearer end makes the weights 0 and 1 exact.
    near = xp.abs(weight) < 0.5
    return xp.where(near, x, end) + xp.where(near, weight, weight - 1) * (end - x)


lerp.gradient("x")(lambda grad, weight: grad * conjugate(1 - weight))
lerp.gradient("end")(lambda grad, weight: grad * conjugate(weight))
lerp.gradient("weight")(lambda grad, x, end: grad * conjugate(end - x))

"""Rounding, and the signs of real numbers."""

from __future__ import annotations

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import arithmetic, int_to_float, selection
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import MUTABLE, Array, Namespace, Operand, Trait, pointwise
from lazytensor.ops.gradient_terms import zero_gradient
from lazytensor.ops.requirements import ORDERED, has_precision


@pointwise(arithmetic, accepts=ORDERED, traits=Trait.EXACT_OUT)
def floor(xp: Namespace, x: Array) -> Array:
    """Each element rounded down to a whole number."""
    return xp.floor(x) if dtypes.of(x).is_inexact else x


@pointwise(arithmetic, accepts=ORDERED, traits=Trait.EXACT_OUT)
def ceil(xp: Namespace, x: Array) -> Array:
    """Each element rounded up to a whole number."""
    return xp.ceil(x) if dtypes.of(x).is_inexact else x


@pointwise(arithmetic, accepts=ORDERED, aliases=["fix"], traits=Trait.EXACT_OUT)
def trunc(xp: Namespace, x: Array) -> Array:
    """Each element rounded toward zero."""
    return xp.trunc(x) if dtypes.of(x).is_inexact else x


def _round_shape(x: TensorType, decimals: int) -> Shape:
    possible = x.dtype.is_inexact or not decimals
    require(possible, f"decimals is not implemented for {x.dtype.name}", NotImplementedError)
    return x.shape


@pointwise(
    arithmetic,
    name="round",
    shape=_round_shape,
    accepts=ORDERED,
    aliases=["special_round"],
    traits=Trait.EXACT_OUT,
)
def round_to_even(xp: Namespace, x: Array, decimals: int = 0) -> Array:
    """Each element rounded to `decimals` places; a tie goes to the even digit."""
    if not decimals:
        return xp.rint(x) if dtypes.of(x).is_inexact else x
    scale = xp.asarray(10.0 ** abs(decimals), x.dtype)
    if decimals > 0:
        return xp.quotient(xp.rint(x * scale), scale)
    return xp.rint(xp.quotient(x, scale)) * scale


@pointwise(arithmetic, accepts=dtypes.REAL, traits=Trait.EXACT_OUT)
def sign(xp: Namespace, x: Array) -> Array:
    """-1, 0 or 1 for each negative, zero or positive element. NaN gives 0."""
    if dtypes.of(x) is dtypes.bool_:
        return x
    # The sign of NaN is 0.
    return xp.cast(x > 0, x.dtype) - xp.cast(x < 0, x.dtype)


for _step_function in (floor, ceil, trunc, round_to_even, sign):
    _step_function.gradient(zero_gradient)


@pointwise(arithmetic, accepts=dtypes.FLOAT, traits=Trait.EXACT_OUT)
def frac(xp: Namespace, x: Array) -> Array:
    """What is left of each element after `trunc`; it keeps the sign."""
    return x - xp.trunc(x)


frac.gradient(lambda grad: grad)


@pointwise(int_to_float, accepts=dtypes.FLOAT, forms=MUTABLE)
def copysign(xp: Namespace, x: Array, other: Operand) -> Array:
    """The magnitudes of the input with the signs of `other`."""
    return xp.copysign(x, other)


copysign.gradient("x")(lambda grad, out, x: grad * (out / x).masked_fill(x == 0, 0))


copysign.gradient("other")(zero_gradient)


@pointwise(selection, accepts=dtypes.FLOAT, forms=MUTABLE, lowers=has_precision)
def nextafter(xp: Namespace, x: Array, other: Array) -> Array:
    """The float that follows each element in the direction of `other`."""
    return xp.nextafter(x, other)


nextafter.gradient("x")(lambda grad, x, other: grad.masked_fill(x == other, 0))
nextafter.gradient("other")(zero_gradient)

"""Taking complex numbers apart and putting them together. Real numbers are a special case."""

from __future__ import annotations

import math

from lazytensor import dtypes
from lazytensor.errors import RetypedIn, require
from lazytensor.ir import intervals
from lazytensor.ir.op import Array, Namespace, Trait
from lazytensor.ir.promotion import Promotion, arithmetic, complex_to_real, selection
from lazytensor.ops.definition import FUNCTION, MUTABLE, PUBLIC, Form, Value, op, pointwise
from lazytensor.ops.gradient_terms import zero_gradient
from lazytensor.ops.pointwise.rounding import sign


@pointwise(selection, name="_conj_physical", forms=Form.NONE, traits=Trait.EXACT_OUT)
def conj_physical(xp: Namespace, x: Array) -> Array:
    return xp.conj(x) if dtypes.of(x).is_complex else x


conj_physical.gradient(lambda grad: grad.conj())


@pointwise(
    complex_to_real,
    name="abs",
    accepts=dtypes.ALL | dtypes.FLOAT8,
    forms=Form.NONE,
    traits=Trait.REAL_IN_PLACE,
)
def absolute(xp: Namespace, x: Array) -> Array:
    if xp.platform not in ("cpu", "gpu") or dtypes.of(x) is not dtypes.complex64:
        return xp.abs(x)
    # XLA's last bit varies with the fusion, and PyTorch's gradient of the infinity norm compares
    # two copies for equality. In float64 the squares are exact, so every copy is the same.
    real, imag = (xp.cast(part, dtypes.float64) for part in (xp.real(x), xp.imag(x)))
    size = xp.sqrt(xp.where(x == 0, 1, real * real + imag * imag))
    size = xp.where(xp.isinf(real) | xp.isinf(imag), xp.inf, xp.where(x == 0, 0, size))
    return xp.cast(size, dtypes.float32)


@pointwise(arithmetic, forms=MUTABLE, traits=Trait.EXACT_OUT)
def sgn(xp: Namespace, x: Array) -> Array:
    """Each element divided by its magnitude, or 0 at 0. For real numbers that is `sign`."""
    if not dtypes.of(x).is_complex:
        return sign.kernel(xp, x)
    size = xp.where(x == 0, 1, xp.abs(x))
    return xp.make_complex(xp.real(x) / size, xp.imag(x) / size)


absolute.interval(lambda x: x.at_least(-x).at_least(intervals.ZERO))
absolute.gradient(lambda grad, x: grad * sgn(x))


@sgn.gradient
def _(grad: Value, out: Value, x: Value) -> Value:
    if not x.dtype.is_complex:
        return zero_gradient(grad)
    return ((grad - out * out * grad.conj()) / (2 * x.abs())).masked_fill(x == 0, 0)


@pointwise(Promotion(to_float=True, real_result=True), forms=PUBLIC)
def angle(xp: Namespace, x: Array) -> Array:
    """The phase of each element, in radians."""
    if dtypes.of(x).is_complex:
        return xp.arctan2(xp.imag(x), xp.real(x))
    return xp.where(xp.isnan(x), x, xp.cast(x < 0, x.dtype) * math.pi)


@angle.gradient
def _(grad: Value, x: Value) -> Value:
    if not x.dtype.is_complex:
        return zero_gradient(grad)
    return (grad * x * 1j / x.abs() ** 2).masked_fill(x == 0, 0)


def _check_parts(first: Array, second: Array) -> None:
    message = f"expected two float32 or two float64 tensors, got {first.dtype} and {second.dtype}"
    wide = {dtypes.of(first), dtypes.of(second)} <= {dtypes.float32, dtypes.float64}
    require(wide, message, RetypedIn((2, 15), NotImplementedError))
    require(first.dtype == second.dtype, message)


@op(name="complex", pointwise=True, forms=FUNCTION, traits=Trait.EXACT_OUT)
def from_parts(xp: Namespace, real: Array, imag: Array) -> Array:
    """The complex tensor `real + imag * 1j`."""
    _check_parts(real, imag)
    return xp.make_complex(real, imag)


from_parts.gradient("real")(lambda grad: grad.real)
from_parts.gradient("imag")(lambda grad: grad.imag)


@op(pointwise=True, forms=FUNCTION, traits=Trait.EXACT_OUT, autocast="float32")
def polar(xp: Namespace, abs: Array, angle: Array) -> Array:
    """The complex tensor with magnitudes `abs` and phases `angle`."""
    _check_parts(abs, angle)
    return xp.make_complex(abs * xp.cos(angle), abs * xp.sin(angle))


polar.gradient("abs")(lambda grad, out: (grad.conj() * sgn(out)).real)
polar.gradient("angle")(lambda grad, out: (grad.conj() * out * 1j).real)

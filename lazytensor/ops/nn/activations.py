"""Activations, each with the backward op that PyTorch's autograd sends for it."""

from __future__ import annotations

import math
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.op import Array, Namespace, Scalar, Seed, Trait, Uncast
from lazytensor.ir.promotion import arithmetic, int_to_float, same_dtype
from lazytensor.ir.shapes import broadcast, wrap_dim
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.basics import check_fits
from lazytensor.ops.definition import FUNCTION, MUTABLE, PUBLIC, Form, Rewrite, Value, op, pointwise
from lazytensor.ops.pointwise.complex_parts import conj_physical
from lazytensor.ops.random.bits import unit_uniform
from lazytensor.ops.requirements import ORDERED, not_bool

# Most of these are public only through `nn.functional`.
_FORWARD: dict[str, Any] = {"accepts": dtypes.FLOAT, "forms": Form.NONE}
_BACKWARD: dict[str, Any] = {"forms": Form.NONE, "autodiff": True}
# The alpha and the scale that make `elu` self-normalising.
SELU_CONSTANTS = (1.6732632423543772, 1.0507009873554805)


@pointwise(int_to_float)
def tanh(xp: Namespace, x: Array) -> Array:
    """The hyperbolic tangent of each element."""
    return xp.tanh(x)


@tanh.gradient
@pointwise(arithmetic, **_BACKWARD)
def tanh_backward(xp: Namespace, grad_output: Array, output: Array) -> Array:
    return grad_output * conj_physical.kernel(xp, 1 - output * output)


@pointwise(int_to_float, aliases=["special_expit"])
def sigmoid(xp: Namespace, x: Array) -> Array:
    """`1 / (1 + exp(-x))` for each element."""
    return xp.logistic(x)


@sigmoid.gradient
@pointwise(arithmetic, **_BACKWARD)
def sigmoid_backward(xp: Namespace, grad_output: Array, output: Array) -> Array:
    return grad_output * conj_physical.kernel(xp, (1 - output) * output)


@pointwise(arithmetic, shape=not_bool, accepts=dtypes.REAL, forms=MUTABLE)
def relu(xp: Namespace, x: Array) -> Array:
    """Each element, or 0 where it is negative."""
    return xp.maximum(x, 0)


@pointwise(arithmetic, accepts=ORDERED, forms=FUNCTION)
def threshold(xp: Namespace, x: Array, threshold: Scalar, value: Scalar) -> Array:
    """Each element, or `value` where it is at most `threshold`."""
    return xp.where(x <= threshold, value, x)


@threshold.gradient
@pointwise(arithmetic, **_BACKWARD)
def threshold_backward(xp: Namespace, grad_output: Array, x: Array, threshold: Scalar = 0) -> Array:
    return xp.where(x <= threshold, 0, grad_output)


relu.gradient(lambda grad, out: threshold_backward(grad, out))


@pointwise(arithmetic, **_FORWARD)
def leaky_relu(xp: Namespace, x: Array, negative_slope: Scalar = 0.01) -> Array:
    return xp.where(x > 0, x, x * negative_slope)


@pointwise(arithmetic, **_BACKWARD)
def leaky_relu_backward(
    xp: Namespace, grad_output: Array, x: Array, negative_slope: Scalar, self_is_result: bool
) -> Array:
    return xp.where(x > 0, grad_output, grad_output * negative_slope)


@leaky_relu_backward.validate
def _(negative_slope: Any, self_is_result: bool) -> None:
    require(
        not self_is_result or negative_slope >= 0,
        f"the result hides the input's sign at the slope {negative_slope}; do not work in place",
    )


@leaky_relu.gradient
def _(grad: Value, x: Value, negative_slope: Value) -> Value:
    return leaky_relu_backward(grad, x, negative_slope, False)


@op(promote=arithmetic, mutates=["noise"], **_FORWARD)
def rrelu_with_noise(
    xp: Namespace,
    x: Array,
    noise: Uncast,
    lower: Scalar = 1 / 8,
    upper: Scalar = 1 / 3,
    training: bool = False,
    generator: Seed = None,
) -> tuple[Array, Array | None]:
    require(noise.shape == x.shape, f"the noise {list(noise.shape)} must be {list(x.shape)}")
    if not training:
        return leaky_relu.kernel(xp, x, (lower + upper) / 2), None
    drawn = lower + (upper - lower) * unit_uniform(xp, generator, x.shape, dtypes.of(x))
    slopes = xp.where(x <= 0, drawn, 1)
    return x * slopes, slopes


@pointwise(arithmetic, **_BACKWARD)
def rrelu_with_noise_backward(
    xp: Namespace,
    grad_output: Array,
    x: Array,
    noise: Array,
    lower: Scalar,
    upper: Scalar,
    training: bool,
    self_is_result: bool,
) -> Array:
    if training:
        return grad_output * noise
    return leaky_relu_backward.kernel(xp, grad_output, x, (lower + upper) / 2, self_is_result)


@rrelu_with_noise.gradient
def _(grad: Value, x: Value, noise: Value, lower: Value, upper: Value, training: bool) -> Value:
    return rrelu_with_noise_backward(grad, x, noise, lower, upper, training, False)


@pointwise(same_dtype, name="_prelu_kernel", **_FORWARD)
def prelu(xp: Namespace, x: Array, weight: Array) -> Array:
    return xp.where(x > 0, x, x * weight)


@prelu.gradient("x", "weight")
@op(promote=same_dtype, name="_prelu_kernel_backward", padding=Rewrite.elementwise, **_BACKWARD)
def prelu_backward(
    xp: Namespace, grad_output: Array, x: Array, weight: Array
) -> tuple[Array, Array]:
    return xp.where(x > 0, grad_output, grad_output * weight), xp.where(x > 0, 0, grad_output * x)


@pointwise(arithmetic, **_FORWARD)
def elu(
    xp: Namespace, x: Array, alpha: Scalar = 1, scale: Scalar = 1, input_scale: Scalar = 1
) -> Array:
    return xp.where(x > 0, x * scale, xp.expm1(x * input_scale) * (alpha * scale))


@pointwise(arithmetic, **_BACKWARD)
def elu_backward(
    xp: Namespace,
    grad_output: Array,
    alpha: Scalar,
    scale: Scalar,
    input_scale: Scalar,
    is_result: bool,
    self_or_result: Array,
) -> Array:
    low, floor = xp.where(self_or_result <= 0, self_or_result, 0), alpha * scale
    slope = input_scale * (low + floor if is_result else floor * xp.exp(low * input_scale))
    return grad_output * xp.where(self_or_result <= 0, slope, scale)


@elu_backward.validate
def _(alpha: Any, is_result: bool) -> None:
    require(
        not is_result or alpha >= 0,
        f"the result hides the input's sign at alpha={alpha}; do not work in place",
    )


@elu.gradient
def _(grad: Value, x: Value, alpha: Value, scale: Value, input_scale: Value) -> Value:
    return elu_backward(grad, alpha, scale, input_scale, False, x)


@pointwise(arithmetic, accepts=dtypes.FLOAT, forms=FUNCTION)
def celu(xp: Namespace, x: Array, alpha: Scalar = 1.0) -> Array:
    """Each positive element as it is, and `alpha * (exp(x / alpha) - 1)` for the others."""
    return elu.kernel(xp, x, alpha, 1, 1 / alpha)


celu.validate(lambda alpha: require(alpha != 0, "ZeroDivisionError: alpha cannot be 0"))
celu.gradient(lambda grad, x, alpha: elu_backward(grad, alpha, 1, 1 / alpha, False, x))

_GELU_SCALE, _GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715


def _gelu_shape(*arguments: Any) -> Shape:
    approximate = arguments[-1]
    known = approximate in ("none", "tanh")
    require(known, f"approximate must be either 'none' or 'tanh', not {approximate!r}")
    return broadcast(*arguments)


def _gelu_curve(xp: Namespace, x: Array, approximate: str) -> Array:
    """Twice the normal distribution function, less one."""
    if approximate == "tanh":
        return xp.tanh(x * (_GELU_SCALE + _GELU_SCALE * _GELU_CUBIC * (x * x)))
    return xp.special.erf(x * math.sqrt(0.5))


@pointwise(arithmetic, shape=_gelu_shape, traits=Trait.EXACT_OUT, **_FORWARD)
def gelu(xp: Namespace, x: Array, approximate: str = "none") -> Array:
    return 0.5 * x * (1 + _gelu_curve(xp, x, approximate))


@gelu.gradient
@pointwise(arithmetic, shape=_gelu_shape, accepts=dtypes.FLOAT, **_BACKWARD)
def gelu_backward(xp: Namespace, grad_output: Array, x: Array, approximate: str = "none") -> Array:
    curve = _gelu_curve(xp, x, approximate)
    if approximate == "tanh":
        slope = (1 - curve * curve) * (_GELU_SCALE + 3 * _GELU_SCALE * _GELU_CUBIC * (x * x))
    else:
        slope = _GELU_SCALE * xp.exp(-0.5 * x * x)
    return grad_output * (0.5 * (1 + curve + x * slope))


@pointwise(arithmetic, accepts=dtypes.INEXACT, forms=Form.NONE)
def silu(xp: Namespace, x: Array) -> Array:
    return x * xp.logistic(x)


@silu.gradient
@pointwise(arithmetic, **_BACKWARD)
def silu_backward(xp: Namespace, grad_output: Array, x: Array) -> Array:
    gate = xp.logistic(x)
    return grad_output * conj_physical.kernel(xp, gate * (1 + x * (1 - gate)))


@pointwise(arithmetic, **_FORWARD)
def mish(xp: Namespace, x: Array) -> Array:
    return x * xp.tanh(xp.log1p(xp.exp(x)))


@mish.gradient
@pointwise(arithmetic, **_BACKWARD)
def mish_backward(xp: Namespace, grad_output: Array, x: Array) -> Array:
    gate = xp.tanh(xp.logaddexp(x, 0))
    return grad_output * (gate + x * xp.logistic(x) * (1 - gate * gate))


@pointwise(arithmetic, traits=Trait.EXACT_OUT, autocast="float32", **_FORWARD)
def softplus(xp: Namespace, x: Array, beta: Scalar = 1, threshold: Scalar = 20) -> Array:
    return xp.where(x * beta > threshold, x, xp.log1p(xp.exp(x * beta)) / beta)


@softplus.gradient
@pointwise(arithmetic, **_BACKWARD)
def softplus_backward(
    xp: Namespace, grad_output: Array, x: Array, beta: Scalar, threshold: Scalar
) -> Array:
    return xp.where(x * beta > threshold, grad_output, grad_output * xp.logistic(x * beta))


@op(promote=arithmetic, **_FORWARD)
def log_sigmoid_forward(xp: Namespace, x: Array) -> tuple[Array, Array]:
    buffer = xp.exp(-xp.abs(x))
    return xp.minimum(x, 0) - xp.log1p(buffer), buffer


@pointwise(
    arithmetic,
    shape=lambda grad_output, x, buffer: broadcast(grad_output, x),
    traits=Trait.OWN_RESULTS,
    **_BACKWARD,
)
def log_sigmoid_backward(
    xp: Namespace, grad_output: Array, x: Array, buffer: Uncast | None = None
) -> Array:
    return grad_output * xp.logistic(-x)


log_sigmoid_forward.gradient(lambda grad, x: log_sigmoid_backward(grad, x))


@log_sigmoid_forward.padding
def _(step: Rewrite) -> Any:
    x = step["x"]
    return step.run(*(x.dims if each.shape == x.shape else () for each in step.result_types))


@pointwise(arithmetic, shape=not_bool, accepts=dtypes.REAL, forms=Form.NONE)
def hardtanh(xp: Namespace, x: Array, min_val: Scalar = -1, max_val: Scalar = 1) -> Array:
    return xp.minimum(xp.maximum(x, min_val), max_val)


@hardtanh.validate
def _(x: Any, min_val: Any, max_val: Any) -> None:
    require(
        x.dtype.is_signed or min(int(min_val), int(max_val)) >= 0,
        f"cannot use the negative limits of [{min_val}, {max_val}] on {x.dtype.name}",
    )
    for limit in (min_val, max_val):
        # PyTorch truncates the limits of an integer tensor before it looks at their range.
        truncates = type(limit) is float and math.isfinite(limit) and not x.dtype.is_inexact
        check_fits(int(limit) if truncates else limit, x.dtype)


@hardtanh.gradient
@pointwise(arithmetic, **_BACKWARD)
def hardtanh_backward(
    xp: Namespace, grad_output: Array, x: Array, min_val: Scalar, max_val: Scalar
) -> Array:
    return xp.where((x <= min_val) | (x >= max_val), 0, grad_output)


@pointwise(arithmetic, **_FORWARD)
def hardsigmoid(xp: Namespace, x: Array) -> Array:
    return xp.minimum(xp.maximum(x + 3, 0), 6) / 6


@hardsigmoid.gradient
@pointwise(arithmetic, **_BACKWARD)
def hardsigmoid_backward(xp: Namespace, grad_output: Array, x: Array) -> Array:
    return xp.where(xp.abs(x) < 3, grad_output / 6, 0)


@pointwise(arithmetic, **_FORWARD)
def hardswish(xp: Namespace, x: Array) -> Array:
    return x * hardsigmoid.kernel(xp, x)


@hardswish.gradient
@pointwise(arithmetic, **_BACKWARD)
def hardswish_backward(xp: Namespace, grad_output: Array, x: Array) -> Array:
    return xp.where(x <= -3, 0, xp.where(x < 3, grad_output * (x / 3 + 0.5), grad_output))


@pointwise(arithmetic, accepts=dtypes.FLOAT, forms=PUBLIC, traits=Trait.EXACT_OUT)
def hardshrink(xp: Namespace, x: Array, lambd: Scalar = 0.5) -> Array:
    """Each element, or 0 where its magnitude is at most `lambd`."""
    return xp.where(xp.abs(x) <= lambd, 0, x)


@hardshrink.gradient
@pointwise(arithmetic, **_BACKWARD)
def hardshrink_backward(xp: Namespace, grad_out: Array, x: Array, lambd: Scalar) -> Array:
    return xp.where(xp.abs(x) <= lambd, 0, grad_out)


@pointwise(arithmetic, traits=Trait.EXACT_OUT, **_FORWARD)
def softshrink(xp: Namespace, x: Array, lambd: Scalar = 0.5) -> Array:
    return xp.where(xp.abs(x) <= lambd, 0, x - xp.copysign(lambd, x))


@softshrink.validate
def _(x: Any, lambd: Any) -> None:
    require(lambd >= 0, f"lambda must be greater or equal to 0, but found to be {lambd}")
    check_fits(lambd, x.dtype)


@softshrink.gradient
@pointwise(arithmetic, **_BACKWARD)
def softshrink_backward(xp: Namespace, grad_output: Array, x: Array, lambd: Scalar) -> Array:
    return hardshrink_backward.kernel(xp, grad_output, x, lambd)


def _glu_shape(x: TensorType, dim: int) -> Shape:
    require(x.shape, "does not support 0-dimensional tensors")
    dim = wrap_dim(dim, len(x.shape))
    size = x.shape[dim]
    require(size % 2 == 0, f"the halving dimension must be even, but dimension {dim} is {size}")
    return x.shape[:dim] + (size // 2,) + x.shape[dim + 1 :]


@op(promote=arithmetic, shape=_glu_shape, **_FORWARD)
def glu(xp: Namespace, x: Array, dim: int = -1) -> Array:
    value, gate = xp.split(x, 2, dim)
    return value * xp.logistic(gate)


@glu.gradient
@op(promote=arithmetic, shape=lambda grad_output, x, dim: x.shape, **_BACKWARD)
def glu_backward(xp: Namespace, grad_output: Array, x: Array, dim: int) -> Array:
    value, gate = xp.split(x, 2, dim)
    gate = xp.logistic(gate)
    return xp.concatenate([grad_output * gate, grad_output * value * gate * (1 - gate)], dim)


@glu.padding
@glu_backward.padding
def _(step: Rewrite) -> Any:
    rank = step["x"].ndim
    labels = [None if axis == step["dim"] % rank else axis for axis in range(rank)]
    return step.run(step.align_alike(labels, "x", "grad_output"))

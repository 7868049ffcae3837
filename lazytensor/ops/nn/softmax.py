"""Softmax and its logarithm."""

from __future__ import annotations

import math
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ir.shapes import wrap_dim
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import Array, Namespace, Rewrite, Trait, Value, op
from lazytensor.ops.padding_rules import filled_along
from lazytensor.ops.requirements import ONE_FLOAT_DTYPE, require_implemented


def _forward_shape(x: TensorType, dim: int, half_to_float: bool) -> Shape:
    wrap_dim(dim, x.ndim)
    require(not half_to_float, "half_to_float is not supported; convert the input first")
    return x.shape


def _backward_shape(grad: TensorType, output: TensorType, dim: int, input_dtype: DType) -> Shape:
    wrap_dim(dim, grad.ndim)
    require(grad.shape == output.shape, f"the gradient {grad} does not fit the output {output}")
    return grad.shape


def _axes(x: Array, dim: int) -> Shape:
    return (wrap_dim(dim, x.ndim),) if x.ndim else ()


def _peak(xp: Namespace, x: Array, dim: int) -> Array:
    return xp.max(x, _axes(x, dim), keepdims=True, initial=-math.inf)


def _total(xp: Namespace, x: Array, dim: int) -> Array:
    return xp.sum(x, _axes(x, dim), keepdims=True)


def through_softmax(xp: Namespace, grad: Array, output: Array, dim: int) -> Array:
    return output * (grad - _total(xp, grad * output, dim))


@op(name="_softmax", shape=_forward_shape, **ONE_FLOAT_DTYPE)
def softmax(xp: Namespace, x: Array, dim: int, half_to_float: bool = False) -> Array:
    powers = xp.exp(x - _peak(xp, x, dim))
    return powers * (1 / xp.ordinary(_total(xp, powers, dim)))


@op(name="_safe_softmax", traits=Trait.RELAYS_SIZES)
def safe_softmax(xp: Namespace, x: Array, dim: int, dtype: DType | None = None) -> Array:
    """Softmax, but a row that holds only -inf gives zeros."""
    dtype = dtype or dtypes.of(x)
    require_implemented(dtype, dtypes.FLOAT)
    x = xp.widen(xp.cast(x, dtype))
    peak = _peak(xp, x, dim)
    powers = xp.exp(x - xp.where(peak == -math.inf, 0, peak))
    total = xp.ordinary(_total(xp, powers, dim))
    return xp.cast(powers * (1 / xp.where(total == 0, 1, total)), dtype)


@softmax.gradient
@safe_softmax.gradient
def _(grad: Value, out: Value, dim: int) -> Value:
    return softmax_backward(grad, out, dim, out.dtype)


@op(name="_softmax_backward_data", shape=_backward_shape, autodiff=True, **ONE_FLOAT_DTYPE)
def softmax_backward(
    xp: Namespace, grad_output: Array, output: Array, dim: int, input_dtype: DType
) -> Array:
    return through_softmax(xp, grad_output, output, dim)


@op(name="_log_softmax", shape=_forward_shape, **ONE_FLOAT_DTYPE)
def log_softmax(xp: Namespace, x: Array, dim: int, half_to_float: bool = False) -> Array:
    shifted = x - _peak(xp, x, dim)
    return shifted - xp.log(xp.ordinary(_total(xp, xp.exp(shifted), dim)))


@op(name="_log_softmax_backward_data", shape=_backward_shape, autodiff=True, **ONE_FLOAT_DTYPE)
def log_softmax_backward(
    xp: Namespace, grad_output: Array, output: Array, dim: int, input_dtype: DType
) -> Array:
    return grad_output - xp.exp(output) * _total(xp, grad_output, dim)


log_softmax.gradient(lambda grad, out, dim: log_softmax_backward(grad, out, dim, out.dtype))


@softmax.padding
@safe_softmax.padding
@log_softmax.padding
def _(step: Rewrite) -> Any:
    step.need(step["x"].type.dtype.is_floating_point, "its operand has no -inf")
    return step.run(filled_along(step, -math.inf, "x", is_ordered=False))


@softmax_backward.padding
@log_softmax_backward.padding
def _(step: Rewrite) -> Any:
    return step.run(filled_along(step, 0, "grad_output", "output", is_ordered=False))

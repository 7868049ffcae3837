"""Dropout."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ir.op import Array, Mask, Namespace, Number, Operand, Seed, Trait
from lazytensor.ir.promotion import arithmetic
from lazytensor.ir.shapes import broadcast
from lazytensor.ops.definition import Rewrite, Value, op
from lazytensor.ops.random.bits import coin_flips
from lazytensor.ops.requirements import are_known


def boost(xp: Namespace, p: Array, dtype: DType) -> Array:
    """The factor for what is kept."""
    factor = xp.cast(1 / (1 - p), dtype)
    return xp.where(xp.isinf(factor), 0, factor)


@op(
    promote=arithmetic, traits=Trait.KEEPS_STRIDES | Trait.RELAYS_SIZES, padding=Rewrite.elementwise
)
def native_dropout(
    xp: Namespace, x: Array, p: Number, train: bool | None = True, generator: Seed = None
) -> tuple[Array, Array]:
    """The result, and the mask of what was kept."""
    if train is False or not x.size:
        return x, xp.ones(x.shape, bool)
    require(dtypes.of(x).is_inexact, f"cannot scale a tensor of {x.dtype}; it must be floating")
    kept = coin_flips(xp, generator, x.shape, 1 - p)
    return native_dropout_backward.kernel(xp, x, kept, boost(xp, p, dtypes.of(x))), kept


@native_dropout.validate
def _(p: Any, train: bool | None) -> None:
    if train is not False and are_known(p):
        require(0 <= p <= 1, f"dropout probability has to be between 0 and 1, but got {p}")


@native_dropout.gradient
def _(grad: Value, outs: Value, p: Value, train: bool | None) -> Value:
    if train is False:
        return grad
    return native_dropout_backward(grad, outs[1], 1 / (1 - p) if p < 1 else 0.0)


@op(shape=broadcast, promote=arithmetic, pointwise=True)
def native_dropout_backward(xp: Namespace, grad_output: Array, mask: Mask, scale: Operand) -> Array:
    # A product and not a choice: as in PyTorch, a dropped NaN stays NaN.
    return grad_output * (xp.cast(mask, scale.dtype) * scale)


native_dropout_backward.gradient(
    lambda grad, mask, scale: native_dropout_backward(grad, mask, scale)
)

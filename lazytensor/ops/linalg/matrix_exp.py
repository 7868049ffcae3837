"""The matrix exponential."""

from __future__ import annotations

import math

from lazytensor import dtypes
from lazytensor.ir.promotion import same_dtype
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import PUBLIC, Array, Namespace, Trait, Value, op
from lazytensor.ops.linalg.common import adjoint, check_square, finite_part
from lazytensor.ops.requirements import has_precision
from lazytensor.ops.shape.cat import cat


def _square_shape(x: TensorType) -> Shape:
    check_square(x)
    return x.shape


@op(
    traits=Trait.OWN_RESULTS,
    shape=_square_shape,
    promote=same_dtype,
    accepts=dtypes.INEXACT,
    forms=PUBLIC,
    aliases=["matrix_exp"],
    lowers=has_precision,
)
def linalg_matrix_exp(xp: Namespace, x: Array) -> Array:
    """The exponential of each square matrix. Half types are computed in float32."""
    if x.shape[-1] == 1 or x.size == 0:
        return xp.exp(x)
    finite, x = finite_part(xp, x)
    return xp.where(finite, xp.matrix_exp(x), math.nan)


@linalg_matrix_exp.gradient
def _(grad: Value, x: Value) -> Value:
    # The corner of exp([[X, G], [0, X]]) is the derivative at X in the direction G. That is linear
    # in G, which is scaled so that it adds no halvings.
    size, at = x.shape[-1], adjoint(x)
    scale = grad.detach().abs().sum((-2, -1), keepdim=True)
    scale = scale.masked_fill(scale == 0, 1)
    blocks = cat([cat([at, grad / scale], -1), cat([at.new_zeros(at.shape), at], -1)], -2)
    return linalg_matrix_exp(blocks)[..., :size, size:] * scale

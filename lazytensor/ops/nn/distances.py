"""Distances between the rows of matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from lazytensor.errors import require
from lazytensor.ir.shapes import broadcast_shapes
from lazytensor.ops.definition import Array, Namespace, Rewrite, Value, op
from lazytensor.ops.padding_rules import broadcast_axes
from lazytensor.ops.reduce.norms import norm_slope, p_norm
from lazytensor.ops.requirements import ONE_FLOAT_DTYPE


def check_row_sets(x1: Any, x2: Any, p: float) -> None:
    shapes = f"{list(x1.shape)} and {list(x2.shape)}"
    require(min(x1.ndim, x2.ndim) >= 2, f"only supports at least 2-d tensors, got {shapes}")
    require(x1.shape[-1] == x2.shape[-1], f"{shapes} must have the same number of columns")
    require(p >= 0, f"only supports non-negative p, got {p}")
    broadcast_shapes(tuple(x1.shape[:-2]), tuple(x2.shape[:-2]))


def _differences(x1: Array, x2: Array) -> Array:
    return x1[..., :, None, :] - x2[..., None, :, :]


@op(**ONE_FLOAT_DTYPE)
def _cdist_forward(
    xp: Namespace, x1: Array, x2: Array, p: float, compute_mode: int | None = None
) -> Array:
    check_row_sets(x1, x2, p)
    return p_norm(xp, _differences(x1, x2), p, (-1,))


@op(autodiff=True, **ONE_FLOAT_DTYPE)
def _cdist_backward(
    xp: Namespace, grad: Array, x1: Array, x2: Array, p: float, cdist: Array
) -> Array:
    slopes = norm_slope(xp, _differences(x1, x2), cdist[..., None], p, (-1,))
    return xp.sum(grad[..., None] * slopes, -2)


_cdist_forward.gradient("x1")(lambda grad, out, x1, x2, p: _cdist_backward(grad, x1, x2, p, out))


@_cdist_forward.gradient("x2")
def _(grad: Value, out: Value, x1: Value, x2: Value, p: float) -> Value:
    return _cdist_backward(grad.mT, x2, x1, p, out.mT)


@op(**ONE_FLOAT_DTYPE)
def _euclidean_dist(xp: Namespace, x1: Array, x2: Array) -> Array:
    """By a matrix product: much faster than by differences, but inexact for nearby rows."""
    check_row_sets(x1, x2, 2)
    lengths = xp.sum(x1 * x1, -1)[..., :, None] + xp.sum(x2 * x2, -1)[..., None, :]
    return xp.sqrt(xp.maximum(lengths - 2 * xp.matmul(x1, xp.swapaxes(x2, -1, -2)), 0))


@_euclidean_dist.gradient("x1", "x2")
def _(grad: Value, out: Value, x1: Value, x2: Value) -> Value:
    pulls = (grad / out).masked_fill(out == 0, 0)
    return (x1 * pulls.sum(-1, True) - pulls @ x2, x2 * pulls.mT.sum(-1, True) - pulls.mT @ x1)


@_cdist_forward.padding
@_cdist_backward.padding
@_euclidean_dist.padding
def _(step: Rewrite) -> Any:
    batch = broadcast_axes(step.instruction.type.ndim - 2)
    labels: dict[str, Any] = {"x1": [*batch, "i", None], "x2": [*batch, "j", None]}
    labels |= dict.fromkeys(("grad", "cdist"), (*batch, "i", "j"))
    found = step.align(labels)
    step.fill(*labels if "grad" in step.args else ())
    return step.run(list(map(found.get, labels["x1" if "grad" in step.args else "cdist"])))


@op(**ONE_FLOAT_DTYPE)
def _pdist_forward(xp: Namespace, x: Array, p: float = 2.0) -> Array:
    require(x.ndim == 2, f"only supports 2-d tensors, got {list(x.shape)}")
    check_row_sets(x, x, p)
    first, second = np.triu_indices(len(x), 1)
    return p_norm(xp, xp.take(x, first, 0) - xp.take(x, second, 0), p, (-1,))


@op(autodiff=True, **ONE_FLOAT_DTYPE)
def _pdist_backward(xp: Namespace, grad: Array, x: Array, p: float, pdist: Array) -> Array:
    count = len(x)

    def symmetric(pairs: Array) -> Array:
        upper = xp.scatter_at(xp.zeros((count, count), x.dtype), np.triu_indices(count, 1), pairs)
        return upper + upper.T

    return _cdist_backward.kernel(xp, symmetric(grad), x, x, p, symmetric(pdist))


_pdist_forward.gradient(lambda grad, out, x, p: _pdist_backward(grad, x, p, out))

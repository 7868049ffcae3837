"""Products of vectors and matrices."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import same_dtype
from lazytensor.ir.shapes import broadcast_shapes
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import (
    FUNCTION,
    PUBLIC,
    Array,
    Namespace,
    Trait,
    Value,
    conjugate,
    op,
)
from lazytensor.ops.linalg import einsum
from lazytensor.ops.linalg.einsum import PRODUCT, dot_to_round, factor_gradient, label, product
from lazytensor.ops.padding_rules import beside_dim, broadcast_axes
from lazytensor.ops.pointwise.complex_parts import conj_physical
from lazytensor.ops.requirements import NUMERIC
from lazytensor.ops.shape.flip_roll_repeat import existing_dim
from lazytensor.runtime.plan.bounded.rewrite import Rewrite


def _cannot_multiply(x: TensorType, other: TensorType) -> str:
    return f"cannot multiply {list(x.shape)} by {list(other.shape)}"


def _matmul_shape(x: TensorType, other: TensorType) -> Shape:
    cannot = _cannot_multiply(x, other)
    require(x.ndim and other.ndim, f"{cannot}; both must have at least one dimension")
    left, right = x.shape[-1], other.shape[-min(other.ndim, 2)]
    require(left == right, f"{cannot}; the inner sizes {left} and {right} differ")
    columns = other.shape[-1:] if other.ndim > 1 else ()
    return (*broadcast_shapes(x.shape[:-2], other.shape[:-2]), *x.shape[-2:-1], *columns)


def of_ranks(left: int, right: int) -> Callable[[TensorType, TensorType], Shape]:
    """The shape rule of a product that does not broadcast."""

    def shape(x: TensorType, other: TensorType) -> Shape:
        cannot = _cannot_multiply(x, other)
        ranks = (x.ndim, other.ndim)
        require(ranks == (left, right), f"{cannot}; expected a {left}-d and a {right}-d tensor")
        require(x.shape[:-2] == other.shape[:-2], f"{cannot}; the batch sizes differ")
        return _matmul_shape(x, other)

    return shape


@lru_cache(maxsize=1024)
def _matmul_equation(left: Shape, right: Shape) -> str:
    """An axis that broadcasts gets a label of its own, so that neither operand is expanded."""
    batch = broadcast_shapes(left[:-2], right[:-2])
    rank = len(batch)

    def labels(shape: Shape) -> str:
        sizes = enumerate(shape[:-2], rank - len(shape[:-2]))
        return "".join(label(dim if size == batch[dim] else rank + dim) for dim, size in sizes)

    row, column = "i" * (len(left) > 1), "k" * (len(right) > 1)
    whole = "".join(map(label, range(rank)))
    return f"{labels(left)}{row}j,{labels(right)}j{column}->{whole}{row}{column}"


def _matrix_product(xp: Namespace, x: Array, other: Array) -> Array:
    return product(xp, x, other, _matmul_equation(x.shape, other.shape))


def matmul_padding(step: Rewrite, has_addend: bool = False) -> Any:
    """The padding rule of a product of the first two operands, or of the two after an addend."""
    left, right = list(step.args)[has_addend:][:2]
    ranks = step[left].ndim, step[right].ndim
    rows, columns = ["i"] * (ranks[0] > 1), ["k"] * (ranks[1] > 1)
    result = [*broadcast_axes(max(ranks) - 2), *rows, *columns]
    labels: dict[str, Any] = {
        left: [*broadcast_axes(ranks[0] - 2), *rows, "j"],
        right: [*broadcast_axes(ranks[1] - 2), "j", *columns],
    }
    return einsum.padded_product(
        step, labels | ({"x": result} if has_addend else {}), result, left, right
    )


_MATMUL = PRODUCT | {"forms": PUBLIC, "padding": matmul_padding}


@op(shape=_matmul_shape, aliases=["linalg_matmul"], autocast="lower", **_MATMUL)
def matmul(xp: Namespace, x: Array, other: Array) -> Array:
    """The product of vectors, matrices or batches of matrices. Batches broadcast."""
    return _matrix_product(xp, x, other)


@matmul.gradient("x")
def _(grad: Value, x_type: Value, other: Value) -> Value:
    return factor_gradient(grad, other, _matmul_equation(x_type.shape, other._layout.shape), 0)


@matmul.gradient("other")
def _(grad: Value, x: Value, other_type: Value) -> Value:
    return factor_gradient(grad, x, _matmul_equation(x._layout.shape, other_type.shape), 1)


@op(shape=of_ranks(2, 2), autocast="lower", **_MATMUL | {"accepts": NUMERIC | dtypes.FLOAT8})
def mm(xp: Namespace, x: Array, mat2: Array) -> Array:
    """The product of two matrices."""
    return _matrix_product(xp, x, mat2)


@op(shape=of_ranks(3, 3), autocast="lower", **_MATMUL)
def bmm(xp: Namespace, x: Array, mat2: Array) -> Array:
    """The matrix products of two 3-d batches of one length."""
    return _matrix_product(xp, x, mat2)


@op(shape=of_ranks(2, 1), autocast="lower", **_MATMUL)
def mv(xp: Namespace, x: Array, vec: Array) -> Array:
    """The product of a matrix and a vector."""
    return _matrix_product(xp, x, vec)


@op(shape=of_ranks(1, 1), autocast="promote", **_MATMUL)
def dot(xp: Namespace, x: Array, tensor: Array) -> Array:
    """The sum of the products of two vectors' elements, without conjugation."""
    return _matrix_product(xp, x, tensor)


mm.gradient("x")(lambda grad, mat2: factor_gradient(grad, mat2, "ij,jk->ik", 0))
mm.gradient("mat2")(lambda grad, x: factor_gradient(grad, x, "ij,jk->ik", 1))
bmm.gradient("x")(lambda grad, mat2: factor_gradient(grad, mat2, "bij,bjk->bik", 0))
bmm.gradient("mat2")(lambda grad, x: factor_gradient(grad, x, "bij,bjk->bik", 1))
mv.gradient("x")(lambda grad, vec: factor_gradient(grad, vec, "ij,j->i", 0))
mv.gradient("vec")(lambda grad, x: factor_gradient(grad, x, "ij,j->i", 1))
dot.gradient("x")(lambda grad, tensor: grad * conjugate(tensor))
dot.gradient("tensor")(lambda grad, x: grad * conjugate(x))


@op(shape=of_ranks(1, 1), autocast="promote", **_MATMUL)
def vdot(xp: Namespace, x: Array, other: Array) -> Array:
    """The dot product of two vectors, with the first conjugated."""
    return _matrix_product(xp, conj_physical.kernel(xp, x), other)


vdot.gradient("x")(lambda grad, other: conjugate(grad) * other)
vdot.gradient("other")(lambda grad, x: grad * x)


def check_addend(x: TensorType, shape: Shape) -> Shape:
    fits = x.ndim <= len(shape) and broadcast_shapes(x.shape, shape) == shape
    require(fits, f"cannot expand {list(x.shape)} to the product's size {list(shape)}")
    return shape


def _linear_shape(x: TensorType, weight: TensorType, bias: TensorType | None) -> Shape:
    shapes = f"the input is {list(x.shape)} and the weight {list(weight.shape)}"
    require(x.ndim and weight.ndim in (1, 2), f"{shapes}; expected a matrix, and no 0-d input")
    given, expected = x.shape[-1], weight.shape[-1]
    require(given == expected, f"{shapes}; expected {expected} input features, but got {given}")
    shape = x.shape[:-1] + weight.shape[:-1]
    return check_addend(bias, shape) if bias else shape


@op(shape=_linear_shape, autocast="lower", **PRODUCT)
def linear(xp: Namespace, x: Array, weight: Array, bias: Array | None = None) -> Array:
    result = dot_to_round(xp, x, weight, ((x.ndim - 1,), (weight.ndim - 1,)))
    return result if bias is None else result + xp.cast(bias, result.dtype)


@op(autodiff=True, traits=Trait.RELAYS_SIZES, **PRODUCT)
def linear_backward(
    xp: Namespace, x: Array, grad_output: Array, weight: Array, output_mask: tuple[bool, ...]
) -> tuple[Array | None, ...]:
    rows, conj = tuple(range(x.ndim - 1)), partial(conj_physical.kernel, xp)
    features = (tuple(range(len(rows), grad_output.ndim)), tuple(range(weight.ndim - 1)))

    def by_rows(each: Array) -> Array:
        """Over one axis XLA multiplies by a transpose in place; over several it makes a copy."""
        return xp.reshape(each, (math.prod(x.shape[:-1]), *each.shape[len(rows) :]))

    gradients = (
        lambda: dot_to_round(xp, grad_output, conj(weight), features),
        lambda: dot_to_round(xp, by_rows(grad_output), by_rows(conj(x)), ((0,), (0,))),
        lambda: xp.sum(xp.widen(grad_output), rows),
    )
    return tuple(xp.cast(f(), x.dtype) if on else None for f, on in zip(gradients, output_mask))


@linear.gradient("x", "weight", "bias", bilinear=True)
def _(grad: Value, x: Value, weight: Value, bias_type: Value, needs: tuple[bool, ...]) -> Value:
    gradients = linear_backward(x, grad, weight, needs)
    # A bias with more dimensions than usual is left for autograd to sum.
    return (*gradients[:2], grad) if needs[2] and len(bias_type.shape) >= weight.ndim else gradients


def _linear_labels(step: Rewrite) -> tuple[list[Any], list[Any], list[Any]]:
    rows, features = list(broadcast_axes(step["x"].ndim - 1)), ["out"] * (step["weight"].ndim - 1)
    return [*rows, "in"], [*features, "in"], [*rows, *features]


@linear.padding
def _(step: Rewrite) -> Any:
    x, weight, result = _linear_labels(step)
    return einsum.padded_product(
        step, {"x": x, "weight": weight, "bias": result}, result, "x", "weight"
    )


@linear_backward.padding
def _(step: Rewrite) -> Any:
    x, weight, result = _linear_labels(step)
    found = step.align({"x": x, "weight": weight, "grad_output": result})
    if any(step["output_mask"][1:]) or found.get("out"):
        step.fill("grad_output", "weight", *["x"] * step["output_mask"][1])
    return step.run(*(list(map(found.get, labels)) for labels in (x, weight, weight[:-1])))


def _cross_shape(x: TensorType, other: TensorType, dim: int) -> Shape:
    shapes = f"{list(x.shape)} and {list(other.shape)}"
    require(x.ndim == other.ndim, f"{shapes} must have the same number of dimensions")
    dim = existing_dim(dim, x.ndim)
    require(x.shape[dim] == other.shape[dim] == 3, f"dimension {dim} of {shapes} must have size 3")
    return broadcast_shapes(x.shape, other.shape)


@op(shape=_cross_shape, promote=same_dtype, accepts=NUMERIC, forms=FUNCTION, padding=beside_dim)
def linalg_cross(xp: Namespace, x: Array, other: Array, dim: int = -1) -> Array:
    """The cross products of the 3-vectors that lie along `dim`."""
    return xp.cross(x, other, axis=dim)


linalg_cross.gradient("x")(lambda grad, other, dim: linalg_cross(conjugate(other), grad, dim))
linalg_cross.gradient("other")(lambda grad, x, dim: linalg_cross(grad, conjugate(x), dim))

"""Joining tensors."""

from __future__ import annotations

from collections.abc import Sequence

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir import intervals
from lazytensor.ir.promotion import selection
from lazytensor.ir.shapes import wrap_dim
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import Array, Namespace, Trait, Value, op

# For historical reasons `cat` skips a tensor of this shape, whatever the shapes of the others.
_SKIPPED = (0,)


def _cat_shape(tensors: Sequence[TensorType], dim: int) -> Shape:
    shapes = [each.shape for each in tensors]
    require(all(shapes), "a zero-dimensional tensor cannot be concatenated; use stack")
    first = next((shape for shape in shapes if shape != _SKIPPED), None)
    if first is None:
        return _SKIPPED
    dim = wrap_dim(dim, len(first))
    before, after = first[:dim], first[dim + 1 :]
    for position, shape in enumerate(shapes):
        fits = len(shape) == len(first) and (shape[:dim], shape[dim + 1 :]) == (before, after)
        require(
            fits or shape == _SKIPPED,
            f"sizes of tensors must match except in dimension {dim}, "
            f"but got {list(first)} and, for tensor number {position}, {list(shape)}",
        )
    return (*before, sum(shape[dim] for shape in shapes if shape != _SKIPPED), *after)


@op(
    shape=_cat_shape,
    promote=selection,
    traits=Trait.FUSES | Trait.MOVES_ELEMENTS | Trait.JOINS,
    accepts=dtypes.STORABLE,
)
def cat(xp: Namespace, tensors: list[Array], dim: int = 0) -> Array:
    kept = [each for each in tensors if each.shape != _SKIPPED]
    return xp.concatenate(kept, dim) if kept else tensors[0]


cat.interval(intervals.among_tensors)


@cat.gradient
def _(grad: Value, tensors_type: Value, dim: int) -> Value:
    shapes = [each.shape for each in tensors_type]
    sizes = [0 if shape == _SKIPPED else shape[dim] for shape in shapes]
    parts = grad.split(sizes, dim if any(shape != _SKIPPED for shape in shapes) else 0)
    return [part.reshape(0) if shape == _SKIPPED else part for part, shape in zip(parts, shapes)]


def _stack_shape(tensors: Sequence[TensorType], dim: int) -> Shape:
    first = tensors[0].shape
    dim = wrap_dim(dim, len(first) + 1)
    for position, each in enumerate(tensors):
        require(
            each.shape == first,
            f"expects each tensor to be equal size, but got {list(first)} at entry 0 "
            f"and {list(each.shape)} at entry {position}",
        )
    return (*first[:dim], len(tensors), *first[dim:])


@op(shape=_stack_shape, promote=selection, traits=Trait.FUSES, accepts=dtypes.STORABLE)
def stack(xp: Namespace, tensors: list[Array], dim: int = 0) -> Array:
    return xp.stack(tensors, dim)


stack.interval(intervals.among_tensors)
stack.gradient(lambda grad, dim: grad.unbind(dim))

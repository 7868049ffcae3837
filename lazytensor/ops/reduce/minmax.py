"""The largest and the smallest elements, and where they are. A NaN wins over any number."""

from __future__ import annotations

import math
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir import intervals
from lazytensor.ir.op import Array, Index, Namespace, Trait, Uncast
from lazytensor.ir.promotion import arithmetic
from lazytensor.ir.shapes import wrap_dim
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import PUBLIC, Definition, Rewrite, Value, documented, op
from lazytensor.ops.padding_rules import extreme, repeating_last
from lazytensor.ops.reduce import sums
from lazytensor.ops.reduce.sums import Dims, reduced_axes, reduced_shape, sum_, with_kept_dims
from lazytensor.ops.requirements import ORDERED, require_supported
from lazytensor.runtime.plan.bounded.values import padded_shape, plain

VALUES_AND_INDICES = ("values", "indices")


def chosen_shape(x: Any, dim: Dims = None, keepdim: bool = False) -> Shape:
    """The shape rule of a reduction that has no identity, and so needs something to choose from."""
    shape = reduced_shape(x, dim, keepdim)
    if dim is None or dim == ():
        require(all(x.shape), f"expected a reduction dim for the empty input {list(x.shape)}")
    for axis in reduced_axes(len(x.shape), dim):
        require(x.shape[axis], f"expected reduction dim {axis} to have non-zero size", IndexError)
    return shape


def positions_along(xp: Namespace, shape: Shape, axis: int) -> Array:
    """0, 1, 2, ... along `axis`, shaped to broadcast against `shape`."""
    sizes = [size if each == axis else 1 for each, size in enumerate(shape)]
    return xp.reshape(xp.arange(shape[axis], dtype=xp.int64), sizes)


@op(shape=lambda grad, indices, dim, size: size, aten=False, autodiff=True)
def selection_backward(xp: Namespace, grad: Uncast, indices: Index, dim: int, size: Shape) -> Array:
    """Add each element of `grad` at the place along `dim` that it was selected from."""
    if not size:
        return grad
    axis = wrap_dim(dim, len(size))
    if grad.ndim < len(size):
        grad, indices = xp.expand_dims(grad, axis), xp.expand_dims(indices, axis)
    if grad.shape[axis] == 1:
        # This fuses with its neighbours; a scatter does not.
        return xp.where(indices == positions_along(xp, size, axis), grad, xp.zeros((), grad.dtype))
    places: Array = 0
    for each, length in enumerate(size):
        places = places * length + (indices if each == axis else positions_along(xp, size, each))
    terms = xp.ravel(xp.widen(grad))
    sums = xp.scatter_at(xp.zeros(math.prod(size), terms.dtype), (xp.ravel(places),), terms, "sum")
    return xp.cast(xp.reshape(sums, size), grad.dtype)


@selection_backward.padding
def _(step: Rewrite) -> Any:
    size = step["size"]
    axis, rank = wrap_dim(step["dim"], len(size)), step["grad"].ndim
    labels = [a for a in range(len(size)) if a != axis or rank == len(size)]
    found = step.align({"grad": labels, "indices": labels})
    step.fill("grad", "indices")
    dims = [plain(step.wanted(a)) if a == axis else found.get(a) for a in range(len(size))]
    step.args["size"] = padded_shape(dims, size)
    return step.run(dims)


def to_selected(grad: Value, outs: Value, x_type: Value, dim: int) -> Value:
    """The gradient rule of an op that returns values and their indices."""
    return selection_backward(grad, outs[1], dim, x_type.shape)


def among_equals(grad: Value, out: Value, x: Value) -> Value:
    """The gradient rule of an op that returns one element of all: ties share it evenly."""
    chosen = (x == out) | (x.isnan() & out.isnan())
    return (grad / sum_(chosen)).where(chosen, 0)


def _among_ties(grad: Value, out: Value, x: Value, dim: Dims) -> Value:
    chosen = x == with_kept_dims(out, x, dim)
    return with_kept_dims(grad, x, dim) / sum_(chosen, dim, True) * chosen


def _extreme(name: str) -> tuple[Definition, ...]:
    """The four ops that go with "max", or with "min"."""

    def padding(step: Rewrite, finds: bool = False) -> Any:
        return sums.padded_reduction(step, extreme(step["x"].type.dtype, name == "min"), finds)

    options: dict[str, Any] = {"promote": arithmetic, "accepts": dtypes.REAL, "padding": padding}

    @op(name=name, shape=chosen_shape, **options)
    def of_all(xp: Namespace, x: Array) -> Array:
        return getattr(xp, name)(x)

    @op(name=f"a{name}", shape=chosen_shape, forms=PUBLIC, traits=Trait.EXACT_OUT, **options)
    @documented(f"The {name}imum over `dim`, or of all elements. Ties share the gradient.")
    def over_dims(xp: Namespace, x: Array, dim: Dims = (), keepdim: bool = False) -> Array:
        return getattr(xp, name)(x, reduced_axes(x.ndim, dim), keepdims=keepdim)

    @op(name=f"arg{name}", forms=PUBLIC, differentiable=False, traits=Trait.RELAYS_SIZES)
    @documented(f"The index of the first {name}imum along `dim`, or in the flattened tensor.")
    def position(xp: Namespace, x: Array, dim: int | None = None, keepdim: bool = False) -> Array:
        require_supported(dtypes.of(x), ORDERED)
        require(x.size or dim is not None, "expected a reduction dim for empty input", IndexError)
        shape = chosen_shape(x, dim, keepdim)
        axis = None if dim is None else wrap_dim(dim, x.ndim)
        return xp.reshape(getattr(xp, f"arg{name}")(xp.atleast_1d(xp.widen(x)), axis), shape)

    @op(
        name=f"{name}.dim",
        results=VALUES_AND_INDICES,
        promote=arithmetic,
        traits=Trait.RELAYS_SIZES,
    )
    def with_indices(xp: Namespace, x: Array, dim: int, keepdim: bool = False) -> Any:
        require_supported(dtypes.of(x), dtypes.REAL)
        indices = position.kernel(xp, xp.cast(x, xp.uint8) if x.dtype == bool else x, dim, keepdim)
        return over_dims.kernel(xp, x, dim, keepdim), indices

    of_all.gradient(among_equals)
    over_dims.gradient(_among_ties)
    with_indices.gradient(to_selected)
    of_all.interval(intervals.among_input)
    over_dims.interval(intervals.among_input)
    position.interval(intervals.positions)
    with_indices.interval(intervals.values_and_positions)
    position.padding(lambda step: padding(step, finds=True))
    with_indices.padding(lambda step: padding(step, finds=True))
    return of_all, over_dims, position, with_indices


max_all, amax, argmax, max_dim = _extreme("max")
min_all, amin, argmin, min_dim = _extreme("min")


@op(
    promote=arithmetic,
    accepts=dtypes.REAL,
    results=("min", "max"),
    forms=PUBLIC,
    traits=Trait.EXACT_OUT,
)
def aminmax(xp: Namespace, x: Array, dim: int | None = None, keepdim: bool = False) -> Any:
    """The minimum and the maximum along `dim`, or of all elements."""
    chosen_shape(x, dim, keepdim)
    return amin.kernel(xp, x, dim, keepdim), amax.kernel(xp, x, dim, keepdim)


@aminmax.padding
def _(step: Rewrite) -> Any:
    x, axes = step["x"], reduced_axes(step["x"].ndim, step["dim"])
    step.args["x"] = repeating_last(step, step.compact(x, axes), axes)
    kept = (axis for axis in range(x.ndim) if step["keepdim"] or axis not in axes)
    dims = [None if axis in axes else x.dims[axis] for axis in kept]
    return step.run(dims, dims)


@aminmax.gradient
def _(grads: Value, outs: Value, x: Value, dim: int | None) -> Value:
    terms = [_among_ties(grad, out, x, dim) for grad, out in zip(grads, outs) if grad is not None]
    return sum(terms[1:], terms[0]) if terms else None

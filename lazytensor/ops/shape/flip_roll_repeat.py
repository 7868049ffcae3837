"""Flipping, rolling, repeating, masking and padding: every position is known from the shapes."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir import intervals
from lazytensor.ir.padding import own_op
from lazytensor.ir.shapes import check_sizes, wrap_dim, wrap_dims
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.basics import check_fits
from lazytensor.ops.definition import FUNCTION, MUTABLE, Array, Namespace, Number, Trait, Value, op
from lazytensor.ops.nn.padding import pairs
from lazytensor.ops.padding_rules import broadcast_axes
from lazytensor.ops.shape.strided import (
    expanded,
    full_like_result,
    padded_slice,
    reshape,
    write_padded,
)
from lazytensor.runtime.plan.bounded.rewrite import Rewrite
from lazytensor.runtime.plan.bounded.values import Factor, Size, bound_of, plain


def existing_dim(dim: int, rank: int) -> int:
    """`wrap_dim` for the ops that refuse a 0-d tensor."""
    require(rank, f"dimension {dim} was given, but the tensor has none", IndexError)
    return wrap_dim(dim, rank)


@op(traits=Trait.FUSES | Trait.KEEPS_STRIDES | Trait.RELAYS_SIZES, accepts=dtypes.STORABLE)
def flip(xp: Namespace, x: Array, dims: Shape) -> Array:
    axes = wrap_dims(dims, x.ndim)
    return xp.flip(x, axes) if x.ndim else x


flip.interval(intervals.among_input)
flip.gradient(lambda grad, dims: flip(grad, dims))


@flip.padding
def _(step: Rewrite) -> Any:
    x, fixed = step["x"], []
    for axis in (each % x.ndim for each in step["dims"]):
        if dim := x.dims[axis]:
            x = padded_slice(step, x, axis, x.shape[axis], plain(dim), Size(x.shape[axis] - 1), -1)
        else:
            fixed.append(axis)
    step.args |= {"x": x, "dims": tuple(fixed)}
    return step.run(x.dims)


@op()
def roll(xp: Namespace, x: Array, shifts: list[Number], dims: Shape = ()) -> Array:
    require(
        len(shifts) == max(len(dims), 1),
        f"expected one shift for each of the dimensions {list(dims)}, but got {len(shifts)}",
    )
    if not x.size:
        return x
    if not dims:
        return xp.reshape(roll.kernel(xp, xp.reshape(x, -1), shifts, (0,)), x.shape)
    for shift, dim in zip(shifts, dims):
        axis = existing_dim(dim, x.ndim)
        # A gather: XLA never finishes fusing a long chain of `xp.roll`, which joins two slices.
        sources = (xp.arange(x.shape[axis], dtype=xp.int64) - shift) % xp.true_shape(x.shape)[axis]
        x = xp.gather_at(x, tuple(sources if i == axis else slice(None) for i in range(x.ndim)))
    return x


roll.interval(intervals.among_input)
roll.gradient(lambda grad, shifts, dims: roll(grad, [-shift for shift in shifts], dims))


@roll.padding
def _(step: Rewrite) -> Any:
    step.need(step["dims"] or step["x"].ndim == 1, "it rolls the flattened tensor")
    step.args["x"] = x = step.compact(step["x"])
    return step.run(x.dims, within=x.dims)


def _padded(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def _repeated_shape(x: TensorType, repeats: Shape) -> Shape:
    require(len(repeats) >= x.ndim, f"{list(repeats)} has too few counts for {list(x.shape)}")
    sizes = _padded(x.shape, len(check_sizes(repeats)))
    return tuple(count * size for count, size in zip(repeats, sizes))


@op(shape=_repeated_shape, accepts=dtypes.STORABLE)
def repeat(xp: Namespace, x: Array, repeats: Shape) -> Array:
    return xp.tile(x, repeats)


repeat.interval(intervals.among_input)


@repeat.gradient
def _(grad: Value, x_type: Value, repeats: Shape) -> Value:
    sizes = _padded(x_type.shape, len(repeats))
    tiles = grad.reshape([n for pair in zip(repeats, sizes) for n in pair])
    return tiles.sum(list(range(0, tiles.ndim, 2))).reshape(x_type.shape)


def _cycled(xp: Namespace, x: Array, axis: int, size: int, true: Number) -> Array:
    return xp.take(x, xp.arange(size) % true, axis, mode="clip")


_tiled = own_op(_cycled)


@repeat.padding
def _(step: Rewrite) -> Any:
    x, (wanted, _) = step["x"], step.wanted_shape()
    if not any(wanted[a] and step["repeats"][a] > 1 for a in broadcast_axes(len(wanted))):
        labels = [a if step["repeats"][a] == 1 else None for a in broadcast_axes(len(wanted))]
        return step.run(step.align_alike(labels, "x"))
    sizes = (1,) * (len(wanted) - x.ndim) + x.shape
    if all(1 in pair for pair in zip(sizes, step["repeats"])):
        return expanded(step, x, wanted, step.instruction.type.shape)
    dims = (None,) * (len(sizes) - x.ndim) + x.dims
    x = step.emit(reshape, x, _padded(x.type.shape, len(sizes)), dims=dims)
    for axis, (dim, size, count) in enumerate(zip(map(plain, wanted), sizes, step["repeats"])):
        if count != 1:
            dims = *x.dims[:axis], dim, *x.dims[axis + 1 :]
            bound = bound_of(dim) if dim else size * count
            x = step.emit(_tiled, step.compact(x, [axis]), axis, bound, Size(size), dims=dims)
    return x


def diagonal_numbers(xp: Namespace, rows: int, columns: int) -> Array:
    """For each element of a matrix, the offset of the diagonal that it lies on."""
    return xp.arange(columns, dtype=xp.int32) - xp.arange(rows, dtype=xp.int32)[:, None]


def _matrix_shape(x: TensorType, diagonal: TensorType) -> Shape:
    require(x.ndim >= 2, f"the input must have at least 2 dimensions, but has {x.ndim}")
    whole = not diagonal.dtype.is_inexact
    require(whole, f"diagonal must be an int, not a {diagonal.dtype.name}", TypeError)
    return x.shape


@op(shape=_matrix_shape, forms=MUTABLE, traits=Trait.EXACT_OUT)
def tril(xp: Namespace, x: Array, diagonal: Number = 0) -> Array:
    """Each matrix with zeros above the given `diagonal`."""
    return xp.where(diagonal_numbers(xp, *x.shape[-2:]) <= diagonal, x, xp.zeros((), x.dtype))


@op(shape=_matrix_shape, forms=MUTABLE, traits=Trait.EXACT_OUT)
def triu(xp: Namespace, x: Array, diagonal: Number = 0) -> Array:
    """Each matrix with zeros below the given `diagonal`."""
    return xp.where(diagonal_numbers(xp, *x.shape[-2:]) >= diagonal, x, xp.zeros((), x.dtype))


tril.gradient(lambda grad, diagonal: tril(grad, diagonal))
triu.gradient(lambda grad, diagonal: triu(grad, diagonal))


@tril.padding
@triu.padding
def _(step: Rewrite) -> Any:
    step.args["x"] = x = step.compact(step["x"], (-2, -1))
    return step.run(x.dims)


def _margins(pad: Shape, rank: int) -> list[tuple[int, int]]:
    """(before, after) for each dimension; `pad` lists them from the last one backwards."""
    return [(0, 0)] * (rank - len(pad) // 2) + pairs(pad)


def _pad_shape(x: TensorType, pad: Shape, value: Any) -> Shape:
    require(all(isinstance(n, int) for n in pad), f"pad must be ints, not {list(pad)}", TypeError)
    require(
        len(pad) % 2 == 0 and len(pad) <= 2 * x.ndim,
        f"pad {list(pad)} must hold pairs, for at most the {x.ndim} dimensions of the input",
    )
    margins = _margins(pad, x.ndim)
    for size, (before, after) in zip(x.shape, margins):
        kept = size + min(before, 0) + min(after, 0)
        require(kept >= 0, f"pad {list(pad)} cuts off more than {list(x.shape)} holds")
    return tuple(size + sum(margin) for size, margin in zip(x.shape, margins))


@op(shape=_pad_shape, forms=FUNCTION, accepts=dtypes.STORABLE)
def constant_pad_nd(xp: Namespace, x: Array, pad: Shape, value: Number = 0) -> Array:
    """Pad with `value`, by (before, after) pairs from the last dimension; negative ones crop."""
    if not pad:
        return x
    margins = _margins(pad, x.ndim)
    kept = tuple(slice(max(-a, 0), size + min(b, 0)) for size, (a, b) in zip(x.shape, margins))
    widths = [(max(before, 0), max(after, 0)) for before, after in margins]
    return xp.pad(x[kept], widths, constant_values=xp.cast(value, x.dtype))


constant_pad_nd.interval(lambda x, value: x | value)
constant_pad_nd.validate(lambda x, value: check_fits(value, x.dtype))
constant_pad_nd.gradient(lambda grad, pad: constant_pad_nd(grad, [-amount for amount in pad]))


@constant_pad_nd.padding
def _(step: Rewrite) -> Any:
    """Crop by the negative amounts, then write what is left into a tensor full of `value`."""
    x, pad = step["x"], step["pad"]
    margins = {x.ndim - 1 - i: pad[2 * i : 2 * i + 2] for i in range(len(pad) // 2)}
    for axis, (before, after) in margins.items():
        size = x.shape[axis] + min(before, 0) + min(after, 0)
        step.need(size > 0, "it keeps nothing of its operand")
        if size < x.shape[axis]:
            is_final = max(before, after) <= 0 or size < 2
            dim = plain(step.wanted(axis)) if is_final else (Factor(size, x.type.shape[axis]),)
            x = padded_slice(step, x, axis, size, dim if size > 1 else None, Size(max(-before, 0)))
    grown = {axis: max(pair[0], 0) for axis, pair in margins.items() if max(pair) > 0}
    if not grown:
        return x
    starts = [Size(grown[axis]) if axis in grown else None for axis in range(x.ndim)]
    result = full_like_result(step, x, step["value"], list(grown))
    return write_padded(step, result, x, starts, (1,) * x.ndim)

"""The ops that `views` reads and writes a storage with. Autograd sees the views, not these."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir import intervals
from lazytensor.ir.shapes import same_shape
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import Array, Namespace, Number, Trait, op

_op = partial(op, aten=False, accepts=dtypes.STORABLE)
_VIEW = Trait.FUSES | Trait.VIEWS


def _as_asked(x: TensorType, shape: Shape, *others: Any) -> Shape:
    return shape


@_op(shape=_as_asked, traits=_VIEW)
def reshape(xp: Namespace, x: Array, shape: Shape) -> Array:
    return xp.reshape(x, shape)


@_op(shape=lambda x, dims: tuple(x.shape[dim] for dim in dims), traits=_VIEW)
def permute(xp: Namespace, x: Array, dims: Shape) -> Array:
    return xp.transpose(x, dims)


@_op(shape=_as_asked, traits=Trait.BROADCASTS | _VIEW)
def expand(xp: Namespace, x: Array, shape: Shape) -> Array:
    return xp.broadcast_to(x, shape)


@_op(name="slice", shape=_as_asked, traits=_VIEW)
def read_window(
    xp: Namespace, x: Array, shape: Shape, starts: list[Number | None], sizes: Shape, steps: Shape
) -> Array:
    """Starts are runtime inputs, so a moving slice compiles once. None stands for 0."""
    return xp.reshape(xp.read_window(x, _corner(starts), sizes, steps), shape)


@_op(name="slice_update", shape=same_shape, traits=Trait.FUSES)
def write_window(
    xp: Namespace, x: Array, update: Array, starts: list[Number | None], sizes: Shape, steps: Shape
) -> Array:
    return xp.write_window(x, xp.reshape(update, sizes), _corner(starts), steps)


def _corner(starts: list[Array | None]) -> list[Array | int]:
    return [0 if start is None else start for start in starts]


@_op(shape=_as_asked)
def strided_gather(xp: Namespace, x: Array, shape: Shape, strides: Shape, offset: Number) -> Array:
    return xp.reshape(x, -1)[_positions(xp, shape, strides, offset)]


@_op(shape=same_shape)
def strided_scatter(
    xp: Namespace, x: Array, update: Array, strides: Shape, offset: Number, accumulate: bool = False
) -> Array:
    positions = _positions(xp, update.shape, strides, offset)
    flat = xp.scatter_at(xp.reshape(x, -1), (positions,), update, "sum" if accumulate else "set")
    return xp.reshape(flat, x.shape)


for _reading in reshape, permute, expand, read_window, strided_gather:
    _reading.interval(intervals.among_input)
write_window.interval(lambda x, update: x | update)
strided_scatter.interval(lambda x, update, accumulate: None if accumulate else x | update)


@strided_scatter.gradient("update")
def _(grad: Any, update_type: TensorType, strides: Shape, offset: int) -> Any:
    return grad.contiguous().clone().as_strided(update_type.shape, strides, offset)


def _positions(xp: Namespace, shape: Shape, strides: Shape, offset: Array) -> Array:
    positions = offset
    for size, stride in zip(shape, strides):
        positions = positions[..., None] + xp.arange(size, dtype=xp.int64) * stride
    return positions


@_op(shape=lambda x, dtype: (x.nbytes // dtype.itemsize,))
def bitcast(xp: Namespace, x: Array, dtype: DType) -> Array:
    """The bytes of `x` as a flat array of `dtype`; bytes left over at the end are dropped."""
    source, flat = dtypes.of(x), xp.reshape(x, -1)
    if source.is_complex:
        flat = xp.reshape(xp.stack([xp.real(flat), xp.imag(flat)], -1), -1)
    elif source is dtypes.bool_:
        flat = xp.cast(flat, dtypes.uint8)
    count = math.prod(x.shape) * source.itemsize // dtype.itemsize
    flat = flat[: count * dtype.itemsize // flat.dtype.itemsize]
    if dtype.is_complex:
        parts = xp.reinterpret(flat, dtype.to_real().numpy)
        return xp.make_complex(parts[0::2], parts[1::2])
    return xp.cast(xp.reinterpret(flat, xp.uint8 if dtype is dtypes.bool_ else dtype.numpy), dtype)


@_op(shape=lambda x, count: (count,))
def resize(xp: Namespace, x: Array, count: int) -> Array:
    """`x` flattened, then cut or padded with zeros to `count` elements."""
    flat = xp.reshape(x, -1)[:count]
    return xp.concatenate([flat, xp.zeros(count - flat.size, x.dtype)])

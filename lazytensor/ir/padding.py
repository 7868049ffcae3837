"""Values whose dimensions are padded to a bound, and the ops that keep the padding apart.

True sizes reach these ops as runtime numbers, so one Program serves every size within the bounds.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.op import Array, Namespace, Number, Op, Static, Trait, Uncast
from lazytensor.ir.shapes import same_shape
from lazytensor.ir.types import Shape, TensorType


@dataclass(slots=True, eq=False)
class Padded:
    """The buffer of a node of `shape`. The rest of `array`, at each dimension's end, is zeros."""

    array: Any
    shape: Shape
    # How many events the process had logged when a graph last made or read it.
    used_at: int

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(np.asarray(self.array)[corner(self.shape)], dtype, copy=copy)


def stored(buffer: Any) -> Any:
    """The array in a node's buffer, with any padding."""
    return buffer.array if type(buffer) is Padded else buffer


def corner(shape: Shape) -> tuple[slice, ...]:
    return tuple(map(slice, shape))


def padded_on_host(array: Any, shape: Shape) -> np.ndarray:
    """A new array of `shape`."""
    array = np.asarray(array)
    result = np.zeros(shape, array.dtype)
    result[corner(array.shape)] = array
    return result


def own_op(kernel: Callable[..., Any], **options: Any) -> Op:
    """One that only padding rules emit."""
    name = f"padding.{kernel.__name__.lstrip('_')}"
    return Op(kernel, name=name, accepts=dtypes.STORABLE, **options)


def _with_size(x: TensorType, axis: int, size: int, *others: Any) -> Shape:
    return (*x.shape[:axis], size, *x.shape[axis + 1 :])


def _along(xp: Namespace, vector: Array, axis: int, rank: int) -> Array:
    return xp.reshape(vector, (-1,) + (1,) * (rank - axis - 1))


def _digits(positions: Array, sizes: Sequence[Any]) -> list[Array]:
    """A dimension that a reshape has merged has a factor for each of its parts."""
    found = []
    for size in reversed(sizes[1:]):
        found.append(positions % size)
        positions = positions // size
    return [positions, *reversed(found)]


def _position(digits: Sequence[Array], sizes: Sequence[Any]) -> Array:
    position = digits[0]
    for digit, size in zip(digits[1:], sizes[1:]):
        position = position * size + digit
    return position


def _narrow(xp: Namespace, numbers: Sequence[Array]) -> list[Array]:
    return [xp.cast(each, dtypes.int32) for each in numbers]


def _masked(
    xp: Namespace, x: Array, axis: int, true: list[Number], bounds: Shape, fill: Number
) -> Array:
    digits = _digits(xp.arange(x.shape[axis], dtype=xp.int32), bounds)
    is_real = xp.all(xp.stack([a < b for a, b in zip(digits, _narrow(xp, true))]), 0)
    return xp.where(_along(xp, is_real, axis, x.ndim), x, xp.cast(fill, x.dtype))


def _resized(xp: Namespace, x: Array, axis: int, size: int) -> Array:
    kept = x[(slice(None),) * axis + (slice(size),)]
    margins = [(0, size - n if dim == axis else 0) for dim, n in enumerate(kept.shape)]
    return xp.pad(kept, margins)


def _rearranged(
    xp: Namespace,
    x: Array,
    axis: int,
    size: int,
    old: list[Number],
    old_bounds: Shape,
    new: list[Number],
    new_bounds: Shape,
) -> Array:
    """The same true elements, with the padding between them where other factors put it."""
    true = _position(_digits(xp.arange(size, dtype=xp.int32), new_bounds), _narrow(xp, new))
    return xp.take(x, _position(_digits(true, _narrow(xp, old)), old_bounds), axis, mode="clip")


def _window(
    xp: Namespace, x: Array, axis: int, size: int, start: Number, step: Number, true: Number
) -> Array:
    """Its padding repeats its last true element."""
    start, step, true = _narrow(xp, (start, step, true))
    steps = xp.minimum(xp.arange(size, dtype=xp.int32), true - 1)
    return xp.take(x, start + steps * step, axis, mode="clip")


def _appended(
    xp: Namespace, x: Array, other: Array, axis: int, start: Number, is_padded: bool
) -> Array:
    # XLA moves a write back if it passes the end, as the padding of `other` may.
    size = x.shape[axis]
    room = _resized(xp, x, axis, size + other.shape[axis]) if is_padded else x
    starts = [start if dim == axis else 0 for dim in range(x.ndim)]
    written = xp.overwrite_window(room, other, starts)
    return _resized(xp, written, axis, size) if is_padded else written


def _written(
    xp: Namespace,
    x: Array,
    update: Array,
    starts: list[Number],
    true: list[Number],
    steps: list[Number],
) -> Array:
    """`x` with the true elements of `update` in a window. None in `starts` is a whole axis."""
    is_inside: Array = True
    for axis, (start, count, step) in enumerate(zip(starts, true, steps)):
        if start is not None:
            start, count, step = _narrow(xp, (start, count, step))
            offsets = xp.arange(x.shape[axis], dtype=xp.int32) - start
            hits = (offsets >= 0) & (offsets < count * step) & (offsets % step == 0)
            is_inside = is_inside & _along(xp, hits, axis, x.ndim)
            update = xp.take(update, offsets // step, axis, mode="clip")
    return xp.where(is_inside, update, x)


def _start(xp: Namespace, index: Number, size: Number) -> Array:
    """As a slice reads it: from the end if it is negative."""
    return xp.clip(xp.where(index < 0, index + size, index), 0, size)


def _positions(
    xp: Namespace, indices: list[Uncast], sizes: list[Number], wraps: bool, is_index_error: bool
) -> list[Array]:
    """Checked against the true sizes, and counted from the front."""
    error_type, found = IndexError if is_index_error else RuntimeError, []
    for index, size in zip(indices, sizes):
        ok = (index >= (-size if wraps else 0)) & (index < size)
        xp.check(ok, error_type, "index {} is out of bounds", index)
        found.append(xp.cast(xp.where(index < 0, index + size, index), index.dtype))
    return found


def _picks(xp: Namespace, mask: Uncast, size: Number, exactly: bool) -> list[Array]:
    """`mask`, once it is known to pick as many elements as there are values, or no more."""
    count = xp.sum(mask != 0, dtype=xp.int64)
    message = "shape mismatch: the values do not fit the {} elements that the mask picks"
    xp.check(count == size if exactly else count <= size, RuntimeError, message, count)
    return [mask]


def _reflattened(xp: Namespace, positions: Array, old: list[Number], new: list[Number]) -> Array:
    """Flat positions in an array of the `old` sizes, as those in one of the `new`."""
    return _position(_digits(positions, old), new)


def _within(
    xp: Namespace,
    operands: list[Uncast],
    numbers: list[Number],
    instruction: Instruction,
    true: list[Number],
    bounds: Static,
) -> Any:
    """For a kernel that counts elements or draws for each: see `BaseNamespace.true_shape`."""
    outer, xp.extent = xp.extent, (bounds, true)
    try:
        return instruction.run(xp, operands, numbers)
    finally:
        xp.extent = outer


def _nothing(xp: Namespace, shape: Shape, dtype: DType) -> Array:
    return xp.zeros(shape, dtype.numpy)


def _same(xp: Namespace, x: Array) -> Array:
    return x


masked = own_op(_masked, shape=same_shape, traits=Trait.FUSES)
resized = own_op(_resized, shape=_with_size, traits=Trait.FUSES)
rearranged, window = own_op(_rearranged, shape=_with_size), own_op(_window, shape=_with_size)
appended, written = own_op(_appended, shape=same_shape), own_op(_written, shape=same_shape)
start, positions, picks, within = (
    own_op(_start),
    own_op(_positions),
    own_op(_picks),
    own_op(_within),
)
reflattened = own_op(_reflattened, shape=same_shape, traits=Trait.FUSES)
nothing = own_op(_nothing, shape=lambda shape, dtype: shape)
same = own_op(_same, shape=same_shape, traits=Trait.FUSES)

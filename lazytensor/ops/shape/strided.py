"""The ops that `views` reads and writes a storage with. Autograd sees the views, not these."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir import intervals, padding
from lazytensor.ir.shapes import same_shape
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops import basics
from lazytensor.ops.definition import (
    Array,
    Index,
    Namespace,
    Number,
    PaddedValue,
    Rewrite,
    Trait,
    op,
)
from lazytensor.ops.padding_rules import broadcast_axes, repeating_last
from lazytensor.runtime.plan.bounded.values import (
    Dim,
    Factor,
    Size,
    bound_of,
    constant,
    padded_shape,
    plain,
)

_op = partial(op, aten=False, accepts=dtypes.STORABLE)
_VIEW = Trait.FUSES | Trait.VIEWS


def _as_asked(x: TensorType, shape: Shape, *others: Any) -> Shape:
    return shape


@_op(shape=_as_asked, traits=_VIEW)
def reshape(xp: Namespace, x: Array, shape: Shape) -> Array:
    return xp.reshape(x, shape)


def _groups(old: Shape, new: Shape) -> Iterator[tuple[list[int], list[int]]]:
    """The shortest runs of axes with equal products. Axes of size 1 belong to none."""
    sources, targets = ([a for a, size in enumerate(x) if size != 1] for x in (old, new))
    while sources:
        run, parts = [sources.pop(0)], [targets.pop(0)]
        while surplus := math.prod(old[a] for a in run) - math.prod(new[a] for a in parts):
            parts.append(targets.pop(0)) if surplus > 0 else run.append(sources.pop(0))
        yield run, parts


def merged(dims: Sequence[Dim], sizes: Sequence[int]) -> Dim:
    """Several dimensions as one. A fixed size adds no padding, so it joins the factor before."""
    found: list[Factor] = []
    for dim, size in zip(dims, sizes):
        for each in dim or (Factor(size, size, False),):
            if found and not each.varies:
                true, bound, varies = found.pop()
                each = Factor(true * each.true, bound * each.true, varies)
            found.append(each)
    return tuple(found) if any(each.varies for each in found) else None


def _peeled(whole: Dim, sizes: Sequence[int], position: int) -> Dim:
    """The padding of `sizes[position]`, if `whole` splits into `sizes` with the others fixed."""
    factors = list(whole or ())
    before, after = math.prod(sizes[:position]), math.prod(sizes[position + 1 :])
    if before > 1:
        if factors[0].varies or factors[0].true % before:
            return None
        rest = factors[0].true // before
        factors[:1] = [Factor(rest, rest, False)] * (rest > 1)
    true, bound, _ = factors[-1]
    if true % after or bound % after:
        return None
    return (*factors[:-1], Factor(true // after, bound // after))


def _split(
    step: Rewrite, whole: Dim, sizes: list[int], axes: list[int], wanted: Sequence[Dim] | None
) -> list[Dim]:
    """The padding of the `axes` that `whole` splits into, if possible without moving data."""
    varying = [i for i, a in enumerate(axes) if (wanted[a] if wanted else step.varies(a))]
    for position in (varying or range(len(axes))) if len(varying) < 2 else ():
        if part := _peeled(whole, sizes, position):
            return [part if i == position else None for i in range(len(axes))]
    return [wanted[axis] if wanted else step.wanted(axis) for axis in axes]


def reshaped(
    step: Rewrite, x: PaddedValue, shape: Shape, wanted: Sequence[Dim] | None = None
) -> PaddedValue:
    """Reshape to the true `shape`. Elements move only where a split falls inside a factor."""
    step.need(math.prod(shape), "its result is empty")
    dims: list[Dim] = [None] * len(shape)
    merged_shape, old, new = [], [], []
    for sources, targets in _groups(x.shape, shape):
        whole = merged([x.dims[a] for a in sources], [x.shape[a] for a in sources])
        sizes = [shape[axis] for axis in targets]
        parts = [whole] if len(targets) == 1 else [None] * len(targets)
        if whole and len(targets) > 1:
            parts = _split(step, whole, sizes, targets, wanted)
        for axis, part in zip(targets, parts):
            dims[axis] = part
        merged_shape.append(bound_of(whole) if whole else math.prod(sizes))
        old.append(whole)
        new.append(merged(parts, sizes))
    if old != new:
        x = step.emit(reshape, x, tuple(merged_shape), dims=old, is_clean=x.is_clean)
        for axis, dim in enumerate(new):
            x = step.converted(x, axis, dim)
    return step.emit(reshape, x, padded_shape(dims, shape), dims=dims, is_clean=x.is_clean)


reshape.padding(lambda step: reshaped(step, step["x"], step["shape"]))


@_op(shape=lambda x, dims: tuple(x.shape[dim] for dim in dims), traits=_VIEW)
def permute(xp: Namespace, x: Array, dims: Shape) -> Array:
    return xp.transpose(x, dims)


@permute.padding
def _(step: Rewrite) -> Any:
    return step.run([step["x"].dims[axis] for axis in step["dims"]], is_clean=step["x"].is_clean)


@_op(shape=_as_asked, traits=Trait.BROADCASTS | _VIEW)
def expand(xp: Namespace, x: Array, shape: Shape) -> Array:
    return xp.broadcast_to(x, shape)


def expanded(step: Rewrite, x: PaddedValue, dims: Sequence[Dim], shape: Shape) -> PaddedValue:
    """`x` broadcast to the true `shape`. New dimensions are padded as `dims` says."""
    own = dict(zip(broadcast_axes(x.ndim), zip(x.shape, x.dims)))
    pairs = (own.get(axis, (1, None)) for axis in broadcast_axes(len(shape)))
    found = [new if size == 1 else old for (size, old), new in zip(pairs, dims)]
    return step.emit(expand, x, padded_shape(found, shape), dims=found)


expand.padding(lambda step: expanded(step, step["x"], step.wanted_shape()[0], step["shape"]))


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


def _window_dims(step: Rewrite, x: PaddedValue) -> list[Dim]:
    """The padding of a window: that of `x` on the axes that it spans whole."""
    first = step.instruction.type.ndim
    whole = (start is None for start in step["starts"])
    return [
        x.dims[a] if is_whole else plain(step.wanted(first + a)) for a, is_whole in enumerate(whole)
    ]


def _as_number(stride: int) -> Any:
    """Any but the plainest may follow a size, as that of a diagonal does."""
    return constant(stride) if abs(stride) == 1 else Size(stride)


def padded_slice(
    step: Rewrite, x: PaddedValue, axis: int, size: int, dim: Dim, start: Any, stride: int = 1
) -> PaddedValue:
    """`size` elements along `axis` from `start`, padded as `dim` says."""
    x, bound = step.compact(x, [axis]), bound_of(dim) if dim else size
    dims = *x.dims[:axis], dim, *x.dims[axis + 1 :]
    return step.emit(
        padding.window, x, axis, bound, start, _as_number(stride), Size(size), dims=dims
    )


@read_window.padding
def _(step: Rewrite) -> Any:
    x, starts, steps = step["x"], list(step["starts"]), list(step["steps"])
    dims = _window_dims(step, x)
    x = step.compact(x, [axis for axis, start in enumerate(starts) if start is not None])
    for axis, (dim, size) in enumerate(zip(dims, step["sizes"])):
        if starts[axis] is not None and (dim or (x.dims[axis] and steps[axis] > 1)):
            x = padded_slice(step, x, axis, size, dim, starts[axis], steps[axis])
            starts[axis], steps[axis] = None, 1
    sizes = padded_shape(dims, step["sizes"])
    x = step.emit(
        read_window, x, sizes, starts, sizes, tuple(steps), dims=dims, is_clean=x.is_clean
    )
    return x if x.shape == step["shape"] else reshaped(step, x, step["shape"])


def write_padded(
    step: Rewrite, x: PaddedValue, update: PaddedValue, starts: list[Any], steps: Shape
) -> PaddedValue:
    """Write `update`, which has the rank of `x`. A start of None stands for a whole axis."""
    for axis, start in enumerate(starts):
        if start is None:
            dim = x.dims[axis] or update.dims[axis]
            x, update = step.converted(x, axis, dim), step.converted(update, axis, dim)
        else:
            x, update = step.compact(x, [axis]), step.compact(update, [axis])
    axes = zip(update.dims, x.dims, steps, starts)
    ragged = [start if own or (whole and each > 1) else None for own, whole, each, start in axes]
    if any(ragged):
        # The part of `x` that the window spans, with all of each ragged axis.
        starts = [None if own else start for own, start in zip(ragged, starts)]
        sizes = tuple(a if own else b for own, a, b in zip(ragged, x.type.shape, update.type.shape))
        inner, steps = (
            list(map(_as_number, steps)),
            tuple(1 if own else each for own, each in zip(ragged, steps)),
        )
        part = step.emit(read_window, x, sizes, starts, sizes, steps)
        counts = [own and Size(size) for own, size in zip(ragged, update.shape)]
        update = step.emit(padding.written, part, update, ragged, counts, inner)
    return step.emit(write_window, x, update, starts, update.type.shape, steps)


@write_window.padding
def _(step: Rewrite) -> Any:
    x = step["x"]
    update = reshaped(step, step["update"], step["sizes"], _window_dims(step, x))
    return write_padded(step, x, update, step["starts"], step["steps"])


def full_like_result(step: Rewrite, x: PaddedValue, fill: Any, new: Sequence[int]) -> PaddedValue:
    """The op's result, full of `fill`. It is padded as `x` is, but for the `new` axes."""
    true = step.instruction.type
    dims = [plain(step.wanted(a)) if a in new else dim for a, dim in enumerate(x.dims)]
    return step.emit(basics.full, padded_shape(dims, true.shape), fill, true.dtype, dims=dims)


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


def _grid(
    xp: Namespace, shape: Shape, sizes: list[Number], strides: list[Number], offset: Number
) -> Array:
    """Like `_positions`. Past the true `sizes`, the last positions repeat."""
    positions = offset
    for bound, size, stride in zip(shape, sizes, strides):
        steps = xp.minimum(xp.arange(bound, dtype=xp.int64), size - 1)
        positions = positions[..., None] + steps * stride
    return positions


def _picked(xp: Namespace, x: Array, positions: Index) -> Array:
    return xp.gather_at(x, (positions,))


def _placed(xp: Namespace, x: Array, positions: Index, update: Array, accumulate: bool) -> Array:
    return xp.scatter_at(x, (positions,), update, "sum" if accumulate else "set")


_padded_positions = padding.own_op(_grid)
_padded_gather, _padded_scatter = padding.own_op(_picked), padding.own_op(_placed)


def flattened(step: Rewrite, x: PaddedValue) -> PaddedValue:
    """A vector with the true elements first."""
    return step.compact(reshaped(step, x, (math.prod(x.shape),)))


@strided_gather.padding
@strided_scatter.padding
def _(step: Rewrite) -> Any:
    x, update = step["x"], step.args.get("update")
    update = update and step.compact(update)
    shape = update.shape if update else step["shape"]
    dims = update.dims if update else list(map(plain, step.wanted_shape()[0]))
    numbers = list(map(Size, shape)), list(map(Size, step["strides"])), step["offset"]
    positions = step.emit(_padded_positions, padded_shape(dims, shape), *numbers, dims=dims)
    if not update:
        return step.emit(_padded_gather, flattened(step, x), positions, dims=dims)
    adds = step["accumulate"]
    update = step.filled(update) if adds else repeating_last(step, update, range(update.ndim))
    flat = step.emit(_padded_scatter, flattened(step, x), positions, update, adds)
    return reshaped(step, flat, x.shape)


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


@bitcast.padding
def _(step: Rewrite) -> Any:
    """The innermost factor of the flat padding grows or shrinks, so no element moves."""
    x, old, new = step["x"], step["x"].type.dtype.itemsize, step["dtype"].itemsize
    step.args["x"] = x = reshaped(step, x, (math.prod(x.shape),))
    step.need(x.dims[0], "its operand is fixed")
    *outer, (true, bound, _) = x.dims[0] or ()
    step.need(true * old % new == bound * old % new == 0, "its elements straddle the padding")
    return step.run([(*outer, Factor(true * old // new, bound * old // new))])


@_op(shape=lambda x, count: (count,))
def resize(xp: Namespace, x: Array, count: int) -> Array:
    """`x` flattened, then cut or padded with zeros to `count` elements."""
    flat = xp.reshape(x, -1)[:count]
    return xp.concatenate([flat, xp.zeros(count - flat.size, x.dtype)])

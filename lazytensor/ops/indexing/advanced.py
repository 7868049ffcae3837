"""Advanced indexing: reading and writing through integer tensors and masks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lazytensor import dtypes
from lazytensor.errors import Refusal, refuse, require
from lazytensor.ir import intervals
from lazytensor.ir.promotion import same_dtype_unwidened
from lazytensor.ir.shapes import broadcast_shapes
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops import basics
from lazytensor.ops.definition import (
    MUTABLE,
    Array,
    Count,
    Index,
    Mask,
    Namespace,
    PaddedValue,
    Rewrite,
    Trait,
    Value,
    op,
)
from lazytensor.ops.gradient_terms import zeros_for
from lazytensor.ops.padding_rules import checked_indices, checked_mask, repeating_last
from lazytensor.ops.reduce.sums import count_nonzero
from lazytensor.ops.shape.strided import expanded
from lazytensor.runtime.plan.bounded.values import bound_of, plain
from lazytensor.runtime.record.bind import emit, prepare, record

MASK_DTYPES = (dtypes.bool_, dtypes.uint8)
POSITION_DTYPES = (dtypes.int64, dtypes.int32)


def require_positions(index: Index, name: str) -> None:
    dtype = dtypes.of(index)
    require(dtype in POSITION_DTYPES, f"{name} must be long or int, not {dtype.name}")


def checked_positions(
    xp: Namespace,
    index: Index,
    size: int,
    dim: int,
    error_type: type[Exception] = IndexError,
    wraps: bool = False,
) -> Index:
    """`index` after a check that it lies within `size`. If it `wraps`, -1 is the last position."""
    message = f"is out of bounds for dimension {dim} with size {size}"
    require(size or not index.size, f"every index {message}", error_type)
    ok = (index >= (-size if wraps else 0)) & (index < size)
    xp.check(ok, error_type, f"index {{}} {message}", index)
    return xp.where(index < 0, index + size, index) if wraps else index


def compacted(xp: Namespace, values: Array, mask: Mask, count: int) -> Array:
    """The first `count` elements of `values` where `mask` is true, then zeros."""
    flat = xp.reshape(mask, -1)
    ranks, found = xp.cumsum(flat, dtype=xp.int64) - 1, xp.zeros(count, values.dtype)
    return xp.scatter_at(found, (ranks,), xp.reshape(values, -1), where=flat & (ranks < count))


def true_positions(xp: Namespace, mask: Mask, count: int) -> Index:
    """The flat positions of the first `count` true elements, then zeros."""
    return compacted(xp, xp.arange(mask.size, dtype=xp.int64), mask, count)


def unravel(positions: Index, shape: Shape) -> list[Index]:
    coordinates = []
    for size in reversed(shape[1:]):
        coordinates.append(positions % max(size, 1))
        positions = positions // max(size, 1)
    return [positions, *reversed(coordinates)] if shape else []


def _is_mask(index: Index) -> bool:
    return dtypes.of(index) in MASK_DTYPES


def _by_dimension(shape: Shape, indices: Sequence[Index | None]) -> dict[int, Index]:
    """Each index by the first dimension that it addresses. Masks come back as bool."""
    given = [each for each in indices if each is not None]
    for each in given:
        require(
            dtypes.of(each) in MASK_DTYPES + POSITION_DTYPES,
            f"tensors used as indices must be long, int, byte or bool, not {each.dtype}",
            IndexError,
        )
    found, dim = {}, 0
    for each in indices:
        span = each.ndim if each is not None and _is_mask(each) else 1
        require(dim + span <= len(shape), f"too many indices for shape {list(shape)}", IndexError)
        if each is not None and _is_mask(each):
            require(
                span and each.shape == shape[dim : dim + span],
                f"the shape of the mask {list(each.shape)} does not match the shape of the "
                f"indexed tensor {list(shape)} at dimension {dim}",
                IndexError,
            )
            found[dim] = each if dtypes.of(each) is dtypes.bool_ else each != 0
        elif each is not None:
            found[dim] = each
        dim += span
    return found


class _Selection(NamedTuple):
    key: tuple[Any, ...]
    before: Shape  # The sizes that come before those of the indices in `x[key]`.
    picked: Shape
    after: Shape

    @property
    def shape(self) -> Shape:
        return (*self.before, *self.picked, *self.after)


def _kept_sizes(shape: Sequence[Any], dims: Sequence[int]) -> tuple[Shape, Shape]:
    """The sizes before and after the indexed ones, which go first unless they are neighbours."""
    kept = tuple(size for dim, size in enumerate(shape) if dim not in dims)
    split = min(dims) if dims and max(dims) - min(dims) < len(dims) else 0
    return kept[:split], kept[split:]


def _select(xp: Namespace, shape: Shape, positions: dict[int, Index]) -> _Selection:
    try:
        picked = broadcast_shapes(*(each.shape for each in positions.values()))
    except Refusal:
        shapes = ", ".join(str(list(each.shape)) for each in positions.values())
        refuse(f"indexing tensors of shapes {shapes} could not be broadcast together", IndexError)
    key: list[Any] = [slice(None)] * len(shape)
    for dim, each in positions.items():
        # An index that broadcasts to nothing is never looked at.
        used = xp.broadcast_to(each, picked) if 0 in picked else each
        key[dim] = checked_positions(xp, used, shape[dim], dim, wraps=True)
    before, after = _kept_sizes(shape, list(positions))
    return _Selection(tuple(key), before, picked, after)


def _read(xp: Namespace, x: Array, selection: _Selection) -> Array:
    return xp.gather_at(x, selection.key) if x.size else xp.zeros(selection.shape, x.dtype)


def _has_no_mask(indices: Sequence[TensorType | None]) -> bool:
    return not any(each and each.dtype in MASK_DTYPES for each in indices)


@op(lowers=_has_no_mask, traits=Trait.CPU_INDICES | Trait.RELAYS_SIZES, accepts=dtypes.STORABLE)
def index(xp: Namespace, x: Array, indices: list[Index | None]) -> Array:
    return _read(xp, x, _select(xp, x.shape, _by_dimension(x.shape, indices)))


def first_true_padding(step: Rewrite) -> Any:
    """The rule of an op that lists the first `size` positions where its operand is not zero."""
    name = next(iter(step.args))
    step.args[name] = step.filled(step.compact(step[name]))
    if count := plain(step.wanted(0)):
        step.args["size"] = bound_of(count)
    return step.run(*([count, None][: each.ndim] for each in step.result_types))


@op(aten=False, differentiable=False, padding=first_true_padding)
def mask_positions(xp: Namespace, mask: Mask, size: int) -> list[Index]:
    """For each dimension, the coordinates of the first `size` true elements."""
    if xp.only_types:
        return [xp.empty(size, xp.int64)] * mask.ndim
    return unravel(true_positions(xp, mask != 0, size), mask.shape)


mask_positions.interval(lambda mask_type: tuple(map(intervals.below, mask_type.shape)))


def _through_masks(count: Count, x: Any, indices: list[Any]) -> Any:
    """`index` on nodes. Each mask becomes the positions that it picks."""
    like = [
        each and np.broadcast_to(np.zeros((), each.dtype.numpy), each.shape) for each in indices
    ]
    _by_dimension(x.shape, like)
    positions: list[Any] = []
    for each in indices:
        if each and each.dtype in MASK_DTYPES:
            positions += record(mask_positions, (each, count(record(count_nonzero, (each,)))))
        else:
            positions.append(each)
    instruction, *rest = prepare(index, (x, positions))
    is_in_range = all(each.dtype in MASK_DTYPES for each in filter(None, indices))
    return emit(instruction.verified if is_in_range and instruction.checked else instruction, *rest)


index.interval(intervals.among_input)
index.staged = _through_masks


@index.gradient
def _(grad: Value, x_type: Value, indices: Value) -> Value:
    return index_put(zeros_for(x_type, grad), indices, grad, True)


def _select_for_values(
    xp: Namespace, shape: Shape, found: dict[int, Index], values: Shape
) -> tuple[_Selection, Mask | None]:
    """A selection of static size, and which of its last picked dimension is in use.

    How many elements a mask picks is data. But that count has to broadcast with the other
    indices and with the values, so either they tell it or the size of the mask bounds it.
    """
    masks = {dim: each for dim, each in found.items() if _is_mask(each)}
    positions = {dim: each for dim, each in found.items() if dim not in masks}
    if not masks:
        return _select(xp, shape, positions), None
    dims = [*positions, *(dim + i for dim, mask in masks.items() for i in range(mask.ndim))]
    supplied = _size_before(values, len(_kept_sizes(shape, dims)[1]))
    listed = next((p.shape[-1] for p in positions.values() if p.ndim and p.shape[-1] != 1), 1)
    counts = [xp.sum(mask, dtype=xp.int64) for mask in masks.values()]
    common = xp.asarray(listed, xp.int64)
    for count in counts:
        common = xp.where(common == 1, count, common)
        message = "a mask picks {} elements, which cannot be broadcast with the other indices"
        xp.check((count == 1) | (count == common), IndexError, message, count)
    if supplied != 1:
        message = f"shape mismatch: cannot write {supplied} values to the {{}} that the mask picks"
        xp.check(common == supplied, RuntimeError, message, common)
    sizes = [mask.size for mask in masks.values()]
    room = next((n for n in (listed, supplied) if n != 1), max(sizes) if all(sizes) else 0)
    for (dim, mask), count in zip(masks.items(), counts):
        flat = true_positions(xp, mask, room)
        positions.update(enumerate(unravel(xp.where(count == 1, flat[:1], flat), mask.shape), dim))
    return _select(xp, shape, positions), xp.arange(room) < common


def _size_before(shape: Shape, trailing: int) -> int:
    return shape[-trailing - 1] if len(shape) > trailing else 1


def _fitted(xp: Namespace, values: Array, shape: Shape) -> Array:
    """`values` with the rank of `shape`, to which it must broadcast."""
    padded = (1,) * len(shape) + values.shape
    extra, kept = padded[: values.ndim], padded[values.ndim :]
    require(
        all(size == 1 for size in extra) and all(n in (1, full) for n, full in zip(kept, shape)),
        f"shape mismatch: value tensor of shape {list(values.shape)} cannot be broadcast "
        f"to indexing result of shape {list(shape)}",
    )
    return xp.reshape(values, kept)


def _fill_through_mask(
    xp: Namespace, x: Array, dim: int, mask: Mask, values: Array, accumulate: bool
) -> Array:
    """The common case of a masked write needs no scatter, and fuses with its neighbours."""
    before, after = x.shape[:dim], x.shape[dim + mask.ndim :]
    values = _fitted(xp, values, (*before, 1, *after))
    values = xp.reshape(values, values.shape[:dim] + (1,) * mask.ndim + values.shape[dim + 1 :])
    mask = xp.reshape(mask, mask.shape + (1,) * len(after))
    return xp.where(mask, x + values if accumulate else values, x)


@op(
    promote=same_dtype_unwidened,
    forms=MUTABLE,
    traits=Trait.CPU_INDICES | Trait.KEEPS_STRIDES | Trait.SCATTERS | Trait.RELAYS_SIZES,
    accepts=dtypes.STORABLE,
    autocast="promote",
)
def index_put(
    xp: Namespace, x: Array, indices: list[Index | None], values: Array, accumulate: bool = False
) -> Array:
    """A copy with `values` written at `indices`, or added there if `accumulate` is set."""
    found = _by_dimension(x.shape, indices)
    if accumulate:
        x, values = xp.widen(x), xp.widen(values)
    if len(found) == 1:
        ((dim, only),) = found.items()
        if _is_mask(only) and _size_before(values.shape, x.ndim - dim - only.ndim) == 1:
            return _fill_through_mask(xp, x, dim, only, values, accumulate)
    selection, in_use = _select_for_values(xp, x.shape, found, values.shape)
    values = _fitted(xp, values, selection.shape)
    return xp.scatter_at(x, selection.key, values, "sum" if accumulate else "set", in_use)


index_put.interval(lambda x, values, accumulate: None if accumulate else x | values)


@index_put.gradient("x")
def _(grad: Value, indices: Value, accumulate: bool) -> Value:
    zero = basics.full((), 0, grad.dtype, device=grad.device)
    return grad if accumulate else index_put(grad, indices, zero)


@index_put.gradient("values")
def _(grad: Value, indices: Value, values_type: Value) -> Value:
    return index_put_backward(grad, indices, values_type.shape)


def _labels(step: Rewrite) -> tuple[list[Any], list[Any], dict[int, PaddedValue]]:
    """The labels of the axes of `x` and of `x[indices]`, and the indices by their axes."""
    given = {axis: each for axis, each in enumerate(step["indices"]) if each}
    step.need(given and _has_no_mask([each.type for each in given.values()]), "it has a mask")
    shape = broadcast_shapes(*(each.shape for each in given.values()))
    step.need(all(shape), "its indices are empty")
    own, picked = [("x", axis) for axis in range(step["x"].ndim)], list(range(-len(shape), 0))
    before, after = _kept_sizes(own, list(given))
    return own, [*before, *picked, *after], given


def _put_through_padded_mask(step: Rewrite, first: int) -> Any:
    """`index_put` whose only index is a mask, which starts at the axis `first`."""
    labels, last = list(range(step["x"].ndim)), first + step["indices"][first].ndim
    selection, values = [*labels[:first], "picked", *labels[last:]], step["values"]
    step.need(values.ndim <= len(selection), "its values have too many dimensions")
    spans: dict[str, Any] = {"x": labels, "indices": labels[first:last], "values": selection}
    found = step.align(spans, compact=[*labels[first:last], "picked"])
    if step.instruction.checks:
        size = values.shape[last - len(labels) - 1]
        step["indices"][first] = checked_mask(step, step["indices"][first], size, exactly=True)
    return step.run(list(map(found.get, labels)))


@index.padding
@index_put.padding
def _(step: Rewrite) -> Any:
    given = [each for each in step["indices"] if each]
    if "values" in step.args and len(given) == 1 and given[0].type.dtype in MASK_DTYPES:
        return _put_through_padded_mask(step, step["indices"].index(given[0]))
    if "values" in step.args and not (all(all(x.shape) for x in given) or step.instruction.checked):
        return step["x"]
    own, selection, indices = _labels(step)
    picked = [label for label in selection if type(label) is int]
    labels = {"x": own, "indices": picked, "values": selection}
    found = step.align(labels, compact=[*picked, *(own[axis] for axis in indices)])
    indices = {axis: repeating_last(step, step["indices"][axis], picked) for axis in indices}
    checked = checked_indices(step, step["x"], indices, wraps=True)
    step.args["indices"] = list(map(checked.get, range(len(step["indices"]))))
    if "values" not in step.args:
        return step.run(list(map(found.get, selection)))
    values, places = step["values"], [selection.index(x) - len(selection) for x in picked]
    if step["accumulate"] and any(map(found.get, picked)):
        step.need(values.ndim <= len(selection), "its values have too many dimensions")
        sizes = dict(zip(picked, broadcast_shapes(*(x.shape for x in indices.values()))))
        shape = tuple((sizes | dict(zip(own, step["x"].shape)))[label] for label in selection)
        values = expanded(step, values, list(map(found.get, selection)), shape)
        step.args["values"] = step.filled(values, 0, places)
    else:
        step.args["values"] = repeating_last(step, values, places)
    return step.run(step["x"].dims)


@op(aten=False, traits=Trait.RELAYS_SIZES)
def index_put_backward(
    xp: Namespace, grad_output: Array, indices: list[Index | None], size: Shape
) -> Array:
    """`grad[indices]` summed to `size`. Unlike `index`, it lowers also with masks."""
    found = _by_dimension(grad_output.shape, indices)
    selection, in_use = _select_for_values(xp, grad_output.shape, found, size)
    picked = _read(xp, grad_output, selection)
    if in_use is not None:
        in_use = xp.reshape(in_use, in_use.shape + (1,) * len(selection.after))
        picked = xp.where(in_use, picked, xp.zeros((), picked.dtype))
    picked = xp.reshape(picked, (1,) * (len(size) - picked.ndim) + picked.shape)
    return basics.sum_to_size.kernel(xp, picked, size)


@index_put_backward.gradient
def _(grad: Value, grad_output_type: Value, indices: Value) -> Value:
    return index_put(zeros_for(grad_output_type, grad), indices, grad, True)

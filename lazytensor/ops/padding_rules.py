"""Pieces that the padding rules of many families are made of. It defines no op."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir import padding
from lazytensor.ir.op import Op, PaddingRule
from lazytensor.ir.shapes import wrap_dim, wrap_dims
from lazytensor.ops.definition import PaddedValue, Rewrite
from lazytensor.runtime.plan.bounded.rewrite import FOLLOWS
from lazytensor.runtime.plan.bounded.values import Dim, Factor, Size, bound_of, constant


def broadcast_axes(rank: int) -> range:
    """Labels counted from the last axis, so that operands of lower ranks line up."""
    return range(-rank, 0)


def extreme(dtype: DType, is_largest: bool) -> Any:
    """The largest or the smallest value of `dtype`."""
    if dtype.is_inexact or dtype is dtypes.bool_:
        return is_largest if dtype is dtypes.bool_ else math.inf if is_largest else -math.inf
    limits = np.iinfo(dtype.numpy)
    # A constant has 64 bits and a sign, and -1 wraps to the largest of any unsigned dtype.
    return (limits.max if dtype.is_signed else -1) if is_largest else limits.min


def filled_along(step: Rewrite, fill: Any, *names: str, is_ordered: bool = True) -> list[Dim]:
    """Pad the named operands alike, with `fill` along `dim`, and return their dimensions.

    If the op `is_ordered` along `dim`, the true elements come first there.
    """
    rank = step[names[0]].ndim
    axis = wrap_dim(step["dim"], rank)
    dims = step.align_alike(range(rank), *names, compact=[axis] * is_ordered)
    step.fill(*names, value=fill, axes=[axis])
    return dims


def by_item(rank: int) -> PaddingRule:
    """The rule of an op that treats each item of a batch by itself.

    An item of its first operand has `rank` dimensions. The padding repeats the last item, so it
    passes any check.
    """

    def rule(step: Rewrite) -> Any:
        operands = {name: x for name, x in step.args.items() if type(x) is PaddedValue}
        batch = next(iter(operands.values())).shape[: -rank or None]
        axes = range(len(batch))
        step.need(all(x.shape[: len(axes)] == batch for x in operands.values()), "it broadcasts")
        labels = {name: [*axes, *[None] * (x.ndim - len(axes))] for name, x in operands.items()}
        dims = list(map(step.align(labels, compact=axes).get, axes))
        step.args |= {name: repeating_last(step, step[name], axes) for name in operands}

        def of_result(x: Any) -> list[Dim]:
            has_items = x and x.shape[: len(axes)] == batch
            return dims + [None] * (x.ndim - len(axes)) if has_items else []

        return step.run(*map(of_result, step.result_types))

    return rule


def beside_dim(step: Rewrite) -> Any:
    """The rule of an op that treats each line along `dim` by itself, if their length is fixed."""
    rank = step["x"].ndim
    axes = wrap_dims(step["dim"], rank)
    dims = step.align_alike([None if a in axes else a for a in range(rank)], "x", "other")
    if step.result_types[0].ndim < rank:
        dims = [dim for axis, dim in enumerate(dims) if axis not in axes]
    return step.run(*[dims] * len(step.result_types))


def checked_indices(
    step: Rewrite, x: PaddedValue, indices: dict[int, PaddedValue], wraps: bool = False
) -> dict[int, PaddedValue]:
    """Check `indices`, given by axis, against the true sizes of `x`. The op sees only bounds."""
    if not any(x.dims[axis] for axis in indices):
        return indices
    return _checked(step, x, indices, wraps)


def _checked(
    step: Rewrite, x: PaddedValue, indices: dict[int, PaddedValue], wraps: bool
) -> dict[int, PaddedValue]:
    sizes = [Size(x.shape[axis]) for axis in indices]
    is_index_error = any(each.error_type is IndexError for each in step.instruction.checks)
    arguments = list(indices.values()), sizes, wraps, is_index_error
    found = step.checked(padding.positions, *arguments)
    return {axis: new._replace(dims=old.dims) for (axis, old), new in zip(indices.items(), found)}


def reducing_apart(step: Rewrite, axis: int, along: int) -> PaddedValue:
    """Run a scatter into `axis` of `x`, with one more slice that takes what the padding brings.

    `along` is the axis of `index` that lists the positions.
    """
    x, bound = step["x"], step["x"].type.shape[axis]
    index = _checked(step, x, {axis: step.filled(step["index"])}, False)[axis]
    step.args["index"] = step.filled(index, bound, [along])
    step.args["x"] = step.emit(padding.resized, x, axis, bound + 1)
    return step.emit(padding.resized, step.run(x.dims)[0], axis, bound)


def checked_mask(step: Rewrite, mask: PaddedValue, size: int, exactly: bool) -> PaddedValue:
    """Check that `mask` picks at most `size` true elements, or `exactly` that many."""
    (checked,) = step.checked(padding.picks, step.filled(mask), Size(size), exactly)
    return checked._replace(dims=mask.dims)


def repeating_last(step: Rewrite, x: Any, axes: Sequence[int]) -> Any:
    """Pad compact `axes` with their last true element, so a padded write repeats a true one."""
    for axis in axes if type(x) is PaddedValue else ():
        if -x.ndim <= axis < x.ndim and (dim := x.dims[axis]):
            window = bound_of(dim), constant(0), constant(1), Size(x.shape[axis])
            x = step.emit(padding.window, x, axis % x.ndim, *window)
    return x


def pad_for_windows(step: Rewrite, spatial: int, fill: Any) -> list[Any]:
    """Put `fill` in the padding of the last `spatial` axes of `x`. Returns the result's dims."""
    x = step["x"]
    axes = range(x.ndim - spatial, x.ndim)
    step.args["x"] = x = step.filled(step.compact(x, axes), fill, axes)
    return [FOLLOWS if dim and axis in axes else dim for axis, dim in enumerate(x.dims)]


def pad_like_result(step: Rewrite, name: str, forward: Op) -> None:
    """Pad the operand `name` of a backward op like the result of `forward` on the padded `x`."""
    value, x = step[name], step["x"]
    shape = step.shape_of(forward, *map(step.args.get, forward.positions))
    for axis, (dim, bound) in enumerate(zip(x.dims, shape)):
        size = value.shape[axis]
        if dim and size == x.shape[axis] and bound == bound_of(dim):
            value = step.converted(value, axis, dim)
        elif dim and size < 2:
            value = step.emit(padding.resized, value, axis, bound)
        else:
            value = step.converted(value, axis, dim and (Factor(size, bound),))
    step.args[name] = step.filled(value)

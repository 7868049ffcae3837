"""Finding the reshapes, permutations and slice that lead from a storage to a view of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Definition
from lazytensor.ops.shape import strided as ops
from lazytensor.views.layout import MEMO_SIZE, Layout, dense

# An op and its arguments after the operand.
Move = tuple[Definition, tuple[Any, ...]]


class Window(NamedTuple):
    starts: tuple[int | None, ...]
    sizes: Shape
    steps: Shape


class Route(NamedTuple):
    """Reading is `read`. Writing is `inward` on the storage and `back` on the value, then the
    update of the window or scatter, if there is one, then `outward`."""

    read: list[Move]
    inward: list[Move]
    back: list[Move]
    update: Move | None
    outward: list[Move]


class _Path:
    """A chain of reshapes and permutations, without idle steps, that can be run backwards."""

    def __init__(self, shape: Sequence[int]) -> None:
        self.start = self.shape = tuple(shape)
        self.forward: list[Move] = []
        self.backward: list[Move] = []

    def reshape(self, shape: Sequence[int]) -> _Path:
        if self.forward and self.forward[-1][0] is ops.reshape:
            self.forward.pop()
            (self.shape,) = self.backward.pop(0)[1]
        if tuple(shape) != self.shape:
            self._add(ops.reshape, tuple(shape), self.shape, tuple(shape))
        return self

    def permute(self, dims: Sequence[int]) -> _Path:
        shape = tuple(self.shape[dim] for dim in dims)
        moved = [dim for dim in dims if self.shape[dim] != 1]
        if moved == sorted(moved):
            return self.reshape(shape)
        self._add(ops.permute, tuple(dims), _argsort(dims), shape)
        return self

    def _add(self, op: Definition, argument: Shape, inverse: Shape, shape: Shape) -> None:
        self.forward.append((op, (argument,)))
        self.backward.insert(0, (op, (inverse,)))
        self.shape = shape


@lru_cache(maxsize=MEMO_SIZE)
def route(base: Layout, view: Layout) -> Route:
    """`base` is dense and starts at 0; `view` has elements, lies inside it, and has its dtype."""
    # The view's dimensions that move through the storage, outermost first.
    moving = [d for d in view.outermost_first() if view.shape[d] > 1 and view.strides[d] > 0]
    dims = [(view.shape[dim], view.strides[dim]) for dim in moving]
    unexpanded = tuple(size if dim in moving else 1 for dim, size in enumerate(view.shape))
    before = _Path(base.shape)
    if found := _fit(base, dims, view.offset):
        window, axes = found
        order = [moving[i] for i in _argsort(axes)]
    else:
        before.permute(base.outermost_first())
        merged, order = _merge(dims), moving
        grid = _grid(base, merged)
        found = _fit(grid, merged, view.offset)
        if not found:
            scatter = (ops.strided_scatter, (view.strides, view.offset))
            gather = (ops.strided_gather, (view.shape, view.strides, view.offset))
            return Route([*before.forward, gather], before.forward, [], scatter, before.backward)
        window = found[0]
        if window.sizes != grid.shape:
            before.reshape(grid.shape)
        else:
            window = window._replace(sizes=before.shape)

    sliced = window.sizes != before.shape
    picked = tuple(view.shape[dim] for dim in order)
    in_order = order == sorted(order)
    after = _Path(unexpanded if in_order else picked) if sliced else before
    after.reshape(after.shape if in_order else picked)
    if not in_order:
        after.permute(_argsort(order))
    after.reshape(unexpanded)
    expand: list[Move] = [(ops.expand, (view.shape,))] if unexpanded != view.shape else []
    if not sliced:
        return Route(after.forward + expand, [], after.backward, None, [])
    read = [*before.forward, (ops.read_window, (after.start, *window)), *after.forward, *expand]
    return Route(read, before.forward, after.backward, (ops.write_window, window), before.backward)


def _fit(grid: Layout, dims: list[tuple[int, int]], offset: int) -> tuple[Window, list[int]] | None:
    """The slice of `grid` that takes each (size, stride) along an axis of its own, and the axes."""
    real_axes = [axis for axis in grid.outermost_first() if grid.shape[axis] > 1]
    starts, sizes, steps, axes = [0] * len(grid.shape), [1] * len(grid.shape), {}, []
    for axis in real_axes:
        starts[axis], offset = divmod(offset, grid.strides[axis])
    for size, stride in dims:
        axis = next(axis for axis in real_axes if grid.strides[axis] <= stride)
        step, remainder = divmod(stride, grid.strides[axis])
        if remainder or axis in axes or starts[axis] + (size - 1) * step >= grid.shape[axis]:
            return None
        sizes[axis], steps[axis] = size, step
        axes.append(axis)
    moving = tuple(start if n < full else None for start, n, full in zip(starts, sizes, grid.shape))
    return Window(moving, tuple(sizes), tuple(steps.get(a, 1) for a in range(len(sizes)))), axes


def _merge(dims: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Join neighbouring (size, stride) pairs that form one evenly spaced run."""
    merged: list[tuple[int, int]] = []
    for size, stride in dims:
        if merged and merged[-1][1] == size * stride:
            size *= merged.pop()[0]
        merged.append((size, stride))
    return merged


def _grid(base: Layout, dims: list[tuple[int, int]]) -> Layout:
    """A contiguous shape for the storage, with an axis for each of `dims` if there is one."""
    units = [base.size]
    for _, stride in dims:
        units.append(math.gcd(units[-1], stride))
    shape = tuple(outer // inner for outer, inner in pairwise([*units, 1]) if outer != inner)
    return dense(shape, base.dtype, range(len(shape)))


def _argsort(values: Sequence[int]) -> Shape:
    return tuple(sorted(range(len(values)), key=values.__getitem__))

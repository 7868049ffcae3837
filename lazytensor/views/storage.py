"""A storage, and reading and writing the views of it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from operator import mul
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir.checks import Failure
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.node import Node
from lazytensor.ir.sharding import Sharding, constraint
from lazytensor.ir.types import TensorType
from lazytensor.lowering import platforms
from lazytensor.ops import basics
from lazytensor.ops.shape import strided as ops
from lazytensor.runtime.known import facts
from lazytensor.runtime.launch.sharded import spread
from lazytensor.runtime.record import transfers
from lazytensor.runtime.record.bind import emit, prepare, record
from lazytensor.runtime.step import placement
from lazytensor.runtime.step.slots import Slot
from lazytensor.runtime.step.thread import local
from lazytensor.views.layout import MEMO_SIZE, Layout, check_unexpanded, contiguous
from lazytensor.views.routes import Move, route

# From an accelerator, a view this many bytes smaller than its storage is cut out before it moves.
_WORTH_SLICING = 1 << 20
# Picking an element costs as much as putting this many of a permuted or padded array in order.
_WORTH_PICKING = 4


class Storage(Slot):
    """Holds `node` as if its elements lay in memory by `layout`, which is dense and starts at 0.

    So a result with permuted strides costs nothing: only its layout differs.
    """

    version = 0
    _before_freeing: Layout | None = None

    def __init__(self, node: Node, layout: Layout) -> None:
        self.node = node
        self.layout = layout

    @classmethod
    def empty(cls, layout: Layout, device: str) -> Storage:
        """A storage just large enough for `layout`. It reads as zeros."""
        if layout.offset or not layout.is_dense:
            layout = contiguous(TensorType((layout.extent,), layout.dtype, device))
        storage = cls(record(basics.full, (layout.shape, 0, layout.dtype), device), layout)
        storage.mark_uninitialised()
        return storage

    @property
    def real(self) -> Storage:
        """Itself, unless it only stands in for another."""
        return self

    @property
    def device(self) -> str:
        return self.node.type.device

    @property
    def nbytes(self) -> int:
        return self.node.type.nbytes

    def read(self, view: Layout) -> Node:
        if view is self.layout:
            return self.node
        if 0 in view.shape:
            return record(basics.full, (view.shape, 0, view.dtype), self.device)
        node, base = self._as_dtype(view.dtype)
        for instruction, numbers in _reading(node.type, base, view):
            node = emit(instruction, (node,), numbers)
        if recording := local.state.effects:
            recording.views_read[node] = self, view
        return node

    def write(self, view: Layout, value: Node) -> None:
        """Store `value`, which is cast and broadcast to fit `view`."""
        if view is not self.layout or value.type is not self.node.type:
            value = fit(value, view)
            if value.type.device != self.device:
                value = transfers.transfer(value, self.device)
        self.version += 1
        if view is not self.layout:
            if 0 in view.shape:
                return
            value = self._updated(view, value)
        if self.sharding and value.buffer is not None:
            value = sharded(value, self.sharding)
        self.overwrite(value)

    def replace(self, node: Node) -> None:
        """`write`, for a new node of the right type."""
        self.version += 1
        self.overwrite(node)

    def shard(self, view: Layout, sharding: Sharding) -> None:
        """No value changes, so neither does the version."""
        if view == self.layout:
            # The next write must be logged, since the log tells a barrier what to keep sharded.
            self.node, self.sharding, self.epoch = sharded(self.node, sharding), sharding, None
        elif 0 not in view.shape:
            self.node = self._updated(view, record(constraint, (self.read(view), sharding)))

    def _updated(self, view: Layout, value: Node) -> Node:
        node, base = self._as_dtype(view.dtype)
        _check_within(base, view)
        plan = route(base, view)
        value = _follow(value, plan.back)
        if plan.update:
            op, arguments = plan.update
            value = _follow(
                record(op, (_follow(node, plan.inward), value, *arguments)), plan.outward
            )
        if view.dtype is self.layout.dtype:
            return value
        value = record(ops.bitcast, (value, self.layout.dtype))
        flat = self.layout.with_dims(value.shape, (1,))
        return self._updated(flat, value)

    def _as_dtype(self, dtype: DType) -> tuple[Node, Layout]:
        if dtype is self.layout.dtype:
            return self.node, self.layout
        node = record(ops.bitcast, (self._flat(), dtype))
        return node, contiguous(node.type)

    def _flat(self) -> Node:
        return self.read(self.layout.with_dims((self.layout.size,), (1,)))

    def grow(self, nbytes: int) -> None:
        """Make room for `nbytes`, keeping the contents."""
        if nbytes > self.nbytes:
            count = -(-nbytes // self.layout.dtype.itemsize)
            self.node = record(ops.resize, (self._flat(), count))
            self.layout, self.sharding = contiguous(self.node.type), None

    def resize(self, nbytes: int) -> None:
        """Keep the bytes that fit. Sharded training frees a weight so, and later brings it back."""
        former = self._before_freeing
        if nbytes == self.nbytes:
            return
        if not self.nbytes and former and former.size * former.dtype.itemsize == nbytes:
            self.node, self.layout = Storage.empty(former, self.device).node, former
            self.mark_uninitialised()
            return
        if nbytes:
            self.node = record(ops.resize, (self._as_dtype(dtypes.uint8)[0], nbytes))
        else:
            self._before_freeing = self.layout
            self.node = record(basics.full, ((0,), 0, self.layout.dtype), self.device)
        self.layout, self.sharding = contiguous(self.node.type), None

    def to_numpy(self, view: Layout, cause: str) -> np.ndarray:
        """A fresh, writable copy of the view. Slicing on the host spares a compile."""
        _check_within(self.layout, view)
        spare = self.nbytes - view.size * view.dtype.itemsize
        if spare > _WORTH_SLICING and platforms.platform_of(self.device) != "cpu":
            return np.array(transfers.read(Slot(self.read(view)), cause), order="C")
        array = transfers.read(self, cause)
        return np.array(array if view is self.layout else self._part(array, view), order="C")

    def _part(self, array: np.ndarray, view: Layout) -> np.ndarray:
        memory, width = array.transpose(self.layout.outermost_first()), view.dtype.itemsize
        is_small = view.dtype is self.layout.dtype and view.size * _WORTH_PICKING < memory.size
        if is_small and not memory.flags.c_contiguous:
            steps = map(mul, np.indices(view.shape, sparse=True), view.strides)
            return memory.flat[sum(steps, view.offset)]
        return np.ndarray(
            view.shape,
            view.dtype.numpy,
            np.ascontiguousarray(memory).reshape(-1).view(np.uint8),
            view.offset * width if view.size else 0,
            [stride * width for stride in view.strides],
        )


def sharded(node: Node, sharding: Sharding) -> Node:
    """The same value with `sharding`. A plain buffer is copied there, which takes no graph."""
    found, state = placement.sharding_of(node), local.state
    if found is sharding and not state.effects:
        return node
    if found or state.effects or node.buffer is None or type(node.buffer) is Failure:
        return record(constraint, (node, sharding))
    copy = Node.holding(spread(node.buffer, sharding), node.type)
    facts.keep(node, copy)
    return copy


def fit(value: Node, view: Layout) -> Node:
    """`value` cast and broadcast to the dtype and shape of `view`, which must be writable."""
    if not view.is_contiguous:
        check_unexpanded(view)
    if value.type.dtype is not view.dtype:
        value = record(basics.convert, (value, view.dtype))
    if value.type.shape != view.shape:
        if not _broadcasts_to(value.shape, view.shape):
            raise RuntimeError(
                f"cannot write a value of shape {list(value.shape)} "
                f"to a tensor of shape {list(view.shape)}"
            )
        value = record(ops.expand, (value, view.shape))
    return value


def _broadcasts_to(shape: Sequence[int], target: Sequence[int]) -> bool:
    pairs = zip(reversed(shape), reversed(target))
    return len(shape) <= len(target) and all(size in (1, wanted) for size, wanted in pairs)


@lru_cache(maxsize=MEMO_SIZE)
def _reading(held: TensorType, base: Layout, view: Layout) -> list[tuple[Instruction, list[Any]]]:
    """The instructions that read a view, with their runtime numbers."""
    _check_within(base, view)
    calls = []
    for op, arguments in route(base, view).read:
        instruction, _, numbers = prepare(op, (Node.holding(None, held), *arguments))
        calls.append((instruction, numbers))
        held = instruction.type
    return calls


def _check_within(base: Layout, view: Layout) -> None:
    needed, held = view.extent * view.dtype.itemsize, base.size * base.dtype.itemsize
    if needed > held:
        raise RuntimeError(f"this tensor needs {needed} bytes, but its storage has only {held}")


def _follow(node: Node, moves: Sequence[Move]) -> Node:
    for op, arguments in moves:
        node = record(op, (node, *arguments))
    return node

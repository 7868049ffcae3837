"""Attention in array operations: all the scores at once, or a tile at a time. It defines no op."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lazytensor import dtypes
from lazytensor.ir.attention import Attended, Attention
from lazytensor.ir.types import Shape
from lazytensor.ops.basics import sum_to_size
from lazytensor.ops.definition import Array, Namespace
from lazytensor.ops.linalg.einsum import as_factor
from lazytensor.ops.nn.softmax import through_softmax

_QUERIES, _KEYS = 2, 3


class Tiling(NamedTuple):
    plain: int  # Up to this many scores are computed at once.
    scores: int  # How many a tile holds: about what the processor's cache does.
    side: int  # Narrower products would run far below full speed.


_ON_CPU, _ON_ACCELERATOR = Tiling(2**22, 2**20, 512), Tiling(2**23, 2**23, 256)
TILINGS = {"cpu": _ON_CPU, "host": _ON_CPU, "gpu": _ON_ACCELERATOR, "tpu": _ON_ACCELERATOR}
_GPU_TILE = 16


def _product(xp: Namespace, a: Array, b: Array, axis_a: int, axis_b: int) -> Array:
    """Batched matrices, summed over axis 2 or 3 of each."""
    b = as_factor(xp, b)
    return xp.dot_general(xp.cast(a, b.dtype), b, ((axis_a,), (axis_b,)), ((0, 1), (0, 1)))


def _ungrouped(xp: Namespace, call: Attention) -> Attention:
    copies = call.query.shape[1] // max(call.key.shape[1], 1)
    if copies == 1:
        return call
    return call._replace(key=xp.repeat(call.key, copies, 1), value=xp.repeat(call.value, copies, 1))


def _scores(xp: Namespace, call: Attention, visible: Array | None) -> Array:
    scores = _product(xp, call.query, call.key, 3, 3) * call.scale
    if (mask := call.mask) is not None:
        if dtypes.of(mask) is dtypes.bool_:
            mask = xp.where(mask, xp.zeros((), scores.dtype), xp.asarray(-math.inf, scores.dtype))
        scores = scores + xp.cast(mask, scores.dtype)
    return scores if visible is None else xp.where(visible, scores, -math.inf)


def _dropped(xp: Namespace, call: Attention, x: Array) -> Array:
    if call.dropout is None:
        return x
    rows, columns, keeps, boost = call.dropout
    return xp.where(keeps(rows, columns), x * xp.cast(boost, x.dtype), 0)


def _peak(xp: Namespace, scores: Array) -> Array:
    return xp.max(scores, 3, keepdims=True, initial=-math.inf)


def _finite(xp: Namespace, peak: Array) -> Array:
    """A row that is all masked gives zeros."""
    return xp.where(peak == -math.inf, 0, peak)


def _nonzero(xp: Namespace, total: Array) -> Array:
    total = xp.ordinary(total)
    return xp.where(total == 0, 1, total)


def _gradients(
    xp: Namespace, call: Attention, grad: Array, weights: Array, grad_scores: Array
) -> list[Array]:
    scaled = grad_scores * call.scale
    found = [
        _product(xp, scaled, call.key, 3, 2),
        _product(xp, scaled, call.query, 2, 2),
        _product(xp, _dropped(xp, call, weights), grad, 2, 2),
    ]
    if call.mask is not None:
        found.append(sum_to_size.kernel(xp, grad_scores, call.mask.shape))
    return found


class Plain:
    """Backward computes the weights again. In one graph with forward, XLA may merge the two."""

    def __init__(self, xp: Namespace) -> None:
        self._xp = xp

    def _softmax(self, call: Attention) -> tuple[Array, Array, Array]:
        xp = self._xp
        visible = xp.tri(*call.scores_shape[2:], dtype=bool) if call.is_causal else None
        scores = _scores(xp, call, visible)
        peak = _finite(xp, _peak(xp, scores))
        powers = xp.exp(scores - peak)
        total = _nonzero(xp, xp.sum(powers, (3,), keepdims=True))
        return powers * (1 / total), peak, xp.log(total)

    def forward(self, call: Attention) -> Attended:
        batch, heads, queries, width = call.query.shape
        groups, is_shared = call.key.shape[1], call.mask is None or call.mask.shape[1] == 1
        if queries == 1 and heads > groups and is_shared and not (call.is_causal or call.dropout):
            # In decoding, a group's heads serve as its queries, so the cache is not repeated.
            query = self._xp.reshape(call.query, (batch, groups, heads // groups, width))
            found = self.forward(call._replace(query=query))
            return Attended(*(x.reshape(batch, heads, 1, x.shape[3]) for x in found))
        xp, call = self._xp, _ungrouped(self._xp, call)
        if xp.platform == "gpu" and max(queries, width) < _GPU_TILE:
            # XLA finds no tiling if it fuses what makes such queries into their product.
            call = call._replace(query=xp.stored(call.query))
        weights, *statistics = self._softmax(call)
        return Attended(_product(xp, _dropped(xp, call, weights), call.value, 3, 2), *statistics)

    def backward(self, call: Attention, saved: Attended, grad: Array) -> tuple[Array, ...]:
        """Key and value get a gradient for each head, and a mask gets one too."""
        xp, call = self._xp, _ungrouped(self._xp, call)
        weights = self._softmax(call)[0]
        grad_weights = _dropped(xp, call, _product(xp, grad, call.value, 3, 3))
        grad_scores = through_softmax(xp, grad_weights, weights, 3)
        return tuple(_gradients(xp, call, grad, weights, grad_scores))


class _Tile:
    """A block of the scores, and the parts of the operands that it is made from.

    A block that would pass the end is moved back, and what it then repeats is not visible.
    """

    def __init__(self, xp: Namespace, call: Attention, sides: Shape, corner: Any) -> None:
        self._xp, self._sides = xp, sides
        lengths = call.scores_shape
        self._starts = [xp.minimum(at, n - side) for at, n, side in zip(corner, lengths, sides)]
        rows, columns = (
            self._starts[x] + xp.arange(sides[x], dtype="int32") for x in (_QUERIES, _KEYS)
        )
        visible = None
        if any(length % side for length, side in zip(lengths, sides)):
            visible = (rows >= corner[_QUERIES])[:, None] & (columns >= corner[_KEYS])
        if call.is_causal:
            past = rows[:, None] >= columns
            visible = past if visible is None else past & visible
        if dropout := call.dropout:
            dropout = dropout._replace(
                rows=self.read(dropout.rows, _QUERIES),
                columns=self.read(dropout.columns, _QUERIES, _KEYS),
            )
        self.call = call._replace(
            query=self.read(call.query, _QUERIES),
            key=self.read(call.key, _KEYS),
            value=self.read(call.value, _KEYS),
            mask=None if call.mask is None else self.read(call.mask, _QUERIES, _KEYS),
            dropout=dropout,
        )
        self.scores = _scores(xp, self.call, visible)

    def _window(self, x: Array, blocks: tuple[int, ...]) -> tuple[list[Any], list[int]]:
        """`blocks` says what the axes from 2 on run over. An axis of size 1 broadcasts."""
        starts: list[Any] = [0] * 4
        sizes = list(x.shape)
        for axis, block in enumerate((0, 1, *blocks)):
            if sizes[axis] > self._sides[block]:
                starts[axis], sizes[axis] = self._starts[block], self._sides[block]
        return starts, sizes

    def read(self, x: Array, *blocks: int) -> Array:
        return self._xp.read_window(x, *self._window(x, blocks), (1,) * 4)

    def write(self, x: Array, part: Array, *blocks: int) -> Array:
        return self._xp.overwrite_window(x, part, self._window(x, blocks)[0])


class Tiled:
    """A loop over the tiles that a causal mask does not hide, so memory is linear in the length."""

    def __init__(self, xp: Namespace, sides: Shape, mask_gradient: bool) -> None:
        self._xp, self._sides, self._mask_gradient = xp, sides, mask_gradient

    def _fold(self, call: Attention, step: Callable[[Any, _Tile], Any], state: Any) -> Any:
        blocks = (np.arange(0, n, side) for n, side in zip(call.scores_shape, self._sides))
        grid = np.meshgrid(*blocks, indexing="ij")
        needed = (grid[_KEYS] < grid[_QUERIES] + self._sides[_QUERIES]) | (not call.is_causal)
        corners = tuple(each[needed].astype(np.int32) for each in grid)

        def visit(state: Any, corner: Any) -> tuple[Any, None]:
            return step(state, _Tile(self._xp, call, self._sides, corner)), None

        return self._xp.loop_over(visit, state, corners)[0]

    def forward(self, call: Attention) -> Attended:
        xp, call = self._xp, _ungrouped(self._xp, call)

        def step(state: list[Array], tile: _Tile) -> list[Array]:
            output, old_peak, total = (tile.read(each, _QUERIES) for each in state)
            peak = xp.maximum(old_peak, _peak(xp, tile.scores))
            powers, decay = (xp.exp(x - _finite(xp, peak)) for x in (tile.scores, old_peak))
            total = total * decay + xp.sum(powers, (3,), keepdims=True)
            added = _product(xp, _dropped(xp, tile.call, powers), tile.call.value, 3, 2)
            parts = output * decay + added, peak, total
            return [tile.write(x, part, _QUERIES) for x, part in zip(state, parts)]

        rows, wide = call.scores_shape[:3], dtypes.widened(dtypes.of(call.query)).numpy
        starting = (call.value.shape[3], 0), (1, -math.inf), (1, 0)
        state = [xp.full((*rows, width), fill, wide) for width, fill in starting]
        output, peak, total = self._fold(call, step, state)
        total = _nonzero(xp, total)
        return Attended(output / total, _finite(xp, peak), xp.log(total))

    def backward(self, call: Attention, saved: Attended, grad: Array) -> tuple[Array, ...]:
        """Key and value get a gradient for each head."""
        xp, call = self._xp, _ungrouped(self._xp, call)
        expected = xp.sum(xp.widen(grad) * xp.widen(saved.output), (3,), keepdims=True)
        by_query = grad, expected, saved.peak, saved.log_total
        blocks = (_QUERIES,), (_KEYS,), (_KEYS,), (_QUERIES, _KEYS)

        def step(state: list[Array], tile: _Tile) -> list[Array]:
            grad, expected, peak, log_total = (tile.read(each, _QUERIES) for each in by_query)
            weights = xp.exp(tile.scores - peak - log_total)
            grad_weights = _dropped(xp, tile.call, _product(xp, grad, tile.call.value, 3, 3))
            parts = _gradients(xp, tile.call, grad, weights, weights * (grad_weights - expected))
            return [
                tile.write(x, tile.read(x, *along) + part, *along)
                for x, part, along in zip(state, parts, blocks)
            ]

        targets: tuple[Array, ...] = call[: 3 + self._mask_gradient]
        return tuple(self._fold(call, step, [xp.zeros(x.shape, expected.dtype) for x in targets]))


def _largest_divisor(number: int, limit: int) -> int:
    return next(each for each in range(max(min(number, limit), 1), 0, -1) if not number % each)


def formula(xp: Namespace, call: Attention, mask_gradient: bool) -> Plain | Tiled:
    batch, heads, queries, keys = shape = call.scores_shape
    plain, budget, side = TILINGS[xp.platform]
    # Short sequences have hardly more scores than elements in their operands.
    if math.prod(shape) <= plain or queries * keys <= call.query.shape[3] * (queries + keys):
        return Plain(xp)
    # With few heads, or few queries, the sides take up the room.
    while 4 * batch * heads * side * side <= budget:
        side *= 2
    rows, columns = (
        min(n, side * max(side // m, 1)) for n, m in ((queries, keys), (keys, queries))
    )
    # On a mesh these two may be split over the devices, which then work side by side.
    if not xp.mesh:
        heads = _largest_divisor(heads, budget // (rows * columns))
        batch = _largest_divisor(batch, budget // (rows * columns * heads))
    return Tiled(xp, (batch, heads, rows, columns), mask_gradient)

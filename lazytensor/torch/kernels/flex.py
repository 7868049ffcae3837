"""`flex_attention`: one XLA loop each way, over the tiles of scores that the block mask lists.

PyTorch calls these two below autograd, and brings the derivative of `score_mod`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from lazytensor.ops.nn.attention_formula import TILINGS
from lazytensor.torch import control_flow, internals

_QUERIES, _KEYS = 0, 1
_TILING = TILINGS["cpu"]
# PyTorch's kernels pass on logarithms to the base 2.
_LN2 = math.log(2)


def _dense(counts: Tensor, columns: Tensor, width: int) -> Tensor:
    """From the first `counts` of each row's `columns`, to a bool for each of `width` blocks."""
    is_listed = torch.arange(columns.shape[-1], device=counts.device) < counts[..., None]
    places = columns.long().clamp(0, width).where(is_listed, width)
    return is_listed.new_zeros((*counts.shape, width + 1)).scatter(-1, places, True)[..., :width]


class _Grid:
    """The scores of one call. Where they are few, a single tile holds them all."""

    def __init__(self, query: Tensor, key: Tensor, block_mask: Sequence[Any]) -> None:
        self.query, self.lengths = query, (query.shape[2], key.shape[2])
        *self.blocks, self.mask_mod = block_mask[-3:]
        width = -(-key.shape[2] // self.blocks[_KEYS])
        # Where a block is full, `mask_mod` is not asked.
        counts, columns, full_counts, full_columns = block_mask[2:6]
        self.listed = _dense(counts, columns, width)
        self.full = None if full_counts is None else _dense(full_counts, full_columns, width)
        self.is_whole = query.shape[:2].numel() * math.prod(self.lengths) <= _TILING.plain
        self.sides = [
            n if self.is_whole else block if block < n else min(n, _TILING.side)
            for n, block in zip(self.lengths, self.blocks)
        ]

    def cut(self, x: Tensor, axis: int) -> Tensor:
        """[batch, head, position, width] as a stack of tiles."""
        if self.is_whole:
            return x[None]
        side = self.sides[axis]
        return F.pad(x, (0, 0, 0, -x.shape[2] % side)).unflatten(2, (-1, side)).movedim(2, 0)

    def joined(self, tiles: Tensor, axis: int) -> Tensor:
        return tiles.movedim(0, 2).flatten(2, 3)[:, :, : self.lengths[axis]]

    def fold(self, step: Callable[..., list[Tensor]], state: list[Tensor]) -> Sequence[Tensor]:
        """`step` takes a tile, and then the state."""
        if self.is_whole:
            return step(_Tile(self, None), *state)
        rows, columns = (-(-n // side) for n, side in zip(self.lengths, self.sides))
        needed = (self.listed if self.full is None else self.listed | self.full).any((0, 1))
        needed = needed[:rows].expand(rows, columns)
        corners, count = needed.nonzero_static(size=rows * columns, fill_value=0), needed.sum()

        def turn(number: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
            # Clamped, the positions are known to be in range, so the loop checks none.
            corner = corners.index_select(0, number.clamp(0, len(corners) - 1)[None])[0]
            return number + 1, *step(_Tile(self, corner), *state)

        return control_flow.loop(lambda n, *_: n < count, turn, [torch.zeros_like(count), *state])[
            1:
        ]


class _Tile:
    def __init__(self, grid: _Grid, corner: Tensor | None) -> None:
        self._grid, self._places, arange = grid, [], partial(torch.arange, device=grid.query.device)
        self._positions, self._is_inside = list(map(arange, grid.query.shape[:2])), []
        for axis, (length, side) in enumerate(zip(grid.lengths, grid.sides)):
            positions = arange(side)
            if corner is not None:
                self._places.append(corner[axis, None].clamp(0, (length - 1) // side))
                positions = positions + self._places[axis] * side
            self._is_inside.append(positions < length)
            self._positions.append(positions.clamp(0, length - 1))

    def read(self, tiles: Tensor, axis: int) -> Tensor:
        return (tiles.index_select(0, self._places[axis]) if self._places else tiles)[0]

    def write(self, tiles: Tensor, part: Tensor, axis: int) -> Tensor:
        return tiles.index_copy(0, self._places[axis], part[None]) if self._places else part[None]

    def mapped(self, function: Any, scores: list[Tensor], others: Any, **options: Any) -> Any:
        """`function` of each score's positions. The first of `scores` goes before those."""
        with internals.indexing_under_vmap():
            dims = (0,) * len(scores[:1]), (0,) * len(scores[1:]) + (None,) * len(others)
            arguments = *scores[:1], *self._positions, *scores[1:], *others
            return internals.over_scores(function, *dims, **options)(*arguments)

    def visible(self, others: Sequence[Any]) -> Tensor:
        grid = self._grid
        rows, columns = (x // block for x, block in zip(self._positions[2:], grid.blocks))

        def of_blocks(table: Tensor) -> Tensor:
            if self._places:
                return table.index_select(2, rows[:1]).index_select(3, columns[:1])
            return table.index_select(2, rows).index_select(3, columns)

        found = self.mapped(grid.mask_mod, [], others) & of_blocks(grid.listed)
        found = found if grid.full is None else found | of_blocks(grid.full)
        return found & (self._is_inside[_QUERIES][:, None] & self._is_inside[_KEYS])


def _ungrouped(x: Tensor, query: Tensor) -> Tensor:
    if len(x) not in (1, len(query)):
        raise RuntimeError(f"Bq and Bkv must broadcast. Got Bq={len(query)} and Bkv={len(x)}")
    return x[:, :, None].expand(len(query), -1, query.shape[1] // x.shape[1], -1, -1).flatten(1, 2)


def _finite(peak: Tensor) -> Tensor:
    """A row that is all masked gives zeros."""
    return peak.masked_fill(peak == -math.inf, 0)


def _wide(x: Tensor) -> Tensor:
    return x if x.dtype is torch.float64 else x.float()


def _forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    score_mod: Any,
    block_mask: Sequence[Any],
    scale: float,
    kernel_options: Any,
    for_scores: Sequence[Any] = (),
    for_mask: Sequence[Any] = (),
) -> tuple[Tensor, ...]:
    grid = _Grid(query, key, block_mask)
    queries = grid.cut(query, _QUERIES)
    keys, values = (grid.cut(_ungrouped(x, query), _KEYS) for x in (key, value))

    def step(tile: _Tile, *state: Tensor) -> list[Tensor]:
        output, old_peak, total = (tile.read(x, _QUERIES) for x in state)
        scores = _wide(tile.read(queries, _QUERIES)) @ _wide(tile.read(keys, _KEYS)).mT * scale
        scores = tile.mapped(score_mod, [scores], for_scores).to(scores.dtype)
        scores = scores.where(tile.visible(for_mask), -math.inf)
        peak = old_peak.maximum(scores.amax(3, True))
        powers, decay = ((x - _finite(peak)).exp() for x in (scores, old_peak))
        output = output * decay + powers @ _wide(tile.read(values, _KEYS))
        parts = output, peak, total * decay + powers.sum(3, True)
        return [tile.write(x, part, _QUERIES) for x, part in zip(state, parts)]

    starts = (value.shape[3], 0), (1, -math.inf), (1, 0)
    state = [_wide(queries).new_full((*queries.shape[:4], n), fill) for n, fill in starts]
    output, peak, total = (grid.joined(x, _QUERIES) for x in grid.fold(step, state))
    output = (output / total.masked_fill(total == 0, 1)).to(query.dtype)
    statistics = ((x[..., 0] / _LN2).contiguous() for x in (peak + total.log(), peak))
    return internals.strided_like(output, query), *statistics


def _backward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    output: Tensor,
    log_total: Tensor,
    grad: Tensor | None,
    grad_log_total: Tensor | None,
    score_mod: Any,
    through_score_mod: Any,
    block_mask: Sequence[Any],
    scale: float,
    kernel_options: Any,
    for_scores: Sequence[Any] = (),
    for_mask: Sequence[Any] = (),
) -> tuple[Any, ...]:
    grid, grad = _Grid(query, key, block_mask), torch.zeros_like(output) if grad is None else grad
    expected = (_wide(grad) * _wide(output)).sum(3, True)
    if grad_log_total is not None:
        expected = expected - grad_log_total[..., None] / _LN2
    by_query = query, grad, expected, _finite(log_total)[..., None] * _LN2
    by_query = tuple(grid.cut(x, _QUERIES) for x in by_query)
    by_key = [grid.cut(_ungrouped(x, query), _KEYS) for x in (key, value)]
    # The positions, in `for_scores`, of the tensors that have gradients.
    results = through_score_mod.graph.output_node().args[0][5:]
    learned = [i for i, result in enumerate(results) if result is not None]
    axes = _QUERIES, _KEYS, _KEYS

    def step(tile: _Tile, *state: Tensor) -> list[Tensor]:
        query, grad, expected, log_total = (_wide(tile.read(x, _QUERIES)) for x in by_query)
        key, value = (_wide(tile.read(x, _KEYS)) for x in by_key)
        scores, visible = query @ key.mT * scale, tile.visible(for_mask)
        modified = tile.mapped(score_mod, [scores], for_scores).to(scores.dtype)
        weights = (modified - log_total).exp().where(visible, 0)
        given = [scores, weights * (grad @ value.mT - expected)]
        dims = [0, *[None] * (4 + len(for_scores))]
        found = tile.mapped(through_score_mod, given, for_scores, out_dims=dims)
        scaled = _wide(found[0]).where(visible, 0) * scale
        parts = scaled @ key, scaled.mT @ query, weights.mT @ grad
        sums = [tile.write(x, tile.read(x, a) + part, a) for x, part, a in zip(state, parts, axes)]
        return sums + [x + found[5 + i] for x, i in zip(state[3:], learned)]

    targets = by_query[0], *by_key, *(for_scores[i] for i in learned)
    totals = grid.fold(step, [_wide(x).new_zeros(x.shape) for x in targets])
    grads = []
    for total, x, axis in zip(totals, (query, key, value), axes):
        total = grid.joined(total, axis).unflatten(1, (x.shape[1], -1)).sum(2)
        grads.append(internals.strided_like(total.sum_to_size(x.shape).to(x.dtype), x))
    of_learned = {i: x.to(for_scores[i].dtype) for i, x in zip(learned, totals[3:])}
    return *grads, tuple(map(of_learned.get, range(len(for_scores))))


def _lowering_precision(op: Any, query: Tensor, key: Tensor, value: Tensor, *rest: Any) -> Any:
    half = torch.get_autocast_dtype(internals.NAME)
    with torch.autocast(internals.NAME, enabled=False):
        lowered = (x if x.dtype is torch.float64 else x.to(half) for x in (query, key, value))
        return op(*lowered, *rest)


def _as_it_is(op: Any, *arguments: Any) -> Any:
    with torch.autocast(internals.NAME, enabled=False):
        return op(*arguments)


def install() -> None:
    internals.serve_higher_order("flex_attention", _forward, _lowering_precision)
    internals.serve_higher_order("flex_attention_backward", _backward, _as_it_is)

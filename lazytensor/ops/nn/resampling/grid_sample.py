"""Sampling an image or a volume at coordinates that are data, from -1 to 1 along each axis."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import same_dtype
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Definition, Namespace, Rewrite, op
from lazytensor.ops.nn.resampling.upsample_weights import cubic_weights

# ATen numbers the modes in these orders.
INTERPOLATION_MODES = ("bilinear", "nearest", "bicubic")
PADDING_MODES = ("zeros", "border", "reflection")

_FLOATING: dict[str, Any] = {"promote": same_dtype, "accepts": dtypes.FLOAT, "autodiff": True}


def _brought_inside(
    xp: Namespace, at: Array, size: int, padding: str, align_corners: bool
) -> Array:
    if padding == "zeros":
        return at
    if padding == "reflection":
        low, span = (0, size - 1 + (size == 1)) if align_corners else (-0.5, size)
        rest = xp.fmod(xp.where(at < low, low - at, at - low), 2 * span)
        at = low + xp.where(rest > span, 2 * span - rest, rest)
    # Unlike `clip`, this has PyTorch's gradient at the ends, and takes NaN to 0.
    return xp.where(at > 0, xp.where(at < size - 1, at, size - 1), 0)


def _neighbours(
    xp: Namespace, coordinate: Array, size: int, mode: str, padding: str, align_corners: bool
) -> list[tuple[Array, Array]]:
    """The whole positions along one axis that a sample reads, each with its weight."""
    shifted = coordinate + 1
    at = shifted * ((size - 1) / 2) if align_corners else shifted * (size / 2) - 0.5
    if mode == "bicubic":
        whole = xp.floor(at)
        return [
            (_brought_inside(xp, whole + offset, size, padding, align_corners), weight)
            for offset, weight in enumerate(cubic_weights(at - whole), -1)
        ]
    at = _brought_inside(xp, at, size, padding, align_corners)
    if mode == "nearest":
        return [(xp.round(at), xp.ones_like(at))]
    whole = xp.floor(at)
    return [(whole, 1 - (at - whole)), (whole + 1, at - whole)]


def _check(x: Array, grid: Array, rank: int, interpolation_mode: int, padding_mode: int) -> None:
    sizes = f"but got input {list(x.shape)} and grid {list(grid.shape)}"
    require(x.ndim == grid.ndim == rank + 2, f"expected {rank + 2}D input and grid, {sizes}")
    require(len(x) == len(grid), f"expected input and grid to have one batch size, {sizes}")
    require(grid.shape[-1] == rank, f"expected grid to have size {rank} in its last axis, {sizes}")
    require(0 not in x.shape[2:], f"expected input to have non-empty spatial dimensions, {sizes}")
    require(
        interpolation_mode in range(3 if rank == 2 else 2) and padding_mode in range(3),
        f"interpolation mode {interpolation_mode} with padding mode {padding_mode} is not "
        f"supported for {rank + 2}D input",
    )


def _sample(
    xp: Namespace, x: Array, grid: Array, interpolation: int, padding: int, align_corners: bool
) -> Array:
    batch, channels, *space = x.shape
    modes = INTERPOLATION_MODES[interpolation], PADDING_MODES[padding], align_corners
    # With padding, the true sizes are arrays.
    sizes = [n if type(n) is int else xp.cast(n, x.dtype) for n in xp.true_shape(x.shape)[2:]]
    # The grid lists the last axis first.
    axes = [_neighbours(xp, grid[..., ~axis], size, *modes) for axis, size in enumerate(sizes)]
    pixels = xp.swapaxes(xp.reshape(x, (batch, channels, math.prod(space))), 1, 2)
    samples = np.arange(batch).reshape(batch, *[1] * len(space))
    result: Array = 0
    for corner in itertools.product(*axes):
        flat, inside = 0, xp.ones((), bool)
        for (at, _), size, bound in zip(corner, sizes, space):
            within = (at >= 0) & (at < size)
            flat = flat * bound + xp.cast(xp.where(within, at, 0), dtypes.int64)
            inside = inside & within
        values = xp.where(inside[..., None], xp.gather_at(pixels, (samples, flat)), 0)
        result = result + values * math.prod(weight[..., None] for _, weight in corner)
    return xp.moveaxis(result, -1, 1)


def _define(rank: int) -> Definition:
    @op(name=f"grid_sampler_{rank}d", **_FLOATING)
    def forward(
        xp: Namespace,
        x: Array,
        grid: Array,
        interpolation_mode: int,
        padding_mode: int,
        align_corners: bool,
    ) -> Array:
        _check(x, grid, rank, interpolation_mode, padding_mode)
        return _sample(xp, x, grid, interpolation_mode, padding_mode, align_corners)

    @op(name=f"grid_sampler_{rank}d_backward", **_FLOATING)
    def backward(
        xp: Namespace,
        grad_output: Array,
        x: Array,
        grid: Array,
        interpolation_mode: int,
        padding_mode: int,
        align_corners: bool,
        output_mask: tuple[bool, bool],
    ) -> tuple[Array, Array]:
        modes = interpolation_mode, padding_mode, align_corners
        grads = xp.vjp(lambda *inputs: forward.kernel(xp, *inputs, *modes), [x, grid], grad_output)
        return grads[0] if output_mask[0] else None, grads[1]

    @forward.padding
    @backward.padding
    def _(step: Rewrite) -> Any:
        space, places = [("x", axis) for axis in range(rank)], range(rank)
        labels: dict[str, Any] = {"x": ["batch", None, *space], "grid": ["batch", *places, None]}
        labels["grad_output"] = ["batch", None, *places]
        found = step.align(labels, compact=space)
        step.fill("grid", "grad_output")
        results = ("x", "grid") if "grad_output" in step.args else ("grad_output",)
        dims = (list(map(found.get, labels[name])) for name in results)
        return step.run(*dims, within=[None, None, *step["x"].dims[2:]])

    return forward


grid_sampler_2d, grid_sampler_3d = _define(2), _define(3)


@op(**_FLOATING)
def affine_grid_generator(xp: Namespace, theta: Array, size: Shape, align_corners: bool) -> Array:
    rank = len(size) - 2
    require(
        rank in (2, 3) and theta.shape == (size[0], rank, rank + 1),
        f"cannot make a grid of size {list(size)} from matrices of size {list(theta.shape)}",
    )
    columns = xp.reshape(theta, (size[0], *[1] * rank, rank, rank + 1))
    grid = columns[..., rank]
    for axis, count in enumerate(reversed(size[2:])):
        extent = 1 if align_corners and count > 1 else 1 - 1 / max(count, 1)
        steps = np.linspace(-extent, extent, count, dtype=theta.dtype)
        grid = grid + columns[..., axis] * steps.reshape(count, *[1] * (axis + 1))
    return grid

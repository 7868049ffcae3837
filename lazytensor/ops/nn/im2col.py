"""Moving the pixels of an image into its channels, and back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import same_dtype
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import FUNCTION, Array, Namespace, Rewrite, Trait, Value, op
from lazytensor.ops.nn.axis_filter import Taps, resample, resample_back
from lazytensor.ops.nn.pooling.windows import check_images
from lazytensor.ops.nn.sliding_window import Slide, slides, stops
from lazytensor.ops.padding_rules import pad_for_windows
from lazytensor.ops.shape.strided import merged
from lazytensor.runtime.plan.bounded.rewrite import FOLLOWS
from lazytensor.runtime.plan.bounded.values import Dim, Factor, padded_shape, plain

_OPTIONS: dict[str, Any] = {"promote": same_dtype, "accepts": dtypes.INEXACT | dtypes.BOOL}


def _slides(space: Shape, *geometry: Any) -> list[Slide]:
    given = [list(each) for each in (space, *geometry)]
    require(all(len(each) == 2 for each in given), f"expected pairs of sizes, but got {given}")
    return slides(space, *geometry)


def _unrolled(slide: Slide) -> Taps:
    """The first element of every window, then the second of every window, and so on."""
    positions = slide.positions().T.reshape(-1, 1)
    return Taps.of(slide.size, positions, 1, (positions >= 0) & (positions < slide.size))


@op(**_OPTIONS)
def im2col(
    xp: Namespace, x: Array, kernel_size: Shape, dilation: Shape, padding: Shape, stride: Shape
) -> Array:
    check_images(x, 2)
    axes = rows, columns = _slides(x.shape[-2:], kernel_size, stride, padding, dilation)
    patches = resample(xp, x, list(map(_unrolled, axes)))
    split = (*x.shape[:-2], rows.kernel, rows.stops, columns.kernel, columns.stops)
    shape = (*x.shape[:-3], x.shape[-3] * math.prod(kernel_size), math.prod(stops(axes)))
    return xp.reshape(xp.swapaxes(xp.reshape(patches, split), -2, -3), shape)


@op(**_OPTIONS)
def col2im(
    xp: Namespace,
    x: Array,
    output_size: Shape,
    kernel_size: Shape,
    dilation: Shape,
    padding: Shape,
    stride: Shape,
) -> Array:
    check_images(x, 1)
    axes = rows, columns = _slides(output_size, kernel_size, stride, padding, dilation)
    channels, rest = divmod(x.shape[-2], math.prod(kernel_size))
    require(
        not rest and x.shape[-1] == rows.stops * columns.stops,
        f"expected {rows.stops} * {columns.stops} blocks, each of a multiple of "
        f"{math.prod(kernel_size)} elements, but got an input of size {list(x.shape)}",
    )
    lead = (*x.shape[:-2], channels)
    split = xp.swapaxes(xp.reshape(x, lead + kernel_size + stops(axes)), -2, -3)
    patches = xp.reshape(split, (*lead, *(slide.kernel * slide.stops for slide in axes)))
    return resample_back(xp, patches, list(map(_unrolled, axes)))


@im2col.gradient
def _(
    grad: Value, x_type: Value, kernel_size: Shape, dilation: Shape, padding: Shape, stride: Shape
) -> Value:
    return col2im(grad, x_type.shape[-2:], kernel_size, dilation, padding, stride)


@col2im.gradient
def _(grad: Value, kernel_size: Shape, dilation: Shape, padding: Shape, stride: Shape) -> Value:
    return im2col(grad, kernel_size, dilation, padding, stride)


def _blocks(step: Rewrite, space: Shape, dims: Sequence[Dim]) -> Dim:
    """The padding of the list of windows, over an image of that size and padding."""
    geometry = [step[name] for name in ("kernel_size", "stride", "padding", "dilation")]
    true, bounds = (stops(_slides(x, *geometry)) for x in (space, padded_shape(dims, space)))
    step.need(math.prod(true) > 1, "it has one window")
    return merged([dim and (Factor(n, bound),) for dim, n, bound in zip(dims, true, bounds)], true)


@im2col.padding
def _(step: Rewrite) -> Any:
    *batch, channels, _, _ = pad_for_windows(step, 2, 0)
    step.need(not channels, "the number of its channels varies")
    return step.run([*batch, None, _blocks(step, step["x"].shape[-2:], step["x"].dims[-2:])])


@col2im.padding
def _(step: Rewrite) -> Any:
    x, space = step["x"], step["output_size"]
    step.need(not x.dims[-2], "the number of its channels varies")
    dims = [plain(step.wanted(axis)) for axis in (x.ndim - 1, x.ndim)]
    x = step.filled(step.converted(x, x.ndim - 1, _blocks(step, space, dims)))
    step.args |= {"x": x, "output_size": padded_shape(dims, space)}
    return step.run([*x.dims[:-1], *dims])


def _check_shuffle(x: Array, factor: int) -> None:
    require(x.ndim >= 3, f"expected at least 3 dimensions, but got {list(x.shape)}")
    require(factor > 0, f"expected a positive factor, but got {factor}")


@op(forms=FUNCTION, traits=Trait.KEEPS_CHANNELS_LAST)
def pixel_shuffle(xp: Namespace, x: Array, upscale_factor: int) -> Array:
    """Trade channels for pixels: `(C * r * r, H, W)` becomes `(C, H * r, W * r)`."""
    _check_shuffle(x, n := upscale_factor)
    *batch, depth, height, width = x.shape
    channels, rest = divmod(depth, n * n)
    require(not rest, f"the {depth} channels are not a multiple of the square of {n}")
    blocks = xp.moveaxis(xp.reshape(x, (*batch, channels, n, n, height, width)), (-4, -3), (-3, -1))
    return xp.reshape(blocks, (*batch, channels, height * n, width * n))


@op(forms=FUNCTION)
def pixel_unshuffle(xp: Namespace, x: Array, downscale_factor: int) -> Array:
    """Trade pixels for channels: `(C, H * r, W * r)` becomes `(C * r * r, H, W)`."""
    _check_shuffle(x, n := downscale_factor)
    *batch, channels, height, width = x.shape
    require(height % n == width % n == 0, f"the size {[height, width]} is not a multiple of {n}")
    blocks = xp.reshape(x, (*batch, channels, height // n, n, width // n, n))
    shape = (*batch, channels * n * n, height // n, width // n)
    return xp.reshape(xp.moveaxis(blocks, (-3, -1), (-4, -3)), shape)


@op(forms=FUNCTION, traits=Trait.KEEPS_CHANNELS_LAST)
def channel_shuffle(xp: Namespace, x: Array, groups: int) -> Array:
    """Cut the channels into `groups` runs, and interleave those."""
    _check_shuffle(x, groups)
    batch, channels, *space = x.shape
    require(channels % groups == 0, f"{channels} channels do not divide into {groups} groups")
    grouped = xp.reshape(x, (batch, groups, channels // groups, *space))
    return xp.reshape(xp.swapaxes(grouped, 1, 2), x.shape)


pixel_shuffle.gradient(lambda grad, upscale_factor: pixel_unshuffle(grad, upscale_factor))
pixel_unshuffle.gradient(lambda grad, downscale_factor: pixel_shuffle(grad, downscale_factor))
channel_shuffle.gradient(lambda grad, groups: channel_shuffle(grad, grad.shape[1] // groups or 1))


@pixel_shuffle.padding
@pixel_unshuffle.padding
def _(step: Rewrite) -> Any:
    x, n = step["x"], step.args.get("downscale_factor", 1)
    step.need(not x.dims[-3], "the number of its channels varies")
    for axis in x.ndim - 2, x.ndim - 1:
        if x.dims[axis]:
            x = step.converted(x, axis, (Factor(x.shape[axis], -(-x.type.shape[axis] // n) * n),))
    step.args["x"] = x
    return step.run([*x.dims[:-2], *(dim and FOLLOWS for dim in x.dims[-2:])])


@channel_shuffle.padding
def _(step: Rewrite) -> Any:
    return step.run(step.align_alike([0, None, *range(2, step["x"].ndim)], "x"))

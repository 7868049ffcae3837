"""Average pooling over the last two or three axes, with fixed or adaptive windows."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.errors import RetypedIn, require
from lazytensor.ir.padding import own_op, padded_on_host
from lazytensor.ir.shapes import same_shape
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Definition, Index, Namespace, PaddedValue, Rewrite, op
from lazytensor.ops.nn.axis_filter import Taps, padded_resampling, resample, resample_back
from lazytensor.ops.nn.pooling.windows import adaptive_windows, check_images, pool_slides
from lazytensor.ops.nn.sliding_window import Sizes, Slide, stops
from lazytensor.ops.padding_rules import pad_for_windows, pad_like_result
from lazytensor.ops.requirements import FLOAT_IMAGES, check_gradient


def _divisors(axes: list[Slide], count_include_pad: bool, divisor_override: int | None) -> Array:
    """A number if it is the same for every window, or else an array."""
    require(divisor_override != 0, "divisor_override must not be zero")
    if divisor_override:
        return divisor_override
    counts = []
    for slide in axes:
        margin, positions = slide.padding * count_include_pad, slide.positions()
        counts.append(((positions >= -margin) & (positions < slide.size + margin)).sum(1))
    if all((each == each[0]).all() for each in counts):
        return math.prod(int(each[0]) for each in counts)
    return math.prod(np.ix_(*counts))


def _divided(xp: Namespace, x: Array, divisors: Array) -> Array:
    divisors = np.asarray(divisors, x.dtype)
    return x / divisors if dtypes.of(x).is_inexact else (x - xp.fmod(x, divisors)) // divisors


def _shared_out(xp: Namespace, x: Array, divisors: Index) -> Array:
    return xp.cast(xp.widen(x) / divisors, x.dtype)


_divided_by_table = own_op(_shared_out, shape=same_shape)


def _define_fixed(rank: int) -> Definition:
    options: dict[str, Any] = FLOAT_IMAGES | {"accepts": dtypes.FLOAT | {dtypes.int64}}

    def checked_slides(
        x: Array, kernel_size: Sizes, stride: Sizes, padding: Sizes, ceil_mode: bool
    ) -> list[Slide]:
        axes = pool_slides(x, rank, kernel_size, stride, padding, 1, ceil_mode)
        require(
            rank < 3 or all(slide.size >= slide.kernel for slide in axes),
            f"the input {list(x.shape)} is smaller than the kernel size {kernel_size}",
        )
        return axes

    @op(name=f"avg_pool{rank}d", **options)
    def forward(
        xp: Namespace,
        x: Array,
        kernel_size: Sizes,
        stride: Sizes = (),
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Array:
        axes = checked_slides(x, kernel_size, stride, padding, ceil_mode)
        _, kernel, steps, *_ = zip(*axes)
        sums = xp.window_sums(xp.pad_or_crop(x, [slide.margins for slide in axes]), kernel, steps)
        return _divided(xp, sums, _divisors(axes, count_include_pad, divisor_override))

    @forward.gradient
    @op(name=f"avg_pool{rank}d_backward", autodiff=True, **options)
    def backward(
        xp: Namespace,
        grad_output: Array,
        x: Array,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Sizes,
        ceil_mode: bool,
        count_include_pad: bool,
        divisor_override: int | None,
    ) -> Array:
        axes = checked_slides(x, kernel_size, stride, padding, ceil_mode)
        check_gradient(grad_output, x.shape[:-rank] + stops(axes))
        _, kernel, steps, *_ = zip(*axes)
        shares = _divided(xp, grad_output, _divisors(axes, count_include_pad, divisor_override))
        if kernel == steps:
            for axis, step in enumerate(steps, -rank):
                shares = xp.repeat(shares, step, axis)
            return xp.pad_or_crop(shares, [(-each.padding, -each.margins[1]) for each in axes])
        spread = xp.pad_or_crop(shares, [slide.reverse_margins for slide in axes], 0, steps)
        return xp.window_sums(spread, kernel, (1,) * rank)

    @forward.padding
    @backward.padding
    def _(step: Rewrite) -> Any:
        is_even = not step["ceil_mode"] and (step["count_include_pad"] or not any(step["padding"]))
        is_apart = not (is_even or step["divisor_override"]) and any(step["x"].dims[-rank:])
        axes = checked_slides(*map(step.__getitem__, list(forward.positions)[:5]))
        if is_apart:
            step.need(step["x"].type.dtype.is_inexact, "it rounds integers")
            step.args["divisor_override"] = 1

        def divided(x: Any) -> PaddedValue:
            if not is_apart:
                return x
            true = np.broadcast_to(_divisors(axes, step["count_include_pad"], None), stops(axes))
            table = np.maximum(padded_on_host(true.astype(np.int32), x.type.shape[-rank:]), 1)
            return step.emit(_divided_by_table, x, step.table(table))

        dims = pad_for_windows(step, rank, 0)
        if "grad_output" not in step.args:
            return divided(*step.run(dims))
        pad_like_result(step, "grad_output", forward)
        step.args["grad_output"] = divided(step["grad_output"])
        return step.run(step["x"].dims)

    return forward


def _averaging(x: Array, rank: int, output_size: Sizes) -> list[Taps]:
    windows = adaptive_windows(x, rank, output_size, RetypedIn((2, 16), ValueError))
    return [each._replace(weights=each.present / each.present.sum(1)[:, None]) for each in windows]


def _define_adaptive(rank: int) -> Definition:
    @op(name=f"_adaptive_avg_pool{rank}d", **FLOAT_IMAGES)
    def forward(xp: Namespace, x: Array, output_size: Shape) -> Array:
        return resample(xp, x, _averaging(x, rank, output_size))

    @op(name=f"_adaptive_avg_pool{rank}d_backward", **FLOAT_IMAGES)
    def backward(xp: Namespace, grad_output: Array, x: Array) -> Array:
        check_images(grad_output, rank)
        output_size = grad_output.shape[-rank:]
        check_gradient(grad_output, x.shape[:-rank] + output_size)
        return resample_back(xp, grad_output, _averaging(x, rank, output_size))

    @forward.padding
    @backward.padding
    def _(step: Rewrite) -> Any:
        x, grad = step["x"], step.args.get("grad_output")
        counts = (grad or step.instruction.type).shape[-rank:]
        step.need(all(counts), "its result is empty")
        widths = [-(-bound // count) + 1 for bound, count in zip(x.type.shape[-rank:], counts)]
        return padded_resampling(step, _averaging(x, rank, counts), bool(grad), widths)

    forward.gradient(lambda grad, x: backward(grad, x.detach()))
    backward.gradient(lambda grad, grad_output_type: forward(grad, grad_output_type.shape[-rank:]))
    return forward


avg_pools = {rank: _define_fixed(rank) for rank in (2, 3)}
adaptive_avg_pools = {rank: _define_adaptive(rank) for rank in (2, 3)}

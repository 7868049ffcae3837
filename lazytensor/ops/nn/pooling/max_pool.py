"""Max pooling over the last two or three axes, and its inverse."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir import intervals
from lazytensor.ir.padding import reflattened
from lazytensor.ir.promotion import same_dtype_unwidened
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Definition, Index, Namespace, Rewrite, Trait, Value, op
from lazytensor.ops.nn.pooling import window_argmax
from lazytensor.ops.nn.pooling.window_argmax import as_planes
from lazytensor.ops.nn.pooling.windows import adaptive_windows, check_images, pool_slides
from lazytensor.ops.nn.sliding_window import Sizes, per_axis, stops
from lazytensor.ops.padding_rules import by_item, extreme, pad_for_windows, pad_like_result
from lazytensor.ops.requirements import FLOAT_IMAGES, ORDERED, check_gradient
from lazytensor.runtime.plan.bounded.values import Size, constant


def _read_winners(grad: Value, indices: Value, rank: int) -> Value:
    """The gradient of every op that puts values at `indices`."""
    return grad.flatten(-rank).gather(-1, indices.flatten(-rank)).view(indices.shape)


def _backward_op(name: str, rank: int) -> Any:
    def define(kernel: Any) -> Definition:
        backward = op(name=f"{name}_backward", **FLOAT_IMAGES)(kernel)
        backward.gradient(lambda grad, indices: _read_winners(grad, indices, rank))
        return backward

    return define


def _define_fixed(rank: int) -> Definition:
    name = f"max_pool{rank}d_with_indices"

    @op(name=name, accepts=ORDERED, traits=Trait.KEEPS_CHANNELS_LAST)
    def forward(
        xp: Namespace,
        x: Array,
        kernel_size: Sizes,
        stride: Sizes = (),
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
    ) -> tuple[Array, Index]:
        axes = pool_slides(x, rank, kernel_size, stride, padding, dilation, ceil_mode)
        if xp.only_types:
            shape = x.shape[:-rank] + stops(axes)
            return xp.empty(shape, x.dtype), xp.empty(shape, xp.int64)
        return window_argmax.largest_in_slides(xp, x, axes)

    @forward.interval
    def _(x_type: Value, dilation: Sizes) -> Any:
        # A dilated window may lie wholly in the padding.
        is_dense = set(per_axis("dilation", dilation, rank)) == {1}
        return None, intervals.below(math.prod(x_type.shape[-rank:])) if is_dense else None

    @_backward_op(name, rank)
    def backward(
        xp: Namespace,
        grad_output: Array,
        x: Array,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Sizes,
        dilation: Sizes,
        ceil_mode: bool,
        indices: Index,
    ) -> Array:
        axes = pool_slides(x, rank, kernel_size, stride, padding, dilation, ceil_mode)
        check_gradient(grad_output, x.shape[:-rank] + stops(axes))
        return (
            x
            if xp.only_types
            else window_argmax.back_through_slides(xp, grad_output, x, indices, axes)
        )

    @forward.gradient
    def _(
        grad: Value,
        outs: Value,
        x: Value,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Sizes,
        dilation: Sizes,
        ceil_mode: bool,
    ) -> Value:
        geometry = kernel_size, stride, padding, dilation, ceil_mode
        return backward(grad, x.detach(), *geometry, outs[1])

    @forward.padding
    @backward.padding
    def _(step: Rewrite) -> Any:
        dims = pad_for_windows(step, rank, extreme(step["x"].type.dtype, False))
        x = step["x"]
        true = [Size(n) if dim else constant(n) for n, dim in zip(x.shape, x.dims)][-rank:]
        bounds = list(map(constant, x.type.shape[-rank:]))
        # An index is a flat position in a plane, so padding at the end of each row shifts it.
        is_shifted = any(x.dims[1 - rank :]) and math.prod(x.shape[-rank:-1]) > 1
        if "indices" not in step.args:
            values, indices = step.run(dims, dims)
            indices = step.emit(reflattened, indices, bounds, true) if is_shifted else indices
            return [values, indices]
        if is_shifted:
            step.args["indices"] = step.emit(reflattened, step["indices"], true, bounds)
        for operand in "grad_output", "indices":
            pad_like_result(step, operand, forward)
        return step.run(x.dims)

    return forward


def _define_adaptive(rank: int) -> Definition:
    name = f"adaptive_max_pool{rank}d"

    @op(name=name, accepts=dtypes.FLOAT, traits=Trait.KEEPS_CHANNELS_LAST)
    def forward(xp: Namespace, x: Array, output_size: Shape) -> tuple[Array, Index]:
        check_images(x, rank)
        return window_argmax.largest_by_axis(xp, x, adaptive_windows(x, rank, output_size))

    @_backward_op(name, rank)
    def backward(xp: Namespace, grad_output: Array, x: Array, indices: Index) -> Array:
        return window_argmax.scatter_to_winners(xp, grad_output, x, indices, rank)

    forward.gradient(lambda grad, outs, x: backward(grad, x.detach(), outs[1]))
    forward.padding(by_item(rank + 1))
    backward.padding(by_item(rank + 1))
    return forward


def _fractional_starts(xp: Namespace, samples: Array, size: int, kernel: int, count: int) -> Index:
    """`[planes, count]`: steps of a fractional length from a random offset, rounded down."""
    step = np.asarray(size - kernel, samples.dtype) / np.asarray(max(count - 1, 1), samples.dtype)
    starts = xp.floor(xp.opaque(np.arange(count, dtype=samples.dtype) + samples[:, None]) * step)
    starts = xp.cast(starts - xp.floor(samples[:, None] * step), dtypes.int64)
    return xp.where(np.arange(count) < count - 1, xp.clip(starts, 0, size - kernel), size - kernel)


def _define_fractional(rank: int) -> None:
    name = f"fractional_max_pool{rank}d"

    @op(name=name, **FLOAT_IMAGES)
    def forward(
        xp: Namespace, x: Array, kernel_size: Sizes, output_size: Sizes, random_samples: Array
    ) -> tuple[Array, Index]:
        check_images(x, rank)
        lead, space = x.shape[:-rank], x.shape[-rank:]
        kernel = per_axis("kernel_size", kernel_size, rank)
        counts = per_axis("output_size", output_size, rank)
        require(
            all(0 < k <= size - n + (rank == 2) for k, n, size in zip(kernel, counts, space)),
            f"{list(counts)} windows of size {list(kernel)} do not fit the input {list(x.shape)}",
        )
        batch, channels = (1, *lead)[-2:]
        require(
            random_samples.shape[1:] == (channels, rank) and len(random_samples) >= batch,
            f"expected samples of size {[batch, channels, rank]}, not {list(random_samples.shape)}",
        )
        samples = xp.reshape(random_samples[:batch], (batch * channels, rank))
        samples = samples[:, ::-1] if rank == 2 else samples  # PyTorch's order differs.
        positions = xp.zeros((len(samples), 1, 1), np.int64)
        for axis, (size, taps, count) in enumerate(zip(space, kernel, counts)):
            along = _fractional_starts(xp, samples[:, axis], size, taps, count)
            along = along[:, None, :, None, None] + np.arange(taps)
            shape = len(samples), positions.shape[1] * count, positions.shape[2] * taps
            positions = xp.reshape(positions[:, :, None, :, None] * size + along, shape)
        values = xp.gather_at(
            as_planes(xp, x, rank), (np.arange(shape[0])[:, None, None], positions)
        )
        return tuple(
            xp.reshape(each, lead + counts)
            for each in window_argmax.largest_along(xp, values, positions, 2)
        )

    @_backward_op(name, rank)
    def backward(
        xp: Namespace,
        grad_output: Array,
        x: Array,
        kernel_size: Sizes,
        output_size: Sizes,
        indices: Index,
    ) -> Array:
        return window_argmax.scatter_to_winners(xp, grad_output, x, indices, rank)

    @forward.gradient
    def _(grad: Value, outs: Value, x: Value, kernel_size: Sizes, output_size: Sizes) -> Value:
        return backward(grad, x.detach(), kernel_size, output_size, outs[1])


def _unpool(xp: Namespace, x: Array, indices: Index, output_size: Shape, rank: int) -> Array:
    check_images(x, rank)
    require(dtypes.of(indices) is dtypes.int64, f"indices must be int64, not {indices.dtype}")
    require(
        indices.shape == x.shape,
        f"expected indices of the input's size {list(x.shape)}, but got {list(indices.shape)}",
    )
    require(
        len(output_size) == rank and min(output_size) >= 0,
        f"output_size must be {rank} sizes that are not negative, but got {list(output_size)}",
    )
    result = xp.zeros(x.shape[:-rank] + output_size, x.dtype)
    if not result.size:
        return result
    message = f"found an invalid max index {{}} for outputs of size {list(output_size)}"
    xp.check((indices >= 0) & (indices < math.prod(output_size)), RuntimeError, message, indices)
    planes, indices, values = (as_planes(xp, each, rank) for each in (result, indices, x))
    return xp.reshape(xp.scatter_along(planes, 1, indices, values), result.shape)


@op(promote=same_dtype_unwidened, accepts=dtypes.FLOAT, traits=Trait.KEEPS_CHANNELS_LAST)
def max_unpool2d(xp: Namespace, x: Array, indices: Index, output_size: Shape) -> Array:
    return _unpool(xp, x, indices, output_size, 2)


@op(promote=same_dtype_unwidened, accepts=dtypes.FLOAT, traits=Trait.KEEPS_CHANNELS_LAST)
def max_unpool3d(
    xp: Namespace, x: Array, indices: Index, output_size: Shape, stride: Shape, padding: Shape
) -> Array:
    require(
        len(stride) == len(padding) == 3 and min(stride) > 0,
        f"expected 3 positive strides and 3 paddings, but got {list(stride)} and {list(padding)}",
    )
    return _unpool(xp, x, indices, output_size, 3)


max_unpool2d.gradient(lambda grad, indices: _read_winners(grad, indices, 2))
max_unpool3d.gradient(lambda grad, indices: _read_winners(grad, indices, 3))

max_pools = {rank: _define_fixed(rank) for rank in (2, 3)}
adaptive_max_pools = {rank: _define_adaptive(rank) for rank in (2, 3)}
for _rank in (2, 3):
    _define_fractional(_rank)

"""Convolution in any number of dimensions: plain or transposed, grouped, strided and dilated.

A transposed convolution is the input gradient of a plain one, so three routines serve both.
They put the channels last, and XLA cancels the transposes between one layer and the next.
"""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import same_dtype_unwidened
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import FUNCTION, Array, Namespace, Rewrite, Trait, Value, op
from lazytensor.ops.linalg.einsum import as_factor
from lazytensor.ops.nn.sliding_window import Sizes, Slide, per_axis, slides, stops
from lazytensor.ops.padding_rules import pad_for_windows, pad_like_result
from lazytensor.ops.requirements import NUMERIC, check_gradient


def _check_channels(x: Shape, weight: Shape, transposed: bool, groups: int) -> None:
    given = f"groups={groups} and a weight of size {list(weight)}"
    require(len(weight) >= 3, f"the weight needs at least three dimensions, not {list(weight)}")
    require(groups > 0, f"groups must be positive, but got {groups}")
    require(len(x) == len(weight), f"given {given}, expected {len(weight)}-d input, not {list(x)}")
    require(
        weight[0] >= groups and weight[0] % groups == 0,
        f"given {given}, expected the weight's first size to be a multiple of {groups}",
    )
    channels = weight[0] if transposed else weight[1] * groups
    require(
        x[1] == channels,
        f"given {given}, expected input {list(x)} to have {channels} channels, but got {x[1]}",
    )
    require(0 in x[:2] or 0 not in x, f"only the batch or the channels may be empty in {list(x)}")


def _slides(
    x: Shape,
    weight: Shape,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
) -> list[Slide]:
    """How the kernel slides over the input or, if `transposed`, over the output."""
    space, kernel = x[2:], weight[2:]
    if not transposed:
        return slides(space, kernel, stride, padding, dilation)
    names = "stride", "padding", "dilation", "output_padding"
    given = stride, padding, dilation, output_padding
    options = [per_axis(name, sizes, len(space)) for name, sizes in zip(names, given)]
    found = []
    for size, taps, step, margin, gap, extra in zip(space, kernel, *options):
        require(
            min(taps, step, gap) > 0 and margin >= 0,
            f"the kernel size {list(kernel)}, stride {stride} and dilation {dilation} "
            f"must be positive, and the padding {padding} must not be negative",
        )
        require(
            0 <= extra < max(step, gap),
            f"output_padding {output_padding} must be smaller than either stride "
            f"{stride} or dilation {dilation}, and not negative",
        )
        length = (size - 1) * step + (taps - 1) * gap + 1 - 2 * margin + extra
        found.append(Slide(length, taps, step, margin, gap))
    lengths = [slide.size for slide in found]
    require(
        min(lengths) >= 0 and max(lengths) > 0,
        f"the output size {lengths} is too small, for the input {list(x)} and padding {padding}",
    )
    return found


def _shape(
    x: TensorType,
    weight: TensorType,
    bias: TensorType | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
) -> Shape:
    _check_channels(x.shape, weight.shape, transposed, groups)
    axes = _slides(x.shape, weight.shape, stride, padding, dilation, transposed, output_padding)
    channels = weight.shape[1] * groups if transposed else weight.shape[0]
    if bias is not None:
        require(
            bias.shape == (channels,),
            f"given a weight of size {list(weight.shape)}, expected a bias of size "
            f"[{channels}], but got {list(bias.shape)}",
        )
    space = tuple(slide.size for slide in axes) if transposed else stops(axes)
    return x.shape[0], channels if x.shape[1] else 0, *space


def _lowers(platform: str, x: TensorType) -> bool:
    """Accelerators convolve floats only."""
    return platform == "cpu" or x.dtype.is_inexact


def _images(xp: Namespace, x: Array) -> Array:
    return xp.moveaxis(as_factor(xp, x), 1, -1)


def _filters(xp: Namespace, weight: Array) -> Array:
    return xp.transpose(as_factor(xp, weight), (*range(2, weight.ndim), 1, 0))


def _margins(axes: list[Slide], result: Shape) -> list[tuple[int, int]]:
    """For windows that give just `result`: a large output_padding leaves room for more."""
    return [
        (slide.padding, slide.margins[1] - (slide.stops - count) * slide.stride)
        for slide, count in zip(axes, result)
    ]


def _gather(
    xp: Namespace, x: Array, weight: Array, axes: list[Slide], groups: int, result: Shape
) -> Array:
    """Each result is the product of the kernel with one window of `x`."""
    _, _, stride, _, dilation, _ = zip(*axes)
    # Symmetric padding is what the libraries behind XLA have fast paths for.
    padding = [(slide.padding,) * 2 for slide in axes]
    if result != stops(axes):
        padding = _margins(axes, result)
    ones = (1,) * len(axes)
    return xp.correlate(x, _filters(xp, weight), stride, padding, ones, dilation, groups)


def _spread(xp: Namespace, x: Array, weight: Array, axes: list[Slide], groups: int) -> Array:
    """The adjoint of `_gather`: each element of `x` adds a multiple of the kernel to a window."""
    _, kernel, stride, _, dilation, _ = zip(*axes)
    grouped = xp.reshape(weight, (groups, -1, *weight.shape[1:]))
    swapped = xp.reshape(xp.swapaxes(grouped, 1, 2), (-1, grouped.shape[1], *kernel))
    filters = xp.flip(_filters(xp, swapped), tuple(range(len(axes))))
    padding = [
        (slide.span - 1 - before, slide.span - 1 - after)
        for slide, (before, after) in zip(axes, _margins(axes, x.shape[1:-1]))
    ]
    return xp.correlate(x, filters, (1,) * len(axes), padding, stride, dilation, groups)


def _weight_gradient(xp: Namespace, x: Array, grad: Array, axes: list[Slide], groups: int) -> Array:
    _, _, stride, _, dilation, _ = zip(*axes)
    padding = _margins(axes, grad.shape[1:-1])
    filters = xp.correlate_batches(x, grad, stride, padding, dilation, groups)
    return xp.transpose(filters, (x.ndim - 1, x.ndim - 2, *range(len(axes))))


_OPTIONS: dict[str, Any] = {
    "promote": same_dtype_unwidened,
    "accepts": NUMERIC,
    "lowers": _lowers,
    "multiplier": "conv",
}


@op(shape=_shape, forms=FUNCTION, traits=Trait.KEEPS_CHANNELS_LAST, autocast="lower", **_OPTIONS)
def convolution(
    xp: Namespace,
    x: Array,
    weight: Array,
    bias: Array | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
) -> Array:
    """A plain or transposed convolution, in as many dimensions as `weight` implies."""
    geometry = stride, padding, dilation, transposed, output_padding
    shape = _shape(x, weight, bias, *geometry, groups)
    if 0 in shape:
        return xp.zeros(shape, x.dtype)
    axes = _slides(x.shape, weight.shape, *geometry)
    if transposed:
        result = _spread(xp, _images(xp, x), weight, axes, groups)
    else:
        result = _gather(xp, _images(xp, x), weight, axes, groups, shape[2:])
    if bias is not None:
        result = result + as_factor(xp, bias)
    return xp.moveaxis(xp.cast(result, x.dtype), -1, 1)


@convolution.gradient("x", "weight", "bias")
def _(
    grad: Value,
    needs: Value,
    x: Value,
    weight: Value,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
) -> Value:
    geometry = stride, padding, dilation, transposed, output_padding
    return convolution_backward(grad, x, weight, None, *geometry, groups, needs)


@op(autodiff=True, traits=Trait.KEEPS_CHANNELS_LAST, **_OPTIONS)
def convolution_backward(
    xp: Namespace,
    grad_output: Array,
    x: Array,
    weight: Array,
    bias_sizes: Shape | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
    output_mask: tuple[bool, bool, bool],
) -> tuple[Array, ...]:
    geometry = stride, padding, dilation, transposed, output_padding
    shape = _shape(x, weight, None, *geometry, groups)
    check_gradient(grad_output, shape)
    if 0 in shape or xp.only_types:
        channels = weight.shape[1] * groups if transposed else weight.shape[0]
        sizes = zip((x.shape, weight.shape, (channels,)), output_mask)
        return tuple(xp.zeros(size, x.dtype) if wanted else None for size, wanted in sizes)
    if dtypes.of(x).is_complex:
        x, weight = xp.conj(x), xp.conj(weight)
    axes = _slides(x.shape, weight.shape, *geometry)
    grad, images = _images(xp, grad_output), _images(xp, x)
    grad_x = grad_weight = grad_bias = None
    if output_mask[0]:
        if transposed:
            grad_x = _gather(xp, grad, weight, axes, groups, x.shape[2:])
        else:
            grad_x = _spread(xp, grad, weight, axes, groups)
        grad_x = xp.moveaxis(xp.cast(grad_x, x.dtype), -1, 1)
    if output_mask[1]:
        pair = (grad, images) if transposed else (images, grad)
        grad_weight = xp.cast(_weight_gradient(xp, *pair, axes, groups), x.dtype)
    if output_mask[2]:
        grad_bias = xp.cast(xp.sum(xp.widen(grad), tuple(range(x.ndim - 1))), x.dtype)
    return grad_x, grad_weight, grad_bias


@convolution.padding
@convolution_backward.padding
def _(step: Rewrite) -> Any:
    fixed = step["weight"].dims, step["x"].dims[1:2]
    step.need(not any(map(any, fixed)), "its channels or its kernel vary")
    dims = pad_for_windows(step, step["x"].ndim - 2, 0)
    if "output_mask" not in step.args:
        return step.run(dims)
    step.fill("x")
    pad_like_result(step, "grad_output", convolution)
    return step.run(step["x"].dims)

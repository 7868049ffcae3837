"""Interpolation: ATen's `upsample_*` ops, which shrink as well. They work one axis at a time."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Definition, Namespace, Rewrite, Value, op
from lazytensor.ops.nn.axis_filter import Taps, padded_resampling, resample, resample_back
from lazytensor.ops.nn.resampling import upsample_weights as weights
from lazytensor.ops.nn.resampling.upsample_weights import Axis
from lazytensor.ops.requirements import FLOAT_IMAGES, check_gradient

# The forward ops, by `interpolate`'s mode, the number of spatial axes and `antialias`.
by_mode: dict[tuple[str, int, bool], Definition] = {}

_SCALES = {1: ["scales"], 2: ["scales_h", "scales_w"], 3: ["scales_d", "scales_h", "scales_w"]}


def _with_options(names: list[str]) -> Callable[[Any], Any]:
    """Give names to a function's `*options`: they differ from op to op."""

    def rename(function: Any) -> Any:
        *parameters, _ = inspect.signature(function).parameters.values()
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters += [inspect.Parameter(n, kind, default=None, annotation="Static") for n in names]
        function.__signature__ = inspect.Signature(parameters)
        return function

    return rename


def _axes(rank: int, dtype: Any, shape: Shape, output_size: Shape, options: Any) -> list[Axis]:
    require(
        len(shape) == rank + 2 and len(output_size) == rank,
        f"expected a {rank + 2}D input and {rank} output sizes, "
        f"but got {list(shape)} and {list(output_size)}",
    )
    require(
        min(*shape[1:], *output_size) > 0,
        f"input and output sizes should be greater than 0, "
        f"but got input {list(shape)} and output {list(output_size)}",
    )
    align_corners, *scales = (False, *options)[-rank - 1 :]
    real = np.float32 if dtype == np.float32 else np.float64
    return [Axis(*each, align_corners, real) for each in zip(shape[2:], output_size, scales)]


def _nearest_maps(axes: list[Axis], exact: bool, backward: bool) -> list[Taps]:
    """In backward and for small images, PyTorch ignores the scale of a kept or doubled size."""
    axes = [axis._replace(real=np.float32) for axis in axes]
    if exact:
        return list(map(weights.nearest_exact, axes))
    if backward or (len(axes) == 2 and axes[0].length + axes[1].length <= 128):
        axes = [a._replace(scale=None) if a.length in (a.size, 2 * a.size) else a for a in axes]
    return list(map(weights.nearest, axes))


def _resample_bytes(xp: Namespace, x: Array, maps: list[Taps]) -> Array:
    """The result is rounded after each axis."""
    for axis, taps in reversed(list(enumerate(maps, 2))):
        if len(taps.positions) != taps.size:
            whole, bits = weights.in_fixed_point(taps)
            sums = whole.apply(xp, xp.cast(x, dtypes.int32), axis)
            x = xp.clip((sums + (1 << bits - 1)) >> bits, 0, 255)
    return x


def _define(name: str, mode: str, rank: int, method: Callable[[Axis], Taps] | None = None) -> None:
    """Without a `method`, the op picks the nearest input."""
    antialias = name.endswith("_aa")
    named = _with_options(["align_corners"] * bool(method) + _SCALES[rank])
    accepts = dtypes.FLOAT | {dtypes.uint8} if rank == 2 or not method else dtypes.FLOAT
    autocast = None if mode == "lanczos" else "float32"

    def maps(axes: list[Axis], backward: bool) -> list[Taps]:
        if not method:
            return _nearest_maps(axes, mode == "nearest-exact", backward)
        # A scale such as 1.1 can leave a size as it is. These are the axes that PyTorch then skips.
        kept = [axis.size == axis.length for axis in axes]
        skipped = [each and not backward if antialias else all(kept) and backward for each in kept]
        return [(weights.unchanged if skip else method)(a) for a, skip in zip(axes, skipped)]

    @op(name=name, autocast=autocast, **FLOAT_IMAGES | {"accepts": accepts})
    @named
    def forward(xp: Namespace, x: Array, output_size: Shape, *options: Any) -> Array:
        found = maps(_axes(rank, x.dtype, x.shape, output_size, options), backward=False)
        return (_resample_bytes if method and x.dtype == np.uint8 else resample)(xp, x, found)

    @op(name=f"{name}_backward", **FLOAT_IMAGES)
    @named
    def backward(
        xp: Namespace, grad_output: Array, output_size: Shape, input_size: Shape, *options: Any
    ) -> Array:
        axes = _axes(rank, grad_output.dtype, input_size, output_size, options)
        check_gradient(grad_output, input_size[:2] + output_size)
        return resample_back(xp, grad_output, maps(axes, backward=True))

    @forward.padding
    @backward.padding
    def _(step: Rewrite) -> Any:
        is_back, (x, output_size, *options) = "input_size" in step.args, step.args.values()
        step.need(x.type.dtype.is_inexact or not method, "it interpolates bytes")
        shape, dtype = options.pop(0) if is_back else x.shape, dtypes.widened(x.type.dtype).numpy
        axes = _axes(rank, dtype, shape, output_size, options)
        # An axis that keeps its size has fewer taps, which must not make another graph.
        widest = 8 if antialias else 4 if mode == "bicubic" else 2 if method else 1
        return padded_resampling(step, maps(axes, is_back), is_back, [widest] * rank)

    @forward.gradient
    @named
    def _(grad: Value, x_type: Value, output_size: Shape, *options: Any) -> Value:
        return backward(grad, output_size, x_type.shape, *options)

    @backward.gradient
    @named
    def _(grad: Value, output_size: Shape, *options: Any) -> Value:
        return forward(grad, output_size, *options)

    by_mode[mode, rank, antialias] = forward


for _rank, _linear in enumerate(("linear", "bilinear", "trilinear"), 1):
    _define(f"upsample_nearest{_rank}d", "nearest", _rank)
    _define(f"_upsample_nearest_exact{_rank}d", "nearest-exact", _rank)
    _define(f"upsample_{_linear}{_rank}d", _linear, _rank, weights.linear)
_define("upsample_bicubic2d", "bicubic", 2, weights.cubic)
_define("_upsample_bilinear2d_aa", "bilinear", 2, weights.antialiased_linear)
_define("_upsample_bicubic2d_aa", "bicubic", 2, weights.antialiased_cubic)
_define("_upsample_lanczos2d_aa", "lanczos", 2, weights.antialiased_lanczos)

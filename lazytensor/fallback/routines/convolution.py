"""Convolution, as one matrix product of the unfolded input, and sums over sliding windows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lazytensor.ir.op import Array
from lazytensor.ir.types import Shape

Padding = Sequence[tuple[int, int]]


def pad_or_crop(x: Array, padding: Padding, fill: Array = 0, spacing: Shape = ()) -> Array:
    lead = x.ndim - len(padding)
    steps = spacing or (1,) * len(padding)
    sizes, filled, kept = [], [], []
    for size, (before, after), step in zip(x.shape[lead:], padding, steps):
        start, span = max(before, 0), max((size - 1) * step + 1, 0)
        sizes.append(start + span + max(after, 0))
        filled.append(slice(start, start + span, step))
        kept.append(slice(start - before, start + span + after))
    result: Array = np.full((*x.shape[:lead], *sizes), fill, x.dtype)
    result[..., *filled] = x
    return result[..., *kept]


def _patches(x: Array, kernel: Shape, stride: Shape, dilation: Shape, groups: int) -> Array:
    """`[groups, batch, *output, *kernel, channels / groups]`, as a view."""
    spans = [(size - 1) * step + 1 for size, step in zip(kernel, dilation)]
    grouped = np.moveaxis(x.reshape(*x.shape[:-1], groups, -1), -2, 0)
    windows = sliding_window_view(grouped, spans, tuple(range(2, x.ndim)))
    steps = [slice(None, None, step) for step in (1, 1, *stride, *dilation, 1)]
    return np.moveaxis(windows, x.ndim, -1)[*steps]


def correlate(
    x: Array,
    weight: Array,
    stride: Shape,
    padding: Padding,
    spacing: Shape,
    dilation: Shape,
    groups: int,
) -> Array:
    padded = pad_or_crop(x, (*padding, (0, 0)), 0, (*spacing, 1))
    patches = _patches(padded, weight.shape[:-2], stride, dilation, groups)
    depth = math.prod(weight.shape[:-1])
    filters = np.ascontiguousarray(weight.reshape(depth, groups, -1).swapaxes(0, 1))
    result = np.ascontiguousarray(patches).reshape(groups, -1, depth) @ filters
    return result.swapaxes(0, 1).reshape(*patches.shape[1 : x.ndim], -1)


def correlate_batches(
    x: Array, grad: Array, stride: Shape, padding: Padding, dilation: Shape, groups: int
) -> Array:
    padded = pad_or_crop(x, (*padding, (0, 0)))
    axes = zip(padded.shape[1:], grad.shape[1:], stride, dilation)
    kernel = tuple((size - (count - 1) * step - 1) // gap + 1 for size, count, step, gap in axes)
    count = math.prod(grad.shape[:-1])
    patches = np.ascontiguousarray(_patches(padded, kernel, stride, dilation, groups))
    grouped = np.ascontiguousarray(grad.reshape(count, groups, -1).swapaxes(0, 1))
    result = patches.reshape(groups, count, -1).swapaxes(1, 2) @ grouped
    return result.swapaxes(0, 1).reshape(*kernel, -1, grad.shape[-1])


def window_sums(x: Array, kernel: Shape, stride: Shape) -> Array:
    for axis, size, step in zip(range(x.ndim - len(kernel), x.ndim), kernel, stride):
        windows = sliding_window_view(x, size, axis)[*[slice(None)] * axis, ::step]
        # NumPy is slow to reduce a short axis.
        taps = np.moveaxis(windows, -1, 0)
        x = reduce(np.add, taps) if size <= 16 else windows.sum(-1, x.dtype)
    return x

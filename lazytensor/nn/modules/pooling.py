"""Pooling layers."""

from __future__ import annotations

from lazytensor.nn.functional import pooling
from lazytensor.nn.functional.pooling import OutputSize
from lazytensor.nn.modules._base import _Unary
from lazytensor.ops.nn.sliding_window import Sizes


class _MaxPool(_Unary):
    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        stride = kernel_size if stride is None else stride
        super().__init__(kernel_size, stride, padding, dilation, return_indices, ceil_mode)


class _AvgPool(_Unary):
    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        stride = kernel_size if stride is None else stride
        counting = count_include_pad, divisor_override
        super().__init__(kernel_size, stride, padding, ceil_mode, *counting)


class _AdaptiveMaxPool(_Unary):
    def __init__(self, output_size: OutputSize, return_indices: bool = False) -> None:
        super().__init__(output_size, return_indices)


class _AdaptiveAvgPool(_Unary):
    def __init__(self, output_size: OutputSize) -> None:
        super().__init__(output_size)


class MaxPool1d(_MaxPool, function=pooling.max_pool1d):
    """Takes the maximum of each window that slides over the last dimension."""


class MaxPool2d(_MaxPool, function=pooling.max_pool2d):
    """Takes the maximum of each window that slides over the last two dimensions."""


class MaxPool3d(_MaxPool, function=pooling.max_pool3d):
    """Takes the maximum of each window that slides over the last three dimensions."""


class AvgPool1d(_AvgPool, function=pooling.avg_pool1d):
    """Takes the mean of each window that slides over the last dimension."""


class AvgPool2d(_AvgPool, function=pooling.avg_pool2d):
    """Takes the mean of each window that slides over the last two dimensions."""


class AvgPool3d(_AvgPool, function=pooling.avg_pool3d):
    """Takes the mean of each window that slides over the last three dimensions."""


class AdaptiveMaxPool1d(_AdaptiveMaxPool, function=pooling.adaptive_max_pool1d):
    """Brings the last dimension to `output_size`, by the maxima of windows that fit."""


class AdaptiveMaxPool2d(_AdaptiveMaxPool, function=pooling.adaptive_max_pool2d):
    """Brings the last two dimensions to `output_size`, by the maxima of windows that fit."""


class AdaptiveMaxPool3d(_AdaptiveMaxPool, function=pooling.adaptive_max_pool3d):
    """Brings the last three dimensions to `output_size`, by the maxima of windows that fit."""


class AdaptiveAvgPool1d(_AdaptiveAvgPool, function=pooling.adaptive_avg_pool1d):
    """Brings the last dimension to `output_size`, by the means of windows that fit."""


class AdaptiveAvgPool2d(_AdaptiveAvgPool, function=pooling.adaptive_avg_pool2d):
    """Brings the last two dimensions to `output_size`, by the means of windows that fit."""


class AdaptiveAvgPool3d(_AdaptiveAvgPool, function=pooling.adaptive_avg_pool3d):
    """Brings the last three dimensions to `output_size`, by the means of windows that fit."""

"""Pooling layers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lazytensor.nn.functional import pooling
from lazytensor.nn.functional.pooling import OutputSize
from lazytensor.nn.module import Module
from lazytensor.ops.nn.sliding_window import Sizes
from lazytensor.tensors.tensor import Tensor

__all__ = [
    "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d",
    "AdaptiveAvgPool3d",
    "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d",
    "AvgPool1d",
    "AvgPool2d",
    "AvgPool3d",
    "MaxPool1d",
    "MaxPool2d",
    "MaxPool3d",
]


class _Pool(Module):
    """Keeps its options as attributes, and passes them to `_pool` by name."""

    _pool: Callable[..., Any]

    def __init__(self, **options: Any) -> None:
        super().__init__()
        if "stride" in options and options["stride"] is None:
            options["stride"] = options["kernel_size"]
        self._option_names = tuple(options)
        vars(self).update(options)

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._option_names}

    def forward(self, input: Tensor) -> Any:
        return self._pool(input, **self._options())

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self._options().items())


class _MaxPool(_Pool):
    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            dilation=dilation,
            return_indices=return_indices,
            ceil_mode=ceil_mode,
        )


class _AvgPool(_Pool):
    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__(
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            ceil_mode=ceil_mode,
            count_include_pad=count_include_pad,
            divisor_override=divisor_override,
        )


class _AdaptiveMaxPool(_Pool):
    def __init__(self, output_size: OutputSize, return_indices: bool = False) -> None:
        super().__init__(output_size=output_size, return_indices=return_indices)


class _AdaptiveAvgPool(_Pool):
    def __init__(self, output_size: OutputSize) -> None:
        super().__init__(output_size=output_size)


class MaxPool1d(_MaxPool):
    _pool = staticmethod(pooling.max_pool1d)


class MaxPool2d(_MaxPool):
    _pool = staticmethod(pooling.max_pool2d)


class MaxPool3d(_MaxPool):
    _pool = staticmethod(pooling.max_pool3d)


class AvgPool1d(_AvgPool):
    _pool = staticmethod(pooling.avg_pool1d)


class AvgPool2d(_AvgPool):
    _pool = staticmethod(pooling.avg_pool2d)


class AvgPool3d(_AvgPool):
    _pool = staticmethod(pooling.avg_pool3d)


class AdaptiveMaxPool1d(_AdaptiveMaxPool):
    _pool = staticmethod(pooling.adaptive_max_pool1d)


class AdaptiveMaxPool2d(_AdaptiveMaxPool):
    _pool = staticmethod(pooling.adaptive_max_pool2d)


class AdaptiveMaxPool3d(_AdaptiveMaxPool):
    _pool = staticmethod(pooling.adaptive_max_pool3d)


class AdaptiveAvgPool1d(_AdaptiveAvgPool):
    _pool = staticmethod(pooling.adaptive_avg_pool1d)


class AdaptiveAvgPool2d(_AdaptiveAvgPool):
    _pool = staticmethod(pooling.adaptive_avg_pool2d)


class AdaptiveAvgPool3d(_AdaptiveAvgPool):
    _pool = staticmethod(pooling.adaptive_avg_pool3d)

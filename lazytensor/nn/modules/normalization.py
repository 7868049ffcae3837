"""Normalisation layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir.types import Shape
from lazytensor.nn import init
from lazytensor.nn.functional.normalization import batch_norm, group_norm, layer_norm, rms_norm
from lazytensor.nn.module import Module
from lazytensor.nn.modules._base import shown
from lazytensor.nn.parameter import Parameter
from lazytensor.tensors.functions.factories import ones, zeros
from lazytensor.tensors.tensor import Tensor


def _as_shape(size: int | Sequence[int]) -> Shape:
    return tuple(size) if isinstance(size, Sequence) else (size,)


class _Affine(Module):
    """A weight that starts at one and a bias that starts at zero; either may be absent."""

    weight: Parameter | None
    bias: Parameter | None

    def __init__(self, shape: Shape, weight: bool, bias: bool, **placement: Any) -> None:
        super().__init__()
        for name, wanted, factory in ("weight", weight, ones), ("bias", weight and bias, zeros):
            self.register_parameter(
                name, Parameter(factory(shape, **placement)) if wanted else None
            )

    def reset_parameters(self) -> None:
        """Set the weight back to ones and the bias to zeros."""
        for name, initial in ("weight", 1), ("bias", 0):
            if (parameter := getattr(self, name, None)) is not None:
                init.constant_(parameter, initial)


class LayerNorm(_Affine):
    """Gives the last dimensions mean 0 and variance 1, then a learned scale and shift."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: DType | None = None,
    ) -> None:
        shape = _as_shape(normalized_shape)
        super().__init__(shape, elementwise_affine, bias, device=device, dtype=dtype)
        self.normalized_shape, self.eps, self.elementwise_affine = shape, eps, elementwise_affine

    def forward(self, input: Tensor) -> Tensor:
        return layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return f"{self.normalized_shape}, {shown(self, 'eps', 'elementwise_affine', 'bias')}"


class RMSNorm(_Affine):
    """Divides the last dimensions by their root mean square, then applies a learned scale."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: Any = None,
        dtype: DType | None = None,
    ) -> None:
        shape = _as_shape(normalized_shape)
        super().__init__(shape, elementwise_affine, False, device=device, dtype=dtype)
        # PyTorch's has no such attribute, and code that initialises a model asks with `hasattr`.
        del self.bias
        self.normalized_shape, self.eps, self.elementwise_affine = shape, eps, elementwise_affine

    def forward(self, x: Tensor) -> Tensor:
        return rms_norm(x, self.normalized_shape, self.weight, self.eps)

    def extra_repr(self) -> str:
        return f"{self.normalized_shape}, {shown(self, 'eps', 'elementwise_affine')}"


class GroupNorm(_Affine):
    """Normalises each sample within groups of channels, then scales and shifts each channel."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Any = None,
        dtype: DType | None = None,
        *,
        bias: bool = True,
    ) -> None:
        if num_channels % num_groups:
            raise ValueError(f"{num_channels} channels do not divide into {num_groups} groups")
        super().__init__((num_channels,), affine, bias, device=device, dtype=dtype)
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = eps, affine

    def forward(self, input: Tensor) -> Tensor:
        return group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return f"{self.num_groups}, {self.num_channels}, {shown(self, 'eps', 'affine', 'bias')}"


class _BatchNorm(_Affine):
    _ranks: Shape
    running_mean: Tensor | None
    running_var: Tensor | None
    num_batches_tracked: Tensor | None

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: DType | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__((num_features,), affine, bias, device=device, dtype=dtype)
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        statistics = {
            "running_mean": zeros(num_features, device=device, dtype=dtype),
            "running_var": ones(num_features, device=device, dtype=dtype),
            "num_batches_tracked": zeros((), device=device, dtype=dtypes.int64),
        }
        for name, initial in statistics.items():
            self.register_buffer(name, initial if track_running_stats else None)

    def reset_running_stats(self) -> None:
        """Forget the batches seen so far."""
        statistics = self.running_mean, self.running_var, self.num_batches_tracked
        for statistic, initial in zip(statistics, (0, 1, 0)):
            if statistic is not None:
                statistic.fill_(initial)

    def reset_parameters(self) -> None:
        """Set the running statistics, the weight and the bias back to their first values."""
        self.reset_running_stats()
        super().reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim not in self._ranks:
            expected = " or ".join(f"{rank}D" for rank in self._ranks)
            raise ValueError(f"expected {expected} input (got {input.ndim}D input)")
        mean, variance = self.running_mean, self.running_var
        momentum: float | Tensor = self.momentum or 0.0
        if self.training and not self.track_running_stats:
            mean = variance = None
        elif self.training and self.num_batches_tracked is not None:
            count = self.num_batches_tracked.add_(1)
            if self.momentum is None and mean is not None:
                # A cumulative average. The count stays on the device: reading it is a barrier.
                momentum = count.to(dtypes.widened(mean.dtype)).reciprocal()
        training = self.training or mean is None
        return batch_norm(
            input, mean, variance, self.weight, self.bias, training, momentum, self.eps
        )

    def extra_repr(self) -> str:
        options = shown(self, "eps", "momentum", "affine", "bias", "track_running_stats")
        return f"{self.num_features}, {options}"


class BatchNorm1d(_BatchNorm):
    """Normalises each channel of a 2-d or 3-d batch; in evaluation, by running statistics."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Normalises each channel of a 4-d batch; in evaluation, by running statistics."""

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """Normalises each channel of a 5-d batch; in evaluation, by running statistics."""

    _ranks = (5,)

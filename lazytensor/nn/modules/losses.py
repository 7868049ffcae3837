"""Losses as modules."""

from __future__ import annotations

from lazytensor.nn.functional import class_losses, losses
from lazytensor.nn.modules._base import _Functional
from lazytensor.tensors.tensor import Tensor


class _Loss(_Functional):
    _buffer_options = ("weight", "pos_weight")

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return self._function(input, target, **self._options())


class NLLLoss(_Loss, function=class_losses.nll_loss):
    """Minus the log-probability of each target class; see `functional.nll_loss`."""

    def __init__(
        self, weight: Tensor | None = None, *, ignore_index: int = -100, reduction: str = "mean"
    ) -> None:
        super().__init__(weight, ignore_index, reduction)


class CrossEntropyLoss(_Loss, function=class_losses.cross_entropy):
    """The cross entropy of logits and target classes; see `functional.cross_entropy`."""

    def __init__(
        self,
        weight: Tensor | None = None,
        *,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(weight, ignore_index, reduction, label_smoothing)


class MSELoss(_Loss, function=losses.mse_loss):
    """The squared difference between input and target."""

    def __init__(self, *, reduction: str = "mean") -> None:
        super().__init__(reduction)


class L1Loss(_Loss, function=losses.l1_loss):
    """The absolute difference between input and target."""

    def __init__(self, *, reduction: str = "mean") -> None:
        super().__init__(reduction)


class SmoothL1Loss(_Loss, function=losses.smooth_l1_loss):
    """A loss that is quadratic for differences below `beta`, and has slope 1 beyond."""

    def __init__(self, *, reduction: str = "mean", beta: float = 1.0) -> None:
        super().__init__(reduction, beta)


class HuberLoss(_Loss, function=losses.huber_loss):
    """A loss that is quadratic for differences below `delta`, and has slope `delta` beyond."""

    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        super().__init__(reduction, delta)


class KLDivLoss(_Loss, function=losses.kl_div):
    """The Kullback-Leibler divergence, for log-probabilities as input; see `functional.kl_div`."""

    def __init__(self, *, reduction: str = "mean", log_target: bool = False) -> None:
        super().__init__(reduction, log_target)


class BCELoss(_Loss, function=losses.binary_cross_entropy):
    """The binary cross entropy of probabilities and targets in [0, 1]."""

    def __init__(self, weight: Tensor | None = None, *, reduction: str = "mean") -> None:
        super().__init__(weight, reduction)


class BCEWithLogitsLoss(_Loss, function=losses.binary_cross_entropy_with_logits):
    """`BCELoss` after a sigmoid, computed so that large logits do not overflow."""

    def __init__(
        self,
        weight: Tensor | None = None,
        *,
        reduction: str = "mean",
        pos_weight: Tensor | None = None,
    ) -> None:
        super().__init__(weight, reduction, pos_weight)

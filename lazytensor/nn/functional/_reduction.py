"""The `reduction` argument of the losses."""

from __future__ import annotations

from lazytensor.ops.nn.losses.reduction import MEAN, NONE, SUM
from lazytensor.tensors.tensor import Tensor

__all__: list[str] = []

_REDUCTIONS = {"none": NONE, "mean": MEAN, "sum": SUM}


def reduction_code(reduction: str) -> int:
    if reduction not in _REDUCTIONS:
        raise ValueError(f"{reduction!r} is not a valid value for reduction")
    return _REDUCTIONS[reduction]


def reduce_losses(losses: Tensor, reduction: str) -> Tensor:
    code = reduction_code(reduction)
    return losses if code == NONE else losses.mean() if code == MEAN else losses.sum()

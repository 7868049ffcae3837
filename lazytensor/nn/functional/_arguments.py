"""Checking and spelling out the arguments that several functions and layers take."""

from __future__ import annotations

from lazytensor.errors import require
from lazytensor.ir.types import Shape
from lazytensor.ops.nn.losses.reduction import MEAN, NONE, SUM
from lazytensor.ops.nn.sliding_window import Sizes, per_axis
from lazytensor.tensors.tensor import Tensor

_REDUCTIONS = {"none": NONE, "mean": MEAN, "sum": SUM}


def reduction_code(reduction: str) -> int:
    if reduction not in _REDUCTIONS:
        raise ValueError(f"{reduction!r} is not a valid value for reduction")
    return _REDUCTIONS[reduction]


def reduce_losses(losses: Tensor, reduction: str) -> Tensor:
    code = reduction_code(reduction)
    return losses if code == NONE else losses.mean() if code == MEAN else losses.sum()


def named_margins(
    name: str, kernel: Shape, stride: Sizes, dilation: Sizes
) -> list[tuple[int, int]]:
    """The padding before and after each axis that "valid" or "same" stands for."""
    require(name in ("valid", "same"), f"padding must be 'valid', 'same' or sizes, not {name!r}")
    if name == "valid":
        return [(0, 0)] * len(kernel)
    unstrided = set(per_axis("stride", stride, len(kernel))) == {1}
    require(unstrided, f"padding='same' needs a stride of 1, but got {stride}")
    gaps = per_axis("dilation", dilation, len(kernel))
    totals = [(size - 1) * gap for size, gap in zip(kernel, gaps)]
    return [(total // 2, total - total // 2) for total in totals]


def check_rate(p: float) -> None:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")


def padding_row(padding_idx: int, count: int, error: type[Exception] = AssertionError) -> int:
    """`padding_idx` counted from the front."""
    if padding_idx and not -count <= padding_idx < count:
        raise error(f"padding_idx {padding_idx} must be within the {count} embeddings")
    return padding_idx + count if padding_idx < 0 else padding_idx

"""What every loss does last: keep its terms, average them or add them up."""

from __future__ import annotations

from lazytensor.ops.definition import Array, Namespace

# ATen's codes.
NONE, MEAN, SUM = range(3)


def reduced(xp: Namespace, losses: Array, reduction: int, count: Array | None = None) -> Array:
    """`count` is the divisor of the mean, if that is not the number of terms."""
    if reduction == NONE:
        return losses
    count = xp.true_size(losses) if count is None else count
    return per_term(xp.sum(xp.unpadded(losses)), reduction, count)


def per_term(grad: Array, reduction: int, count: Array) -> Array:
    """The gradient of each term, from that of the reduced loss."""
    return grad / count if reduction == MEAN else grad

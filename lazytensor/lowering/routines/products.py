"""The one product that every matrix multiplication is written with."""

from __future__ import annotations

from jax import lax

from lazytensor import dtypes
from lazytensor.ir.op import Array
from lazytensor.ir.types import Shape

__all__ = ["dot_general"]


def dot_general(
    a: Array, b: Array, summed: tuple[Shape, Shape], batch: tuple[Shape, Shape] = ((), ())
) -> Array:
    """The result has the batch axes, the rest of `a`, then the rest of `b`. Halves give float32."""
    accumulator = dtypes.widened(dtypes.of(a)).numpy
    return lax.dot_general(a, b, (summed, batch), precision_for(a), accumulator)


def precision_for(x: Array) -> lax.Precision | None:
    """Products of halves are exact anyway, and asking for more rules out some of XLA's kernels."""
    return lax.Precision.DEFAULT if dtypes.of(x) in dtypes.HALF else None

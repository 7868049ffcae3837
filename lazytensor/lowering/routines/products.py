"""The one product that every matrix multiplication is written with."""

from __future__ import annotations

from jax import lax

from lazytensor import dtypes
from lazytensor.ir.op import Array
from lazytensor.ir.types import Shape


def dot_general(
    a: Array,
    b: Array,
    summed: tuple[Shape, Shape],
    batch: tuple[Shape, Shape] = ((), ()),
    widen: bool = True,
) -> Array:
    """The result has the batch axes, the rest of `a`, then the rest of `b`.

    Halves are summed in float32, and with `widen` the result is left so.
    """
    result = dtypes.widened(dtypes.of(a)).numpy if widen else a.dtype
    return lax.dot_general(a, b, (summed, batch), precision_for(a), result)


def precision_for(x: Array) -> lax.Precision | None:
    """Products of halves are exact anyway, and asking for more rules out some of XLA's kernels."""
    return lax.Precision.DEFAULT if dtypes.of(x) in dtypes.HALF | dtypes.FLOAT8 else None


def integer_product(a: Array, b: Array) -> Array:
    """Of two matrices of bytes, in int32."""
    if a.dtype != b.dtype:
        a, b = a.astype("int32"), b.astype("int32")
    return lax.dot(a, b, preferred_element_type="int32")

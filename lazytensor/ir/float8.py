"""Conversions of the 8-bit floats as PyTorch makes them: always by way of float32."""

from __future__ import annotations

from lazytensor import dtypes
from lazytensor.dtypes import DType, float8_e4m3fn, float8_e8m0fnu, float32
from lazytensor.ir.op import Array, Namespace

_LARGEST_E4M3 = 448
_MANTISSA_BITS = 23


def cast(xp: Namespace, x: Array, source: DType, target: DType) -> Array:
    if source in dtypes.FLOAT8:
        return xp.cast(xp.convert(x, float32.numpy), target)
    x = xp.cast(x, float32)
    if target is float8_e4m3fn:
        # It has no infinity, and XLA would give NaN where PyTorch saturates.
        x = xp.clip(x, -_LARGEST_E4M3, _LARGEST_E4M3)
    elif target is float8_e8m0fnu:
        # Only an exponent: PyTorch drops the sign, rounds ties up, and has no special case for 0.
        bits = xp.reinterpret(xp.reshape(x, -1), xp.uint32) & 0x7FFFFFFF
        half = xp.uint32(1 << (_MANTISSA_BITS - 1))
        exponent = xp.minimum((bits + half - (bits == half)) >> _MANTISSA_BITS, 255)
        return xp.reshape(xp.reinterpret(exponent.astype(xp.uint8), target.numpy), x.shape)
    return xp.convert(x, target.numpy)

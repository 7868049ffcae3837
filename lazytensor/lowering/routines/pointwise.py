"""Elementwise functions that `jax.numpy` lacks, or computes differently from PyTorch."""

from __future__ import annotations

import jax.numpy as jnp
from jax import lax
from jax.ad_checkpoint import checkpoint_name
from jax.lax import logistic, rsqrt
from jax.scipy import special

from lazytensor.ir.op import Array

__all__ = [
    "copysign",
    "integer_power",
    "logistic",
    "opaque",
    "ordinary",
    "quotient",
    "rsqrt",
    "signbit",
    "special",
    "stored",
]


def opaque(x: Array) -> Array:
    """`x`, hidden from XLA's algebra, which would make 100 of `log(exp(100))` instead of inf."""
    if x.dtype == jnp.float64:
        # A TPU emulates float64, and cannot round it.
        return lax.platform_dependent(x, tpu=lax.optimization_barrier, default=_rounded)
    return _rounded(x) if jnp.issubdtype(x.dtype, jnp.floating) else lax.optimization_barrier(x)


def _rounded(x: Array) -> Array:
    """Rounding to its own precision emits no code and, unlike a barrier, always fuses."""
    limits = jnp.finfo(x.dtype)
    return lax.reduce_precision(x, exponent_bits=limits.nexp, mantissa_bits=limits.nmant)


def ordinary(x: Array) -> Array:
    """`x`, which is far above the denormals or 0. So its terms need not keep theirs."""
    # This emits no code, and `lowering.denormals` looks no further than an unknown primitive.
    return checkpoint_name(x, "ordinary")


def stored(x: Array) -> Array:
    """`x`, computed once. XLA copies cheap ops into each reader, and the copies round apart."""
    return lax.optimization_barrier(x)


def signbit(x: Array) -> Array:
    if x.dtype != jnp.float64:
        return jnp.signbit(x)
    # A TPU's float64 is a pair of float32, so it has no bits of its own to read.
    return lax.platform_dependent(
        x, tpu=lambda x: jnp.signbit(x.astype(jnp.float32)), default=jnp.signbit
    )


def copysign(x: Array, sign: Array) -> Array:
    size = jnp.abs(jnp.asarray(x, jnp.result_type(x, sign)))
    return jnp.where(signbit(sign), -size, size)


def quotient(x: Array, divisor: Array) -> Array:
    """`lowering.rounding` keeps it a true division."""
    return lax.div(*jnp.broadcast_arrays(x, divisor))


def integer_power(x: Array, exponent: Array) -> Array:
    """For exponents that are not negative. `jnp.power` reads only their six lowest bits."""
    result = jnp.ones_like(x)
    for bit in range(8 * x.dtype.itemsize):
        result = result * jnp.where((exponent >> bit) & 1, x, 1)
        x = x * x
    return result

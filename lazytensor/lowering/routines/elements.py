"""Converting elements from one dtype to another."""

from __future__ import annotations

import jax.numpy as jnp
import numpy as np
from jax import lax

from lazytensor.ir.op import Array
from lazytensor.lowering.routines.pointwise import opaque


def convert(x: Array, dtype: np.dtype) -> Array:
    # This also drops JAX's weak typing, which would leak into the next kernel's promotion.
    converted = lax.convert_element_type(x, dtype)
    # XLA would turn a product with a converted mask into a select, but NaN * False is NaN.
    is_mask = x.dtype == np.bool_ and jnp.issubdtype(dtype, jnp.inexact)
    return opaque(converted) if is_mask else converted


def reinterpret(flat: Array, dtype: np.dtype) -> Array:
    return flat.view(dtype)


def make_complex(real: Array, imag: Array) -> Array:
    return lax.complex(*jnp.broadcast_arrays(real, imag))

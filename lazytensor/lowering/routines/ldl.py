"""The Bunch-Kaufman factorisation of symmetric matrices, which XLA lacks."""

from __future__ import annotations

import math
from functools import partial

import jax.numpy as jnp
from jax import lax

from lazytensor.ir.op import Array

# The choice of pivot that bounds the growth of the elements best.
_ALPHA = (1 + math.sqrt(17)) / 8


def ldl(a: Array, hermitian: bool) -> tuple[Array, Array, Array]:
    """The factors of the lower triangle, with pivots and error codes, all in LAPACK's form."""
    if not a.size:
        return a, jnp.zeros(a.shape[:-1], jnp.int32), jnp.zeros(a.shape[:-2], jnp.int32)
    return jnp.vectorize(partial(_factor, hermitian=hermitian), signature="(n,n)->(n,n),(n),()")(a)


def _choose(a: Array, k: Array) -> tuple[Array, Array, Array]:
    """The row to swap in, whether the pivot is a block of two rows, and whether it is zero."""
    at = jnp.arange(len(a))

    def size(x: Array) -> Array:
        return jnp.abs(x.real) + jnp.abs(x.imag)

    own, column = size(a[k, k]), jnp.where(at > k, size(a[:, k]), 0)
    rival, largest = column.argmax(), column.max()
    in_row = jnp.where((at >= k) & (at != rival), size(a[rival]), 0).max()
    zero = (jnp.maximum(own, largest) == 0) | jnp.isnan(own)
    swaps = ~zero & (own < _ALPHA * largest) & (own < _ALPHA * largest * (largest / in_row))
    return jnp.where(swaps, rival, k), swaps & (size(a[rival, rival]) < _ALPHA * in_row), zero


def _factor(a: Array, hermitian: bool) -> tuple[Array, Array, Array]:
    at = jnp.arange(len(a))
    mirror = jnp.conj if hermitian else jnp.asarray

    def eliminate(state: tuple[Array, ...]) -> tuple[Array, ...]:
        k, a, pivots, info = state
        partner, paired, zero = _choose(a, k)
        last = k + paired
        order = jnp.where(at == last, partner, jnp.where(at == partner, last, at))
        # The columns that are done keep their order.
        a = jnp.where(at >= k, a[order][:, order], a)
        below = at > last
        first, second = jnp.where(below, a[:, k], 0), jnp.where(below & paired, a[:, last], 0)
        # A single pivot is treated as a diagonal block that holds it twice.
        block = jnp.stack([a[k, k], jnp.where(paired, a[last, k], 0), a[last, last]])
        scale = jnp.abs(block).max()
        top, off, bottom = block / scale
        divisor = (top * bottom - off * mirror(off)) * scale
        left = jnp.where(zero, first, (first * bottom - second * off) / divisor)
        right = jnp.where(paired, (second * top - first * mirror(off)) / divisor, 0)
        a -= jnp.where(zero, 0, jnp.outer(left, mirror(first)) + jnp.outer(right, mirror(second)))
        a = jnp.where(below[:, None] & (at == last), right[:, None], a)
        a = jnp.where(below[:, None] & (at == k), left[:, None], a)
        code = jnp.where(paired, -1, 1) * (partner + 1)
        pivots = jnp.where((at == k) | (at == last), code, pivots)
        return last + 1, real_diagonal(a), pivots, jnp.where(zero & (info == 0), k + 1, info)

    def real_diagonal(x: Array) -> Array:
        return jnp.where(at[:, None] == at, x.real, x) if hermitian else x

    whole, start = real_diagonal(jnp.tril(a) + mirror(jnp.tril(a, -1)).T), jnp.zeros((), at.dtype)
    _, a, pivots, info = lax.while_loop(
        lambda state: state[0] < len(at), eliminate, (start, whole, jnp.zeros_like(at), start)
    )
    return jnp.tril(a), pivots.astype(jnp.int32), info.astype(jnp.int32)

"""JAX's Pallas kernel for attention on a TPU."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from lazytensor.ir.attention import Attended, Attention
from lazytensor.ir.op import Array

# A block is a whole number of the TPU's 128 lanes.
_BLOCKS = 512, 256, 128


def applies(call: Attention) -> bool:
    """The kernel adds no numbers to the scores, has no dropout, and multiplies in bfloat16."""
    if call.mask is not None or call.dropout or call.query.dtype != jnp.bfloat16:
        return False
    widths = call.query.shape[3], call.value.shape[3]
    return min(call.scores_shape[2:]) >= _BLOCKS[-1] and all(x in (64, 128, 256) for x in widths)


def _attending(call: Attention, with_statistics: bool) -> Callable[..., Any]:
    """A function of query, key and value, which pads them to whole blocks."""
    # Importing Pallas takes a second.
    from jax.experimental.pallas.ops.tpu import splash_attention as splash

    _, heads, queries, keys = call.scores_shape
    lengths = queries + -queries % _BLOCKS[-1], keys + -keys % _BLOCKS[-1]
    rows, columns = (next(size for size in _BLOCKS if not length % size) for length in lengths)
    sizes = splash.BlockSizes(rows, columns, columns, rows, columns, columns, rows, columns)
    mask = splash.CausalMask(lengths) if call.is_causal else splash.FullMask(lengths)
    kernel = splash.make_splash_mha_single_device(
        splash.MultiHeadMask([mask] * heads), block_sizes=sizes, save_residuals=with_statistics
    )
    segments = None
    if lengths[1] > keys:
        is_padding = jnp.arange(lengths[1]) >= keys
        segments = splash.SegmentIds(jnp.zeros(lengths[0], jnp.int32), is_padding.astype(jnp.int32))

    def attend(query: Array, key: Array, value: Array) -> Any:
        query = (query.astype(jnp.float32) * call.scale).astype(query.dtype)
        padded = [
            jnp.pad(x, [(0, 0), (0, 0), (0, length - x.shape[2]), (0, 0)])
            for x, length in zip((query, key, value), (*lengths, lengths[1]))
        ]
        results = jax.vmap(lambda *each: kernel(*each, segments))(*padded)
        return jax.tree.map(lambda x: x[:, :, :queries], results)

    return attend


def forward(call: Attention) -> Attended:
    # Pallas takes no 64-bit indices.
    with jax.enable_x64(False), jax.default_matmul_precision("default"):
        output, (log_total,) = _attending(call, True)(*call[:3])
    return Attended(output, jnp.zeros_like(log_total)[..., None], log_total[..., None])


def backward(call: Attention, saved: Attended, grad: Array) -> tuple[Array, ...]:
    """JAX offers it only with a forward pass of its own, which is the same call as the first."""
    with jax.enable_x64(False), jax.default_matmul_precision("default"):
        return jax.vjp(_attending(call, False), *call[:3])[1](grad)

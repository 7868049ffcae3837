"""Loops that compile once, however often they run. The state keeps its shapes and dtypes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.lax import cond as branch
from jax.lax import optimization_barrier as together
from jax.lax import scan as loop_over
from jax.lax import while_loop as loop_while

from lazytensor.ir.op import Array

__all__ = ["branch", "loop_over", "loop_over_first", "loop_while", "together"]


def loop_over_first(
    count: Array, step: Callable[..., Any], state: Any, rows: Sequence[Array], reverse: bool
) -> Any:
    """`loop_over`, for only the first `count` rows. The others give zeros."""

    def row_at(number: Array) -> list[Array]:
        return [
            lax.dynamic_index_in_dim(x, number, 0, False, allow_negative_indices=False)
            for x in rows
        ]

    def turn(number: Array, carried: Any) -> Any:
        number = count - 1 - number if reverse else number
        new, outputs = step(carried[0], row_at(number))
        pairs = zip(carried[1], outputs)
        return new, [
            lax.dynamic_update_index_in_dim(*x, number, 0, allow_negative_indices=False)
            for x in pairs
        ]

    kinds = jax.eval_shape(step, state, row_at(0))[1]
    return lax.fori_loop(
        0, count, turn, (state, [jnp.zeros((len(rows[0]), *x.shape), x.dtype) for x in kinds])
    )

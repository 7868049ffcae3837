"""Loops that compile once, however often they run. The state keeps its shapes and dtypes."""

from jax.lax import cond as branch
from jax.lax import optimization_barrier as together
from jax.lax import scan as loop_over
from jax.lax import while_loop as loop_while

__all__ = ["branch", "loop_over", "loop_while", "together"]

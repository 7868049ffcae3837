"""The namespace that kernels see while they are traced."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp

from lazytensor.ir.attention import Attention, AttentionKernel
from lazytensor.ir.checks import Check
from lazytensor.ir.namespace import BaseNamespace
from lazytensor.ir.op import Array
from lazytensor.ir.sharding import Sharding
from lazytensor.lowering import attention, meshes, routines
from lazytensor.lowering.cpu import convolution as cpu_convolution
from lazytensor.lowering.routines import convolution

_PRECISIONS = {"high": "high", "medium": "default"}


@contextmanager
def tracing() -> Iterator[None]:
    """JAX's settings for our kernels. They are thread-local, so the user's JAX code is spared."""
    with (
        jax.enable_x64(True),
        jax.numpy_rank_promotion("allow"),
        jax.numpy_dtype_promotion("standard"),
        jax.default_matmul_precision("highest"),
    ):
        yield


class JaxNamespace(BaseNamespace, library=jnp, routines=routines):
    """One is made for each trace, and gathers its checks into an error word.

    The word is `[code, value]`. Code 0 is no error, -1 an error in an earlier Program, and
    `n` a violation of `checks[n - 1]`, the first that failed.
    """

    # What the code is for, which is not `platform` where the CPU stands in. None in inference.
    backend: str | None = None
    # Whether the host has made the checks of the running kernel.
    is_verified = False

    def __init__(self, platform: str, earlier_word: Array | None = None) -> None:
        self.platform = platform
        self.step = 0
        self.checks: list[Check] = []
        self._code: Array = 0 if earlier_word is None else jnp.where(earlier_word[0] == 0, 0, -1)
        self._value: Array = 0
        self._code_after_step = {-1: self._code}

    def check(self, ok: Array, error_type: type[Exception], message: str, value: Array = 0) -> None:
        """Report an error unless all of `ok` holds. The kernel goes on, so it must not trap."""
        if self.is_verified:
            return
        self.checks.append(Check(self.step, error_type, message))
        lowest = jnp.iinfo(jnp.int64).min
        offenders = jnp.where(ok, lowest, jnp.asarray(value).astype(jnp.int64))
        first = (self._code == 0) & ~jnp.all(ok)
        self._value = jnp.where(first, jnp.max(offenders, initial=lowest), self._value)
        self._code = jnp.where(first, len(self.checks), self._code)
        self._code_after_step[self.step] = self._code

    def failed_within(self, checked_steps: int) -> Array:
        codes = list(self._code_after_step.values())
        return codes[min(checked_steps, len(codes) - 1)] != 0

    def error_word(self) -> Array:
        return jnp.stack([self._code, self._value], dtype=jnp.int64)

    def fused_attention(self, call: Attention) -> AttentionKernel | None:
        return attention.kernel_for(
            call, self.backend, meshes.known[self.mesh] if self.mesh else None
        )

    def precision(self, name: str) -> Any:
        return jax.default_matmul_precision(_PRECISIONS[name])

    def constrain(self, x: Array, sharding: Sharding) -> Array:
        if sharding.mesh != self.mesh:
            return x
        return jax.lax.with_sharding_constraint(x, meshes.named(sharding))

    def correlate(self, *arguments: Any) -> Array:
        return (cpu_convolution if self.platform == "cpu" else convolution).correlate(*arguments)

    def correlate_batches(self, *arguments: Any) -> Array:
        routines = cpu_convolution if self.platform == "cpu" else convolution
        return routines.correlate_batches(*arguments)

    def vjp(self, function: Callable[..., Any], primals: Sequence[Array], cotangent: Any) -> Any:
        """The gradients of `function(*primals)`, by PyTorch's convention for complex values."""
        # The forward pass made its own checks, and tracers of this one must not escape.
        state = vars(self) | {"checks": list(self.checks)}
        state["differentiating"] = self.differentiating
        self._code_after_step, self.differentiating = {}, True
        try:
            _, pull_back = jax.vjp(function, *primals)
        finally:
            vars(self).update(state)
        return jax.tree.map(_conjugate, pull_back(jax.tree.map(_conjugate, cotangent)))


def _conjugate(x: Array) -> Array:
    return jnp.conj(x) if jnp.iscomplexobj(x) else x

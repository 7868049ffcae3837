"""The namespace that kernels see while they are traced."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp

from lazytensor.ir.attention import Attention, AttentionKernel
from lazytensor.ir.call import Call
from lazytensor.ir.checks import Check
from lazytensor.ir.namespace import BaseNamespace
from lazytensor.ir.op import Array
from lazytensor.ir.program import Program
from lazytensor.ir.sharding import Sharding
from lazytensor.lowering import attention, fusion, meshes, routines
from lazytensor.lowering.cpu import convolution as cpu_convolution
from lazytensor.lowering.foreign import JaxFunction
from lazytensor.lowering.routines import convolution

_PRECISIONS = {"high": "high", "medium": "default"}
_SCRAMBLERS = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D
# The code and the value of the error word.
Errors = tuple[Array, Array]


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

    The word is `[code, value]`. The code is the number of the first check that failed, from 1, or
    else 0. The value is the one that failed it.
    """

    # What the code is for, which is not `platform` where the CPU stands in. None in inference.
    backend: str | None = None
    fused: attention.FusedKernels | None = None
    # Whether the host has made the checks of the running kernel.
    is_verified = False

    def __init__(self, platform: str) -> None:
        self.platform = platform
        self.checks: list[Check] = []
        # The step of the Program that is being traced.
        self.step = 0
        self._code: Array = 0
        self._value: Array = 0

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

    def evaluate(
        self,
        program: Program,
        inputs: Sequence[Array],
        numbers: Sequence[Array],
        after_step: Callable[[int, Any], None] | None = None,
    ) -> list[Array]:
        """The outputs of `program`."""
        values: list[Array] = [None] * len(program.instructions) + list(inputs)
        cuts = fusion.cuts(program) if self.platform == "cpu" else ()
        for step, (instruction, operands, own) in enumerate(program.steps()):
            self.is_verified = instruction.is_verified
            result = instruction.run(self, [values[each] for each in operands], numbers[own])
            if after_step:
                after_step(step, result)
            values[step] = jax.lax.optimization_barrier(result) if step in cuts else result
        return [values[value] for value in program.outputs]

    def run_body(
        self,
        body: Call,
        parameters: dict[int, Array],
        operands: Sequence[Array],
        numbers: Sequence[Array],
        errors: Errors,
        turn: Array = None,
    ) -> tuple[list[Array], Errors]:
        """Inside one of XLA's loops or branches, which must carry the `errors`."""
        outer = self.parameters, self.salt, self.is_verified, self._code, self._value
        self.parameters, (self._code, self._value) = parameters, errors
        if turn is not None:
            mixed = (turn + (1 if self.salt is None else self.salt)) * _SCRAMBLERS[0]
            self.salt = ((mixed ^ (mixed >> 29)) * _SCRAMBLERS[1]) & (2**63 - 1)
        try:
            numbers = list(map(self.cast, numbers, body.number_dtypes))
            return self.evaluate(body.body.program, operands, numbers), self.errors
        finally:
            self.parameters, self.salt, self.is_verified, self._code, self._value = outer

    @property
    def errors(self) -> Errors:
        return jnp.asarray(self._code, jnp.int64), jnp.asarray(self._value, jnp.int64)

    @errors.setter
    def errors(self, errors: Errors) -> None:
        self._code, self._value = errors

    def fused_attention(self, call: Attention) -> AttentionKernel | None:
        mesh = meshes.known[self.mesh] if self.mesh else None
        return self.fused.kernel_for(call, self.backend, mesh) if self.fused else None

    def call_foreign(self, function: JaxFunction, operands: Sequence[Array]) -> list[Array]:
        return function.call(self.backend, operands)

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
        state |= {"differentiating": self.differentiating, "only_types": self.only_types}
        self.differentiating, self.only_types = True, False
        try:
            _, pull_back = jax.vjp(function, *primals)
        finally:
            vars(self).update(state)
        return jax.tree.map(_conjugate, pull_back(jax.tree.map(_conjugate, cotangent)))


def _conjugate(x: Array) -> Array:
    return jnp.conj(x) if jnp.iscomplexobj(x) else x

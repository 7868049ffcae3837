"""A user's JAX function inside our Programs.

It goes in as exported StableHLO, so that neither our passes nor our settings for JAX change it.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import jaxpr_as_fun

from lazytensor.ir.foreign import Foreign
from lazytensor.ir.op import Array

_SETTINGS = "default_matmul_precision", "numpy_rank_promotion", "numpy_dtype_promotion"


def settings_now(wide: bool) -> tuple[tuple[str, Any], ...]:
    found = ((name, getattr(jax.config, f"jax_{name}")) for name in _SETTINGS)
    return *found, ("enable_x64", wide)


class JaxFunction(Foreign):
    """`function` takes and returns a list of arrays. `backend` is where it is first to run."""

    def __init__(
        self,
        name: str,
        function: Callable[..., list[Array]],
        operands: Sequence[jax.ShapeDtypeStruct],
        backend: str,
        settings: tuple[tuple[str, Any], ...],
    ) -> None:
        self.name, self._backend, self._settings = name, backend, settings
        self._operands = operands
        with self._as_it_was_called():
            self._traced = jax.jit(function, keep_unused=True).trace(*operands)
        self._exported: dict[str, jax.export.Exported] = {}
        text = self._text(backend)
        if re.search(r"python_\w+_callback|is_host_transfer = true", text):
            raise ValueError(f"call_jax: {name} calls back to the host, which a graph cannot do")
        self.digest = hashlib.sha256(text.encode()).hexdigest()[:32]

    @contextmanager
    def _as_it_was_called(self) -> Iterator[None]:
        with ExitStack() as stack:
            for name, value in self._settings:
                stack.enter_context(getattr(jax, name)(value))
            yield

    def _text(self, backend: str) -> str:
        with self._as_it_was_called():
            return self._traced.lower(lowering_platforms=(_platform(backend),)).as_text()

    def _run(self, *operands: Array) -> list[Array]:
        """Not the function itself, which may since have come to see other values."""
        return jaxpr_as_fun(self._traced.jaxpr)(*operands)

    def call(self, backend: str | None, operands: Sequence[Array]) -> list[Array]:
        backend = backend or self._backend
        if backend not in self._exported:
            # It runs in this process, so its kernels need no promise of compatibility.
            targets = set(re.findall(r'custom_call @"?([^"(]+)', self._text(backend)))
            unchecked = list(map(jax.export.DisabledSafetyCheck.custom_call, targets))
            options = {"platforms": [_platform(backend)], "disabled_checks": unchecked}
            with self._as_it_was_called():
                export = jax.export.export(jax.jit(self._run), **options)  # type: ignore[arg-type]
                self._exported[backend] = export(*self._operands)
        return list(self._exported[backend].call(*operands))

    def gradient(self, wanted: tuple[int, ...], given: tuple[int, ...]) -> JaxFunction:
        """The gradients of the `wanted` operands, from all operands and those of some results."""
        count, results = len(self._operands), self._traced.jaxpr.out_avals

        def pull_back(*arrays: Array) -> list[Array]:
            def forward(*chosen: Array) -> list[Array]:
                replaced = dict(enumerate(arrays[:count])) | dict(zip(wanted, chosen))
                found = self._run(*replaced.values())
                return [found[i] for i in given]

            # For complex values, PyTorch's gradient is the conjugate of JAX's.
            _, transposed = jax.vjp(forward, *(arrays[i] for i in wanted))
            return list(map(jnp.conj, transposed(list(map(jnp.conj, arrays[count:])))))

        seeds = [jax.ShapeDtypeStruct(results[i].shape, results[i].dtype) for i in given]
        where = [*self._operands, *seeds], self._backend, self._settings
        return JaxFunction(f"grad_{self.name}", pull_back, *where)


def _platform(backend: str) -> str:
    return "cuda" if backend == "gpu" else backend

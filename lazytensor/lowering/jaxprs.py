"""Running a jaxpr on values of another kind, which is how a pass rewrites it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from jax.extend.core import Literal

from lazytensor.ir.op import Array

V = TypeVar("V")

# JAX's primitives that hold jaxprs, and the parameters that do.
_CALLS = {"jit": "jaxpr", "custom_jvp_call": "call_jaxpr"}
BODIES = {"scan": ("jaxpr",), "while": ("cond_jaxpr", "body_jaxpr"), "cond": ("branches",)}


def interpret(
    closed: Any,
    arguments: Sequence[V],
    constant: Callable[[Array], V],
    apply: Callable[[Any, list[V]], Sequence[V]],
) -> list[V]:
    """`apply` gets each equation with its operands. Plain calls are inlined."""
    jaxpr = closed.jaxpr
    values = dict(zip(jaxpr.invars, arguments)) | dict(
        zip(jaxpr.constvars, map(constant, closed.consts))
    )

    def read(x: Any) -> V:
        return constant(x.val) if type(x) is Literal else values[x]

    for equation in jaxpr.eqns:
        operands, inner = list(map(read, equation.invars)), _CALLS.get(equation.primitive.name)
        with equation.ctx.manager:
            if inner:
                results: Sequence[V] = interpret(equation.params[inner], operands, constant, apply)
            else:
                results = apply(equation, operands)
        values.update(zip(equation.outvars, results))
    return list(map(read, jaxpr.outvars))


def bind(
    equation: Any,
    arrays: Sequence[Array],
    rewrite: Callable[[Any], Any] | None = None,
    **changes: Any,
) -> Sequence[Array]:
    """The equation's primitive on `arrays`. `rewrite` is applied to the bodies of loops."""
    primitive, params = equation.primitive, equation.params | changes
    for key in BODIES.get(primitive.name, ()):
        assert rewrite
        body = params[key]
        params[key] = tuple(map(rewrite, body)) if isinstance(body, tuple) else rewrite(body)
    results = primitive.bind(*arrays, **primitive.get_bind_params(params))
    return results if primitive.multiple_results else [results]

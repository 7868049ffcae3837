"""Rewriting a jaxpr so that it keeps the denormals that matter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from lazytensor.ir.op import Array
from lazytensor.lowering import jaxprs
from lazytensor.lowering.denormals import arithmetic
from lazytensor.lowering.denormals.analysis import Graph, Risk, Value


def keep_denormals(
    closed: Any, are_numbers: Sequence[bool], platform: str, is_body: bool = False
) -> tuple[Any, list[int]]:
    """The new closed jaxpr, and the positions of the numbers that must not arrive as denormals."""
    if platform == "gpu":
        return closed, []
    graph = Graph(closed, are_numbers, platform, is_body)
    floors = graph.floors()
    raised = [position for position, value in enumerate(graph.inputs) if value in floors]
    # The host rounds the numbers of a Program, but a body rounds its own.
    roundings = {
        step
        for step in graph.steps
        if is_body and step.name == "convert_element_type" and step.operands[0] in floors
        if step.results[0].risk
    }
    if not roundings and not any(x.is_exact or x.name in jaxprs.BODIES for x in graph.steps):
        return closed, raised

    def in_body(body: Any) -> Any:
        # Numbers enter a loop as Python's floats.
        numbers = [not x.shape and x.dtype == np.float64 for x in body.in_avals]
        return keep_denormals(body, numbers, platform, True)[0]

    def run(*arguments: Array) -> list[Array]:
        arrays: dict[Value, Array] = dict(zip(graph.inputs, arguments))
        operands: dict[Value, arithmetic.Operand] = {}

        def read(value: Value) -> Array:
            return arrays.get(value, value.constant)

        def operand(value: Value) -> arithmetic.Operand:
            if value not in operands:
                array = jnp.asarray(read(value), value.dtype)
                operands[value] = arithmetic.Operand(array, value.risk is Risk.NONE)
            return operands[value]

        for step in graph.steps:
            with step.equation.ctx.manager:
                if step.is_exact:
                    results = [arithmetic.apply(step.equation, list(map(operand, step.operands)))]
                elif step in roundings:
                    results = [arithmetic.raised(read(step.operands[0]), step.results[0].dtype)]
                else:
                    results = [*jaxprs.bind(step.equation, list(map(read, step.operands)), in_body)]
            arrays.update(zip(step.results, results))
        return list(map(read, graph.outputs))

    return jax.make_jaxpr(run)(*closed.in_avals), raised

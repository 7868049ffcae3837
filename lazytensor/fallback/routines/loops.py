"""Loops over whole arrays, with the signatures of `lax.scan` and `lax.while_loop`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from lazytensor.ir.op import Array


def loop_over(
    step: Callable[..., Any], state: Any, rows: tuple[Array, ...], reverse: bool = False
) -> tuple[Any, Any]:
    """There must be at least one row. A step's output is an array, or a list of them."""
    direction, outputs = -1 if reverse else 1, []
    for row in zip(*(each[::direction] for each in rows)):
        state, output = step(state, row)
        outputs.append(output)
    if isinstance(output, list):
        return state, list(map(np.stack, zip(*outputs[::direction])))
    return state, np.stack(outputs[::direction])


def loop_while(goes_on: Callable[[Any], Array], step: Callable[[Any], Any], state: Any) -> Any:
    while goes_on(state):
        state = step(state)
    return state


def together(arrays: list[Array]) -> list[Array]:
    return arrays

"""Indices that cannot be out of range, whatever the data: a remainder, or an order.

Their checks are dropped, so that a write which follows them need not wait for the device. Beam
search gathers by such indices, and then writes, several times for each token.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.fallback.namespace import CheckFailed
from lazytensor.ir.instruction import Instruction, Projection
from lazytensor.ir.node import Node
from lazytensor.ir.types import TensorType
from lazytensor.runtime import known

_RANK = frozenset({"topk", "sort", "argmax", "argmin"})
_PICK = frozenset({"gather", "index_select"})
_KEEP = _PICK | {"view", "reshape", "unsqueeze", "squeeze", "expand", "select", "slice", "clone"}


def _limit(node: Node) -> int | None:
    """A number that is above all of its elements, of which none is negative."""
    while node.buffer is None and node.dtype is dtypes.int64:
        if type(node.instruction) is Projection:
            if node.instruction.index != 1 or node.operands[0].instruction.op.family not in _RANK:
                return None
            node = node.operands[0]
        op, arguments = node.instruction.op, node.instruction.arguments
        if op.family in _RANK:
            ranked, dim = node.operands[0].type, op.argument(arguments, op.positions["dim"])
            return ranked.shape[dim] if ranked.shape and dim is not None else ranked.size
        if op.family == "remainder" and type(arguments[0]) is TensorType and node.numbers:
            (divisor,) = node.numbers
            return divisor if type(divisor) is int and divisor > 0 else None
        if op.family not in _KEEP:
            return None
        node = node.operands[0]
    return None


def prove(instruction: Instruction, operands: Sequence[Node], numbers: Sequence[Any]) -> bool:
    """Whether its checks pass on any data."""
    if instruction.op.family not in _PICK or (limit := _limit(operands[1])) is None:
        return False
    largest = np.broadcast_to(np.int64(limit - 1), operands[1].shape)
    try:
        return known.passes(instruction, [None, largest], numbers)
    except CheckFailed:
        return False

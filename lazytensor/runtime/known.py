"""The small integers that the host knows: labels, token ids, masks and positions.

What derives from them alone is computed in NumPy when a check or a read asks. So a bad label raises
at the call, and reading a mask is no barrier. The graph keeps its own nodes for them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from lazytensor import dtypes
from lazytensor.fallback import eager
from lazytensor.fallback.namespace import CheckFailed, NeedsXla, NumpyNamespace
from lazytensor.ir.checks import Failure, guard
from lazytensor.ir.instruction import Instruction, Projection
from lazytensor.ir.node import Node
from lazytensor.ir.op import Array, Trait
from lazytensor.ir.types import Shape, TensorType
from lazytensor.metrics import tally
from lazytensor.recorder.keys import LiveNumber
from lazytensor.runtime.context import local, process

# In elements. An op that only picks some of them may read a whole dataset.
_SMALL, _DATASET = 1 << 20, 1 << 25
# Pending nodes keep what was derived for them, so between two barriers only this many bytes are.
_BUDGET = 64 << 20
_PICKS = Trait.MOVES_ELEMENTS | Trait.CPU_INDICES | Trait.FUSES


def _is_exact(value_type: TensorType | None, limit: int) -> bool:
    return value_type is None or (not value_type.dtype.is_inexact and value_type.size <= limit)


def _is_cheap(instruction: Instruction) -> bool:
    op, results = instruction.op, instruction.type
    if op is guard or op.multiplier or instruction.checked or Trait.OPAQUE in op.traits:
        return False
    if _is_exact_on_one_value(instruction):
        return True
    limit = _DATASET if op.traits & _PICKS and not op.pointwise else _SMALL
    return all(_is_exact(each, limit) for each in instruction.operand_types) and all(
        _is_exact(each, _SMALL) for each in (results if type(results) is tuple else (results,))
    )


def _is_exact_on_one_value(instruction: Instruction) -> bool:
    """Such as `isinf(loss)` or `loss.mean()`, which loops ask once the loss has been computed."""
    result, operands = instruction.type, instruction.operand_types
    if type(result) is not TensorType or {each.size for each in (result, *operands)} != {1}:
        return False
    if instruction.op.pointwise:
        return result.dtype is dtypes.bool_
    return len(operands) == 1 and not instruction.number_dtypes


def value_of(node: Node) -> Any:
    """Its value as an array that nobody may write to, or None if only the device can tell."""
    if type(node.buffer) is np.ndarray:
        return node.buffer
    if hasattr(node, "known") and type(node.buffer) is not Failure:
        return node.known
    # Another thread's barrier may be handing these nodes their buffers.
    with process.barrier_lock:
        return _derive(node)


def _derive(node: Node) -> Any:
    stack, state = [node], local.state
    while stack:
        top = stack[-1]
        if top.buffer is not None or hasattr(top, "known"):
            if top.buffer is not None and not _is_at_hand(top):
                return None
            stack.pop()
        # A number that a replay draws anew is not known before the replay has begun.
        elif not _is_cheap(top.instruction) or any(isinstance(x, LiveNumber) for x in top.numbers):
            return None
        elif missing := [x for x in top.operands if x.buffer is None and not hasattr(x, "known")]:
            stack += missing
        elif all(x.buffer is None or _is_at_hand(x) for x in top.operands):
            state.known_bytes += getattr(top.type, "nbytes", 0)
            if state.known_bytes > _BUDGET:
                return None
            try:
                found = compute(top.instruction, list(map(_array, top.operands)), top.numbers)
            except NeedsXla:
                return None
            # A view could be of memory that is donated later.
            top.known = found if type(found) is tuple else np.array(found)
        else:
            return None
    return _array(node)


def keep(node: Node) -> None:
    """Call it before the node's array moves to the device."""
    if _is_exact(node.type, _DATASET):
        node.known = node.buffer


def _is_at_hand(node: Node) -> bool:
    is_whole = type(node.buffer) is np.ndarray or getattr(
        node.buffer, "is_fully_addressable", False
    )
    return is_whole and (_is_exact(node.type, _DATASET) or node.type.size == 1)


def _array(node: Node) -> Any:
    if type(node.buffer) is np.ndarray:
        return node.buffer
    if not hasattr(node, "known"):
        node.known = np.array(node.buffer)
        tally["bytes_to_host"] += node.type.nbytes
    return node.known


def compute(instruction: Instruction, operands: Sequence[Any], numbers: Sequence[Any]) -> Any:
    if type(instruction) is Projection:
        return operands[0][instruction.index]
    return operands[0] if instruction.sharding else eager.run(instruction, operands, numbers)


class _Unknown:
    """Has the shape and dtype of an operand, and fails at any use of its values."""

    def __init__(self, shape: Shape, dtype: np.dtype) -> None:
        self.shape, self.dtype, self.ndim = shape, dtype, len(shape)

    size = TensorType.size

    def __array__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError("only the device has this value")

    __bool__ = __eq__ = __ne__ = __array__


_NUMPY = NumpyNamespace()


class _AllPassed(Exception):
    pass


class _Checker(NumpyNamespace):
    """Runs a kernel as far as its last check."""

    def __init__(self, count: int) -> None:
        self._left = count

    def check(self, ok: Array, error_type: type[Exception], message: str, value: Array = 0) -> None:
        super().check(ok, error_type, message, value)
        self._left -= 1
        if not self._left:
            raise _AllPassed

    def reshape(self, x: Array, shape: Any) -> Array:
        if type(x) is not _Unknown:
            return np.reshape(x, shape)
        # Elements of no size cost nothing.
        return _Unknown(np.empty(x.shape, []).reshape(shape).shape, x.dtype)

    def atleast_1d(self, x: Array) -> Array:
        return self.reshape(x, x.shape or (1,))

    def convert(self, x: Array, dtype: np.dtype) -> Array:
        return _Unknown(x.shape, dtype) if type(x) is _Unknown else _NUMPY.convert(x, dtype)


def passes(instruction: Instruction, values: Sequence[Any], numbers: Sequence[Any]) -> bool:
    """True if its checks pass, and False if they need an operand whose value is None.

    Raises CheckFailed.
    """
    if (limit := instruction.op.index_limit) and (indices := values[1]) is not None:
        # Seen as unsigned, a negative index is a large one.
        largest = np.maximum.reduce(indices.astype(np.uint64), None, initial=0)
        if largest < limit(instruction.operand_types[0].shape):
            return True
    operands = [
        _Unknown(each.shape, each.dtype.numpy) if value is None else value
        for value, each in zip(values, instruction.operand_types)
    ]
    arrays = [np.asarray(n, dtype.numpy) for n, dtype in zip(numbers, instruction.number_dtypes)]
    try:
        with np.errstate(all="ignore"):
            instruction.run(_Checker(instruction.check_count), operands, arrays)
    except _AllPassed:
        pass
    except (TypeError, AttributeError, NeedsXla):
        return False
    return True


def verified(instruction: Instruction, operands: Sequence[Node], numbers: Sequence[Any]) -> Any:
    """The values that its checks passed on, or None if they need the device. Raises if not."""
    if Trait.OPAQUE in instruction.op.traits:
        return None
    values = [None if each.dtype.is_inexact else value_of(each) for each in operands]
    try:
        return values if passes(instruction, values, numbers) else None
    except CheckFailed as found:
        raise found.naming(instruction.op.family) from None

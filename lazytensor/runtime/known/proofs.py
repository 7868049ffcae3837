"""Making the checks of an instruction on the host.

Its kernel runs in NumPy as far as its last check. An operand whose values the host lacks is a
stand-in, which answers comparisons from its interval. So a check is written once, in the kernel.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from lazytensor import dtypes
from lazytensor.fallback.namespace import NeedsXla, NumpyNamespace
from lazytensor.fallback.routines import elements
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.intervals import ONE, Interval, range_of
from lazytensor.ir.op import Array, Trait
from lazytensor.ir.types import Shape, TensorType
from lazytensor.runtime.known.facts import Fact


class _Attempt(NamedTuple):
    """A proof from intervals alone."""

    numbers: list[Any]
    intervals: list[Interval]
    passes: bool


# A loop makes the same checks in each turn.
_last: WeakKeyDictionary[Instruction, _Attempt] = WeakKeyDictionary()


def passes(instruction: Instruction, given: Sequence[Fact], numbers: Sequence[Any]) -> bool:
    """True if its checks pass, and False if only the device can tell. Raises CheckFailed."""
    op, types = instruction.op, instruction.operand_types
    if Trait.OPAQUE in op.traits:
        return False
    if op.index_limit:
        indices = given[1].interval(types[1].dtype)
        if indices.low >= 0 and indices.high < op.index_limit(types[0].shape):
            return True
    intervals = [fact.interval(x.dtype) for fact, x in zip(given, types)]
    knows_more, own = any(each.values is not None for each in given), [*numbers]
    last = _last.get(instruction)
    if last and last.numbers == own and last.passes:
        # What passes for wider intervals passes for these.
        intervals, narrow = [a | b for a, b in zip(last.intervals, intervals)], intervals
        knows_more |= narrow != intervals
    if not (last and last.numbers == own and last.intervals == intervals):
        found = _pass(instruction, [Fact(None, each) for each in intervals], numbers)
        last = _last[instruction] = _Attempt(own, intervals, found)
    return last.passes or (knows_more and _pass(instruction, given, numbers))


def _pass(instruction: Instruction, given: Sequence[Fact], numbers: Sequence[Any]) -> bool:
    operands = [
        _StandIn(x.shape, x.dtype.numpy, fact.interval(x.dtype))
        if fact.values is None
        else fact.values
        for fact, x in zip(given, instruction.operand_types)
    ]
    arrays = [np.asarray(n, dtype.numpy) for n, dtype in zip(numbers, instruction.number_dtypes)]
    try:
        with np.errstate(all="ignore"):
            instruction.run(_Checker(len(instruction.checks)), operands, arrays)
    except _AllPassed:
        pass
    except (TypeError, AttributeError, NeedsXla):
        return False
    return True


def _differs(a: Interval, b: Interval) -> Interval:
    return a.is_below(b).at_least(b.is_below(a))


_COMPARISONS: dict[Any, Callable[..., Interval]] = {
    np.less: Interval.is_below,
    np.greater: lambda a, b: b.is_below(a),
    np.less_equal: lambda a, b: ONE - b.is_below(a),
    np.greater_equal: lambda a, b: ONE - a.is_below(b),
    np.not_equal: _differs,
    np.equal: lambda a, b: ONE - _differs(a, b),
}
_LOGIC: dict[Any, Callable[..., Interval]] = {
    np.bitwise_and: Interval.at_most,
    np.bitwise_or: Interval.at_least,
    np.invert: lambda a: ONE - a,
}
_VIEWS = np.reshape, np.ravel, np.expand_dims, np.squeeze, np.atleast_1d, np.broadcast_to


class _StandIn(NDArrayOperatorsMixin):
    """Has the shape, dtype and interval of an array. A use of its values raises TypeError."""

    def __init__(self, shape: Shape, dtype: np.dtype, interval: Interval | None = None) -> None:
        self.shape, self.dtype, self.ndim = shape, dtype, len(shape)
        own = dtypes.from_numpy(dtype)
        self.interval = interval.cast(own) if interval and not own.is_inexact else range_of(own)

    size = TensorType.size

    def __array__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError("only the device has this value")

    __bool__ = __array__

    def __len__(self) -> int:
        return self.shape[0]

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        if method != "__call__" or keywords or ufunc.signature or ufunc.nout != 1:
            return NotImplemented
        dtype = ufunc(*map(_without_elements, inputs)).dtype
        rule = _COMPARISONS.get(ufunc) or (_LOGIC.get(ufunc) if dtype == np.bool_ else None)
        # A float may be NaN, which is neither below a number nor above it.
        is_exact = all(np.result_type(_without_elements(x)).kind in "biu" for x in inputs)
        interval = rule(*map(_interval_of, inputs)) if rule and is_exact else None
        return _StandIn(_common_shape(inputs), dtype, interval)

    def __array_function__(self, function: Any, types: Any, given: Any, keywords: Any) -> Any:
        if function is np.where:
            return _StandIn(
                _common_shape(given), np.result_type(*map(_without_elements, given[1:]))
            )
        if function not in _VIEWS:
            return NotImplemented
        # Elements of no size cost nothing.
        shape = function(np.empty(self.shape, []), *given[1:], **keywords).shape
        return _StandIn(shape, self.dtype, self.interval)


def _without_elements(x: Any) -> Any:
    return np.empty(0, x.dtype) if hasattr(x, "dtype") else x


def _common_shape(arrays: Sequence[Any]) -> Shape:
    return np.broadcast_shapes(*(getattr(each, "shape", ()) for each in arrays))


def _interval_of(x: Any) -> Interval:
    return x.interval if type(x) is _StandIn else Fact(np.asarray(x)).interval(dtypes.int64)


class _AllPassed(Exception):
    pass


class _Checker(NumpyNamespace):
    def __init__(self, count: int) -> None:
        self._left = count

    def check(self, ok: Array, error_type: type[Exception], message: str, value: Array = 0) -> None:
        if type(ok) is not _StandIn or ok.interval != ONE:
            super().check(ok, error_type, message, value)
        self._left -= 1
        if not self._left:
            raise _AllPassed

    def convert(self, x: Array, dtype: np.dtype) -> Array:
        if type(x) is _StandIn:
            return _StandIn(x.shape, dtype, x.interval)
        return elements.convert(x, dtype)

"""Errors that depend on data, and the guard that undoes writes made after one."""

from __future__ import annotations

from typing import Any, NamedTuple

from lazytensor import dtypes
from lazytensor.errors import OutOfMemoryError
from lazytensor.ir.op import Array, Namespace, Op
from lazytensor.ir.shapes import same_shape


class Check(NamedTuple):
    """One `xp.check` in a Program. `message` may hold `{}` for the offending value."""

    step: int
    error_type: type[Exception]
    message: str


class Violation(NamedTuple):
    check: Check
    value: int


class Failure(NamedTuple):
    """Stands in for the buffer of a node that could not be computed."""

    cause: BaseException

    def error(self) -> Exception:
        error_type: Any = type(self.cause) if type(self.cause) in _PLAIN else RuntimeError
        cause = str(self.cause) or type(self.cause).__name__
        return error_type(f"this tensor has no value, because of an earlier error: {cause}")


_PLAIN = (IndexError, ValueError, ZeroDivisionError, FloatingPointError, OutOfMemoryError)


def _guard(xp: Namespace, new: Array, old: Array, checks_before: int) -> Array:
    return xp.where(xp.failed_within(checks_before), old, new)


# Eager code would have stopped at the error, so a write that came after it must not happen.
guard = Op(_guard, name="guard", shape=same_shape, accepts=dtypes.STORABLE)

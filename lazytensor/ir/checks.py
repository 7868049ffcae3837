"""Errors that depend on data, and values that could not be computed."""

from __future__ import annotations

from typing import Any, NamedTuple

from lazytensor.errors import OutOfMemoryError


class Check(NamedTuple):
    """One `xp.check` in a Program. `message` may hold `{}` for the offending value."""

    step: int
    error_type: type[Exception]
    message: str

    def failing_on(self, value: int) -> Check:
        return self._replace(message=self.message.replace("{}", str(value)))


class Failure(NamedTuple):
    """Stands in for the buffer of a node that could not be computed."""

    cause: BaseException

    def error(self) -> Exception:
        error_type: Any = type(self.cause) if type(self.cause) in _PLAIN else RuntimeError
        cause = str(self.cause) or type(self.cause).__name__
        return error_type(f"this tensor has no value, because of an earlier error: {cause}")


_PLAIN = FloatingPointError, OutOfMemoryError

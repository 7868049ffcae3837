"""Softmax layers."""

from __future__ import annotations

from lazytensor.nn.functional.softmax import log_softmax, softmax, softmin
from lazytensor.nn.modules._base import _Unary


class _AlongDim(_Unary):
    def __init__(self, dim: int | None = None) -> None:
        super().__init__(dim)


class Softmax(_AlongDim, function=softmax):
    """Turns scores into probabilities that sum to 1 along `dim`."""


class Softmin(_AlongDim, function=softmin):
    """Like `Softmax`, with the most weight on the lowest score."""


class LogSoftmax(_AlongDim, function=log_softmax):
    """Turns scores into log-probabilities along `dim`."""

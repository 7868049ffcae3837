"""Bounds on the elements of an integer tensor, and the interval rules that many ops share.

An op's rule names the parameters that it wants. It gets an Interval for each tensor or number, and
with `<parameter>_type` a tensor's shape and dtype. It returns an Interval for each result, or None.
It computes in Python's integers: a result that its dtype cannot hold counts as unknown.

A wrong rule removes a bounds check, so each has cases in `tests/ops/test_intervals.py`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, reduce
from operator import or_

import numpy as np

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir.types import TensorType


@dataclass(slots=True)
class Interval:
    """Both ends are included. `a | b` covers both."""

    low: int
    high: int

    @classmethod
    def around(cls, *numbers: int) -> Interval:
        return cls(min(numbers), max(numbers))

    def __or__(self, other: Interval) -> Interval:
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low)

    def __add__(self, other: Interval) -> Interval:
        return Interval(self.low + other.low, self.high + other.high)

    def __sub__(self, other: Interval) -> Interval:
        return self + -other

    def __mul__(self, other: Interval) -> Interval:
        return Interval.around(*(a * b for a in self.ends for b in other.ends))

    @property
    def ends(self) -> tuple[int, int]:
        return self.low, self.high

    def at_least(self, other: Interval) -> Interval:
        return Interval(max(self.low, other.low), max(self.high, other.high))

    def at_most(self, other: Interval) -> Interval:
        return Interval(min(self.low, other.low), min(self.high, other.high))

    def is_below(self, other: Interval) -> Interval:
        """The truth of `a < b`, as 0 or 1."""
        return Interval(int(self.high < other.low), int(self.low < other.high))

    def cast(self, dtype: DType) -> Interval:
        """What does not fit wraps around, and may then be anything."""
        whole = range_of(dtype)
        return self if whole.low <= self.low and self.high <= whole.high else whole


ZERO, ONE = Interval(0, 0), Interval(1, 1)
# Stands for floats, which have no interval. No dtype can hold it.
ANYTHING = Interval(-(2**65), 2**65)


@cache
def range_of(dtype: DType) -> Interval:
    if dtype.is_inexact or dtype is dtypes.bool_:
        return ANYTHING if dtype.is_inexact else ZERO | ONE
    limits = np.iinfo(dtype.numpy)
    return Interval(int(limits.min), int(limits.max))


def below(size: int) -> Interval:
    """The positions in a dimension."""
    return Interval(0, max(size - 1, 0))


def among_input(x: Interval) -> Interval:
    """For an op that only moves or picks the elements of `x`."""
    return x


def among_tensors(tensors: list[Interval]) -> Interval:
    return reduce(or_, tensors)


def positions(x_type: TensorType, dim: int | None) -> Interval:
    """For an op that gives positions along `dim`, or in the flattened `x`."""
    return below(x_type.shape[dim] if x_type.shape and dim is not None else x_type.size)


def values_and_positions(x: Interval, x_type: TensorType, dim: int) -> tuple[Interval, Interval]:
    return x, positions(x_type, dim)

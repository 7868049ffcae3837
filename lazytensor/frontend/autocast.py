"""Which dtype autocast casts the operands of a call to, given the call's `Autocast` class."""

from __future__ import annotations

from collections.abc import Iterable

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir.op import Autocast

# Autocast leaves operands of other dtypes alone, float64 among them.
ELIGIBLE = dtypes.HALF | {dtypes.float32}


def respects_dtype(policy: Autocast) -> bool:
    """Whether a call that names a dtype of its own is left alone."""
    return policy == "float32"


def target_dtype(policy: Autocast, lower: DType, operands: Iterable[DType]) -> DType:
    """What the eligible operands are cast to, when the autocast dtype is `lower`."""
    if policy == "promote":
        return lower if all(each is lower for each in operands) else dtypes.float32
    return lower if policy == "lower" else dtypes.float32

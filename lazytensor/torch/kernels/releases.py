"""Where the installed PyTorch differs from torch 2.13, whose rules the op table has."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.errors import Refusal, RetypedIn
from lazytensor.ops.definition import Array, Definition, Namespace, table
from lazytensor.ops.nn.embedding import sum_by_row
from lazytensor.ops.nn.embedding_bag import MAX
from lazytensor.torch.internals import RELEASE

# What the device matches in place of the table's op of that name.
stand_ins: dict[str, Definition] = {}


def retype(error: RuntimeError) -> None:
    """Raise a refusal again, if this release gives it another type."""
    later = error.__context__.error_type if isinstance(error.__context__, Refusal) else None
    if isinstance(later, RetypedIn) and later.release <= RELEASE:
        raise later.type(*error.args) from None


def _stand_in(name: str, **changes: Any) -> None:
    """Each change takes the table's op first. Programs tell kernels apart by their names."""
    op = stand_ins[name] = copy.copy(table[name])
    vars(op).update({field: partial(change, table[name]) for field, change in changes.items()})
    op.name = f"{name}.newer" if "kernel" in changes else name


def _by_own_frequency(op: Definition, xp: Namespace, *arguments: Any) -> Array:
    given = dict(zip(op.positions, arguments))
    rows = op.kernel(xp, **given | {"scale_grad_by_freq": False})
    if given["mode"] == MAX or not given["scale_grad_by_freq"]:
        return rows
    flat = xp.reshape(given["indices"], -1)
    uses = sum_by_row(xp, xp.ones_like(flat), flat, len(rows))
    return rows / xp.cast(xp.maximum(uses, 1), rows.dtype)[:, None]


def _saturated(op: Definition, given: Sequence[Any]) -> tuple[Definition, Sequence[Any]]:
    """A bound that no integer of the dtype reaches has no effect."""
    dtype, arguments = given[0].dtype, list(given)
    if dtype in dtypes.INTEGER and float not in map(type, given):
        limits = np.iinfo(dtype.numpy)
        for position, (name, bound) in enumerate(zip(op.positions, given)):
            if type(bound) is int and name.startswith("min"):
                arguments[position] = max(bound, limits.min)
            elif type(bound) is int:
                if bound < limits.min:
                    raise RuntimeError(f"{op.name}: {dtype.name} cannot hold the bound {bound}")
                arguments[position] = min(bound, limits.max)
    return op, arguments


def _by_sign_bit(op: Definition, xp: Namespace, x: Array) -> Array:
    if dtypes.of(x).is_complex:
        return op.kernel(xp, x)
    return xp.where(xp.isnan(x), x, xp.cast(xp.signbit(x), x.dtype) * math.pi)


if RELEASE < (2, 11):
    _stand_in("ldexp", redirect=lambda op, arguments: (op, arguments))
if RELEASE >= (2, 14):
    _stand_in("_embedding_bag_backward", kernel=_by_own_frequency)
    _stand_in("_embedding_bag_dense_backward", kernel=_by_own_frequency)
if RELEASE >= (2, 15):
    for _name in ("clamp", "clamp_min", "clamp_max", "hardtanh"):
        _stand_in(_name, redirect=_saturated)
if RELEASE >= (2, 16):
    _stand_in("angle", kernel=_by_sign_bit)

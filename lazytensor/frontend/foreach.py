"""Turning one `_foreach_` call into a call of the single op for each position in its lists."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from lazytensor.ops.definition import Trait, traits_of

PREFIX = "_foreach_"


def unzip(name: str, arguments: Sequence[Any]) -> list[list[Any]]:
    """Lists are spread over the calls; any other argument goes to each of them."""
    arguments = [_unpacked(name, each) for each in arguments]
    lengths = [len(each) for each in arguments if isinstance(each, list | tuple)]
    if not lengths:
        raise TypeError(f"{name}: expected a list of tensors")
    if lengths[0] == 0:
        raise RuntimeError(f"{name}: Tensor list must have at least one tensor")
    if len(set(lengths)) > 1:
        raise RuntimeError(f"{name}: the lists must have the same number of items, got {lengths}")
    return [
        [each[i] if isinstance(each, list | tuple) else each for each in arguments]
        for i in range(lengths[0])
    ]


def _unpacked(name: str, argument: Any) -> Any:
    """A tensor outside a list is one number, or one for each call if the op takes them packed."""
    rank = getattr(argument, "ndim", None)
    if rank is None or isinstance(argument, np.generic):
        return argument
    packed = Trait.PACKED_SCALARS in traits_of(name.removeprefix(PREFIX))
    if rank != int(packed):
        raise RuntimeError(f"{name}: expected a {int(packed)}-d tensor of scalars, not {rank}-d")
    return argument.unbind() if packed else argument

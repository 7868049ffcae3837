"""`create_block_mask` on this device looks at a band of rows at a time.

PyTorch first makes the mask of all the scores. Here that is only recorded, and then never needed.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from lazytensor.runtime.step import barrier
from lazytensor.torch.internals import NAME

Function = Callable[..., Any]
_SCORES_OF_A_BAND = 1 << 22
# Dynamo traces each band.
_MOST_TRACED = 8


def accepting_the_device(validate: Function) -> Function:
    def _validate_device(query: Tensor, *others: Tensor) -> None:
        if query.device.type != NAME:
            validate(query, *others)

    return _validate_device


def remembering_its_function(create: Function) -> Function:
    name = next(iter(inspect.signature(create).parameters))

    def band(mask_mod: Function, mask: Tensor, start: int, rows: int) -> Tensor:
        batch, heads, _, keys = mask.shape
        moved = lambda b, h, row, column: mask_mod(b, h, row + start, column)  # noqa: E731
        return create(moved, batch, heads, rows, keys, mask.device)

    def create_mask(*args: Any, **kwargs: Any) -> Tensor:
        mask = create(*args, **kwargs)
        if mask.device.type != NAME or mask.numel() <= _SCORES_OF_A_BAND:
            return mask
        if not torch.compiler.is_compiling():
            if sys._getframe(1).f_code.co_name != "create_block_mask":
                return mask
            # Only its shape is needed there, and a barrier would compute a mask that is held.
            mask = mask.new_empty(()).expand(mask.shape)
        mask._band = partial(band, args[0] if args else kwargs[name])
        return mask

    return create_mask


def band_by_band(convert: Function) -> Function:
    def _convert_mask_to_block_mask(mask: Tensor, Q_BLOCK_SIZE: int = 128, **options: Any) -> Any:
        if not hasattr(mask, "_band"):
            return convert(mask, Q_BLOCK_SIZE, **options)
        length, count = mask.shape[2], -(-mask.numel() // _SCORES_OF_A_BAND)
        count = min(count, _MOST_TRACED) if torch.compiler.is_compiling() else count
        rows = -(-length // (count * Q_BLOCK_SIZE)) * Q_BLOCK_SIZE
        bands = []
        for start in range(0, length, rows):
            height = min(rows, length - start)
            bands.append(convert(mask._band(mask, start, height), Q_BLOCK_SIZE, **options))
            if not torch.compiler.is_compiling():
                # In one graph, XLA may hold all the bands at once.
                barrier.run("create_block_mask()")
        return tuple(None if parts[0] is None else torch.cat(parts, 2) for parts in zip(*bands))

    return _convert_mask_to_block_mask

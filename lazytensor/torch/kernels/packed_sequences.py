"""Packing sequences, and padding them again, each as one gather.

PyTorch copies a slice for each distinct length, so every batch would be another graph. Here its
kernel moves positions on the CPU, and so also raises its errors.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from lazytensor.torch import internals


def _positions(*shape: int) -> Tensor:
    return torch.arange(torch.Size(shape).numel(), device="cpu").view(shape)


def pack(x: Tensor, lengths: Tensor, batch_first: bool) -> tuple[Tensor, Tensor]:
    positions = _positions(*x.shape[:2]) if x.numel() else _positions(*x.shape)
    places, sizes = torch.ops.aten._pack_padded_sequence(positions, lengths, batch_first)
    return x.flatten(0, 1).index_select(0, places.to(x.device)), sizes


def pad(data: Tensor, sizes: Tensor, batch_first: bool, value: Any, length: int) -> Any:
    """A place after a sequence's end reads one more row, which holds `value`."""
    count = len(data)
    sources, lengths = torch.ops.aten._pad_packed_sequence(
        _positions(count), sizes, False, count, length
    )
    rows = torch.cat([data, data.new_full((1, *data.shape[1:]), value)])
    x = rows.index_select(0, sources.flatten().to(data.device)).unflatten(0, sources.shape)
    return x.transpose(0, 1) if batch_first else x, lengths


def install() -> None:
    for name, kernel in ("_pack_padded_sequence", pack), ("_pad_packed_sequence", pad):
        for key in internals.AUTOGRAD, internals.DENSE:
            internals.register(name, kernel, key)

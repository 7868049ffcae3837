"""Pinned memory while this device is PyTorch's accelerator: it is ordinary memory.

PyTorch's C++ asks the hooks of its accelerator for an allocator. The native recorder's give the
CPU's. Hooks written in Python can give none, so then the ops that would ask get kernels instead.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from torch import Tensor

from lazytensor.torch import internals
from lazytensor.torch.distributed import rendezvous


def is_pinned(original: Callable[..., bool], x: Tensor, *device: Any) -> bool:
    """DistributedDataParallel asserts it of its map of used parameters."""
    return (internals.is_in_backward() and rendezvous.is_default()) or original(x, *device)


def copy(original: Any, x: Tensor, *device: Any) -> Tensor:
    return x.clone()


def unpinned(original: Callable[..., Tensor], *args: Any, **options: Any) -> Tensor:
    # The layout and the device have chosen this kernel, and PyTorch is slow to convert them back.
    return original(*args, **{x: options[x] for x in ("dtype", "memory_format") if x in options})

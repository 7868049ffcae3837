"""`torch.lazytensor`: what PyTorch asks of a device's module, with the names of `torch.cuda`."""

from __future__ import annotations

import contextlib
import secrets
import sys
from typing import Any

import numpy as np
import torch

from lazytensor.lowering import allocator
from lazytensor.runtime import barrier, devices, memory
from lazytensor.runtime.context import process
from lazytensor.runtime.random import default_state, set_from_bytes, to_bytes
from lazytensor.torch.internals import SEEK_A_DEFAULT_DEVICE

MEMORY = "memory_allocated", "max_memory_allocated", "reset_peak_memory_stats", "empty_cache"


def is_available() -> bool:
    """True, except to the parts of PyTorch that would then use the device without being told to."""
    return sys._getframe(1).f_globals.get("__name__") not in SEEK_A_DEFAULT_DEVICE


def is_initialized() -> bool:
    return True


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def device(device: Any) -> contextlib.nullcontext[None]:
    """There is one device, so there is nothing to select."""
    return contextlib.nullcontext()


def synchronize(device: Any = None) -> None:
    barrier.sync(wait=True)


def memory_allocated(device: Any = None) -> int:
    """The bytes that tensors hold. Like the two below, it first runs what is pending."""
    barrier.run("a question about memory")
    barrier.sync(wait=True)
    with process.barrier_lock:
        return memory.gauge(devices.current()).read()


def max_memory_allocated(device: Any = None) -> int:
    """The most since the last reset, with the scratch memory of each graph."""
    memory_allocated()
    return memory.gauge(devices.current()).peak


def reset_peak_memory_stats(device: Any = None) -> None:
    memory_allocated()
    del process.gauges[devices.current()]
    memory_allocated()


def empty_cache() -> None:
    """Return the host's free memory to the system. XLA keeps what it has of an accelerator's."""
    allocator.give_back()


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.bfloat16, torch.float16]


def manual_seed(seed: int) -> None:
    default_state.reseed(seed)


manual_seed_all = manual_seed


def seed() -> None:
    manual_seed(secrets.randbits(63))


def initial_seed() -> int:
    return default_state.seed_value


def get_rng_state(device: Any = None) -> torch.Tensor:
    return torch.from_numpy(to_bytes(default_state))


def set_rng_state(new_state: torch.Tensor, device: Any = None) -> None:
    if new_state.dtype is not torch.uint8:
        raise RuntimeError("the random state must be the 16 bytes that get_rng_state() returned")
    set_from_bytes(default_state, np.array(new_state.tolist(), np.uint8))

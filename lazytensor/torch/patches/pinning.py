"""Pinned memory while this device is PyTorch's accelerator.

PyTorch's C++ asks the hooks of its accelerator for an allocator, and hooks written in Python cannot
give one. So their object gets a copy of its table of virtual functions, in which that entry is the
getter of the CPU's allocator.
"""

from __future__ import annotations

import ctypes
import sys
from pathlib import Path

import torch

from lazytensor.torch import internals
from lazytensor.torch.distributed import rendezvous

_HOOKS, _CPU_ALLOCATOR = "_ZN2at6detail19getPrivateUse1HooksEv", "_ZN3c1015GetCPUAllocatorEv"
# By `AcceleratorHooksInterface.h`, which is the same in every release that `internals` admits.
_IS_PINNED, _ALLOCATOR, _ENTRIES = 11, 12, 17
# The type's description lies before the table.
_HEADER = 2

_table = (ctypes.c_void_p * (_HEADER + _ENTRIES))()


@ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p)
def _is_pinned(hooks: int, address: int) -> bool:
    """DistributedDataParallel asserts it of its map of used parameters."""
    return internals.is_in_backward() and rendezvous.is_default()


def allow() -> None:
    name = {"linux": "libtorch_cpu.so", "darwin": "libtorch_cpu.dylib"}.get(sys.platform)
    if name is None:
        return
    library, width = ctypes.PyDLL(str(Path(torch.__file__).parent / "lib" / name)), 8
    pointer = ctypes.c_void_p.from_address(ctypes.PYFUNCTYPE(ctypes.c_void_p)((_HOOKS, library))())
    ctypes.memmove(_table, (pointer.value or 0) - _HEADER * width, ctypes.sizeof(_table))
    _table[_HEADER + _ALLOCATOR] = ctypes.cast(library[_CPU_ALLOCATOR], ctypes.c_void_p)
    _table[_HEADER + _IS_PINNED] = ctypes.cast(_is_pinned, ctypes.c_void_p)
    # The hooks outlive Python's modules.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(_table))
    pointer.value = ctypes.addressof(_table) + _HEADER * width

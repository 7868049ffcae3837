"""Making PyTorch's C++ take the device for its accelerator only on the threads that say so.

`at::getAccelerator()` names an added device as soon as there is one. Backward on CUDA then fails
an assertion, and streams and pinned memory go to the wrong device. PyTorch has no setting for it.

It asks whether a device has been added by a call from libtorch_cpu to libc10, through a slot that
the dynamic linker fills. We point that slot, once, at the getter of a thread-local flag which
PyTorch exports from every build and uses only on ROCm. A Python callback would need the GIL, and
clearing libc10's own flag would take the device's name away from every thread.
"""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from lazytensor.torch.internals import NAME, native_accelerator

_IS_ADDED = "_ZN3c1033is_privateuse1_backend_registeredEv"
_GET = "_ZN2at21ROCmBackwardPassGuard16is_backward_passEv"
_SET = "_ZN2at21ROCmBackwardPassGuardC1Ev"
_CLEAR = "_ZN2at21ROCmBackwardPassGuardD1Ev"

# The records of a little-endian ELF64 file.
_SECTION = struct.Struct("<4xI16xQQI20x")  # Type, start, size and the section that it refers to.
_SYMBOL = np.dtype([("name", "<u4"), ("kind", "<u4"), ("place", "<u8"), ("size", "<u8")])
_RELOCATION = np.dtype([("place", "<u8"), ("kind", "<u4"), ("symbol", "<u4"), ("addend", "<i8")])
_RELOCATIONS, _DYNAMIC_SYMBOLS = 4, 11


class Unavailable(Exception):
    """This PyTorch is not built as the switch needs. Nothing has been changed."""


class ThreadSwitch:
    """Off on every thread at first. Make one, after the device has been registered."""

    def __init__(self) -> None:
        if sys.platform != "linux" or torch.version.hip:
            raise Unavailable("that needs Linux, and a PyTorch that is not built for ROCm")
        path = Path(torch.__file__).parent / "lib" / "libtorch_cpu.so"
        try:
            library = ctypes.PyDLL(str(path))
            self._get, self._set, self._clear = library[_GET], library[_SET], library[_CLEAR]
            original, getter = _address(library[_IS_ADDED]), _address(self._get)
            slot = ctypes.c_void_p.from_address(getter + _distance_to_slot(path))
        except (OSError, AttributeError, ValueError) as error:
            raise Unavailable(f"{path} is not as expected: {error}") from error
        self._get.restype = ctypes.c_bool
        # The linker fills the slot at its first use, so ask before looking.
        if not _is_accelerator() or slot.value != original:
            raise Unavailable(f"{path} does not ask for an added device where expected")
        _make_writable(ctypes.addressof(slot))
        slot.value = getter
        with self.turned(True):
            turns_on = _is_accelerator()
        if not turns_on or _is_accelerator():
            slot.value = original
            raise Unavailable(f"{path} finds its accelerator in another way than expected")

    @contextlib.contextmanager
    def turned(self, on: bool) -> Iterator[None]:
        # The constructor and the destructor of a guard without fields: they need no object.
        was_on = self._get()
        try:
            (self._set if on else self._clear)(None)
            yield
        finally:
            (self._set if was_on else self._clear)(None)


def _is_accelerator() -> bool:
    return native_accelerator() == torch.device(NAME)


def _address(function: object) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0  # type: ignore[arg-type]


def _distance_to_slot(path: Path) -> int:
    """How far the slot of `_IS_ADDED` lies behind the function `_GET`, by the library's tables."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:6] != b"\x7fELF\x02\x01":
            raise ValueError("it is not a little-endian ELF64 file")
        first, count = struct.unpack_from("<Q12xH", data, 40)
        sections = list(_SECTION.iter_unpack(data[first : first + count * _SECTION.size]))

        def contents(section: tuple[int, ...]) -> bytes:
            return data[section[1] : section[1] + section[2]]

        (table,) = (each for each in sections if each[0] == _DYNAMIC_SYMBOLS)
        symbols, names = np.frombuffer(contents(table), _SYMBOL), contents(sections[table[3]])
        listed = b"".join(contents(each) for each in sections if each[0] == _RELOCATIONS)

    def index(name: str) -> int:
        starts = [match.start() for match in re.finditer(name.encode() + b"\0", names)]
        (found,) = np.flatnonzero(np.isin(symbols["name"], starts))
        return int(found)

    relocations = np.frombuffer(listed, _RELOCATION)
    (slot,) = relocations["place"][relocations["symbol"] == index(_IS_ADDED)]
    return int(slot) - int(symbols["place"][index(_GET)])


def _make_writable(address: int) -> None:
    """A library linked with `-z now` has its slots on read-only pages."""
    page = ctypes.c_void_p(address - address % mmap.PAGESIZE)
    access = mmap.PROT_READ | mmap.PROT_WRITE
    if ctypes.CDLL(None).mprotect(page, ctypes.c_size_t(mmap.PAGESIZE), access):
        raise Unavailable("the system does not let the slot be written")

"""Room in glibc's heap for the memory that steps reuse.

XLA allocates scratch memory anew on each run, and fresh pages cost up to a quarter of a CPU step.
glibc maps a large block by itself, and unmaps it when it is freed, only if the heap has no room for
it. So the heap is given room for one run. What does not fit there goes back as it always did.
"""

from __future__ import annotations

import ctypes
import mmap
import platform
import weakref
from typing import Any

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -3, -4, -8
_USUAL_MMAP_MAX = 65536
# Smaller blocks always come from the heap, and a run that needs less is left to glibc.
_LARGE = 4 << 20
# Room for the temporary arrays of other code, which glibc would have kept too.
_SPARE = 32 << 20
# The heap may grow by this, and by two runs: one may be under way when room is made for the next.
_SLACK = 256 << 20
# Plugged holes take addresses, though no memory. A period may spend this many allowances of them.
_TRIES = 4
# An executable that has not run for this many launches is no longer in use.
_PERIOD = 1024


class _Heap:
    libc: Any = None
    # What the executables in use need, by their ids.
    needs: dict[int, int] = {}  # noqa: RUF012
    launches = 0
    # How far `make_room` has grown the heap in this period, and how much of that is not plugged.
    grown = unplugged = 0
    # The addresses and sizes of blocks that are never touched, and so take no memory.
    plugs: list[tuple[int, int]] = []  # noqa: RUF012


def start() -> None:
    """Before XLA's threads exist: each would get an arena, and those hold no block over 64 MiB."""
    if platform.libc_ver()[0] == "glibc":
        # It keeps the GIL, so Python's other threads cannot allocate between two calls.
        libc = ctypes.PyDLL(None)
        libc.malloc.restype = libc.sbrk.restype = ctypes.c_void_p
        libc.malloc.argtypes = libc.sbrk.argtypes = libc.malloc_trim.argtypes = [ctypes.c_ssize_t]
        libc.free.argtypes = [ctypes.c_void_p]
        libc.madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
        libc.mallopt(_ARENA_MAX, 1)
        _Heap.libc = libc


def track(executable: object, need: int) -> int:
    """The room to keep, while `executable` lasts, for runs that allocate `need` bytes."""
    if not _Heap.libc or need < _LARGE:
        return 0
    weakref.finalize(executable, _forget, id(executable)).atexit = False
    return need


def make_room(executable: object, need: int) -> None:
    """Call it before each launch."""
    if _Heap.needs:
        _Heap.launches += 1
        if _Heap.launches % _PERIOD == 0:
            _Heap.needs.clear()
            _limit_top()
            give_back()
    if not need:
        return
    if id(executable) not in _Heap.needs:
        _Heap.needs[id(executable)] = need
        _Heap.libc.mallopt(_MMAP_THRESHOLD, _LARGE)
        _limit_top()
    # Arrays that outlive a step may settle in the room. To replace it without end would draw them
    # all into the heap, where they stay resident when they are freed.
    if _Heap.unplugged > _allowance() or _Heap.grown > _TRIES * _allowance():
        return
    libc, end, room = _Heap.libc, _Heap.libc.sbrk(0), None
    try:
        libc.mallopt(_MMAP_MAX, 0)
        room = libc.malloc(need + _SPARE)
        libc.mallopt(_MMAP_MAX, _USUAL_MMAP_MAX)
        growth = max(libc.sbrk(0) - end, 0)
        _Heap.grown += growth
        _Heap.unplugged += growth
        if _Heap.unplugged > _allowance():
            _Heap.unplugged -= _plug_holes(need)
    finally:
        libc.mallopt(_MMAP_MAX, _USUAL_MMAP_MAX)
        libc.free(room)


def _plug_holes(size: int) -> int:
    """Give back the pages of rooms that runs have left, and keep other arrays out of it.

    glibc may pin a few bytes beside an aligned block. Its hole is then too small for the same
    request, so the next run needs a new room. Returns the bytes newly plugged.
    """
    libc, plugged = _Heap.libc, 0
    while _Heap.plugs:
        address, held = _Heap.plugs.pop()
        libc.free(address)
        plugged -= held
    end = libc.sbrk(0)
    while size >= _LARGE:
        address = libc.malloc(size)
        # A mapped block lies above the heap.
        if address and address + size <= end:
            _Heap.plugs.append((address, size))
            plugged += size
            first = address + -address % mmap.PAGESIZE
            length = (address + size - first) // mmap.PAGESIZE * mmap.PAGESIZE
            libc.madvise(first, length, mmap.MADV_DONTNEED)
        else:
            libc.free(address)
            size //= 2
    return plugged


def give_back() -> None:
    """Return every free page to the system. The next run faults in those that it needs."""
    if _Heap.libc:
        _Heap.grown = _Heap.unplugged = 0
        _Heap.libc.malloc_trim(0)


def _forget(key: int) -> None:
    if _Heap.needs.pop(key, 0) > _largest():
        _limit_top()
        give_back()


def _largest() -> int:
    return max(_Heap.needs.copy().values(), default=0)


def _allowance() -> int:
    return 2 * _largest() + _SLACK


def _limit_top() -> None:
    """glibc trims the end of the heap when more than this is free there. -1 stands for no limit."""
    _Heap.libc.mallopt(_TRIM_THRESHOLD, _allowance() if _allowance() < 2**31 else -1)

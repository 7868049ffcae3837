"""Threads that the process does not wait for at its exit, even if they are inside XLA's compiler.

A daemon thread is not enough. Python ends one by unwinding its stack, on which XLA's frames abort,
and the destructors that C++ runs at exit free what the compiler is still using.
"""

from __future__ import annotations

import atexit
import ctypes
import platform
import threading
from collections.abc import Callable
from typing import Any

_NAME = "lazytensor-compiler"
# Seconds for a thread that is running Python to notice the exit.
_GRACE = 0.1
_libc: Any = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_can_abandon = hasattr(_libc, "_pthread_cleanup_push")


def start(function: Callable[..., None], *arguments: Any) -> None:
    threading.Thread(target=_run, args=(function, arguments), name=_NAME, daemon=True).start()


def running() -> list[threading.Thread]:
    return [each for each in threading.enumerate() if each.name == _NAME]


def _run(function: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    if not _can_abandon:
        return function(*arguments)
    # If Python ends the thread, it sleeps for good before any frame is unwound.
    entry = (ctypes.c_void_p * 4)()
    try:
        _libc._pthread_cleanup_push(entry, _libc.pause, None)
        function(*arguments)
    finally:
        _libc._pthread_cleanup_pop(entry, 0)


@atexit.register
def _abandon() -> None:
    for thread in running():
        ident, error = ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, error)
    for thread in running():
        thread.join(_GRACE if _can_abandon else None)
    if running():
        # Once Python has shut down: flush C's files, and leave with the status that it gives.
        _libc.on_exit(_libc["_exit"], None)
        _libc["__cxa_atexit"](_libc.fflush, None, None)

"""Failing from an exit handler."""

import ctypes
import os


def fail() -> None:
    """Python ignores a SystemExit there, and `os._exit` would skip other exit handlers and leave
    files unflushed. So the C library is told to do that after Python has shut down."""
    if os.name == "posix":
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc._exit, ctypes.c_void_p(1), None)

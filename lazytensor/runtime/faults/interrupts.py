"""Holding Ctrl-C back while code runs that must not stop halfway, such as an optimizer's step.

Python's own handler is replaced, and no other. A second Ctrl-C is not held back.
"""

from __future__ import annotations

import _thread
import dis
import gc
import os
import signal
import threading
import time
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, TypeVar
from weakref import WeakValueDictionary

F = TypeVar("F", bound=Callable[..., Any])

_RETRY_SECONDS, _STAYS_PUT = 0.001, 20
_BETWEEN_CALLS = {
    code for name, code in dis.opmap.items() if name == "RESUME" or "JUMP_BACKWARD" in name
}
# Whether an interrupt waits while this code is on the stack. The innermost entry decides.
_shielded: dict[CodeType, bool] = {}


def shielded(function: F) -> F:
    _shielded[function.__code__] = True
    return function


def unshielded(function: F) -> F:
    """For slow work inside a shielded function, which is safe to stop."""
    _shielded[function.__code__] = False
    return function


class _Handler:
    is_waiting = is_retry = False
    # Where the last try found the program, and how many tries in a row found it there.
    place: tuple[int, int] | None = None
    repeats = 0

    @shielded
    def __call__(self, number: int, frame: FrameType | None) -> None:
        was_waiting, is_retry, self.is_retry = self.is_waiting, self.is_retry, False
        if is_retry and not was_waiting:
            return
        insists = was_waiting and not is_retry
        self.is_waiting = frame is not None and not insists and not self._is_safe(frame)
        if not self.is_waiting:
            self.place = None
            raise KeyboardInterrupt
        # Not `threading`: its locks may be held by the code that this has interrupted.
        _thread.start_new_thread(self._retry, ())

    def _is_safe(self, frame: FrameType) -> bool:
        place = id(frame), frame.f_lasti
        self.place, self.repeats = place, self.repeats + 1 if place == self.place else 0
        # At other instructions the handler may be running inside C++ that aborts on an exception,
        # as PyTorch's device guard does. A call that stays put is not that, but a sleep or a read.
        opcode = frame.f_code.co_code[frame.f_lasti]
        if opcode not in _BETWEEN_CALLS and self.repeats < _STAYS_PUT:
            return False
        while frame.f_code not in _shielded and frame.f_back:
            frame = frame.f_back
        return not _shielded.get(frame.f_code)

    def _retry(self) -> None:
        time.sleep(_RETRY_SECONDS)
        if self.is_waiting:
            self.is_retry = True
            # Unlike `interrupt_main`, a real signal ends a call that is blocked.
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def install() -> None:
    """Called often, since a notebook puts Python's handler back before each cell."""
    is_main = threading.current_thread() is threading.main_thread() and os.name == "posix"
    if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        # Python drops an exception from these: JAX's callback for the collector, and weak tables'.
        for callback in *gc.callbacks, WeakValueDictionary()._remove:  # type: ignore[attr-defined]
            if hasattr(callback, "__code__"):
                shielded(callback)
        signal.signal(signal.SIGINT, _Handler())

"""Holding Ctrl-C back while code runs that must not stop halfway, such as an optimizer's step.

Python's own handler is replaced, and no other. A second Ctrl-C is not held back.
"""

from __future__ import annotations

import _thread
import gc
import signal
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, TypeVar
from weakref import WeakValueDictionary

F = TypeVar("F", bound=Callable[..., Any])

_RETRY_SECONDS = 0.001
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

    def __call__(self, number: int, frame: FrameType | None) -> None:
        insists, self.is_retry = self.is_waiting and not self.is_retry, False
        while frame and frame.f_code not in _shielded:
            frame = frame.f_back
        self.is_waiting = bool(frame and _shielded[frame.f_code] and not insists)
        if not self.is_waiting:
            raise KeyboardInterrupt
        # Not `threading`: its locks may be held by the code that this has interrupted.
        _thread.start_new_thread(self._retry, ())

    def _retry(self) -> None:
        threading.Event().wait(_RETRY_SECONDS)
        if self.is_waiting:
            self.is_retry = True
            _thread.interrupt_main()


def install() -> None:
    """Called often, since a notebook puts Python's handler back before each cell."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        # Python drops an exception from these: JAX's callback for the collector, and weak tables'.
        for callback in *gc.callbacks, WeakValueDictionary()._remove:  # type: ignore[attr-defined]
            if hasattr(callback, "__code__"):
                shielded(callback)
        signal.signal(signal.SIGINT, _Handler())

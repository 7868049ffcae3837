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

from lazytensor.runtime.context import local, process

F = TypeVar("F", bound=Callable[..., Any])

# In seconds.
_RETRY, _IDLE, _PATIENCE = 0.001, 0.1, 3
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
    # When the interrupt came; and when recording was last seen to move, and how far it had got.
    came = moved = 0.0
    progress: tuple[int, int] | None = None

    @shielded
    def __call__(self, number: int, frame: FrameType | None) -> None:
        was_waiting, is_retry, self.is_retry = self.is_waiting, self.is_retry, False
        if is_retry and not was_waiting:
            return
        if not was_waiting:
            self.came, self.progress = time.monotonic(), None
        insists = was_waiting and not is_retry
        self.is_waiting = frame is not None and not insists and not self._is_safe(frame)
        if not self.is_waiting:
            raise KeyboardInterrupt
        # Not `threading`: its locks may be held by the code that this has interrupted.
        _thread.start_new_thread(self._retry, ())

    def _is_safe(self, frame: FrameType) -> bool:
        now, progress = time.monotonic(), (len(local.state.nodes), process.events)
        if progress != self.progress:
            self.moved, self.progress = now, progress
        # At other instructions the handler may be running inside PyTorch's device guard, which
        # aborts on an exception. But a sleep or a long computation must end too.
        is_elsewhere = now - self.moved > _IDLE or now - self.came > _PATIENCE
        if frame.f_code.co_code[frame.f_lasti] not in _BETWEEN_CALLS and not is_elsewhere:
            return False
        while frame.f_code not in _shielded and frame.f_back:
            frame = frame.f_back
        return not _shielded.get(frame.f_code)

    def _retry(self) -> None:
        time.sleep(_RETRY)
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

"""Letting the exception of a gradient hook reach the caller of `backward`.

While it unwinds, the engine asks the device's guard for its type. The guard is Python, which must
not run with an exception set, and the process would abort. So the guard puts the exception aside.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from typing import Any

from lazytensor.runtime.faults import interrupts
from lazytensor.torch import internals

# ctypes raises whatever exception is set after a call into the interpreter.
_raise_if_set = ctypes.pythonapi.PyErr_Occurred
_aside = threading.local()


@interrupts.shielded
def guard_type(guard: Any) -> Any:
    try:
        _raise_if_set()
    except BaseException as error:
        _aside.error = error
    return internals.DEVICE_TYPE


def raising_it_again(run_backward: Callable[..., Any]) -> Callable[..., Any]:
    def run(*args: Any, **kwargs: Any) -> Any:
        try:
            result = run_backward(*args, **kwargs)
        except SystemError:
            # That is what Python makes of a failure without an exception.
            if not hasattr(_aside, "error"):
                raise
        if hasattr(_aside, "error"):
            raise vars(_aside).pop("error")
        return result

    return run

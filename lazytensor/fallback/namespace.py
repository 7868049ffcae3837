"""The namespace that kernels see on the host."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any, NoReturn

import numpy as np

from lazytensor.fallback import routines
from lazytensor.ir.namespace import BaseNamespace
from lazytensor.ir.op import Array


class NeedsXla(Exception):
    """The kernel has no NumPy form for these arguments, so it runs as an executable of its own."""


class CheckFailed(Exception):
    def __init__(self, error_type: type[Exception], message: str, value: int) -> None:
        super().__init__(message)
        self.error_type, self.message, self.value = error_type, message, value

    def naming(self, op_name: str) -> Exception:
        return self.error_type(f"{op_name}: {self.message.replace('{}', str(self.value))}")


class NumpyNamespace(BaseNamespace, library=np, routines=routines):
    platform = "host"

    def check(self, ok: Array, error_type: type[Exception], message: str, value: Array = 0) -> None:
        if not np.all(ok):
            ok, value = np.broadcast_arrays(ok, value)
            raise CheckFailed(error_type, message, int(value[~ok].astype(np.int64).max()))

    def precision(self, name: str) -> nullcontext[None]:
        """NumPy has nothing to gain from rounding."""
        return nullcontext()

    @property
    def errors(self) -> NoReturn:
        """Every loop and branch starts by asking. A body is worth compiling."""
        raise NeedsXla

    def vjp(self, *arguments: Any) -> NoReturn:
        raise NeedsXla

    call_foreign = vjp

"""What the namespaces of the two executors have in common."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType, Kind
from lazytensor.ir.attention import Attention, AttentionKernel
from lazytensor.ir.op import Array
from lazytensor.ir.sharding import Grid


class BaseNamespace:
    """The `xp` of a kernel: an array library, overlaid with an executor's own routines."""

    # Whether the running kernel is being differentiated.
    differentiating = False
    mesh: Grid | None = None

    def __init_subclass__(cls, library: Any = None, routines: Any = None) -> None:
        if library is None:
            return
        members = {name: getattr(library, name) for name in dir(library) if name[0] != "_"}
        for found in pkgutil.iter_modules(routines.__path__, f"{routines.__name__}."):
            module = importlib.import_module(found.name)
            members |= {name: getattr(module, name) for name in module.__all__}
        for name, member in members.items():
            if not hasattr(cls, name):
                setattr(cls, name, member if inspect.ismodule(member) else staticmethod(member))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{type(self).__name__} has no routine {name!r}")

    def fused_attention(self, call: Attention) -> AttentionKernel | None:
        """The hardware's own kernel for `call`, if it has one."""
        return None

    def cast(self, x: Array, dtype: Any) -> Array:
        """Convert as PyTorch does. `dtype` is one of ours or one of NumPy's."""
        target = dtype if type(dtype) is DType else dtypes.from_numpy(dtype)
        if x.dtype != target.numpy:
            source = dtypes.of(x)
            if target.kind is Kind.BOOL:
                return x != 0
            if source.is_complex and not target.is_complex:
                x = self.real(x)
            if source.is_inexact and target.kind is Kind.INTEGER and target.itemsize < 4:
                # XLA saturates, but PyTorch wraps: 300.0 is 44 as uint8.
                x = self.convert(x, dtypes.int64.numpy)
        return self.convert(x, target.numpy)

    def widen(self, x: Array) -> Array:
        """`x` in the dtype that arithmetic on it runs in."""
        return self.cast(x, dtypes.widened(dtypes.of(x)))

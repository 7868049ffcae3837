"""What the namespaces of the two executors have in common."""

from __future__ import annotations

import importlib
import inspect
import math
import pkgutil
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType, Kind
from lazytensor.ir import float8
from lazytensor.ir.attention import Attention, AttentionKernel
from lazytensor.ir.op import Array
from lazytensor.ir.sharding import Grid, Sharding
from lazytensor.ir.types import Shape


def defined_in(namespace: dict[str, Any]) -> list[str]:
    """The functions and classes that a module defines, but for the private ones."""
    own = namespace["__name__"]
    return [k for k, x in namespace.items() if k[0] != "_" and getattr(x, "__module__", "") == own]


def exports_of(package: str) -> dict[str, Any]:
    """What the package's public modules export: their `__all__`, or else what they define."""
    exports: dict[str, Any] = {}
    for found in pkgutil.iter_modules(importlib.import_module(package).__path__):
        if found.name[0] != "_":
            names = vars(importlib.import_module(f"{package}.{found.name}"))
            exports |= {name: names[name] for name in names.get("__all__") or defined_in(names)}
    return exports


class BaseNamespace:
    """The `xp` of a kernel: an array library, overlaid with an executor's own routines."""

    # Whether the running kernel is being differentiated.
    differentiating = False
    # Whether it runs only to find the types of its results. A kernel that is slow to trace may then
    # skip its arithmetic, since a loop whose sizes change asks in every step.
    only_types = False
    mesh: Grid | None = None
    # Inside a body: the values of its parameters, and what sets this turn's random numbers apart.
    parameters: Mapping[int, Array] = MappingProxyType({})
    salt: Array = None
    # Inside `padding.within`: a padded shape, and the true size of each axis that is padded.
    extent: tuple[Shape, Sequence[Array | None]] | None = None

    def __init_subclass__(cls, library: Any = None, routines: Any = None) -> None:
        if library is None:
            return
        members = {name: getattr(library, name) for name in dir(library) if name[0] != "_"}
        for name, member in (members | exports_of(routines.__name__)).items():
            if not hasattr(cls, name):
                setattr(cls, name, member if inspect.ismodule(member) else staticmethod(member))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{type(self).__name__} has no routine {name!r}")

    def fused_attention(self, call: Attention) -> AttentionKernel | None:
        """The hardware's own kernel for `call`, if it has one."""
        return None

    def constrain(self, x: Array, sharding: Sharding) -> Array:
        """`x`, which a compiler is told to lay out so."""
        return x

    def cast(self, x: Array, dtype: Any) -> Array:
        """Convert as PyTorch does. `dtype` is one of ours or one of NumPy's."""
        target = dtype if type(dtype) is DType else dtypes.from_numpy(dtype)
        if x.dtype != target.numpy:
            source = dtypes.of(x)
            if source in dtypes.FLOAT8 or target in dtypes.FLOAT8:
                return float8.cast(self, x, source, target)
            if target.kind is Kind.BOOL:
                return x != 0
            if source.is_complex and not target.is_complex:
                x = self.real(x)
            if source.is_inexact and target.kind is Kind.INTEGER and target.itemsize < 4:
                # XLA saturates, but PyTorch wraps: 300.0 is 44 as uint8.
                x = self.convert(x, dtypes.int64.numpy)
        return self.convert(x, target.numpy)

    def true_shape(self, shape: Shape) -> tuple[Any, ...]:
        """`shape` without padding, for a kernel that may run on bounded sizes."""
        if self.extent is None or len(shape) != len(self.extent[0]):
            return shape
        sizes = zip(shape, *self.extent)
        return tuple(n if true is None or n != bound else true for n, bound, true in sizes)

    def true_size(self, x: Array) -> Any:
        return math.prod(self.true_shape(x.shape))

    def unpadded(self, x: Array) -> Array:
        """`x` with zeros in any padding."""
        for axis, size in enumerate(self.true_shape(x.shape) if self.extent else ()):
            if not isinstance(size, int):
                x = self.where(self.indices(x.shape, sparse=True)[axis] < size, x, 0)
        return x

    def flat_positions(self, shape: Shape, dtype: Any) -> Array:
        """Where each element would lie in an array without padding, as a vector or in `shape`."""
        if self.extent is None:
            return self.arange(math.prod(shape), dtype=dtype)
        positions = self.zeros((), dtype)
        for index, size in zip(self.indices(shape, dtype, sparse=True), self.true_shape(shape)):
            positions = positions * self.asarray(size).astype(dtype) + index
        return positions

    def widen(self, x: Array) -> Array:
        """`x` in the dtype that arithmetic on it runs in."""
        return self.cast(x, dtypes.widened(dtypes.of(x)))

    def scatter_along(
        self, x: Array, dim: int, index: Array, values: Array, reduce: str = "set"
    ) -> Array:
        """`torch.scatter`, for `values` that broadcast to the shape of `index`."""
        grid = self.indices(index.shape, sparse=True)
        return self.scatter_at(x, (*grid[:dim], index, *grid[dim + 1 :]), values, reduce)

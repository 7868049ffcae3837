"""Element types and PyTorch's rules for combining them."""

from __future__ import annotations

import enum
from collections.abc import Iterable
from functools import reduce
from typing import Any

import ml_dtypes
import numpy as np


class Kind(enum.IntEnum):
    """Promotion never lowers the kind."""

    BOOL = 0
    INTEGER = 1
    FLOAT = 2
    COMPLEX = 3


class DType:
    """An element type. There is one instance of each, so compare with `is` or `==`."""

    def __init__(self, name: str, short: str, numpy_type: Any, kind: Kind) -> None:
        self.name = name
        self.short = short
        self.numpy = np.dtype(numpy_type)
        self.kind = kind
        self.itemsize = self.numpy.itemsize
        self.is_floating_point = kind is Kind.FLOAT
        self.is_complex = kind is Kind.COMPLEX
        self.is_inexact = kind >= Kind.FLOAT
        self.is_signed = self.numpy.kind not in "bu" and name != "float8_e8m0fnu"

    def __repr__(self) -> str:
        return f"lazytensor.{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (self.name,)

    def to_real(self) -> DType:
        """The dtype of a complex dtype's parts; any other dtype itself."""
        return {complex64: float32, complex128: float64}.get(self, self)

    def to_complex(self) -> DType:
        """complex128 for the two dtypes of double precision, and complex64 for the rest."""
        return complex128 if self in (float64, complex128) else complex64


bool_ = DType("bool", "bool", np.bool_, Kind.BOOL)
uint8 = DType("uint8", "u8", np.uint8, Kind.INTEGER)
uint16 = DType("uint16", "u16", np.uint16, Kind.INTEGER)
uint32 = DType("uint32", "u32", np.uint32, Kind.INTEGER)
uint64 = DType("uint64", "u64", np.uint64, Kind.INTEGER)
int8 = DType("int8", "i8", np.int8, Kind.INTEGER)
int16 = DType("int16", "i16", np.int16, Kind.INTEGER)
int32 = DType("int32", "i32", np.int32, Kind.INTEGER)
int64 = DType("int64", "i64", np.int64, Kind.INTEGER)
float16 = DType("float16", "f16", np.float16, Kind.FLOAT)
bfloat16 = DType("bfloat16", "bf16", ml_dtypes.bfloat16, Kind.FLOAT)
float8_e4m3fn, float8_e5m2, float8_e4m3fnuz, float8_e5m2fnuz, float8_e8m0fnu = _EIGHT_BITS = [
    DType(f"float8_{name}", f"f8{name}", getattr(ml_dtypes, f"float8_{name}"), Kind.FLOAT)
    for name in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu")
]
float32 = DType("float32", "f32", np.float32, Kind.FLOAT)
float64 = DType("float64", "f64", np.float64, Kind.FLOAT)
complex64 = DType("complex64", "c64", np.complex64, Kind.COMPLEX)
complex128 = DType("complex128", "c128", np.complex128, Kind.COMPLEX)

BOOL = frozenset({bool_})
INTEGER = frozenset({uint8, uint16, uint32, uint64, int8, int16, int32, int64})
HALF = frozenset({float16, bfloat16})
FLOAT = HALF | {float32, float64}
COMPLEX = frozenset({complex64, complex128})
INEXACT = FLOAT | COMPLEX
REAL = BOOL | INTEGER | FLOAT
ALL = REAL | COMPLEX
# As in PyTorch, few ops compute with these. Those that only move elements take them.
FLOAT8 = frozenset(_EIGHT_BITS)
STORABLE = ALL | FLOAT8

# The dtype that holds a Python number without loss.
OF_NUMBER = {bool: bool_, int: int64, float: float64, complex: complex128}

_BY_NAME = {dtype.name: dtype for dtype in STORABLE}
PUBLIC_NAMES = _BY_NAME | {
    "short": int16,
    "int": int32,
    "long": int64,
    "half": float16,
    "float": float32,
    "double": float64,
    "cfloat": complex64,
    "cdouble": complex128,
}
_BY_NUMPY = {dtype.numpy: dtype for dtype in STORABLE}
_NARROW = HALF | FLOAT8
_BARELY_SUPPORTED = (uint16, uint32, uint64)


def named(name: str) -> DType:
    return _BY_NAME[name]


def from_numpy(numpy_type: Any) -> DType:
    try:
        return _BY_NUMPY[np.dtype(numpy_type)]
    except KeyError:
        supported = ", ".join(sorted(_BY_NAME))
        raise TypeError(f"cannot hold {numpy_type} values; the dtypes are {supported}") from None


def of(array: Any) -> DType:
    """The dtype of a NumPy or JAX array."""
    return from_numpy(array.dtype)


def widened(dtype: DType) -> DType:
    """The dtype that arithmetic runs in: half types compute in float32."""
    return float32 if dtype in _NARROW else dtype


def can_cast(source: DType, target: DType) -> bool:
    """Whether an in-place or `out=` form may store a `source` result in a `target` tensor."""
    return source.kind <= target.kind


def promote_types(first: DType, second: DType) -> DType:
    if first is second:
        return first
    low, high = sorted((first, second), key=lambda dtype: (dtype.kind, dtype.itemsize))
    is_barely_supported = low in _BARELY_SUPPORTED or high in _BARELY_SUPPORTED
    if FLOAT8 & {low, high} or (is_barely_supported and not high.is_floating_point):
        raise RuntimeError(f"cannot promote {first.name} with {second.name}; cast one of them")
    if high.is_complex and low is float64:
        return complex128
    if low.kind is not high.kind:
        return high
    if low.itemsize == high.itemsize:
        return float32 if high.is_floating_point else int16
    return high


def result_type(
    tensors: Iterable[DType],
    zero_dim: Iterable[DType] = (),
    numbers: Iterable[DType] = (),
    default_float: DType = float32,
) -> DType:
    """PyTorch's promotion: 0-d tensors, then numbers, count only if their kind is higher."""
    defaults = {Kind.FLOAT: default_float, Kind.COMPLEX: default_float.to_complex()}
    weak = [defaults.get(dtype.kind, dtype) for dtype in numbers]
    groups = [group for group in (weak, list(zero_dim), list(tensors)) if group]
    return reduce(_outrank, (reduce(promote_types, group) for group in groups))


def _outrank(weaker: DType, stronger: DType) -> DType:
    if weaker.kind <= stronger.kind:
        return stronger
    if weaker.is_complex and stronger.is_floating_point:
        return stronger.to_complex()
    return weaker

"""Questions about dtypes, the default dtype, and numeric constants."""

from __future__ import annotations

import math
from typing import Any

import ml_dtypes
import numpy as np

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ops.definition import FUNCTION
from lazytensor.tensors.apply import defaults
from lazytensor.tensors.functions.factories import number
from lazytensor.tensors.publish import public, values
from lazytensor.tensors.tensor import Tensor


def _require_dtypes(*given: Any) -> None:
    require(all(isinstance(x, DType) for x in given), f"expected dtypes, not {given}", TypeError)


@public(FUNCTION)
def get_default_dtype() -> DType:
    """The floating dtype that Python floats and the factories get by default."""
    return defaults.float_dtype


@public(FUNCTION)
def set_default_dtype(d: DType) -> None:
    """Choose the floating dtype that Python floats and the factories get by default."""
    _require_dtypes(d)
    require(d.is_floating_point, f"the default must be a floating dtype, not {d.name}", TypeError)
    defaults.float_dtype = d


@public(FUNCTION)
def result_type(tensor: Tensor | complex, other: Tensor | complex) -> DType:
    """The dtype that arithmetic on the two tensors or numbers would give."""
    tensors = [x for x in (tensor, other) if isinstance(x, Tensor)]
    numbers = [number(x) for x in (tensor, other) if not isinstance(x, Tensor)]
    return dtypes.result_type(
        [x.dtype for x in tensors if x.ndim],
        [x.dtype for x in tensors if not x.ndim],
        [dtypes.OF_NUMBER[type(x)] for x in numbers],
        defaults.float_dtype,
    )


@public(FUNCTION)
def promote_types(type1: DType, type2: DType) -> DType:
    """The narrowest dtype to which both dtypes promote."""
    _require_dtypes(type1, type2)
    return dtypes.promote_types(type1, type2)


@public(FUNCTION)
def can_cast(from_: DType, to: DType) -> bool:
    """Whether a result of dtype `from_` may be stored in a tensor of dtype `to`."""
    _require_dtypes(from_, to)
    return dtypes.can_cast(from_, to)


@public(FUNCTION)
def numel(input: Tensor) -> int:
    """How many elements the tensor has."""
    return input.numel()


@public(FUNCTION)
def is_floating_point(input: Tensor) -> bool:
    """Whether the tensor's dtype is a real floating one."""
    return input.is_floating_point()


@public(FUNCTION)
def is_complex(input: Tensor) -> bool:
    """Whether the tensor's dtype is a complex one."""
    return input.is_complex()


class _Limits:
    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Limits) and vars(other) == vars(self)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class finfo(_Limits):
    """The limits of a floating dtype, or of the parts of a complex one."""

    def __init__(self, type: Any = None) -> None:
        dtype = defaults.float_dtype if type is None else dtypes.OF_NUMBER.get(type, type)
        if dtype not in dtypes.INEXACT:
            raise TypeError(f"finfo needs a floating dtype, not {dtype}; use iinfo for integers")
        limits = ml_dtypes.finfo(dtype.to_real().numpy)
        self.dtype, self.bits = dtype.to_real().name, int(limits.bits)
        self.min, self.max, self.eps = float(limits.min), float(limits.max), float(limits.eps)
        self.tiny = self.smallest_normal = float(limits.tiny)
        self.resolution = 10.0 ** -int(limits.precision)


class iinfo(_Limits):
    """The limits of an integer dtype."""

    def __init__(self, type: Any) -> None:
        dtype = dtypes.OF_NUMBER.get(type, type)
        if dtype not in dtypes.INTEGER:
            raise TypeError(f"iinfo needs an integer dtype, not {dtype}; use finfo for floats")
        limits = np.iinfo(dtype.numpy)
        self.dtype, self.bits = dtype.name, limits.bits
        self.min, self.max = int(limits.min), int(limits.max)


values.update(finfo=finfo, iinfo=iinfo, pi=math.pi, e=math.e, inf=math.inf, nan=math.nan)
values.update(newaxis=None)

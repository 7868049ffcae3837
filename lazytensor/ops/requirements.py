"""What many families ask of their dtypes, arguments and platforms. It defines no op."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import RetypedIn, require
from lazytensor.ir.promotion import same_dtype
from lazytensor.ir.shapes import broadcast
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import Array, Trait

NUMERIC = dtypes.ALL - dtypes.BOOL
ORDERED = dtypes.INTEGER | dtypes.FLOAT
# The options of an op whose operands all have the same floating dtype.
ONE_FLOAT_DTYPE: dict[str, Any] = {"promote": same_dtype, "accepts": dtypes.FLOAT}
# The same, for an op on images whose result keeps a channels-last layout.
FLOAT_IMAGES: dict[str, Any] = ONE_FLOAT_DTYPE | {"traits": Trait.KEEPS_CHANNELS_LAST}


def require_dtype(dtype: Any) -> None:
    """An optional `dtype=` argument is one of ours."""
    require(isinstance(dtype, DType | None), f"dtype must be a dtype, not {dtype!r}", TypeError)


def require_implemented(dtype: Any, allowed: frozenset[DType]) -> None:
    """What `accepts` does, for a dtype that is an argument, or for one operand alone."""
    require(isinstance(dtype, DType), f"dtype must be a dtype, not {dtype!r}", TypeError)
    require(dtype in allowed, f"not implemented for {dtype.name}", NotImplementedError)


def require_supported(
    dtype: DType, allowed: frozenset[DType], if_complex: type[Exception] = TypeError
) -> None:
    """In place of `accepts`, where PyTorch's error is not always a NotImplementedError."""
    error_type = RetypedIn((2, 15), if_complex if dtype.is_complex else NotImplementedError)
    require(dtype in allowed, f"does not support {dtype.name} inputs", error_type)


def require_not_bool(dtype: DType, message: str = "does not support bool inputs") -> None:
    require(dtype is not dtypes.bool_, message, RetypedIn((2, 14), NotImplementedError))


def not_bool(x: TensorType, *options: Any) -> Shape:
    """The shape rule of a pointwise op of one operand."""
    require_not_bool(x.dtype)
    return x.shape


def only(
    allowed: frozenset[DType], if_complex: type[Exception] = TypeError
) -> Callable[..., Shape]:
    """The shape rule of a pointwise op, with `require_supported` for each operand."""

    def shape(*operands: TensorType) -> Shape:
        for each in operands:
            require_supported(each.dtype, allowed, if_complex)
        return broadcast(*operands)

    return shape


def are_known(*arguments: Any) -> bool:
    """For validators: a 0-d tensor in the place of a number has no value yet."""
    return all(isinstance(argument, int | float) for argument in arguments)


def require_positive(name: str, value: Any) -> None:
    require(not are_known(value) or value > 0, f"expects {name} > 0.0, but found {name}={value}")


def check_gradient(grad: Array, shape: Shape) -> None:
    require(
        grad.shape == shape, f"expected a gradient of size {list(shape)}, not {list(grad.shape)}"
    )


def has_precision(platform: str, x: TensorType) -> bool:
    """A TPU factorises, transforms and reads a float's bits in single precision only."""
    return platform != "tpu" or x.dtype.to_real() is not dtypes.float64

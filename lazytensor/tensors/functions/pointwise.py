"""Elementwise functions whose Python form differs from their op, or that are composites."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ops.definition import FUNCTION, MUTABLE, Form
from lazytensor.ops.pointwise import comparisons, powers
from lazytensor.ops.pointwise import where as where_ops
from lazytensor.ops.special import gamma
from lazytensor.tensors.publish import public
from lazytensor.tensors.tensor import Tensor


@public(FUNCTION)
def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    """`input` where `condition` is true, else `other`; without them, the indices where it is."""
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    return where_ops.where(condition, input, other)


@public(Form.METHOD, name="where")
def _where_method(self: Tensor, condition: Tensor, other: Any) -> Tensor:
    """This tensor's elements where `condition` is true, and `other` elsewhere."""
    return where_ops.where(condition, self, other)


@public()
def positive(input: Tensor) -> Tensor:
    """The tensor itself, as for unary `+`. It refuses bools."""
    require(input.dtype is not dtypes.bool_, "the `+` operator on a bool tensor is not supported")
    return input


@public(MUTABLE)
def square(input: Tensor) -> Tensor:
    """Each element times itself."""
    return powers.power(input, 2)


def _double_dtype(*operands: Any) -> DType:
    is_complex = any(
        each.is_complex() if isinstance(each, Tensor) else isinstance(each, complex)
        for each in operands
    )
    return dtypes.complex128 if is_complex else dtypes.float64


@public()
def float_power(input: Any, exponent: Any) -> Tensor:
    """`input ** exponent`, computed in float64 or complex128."""
    dtype = _double_dtype(input, exponent)
    return powers.power(*(x.to(dtype) if isinstance(x, Tensor) else x for x in (input, exponent)))


@public(Form.METHOD)
def float_power_(self: Tensor, exponent: Any) -> Tensor:
    """`float_power` in place, on a tensor that is float64 or complex128 already."""
    needed = _double_dtype(self, exponent)
    require(self.dtype is needed, f"the base is {self.dtype.name}, but the result is {needed.name}")
    return self.pow_(exponent)


@public(Form.METHOD | Form.INPLACE, name="polygamma")
def _polygamma(self: Tensor, n: int) -> Tensor:
    """The `n`-th derivative of `digamma` at each element."""
    return gamma.polygamma(n, self)


@public()
def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere. The answer is a Python bool, so it is a host read."""
    return bool(comparisons.isclose(input, other, rtol, atol, equal_nan).all())


@public()
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether the shapes and all elements are equal. The answer is a bool, so it is a host read."""
    for each in (input, other):
        require(isinstance(each, Tensor), f"expected a tensor, not {each!r}", TypeError)
    return input.shape == other.shape and bool(comparisons.eq(input, other).all())

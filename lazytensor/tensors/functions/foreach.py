"""The `_foreach_` functions that no elementwise op gives, and the steps of a gradient scaler."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from lazytensor.dtypes import DType
from lazytensor.frontend import foreach
from lazytensor.ops.definition import FUNCTION
from lazytensor.ops.optim import grad_scaler
from lazytensor.ops.reduce import norms
from lazytensor.tensors.publish import public
from lazytensor.tensors.tensor import Tensor

Tensors = Sequence[Tensor]


def _each(name: str, function: Callable[..., Tensor], *arguments: Any) -> tuple[Tensor, ...]:
    return tuple([function(*each) for each in foreach.unzip(f"_foreach_{name}", arguments)])


def _by_method(name: str, *arguments: Any) -> tuple[Tensor, ...]:
    return _each(name, getattr(Tensor, name), *arguments)


@public(FUNCTION)
def _foreach_abs(self: Tensors) -> Tensors:
    """`abs` of each tensor in a list."""
    return _by_method("abs", self)


@public(FUNCTION)
def _foreach_abs_(self: Tensors) -> Tensors:
    """`abs_` on each tensor in a list."""
    _by_method("abs_", self)
    return self


@public(FUNCTION)
def _foreach_zero_(self: Tensors) -> Tensors:
    """`zero_` on each tensor in a list."""
    _by_method("zero_", self)
    return self


@public(FUNCTION)
def _foreach_copy_(self: Tensors, src: Tensors, non_blocking: bool = False) -> Tensors:
    """Overwrite each tensor in a list with its partner in `src`."""
    _by_method("copy_", self, src)
    return self


@public(FUNCTION)
def _foreach_clone(self: Tensors) -> Tensors:
    """A copy of each tensor in a list."""
    return _by_method("clone", self)


@public(FUNCTION)
def _foreach_max(self: Tensors) -> Tensors:
    """The largest element of each tensor in a list."""
    return _by_method("max", self)


@public(FUNCTION)
def _foreach_norm(self: Tensors, ord: float = 2, dtype: DType | None = None) -> Tensors:
    """The vector norm `ord` of each tensor in a list."""
    return _each("norm", lambda x: norms.linalg_vector_norm(x, ord, dtype=dtype), self)


@public(FUNCTION)
def _foreach_mm(self: Tensors, mat2: Tensors) -> Tensors:
    """The product of each matrix in a list with its partner in `mat2`."""
    return _by_method("mm", self, mat2)


@public(FUNCTION)
def _foreach_powsum(self: Tensors, ord: float = 2, dtype: DType | None = None) -> Tensors:
    """`sum(abs(x) ** ord)` for each tensor `x` in a list."""
    return _each("powsum", lambda x: (x.to(dtype or x.dtype).abs() ** ord).sum(), self)


@public(FUNCTION)
def _amp_foreach_non_finite_check_and_unscale_(
    self: Tensors, found_inf: Tensor, inv_scale: Tensor
) -> None:
    """Multiply the tensors by `inv_scale`, and set `found_inf` to 1 if any is not finite."""
    grad_scaler.check_and_unscale(self, found_inf, inv_scale)


@public(FUNCTION)
def _amp_update_scale_(
    input: Tensor,
    growth_tracker: Tensor,
    found_inf: Tensor,
    scale_growth_factor: float,
    scale_backoff_factor: float,
    growth_interval: int,
) -> Tensor:
    """Shrink a loss scale after an overflow, or grow it after `growth_interval` good steps."""
    factors = scale_growth_factor, scale_backoff_factor
    grad_scaler.update_scale(input, growth_tracker, found_inf, *factors, growth_interval)
    return input

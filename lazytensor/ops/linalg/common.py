"""What the factorisations and solvers share: checks, small helpers, and their error."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.errors import ReplaceableBase, require
from lazytensor.ir.shapes import broadcast_shapes
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Index, Namespace, Rewrite, Value, op
from lazytensor.ops.padding_rules import by_item
from lazytensor.ops.requirements import has_precision
from lazytensor.ops.shape.factories import eye

FULL_PRECISION = dtypes.INEXACT - dtypes.HALF


class LinAlgError(ReplaceableBase):
    """A matrix is singular, not positive-definite, or otherwise cannot be factorised."""


# The options of an op, by ATen's name for its matrix.
OF_X: dict[str, Any] = {"accepts": FULL_PRECISION, "lowers": has_precision, "padding": by_item(2)}
OF_A: dict[str, Any] = OF_X | {"lowers": lambda platform, A: has_precision(platform, A)}
OF_LU: dict[str, Any] = OF_X | {"lowers": lambda platform, LU: has_precision(platform, LU)}
OF_LD: dict[str, Any] = OF_X | {"lowers": lambda platform, LD: has_precision(platform, LD)}


def check_matrix(a: Any) -> None:
    require(a.ndim >= 2, f"the input must have at least 2 dimensions, but is {list(a.shape)}")


def check_square(a: Any) -> None:
    check_matrix(a)
    require(a.shape[-1] == a.shape[-2], f"expected square matrices, but got {list(a.shape)}")


def check_one_dtype(*operands: Any) -> None:
    names = [each.dtype.name for each in operands]
    require(len(set(names)) == 1, f"expected one dtype, but got {', '.join(names)}")


def check_system(a: Array, b: Array, left: bool = True) -> Shape:
    """Check `a @ X = b`, or else `X @ a = b`, and return the sizes of the batch."""
    check_square(a)
    check_matrix(b)
    check_one_dtype(a, b)
    require(
        a.shape[-1] == b.shape[-2 if left else -1],
        f"A {list(a.shape)} and B {list(b.shape)} do not fit {'AX' if left else 'XA'} = B",
    )
    return broadcast_shapes(a.shape[:-2], b.shape[:-2])


def holds_vectors(a: Any, b: Any) -> bool:
    """Whether the right-hand side `b` is a vector, or one for each matrix of `a`."""
    return bool(b.ndim == 1 or tuple(b.shape) == tuple(a.shape[:-1]))


def adjoint(x: Any) -> Any:
    """The conjugate transpose, of an array or of a tensor."""
    return x.mT.conj()


def identity_like(x: Value) -> Value:
    """For gradient rules: the identity of the size of the square matrices in `x`."""
    return eye(x.shape[-1], None, x.dtype, device=x.device)


def with_batch(xp: Namespace, x: Array, batch: Shape) -> Array:
    return xp.broadcast_to(x, batch + x.shape[-2:])


def take_rows(xp: Namespace, x: Array, rows: Array) -> Array:
    """The given rows of each matrix. The two batches broadcast."""
    batch = broadcast_shapes(x.shape[:-2], rows.shape[:-1])
    return xp.take_along_axis(with_batch(xp, x, batch), with_batch(xp, rows[..., None], batch), -2)


def first_zero(xp: Namespace, x: Array) -> Array:
    """LAPACK's code for a triangular factor: the place of the first 0 on its diagonal, from 1."""
    zero = xp.diagonal(x, 0, -2, -1) == 0
    before = xp.sum(xp.cumsum(zero, -1) == 0, -1)
    return xp.cast(xp.where(xp.any(zero, -1), before + 1, 0), dtypes.int32)


def finite_part(xp: Namespace, x: Array) -> tuple[Array, Array]:
    """Which matrices are finite, and `x` with zeros for the rest: on those LAPACK may not stop."""
    finite = xp.all(xp.isfinite(x), (-2, -1), keepdims=True)
    return finite, xp.where(finite, x, 0)


_INDEFINITE = "the input is not positive-definite (its leading minor of order {} is not)"
_ZERO_PIVOT = (
    "the diagonal element {} of the factor is zero, so solving with it would divide by zero; "
    "the _ex form of this function factorises the matrix all the same"
)
_FAILURES: dict[str, tuple[type[Exception], str]] = {
    "cholesky": (LinAlgError, _INDEFINITE),
    "factor": (RuntimeError, _ZERO_PIVOT),
    "lstsq": (LinAlgError, "the input matrix does not have full rank (error code {})"),
}
_SINGULAR = LinAlgError, "the input matrix is singular (the diagonal element {} is zero)"


def check_info(xp: Namespace, info: Array, api_name: str) -> None:
    """Report LAPACK's error codes, as the function `api_name` does."""
    failure = next((found for key, found in _FAILURES.items() if api_name.endswith(key)), _SINGULAR)
    xp.check(info == 0, *failure, info)


@op(differentiable=False)
def _linalg_check_errors(xp: Namespace, info: Index, api_name: str, is_matrix: bool) -> Array:
    """ATen's op returns nothing, but a node needs a value."""
    check_info(xp, info, api_name)
    return info


@_linalg_check_errors.padding
def _(step: Rewrite) -> Any:
    step.args["info"] = info = step.filled(step.compact(step["info"]))
    return step.run(info.dims)

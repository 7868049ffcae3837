"""The Python forms of the matrix factorisations."""

from __future__ import annotations

from typing import Any, NamedTuple

from lazytensor.ops.definition import FUNCTION
from lazytensor.ops.linalg import eigen_svd, ldl, lu
from lazytensor.ops.linalg import qr as qr_ops
from lazytensor.ops.linalg.common import adjoint
from lazytensor.tensors.publish import public
from lazytensor.tensors.tape import grad_mode
from lazytensor.tensors.tensor import Tensor


class LUFactors(NamedTuple):
    LU: Tensor
    pivots: Tensor


class LDLFactors(NamedTuple):
    LD: Tensor
    pivots: Tensor


class SingularTriplets(NamedTuple):
    U: Tensor
    S: Tensor
    V: Tensor


def _needs_vectors(a: Tensor) -> bool:
    """The gradient of eigenvalues and singular values is made of their vectors."""
    return grad_mode.enabled and a.requires_grad


@public(FUNCTION)
def linalg_svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Any:
    return eigen_svd._linalg_svd(A, full_matrices, True, driver)


@public(FUNCTION)
def linalg_svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    return eigen_svd._linalg_svd(A, False, _needs_vectors(A), driver).S


@public()
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> SingularTriplets:
    if compute_uv:
        u, values, vh = linalg_svd(input, not some)
        return SingularTriplets(u, values, adjoint(vh))
    values = linalg_svdvals(input)
    u, v = (input.new_zeros((*input.shape[:-2], size, size)) for size in input.shape[-2:])
    return SingularTriplets(u, values, v)


@public(FUNCTION)
def linalg_eigh(input: Tensor, UPLO: str = "L") -> Any:
    return eigen_svd._linalg_eigh(input, UPLO)


@public(FUNCTION)
def linalg_eigvalsh(input: Tensor, UPLO: str = "L") -> Tensor:
    return eigen_svd._linalg_eigh(input, UPLO, _needs_vectors(input)).eigenvalues


@public(FUNCTION)
def linalg_eigvals(input: Tensor) -> Tensor:
    if _needs_vectors(input):
        return eigen_svd.linalg_eig(input).eigenvalues
    return eigen_svd._linalg_eigvals(input)


@public()
def qr(input: Tensor, some: bool = True) -> Any:
    return qr_ops.linalg_qr(input, "reduced" if some else "complete")


@public(FUNCTION)
def linalg_lu_factor(A: Tensor, *, pivot: bool = True) -> LUFactors:
    return LUFactors(*lu.linalg_lu_factor_ex(A, pivot, check_errors=True)[:2])


@public(FUNCTION)
def linalg_lu(A: Tensor, *, pivot: bool = True) -> Any:
    factors = lu.linalg_lu(A, pivot)
    return factors._replace(P=factors.P.detach())


@public(FUNCTION)
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> Any:
    factors = lu.lu_unpack(LU_data, LU_pivots, unpack_data, unpack_pivots)
    return factors._replace(P=factors.P.detach())


@public(FUNCTION)
def linalg_ldl_factor(input: Tensor, *, hermitian: bool = False) -> LDLFactors:
    return LDLFactors(*ldl.linalg_ldl_factor_ex(input, hermitian, check_errors=True)[:2])

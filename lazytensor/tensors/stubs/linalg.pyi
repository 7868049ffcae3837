# Written by `python -m tools.stubs`. Do not edit.

from collections.abc import Sequence
from typing import Any

from lazytensor.dtypes import DType
from lazytensor.ops.linalg.common import LinAlgError
from lazytensor.tensors.functions.linalg.factorizations import LDLFactors, LUFactors
from lazytensor.tensors.functions.linalg.solvers import SignedLogarithm, Solution
from lazytensor.tensors.tensor import Tensor

__all__ = [
    "LinAlgError",
    "cholesky",
    "cholesky_ex",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "householder_product",
    "inv",
    "inv_ex",
    "ldl_factor",
    "ldl_factor_ex",
    "ldl_solve",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_factor_ex",
    "lu_solve",
    "matmul",
    "matrix_exp",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "multi_dot",
    "norm",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_ex",
    "solve_triangular",
    "svd",
    "svdvals",
    "tensorinv",
    "tensorsolve",
    "vander",
    "vecdot",
    "vector_norm",
]

def cholesky(input: Tensor, upper: bool = False, *, out: Any = None) -> Tensor: ...
def cholesky_ex(
    input: Tensor, upper: bool = False, check_errors: bool = False, *, out: Any = None
) -> Any:
    """Where `info` is not 0, the factor is NaN.

    With `out`, the result is written to that tensor.
    """

def cond(input: Tensor, p: float | str | None = None, *, out: Any = None) -> Tensor: ...
def cross(input: Tensor, other: Tensor, dim: int = -1, *, out: Any = None) -> Tensor: ...
def det(A: Tensor, *, out: Any = None) -> Tensor: ...
def diagonal(
    A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1, out: Any = None
) -> Tensor: ...
def eig(input: Tensor, *, out: Any = None) -> Any: ...
def eigh(input: Tensor, UPLO: str = "L", *, out: Any = None) -> Any: ...
def eigvals(input: Tensor, *, out: Any = None) -> Tensor: ...
def eigvalsh(input: Tensor, UPLO: str = "L", *, out: Any = None) -> Tensor: ...
def householder_product(input: Tensor, tau: Tensor, *, out: Any = None) -> Tensor: ...
def inv(A: Tensor, *, out: Any = None) -> Tensor: ...
def inv_ex(A: Tensor, check_errors: bool = False, *, out: Any = None) -> Any: ...
def ldl_factor(input: Tensor, *, hermitian: bool = False, out: Any = None) -> LDLFactors: ...
def ldl_factor_ex(
    input: Tensor, hermitian: bool = False, check_errors: bool = False, *, out: Any = None
) -> Any: ...
def ldl_solve(
    LD: Tensor, pivots: Tensor, B: Tensor, hermitian: bool = False, *, out: Any = None
) -> Tensor: ...
def lstsq(
    input: Tensor,
    b: Tensor,
    rcond: Tensor | complex | None = None,
    driver: str | None = None,
    *,
    out: Any = None,
) -> Any: ...
def lu(A: Tensor, *, pivot: bool = True, out: Any = None) -> Any: ...
def lu_factor(A: Tensor, *, pivot: bool = True, out: Any = None) -> LUFactors: ...
def lu_factor_ex(
    A: Tensor, pivot: bool = True, check_errors: bool = False, *, out: Any = None
) -> Any:
    """The pivots count from 1, as LAPACK's do.

    With `out`, the result is written to that tensor.
    """

def lu_solve(
    LU: Tensor,
    pivots: Tensor,
    B: Tensor,
    left: bool = True,
    adjoint: bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def matmul(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def matrix_exp(input: Tensor, *, out: Any = None) -> Tensor: ...
def matrix_norm(
    input: Tensor,
    ord: float | str = "fro",
    dim: Sequence[int] = ...,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Any = None,
) -> Tensor: ...
def matrix_power(input: Tensor, n: int, *, out: Any = None) -> Tensor: ...
def matrix_rank(
    input: Tensor,
    tol: Tensor | float | None = None,
    hermitian: bool = False,
    *,
    atol: Tensor | float | None = None,
    rtol: Tensor | float | None = None,
    out: Any = None,
) -> Tensor: ...
def multi_dot(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor:
    """The product of a chain of matrices, in its cheapest order. The ends may be vectors.

    With `out`, the result is written to that tensor.
    """

def norm(
    input: Tensor,
    ord: float | str | None = None,
    dim: Sequence[int] | int | None = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Any = None,
) -> Tensor:
    """A matrix norm over two dimensions, a vector norm over one, and by default the 2-norm.

    With `out`, the result is written to that tensor.
    """

def pinv(
    input: Tensor,
    rcond: Tensor | float | None = None,
    hermitian: bool = False,
    *,
    atol: Tensor | float | None = None,
    rtol: Tensor | float | None = None,
    out: Any = None,
) -> Tensor: ...
def qr(A: Tensor, mode: str = "reduced", *, out: Any = None) -> Any: ...
def slogdet(A: Tensor, *, out: Any = None) -> SignedLogarithm: ...
def solve(A: Tensor, B: Tensor, *, left: bool = True, out: Any = None) -> Tensor: ...
def solve_ex(
    A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False, out: Any = None
) -> Solution: ...
def solve_triangular(
    input: Tensor,
    B: Tensor,
    upper: bool,
    left: bool = True,
    unitriangular: bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def svd(
    A: Tensor, full_matrices: bool = True, *, driver: str | None = None, out: Any = None
) -> Any: ...
def svdvals(A: Tensor, *, driver: str | None = None, out: Any = None) -> Tensor: ...
def tensorinv(input: Tensor, ind: int = 2, *, out: Any = None) -> Tensor: ...
def tensorsolve(
    input: Tensor, other: Tensor, dims: Sequence[int] | None = None, *, out: Any = None
) -> Tensor: ...
def vander(x: Tensor, *, N: int | None = None, out: Any = None) -> Tensor: ...
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1, out: Any = None) -> Tensor: ...
def vector_norm(
    input: Tensor,
    ord: float = 2,
    dim: Sequence[int] | int | None = None,
    keepdim: bool = False,
    dtype: DType | None = None,
    *,
    out: Any = None,
) -> Tensor: ...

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

def cholesky(input: Tensor, upper: bool = False, *, out: Any = None) -> Tensor:
    """The lower triangular `L` with `L @ L.mH == input`, or `L.mH` if `upper`.

    A matrix that is not positive-definite raises `LinAlgError`.

    With `out`, the result is written to that tensor.
    """

def cholesky_ex(
    input: Tensor, upper: bool = False, check_errors: bool = False, *, out: Any = None
) -> Any:
    """The Cholesky factor and an error code. Unlike PyTorch's, a failed factor is NaN.

    With `out`, the result is written to that tensor.
    """

def cond(input: Tensor, p: float | str | None = None, *, out: Any = None) -> Tensor:
    """The condition number of each matrix in the norm `p`, by default the 2-norm.

    With `out`, the result is written to that tensor.
    """

def cross(input: Tensor, other: Tensor, dim: int = -1, *, out: Any = None) -> Tensor:
    """The cross products of the 3-vectors that lie along `dim`.

    With `out`, the result is written to that tensor.
    """

def det(A: Tensor, *, out: Any = None) -> Tensor:
    """The determinant of each square matrix.

    With `out`, the result is written to that tensor.
    """

def diagonal(
    A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1, out: Any = None
) -> Tensor:
    """A view of the diagonal `offset`, by default of the last two dimensions.

    With `out`, the result is written to that tensor.
    """

def eig(input: Tensor, *, out: Any = None) -> Any:
    """The complex eigenvalues and eigenvectors of square matrices. It lowers only on a CPU.

    With `out`, the result is written to that tensor.
    """

def eigh(input: Tensor, UPLO: str = "L", *, out: Any = None) -> Any:
    """The rising eigenvalues and the eigenvectors of Hermitian matrices.

    The vectors' signs may not be PyTorch's, and unlike there, a NaN raises.

    With `out`, the result is written to that tensor.
    """

def eigvals(input: Tensor, *, out: Any = None) -> Tensor:
    """The complex eigenvalues of square matrices.

    With `out`, the result is written to that tensor.
    """

def eigvalsh(input: Tensor, UPLO: str = "L", *, out: Any = None) -> Tensor:
    """The rising eigenvalues of Hermitian matrices, of which the triangle `UPLO` is read.

    With `out`, the result is written to that tensor.
    """

def householder_product(input: Tensor, tau: Tensor, *, out: Any = None) -> Tensor:
    """The first columns of the `Q` that the reflectors from `geqrf` stand for.

    With `out`, the result is written to that tensor.
    """

def inv(A: Tensor, *, out: Any = None) -> Tensor:
    """The inverse of each matrix. A singular one raises `LinAlgError`.

    With `out`, the result is written to that tensor.
    """

def inv_ex(A: Tensor, check_errors: bool = False, *, out: Any = None) -> Any:
    """The inverse of each matrix, and a code that is nonzero where it is singular.

    With `out`, the result is written to that tensor.
    """

def ldl_factor(input: Tensor, *, hermitian: bool = False, out: Any = None) -> LDLFactors:
    """The packed LDL factors of symmetric matrices, and the pivots, for `ldl_solve`.

    With `out`, the result is written to that tensor.
    """

def ldl_factor_ex(
    input: Tensor, hermitian: bool = False, check_errors: bool = False, *, out: Any = None
) -> Any:
    """The packed LDL factors of symmetric matrices, the pivots and an error code.

    With `out`, the result is written to that tensor.
    """

def ldl_solve(
    LD: Tensor, pivots: Tensor, B: Tensor, hermitian: bool = False, *, out: Any = None
) -> Tensor:
    """Solve `A @ X = B`, given `ldl_factor(A)`.

    With `out`, the result is written to that tensor.
    """

def lstsq(
    input: Tensor,
    b: Tensor,
    rcond: Tensor | complex | None = None,
    driver: str | None = None,
    *,
    out: Any = None,
) -> Any:
    """The `X` that minimises the norm of `input @ X - b`. Here `gelsy` uses the SVD.

    With `out`, the result is written to that tensor.
    """

def lu(A: Tensor, *, pivot: bool = True, out: Any = None) -> Any:
    """A permutation `P` and triangular `L` and `U` with `A == P @ L @ U`.

    With `out`, the result is written to that tensor.
    """

def lu_factor(A: Tensor, *, pivot: bool = True, out: Any = None) -> LUFactors:
    """The packed LU factors of each matrix, and the pivots, for `lu_solve`.

    With `out`, the result is written to that tensor.
    """

def lu_factor_ex(
    A: Tensor, pivot: bool = True, check_errors: bool = False, *, out: Any = None
) -> Any:
    """The packed LU factors, the pivots (counted from 1) and an error code.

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
) -> Tensor:
    """Solve `A @ X = B`, or `X @ A = B` if not `left`, given `lu_factor(A)`.

    With `out`, the result is written to that tensor.
    """

def matmul(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The product of vectors, matrices or batches of matrices. Batches broadcast.

    With `out`, the result is written to that tensor.
    """

def matrix_exp(input: Tensor, *, out: Any = None) -> Tensor:
    """The exponential of each square matrix. Half types are computed in float32.

    With `out`, the result is written to that tensor.
    """

def matrix_norm(
    input: Tensor,
    ord: float | str = "fro",
    dim: Sequence[int] = ...,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Any = None,
) -> Tensor:
    """The norm `ord` of the matrices in the two dimensions `dim`, by default Frobenius's.

    With `out`, the result is written to that tensor.
    """

def matrix_power(input: Tensor, n: int, *, out: Any = None) -> Tensor:
    """Each square matrix to the integer power `n`, which may be negative.

    With `out`, the result is written to that tensor.
    """

def matrix_rank(
    input: Tensor,
    tol: Tensor | float | None = None,
    hermitian: bool = False,
    *,
    atol: Tensor | float | None = None,
    rtol: Tensor | float | None = None,
    out: Any = None,
) -> Tensor:
    """How many singular values of each matrix exceed `max(atol, rtol * largest)`.

    With `out`, the result is written to that tensor.
    """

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
) -> Tensor:
    """The pseudoinverse, with singular values up to `max(atol, rtol * largest)` taken as 0.

    With `out`, the result is written to that tensor.
    """

def qr(A: Tensor, mode: str = "reduced", *, out: Any = None) -> Any:
    """Orthonormal `Q` and upper triangular `R` with `Q @ R == A`. Signs may not be PyTorch's.

    With `out`, the result is written to that tensor.
    """

def slogdet(A: Tensor, *, out: Any = None) -> SignedLogarithm:
    """The sign of each determinant, and the logarithm of its magnitude.

    With `out`, the result is written to that tensor.
    """

def solve(A: Tensor, B: Tensor, *, left: bool = True, out: Any = None) -> Tensor:
    """Solve `A @ X = B`, or `X @ A = B` if not `left`.

    A singular `A` raises `LinAlgError`.

    With `out`, the result is written to that tensor.
    """

def solve_ex(
    A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False, out: Any = None
) -> Solution:
    """`solve`, with a code that is nonzero where `A` is singular, in place of an error.

    With `out`, the result is written to that tensor.
    """

def solve_triangular(
    input: Tensor,
    B: Tensor,
    upper: bool,
    left: bool = True,
    unitriangular: bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """Solve `input @ X = B` for a triangular input, or `X @ input = B` if not `left`.

    With `out`, the result is written to that tensor.
    """

def svd(
    A: Tensor, full_matrices: bool = True, *, driver: str | None = None, out: Any = None
) -> Any:
    """`U`, `S` and `Vh` with `A == U @ diag(S) @ Vh`. The vectors' signs may not be PyTorch's.

    With `out`, the result is written to that tensor.
    """

def svdvals(A: Tensor, *, driver: str | None = None, out: Any = None) -> Tensor:
    """The singular values of each matrix, largest first.

    With `out`, the result is written to that tensor.
    """

def tensorinv(input: Tensor, ind: int = 2, *, out: Any = None) -> Tensor:
    """The inverse under `tensordot` over `ind` dimensions.

    With `out`, the result is written to that tensor.
    """

def tensorsolve(
    input: Tensor, other: Tensor, dims: Sequence[int] | None = None, *, out: Any = None
) -> Tensor:
    """The `X` for which `tensordot(input, X, X.ndim)` equals `other`.

    With `out`, the result is written to that tensor.
    """

def vander(x: Tensor, *, N: int | None = None, out: Any = None) -> Tensor:
    """The powers 0 to `N - 1` of each element, along a new last dimension.

    With `out`, the result is written to that tensor.
    """

def vecdot(x: Tensor, y: Tensor, *, dim: int = -1, out: Any = None) -> Tensor:
    """The dot products of the vectors along `dim`, with those of `x` conjugated.

    With `out`, the result is written to that tensor.
    """

def vector_norm(
    input: Tensor,
    ord: float = 2,
    dim: Sequence[int] | int | None = None,
    keepdim: bool = False,
    dtype: DType | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The `ord`-norm over `dim`, or of all elements taken as one vector.

    With `out`, the result is written to that tensor.
    """

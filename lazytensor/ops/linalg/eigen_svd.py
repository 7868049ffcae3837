"""Eigenvalues and singular values."""

from __future__ import annotations

import math

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ops.definition import FUNCTION, Array, Namespace, Trait, Value, op
from lazytensor.ops.linalg import common
from lazytensor.ops.linalg.common import OF_A, OF_X, LinAlgError, adjoint
from lazytensor.ops.linalg.lu import _linalg_solve_ex

# The TPU compiler aborts the process on a singular value decomposition traced with 64-bit types on.
BY_SVD = OF_X | {"lowers": lambda platform: platform != "tpu"}
# A TPU has no general eigensolver, and a GPU's runs on the host.
_BY_EIG = OF_X | {"lowers": lambda platform: platform == "cpu"}


def _screened(xp: Namespace, a: Array) -> tuple[Array, Array]:
    """`finite_part`, with a NaN reported. An infinity only makes the results NaN."""
    message = "the algorithm failed to converge because the input contained non-finite values"
    xp.check(~xp.isnan(a), LinAlgError, message)
    return common.finite_part(xp, a)


@op(results=["eigenvalues", "eigenvectors"], traits=Trait.EXACT_OUT, **OF_A)
def _linalg_eigh(
    xp: Namespace, A: Array, UPLO: str = "L", compute_v: bool = True
) -> tuple[Array, Array]:
    common.check_square(A)
    require(UPLO in ("L", "U", "l", "u"), f"expected UPLO to be 'L' or 'U', but got {UPLO!r}")
    lower = xp.tril(A if UPLO in "Ll" else adjoint(A))
    finite, whole = _screened(xp, lower + adjoint(xp.tril(lower, -1)))
    if not compute_v:
        return xp.where(finite[..., 0], xp.linalg.eigvalsh(whole), math.nan), xp.zeros(0, A.dtype)
    values, vectors = xp.linalg.eigh(whole)
    return xp.where(finite[..., 0], values, math.nan), xp.where(finite, vectors, math.nan)


@op(aten=False, differentiable=False)
def check_phase_free(xp: Namespace, x: Array, other: Array) -> Array:
    """The two are equal if the loss is the same for every phase of the complex vectors."""
    close = xp.abs(x - other) <= 1e-2 * (1 + xp.abs(other))
    message = (
        "complex eigenvectors and singular vectors are specified up to a factor e^{i phi}, "
        "and the loss depends on that factor, so it has no gradient"
    )
    xp.check(close, RuntimeError, message)
    return close


def _diagonal(x: Value) -> Value:
    return x.diagonal(0, -2, -1)


def _over_gaps(x: Value, values: Value) -> Value:
    """`x[i, j] / (values[j] - values[i])`, with zeros on the diagonal."""
    identity = common.identity_like(x)
    return x * (1 - identity) / (values.unsqueeze(-2) - values.unsqueeze(-1) + identity)


def _plus_diagonal(x: Value, diagonal: Value) -> Value:
    return x if diagonal is None else x + common.identity_like(x) * diagonal.unsqueeze(-1)


def _in_basis(vectors: Value, of_vectors: Value) -> Value:
    inner = adjoint(vectors) @ of_vectors
    if inner.dtype.is_complex:
        check_phase_free(_diagonal(inner).imag, inner.real.new_zeros(()))
    return inner


@_linalg_eigh.gradient
def _(grads: Value, outs: Value) -> Value:
    (of_values, of_vectors), (values, vectors) = grads, outs
    if of_vectors is None:
        return (vectors * of_values.unsqueeze(-2)) @ adjoint(vectors)
    inner = _in_basis(vectors, of_vectors)
    inner = _plus_diagonal(_over_gaps((inner - adjoint(inner)) / 2, values), of_values)
    return vectors @ inner @ adjoint(vectors)


def _for_eig(xp: Namespace, x: Array) -> Array:
    common.check_square(x)
    finite, x = common.finite_part(xp, x)
    xp.check(finite, RuntimeError, "the input tensor should not contain infs or NaNs")
    return x


@op(forms=FUNCTION, results=["eigenvalues", "eigenvectors"], autocast="float32", **_BY_EIG)
def linalg_eig(xp: Namespace, x: Array) -> tuple[Array, ...]:
    """The complex eigenvalues and eigenvectors of square matrices. It lowers only on a CPU."""
    return tuple(
        xp.cast(each, dtypes.of(x).to_complex()) for each in xp.linalg.eig(_for_eig(xp, x))
    )


@op(**_BY_EIG)
def _linalg_eigvals(xp: Namespace, x: Array) -> Array:
    return xp.cast(xp.linalg.eigvals(_for_eig(xp, x)), dtypes.of(x).to_complex())


@linalg_eig.gradient
def _(grads: Value, outs: Value) -> Value:
    (of_values, of_vectors), (values, vectors) = grads, outs
    if of_vectors is None:
        scaled = of_values.unsqueeze(-1) * adjoint(vectors)
    else:
        inner = _in_basis(vectors, of_vectors)
        # The vectors have length 1, so a change along one of them counts for nothing.
        inner = inner - adjoint(vectors) @ (vectors * _diagonal(inner).real.unsqueeze(-2))
        scaled = _plus_diagonal(_over_gaps(inner, values.conj()), of_values) @ adjoint(vectors)
    return _linalg_solve_ex(adjoint(vectors), scaled, check_errors=True)[0]


@op(results=["U", "S", "Vh"], traits=Trait.EXACT_OUT, **BY_SVD)
def _linalg_svd(
    xp: Namespace,
    A: Array,
    full_matrices: bool = False,
    compute_uv: bool = True,
    driver: str | None = None,
) -> tuple[Array, Array, Array]:
    common.check_matrix(A)
    require(driver is None, f"the driver {driver!r} is for PyTorch's CUDA backend; leave it out")
    finite, a = _screened(xp, A)
    if compute_uv:
        u, values, vh = xp.linalg.svd(a, full_matrices)
        u, vh = xp.where(finite, u, math.nan), xp.where(finite, vh, math.nan)
    else:
        values = xp.linalg.svd(a, compute_uv=False)
        u = vh = xp.zeros(0, A.dtype)
    return u, xp.where(finite[..., 0], values, math.nan), vh


@_linalg_svd.gradient
def _(grads: Value, outs: Value) -> Value:
    (of_u, of_values, of_vh), (u, values, vh) = grads, outs
    rank, by_column = values.shape[-1], values.unsqueeze(-2)
    u, v = u[..., :rank], adjoint(vh)[..., :rank]
    if of_u is None and of_vh is None:
        return (u * of_values.unsqueeze(-2)) @ adjoint(v)
    of_v = None if of_vh is None else adjoint(of_vh)
    (turn_u, outside_u), (turn_v, outside_v) = _split(u, of_u), _split(v, of_v)
    inner = _over_gaps(turn_u * by_column + by_column.mT * turn_v, values * values)
    inner = _plus_diagonal(inner, of_values)
    if u.dtype.is_complex:
        check_phase_free(_diagonal(turn_u).imag, -_diagonal(turn_v).imag)
        if of_u is not None and of_v is not None:
            inner = _plus_diagonal(inner, _diagonal(turn_u) / (2 * values))
    left = u @ inner if outside_u is None else u @ inner + outside_u / by_column
    whole = left @ adjoint(v)
    return whole if outside_v is None else whole + u @ adjoint(outside_v / by_column)


def _split(vectors: Value, grad: Value) -> tuple[Value, Value]:
    """The gradient of orthonormal columns: a turn among them, and any part outside their span."""
    *batch, rows, rank = vectors.shape
    if grad is None:
        return vectors.new_zeros((*batch, rank, rank)), None
    inner = adjoint(vectors) @ grad[..., :rank]
    return inner - adjoint(inner), grad[..., :rank] - vectors @ inner if rows > rank else None

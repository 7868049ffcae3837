"""The LU factorisation and what rests on it: solving, inverting and determinants."""

from __future__ import annotations

import numpy as np

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ops.definition import FUNCTION, Array, Index, Namespace, Trait, Value, op
from lazytensor.ops.linalg import common
from lazytensor.ops.linalg.common import OF_A, OF_LU, adjoint
from lazytensor.ops.linalg.triangular import coefficient_gradient, substitute
from lazytensor.ops.pointwise.complex_parts import sgn

# PyTorch's own kernels factorise the transpose of a matrix that happens to be contiguous.
_SAVES_FACTORS = Trait.EXACT_OUT | Trait.OWN_RESULTS


@op(forms=FUNCTION, results=["LU", "pivots", "info"], autodiff=True, traits=Trait.EXACT_OUT, **OF_A)
def linalg_lu_factor_ex(
    xp: Namespace, A: Array, pivot: bool = True, check_errors: bool = False
) -> tuple[Array, Array, Array]:
    """The packed LU factors, the pivots (counted from 1) and an error code."""
    common.check_matrix(A)
    require(pivot, "LU without pivoting is not implemented")
    packed, pivots = xp.lu(A)
    info = common.first_zero(xp, packed)
    if check_errors:
        common.check_info(xp, info, "lu_factor")
    return packed, pivots + 1, info


_factor = linalg_lu_factor_ex.kernel


def _checked_pivots(xp: Namespace, packed: Array, pivots: Array) -> Array:
    """Pivots that came from the user, made safe to index with."""
    rows, expected = packed.shape[-2], (*packed.shape[:-2], min(packed.shape[-2:]))
    require(
        dtypes.of(pivots) is dtypes.int32 and pivots.shape == expected,
        f"expected int32 pivots of size {list(expected)}, as lu_factor gives, "
        f"but got {pivots.dtype}{list(pivots.shape)}",
    )
    fits = (pivots >= 1) & (pivots <= rows)
    xp.check(fits, RuntimeError, f"the pivot {{}} is not between 1 and {rows}", pivots)
    return xp.where(fits, pivots, 1)


def _permutation_matrix(xp: Namespace, packed: Array, pivots: Array) -> Array:
    rows = packed.shape[-2]
    order = xp.pivots_to_permutation(pivots - 1, rows)
    return xp.cast(xp.arange(rows)[:, None] == order[..., None, :], packed.dtype)


def _triangles(xp: Namespace, packed: Array) -> tuple[Array, Array]:
    rows, rank = packed.shape[-2], min(packed.shape[-2:])
    lower = xp.tril(packed[..., :rank], -1) + xp.eye(rows, rank, dtype=packed.dtype)
    return lower, xp.triu(packed[..., :rank, :])


@op(results=["P", "L", "U"], autodiff=True, traits=Trait.EXACT_OUT)
def lu_unpack(
    xp: Namespace,
    LU_data: Array,
    LU_pivots: Index,
    unpack_data: bool = True,
    unpack_pivots: bool = True,
) -> tuple[Array, Array, Array]:
    common.check_matrix(LU_data)
    permutation = lower = upper = xp.zeros(0, LU_data.dtype)
    if unpack_pivots:
        permutation = _permutation_matrix(xp, LU_data, _checked_pivots(xp, LU_data, LU_pivots))
    if unpack_data:
        lower, upper = _triangles(xp, LU_data)
    return permutation, lower, upper


@op(results=["P", "L", "U"], autodiff=True, traits=Trait.EXACT_OUT, **OF_A)
def linalg_lu(xp: Namespace, A: Array, pivot: bool = True) -> tuple[Array, Array, Array]:
    packed, pivots, _ = _factor(xp, A, pivot)
    return _permutation_matrix(xp, packed, pivots), *_triangles(xp, packed)


def _solve(
    xp: Namespace, packed: Array, pivots: Array, b: Array, left: bool, of_adjoint: bool = False
) -> Array:
    common.check_system(packed, b, left)
    if not left:
        return adjoint(_solve(xp, packed, pivots, adjoint(b), True, not of_adjoint))
    order = xp.pivots_to_permutation(pivots - 1, packed.shape[-1])
    if of_adjoint:
        half = substitute(xp, adjoint(packed), b, upper=False)
        whole = substitute(xp, adjoint(packed), half, upper=True, unit=True)
        return common.take_rows(xp, whole, xp.argsort(order, -1))
    half = substitute(xp, packed, common.take_rows(xp, b, order), upper=False, unit=True)
    return substitute(xp, packed, half, upper=True)


@op(forms=FUNCTION, autodiff=True, traits=Trait.EXACT_OUT, **OF_LU)
def linalg_lu_solve(
    xp: Namespace, LU: Array, pivots: Index, B: Array, left: bool = True, adjoint: bool = False
) -> Array:
    """Solve `A @ X = B`, or `X @ A = B` if not `left`, given `lu_factor(A)`."""
    common.check_square(LU)
    return _solve(xp, LU, _checked_pivots(xp, LU, pivots), B, left, adjoint)


@op(aten=False, **OF_A)
def solve_factored(
    xp: Namespace, A: Array, LU: Array, pivots: Index, B: Array, left: bool, adjoint: bool
) -> Array:
    """For gradients: it reuses the factors of `A`, yet can be differentiated by `A` itself."""
    return _solve(xp, LU, pivots, B, left, adjoint)


@solve_factored.gradient("A", "B")
def _solve_gradients(
    grad: Value, out: Value, A: Value, LU: Value, pivots: Value, left: bool, adjoint: bool
) -> Value:
    of_b = solve_factored(A, LU.detach(), pivots, grad, left, not adjoint)
    of_a = coefficient_gradient(of_b, out, left)
    return common.adjoint(of_a) if adjoint else of_a, of_b


@op(traits=_SAVES_FACTORS, **OF_A)
def _linalg_solve_ex(
    xp: Namespace, A: Array, B: Array, left: bool = True, check_errors: bool = False
) -> tuple[Array, Array, Array, Array]:
    common.check_square(A)
    vectors = common.holds_vectors(A, B)
    require(left or not vectors, f"with left=False, B must be a matrix, but is {list(B.shape)}")
    packed, pivots, info = _factor(xp, A)
    solution = _solve(xp, packed, pivots, B[..., None] if vectors else B, left)
    if check_errors:
        common.check_info(xp, info, "solve")
    return solution[..., 0] if vectors else solution, packed, pivots, info


@_linalg_solve_ex.gradient("A", "B")
def _(grad: Value, outs: Value, A: Value, B_type: Value, left: bool) -> Value:
    solution, packed, pivots, _ = outs
    vectors = common.holds_vectors(A, B_type)
    if vectors:
        grad, solution = grad.unsqueeze(-1), solution.unsqueeze(-1)
    of_a, of_b = _solve_gradients(grad, solution, A, packed, pivots, left, False)
    return of_a, of_b.squeeze(-1) if vectors else of_b


@op(forms=FUNCTION, results=["inverse", "info"], traits=Trait.EXACT_OUT, autocast="float32", **OF_A)
def linalg_inv_ex(xp: Namespace, A: Array, check_errors: bool = False) -> tuple[Array, Array]:
    """The inverse of each matrix, and a code that is nonzero where it is singular."""
    common.check_square(A)
    packed, pivots, info = _factor(xp, A)
    if check_errors:
        common.check_info(xp, info, "inv")
    return _solve(xp, packed, pivots, xp.eye(A.shape[-1], dtype=A.dtype), True), info


linalg_inv_ex.gradient(lambda grad, out: -(adjoint(out) @ grad @ adjoint(out)))


def _determinant_parts(xp: Namespace, a: Array) -> tuple[Array, Array, Array, Array]:
    """The sign of the permutation and the diagonal that it multiplies, and the factorisation."""
    common.check_square(a)
    packed, pivots, _ = _factor(xp, a)
    swaps = xp.sum(pivots != xp.arange(1, a.shape[-1] + 1), -1)
    return xp.cast(1 - 2 * (swaps % 2), a.dtype), xp.diagonal(packed, 0, -2, -1), packed, pivots


@op(traits=_SAVES_FACTORS, **OF_A)
def _linalg_det(xp: Namespace, A: Array) -> tuple[Array, Array, Array]:
    parity, diagonal, packed, pivots = _determinant_parts(xp, A)
    return parity * xp.prod(diagonal, -1), packed, pivots


def _over_adjoint(scale: Value, a: Value, packed: Value, pivots: Value) -> Value:
    """Each number of `scale` times the inverse of the adjoint of its matrix."""
    scaled = scale[..., None, None] * common.identity_like(a)
    return solve_factored(a, packed.detach(), pivots, scaled, True, True)


@_linalg_det.gradient
def _(grad: Value, outs: Value, A: Value) -> Value:
    determinant, packed, pivots = outs
    if A.shape[-1] == 1:
        return grad[..., None, None]
    # As in PyTorch, a zero on the diagonal is nudged, so that a singular matrix gives no NaN.
    zeros = (packed == 0) * common.identity_like(A)
    nudged = packed + zeros * float(np.finfo(A.dtype.numpy).eps)
    return _over_adjoint(grad * determinant.conj(), A, nudged, pivots)


@op(traits=_SAVES_FACTORS, **OF_A)
def _linalg_slogdet(xp: Namespace, A: Array) -> tuple[Array, Array, Array, Array]:
    parity, diagonal, packed, pivots = _determinant_parts(xp, A)
    sign = parity * xp.prod(sgn.kernel(xp, diagonal), -1)
    return sign, xp.sum(xp.log(xp.abs(diagonal)), -1), packed, pivots


@_linalg_slogdet.gradient
def _(grads: Value, outs: Value, A: Value) -> Value:
    (of_sign, scale, *_), (sign, _, packed, pivots) = grads, outs
    if of_sign is not None and A.dtype.is_complex:
        turn = (of_sign * sign.conj()).imag * 1j
        scale = turn if scale is None else scale + turn
    return None if scale is None else _over_adjoint(scale, A, packed, pivots)

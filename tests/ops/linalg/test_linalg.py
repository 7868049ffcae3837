import numpy as np
import pytest
import torch

import lazytensor as lt
from tests.oracle import (
    EXECUTORS,
    Case,
    Input,
    assert_same,
    aten,
    exactly,
    integers,
    normal,
    table_test,
)
from tests.releases import before_torch

NAN, INF = float("nan"), float("inf")
SINGULAR = [[1.0, 2.0], [2.0, 4.0]]
INDEFINITE = [[4.0, 0, 0, 0], [1, 3, 0, 0], [1, 1, -2, 0], [0, 1, 1, 5]]
REAL, COMPLEX = "float64", "complex128"

pytestmark = pytest.mark.filterwarnings("ignore:torch.* is deprecated in favor")


def conditioned(*shape, dtype=REAL, rank=None):
    """Matrices whose singular values are distinct and between 1 and 3, or else 0."""

    def make(rng):
        u, values, vh = np.linalg.svd(normal(*shape, dtype=dtype).make(rng), full_matrices=False)
        values = np.linspace(3, 1, values.shape[-1])
        values[len(values) if rank is None else rank :] = 0
        return (u * values) @ vh

    return Input(make, dtype)


def positive(*shape, dtype=REAL):
    def make(rng):
        root = conditioned(*shape, dtype=dtype).make(rng)
        return root @ root.conj().mT

    return Input(make, dtype)


def solves(T, a, b, v):
    L = T.linalg
    return (
        L.solve(a, b),
        L.solve(a, v),
        L.solve(a, b[..., 0].expand(2, 3)),
        L.solve_ex(a, b.mT[:1], left=False),
        L.inv(a),
        L.inv_ex(a[0]),
    )


def determinants(T, a):
    return T.linalg.det(a), a.slogdet(), T.logdet(a @ a), a[:, :1, :1].det()


def lu_solves(T, a, b):
    factors = T.linalg.lu_factor(a)
    return (
        factors,
        b.lu_solve(*factors),
        T.linalg.lu_solve(*factors, b, adjoint=True),
        T.linalg.lu_solve(*factors, b.mT, left=False),
        T.linalg.lu_solve(*factors, b.mT, left=False, adjoint=True),
    )


def lu_factors(T, a):
    packed, pivots, info = T.linalg.lu_factor_ex(a.mT)
    return T.linalg.lu(a), T.lu_unpack(packed, pivots), info


def triangular_solves(T, a, b):
    a = a + 3 * T.eye(3)
    return (
        T.linalg.solve_triangular(a, b, upper=True),
        T.linalg.solve_triangular(a, b.mT, upper=False, left=False, unitriangular=True),
        T.triangular_solve(b, a),
        b.triangular_solve(a, upper=False, transpose=True, unitriangular=True),
    )


def cholesky_family(T, a, b):
    lower, upper = T.linalg.cholesky(a), T.linalg.cholesky_ex(a, upper=True)
    return (
        lower,
        upper,
        T.cholesky_solve(b, lower),
        b.cholesky_solve(upper.L, upper=True),
        T.cholesky_inverse(lower),
        T.cholesky_inverse(upper.L, upper=True),
    )


def ldl(T, a, b):
    return [
        (factors, T.linalg.ldl_solve(*factors, b, hermitian=hermitian))
        for hermitian in (False, True)
        for factors in [T.linalg.ldl_factor(a + a.mH, hermitian=hermitian)]
    ]


def qr_modes(T, a):
    fixed = a.detach()
    return (
        T.linalg.qr(a),
        T.linalg.qr(a.mT),
        T.linalg.qr(a[:, :3], "complete").R,
        T.linalg.qr(fixed, mode="r"),
        # torch 2.14 has removed the method.
        fixed.qr(some=False) if T is lt else T.linalg.qr(fixed, "complete"),
        T.geqrf(fixed),
    )


def reflections(T, a, tau, c):
    return (
        T.linalg.householder_product(a, tau),
        a.orgqr(tau[:, :2]),
        T.ormqr(a, tau, c),
        T.ormqr(a, tau, c, transpose=True),
        T.ormqr(a, tau, c.mT, left=False),
        T.ormqr(a, tau, c.mT, left=False, transpose=True),
    )


def projectors(left, right):
    """The outer product of each pair of columns, in which their arbitrary phase cancels."""
    return left.unsqueeze(-2) * right.conj().unsqueeze(-3)


def hermitian_spectra(T, a):
    values, vectors = T.linalg.eigh(a)
    from_upper = T.linalg.eigh(a, UPLO="U").eigenvectors
    return (
        values,
        projectors(vectors, vectors),
        from_upper.abs(),
        T.linalg.eigvalsh(a, "U"),
        T.linalg.eigvalsh(a.detach()),
    )


def general_spectra(T, a):
    """Sums over the eigenvalues, whose order is arbitrary."""
    values, vectors = T.linalg.eig(a)
    return (
        (projectors(vectors, vectors) * values[..., None, None, :]).sum(-1),
        T.linalg.eigvals(a).exp().sum(-1),
        T.linalg.eigvals(a.detach()).exp().sum(-1),
    )


def singular_triplets(T, a):
    u, values, vh = T.linalg.svd(a, full_matrices=False)
    wide_u, _, wide_v = T.svd(a.mT, some=False)
    return (
        values,
        projectors(u, vh.mH),
        projectors(wide_u, wide_v[..., :3]),
        T.linalg.svd(a).U[..., :3].abs(),
        T.linalg.svdvals(a),
        a.detach().svd(compute_uv=False),
    )


def pseudoinverses(T, a, h):
    L, tolerances = T.linalg, T.tensor([1.5, 2.5])
    return (
        L.pinv(a),
        L.pinv(a.mT, rtol=1e-6),
        L.pinv(a, atol=tolerances),
        a.pinverse(0.9),
        L.pinv(h + h.mH, hermitian=True),
        L.matrix_rank(a),
        L.matrix_rank(a, tolerances),
        L.matrix_rank(a, rtol=0.9),
        L.matrix_rank(h, atol=0.5, hermitian=True),
    )


def least_squares(T, a, b):
    return (
        T.linalg.lstsq(a, b)[:2],
        T.linalg.lstsq(a, b[..., 0], driver="gels")[:2],
        T.linalg.lstsq(a.mT, b[:, :3], driver="gels")[:2],
        T.linalg.lstsq(a.detach(), b.detach())[2:],
        T.linalg.lstsq(a.detach().mT, b.detach()[:, :3], 0.5, driver="gelsd"),
    )


def powers(T, a):
    return [T.linalg.matrix_power(a, n) for n in (0, 1, 6, -1, -3)]


def exponentials(T, a):
    scales = T.tensor([1e-3, 4.0])[:, None, None]
    return T.linalg.matrix_exp(a * scales), a[:, :1, :1].matrix_exp()


def conditions(T, a):
    # PyTorch's own backward fails for some of the orders that invert the matrix.
    inverting = [T.linalg.cond(a.detach(), p) for p in (1, -INF, "fro", "nuc")]
    return T.linalg.cond(a), T.linalg.cond(a[:, :2], -2), inverting


def reshaped_systems(T, a, b):
    return (
        T.linalg.tensorinv(a.reshape(2, 3, 6)),
        T.linalg.tensorsolve(a.reshape(2, 3, 3, 2), b),
        T.linalg.tensorsolve(a.reshape(2, 3, 6).movedim(2, 0), b, dims=(0,)),
        T.linalg.diagonal(a, offset=1),
        T.linalg.vander(b, N=4),
        T.vander(b[0].detach()),
        T.vander(b[0].detach(), 0, increasing=True),
        a.H,
    )


def empties(T, square, wide):
    L = T.linalg
    return (
        [f(square) for f in (L.det, L.slogdet, L.inv, L.cholesky, L.eigh, L.eig, L.matrix_exp)],
        [f(wide) for f in (L.qr, L.lu, L.svdvals, L.pinv, L.matrix_rank, L.cond, T.geqrf)],
        L.solve(square, wide),
        L.ldl_solve(*L.ldl_factor(square), wide),
    )


def twice(function):
    def second_derivative(T, a):
        result = function(T.linalg, a)
        return T.autograd.grad(result, a, result, create_graph=True)

    return second_derivative


def refused(name, function, *inputs):
    inputs = [normal(*each) if isinstance(each, tuple) else each for each in inputs]
    return Case(name, lambda T, *xs: function(T.linalg, *xs), inputs, raises=True)


def families(dtype):
    def any_of(*shape):
        return normal(*shape, dtype=dtype)

    square, tall = conditioned(2, 3, 3, dtype=dtype), conditioned(2, 4, 3, dtype=dtype)
    yield determinants, square
    yield hermitian_spectra, any_of(2, 3, 3)
    yield general_spectra, any_of(2, 3, 3)
    yield singular_triplets, tall
    yield solves, square, any_of(3, 2), any_of(3)
    if dtype == REAL:
        # The rest take one path for both kinds, and only complex input shows a missed conjugate.
        return
    yield lu_solves, square, any_of(3, 2)
    yield lu_factors, tall
    yield triangular_solves, any_of(3, 3), any_of(2, 3, 2)
    yield cholesky_family, positive(2, 3, 3, dtype=dtype), any_of(3, 2)
    yield qr_modes, tall
    yield reflections, tall, any_of(2, 3), any_of(2, 4, 2)
    yield pseudoinverses, conditioned(2, 4, 3, dtype=dtype, rank=2), any_of(3, 3)
    yield least_squares, tall, any_of(2, 4, 2)
    yield exponentials, square


def in_single_precision(T, a, p):
    L = T.linalg
    return L.inv(a), L.slogdet(a), L.qr(a), L.svdvals(a), L.eigvalsh(p), L.cholesky(p), L.pinv(a)


CASES = [
    *(
        Case(f"{function.__name__}_{dtype}", function, inputs)
        for dtype in (REAL, COMPLEX)
        for function, *inputs in families(dtype)
    ),
    *(
        Case(
            dtype,
            in_single_precision,
            [conditioned(3, 3, dtype=dtype), positive(3, 3, dtype=dtype)],
        )
        for dtype in ("float32", "complex64")
    ),
    *(
        Case(
            f"ldl_{dtype}",
            ldl,
            [normal(12, 6, 6, dtype=dtype), normal(6, 2, dtype=dtype)],
            grad=False,
        )
        for dtype in (REAL, COMPLEX)
    ),
    *(
        Case(
            f"lstsq_residuals_at_rank_{rank}",
            lambda T, a, b: T.linalg.lstsq(a, b, driver="gelsd"),
            [conditioned(4, 3, rank=rank), normal(4, 2, dtype=REAL)],
            grad=False,
            falls_back=True,
        )
        for rank in (2, 3)
    ),
    Case("powers", powers, [conditioned(2, 3, 3)]),
    Case("integer_powers", lambda T, a: (a.matrix_power(5), a.matrix_power(0)), [integers(3, 3)]),
    Case("float32_exponentials", exponentials, [conditioned(2, 3, 3, dtype="float32")], scale=10),
    Case("conditions", conditions, [conditioned(2, 3, 3)]),
    Case("reshaped_systems", reshaped_systems, [conditioned(6, 6), normal(2, 3, dtype=REAL)]),
    Case("empty_matrices", empties, [normal(2, 0, 0), normal(2, 0, 3)], grad=False),
    Case("empty_batches", empties, [normal(0, 2, 2), normal(0, 2, 3)], grad=False),
    Case("singular_determinant", lambda T, a: T.det(a), [exactly(SINGULAR)]),
    Case(
        "singular_without_error",
        lambda T, a: (
            a.slogdet(),
            T.linalg.inv_ex(a).info,
            T.linalg.lu(a),
            T.linalg.cond(a, 1),
            T.linalg.ldl_factor_ex(a),
        ),
        [exactly(SINGULAR, grad=False)],
    ),
    Case(
        "order_of_the_bad_minor",
        lambda T, a: T.linalg.cholesky_ex(a).info,
        [exactly([INDEFINITE, np.eye(4), -np.eye(4), np.diag([1, NAN, 1, -1]), np.ones((4, 4))])],
    ),
    Case(
        "unread_triangle",
        lambda T, a: (T.linalg.cholesky(a), T.linalg.eigvalsh(a)),
        [exactly([[2, NAN], [1, 2]], grad=False)],
    ),
    Case(
        "infinity_gives_nan",
        lambda T, a: (T.linalg.svdvals(a), T.linalg.eigvalsh(a), T.matrix_exp(a)),
        [exactly([[[INF, 1], [1, 2]], SINGULAR], grad=False)],
    ),
    Case(
        "clear_error_codes",
        lambda T, info: [aten(T, "_linalg_check_errors")(info, "linalg.inv", is_matrix=False)][:0],
        [exactly([0, 0], "int32")],
    ),
    Case(
        "second_derivatives",
        twice(lambda L, a: L.solve(a, a.mT) * L.det(a) + L.slogdet(a)[1] * L.qr(a).Q),
        [conditioned(3, 3, dtype=COMPLEX)],
    ),
    Case(
        "second_derivatives_of_spectra",
        twice(lambda L, a: L.cholesky(a @ a.mT) * L.svdvals(a) + L.eigvalsh(a + a.mT)),
        [conditioned(3, 3)],
    ),
    refused("vector", lambda L, a: L.svd(a), (3,)),
    refused("not_square", lambda L, a: L.inv(a), (2, 3)),
    refused("integers", lambda L, a: L.det(a), integers(2, 2)),
    refused("halves", lambda L, a: L.cholesky(a), normal(2, 2, dtype="bfloat16")),
    refused("solve_sizes", lambda L, a, b: L.solve(a, b), (3, 3), (2, 2)),
    refused("solve_batches", lambda L, a, b: L.solve(a, b), (2, 3, 3), (4, 3, 1)),
    refused("solve_dtypes", lambda L, a, b: L.solve(a, b), (3, 3), normal(3, dtype=REAL)),
    refused("solve_vector_from_right", lambda L, a, b: L.solve(a, b, left=False), (3, 3), (3,)),
    refused("no_pivoting", lambda L, a: L.lu(a, pivot=False), (3, 3)),
    refused("long_pivots", lambda L, a, p: L.lu_solve(a, p, a), (2, 2), exactly([1, 2], "int64")),
    refused("wild_pivots", lambda L, a, p: L.lu_solve(a, p, a), (2, 2), exactly([1, 3], "int32")),
    refused("singular_lu_factor", lambda L, a: L.lu_factor(a), exactly(SINGULAR)),
    refused("qr_mode", lambda L, a: L.qr(a, "raw"), (3, 3)),
    refused("qr_gradient_without_q", lambda L, a: L.qr(a, "r"), (3, 3)),
    refused("qr_gradient_of_complete_q", lambda L, a: L.qr(a, "complete"), (4, 3)),
    refused("triangle_name", lambda L, a: L.eigh(a, "X"), (3, 3)),
    refused("eig_of_nan", lambda L, a: L.eig(a), exactly([[NAN, 1], [1, 1]])),
    refused("eigenvector_phase", lambda L, a: L.eigh(a), normal(3, 3, dtype=COMPLEX)),
    refused("singular_vector_phase", lambda L, a: L.svd(a), normal(3, 3, dtype=COMPLEX)),
    refused("svd_driver", lambda L, a: L.svd(a, driver="gesvd"), (3, 3)),
    refused("lstsq_driver", lambda L, a: L.lstsq(a, a, driver="qr"), (3, 3)),
    refused("lstsq_rows", lambda L, a, b: L.lstsq(a, b), (3, 3), (4, 3)),
    refused("wide_reflectors", lambda L, a, tau: L.householder_product(a, tau), (2, 3), (2,)),
    Case("few_reflectors", lambda T, a: T.ormqr(a, a[0, :2], a), [normal(3, 3)], raises=True),
    before_torch(2, 14, refused("cond_order", lambda L, a: L.cond(a, 3), (3, 3))),
    refused("tensorinv_sizes", lambda L, a: L.tensorinv(a), (2, 3, 5)),
]

test_against_pytorch = table_test(CASES)

FAILURES = {
    "inv": (lambda T, a: T.linalg.inv(a), SINGULAR, "singular .the diagonal element 2"),
    "solve": (lambda T, a: T.linalg.solve(a, a), SINGULAR, "singular"),
    "cholesky": (lambda T, a: T.linalg.cholesky(a), INDEFINITE, "minor of order 3"),
    "cholesky_inverse": (lambda T, a: T.cholesky_inverse(a), [[1.0, 0], [1, 0]], "singular"),
    "svd": (lambda T, a: T.linalg.svdvals(a), [[NAN, 1], [1, 1]], "non-finite"),
    "lstsq": (lambda T, a: T.linalg.lstsq(a, a, driver="gels"), [[1.0, 0], [0, 0]], "full rank"),
}


@pytest.mark.parametrize("mode", EXECUTORS.values())
@pytest.mark.parametrize("name", FAILURES)
def test_a_matrix_that_cannot_be_factorised_raises_by_the_next_read(name, mode):
    function, values, message = FAILURES[name]
    with pytest.raises(torch.linalg.LinAlgError):
        function(torch, torch.tensor(values))
    with lt.configure(mode=mode), pytest.raises(lt.linalg.LinAlgError, match=message):
        function(lt, lt.tensor(values))


def test_the_forms_that_return_an_error_code_need_no_barrier():
    a = lt.tensor([[2.0, 1.0], [1.0, 2.0]])
    lt.metrics.reset()
    x, _ = lt.linalg.solve_ex(lt.linalg.cholesky_ex(a).L, lt.linalg.inv_ex(a).inverse)
    counters = lt.metrics.counters()
    assert counters["host_reads"] == counters["executions"] == counters["interpreted"] == 0
    assert x.shape == (2, 2)


def test_the_exponential_of_a_half_matrix_is_computed_in_float32():
    # PyTorch's own result for half types is far from the exponential.
    a = [[0.5, -1.25], [2.0, 0.75]]
    expected = torch.matrix_exp(torch.tensor(a)).bfloat16()
    assert_same(lt.matrix_exp(lt.tensor(a, dtype=lt.bfloat16)), expected)


def test_ldl_solve_refuses_half_a_block_of_pivots():
    pivots = lt.tensor([1, -2], dtype=lt.int32)
    with pytest.raises(RuntimeError, match="pivot -2"):
        lt.linalg.ldl_solve(lt.eye(2), pivots, lt.eye(2)).tolist()


def test_every_function_of_pytorchs_module_is_there():
    names = {name for name in dir(torch.linalg) if name[0] != "_"} - {"common_notes"}
    added_after_2_13 = {"matrix_sqrth", "polar"}
    assert names - added_after_2_13 == set(lt.linalg.__all__)

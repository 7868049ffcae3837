import math

import pytest

import lazytensor as lt
from tests.oracle import Case, exactly, integers, normal, table_test

INF = math.inf
X, Z = normal(3, 4, 5), normal(2, 3, 4, dtype="complex64")
ROWS, OTHER_ROWS = normal(2, 4, 3), normal(5, 3)
VECTOR_ORDERS = (0, 1, 2, 3, 0.5, -1, -2.5, INF, -INF)


def vector_norms(dim, keepdim=False):
    return lambda T, x: [T.linalg.vector_norm(x, p, dim, keepdim) for p in VECTOR_ORDERS]


def matrix_norms(*orders):
    def function(T, x):
        norm = T.linalg.matrix_norm
        return [(norm(x, ord), norm(x, ord, (2, 0), True)) for ord in orders]

    return function


def distances(T, x, y):
    return [T.cdist(x, y, p) for p in (0, 1, 1.5, 2, INF)]


def extremes_of_products(T, x, y):
    """XLA copies the product into each of its readers, which round it differently."""
    norm = T.linalg.vector_norm
    return norm(x * y + x * 0.3, INF, 1), norm(x * y, -INF, 0)


CASES = [
    Case("vector_all", vector_norms(None), [normal(2, 3)]),
    Case("vector_one_dim", vector_norms(1, True), [X]),
    Case("vector_two_dims_complex", vector_norms((0, -1)), [Z], scale=5),
    Case("vector_half", vector_norms(1), [normal(3, 4, dtype="bfloat16")], grad=False),
    Case("vector_0d", vector_norms(0), [normal()]),
    Case(
        "gradient_at_zero_is_zero",
        lambda T, x: [x.norm(p, 1) for p in (1, 1.5, 2, 3, INF)],
        [exactly([[0, 0, 0], [0, -2, 2]])],
    ),
    *(
        Case(f"extremes_of_products_{name}", extremes_of_products, [normal(200, 3, dtype=name)] * 2)
        for name in ("float32", "complex64", "complex128")
    ),
    Case("of_nan", lambda T, x: (x.norm(1, 1), x.norm(INF, 1)), [exactly([[1, math.nan, 2]])]),
    Case("empty", lambda T, x: (x.norm(), x.norm(1, 1), x.norm(INF, 0)), [normal(3, 0)]),
    Case("matrix_by_sums", matrix_norms("fro", 1, -1, INF, -INF), [X]),
    Case("matrix_by_sums_complex", matrix_norms("fro", 1, -INF), [Z]),
    Case("matrix_by_singular_values", matrix_norms("nuc", 2, -2), [X], scale=5),
    Case("matrix_by_singular_values_complex", matrix_norms("nuc", 2), [Z], scale=5),
    Case(
        "linalg_norm",
        lambda T, x: [
            T.linalg.norm(*arguments)
            for arguments in [(x,), (x, 1, 2), (x, 1, (0, 1)), (x[0], INF), (x[0, 0], 3)]
        ],
        [X],
    ),
    Case(
        "norm",
        lambda T, x: (x.norm(), T.norm(x, 1, (0, 1)), x.norm("fro", (1, 2), True), x.norm(None, 1)),
        [X],
    ),
    Case("norm_by_singular_values", lambda T, x: (x[0].norm("nuc"), x.norm("nuc", (0, 2))), [X]),
    Case(
        "dtype",
        lambda T, x, z: (x.norm(dtype=T.float64), T.linalg.matrix_norm(z, 1, dtype=T.complex128)),
        [X, Z],
    ),
    Case(
        "foreach",
        lambda T, x, z: (T._foreach_norm([x, z]), T._foreach_norm([x], 1), T._foreach_max([x])),
        [X, Z],
    ),
    Case("dist", lambda T, x, y: (x.dist(y), T.dist(x, y, 1)), [X, normal(5)]),
    Case("renorm", lambda T, x: (x.renorm(2, 1, 3.8), (x * 1).renorm_(1, 0, 1)), [X]),
    Case("renorm_zeros", lambda T, x: x.renorm(2, 0, 1), [exactly([[0, 0], [3, 4]])]),
    Case(
        "renorm_with_some_zeros",
        lambda T, x: [x.renorm(p, 0, 1) for p in (0.5, 1, 1.5, INF)],
        [exactly([[0, 0, 0], [0, 3, -4], [4, 4, 0], [0.1, 0, 0]])],
    ),
    Case("renorm_complex", lambda T, z: [z.renorm(p, 1, 2) for p in (1, 2, 3)], [Z]),
    Case("renorm_half", lambda T, x: x.renorm(2, 0, 1), [normal(3, 4, dtype="bfloat16")]),
    Case("cdist_of_products", lambda T, x, y: T.cdist(x * 1.7, y * 0.3, INF), [normal(20, 33)] * 2),
    Case("cdist", distances, [ROWS, OTHER_ROWS]),
    Case("cdist_by_product", lambda T, x, y: T.cdist(x, y), [ROWS, normal(30, 3)], scale=10),
    Case("pdist", lambda T, x: [T.nn.functional.pdist(x, p) for p in (1, 2, 3)], [OTHER_ROWS]),
    Case(
        "functional",
        lambda T, x, y: (
            T.nn.functional.normalize(x),
            T.nn.functional.normalize(x, 1, -1),
            T.nn.functional.pairwise_distance(x, y),
            T.nn.functional.cosine_similarity(x, y),
        ),
        [X, normal(4, 5)],
    ),
    Case("of_ints", lambda T, n: n.norm(), [integers(3)], raises=True),
    Case("narrowing", lambda T, x: x.norm(dtype=T.float16), [X], raises=True),
    Case("real_dtype_for_complex", lambda T, z: z.norm(dtype=T.float64), [Z], raises=True),
    Case("no_identity", lambda T, x: x.norm(-1, 1), [normal(3, 0)], raises=True),
    Case("matrix_order", lambda T, x: T.linalg.matrix_norm(x, 3), [X], raises=True),
    Case("matrix_of_vector", lambda T, x: T.linalg.matrix_norm(x), [normal(3)], raises=True),
    Case("matrix_same_dim", lambda T, x: T.linalg.matrix_norm(x, 1, (0, 0)), [X], raises=True),
    Case("order_needs_dim", lambda T, x: T.linalg.norm(x, 2), [X], raises=True),
    Case("nuclear_of_3d", lambda T, x: x.norm("nuc"), [X], raises=True),
    Case("renorm_negative", lambda T, x: x.renorm(2, 0, -1), [X], raises=True),
    Case("cdist_columns", lambda T, x, y: T.cdist(x, y), [X, OTHER_ROWS], raises=True),
]

test_against_pytorch = table_test(CASES)


@pytest.mark.parametrize("order", ["fro", 1, 2, 3, INF])
def test_a_real_input_records_no_complex_op(order):
    x = lt.ones(3, 4, requires_grad=True)
    x.norm(order).backward()
    ops = [node.op for node in lt.graph(x.grad).nodes]
    assert "linalg_vector_norm" in ops
    assert not [name for name in ops if "conj" in name or "real" in name]

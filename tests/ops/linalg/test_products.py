import pytest

import lazytensor as lt
from tests.oracle import Case, booleans, exactly, integers, normal, table_test

NAN = float("nan")
MATMUL_SHAPES = {
    "vectors": ((4,), (4,)),
    "vector_batch": ((4,), (2, 4, 3)),
    "batch_vector": ((2, 3, 4), (4,)),
    "batch_matrix": ((2, 3, 4), (4, 5)),
    "matrix_batch": ((3, 4), (2, 4, 5)),
    "broadcast": ((2, 1, 3, 4), (5, 4, 2)),
    "both_broadcast": ((1, 2, 1, 3, 4), (1, 1, 5, 4, 2)),
    "empty_inner": ((2, 3, 0), (0, 5)),
    "empty_batch": ((0, 3, 4), (1, 4, 5)),
}
EINSUMS = {
    "ij,jk": [(2, 3), (3, 4)],
    "bhqd, bhkd -> bkhq": [(2, 3, 4, 5), (2, 3, 6, 5)],
    "ii": [(3, 3)],
    "iji->ji": [(3, 2, 3)],
    "iii,ij->j": [(3, 3, 3), (3, 2)],
    "...ij,...jk->...ik": [(2, 1, 3, 4), (5, 4, 2)],
    "i...,...->i": [(2, 3, 4), (4,)],
    "Ba,a...": [(2, 3), (3, 4, 2)],
    "ij,ij->i": [(3, 1), (3, 4)],
    "abc,cd->d": [(2, 3, 4), (4, 5)],
    "i,j->ji": [(2,), (3,)],
    ",i->i": [(), (3,)],
    "bn,anm,bm->ba": [(2, 3), (4, 3, 5), (2, 5)],
    "i,i,->": [(3,), (3,), ()],
}


def plain_products(T, a, b, v, batch):
    return T.mm(a, b), a.mv(v), T.dot(v, v), T.vdot(a[0], v), T.bmm(batch, batch.mT), batch @ a.t()


def accumulated(**scales):
    def function(T, x, a, b, v, batch):
        return (
            T.addmm(x, a, b, **scales),
            T.addmv(x, a, v, **scales),
            T.baddbmm(x, batch, batch.mT, **scales),
            T.addbmm(x, batch, batch.mT, **scales),
            T.addr(x, v, b[1], **scales),
        )

    return function


def factors(dtype):
    make = integers if "int" in dtype else normal
    return [make(*shape, dtype=dtype) for shape in ((3, 4), (4, 3), (4,), (2, 3, 4))]


def linear(T, *arguments):
    return T.nn.functional.linear(*arguments)


def second_derivative(function):
    def twice(T, *tensors):
        result = function(T, *tensors)
        return T.autograd.grad(result, tensors, result, create_graph=True)

    return twice


def composites(T, a, b, v, batch):
    return (
        T.tensordot(batch, a),
        T.tensordot(batch, b, ([2, 1], [0, -1])),
        T.tensordot(v, a, 0),
        T.tensordot(a[:, :1], b, 1),
        T.inner(batch, a),
        T.inner(v[0], a),
        T.outer(v, a[0]),
        T.kron(a, batch),
        T.cross(a, batch[0], dim=0),
        T.linalg.cross(b, b[:1] * 2),
        T.linalg.vecdot(batch, v),
        T.linalg.multi_dot([v, b, a, b]),
    )


def refused(name, function, *inputs):
    inputs = [normal(*each) if isinstance(each, tuple) else each for each in inputs]
    return Case(name, function, inputs, raises=True)


DTYPES = ("float32", "float64", "bfloat16", "float16", "complex64", "int64", "int8")
CASES = [
    *(
        Case(f"matmul_{name}", lambda T, a, b: a @ b, [normal(*left), normal(*right)])
        for name, (left, right) in MATMUL_SHAPES.items()
    ),
    *(Case(f"plain_{dtype}", plain_products, factors(dtype), scale=3) for dtype in DTYPES),
    *(
        Case(f"scaled_{dtype}", accumulated(**scales), [x, *factors(dtype)], scale=4)
        for dtype, x, scales in [
            ("float32", normal(3), {}),
            ("float64", normal(dtype="float64"), {"beta": 0.3, "alpha": -2}),
            ("bfloat16", normal(3, dtype="bfloat16"), {"beta": 0.3, "alpha": 0.7}),
            ("complex64", normal(3, dtype="complex64"), {"beta": 1j, "alpha": 2 - 1j}),
            ("int64", integers(3), {"beta": 2, "alpha": 3}),
        ]
    ),
    Case("beta_0_drops_nan", accumulated(beta=0), [exactly([NAN] * 3), *factors("float32")]),
    Case("addmm_in_place", lambda T, a, b: (a @ b).addmm_(a, b, alpha=2), factors("float32")[:2]),
    Case(
        "addr_promotes",
        lambda T, *xs: T.addr(*xs),
        [integers(2, 3), normal(2, grad=False), booleans(3)],
    ),
    Case("addr_bool", lambda T, *xs: T.addr(*xs), [booleans(4, 3), booleans(4), booleans(3)]),
    Case(
        "halves_accumulate_in_float32",
        lambda T, a: a @ a.t(),
        [exactly([[1.0] * 4096] * 2, "bfloat16", grad=False)],
    ),
    Case("expanded_factor", lambda T, a, b: a.expand(3, 4) @ b[:, ::2], [normal(4), normal(4, 6)]),
    *(
        Case(
            f"linear_{dtype}", linear, [normal(*s, dtype=dtype) for s in ((2, 3, 4), (5, 4), (5,))]
        )
        for dtype in DTYPES[:5]
    ),
    Case("linear_int64", linear, [integers(3, 4), integers(5, 4), integers(5)]),
    Case("linear_vector", linear, [normal(4), normal(5, 4), normal(5)]),
    Case("linear_no_bias", linear, [normal(3, 4, grad=False), normal(5, 4)]),
    Case("linear_frozen", linear, [normal(3, 4), normal(5, 4, grad=False), normal(5, grad=False)]),
    Case("linear_full_bias", linear, [normal(3, 4), normal(5, 4), normal(3, 5)]),
    Case("linear_vector_weight", linear, [normal(3, 4), normal(4)]),
    Case("linear_empty", linear, [normal(0, 4), normal(5, 4), normal(5)]),
    Case("linear_twice", second_derivative(linear), [normal(3, 4), normal(5, 4), normal(5)]),
    Case(
        "matmul_twice",
        second_derivative(lambda T, a, b: a @ b),
        [normal(2, 1, 3, 4, dtype="complex128"), normal(3, 4, 2, dtype="complex128")],
    ),
    *(
        Case(
            f"einsum {text}", lambda T, *xs, e=text: T.einsum(e, *xs), [normal(*s) for s in shapes]
        )
        for text, shapes in EINSUMS.items()
    ),
    Case(
        "einsum_sublists",
        lambda T, a, b: (T.einsum(a, [..., 30], b, [30, 1], [1, ...]), T.einsum(a, [27, 2])),
        factors("complex64")[:2],
    ),
    Case("einsum_mixed", lambda T, *xs: T.einsum("i,j->ij", xs), [integers(2), normal(3)]),
    *(Case(f"composite_{d}", composites, factors(d), scale=4) for d in ("float32", "complex64")),
    refused("matmul_0d", lambda T, a, b: a @ b, (), (3,)),
    refused("matmul_batches", lambda T, a, b: a @ b, (2, 3, 4), (3, 4, 5)),
    refused("matmul_dtypes", lambda T, a, b: a @ b, (3, 3), normal(3, 3, dtype="float64")),
    refused("matmul_bool", lambda T, a: a @ a, booleans(3, 3)),
    refused("mm_rank", lambda T, a: T.mm(a, a), (3, 3, 3)),
    refused("bmm_broadcast", lambda T, a, b: T.bmm(a, b), (1, 3, 3), (2, 3, 3)),
    refused("dot_sizes", lambda T, a, b: T.dot(a, b), (3,), (4,)),
    refused("addmm_addend", lambda T, x, a: T.addmm(x, a, a), (2, 3, 3), (3, 3)),
    refused("addmm_dtypes", lambda T, x, a: T.addmm(x, a, a), (3,), integers(3, 3)),
    refused("addmm_complex_alpha", lambda T, a: T.addmm(a, a, a, alpha=1j), (3, 3)),
    refused("addr_float_alpha", lambda T, v: T.addr(v, v, v, alpha=0.5), integers(3)),
    refused("linear_features", linear, (3, 4), (5, 3)),
    refused("linear_bias", linear, (3, 4), (5, 4), (4,)),
    refused("cross_size", lambda T, a: T.linalg.cross(a, a), (3, 2)),
    refused("outer_rank", lambda T, a: T.outer(a, a), (3, 2)),
    refused("inner_sizes", lambda T, a, b: T.inner(a, b), (3, 1), (3, 2)),
    refused("tensordot_sizes", lambda T, a: T.tensordot(a, a, 1), (3, 2)),
    refused("einsum_sublist_range", lambda T, a: T.einsum(a, [52]), (3,)),
    *(
        refused(f"einsum refuses {text}", lambda T, a, e=text: T.einsum(e, a, a), (2, 3))
        for text in (
            *("ij", "ij,j", "ij,ji", "ii,jk", "i1,jk", "i..,jk", "......,jk", "ijk...,jk"),
            *("ij,kl->m", "ij,kl->ii", "ij,kl->i->j"),
        )
    ),
]

test_against_pytorch = table_test(CASES)


def test_a_mismatch_names_both_shapes():
    message = (
        r"matmul: cannot multiply \[64, 128\] by \[64, 10\]; the inner sizes 128 and 64 differ"
    )
    with pytest.raises(RuntimeError, match=message):
        lt.zeros(64, 128) @ lt.zeros(64, 10)


def test_a_linear_layer_is_one_node_each_way():
    layer, x = lt.nn.Linear(4, 5), lt.ones(2, 3, 4, requires_grad=True)
    grad = lt.ones(2, 3, 5)
    lt.sync()
    y = layer(x)
    y.backward(grad)
    names = [node.op for node in lt.graph(y, x.grad, layer.weight.grad, layer.bias.grad).nodes]
    assert [name for name in names if name not in ("result", "input")] == [
        "linear",
        "linear_backward",
    ]


def test_linear_starts_uniform_within_the_fan_in_bound():
    layer = lt.nn.Linear(64, 200)
    for parameter in (layer.weight, layer.bias):
        assert 0.11 < abs(parameter.detach().numpy()).max() <= 1 / 8
    assert list(lt.nn.Linear(2, 2, bias=False).state_dict()) == ["weight"]

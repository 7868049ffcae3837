import numpy as np
import pytest

import lazytensor as lt
from tests.oracle import EXECUTORS, Case, booleans, exactly, normal, table_test


def attend(name, inputs, raises=False, **options):
    def function(T, *tensors):
        return T.nn.functional.scaled_dot_product_attention(*tensors, **options)

    return Case(name, function, inputs, raises=raises)


def second_derivative(T, query, key, value, mask):
    result = T.nn.functional.scaled_dot_product_attention(query, key, value, mask)
    return T.autograd.grad((result * result).sum(), [query, key, value, mask], create_graph=True)


def triple(*batch, dtype="float32"):
    return [normal(*batch, *shape, dtype=dtype) for shape in ((3, 4), (5, 4), (5, 6))]


QKV = triple(2, 4)

CASES = [
    attend("plain", triple()),
    attend("causal", QKV, is_causal=True, scale=0.3),
    attend("bool_mask", [*QKV, booleans(2, 1, 3, 5)]),
    attend("row_masked_out", [*QKV, exactly([[1], [0], [1]], "bool")]),
    attend("learned_mask", [*QKV, normal(4, 1, 5)]),
    attend("grouped_heads", [QKV[0], *triple(2, 2)[1:]], enable_gqa=True),
    attend("broadcast", [QKV[0], *triple(1)[1:]]),
    attend("bfloat16", triple(2, 2, dtype="bfloat16"), is_causal=True),
    Case("second_derivative", second_derivative, [*triple(2), normal(3, 5)], scale=10),
    attend("bad_width", [QKV[0], QKV[2], QKV[2]], raises=True),
    attend("bad_heads", [QKV[0], *triple(2, 2)[1:]], raises=True),
    attend("bad_mask", [*QKV, booleans(4, 5)], raises=True),
    attend("mixed_dtypes", [QKV[0], *triple(2, 4, dtype="float64")[1:]], raises=True),
]

test_against_pytorch = table_test(CASES)


@pytest.mark.parametrize("mode", EXECUTORS.values())
def test_dropout_scales_what_it_keeps_and_backward_drops_the_same(mode):
    with lt.configure(mode=mode):
        query, value = lt.zeros(64, 4), lt.eye(64).requires_grad_()
        weights = lt.nn.functional.scaled_dot_product_attention(query, query, value, dropout_p=0.25)
        weights.sum().backward()
        found = weights.detach().numpy()
    np.testing.assert_allclose(np.unique(found), [0, 1 / 64 / 0.75], rtol=1e-6)
    assert (found == 0).mean() == pytest.approx(0.25, abs=0.04)
    np.testing.assert_allclose(value.grad.numpy()[:, 0], found.sum(0), rtol=1e-5)

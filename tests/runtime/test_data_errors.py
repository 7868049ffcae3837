import pytest

import lazytensor as lt
from tests.front_ends import both, lazy


@pytest.fixture(params=["compile", "auto", "eager"])
def mode(request):
    with lt.configure(mode=request.param):
        yield request.param


@both
def test_a_bad_index_raises_once_and_spoils_only_what_depends_on_it(T, mode):
    x = lazy(T, [1.0, 2.0])
    before, written = x + 1, x.clone().add_(1)
    spoiled = None
    with pytest.raises(IndexError, match=r"7.*test_data_errors.py:\d+"):
        spoiled = x[lazy(T, [7])] * 2
        written.add_(10)
        before.tolist()
    assert before.tolist() == written.tolist() == [2, 3]
    if spoiled is not None:
        with pytest.raises(IndexError, match="earlier error"):
            (spoiled + 1).tolist()


@both
def test_an_error_is_raised_even_if_its_result_was_dropped(T):
    lazy(T, [1.0])[lazy(T, [3])]
    with pytest.raises(IndexError):
        lazy(T, 1.0).item()


@both
def test_an_op_on_a_spoiled_tensor_raises_at_the_call_and_writes_nothing(T):
    x = lazy(T, [1.0])
    spoiled = x[lazy(T, [7])]
    with pytest.raises(IndexError):
        x.item()
    x.add_(1)
    with pytest.raises(IndexError, match="earlier error"):
        x.add_(spoiled)
    assert x.item() == 2

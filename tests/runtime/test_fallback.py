import pytest

import lazytensor as lt
from tests.front_ends import both, counts, lazy


@both
def test_a_forced_op_is_counted_and_gradients_cross_it(T):
    x = lazy(T, [0.0, 1.0], requires_grad=True)
    with lt.configure(force_fallback=["exp"]):
        (x * 2).exp().sum().backward()
    assert x.grad.tolist() == pytest.approx([2, 14.778112])
    assert counts("fallbacks", "fallback.exp", "host_reads") == (1, 1, 1)


@both
def test_warn_and_error_name_the_op_and_the_line(T):
    x = lazy(T, [0, 1]) + 1
    words = r"cumsum.*test_fallback.py:\d+"
    with lt.configure(force_fallback=["cumsum"]):
        with lt.configure(fallback="error"), pytest.raises(lt.FallbackError, match=words):
            x.cumsum(0)
        with lt.configure(fallback="warn"), pytest.warns(lt.FallbackWarning, match=words):
            assert x.cumsum(0).tolist() == [1, 3]


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"colour": 1}, TypeError, "mode, fallback"),
        ({"mode": "fast"}, ValueError, "'auto', 'compile'"),
        ({"force_fallback": ["exq"]}, ValueError, "exq"),
        ({"cache_size_mb": -1}, ValueError, "above 0"),
        ({"cache_dir": 3}, ValueError, "cache_dir"),
    ],
)
def test_a_bad_setting_says_what_is_valid_and_changes_nothing(settings, error, words):
    with pytest.raises(error, match=words):
        lt.configure(fallback="error", **settings)
    assert lt.nn.functional.one_hot(lt.arange(1)).tolist() == [[1]]

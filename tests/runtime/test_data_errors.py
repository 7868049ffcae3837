from concurrent.futures import ThreadPoolExecutor

import pytest

import lazytensor as lt
from lazytensor.runtime.context import local
from tests.front_ends import both, counts, lazy, on_device_only, run_source


@pytest.fixture(params=["compile", "auto", "eager"])
def mode(request):
    with lt.configure(mode=request.param):
        yield request.param


@both
def test_a_bad_index_raises_once_and_spoils_only_what_depends_on_it(T, mode):
    x = lazy(T, [1.0, 2.0])
    before, written = x + 1, x.clone().add_(1)
    spoiled = None
    with pytest.raises(IndexError, match="7" if mode == "eager" else r"7.*test_data_errors.py:\d+"):
        spoiled = x[on_device_only(lazy(T, [7]))] * 2
        written.add_(10)
        before.tolist()
    assert before.tolist() == written.tolist() == [2, 3]
    if spoiled is not None:
        with pytest.raises(IndexError, match="earlier error"):
            (spoiled + 1).tolist()


@both
def test_an_error_is_raised_even_if_its_result_was_dropped(T):
    lazy(T, [1.0])[on_device_only(lazy(T, [3]))]
    with pytest.raises(IndexError):
        lazy(T, 1.0).item()


@both
def test_an_op_on_a_spoiled_tensor_raises_at_the_call_and_writes_nothing(T):
    x = lazy(T, [1.0])
    spoiled = x[on_device_only(lazy(T, [7]))]
    with pytest.raises(IndexError):
        x.item()
    x.add_(1)
    with pytest.raises(IndexError, match="earlier error"):
        x.add_(spoiled)
    assert x.item() == 2


CHECKED = {
    "embedding": lambda T, x, i: T.nn.functional.embedding(i, x),
    "cross_entropy": lambda T, x, i: T.nn.functional.cross_entropy(x, i),
    "half cross_entropy": lambda T, x, i: T.nn.functional.cross_entropy(x.bfloat16(), i),
    "nll_loss": lambda T, x, i: T.nn.functional.nll_loss(x, i),
    "multi_margin_loss": lambda T, x, i: T.nn.functional.multi_margin_loss(x, i),
    "embedding_bag": lambda T, x, i: T.nn.functional.embedding_bag(i[None], x),
    "one_hot": lambda T, x, i: T.nn.functional.one_hot(i, 3),
    "index": lambda T, x, i: x[T.arange(3, device=i.device), i],
    "index_put": lambda T, x, i: x.index_put((i,), x),
    "gather": lambda T, x, i: x.gather(1, i[:, None]),
    "scatter": lambda T, x, i: x.scatter(1, i[:, None], 1.0),
    "scatter_add": lambda T, x, i: x.scatter_add(1, i[:, None], x),
    "index_select": lambda T, x, i: x.index_select(0, i),
    "index_add": lambda T, x, i: x.index_add(0, i, x),
    "index_copy": lambda T, x, i: x.index_copy(0, i, x),
    "index_fill": lambda T, x, i: x.index_fill(0, i, 2.0),
    "take": lambda T, x, i: x.take(i),
    "division": lambda T, x, i: x.long() // (i - 50),
}


@both
@pytest.mark.parametrize("name", CHECKED)
def test_what_derives_from_the_hosts_integers_raises_at_the_call(T, name):
    x = lazy(T, [[1.0] * 3] * 3).sin()
    shifted = T.cat([lazy(T, [9, 0, 1])[1:], lazy(T, [25]) * 2])
    with pytest.raises((IndexError, RuntimeError), match=r"50|zero"):
        CHECKED[name](T, x, shifted)
    CHECKED[name](T, x, shifted % 3)
    assert counts("executions", "interpreted") == (0, 0) and not local.state.checks


@both
def test_labels_stay_known_after_they_have_been_on_the_device(T, compiled):
    labels = lazy(T, [0, 1, 7])
    computed = labels + 1
    lt.sync()
    for each in labels, computed:
        with pytest.raises(IndexError):
            lazy(T, [1.0, 2.0])[each]


@both
def test_reading_a_mask_is_no_barrier(T):
    pending = lazy(T, [1.0]).exp()
    ids = lazy(T, [[4, 5, 0]])
    assert T.ones_like(ids).all() and (ids != 0).cumsum(1).tolist() == [[1, 2, 2]]
    assert counts("executions", "interpreted") == (0, 0) and lt.graph(pending).nodes


def test_a_loop_over_large_integers_does_not_pile_them_up_on_the_host():
    counters = lt.arange(1 << 20)
    for step in range(1, 30):
        counters = counters + 1
        assert counters[0].item() == step
        assert sum(hasattr(node, "known") for node in local.state.nodes) <= 8


@both
def test_a_task_in_a_pool_gets_its_own_error(T):
    def task(position):
        return lazy(T, [1.0, 2.0])[on_device_only(lazy(T, [position]))]

    def train():
        (weight := lazy(T, 1.0, requires_grad=True)).exp().backward()
        T.optim.SGD([weight]).step()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(train)
        bad, good = pool.submit(task, 5), pool.submit(task, 1)
    assert isinstance(bad.exception(), IndexError) and good.result().item() == 2


@both
def test_an_error_stays_with_its_thread_when_another_reads_the_value(T):
    spoiled = lazy(T, [1.0])[on_device_only(lazy(T, [5]))]
    with ThreadPoolExecutor(1) as pool:
        assert isinstance(pool.submit(spoiled.item).exception(), IndexError)
        assert pool.submit(lambda: (lazy(T, 1.0) + 1).item()).result() == 2
    with pytest.raises(IndexError):
        lt.sync()


def test_an_error_that_nobody_saw_fails_the_program_and_loses_no_output():
    source = """
        import atexit
        atexit.register(print, "last handler")
        import lazytensor as lt
        lt.ones(2)[lt.tensor([7.0]).long()]
        print("done")
    """
    result = run_source(source, check=False)
    assert (result.returncode, result.stdout) == (1, "done\nlast handler\n")
    assert "IndexError: index: index 7" in result.stderr


@both
@pytest.mark.parametrize("habit", ["metric", "buffer", "gradient"])
def test_good_batches_after_a_bad_one_count_without_any_barrier_of_the_users(T, habit):
    class Tally(T.nn.Module):
        def forward(self, loss):
            self.total += loss

    tally, total, skipped = Tally(), 0, []
    tally.total, weight = lazy(T, 0.0), lazy(T, [1.0], requires_grad=True)
    for i, p in enumerate((0.5, 0.5, 2.0, 0.5, 0.5)):
        try:
            loss = T.nn.functional.binary_cross_entropy(weight * p, lazy(T, [1.0]))
            if habit == "gradient":
                loss.backward()
            elif habit == "buffer":
                tally(loss.detach())
            else:
                total += loss.detach()
        except RuntimeError:
            skipped.append(i)
    found = {"metric": total, "buffer": tally.total, "gradient": weight.grad}[habit]
    assert skipped == [2]
    assert found.item() == pytest.approx(-4 if habit == "gradient" else 4 * 0.693147)


@both
def test_a_leaf_of_no_optimizer_keeps_no_bad_gradient(T):
    weight = lazy(T, [2.0], requires_grad=True)
    with pytest.raises(RuntimeError):
        T.nn.functional.binary_cross_entropy(weight * 1, lazy(T, [1.0])).backward()
        lt.sync()
    assert weight.grad is None


@both
def test_scattering_at_the_devices_positions_into_a_fresh_mask_is_no_barrier(T):
    scores = lazy(T, [[1.0, 3.0, 2.0]]).exp()
    mask = T.zeros_like(scores).scatter_(1, scores.topk(2).indices, 1.0).mul_(2)
    assert counts("executions") == 0 and mask.tolist() == [[0, 2, 2]]

import numpy as np
import pytest

import lazytensor as lt
from tests.front_ends import both, counts, lazy

pytestmark = pytest.mark.usefixtures("compiled", "cold")


@both
def test_nothing_runs_before_a_barrier_and_nothing_twice(T):
    x = lazy(T, [1.0, 2.0])
    shared = x.exp()
    first, second = shared.sum(), shared * 2
    assert [node.op for node in lt.graph(first).nodes] == ["exp", "sum"]
    assert counts("executions") == 0
    first.item()
    assert second.tolist() == pytest.approx(2 * np.exp([1, 2]))
    lt.sync()
    assert counts("executions", "host_reads", "fallbacks") == (1, 2, 0)


def test_dead_work_is_dropped():
    x = lt.tensor([1.0])
    x.sin().cos()
    assert (x + 1).item() == 2
    assert [node.op for node in lt.last_graph().nodes] == ["add"]


def test_leaving_a_device_is_a_barrier_and_restores_the_default():
    default = lt.devices()[0]
    with lt.device("cpu:1"):
        x = lt.ones(2) * 3
        assert counts("executions") == 0
    assert counts("executions") == 1
    assert (str(x.device), str(lt.ones(1).device)) == ("cpu:1", str(default))
    with pytest.raises(RuntimeError, match="same device"):
        x + lt.ones(2)
    assert (x.to(default) + lt.ones(2)).tolist() == [4, 4]


def test_an_absent_device_lists_the_present_ones_and_the_extra():
    with pytest.raises(RuntimeError, match=r"cpu:0.*\[tpu\]"):
        lt.device("tpu")


@both
def test_numbers_are_inputs_and_keep_their_sign(T):
    x = lazy(T, [1.0])
    found = [(1 / (x * number)).item() for number in (2.0, 1, 0.0, -0.0, 4)]
    assert found == [0.5, 1, np.inf, -np.inf, 0.25]
    assert counts("compiles") == 1


def test_equal_inputs_are_not_merged():
    assert (lt.tensor([2.0]) - lt.tensor([2.0])).item() == 0
    assert (lt.tensor([5.0]) - lt.tensor([2.0])).item() == 3
    assert counts("compiles") == 1


@both
def test_a_buffer_is_donated_only_when_nothing_else_can_reach_it(T):
    x = lazy(T, [1.0, 2.0])
    x.mul_(2)
    lt.sync()
    assert "donated" in str(lt.last_graph())
    twin = x.clone()
    x.mul_(2)
    lt.sync()
    assert "donated" not in str(lt.last_graph())
    assert (x.tolist(), twin.tolist()) == ([4, 8], [2, 4])


def test_the_executable_cache_is_bounded_and_keeps_the_recent():
    with lt.configure(max_executables=2):
        for size in (1, 2, 1, 3, 1, 2):
            lt.ones(size).sum().item()
    assert counts("compiles", "cache_hits") == (4, 2)


def test_a_graph_shows_text_stablehlo_and_hlo_without_running():
    graph = lt.graph(lt.ones(2, 3).tanh() * 0.5)
    assert (graph.nodes[-1].shape, graph.nodes[-1].dtype) == ((2, 3), lt.float32)
    assert "f32[2, 3] = mul(%1, $0.5)" in str(graph)
    assert "stablehlo.tanh" in graph.stablehlo() and "stablehlo.tanh" in graph.stablehlo("tpu")
    assert "HloModule" in graph.hlo() and counts("executions") == 0


def test_the_report_has_counters_and_times():
    lt.nn.functional.one_hot(lt.ones(3).long())
    assert all(lt.metrics.times()[x] > 0 for x in ("recording", "compiling", "falling_back"))
    assert "one_hot" in lt.metrics.report()
    lt.metrics.reset()
    assert not lt.metrics.counters()

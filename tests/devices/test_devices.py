import gc
import re
import warnings

import jax
import pytest
import torch

import lazytensor as lt
from lazytensor.cli import main
from lazytensor.frontend.registry import node_of
from tests.front_ends import both, counts, lazy, place, run_source


def test_the_command_lists_devices(capsys):
    assert main(["devices"]) == 0
    lines = capsys.readouterr().out.splitlines()
    names = list(map(str, lt.devices()))
    assert [line.split()[0] for line in lines] == names
    assert [line.endswith("(default)") for line in lines].count(True) == 1


@both
def test_memory_statistics_follow_a_tensor_on_its_own_device(T, compiled):
    def in_use():
        return [lt.device(name).memory_stats()["bytes_in_use"] for name in ("cpu:2", "cpu:3")]

    gc.collect()
    here, there = in_use()
    with lt.device("cpu:2"):
        x = lazy(T, [1.0]).repeat(1000).exp()
        assert in_use() == [here, there], "asking runs nothing"
    assert in_use() == [here + 4000, there]
    del x
    assert in_use() == [here, there]


def test_a_transfer_copies_counts_its_bytes_and_carries_gradients(compiled):
    x = lt.tensor([1.0, 2.0], requires_grad=True)
    doubled = x * 2
    lt.metrics.reset()
    moved = doubled.to("cpu:1")
    assert counts("bytes_to_host", "bytes_to_device", "fallbacks") == (8, 8, 0)
    squared = moved * moved
    squared.sum().backward()
    assert (x.grad.tolist(), x.grad.device) == ([8, 16], x.device)
    assert node_of(squared).buffer.devices() == {jax.devices("cpu")[1]}
    moved.detach().zero_()
    assert doubled.tolist() == [2, 4]
    with pytest.raises(RuntimeError, match=r"two devices.*cpu:1"):
        doubled + moved


@pytest.mark.parametrize(
    ("setting", "word"), [("highest", "HIGHEST"), ("high", "HIGH"), ("medium", "DEFAULT")]
)
def test_matmul_precision_reaches_the_tpu(setting, word):
    with lt.configure(matmul_precision=setting):
        text = lt.graph(lt.ones(2, 2) @ lt.ones(2, 2)).stablehlo("tpu")
    assert f"precision = [{word}, {word}]" in text


def test_what_a_tpu_cannot_compile_falls_back_with_the_right_values():
    source = """
        import lazytensor as lt, numpy as np
        from lazytensor.lowering import platforms
        from lazytensor.runtime.backend import executables
        platforms.Process.stand_in_for = "tpu"

        def work():
            a = lt.tensor([[2.0, 1.0], [0.5, 3.0]], dtype=lt.float64, requires_grad=True)
            wide = (a * (1 + 0.1j)).T[1:].exp()
            narrow = a.float() * 1j
            factors, scales = lt.geqrf(a.detach())
            turned = lt.ormqr(factors, scales, a)
            (wide.abs().sum() + narrow.imag.sum() + turned.sum()).backward()
            return [each.detach().numpy() for each in (wide, narrow, turned, a.grad)]

        with lt.device("tpu"):
            found = work()
        print(*(name for name in lt.metrics.counters() if name.startswith("fallback.")))
        for program, executable in executables.cached.items():
            assert program.device == "cpu:0" or "c128" not in executable.compiled.as_text()
        with lt.device("cpu"), lt.configure(mode="eager"):
            for ours, expected in zip(found, work()):
                np.testing.assert_allclose(ours, expected, rtol=1e-12)
    """
    fallbacks = run_source(source).stdout.replace("fallback.", "").split()
    assert {"mul", "exp", "abs", "ormqr", "vjp"} <= set(fallbacks)


def test_an_interpreted_graph_moves_its_inputs_once_and_spares_the_cache():
    source = """
        import lazytensor as lt, numpy as np
        from lazytensor.lowering import platforms
        from lazytensor.frontend.registry import node_of
        platforms.Process.stand_in_for = "gpu"

        lt.configure(max_executables=2)
        weight = lt.tensor(np.eye(3, dtype="float32"))
        step = lambda: (lt.ones(2) * 2).sum().item()
        with lt.configure(mode="compile"):
            step()
        x = lt.ones(3)
        for _ in range(50):
            x = (weight @ x).exp().log()
        print(round(x.sum().item()), lt.metrics.counters()["interpreted"])
        print(type(node_of(weight).buffer) is np.ndarray)
        lt.metrics.reset()
        step()
        print(lt.metrics.counters()["compiles"])
    """
    assert run_source(source).stdout.split() == ["3", "1", "False", "0"]


@both
@pytest.mark.parametrize("name", ["AdamW", "SGD"])
def test_a_float32_step_holds_no_float64(T, name):
    layers = T.nn.Linear(4, 4), T.nn.BatchNorm1d(4), T.nn.Dropout(0.1), T.nn.LayerNorm(4)
    model, x = place(T, T.nn.Sequential(*layers)), lazy(T, [[1.0] * 4, [2.0] * 4])
    optimizer = getattr(T.optim, name)(model.parameters(), lr=0.1, weight_decay=0.1)
    with lt.configure(mode="compile"):
        y = model(x).to(T.bfloat16)
        y = T.nn.functional.scaled_dot_product_attention(y, y, y, dropout_p=0.1) * 0.3
        y = y * T.nn.functional.pad(x.long()[:, 1:], (0, 1), value=-100)
        (y.float().pow(2).mean() / 3).backward()
        optimizer.step()
    assert not re.findall(r".*f64.*", lt.last_graph().stablehlo("gpu"))


def test_the_hosts_arithmetic_on_numbers_is_float64s(compiled):
    def step(T):
        weight = T.ones(1, requires_grad=True)
        weight.grad = T.ones(1)
        optimizer = T.optim.Adam([weight], betas=(0.9, 1 - 1e-7))
        optimizer.step()
        return optimizer.state[weight]["exp_avg_sq"].item()

    assert step(lt) == pytest.approx(step(torch), rel=1e-6, abs=0)
    with warnings.catch_warnings(action="error"):
        assert (lt.ones(1) * 1e300).item() == float("inf")
        assert lt.nn.functional.dropout(lt.ones(2), 1.0).tolist() == [0, 0]

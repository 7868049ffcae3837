"""What only a GPU does. `--device gpu` runs it there; otherwise the CPU stands in."""

import re
from types import SimpleNamespace
from unittest import mock

import jax
import numpy as np
import pytest
import torch

import lazytensor as lt
from lazytensor.lowering import jaxprs, platforms
from lazytensor.lowering.executable import Executable
from lazytensor.runtime.shared import forget_graphs
from lazytensor.targets.compiler import TargetCompiler
from tests.front_ends import both, counts, lazy, place
from tests.targets.support import needs_gpu_compiler

pytestmark = pytest.mark.usefixtures("on_gpu", "cold")


def is_real():
    return platforms.present()["gpu:0"].platform == "gpu"


@pytest.fixture
def approximate(on_gpu, compiled, monkeypatch):
    """As on a GPU, quotients and roots may be a unit in the last place too low."""

    def bind(equation, arrays, rewrite=None, **changes):
        results = exact(equation, arrays, rewrite, **changes)
        is_last_pass = getattr(rewrite, "__module__", "").endswith("division")
        if is_last_pass and equation.primitive.name in ("div", "sqrt"):
            return [jax.lax.optimization_barrier(results[0] * np.float32(1 - 2**-24))]
        return results

    exact = jaxprs.bind
    if not is_real():
        monkeypatch.setattr(jaxprs, "bind", bind)


@pytest.mark.usefixtures("approximate")
def test_whole_quotients_and_roots_are_exact():
    def run(device):
        generator = torch.Generator().manual_seed(0)
        b, k = torch.randint(1, 4000, (2, 4096), generator=generator).float().to(device)
        a, any_value = b * k, torch.rand(4096, generator=generator).to(device)
        quotients = torch.div(a, b, rounding_mode="trunc"), (a / b).floor(), a // b
        edges = torch.histc(torch.arange(41.0).to(device), bins=41, min=0, max=41)
        return *quotients, any_value / any_value, any_value / b, (k * k).sqrt(), edges

    for found, expected in zip(run("lazytensor"), run("cpu"), strict=True):
        torch.testing.assert_close(found.cpu(), expected, rtol=0, atol=0)
    b = lt.arange(1.0, 4000)
    assert lt.scan(lambda x, _: (x / b, x), b * b, lt.ones(2))[0].eq(1).all().item()
    assert counts("fallbacks", "interpreted") == (0, 0)


@pytest.mark.usefixtures("compiled")
def test_division_keeps_zeros_infinities_and_nan():
    values = torch.tensor([0.0, -0.0, 1.0, -3.0, 2.0**100, 3e-35, 7e-37, np.inf, -np.inf, np.nan])
    ours = values.to("lazytensor")
    for function in (lambda x: x[:, None] / x), torch.sqrt:
        found, expected = function(ours).cpu(), function(values)
        torch.testing.assert_close(found, expected, rtol=3e-7, atol=1e-38, equal_nan=True)
        assert found.signbit().eq(expected.signbit()).logical_or(expected.isnan()).all()


@needs_gpu_compiler
def test_the_gpus_compiler_keeps_the_correction_of_a_quotient(tmp_path):
    a, b = lt.tensor([1.0] * 256), lt.tensor([3.0] * 256)
    with TargetCompiler("h100") as compiler:
        compiler.compile_text(lt.graph(a / b).stablehlo("gpu"), xla_dump_to=str(tmp_path))
    code = "".join(path.read_text() for path in tmp_path.glob("*.ptx"))
    assert [code.count(f"{op}.f32") for op in ("div.full", "mul.rn", "sub.rn")] == [2, 4, 6]


@pytest.fixture
def deterministic():
    yield torch.use_deterministic_algorithms
    torch.use_deterministic_algorithms(False)
    torch.backends.cudnn.deterministic = False


def scattered():
    values = torch.linspace(0, 1, 1 << 16).to("lazytensor")
    index = (torch.arange(1 << 16) % 3).to("lazytensor")
    return values.new_zeros(3).index_add(0, index, values)


def test_determinism_holds_for_the_ops_called_under_it_and_is_in_the_caches_key(
    deterministic, compiled, tmp_path
):
    def run(is_on):
        deterministic(is_on)
        result = scattered()
        deterministic(False)
        options = platforms.options_of(lt.graph(result)._program, "gpu")
        return options.get("xla_gpu_deterministic_ops", False), result.tolist()

    with lt.configure(cache_dir=tmp_path / "cache"):
        assert [run(False)[0] for _ in range(3)] == [False] * 3
        forget_graphs()
        first, *others = (run(True) for _ in range(5))
    assert first[0] and others == [first] * 4
    assert counts("compiles", "disk_hits") == (2, 0)


def test_cudnns_own_switch_holds_for_convolutions(deterministic):
    x = torch.ones(1, 1, 4, 4, device="lazytensor")
    for is_on in False, False, False, True:
        torch.backends.cudnn.deterministic = is_on
        graphs = lt.graph(x + x), lt.graph(torch.conv2d(x, x))
        assert [each._program.is_deterministic for each in graphs] == [False, is_on]


def test_deterministic_attention_does_without_cudnn(deterministic):
    x = torch.ones(1, 2, 48, 8, dtype=torch.bfloat16, device="lazytensor")
    for is_on in False, True:
        deterministic(is_on)
        graph = lt.graph(torch.nn.functional.scaled_dot_product_attention(x, x, x))
        assert ("cudnn" in graph.stablehlo("gpu")) != is_on


@needs_gpu_compiler
def test_the_gpus_compiler_uses_no_atomics_in_a_deterministic_graph(deterministic, tmp_path):
    for is_on in False, True:
        deterministic(is_on)
        dump = {"xla_dump_to": str(tmp_path / str(is_on))}
        with mock.patch.dict(platforms._OPTIONS["gpu"], dump):
            assert lt.graph(scattered()).compile_for("h100").compiles
        code = "".join(path.read_text() for path in tmp_path.glob(f"{is_on}/*.ptx"))
        assert bool(re.search(r"\b(atom|red)\.", code)) != is_on


def test_no_host_waits_for_the_others_to_compile():
    assert platforms.wanted_options("gpu")["xla_gpu_shard_autotuning"] is False
    if is_real():
        assert "xla_gpu_shard_autotuning" in platforms.compiler_options("gpu:0")


def stepping(T):
    """A step that needs 4 MiB of scratch or new values, and updates its weight in place."""
    weight = lazy(T, [1.0])
    lt.sync()

    def step():
        weight.add_((large := (weight * 0).expand(1 << 20).exp()).mean())
        lt.sync()
        return weight.item(), large.numel()

    return weight, step


@both
def test_free_bytes_that_are_in_no_one_block_cost_no_weights(T, compiled, monkeypatch):
    weight, step = stepping(T)
    card, real = mock.Mock(), platforms.present()["gpu:0"]
    card.memory_stats.return_value = statistics = {"bytes_limit": 64 << 20, "bytes_in_use": 0}
    statistics["pool_bytes"] = 8 << 20
    asked, has_a_block = [], True

    def allocating(sizes, device):
        granted, refused = allocate(sizes, real), allocate([1 << 46], real)
        return lambda: asked.append(max(sizes)) or (granted if has_a_block else refused)()

    allocate = platforms.allocating
    monkeypatch.setattr(platforms, "allocating", allocating)
    monkeypatch.setattr(Executable, "first_device", card)
    assert [step()[0] for _ in range(3)] == [2, 3, 4]
    assert asked == [4 << 20], "while the pool can grow, one trial is enough"
    statistics["pool_bytes"] = 63 << 20
    assert step()[0] == 5 and len(asked) == 2
    has_a_block = False
    with pytest.raises(lt.OutOfMemoryError, match="needs 4"):
        step()
    has_a_block = True
    assert (weight.item(), step()[0]) == (5, 6)


def test_a_step_on_a_card_full_of_holes_keeps_its_weights(compiled):
    if not is_real():
        pytest.skip("needs --device gpu")
    weight, blocks = lt.tensor([1.0]), []
    with pytest.raises(lt.OutOfMemoryError):
        while True:
            blocks.append(lt.ones(1 << 26))
            lt.sync(wait=True)
    del blocks[-1], blocks[::2]
    with pytest.raises(lt.OutOfMemoryError):
        weight += (large := lt.ones(1 << 29) * weight).sum()
        lt.sync(wait=True)
    assert (weight.item(), large.numel()) == (1, 1 << 29)


def test_the_key_on_disk_has_the_versions_of_cudnn_and_cublas(compiled, tmp_path, monkeypatch):
    def run(**changed):
        versions = dict.fromkeys(platforms._CUDA_LIBRARIES, 1) | changed
        getters = {f"{name}_get_version": (lambda x=x: x) for name, x in versions.items()}
        monkeypatch.setattr(platforms.lib, "cuda_versions", SimpleNamespace(**getters))
        platforms.compiler_identity.cache_clear()
        forget_graphs()
        assert lt.ones(3).sum().item() == 3
        return counts("compiles")

    with lt.configure(cache_dir=tmp_path / "cache"):
        assert [run(), run(), run(cudnn=2), run(cublas=2)] == [1, 1, 2, 3]


@pytest.mark.parametrize("limit", [8, 1 << 40], ids=["spares on the host", "on the device"])
def test_an_entry_that_fails_at_its_first_launch_is_rebuilt(limit, compiled, tmp_path, monkeypatch):
    def in_a_new_process():
        forget_graphs()
        lt.metrics.reset()
        weight.mul_(2)
        return weight.tolist(), *counts("compiles", "disk_hits")

    def launch_and_fail(self, inputs, numbers, into):
        monkeypatch.setattr(Executable, "launch", launch)
        launch(self, inputs, numbers, [])
        assert inputs[0].is_deleted()
        raise jax.errors.JaxRuntimeError("INTERNAL: cannot deserialize the plan")

    weight, launch = lt.tensor([1, 2**40]), Executable.launch
    card = SimpleNamespace(memory_stats=lambda: {"bytes_limit": limit})
    monkeypatch.setattr(Executable, "first_device", card)
    with lt.configure(cache_dir=tmp_path / "cache"):
        assert in_a_new_process() == ([2, 2**41], 1, 0)
        (entry,) = (tmp_path / "cache").iterdir()
        written = entry.stat().st_ino
        entry.with_name("so that the number is not used again").hardlink_to(entry)
        monkeypatch.setattr(Executable, "launch", launch_and_fail)
        with pytest.warns(UserWarning, match="will be replaced.*the plan"):
            assert in_a_new_process() == ([4, 2**42], 1, 1)
        assert entry.stat().st_ino != written
        assert in_a_new_process() == ([8, 2**43], 0, 1)


@both
@pytest.mark.usefixtures("at_once")
def test_a_cache_moves_to_a_larger_bucket_on_the_device(T):
    layer, cache = place(T, T.nn.Linear(4, 4)), lazy(T, [[1.0] * 4] * 2)
    layer.load_state_dict({"weight": T.eye(4), "bias": T.ones(4)})
    with T.no_grad():
        for length in range(3, 300):
            cache = T.cat([cache, layer(cache.amax(0, keepdim=True))])
            lt.sync()
            if length == 6:
                lt.metrics.reset()
    assert counts("bounded") == 293 and counts("compiles") > 0
    assert counts("bytes_to_host") == 0
    assert cache[:, 0].tolist() == [1, *range(1, 299)]

import functools
import io
import warnings
from collections import UserDict

import numpy as np
import pytest
import torch

import lazytensor as lt
from benchmarks import workloads
from lazytensor.distributed import data_parallel, fully_shard, shard_batches
from tests.distributed.support import (
    IS_FULL,
    share_per_device,
    small_batch,
    small_model,
    spec_of,
    train_step,
)
from tests.front_ends import both, counts, lazy, place

BLOCKS, ROWS, STEPS = (4, 8, 10) if IS_FULL else (1, 4, 3)


def tensor_parallel(model, mesh):
    for block in model.blocks:
        for layer in (block.qkv, block.up):
            lt.shard(layer.weight, mesh, ("model", None))
            lt.shard(layer.bias, mesh, ("model",))
        for layer in (block.out, block.down):
            lt.shard(layer.weight, mesh, (None, "model"))


def train_gpt(T, distribute):
    """The losses, the counts of each step, and the state."""
    model, ids, labels = workloads.build("gpt", T)
    model.blocks = T.nn.ModuleList(list(model.blocks)[:BLOCKS])
    ids, labels = ids[:ROWS], labels[: ROWS * ids.shape[1]]
    model, ids, labels = (place(T, each) for each in (model, ids, labels))
    distribute(model)
    optimizer, losses, executions = T.optim.AdamW(model.parameters(), lr=1e-3), [], []
    lt.sync()
    for _ in range(STEPS):
        lt.metrics.reset()
        losses.append(train_step(T, model, optimizer, ids, labels).item())
        executions.append(counts("executions", "interpreted", "fallbacks"))
    assert counts("compiles") == 0
    moments = [x for state in optimizer.state.values() for x in state.values() if x.ndim]
    return losses, executions, [*model.parameters(), *moments]


@functools.cache
def on_one_device(T):
    return train_gpt(T, lambda model: None)[0]


@both
@pytest.mark.parametrize(
    ("distribute", "axis", "share"),
    [
        pytest.param(data_parallel, "data", 1, marks=pytest.mark.long),
        (tensor_parallel, "model", 0.29 if IS_FULL else 0.38),
        pytest.param(fully_shard, "data", 0.25, marks=pytest.mark.long),
    ],
)
def test_gpt_follows_one_device(T, distribute, axis, share):
    mesh = lt.Mesh({axis: 4})
    losses, executions, state = train_gpt(T, lambda model: distribute(model, mesh))
    gap, shares = np.abs(np.subtract(losses, on_one_device(T))).max(), share_per_device(state)
    print(f"\n{T.__name__}, {distribute.__name__}: losses within {gap:.1e}, {max(shares):.1%} each")
    assert gap < 1e-4 and losses[-1] < losses[0]
    assert executions == [(1, 0, 0)] * STEPS
    assert shares == pytest.approx([share] * 4, abs=0.01)


def losses_of(T, model, optimizer, wrap=lambda step: step):
    step = wrap(lambda x, y: train_step(T, model, optimizer, x, y))
    return [step(*(lazy(T, each) for each in small_batch(i))).item() for i in range(4)]


@pytest.mark.parametrize(
    ("T", "name", "options"),
    [(lt, "SGD", {"momentum": 0.9}), (torch, "Adagrad", {}), (torch, "AdamW", {"fused": True})],
)
def test_gradients_and_optimizer_state_follow_their_parameter(T, name, options, grid):
    def run(distribute):
        model = place(T, small_model(T))
        optimizer = getattr(T.optim, name)(model.parameters(), lr=0.1, **options)
        distribute(model)
        return losses_of(T, model, optimizer), model, optimizer

    def both_ways(model):
        lt.shard(model[0].weight, grid, ("model",))
        fully_shard(model, grid, "data")

    losses, model, optimizer = run(both_ways)
    assert losses == pytest.approx(run(lambda model: None)[0], abs=1e-5)
    specs = ("model", "data"), ("data",), (None, "data"), (None,)
    for parameter, spec in zip(model.parameters(), specs, strict=True):
        state = [x for x in optimizer.state[parameter].values() if x.ndim]
        assert state and {spec_of(x) for x in (parameter, parameter.grad, *state)} == {spec}


def test_a_replayed_step_stays_sharded(mesh):
    plain, model = small_model(lt), fully_shard(small_model(lt), mesh)
    expected = losses_of(lt, plain, lt.optim.AdamW(plain.parameters(), lr=0.1))
    lt.metrics.reset()
    losses = losses_of(lt, model, lt.optim.AdamW(model.parameters(), lr=0.1), lt.compile)
    assert losses == pytest.approx(expected, abs=1e-5)
    assert counts("op.tanh") <= 2 and counts("executions") == 4
    assert spec_of(model[0].weight) == spec_of(model[0].weight.grad) == ("data", None)


@both
def test_batch_norm_sees_the_whole_batch(T, mesh):
    x = np.random.default_rng(0).normal(size=(8, 4)).astype("f")
    norm = data_parallel(place(T, T.nn.BatchNorm1d(4)), mesh)
    assert spec_of(norm(lazy(T, x))) == ("data", None)
    assert norm.running_var.tolist() == pytest.approx(0.9 + 0.1 * x.var(0, ddof=1))


def test_keyword_inputs_are_split_and_the_module_can_be_saved(mesh):
    model = fully_shard(torch.nn.Linear(8, 4).to("lazytensor"), mesh)
    x = torch.ones(4, 8, device="lazytensor")
    assert "shard(%0, sharding=('data', None))" in str(lt.graph(model(input=x)))
    with warnings.catch_warnings(action="error"):
        torch.save(dict(model.named_parameters()), file := io.BytesIO())
    assert torch.equal(torch.load(io.BytesIO(file.getvalue()))["weight"], model.weight.cpu())


def test_a_module_that_has_left_the_device_still_trains(mesh):
    model = fully_shard(torch.nn.Linear(8, 4).to("lazytensor"), mesh).cpu()
    model(torch.ones(3, 8)).sum().backward()
    assert model.bias.grad.tolist() == [3] * 4


def test_bad_modules_and_batches(mesh):
    with pytest.raises(TypeError, match="weight is not lazy"):
        data_parallel(torch.nn.Linear(4, 4), mesh)
    with pytest.raises(ValueError, match="fully_shard: unknown axis 'fsdp'"):
        fully_shard(small_model(lt), mesh, "fsdp")
    with pytest.raises(ValueError, match=r"data_parallel: .* size 6, .* 4 parts"):
        data_parallel(small_model(lt), mesh)(lt.ones(6, 8))


def test_the_loader_shards_nested_batches_of_each_kind(grid):
    rows = np.arange(8).reshape(4, 2) + 2**40
    batch = {"b": (rows, lt.tensor(rows.T).t()), "a": [torch.tensor(rows), "text", np.float32(2)]}
    batches = shard_batches([batch] * 3, grid, ("data", "model"))
    assert len(batches) == len(list(batches)) == 3
    found = next(iter(batches))
    assert list(found) == ["b", "a"] and found["a"][1:] == ["text", 2]
    for tensor, kind in zip([*found["b"], found["a"][0]], (lt.Tensor, lt.Tensor, torch.Tensor)):
        assert isinstance(tensor, kind) and tensor.tolist() == rows.tolist()
        assert spec_of(tensor) == (("data", "model"), None)
    assert counts("executions", "interpreted") == (0, 0)


def test_the_loader_shards_a_mapping_that_is_no_dict_at_any_depth(mesh):
    encoding = UserDict(ids=np.arange(4))
    alone, (nested, _) = shard_batches([encoding, (encoding, "text")], mesh)
    assert spec_of(alone["ids"]) == spec_of(nested["ids"]) == ("data",)


@pytest.mark.parametrize("distribute", [data_parallel, fully_shard, shard_batches])
def test_a_repeated_axis_is_refused_at_the_call(distribute, mesh):
    with pytest.raises(ValueError, match=f"{distribute.__name__}: .* an axis twice"):
        distribute(lt.nn.Sequential(), mesh, ("data", "data"))


def test_a_saved_position_is_that_of_the_last_batch_used(mesh):
    loader = iter([np.full(4, step) for step in range(4)])
    assert next(iter(shard_batches(loader, mesh))).tolist() == [0] * 4
    assert next(loader)[0] == 1


def test_the_loader_runs_ahead_but_raises_in_order(mesh):
    drawn, buffer = [], np.zeros(4)

    def loader():
        for step in range(4):
            drawn.append(step)
            buffer[:] = step
            yield buffer
        yield np.zeros(3)

    batches = iter(shard_batches(loader(), mesh, prefetch=2))
    assert next(batches).tolist() == [0] * 4 and drawn == [0, 1, 2]
    assert [next(batches).tolist()[0] for _ in range(3)] == [1, 2, 3]
    with pytest.raises(ValueError, match=r"shard_batches: .* size 3, .* 4 parts"):
        next(batches)

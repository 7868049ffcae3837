"""A graph on a mesh is bounded and cut like any other."""

import numpy as np
import pytest
import torch

import lazytensor as lt
from lazytensor.distributed import data_parallel, fully_shard, shard_batches
from lazytensor.frontend.registry import node_of
from lazytensor.ir.padding import Padded
from tests.distributed.support import language_model, share_per_device, spec_of, train_on_lengths
from tests.front_ends import both, counts, lazy, place
from tests.real_size.test_pieces import small_pieces  # noqa: F401

pytestmark = [
    pytest.mark.usefixtures("cold"),
    pytest.mark.filterwarnings("ignore:SGD is updating parameters on the CPU"),
]
LENGTHS = np.random.default_rng(0).integers(5, 60, 30).tolist()


def on_the_cpu(layers, lengths):
    return pytest.approx(
        train_on_lengths(torch, language_model(torch, layers), lengths, iter), rel=2e-4
    )


@both
@pytest.mark.parametrize("is_fed", [False, True], ids=["split by the module", "shard_batches"])
def test_changing_lengths_take_few_compiles(T, is_fed, mesh):
    def feed(batches):
        return shard_batches(batches, mesh) if is_fed else (place(T, x) for x in batches)

    model = fully_shard(place(T, language_model(T, 1)), mesh)
    assert train_on_lengths(T, model, LENGTHS, feed) == on_the_cpu(1, LENGTHS)
    assert counts("compiles") <= 10 and counts("bounded") >= 26
    assert counts("interpreted", "fallbacks", "exact_pieces") == (0, 0, 0)
    assert share_per_device(list(model.parameters())) == [0.25] * 4


@both
@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("distribute", [data_parallel, fully_shard])
@pytest.mark.slow
def test_layers_share_pieces_whose_gradients_lie_like_the_weights(T, distribute, mesh):
    lengths = [6, 6, 7, 9, 10]
    model = distribute(place(T, language_model(T, 8)), mesh)
    assert train_on_lengths(T, model, lengths, lambda x: shard_batches(x, mesh)) == on_the_cpu(
        8, lengths
    )
    assert counts("pieces") > 10 * len(lengths) and counts("bounded") >= 2
    assert counts("compiles") < counts("pieces") / 2
    for parameter in model.parameters():
        assert spec_of(parameter.grad) == spec_of(parameter)


@both
def test_a_padded_result_is_an_ordinary_sharded_tensor(T, mesh, tmp_path):
    for length in 3, 5, 7:
        data = np.arange(4 * length, dtype="f").reshape(4, length)
        y = lt.shard(lazy(T, data), mesh, ("data", None)) * 2
        lt.sync()
    assert type(node_of(y).buffer) is Padded and y.tolist() == (data * 2).tolist()
    assert lt.distributed.sharding_of(y).spec == ("data", None)
    lt.distributed.save({"y": y}, tmp_path / "checkpoint")
    assert lt.distributed.load(tmp_path / "checkpoint", mesh)["y"].tolist() == y.tolist()
    assert y.roll(1, 1).tolist() == np.roll(data * 2, 1, 1).tolist()


@both
def test_every_device_gets_the_tables_of_a_resampling(T, mesh):
    for length in 3, 4, 5, 7:
        data = np.arange(4 * length, dtype="f").reshape(4, 1, length)
        x = lt.shard(lazy(T, data), mesh, ("data", None, None))
        doubled = T.nn.functional.interpolate(x, scale_factor=2)
        assert doubled.tolist() == data.repeat(2, 2).tolist()
    assert counts("bounded") == 2


@pytest.mark.parametrize(
    ("spec", "function", "reason"),
    [
        ((None, "data"), lt.sin, "a dimension that is split over the mesh varies"),
        (("data", None), lambda x: x.sin().cos().exp().roll(1) + 1, "it is on a mesh, and roll"),
    ],
)
def test_explain_says_why_it_is_not_bounded(spec, function, reason, mesh):
    for length in 4, 12, 20:
        data = np.linspace(0, 1, 4 * length, dtype="f").reshape(4, length)
        found = function(lt.shard(lt.tensor(data), mesh, spec)).tolist()
    assert f"not bounded, since {reason}" in lt.explain() and not counts("bounded")
    np.testing.assert_allclose(found, function(lt.tensor(data)).tolist(), rtol=1e-6)


@both
def test_a_mesh_leaves_the_shortcuts_of_other_tensors_alone(T, mesh):
    plain, pinned = lazy(T, [1.0] * 4), lt.shard(lazy(T, [1.0] * 4), mesh, ("data",))
    source = lazy(T, [2.0] * 4)
    for _ in range(3):
        plain.copy_(source).mul_(2)
    recording = lt.metrics.times()["recording"]
    plain.mul_(2)
    assert lt.metrics.times()["recording"] == recording, "it found no type"
    pinned.copy_(source)
    assert (plain.tolist(), spec_of(plain), spec_of(pinned)) == ([8] * 4, None, ("data",))

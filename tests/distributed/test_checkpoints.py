import shutil
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import lazytensor as lt
from lazytensor.distributed import PerHost, checkpoints, fully_shard, load, save
from tests.distributed.support import small_batch, small_model, spec_of, train_step


def test_training_resumes_on_another_mesh(mesh, tmp_path):
    def start(mesh):
        model = fully_shard(small_model(lt), mesh)
        return model, lt.optim.AdamW(model.parameters(), lr=0.1)

    def train(model, optimizer, steps):
        batches = (map(lt.tensor, small_batch(step)) for step in steps)
        return [train_step(lt, model, optimizer, *batch).item() for batch in batches]

    first = model, optimizer = start(mesh)
    train(*first, range(2))
    save({"model": model.state_dict(), "optimizer": optimizer.state_dict()}, tmp_path / "2")
    other = lt.Mesh({"data": 2})
    model, optimizer = start(other)
    state = load(tmp_path / "2", other)
    model.load_state_dict(state["model"]), optimizer.load_state_dict(state["optimizer"])
    assert train(model, optimizer, (2, 3)) == pytest.approx(train(*first, (2, 3)), abs=1e-5)
    for tensor in (model[0].weight, optimizer.state[model[0].weight]["exp_avg"]):
        assert spec_of(tensor) == ("data", None)
        assert lt.distributed.sharding_of(tensor).mesh == other


def test_every_kind_of_value_comes_back(grid, mesh, tmp_path):
    kinds = lt.int64, lt.float64, lt.bfloat16, lt.bool, lt.complex64, lt.complex128
    values = lt.tensor([[0, 1], [2**40 + 1, 3]] * 2)
    tensors = [lt.shard(values.to(dtype, copy=True), grid, ("data", "model")) for dtype in kinds]
    tensors += [tensors[0].t(), lt.shard(lt.ones(0, 2), grid, ()), lt.tensor(2**40), lt.ones(0)]
    tensors.append(lt.shard(lt.ones(2), grid, ("data",)))
    plain = {3: (None, float("inf"), "a/b"), "rows": np.arange(3)}
    save({"a/b": tensors, "tied": tensors[0], "plain": plain}, tmp_path / "all")
    for target, spec in (mesh, ("data", None)), (None, None):
        state = load(tmp_path / "all", target)
        assert [(x.dtype, x.tolist()) for x in state["a/b"]] == [
            (x.dtype, x.tolist()) for x in tensors
        ]
        assert spec_of(state["a/b"][0]) == spec_of(state["a/b"][2]) == spec
        assert state["tied"].zero_().equal(state["a/b"][0])
        assert state["plain"][3] == plain[3] and state["plain"]["rows"].tolist() == [0, 1, 2]


def test_version_1_still_opens(mesh):
    state = load(Path(__file__).with_name("version_1"), mesh)
    assert state["step"] == 7 and state["rows"].tolist() == [0, 1, 2]
    assert state["weight"].tolist() == [[0, 1], [2, 3], [4, 5], [6, 7]]
    assert spec_of(state["weight"]) == ("data", None)
    assert (state["count"].dtype, state["count"].item()) == (lt.int64, 2**40)


def test_version_2_of_two_hosts_opens_on_one_with_the_state_of_both(mesh):
    state = load(Path(__file__).with_name("version_2"), mesh)
    assert (state["step"], state["names"], state["rows"].tolist()) == (7, {*"abc"}, [0, 1, 2])
    assert state["weight"].tolist() == [0, 1, 2, 3] and spec_of(state["weight"]) == ("data",)
    position, files = PerHost([10, 11]), PerHost([[], ["a"]])
    assert state["loader"] == {"epoch": 1, "position": position, "files": files}
    assert [x.tolist() for x in state["seen"].by_host] == [[], [1.5]]
    assert state["sum"] == PerHost([0j, 1 + 0j])
    generator = lt.Generator()
    generator.set_state(state["rng"].by_host[1])
    assert generator.initial_seed() == 1


def test_bad_paths_and_states(mesh, tmp_path):
    save({"step": 1}, tmp_path / "plain")
    with pytest.raises(FileExistsError, match="its own name"):
        save({"step": 2}, tmp_path / "plain")
    assert load(tmp_path / "plain") == {"step": 1}
    with pytest.raises(TypeError, match=r"model is a lazytensor\.nn"):
        save({"model": small_model(lt)}, tmp_path / "module")
    with pytest.raises(FileNotFoundError, match="no checkpoint"):
        load(tmp_path / "module")
    save(lt.shard(lt.ones(4), mesh, ("data",)), tmp_path / "damaged")
    shutil.rmtree(tmp_path / "damaged" / "arrays")
    for path in (tmp_path, tmp_path / "damaged"):
        with pytest.raises(lt.CheckpointError, match="it is damaged"):
            load(path, mesh)


def test_a_newer_format_is_not_called_damaged(monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "FORMAT_VERSION", 3)
        save({}, tmp_path / "newer")
    with pytest.raises(lt.CheckpointError, match=r"format version 3.*install a newer one$"):
        load(tmp_path / "newer")


@pytest.mark.parametrize("kind", [MemoryError, PermissionError])
def test_a_fault_of_the_machine_is_not_called_damage(kind, monkeypatch, tmp_path):
    monkeypatch.setattr(checkpoints, "_restore", mock.Mock(side_effect=kind))
    with pytest.raises(kind):
        load(tmp_path)


def test_without_orbax_it_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "orbax.checkpoint", None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install '\.\[orbax\]'"):
        save({}, tmp_path / "new")

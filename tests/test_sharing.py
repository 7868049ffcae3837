"""Tensors that share memory with arrays, and conjugates: PyTorch's result or a clear error."""

import copy
import random
import warnings

import numpy as np
import pytest
import torch

import lazytensor as lt
from lazytensor.tensors import sharing

WAYS_IN = {
    "from_numpy": lambda T, a: T.from_numpy(a),
    "as_tensor": lambda T, a: T.as_tensor(a),
    "asarray": lambda T, a: T.asarray(a, copy=False),
    "asarray with a copy": lambda T, a: T.asarray(a, copy=True),
    "another dtype": lambda T, a: T.as_tensor(a, dtype=T.float64),
    "Tensor": lambda T, a: T.Tensor(a),
    "a column": lambda T, a: T.from_numpy(a[:, 1:2]),
    "DLPack": lambda T, a: T.from_dlpack(torch.from_numpy(a)),
}
WAYS_OUT = {
    "numpy": lambda x: x.numpy(),
    "asarray": np.asarray,
    "a row": lambda x: x[1].numpy(),
    "transposed data": lambda x: x.data.T.numpy(),
    "expanded": lambda x: x[0].expand(2, 3).numpy(),
    "DLPack": torch.from_dlpack,
}


def counts(name):
    return lt.metrics.counters()[name]


def writes_both_ways(x, array):
    seen = []
    # Often enough for an op to take its shortcut.
    for turn in range(4):
        doubled = x * 2
        array[0] = turn
        seen += doubled.tolist(), (x * 2).tolist()
    x[-1] += 10
    seen.append(array.tolist())
    array[-1] = 7
    x.data[0] *= 3
    seen.append(array.tolist())
    array[0] = 8
    return *seen, copy.deepcopy(x).tolist(), x.tolist()


@pytest.mark.parametrize("mode", ["auto", "eager"])
@pytest.mark.parametrize("way", WAYS_IN)
def test_a_tensor_from_an_array(way, mode):
    def program(T):
        array = np.arange(6, dtype="f4").reshape(2, 3)
        return writes_both_ways(WAYS_IN[way](T, array), array)

    with lt.configure(mode=mode):
        assert program(lt) == program(torch)


@pytest.mark.usefixtures("on_cpu")
@pytest.mark.parametrize("way", WAYS_OUT)
def test_an_array_from_a_tensor(way):
    def program(T):
        x = T.arange(6.0).view(2, 3) + 1
        return writes_both_ways(x, WAYS_OUT[way](x))

    assert program(lt) == program(torch)


@pytest.mark.parametrize("seed", range(60))
def test_random_writes_and_dropped_references(seed):
    def program(T):
        rng, seen = random.Random(seed), []
        held = [np.arange(8, dtype="f4") if seed % 2 else T.arange(8.0)]
        for turn in range(25):
            thing, cut = rng.choice(held), slice(rng.randrange(2), None, rng.choice([1, 1, 2]))
            action = rng.randrange(5)
            if action == 0:
                held.append(T.from_numpy(thing) if type(thing) is np.ndarray else thing.numpy())
            elif action == 1:
                held.append(thing[cut] if len(thing) > 2 else thing * 2)
            elif action == 2:
                thing[cut] += turn
            elif action == 3 and len(held) > 2:
                del held[rng.randrange(len(held))]
            else:
                seen.append(thing.tolist())
        return seen, [each.tolist() for each in held]

    assert program(lt) == program(torch)


def test_an_array_that_nobody_holds_costs_no_read():
    x = lt.from_numpy(np.ones((2, 3), "f4")[1:])
    x /= 255
    y = lt.ones(3)
    y.numpy()[0] = 5
    y += 1
    assert counts("host_reads") == 1 and y.tolist() == [6, 2, 2]


def test_a_read_only_array_is_left_alone():
    data = bytes(4)
    x = lt.from_numpy(np.frombuffer(data, np.uint8))
    assert x.add_(1).tolist() == [1] * 4 and data == bytes(4)


def test_a_large_array_in_steady_use_is_read_only_while_its_tensor_lives(monkeypatch):
    monkeypatch.setattr(sharing, "_MOST_BYTES", 0)
    array = np.zeros((100, 1000), "f4")
    x, other = lt.from_numpy(array[1:]), lt.from_numpy(array)
    for _ in range(20):
        x[0] + 1
    with pytest.raises(ValueError, match="read-only"):
        array[1] = 1
    other[1] = 2
    assert x[0, 0].item() == array[1, 0] == 2
    for _ in range(20):
        x[0] + 1
    del x
    array[1] = 3
    assert other[1, 0].item() == 3


def test_a_large_array_that_is_filled_again_and_again_stays_writable(monkeypatch):
    monkeypatch.setattr(sharing, "_MOST_BYTES", 0)
    array = np.zeros(100_000, "f4")
    x = lt.from_numpy(array)
    for turn in range(30):
        array[:] = turn
        assert x[0].item() == turn


def test_many_rows_of_one_tensor():
    x, rows = lt.zeros(40, 500), []
    for i in range(40):
        rows.append(x[i].numpy())
        rows[i] += i
    x += 1
    assert x.tolist() == np.array(rows).tolist() == [[i + 1] * 500 for i in range(40)]
    assert len(x._storage._watched) <= 8
    del x
    rows[0] += 1


@pytest.mark.parametrize("as_argument", [True, False])
def test_a_replay_sees_and_makes_writes(as_argument):
    total, step = lt.zeros(2), lt.compile(lambda *given: (given or [total])[0].add_(1).sum())
    for _ in range(4):
        step(*[total] * as_argument)
    array = total.numpy()
    array[0] = 10
    assert step(*[total] * as_argument).item() == 16 and array.tolist() == [11, 5]
    assert counts("op.sum") == 2


def test_a_loop_writes_to_an_array_once_in_each_turn():
    array = np.zeros(1, "f4")
    total = lt.from_numpy(array)
    with warnings.catch_warnings(action="ignore"):
        lt.scan(lambda _, x: (None, total.add_(1) + x), None, lt.ones(3))
    assert array.tolist() == total.tolist() == [3]


def test_a_conjugate_raises_where_a_view_would_differ():
    x = lt.tensor([[1 + 2j]])
    for conjugate in x.conj(), x.mH:
        with pytest.raises(RuntimeError, match="would not reach its original"):
            conjugate[0] = 5
        assert conjugate.tolist() == [[1 - 2j]]
    resolved, physical = conjugate.resolve_conj(), x.conj_physical()
    x *= x.conj()
    with pytest.raises(RuntimeError, match="original has been written to"):
        conjugate + 1
    assert resolved.add_(1).tolist() == physical.add_(1).tolist() == [[2 - 2j]]
    of_a_temporary = (x * 1j).conj()
    assert of_a_temporary.mul_(2).tolist() == [[-10j]]


def test_the_gradient_of_a_conjugate_can_be_written_to():
    x, seed = lt.tensor([1j], requires_grad=True), lt.tensor([2j])
    (gradient,) = lt.autograd.grad(x.conj(), x, seed)
    assert gradient.mul_(2).tolist() == [-4j]


def test_an_import_that_cannot_be_shared_refuses_writes():
    x = lt.from_dlpack(torch.ones(2, dtype=torch.bfloat16))
    with pytest.raises(RuntimeError, match="copy from from_dlpack"):
        x += 1
    assert x.clone().add_(1).tolist() == [2, 2]


def test_a_write_to_the_step_count_of_one_parameter_leaves_the_others():
    def program(T):
        params = [T.ones(1, requires_grad=True) for _ in range(3)]
        optimizer = T.optim.Adam(params, 0.1)
        for turn in range(4):
            optimizer.zero_grad()
            sum(p * p for p in params[turn == 1 :]).backward()
            optimizer.step()
            if turn == 2:
                optimizer.state[params[1]]["step"].zero_()
        return [p.item() for p in params] + [optimizer.state[p]["step"].item() for p in params]

    assert program(lt) == pytest.approx(program(torch))

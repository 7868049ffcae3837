"""Loops stay loops: `lt.scan`, recurrent layers, and PyTorch's own control flow."""

import random
from contextlib import nullcontext

import jax.numpy as jnp
import pytest
import torch
from torch import nn
from torch._higher_order_ops import scan as torch_scan
from torch.nn.utils.rnn import pack_padded_sequence

import lazytensor as lt
from tests.front_ends import both, counts, lazy, place
from tests.torch_device.support import (
    DEVICE,
    agrees,
    assert_raises_alike,
    assert_same,
    gradients,
    numbers,
    twin,
)

pytestmark = [
    pytest.mark.usefixtures("compiled"),
    pytest.mark.filterwarnings("error::lazytensor.PerformanceWarning"),
]


def in_python(fn, carry, xs):
    ys = []
    for x in zip(*xs):
        carry, y = fn(carry, x)
        ys.append(y)
    return carry, torch.stack(ys)


def leaves(T, move, *shapes):
    return [
        move(T.tensor(numbers(*x, seed=i).tolist())).requires_grad_() for i, x in enumerate(shapes)
    ]


def assert_scans_alike(T, program):
    """`program(T, move, scan)` returns tensors."""
    expected = program(torch, lambda x: x, in_python)
    for ours, theirs in zip(program(T, lambda x: place(T, x), lt.scan), expected, strict=True):
        assert_same(torch.tensor(ours.tolist(), dtype=theirs.dtype), theirs)


@both
def test_trees_closures_and_gradients(T):
    def program(T, move, scan):
        w, h, xs, unused = leaves(T, move, (3, 3), (2, 3), (7, 2, 3), (7,))
        ids, table = move(T.arange(7) % 3), w.t() * 2

        def fn(carry, x):
            new = (carry["h"] @ w + x[0].abs() + table.index_select(0, x[1][None])).tanh()
            return {"h": new, "n": carry["n"] + 1}, new.detach() * new.sum(0)

        carry, ys = scan(fn, {"h": h, "n": move(T.tensor(0))}, (xs, ids, unused))
        (carry["h"].sum() + ys.square().sum()).backward()
        return carry["h"], carry["n"], ys, w.grad, h.grad, xs.grad

    assert_scans_alike(T, program)
    assert counts("op.scan") == 2


@both
def test_a_loop_inside_a_loop(T):
    def program(T, move, scan):
        w, xs = leaves(T, move, (2,), (3, 4, 2))

        def outer(carry, x):
            last, ys = scan(lambda c, y: ((c * w + y[0]).sin(), c), carry, x)
            return last, ys.sum(0)

        last, ys = scan(outer, move(T.ones(2)), (xs,))
        (last + ys).sum().backward()
        return last, ys, w.grad, xs.grad

    assert_scans_alike(T, program)
    assert counts("op.sin") == 4, "each loop calls its body for the first turn, and traces it"


@both
@pytest.mark.parametrize("habit", ["reads", "writes", "has a Function"])
def test_a_body_that_cannot_be_traced_is_still_right(T, habit):
    def program(T, move, scan):
        class Times(T.autograd.Function):
            forward = staticmethod(lambda context, x, w: x + w)
            backward = staticmethod(lambda context, grad: (grad, 3 * grad))

        (w, xs), seen = leaves(T, move, (2,), (5, 2)), move(T.zeros(()))

        def fn(carry, x):
            if habit == "writes":
                seen.add_(1)
            flip = habit == "reads" and x[0].sum().item() > 0
            return Times.apply(-carry if flip else carry, w) * x[0], carry

        last, ys = scan(fn, move(T.ones(2)), (xs,))
        last.sum().backward()
        return last, ys, seen, w.grad

    is_traced = T is lt and habit == "has a Function"
    with (
        nullcontext() if is_traced else pytest.warns(lt.PerformanceWarning, match="runs in Python")
    ):
        assert_scans_alike(T, program)


@both
@pytest.mark.parametrize(
    "habit", ["counts", "keeps", "rebinds", "iterates", "draws", "draws on the CPU", "reads late"]
)
def test_a_body_with_state_in_python_is_still_right(T, habit):
    def program(T, move, scan):
        (xs,), kept, turn, factors = leaves(T, move, (5, 2)), [], 0, iter(range(9))
        dice, held = random.Random(0), move(T.ones(2))
        torch.manual_seed(0)

        def fn(carry, x):
            nonlocal turn
            new, by = carry + x[0], 1
            if habit in ("counts", "reads late"):
                by = (turn := turn + 1) // 3
            if habit == "reads late":
                by *= new.sum().item()
            elif habit == "keeps":
                kept.append(new)
            elif habit == "rebinds":
                held.data = held * 2
            elif habit == "iterates":
                by = next(factors)
            elif habit == "draws":
                by = dice.random()
            elif habit == "draws on the CPU":
                by = torch.rand(()).item()
            return new * by + held, new

        last, ys = scan(fn, move(T.ones(2)), (xs,))
        last.sum().backward()
        return last, ys, xs.grad, *kept

    with pytest.warns(lt.PerformanceWarning, match="runs in Python"):
        assert_scans_alike(T, program)


@both
def test_a_body_that_sets_the_seed_draws_the_same_in_each_turn(T):
    def fn(carry, x):
        T.manual_seed(0)
        return carry, T.nn.functional.dropout(x)

    with pytest.warns(lt.PerformanceWarning, match="runs in Python"):
        _, ys = lt.scan(fn, None, place(T, T.ones(3, 64)))
    assert len(set(map(tuple, ys.tolist()))) == 1


@both
def test_a_body_of_layers_and_jax_is_one_loop(T):
    cell = place(T, T.nn.Sequential(T.nn.Linear(3, 3), T.nn.LayerNorm(3), T.nn.GELU()))

    def fn(h, x):
        return lt.call_jax(jnp.tanh, cell(h + x).to(T.float32)), None

    lt.scan(fn, place(T, T.zeros(3)), place(T, T.ones(4, 3)))[0].sum().backward()
    assert counts("op.scan") == 2


@both
def test_each_turn_draws_anew_and_the_gradient_sees_the_same_draws(T):
    xs = place(T, T.ones(6, 64)).requires_grad_()
    _, ys = lt.scan(lambda carry, x: (carry, T.nn.functional.dropout(x)), None, xs)
    ys.sum().backward()
    assert xs.grad.tolist() == ys.tolist()
    assert len(set(map(tuple, ys.tolist()))) == 6 and counts("op.scan") == 2


@both
def test_a_bad_index_in_a_late_turn_raises(T):
    table = lazy(T, [1.0, 2.0])
    with pytest.raises(IndexError, match="5"):
        lt.scan(lambda c, i: (c, table.index_select(0, i)), None, lazy(T, [[0], [1], [5], [7]]))[
            1
        ].tolist()
    assert counts("op.scan") == 1


@both
def test_bad_arguments(T):
    x = lazy(T, [1.0, 2.0])
    with pytest.raises(ValueError, match="one first dimension"):
        lt.scan(lambda c, x: (c, c), x, (x, x[:1]))
    with pytest.raises(ValueError, match="the carry starts as"):
        lt.scan(lambda c, x: (x, None), x, x)
    with pytest.raises(TypeError, match="a pair"):
        lt.scan(lambda c, x: c, x, x)
    with pytest.raises(TypeError, match="init must hold tensors, not int"):
        lt.scan(lambda c, x: (c, c), 0, x)


def test_a_step_with_a_scan_is_replayed():
    def run(wrap):
        lt.manual_seed(0)
        cell = lt.nn.Sequential(lt.nn.Linear(3, 3), lt.nn.Dropout(0.2), lt.nn.Tanh())
        optimizer = lt.optim.SGD(cell.parameters(), lr=0.1)

        def step(xs):
            optimizer.zero_grad()
            lt.scan(lambda h, x: (cell(h + x), None), lt.zeros(3), xs)[0].sum().backward()
            optimizer.step()

        step = wrap(step)
        for _ in range(5):
            step(lt.randn(4, 3))
        return cell[0].weight.tolist()

    assert run(lt.compile) == run(lambda step: step)
    assert counts("op.call")


LAYERS = {
    "LSTM": lambda: nn.LSTM(3, 4, 2, bidirectional=True, batch_first=True),
    "projected LSTM": lambda: nn.LSTM(3, 4, 2, bias=False, proj_size=2, bidirectional=True),
    "GRU": lambda: nn.GRU(3, 4, 2, bidirectional=True),
    "RNN": lambda: nn.RNN(3, 4),
    "ReLU RNN": lambda: nn.RNN(3, 4, nonlinearity="relu", bidirectional=True),
}


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", LAYERS)
def test_a_recurrent_layer_is_one_loop_each_way(name, packed):
    def run(layer, device):
        x = numbers(5, 5, 3).to(device).requires_grad_()
        lengths = [2, 5, 1, 4, 2]
        given = pack_padded_sequence(x, lengths, layer.batch_first, False) if packed else x
        _, state = layer(given)
        output, last = layer(given, state)
        results = [output.data if packed else output, *(last if "LSTM" in name else [last])]
        sum(each.sin().sum() for each in results).backward()
        return results, x.grad, gradients(layer)

    torch.manual_seed(0)
    layer = LAYERS[name]()
    with lt.configure(mode="auto" if packed else "compile"):
        assert_same(run(twin(layer), DEVICE), run(layer, "cpu"), 1e-4)
    loops = 2 * layer.num_layers * (1 + layer.bidirectional)
    assert counts("op.recurrence", "op.recurrence_backward") == (loops, loops)


@agrees(tolerance=1e-4)
def test_a_second_derivative_of_a_recurrent_layer(device):
    layer, x = nn.GRU(2, 3).to(device), numbers(4, 2).to(device).requires_grad_()
    (grad,) = torch.autograd.grad(layer(x)[0].sum(), x, create_graph=True)
    grad.square().sum().backward()
    return gradients(layer)


def test_a_recurrent_layer_under_autocast_dropout_and_inference_mode():
    layer, x = nn.LSTM(3, 4, 2, dropout=0.5).to(DEVICE), numbers(5, 2, 3).to(DEVICE)
    with torch.inference_mode(), torch.autocast(DEVICE, torch.bfloat16):
        first, second = layer(x)[0], layer(x)[0]
    assert first.dtype is torch.bfloat16 and not torch.equal(first, second)
    assert counts("op.recurrence") == 4


def test_a_state_of_another_dtype_is_refused():
    assert_raises_alike(
        lambda d: nn.GRU(2, 3).to(d)(
            torch.ones(4, 2, device=d), torch.ones(1, 3, device=d).double()
        )
    )


def assert_lowers(op, program):
    assert_same(program(DEVICE), program("cpu"))
    assert counts(f"op.{op}")


@pytest.mark.parametrize("sign", [1, -1])
def test_cond(sign):
    def program(device):
        x = (sign * numbers(3).abs()).to(device).requires_grad_()
        y = torch.cond(x.sum() > 0, lambda x: x.sin() * 2, lambda x: x.exp(), (x,))
        y.sum().backward()
        assert counts("host_reads") == 0 or device == "cpu"
        return y, x.grad

    assert_lowers("cond", program)


def test_a_branch_that_is_not_taken_raises_nothing():
    def program(device):
        x, i = numbers(3).to(device), torch.tensor([9]).to(device)
        return torch.cond(i.float().sum() < 3, lambda: x.index_select(0, i), lambda: x[:1] * 2)

    assert_lowers("cond", program)


@pytest.mark.parametrize("limit", [0, 100])
def test_while_loop(limit):
    def program(device):
        start = torch.tensor(0).to(device), torch.ones(2).to(device)
        return tuple(
            torch.while_loop(lambda _, x: x.sum() < limit, lambda i, x: (i + 1, x * 2), start)
        )

    assert_lowers("while_loop", program)


@pytest.mark.parametrize("op", ["cond", "while_loop"])
def test_random_numbers_from_the_cpu_are_drawn_as_in_eager(op):
    def program(device):
        def turn(i, x):
            return i + 1, x + torch.rand(1).to(device)

        torch.manual_seed(0)
        start = torch.tensor(0).to(device), torch.zeros(1).to(device)
        if op == "cond":
            return torch.cond(start[0] < 1, turn, turn, start)[1], torch.rand(1)
        return torch.while_loop(lambda i, _: i < 3, turn, start)[1], torch.rand(1)

    with pytest.warns(lt.PerformanceWarning, match="random numbers on the host"):
        assert_same(program(DEVICE), program("cpu"))


def test_the_scan_of_pytorch():
    def program(device):
        xs, w = (numbers(*shape).to(device).requires_grad_() for shape in ((6, 2), (2,)))
        last, ys = torch_scan(
            lambda c, x: ((c * w + x).tanh(), c * x), torch.ones(2).to(device), xs
        )
        (last + ys).sum().backward()
        return last, ys, xs.grad, w.grad

    assert_lowers("scan", program)

"""What the native recorder repeats, and that it leaves the rest to Python."""

import gc
import sys
import threading
import weakref

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import lazytensor as lt
from lazytensor.lowering import meshes
from lazytensor.recorder.traces import Trace
from lazytensor.runtime.record import bind
from lazytensor.torch import tensors
from lazytensor.torch.native.loading import Recorder
from tests.front_ends import counts, run_source
from tests.torch_device.support import DEVICE, agrees, assert_same, numbers, twin

ROUNDS = 4


@pytest.fixture
def long_way():
    """Takes a function, and returns the ops that Python's kernels record during its next call."""
    if not Recorder.module:
        pytest.skip("needs the native recorder")

    def watch(function, *arguments):
        found = []

        def note(frame, event, argument):
            if event == "call" and frame.f_code is bind.emit.__code__:
                found.append(frame.f_locals["instruction"].op.name)

        sys.setprofile(note)
        try:
            function(*arguments)
        finally:
            sys.setprofile(None)
        return found

    return watch


OPTIMIZERS = {
    "AdamW": torch.optim.AdamW,
    "SGD": lambda x: torch.optim.SGD(x, lr=0.1, momentum=0.9),
    "RMSprop": torch.optim.RMSprop,
    "Adam, a tensor at a time": lambda x: torch.optim.Adam(x, foreach=False),
}


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_step_with_a_schedule_runs_no_python_kernel(name, autocast, long_way, monkeypatch):
    def training(model, device):
        optimizer = OPTIMIZERS[name](model.parameters())
        schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
        x = numbers(2, 3, 4).to(device)

        def step():
            optimizer.zero_grad()
            with torch.autocast(device, torch.bfloat16, enabled=autocast):
                hidden = model(x)[:, None]
                mixed = F.scaled_dot_product_attention(hidden, hidden, hidden)
            (mixed.float().square().mean() * schedule.get_last_lr()[0]).backward()
            optimizer.step()
            schedule.step()

        for _ in range(2 * ROUNDS):
            step()
        return step

    # Once any test has made a mesh, Python confirms the traces.
    monkeypatch.setattr(meshes, "known", {})
    torch.manual_seed(0)
    theirs = nn.Sequential(nn.Linear(4, 8), nn.GELU(), nn.Linear(8, 4))
    step = training(ours := twin(theirs), DEVICE)
    if not autocast:
        training(theirs, "cpu")
        assert_same(list(ours.parameters()), list(theirs.parameters()), 1e-3)
    monkeypatch.delattr(Trace, "follow")
    assert long_way(step) == []


CHANGING = {
    "a factor": lambda x, n: x * (n + 0.5),
    "an integer": lambda x, n: x.long() + 1000 * n,
    "a divisor": lambda x, n: x / (n + 0.5),
    "alpha": lambda x, n: torch.add(x, n + 0.25, alpha=n + 0.5),
    "both bounds": lambda x, n: x.clamp(-0.01 * n, 0.02 * n),
    "an exponent": lambda x, n: x.abs() ** (1.013 + n / 100),
    "in place": lambda x, n: x.clone().t().mul_(n + 0.5),
    "a list": lambda x, n: torch._foreach_mul([x, x + 1], [n + 0.5, n + 1.5])[1],
}


@pytest.mark.parametrize("name", CHANGING)
def test_a_number_that_keeps_changing_stays_native(name, long_way):
    function, x = CHANGING[name], numbers(2, 3)
    ours = x.to(DEVICE)
    for n in range(1, 2 * ROUNDS):
        assert_same(function(ours, n), function(x, n))
    assert long_way(function, ours, 99) == []


@agrees
def test_a_number_that_has_a_meaning_of_its_own_after_others_that_had_none(device):
    x, found = numbers(5).to(device), []
    for number in 1.1, 1.2, 1.3, 1.4, 2.0, 0.5, 1.5, 1.0, 0.0, -0.0, float("inf"):
        found += x**number, 1 / (x * number), torch.add(x, x, alpha=number), F.elu(x, number)
    for number in 2, 3, 4, 5, 1, 0, True:
        found += torch.add(x, x, alpha=int(number)), (x > 0) * number, x.long() ** int(number)
    return found


@pytest.mark.parametrize(
    ("call", "bad"),
    [
        (lambda x, n: x.long() // n, 0),
        (lambda x, n: x.to(torch.int8).masked_fill(x > 0, n), 1000),
        (lambda x, n: F.softshrink(x, n * 0.5), -1),
    ],
)
def test_a_bad_number_is_refused_after_good_ones(call, bad):
    x = numbers(3).to(DEVICE)
    for good in range(1, 2 * ROUNDS):
        call(x, good)
    with pytest.raises(RuntimeError):
        call(x, bad)


@agrees
def test_versions_are_counted_as_on_the_cpu(device):
    made = [torch.zeros(2, device=device) for _ in range(3)]
    optimizer = torch.optim.SGD(made[2:], lr=0.1, foreach=True)
    made[2].grad, versions = torch.ones(2, device=device), []
    for _ in range(2 * ROUNDS):
        with torch.inference_mode():
            torch._foreach_add_([torch.zeros(2, device=device) for _ in range(2)], 1.0)
        torch._foreach_add_(made[:2], 1.0)
        made[0].add_(1)
        optimizer.step()
        versions += [x._version for x in made]
    return versions, made


def test_a_repeated_call_is_counted_and_knows_its_line():
    x = torch.ones(2, device=DEVICE)
    for _ in range(ROUNDS):
        y, line = F.relu(x), sys._getframe().f_lineno
    assert counts("op.relu") == ROUNDS
    assert lt.errors.describe(tensors.read(y).origin) == f"{__file__}:{line}"


def test_the_memo_keeps_no_tensor_alive():
    for _ in range(ROUNDS):
        x = torch.ones(3, device=DEVICE)
        y = x.mul(2.5).add_(x)
    held = [weakref.ref(tensors.read(each)) for each in (x, y)]
    del x, y
    lt.sync()
    assert [each() for each in held] == [None, None]


class Mine(Exception):
    pass


@pytest.mark.parametrize("kind", [Mine, KeyboardInterrupt, MemoryError])
def test_an_exception_of_python_passes_through_as_itself(kind, monkeypatch):
    error = kind("mine")

    def fail(*arguments):
        raise error

    x = torch.ones(7, 1, 7, device=DEVICE, requires_grad=True)
    loss = x.sin().sum()
    x.register_hook(fail)
    with pytest.raises(kind) as caught:
        loss.backward()
    assert caught.value is error
    monkeypatch.setattr(bind, "gather", fail)
    with pytest.raises(kind) as caught, torch.autocast(DEVICE):
        x.logit(0.123)
    assert caught.value is error


def test_threads_share_the_memo_while_it_is_filled_and_collected():
    def work(number):
        x = torch.zeros(number + 1, device=DEVICE, requires_grad=True)
        for turn in range(150):
            (x * float(turn))[turn % (number + 1) :].sum().backward()
            gc.collect(0)
        totals[number] = x.grad[-1].item()

    totals, interval = {}, sys.getswitchinterval()
    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    sys.setswitchinterval(1e-5)
    try:
        with lt.configure(mode="auto"):
            for method in threading.Thread.start, threading.Thread.join:
                list(map(method, threads))
    finally:
        sys.setswitchinterval(interval)
    assert totals == dict.fromkeys(range(4), sum(range(150)))


@pytest.mark.slow
def test_more_calls_than_the_memo_holds():
    x = torch.arange(40_000.0, device=DEVICE)
    for start in range(len(x)):
        y = x[start] + x[0]
    assert y.item() == 39_999


@pytest.mark.parametrize("ending", ["pass", "raise SystemExit(0)"])
def test_nothing_aborts_at_exit(ending):
    source = f"""
        import atexit, torch, lazytensor.torch
        class Late:
            x = torch.ones(2, device="lazytensor", requires_grad=True)
        for _ in range(4):
            with torch.autocast("lazytensor"):
                Late.kept = (Late.x * 2).sum()
            Late.kept.backward(retain_graph=True)
        torch.kept = Late.cycle = Late
        atexit.register(lambda: print((Late.x * 2).tolist()))
        {ending}
    """
    result = run_source(source)
    assert (result.stdout, result.stderr) == ("[2.0, 2.0]\n", "")

"""After any fault, a tensor has its right value or raises an error that names the cause."""

import contextlib
import itertools
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import jax
import pytest
import torch

import lazytensor as lt
from lazytensor.lowering.executable import Executable
from lazytensor.ops.definition import table
from lazytensor.runtime.plan import budget
from lazytensor.runtime.plan.bounded.families import Family, Variables
from lazytensor.runtime.plan.bounded.translation import Translation
from tests.front_ends import both, counts, lazy, on_device_only, place, run_source

pytestmark = pytest.mark.usefixtures("cold")


@pytest.fixture
def xla_refuses_cosine(monkeypatch):
    compile_normally = jax.stages.Lowered.compile

    def compile_unless_cosine(lowered, *options):
        if "cosine" in lowered.as_text():
            raise jax.errors.JaxRuntimeError("UNIMPLEMENTED: no cosine here")
        return compile_normally(lowered, *options)

    monkeypatch.setattr(jax.stages.Lowered, "compile", compile_unless_cosine)


@both
@pytest.mark.usefixtures("xla_refuses_cosine")
@pytest.mark.usefixtures("at_once")
def test_an_op_that_xla_refuses_falls_back_and_is_counted(T):
    # The refusal is remembered for this shape, so no other test uses it.
    x = lazy(T, [[0.0] * (41 + (T is lt))])
    with pytest.warns(lt.FallbackWarning, match=r"cos at .*test_faults.py:\d+.*no cosine"):
        assert (x.cos() + 1).mean().item() == 2
    assert (x.cos() + 2).mean().item() == 3
    assert counts("fallback.cos") == 2


@both
@pytest.mark.usefixtures("xla_refuses_cosine", "compiled")
def test_in_compile_mode_a_refusal_is_an_error_that_sticks_to_the_results(T):
    x = lazy(T, [0.0])
    y = x.cos()
    for _ in range(2):
        with pytest.raises(RuntimeError, match=r"cos at .*test_faults.py:\d+.*no cosine"):
            (y + 1).item()
    assert (x + 1).item() == 1


@both
@pytest.mark.parametrize("mode", ["compile", "eager", "auto"])
@pytest.mark.parametrize("checked", [False, True])
def test_running_out_of_memory(T, mode, checked):
    x, huge = lazy(T, [1.0]), None
    words = r"(?is)(memory|allocate).*test_faults.py:\d+"
    with lt.configure(mode=mode):
        with pytest.raises(torch.OutOfMemoryError, match=words):
            huge = (x[on_device_only(lazy(T, [0]))] if checked else x).expand(2**46) + 1
            huge.sum().item()
        if huge is not None:
            with pytest.raises(RuntimeError, match=words):
                huge[0].item()
        assert (x + 1).item() == 2


@pytest.fixture
def four_more_gigabytes(on_cpu):
    limits = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 4 * 2**30, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, limits)


@pytest.mark.usefixtures("four_more_gigabytes")
@pytest.mark.parametrize(("T", "replayed"), [(lt, False), (lt, True), (torch, False)])
@pytest.mark.parametrize("good_steps_first", [0, 3])
@pytest.mark.filterwarnings("ignore::lazytensor.PerformanceWarning")
@pytest.mark.slow
def test_a_loop_that_halves_its_batch_ends_as_one_that_fits(T, replayed, good_steps_first):
    def train(sizes):
        model = place(T, T.nn.Sequential(T.nn.Linear(4, 64), T.nn.Tanh(), T.nn.Linear(64, 1)))
        model.load_state_dict({name: x * 0 + 0.1 for name, x in model.state_dict().items()})
        optimizer, losses, refused = T.optim.AdamW(model.parameters(), lr=0.01), [], 0

        def step(row, size):
            optimizer.zero_grad()
            (loss := model(row.expand(size, 4).sin()).square().mean()).backward()
            optimizer.step()
            return loss

        step = lt.compile(step) if replayed else step
        for size in sizes:
            try:
                losses.append(step(lazy(T, [1.0, 2.0, 3.0, 4.0]), size).detach())
            except torch.OutOfMemoryError:
                refused += 1
        state = [x for own in optimizer.state.values() for x in own.values()]
        tensors = *losses, *model.parameters(), *state
        return [x for each in tensors for x in each.flatten().tolist()], refused

    before = [8] * good_steps_first
    found, refused = train([*before, 2**26, 2**26, 2**25, 8, 8])
    assert refused == 3 and found == pytest.approx(train([*before, 8, 8])[0], abs=1e-6)


@pytest.mark.usefixtures("at_once")
def test_on_an_accelerator_the_need_is_held_against_what_its_allocator_has_left(monkeypatch):
    statistics = {"bytes_limit": 64 << 20, "bytes_in_use": 62 << 20}
    card = SimpleNamespace(memory_stats=lambda: statistics)
    monkeypatch.setattr(Executable, "first_device", card)
    weight = lt.tensor([1.0])
    lt.sync()
    with pytest.raises(lt.OutOfMemoryError, match=r"needs 4\.1 MiB"):
        weight += (large := lt.ones(1 << 20) * weight).sum()
        lt.sync()
    statistics["bytes_in_use"] = 0
    assert (weight.item(), large.shape) == (1, (1 << 20,))


@both
def test_a_refused_step_leaves_nothing_pending_that_nobody_holds(T, compiled, monkeypatch):
    def step():
        (weight.expand(1 << 20).sin().outer(weight.expand(64))).tanh().sum().backward()
        optimizer.step()

    weight = lazy(T, [1.0], requires_grad=True)
    optimizer, card = T.optim.SGD([weight], lr=0.1), {"bytes_limit": 1, "bytes_in_use": 0}
    monkeypatch.setattr(Executable, "first_device", SimpleNamespace(memory_stats=lambda: card))
    with pytest.raises(lt.OutOfMemoryError):
        step()
    optimizer.zero_grad()
    assert not lt.graph().nodes and weight.item() == 1


def test_a_kernel_that_fails_on_the_host_spoils_only_its_own_result(monkeypatch):
    x = lt.tensor([1.0])
    good, bad = x + 1, x.sin()
    monkeypatch.setattr(table["sin"], "kernel", lambda xp, x: 1 / 0)
    with lt.configure(mode="eager"), pytest.raises(RuntimeError, match="sin: ZeroDivisionError"):
        bad.item()
    assert good.item() == 2


def training(T):
    """A step on a batch of any length, and a way to read the weights."""
    model = place(T, T.nn.Linear(2, 2))
    model.load_state_dict({name: x * 0 + 0.1 for name, x in model.state_dict().items()})
    optimizer = T.optim.Adam(model.parameters(), lr=0.1)

    def step(length, activation="tanh"):
        optimizer.zero_grad()
        getattr(model(lazy(T, [[1.0, 2.0]] * length)), activation)().mean().backward()
        optimizer.step()

    return step, lambda: [x for each in model.parameters() for x in each.flatten().tolist()]


@both
@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (Family, "note"),
        (Translation, "finished"),
        (budget, "earn"),
        (Executable, "_packs"),
    ],
)
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
@pytest.mark.usefixtures("at_once")
def test_a_fault_before_the_launch_leaves_the_step_pending(T, owner, name, error, monkeypatch):
    (step, weights), (other_step, expected) = training(T), training(T)
    step(3), step(4)
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, Mock(side_effect=error))
        faults = 0
        for length in 5, 6:
            try:
                step(length)
            except error:
                faults += 1
            # A fault of ours may well come again, and the weights can be saved all the same.
            if error is not KeyboardInterrupt:
                weights()
    step(7)
    for length in range(3, 8):
        other_step(length)
    assert faults and weights() == pytest.approx(expected(), abs=1e-5)


@both
@pytest.mark.usefixtures("at_once")
def test_an_interrupt_while_a_family_of_sizes_changes_leaves_no_trace(T, monkeypatch):
    (step, weights), (other_step, expected) = training(T), training(T)
    step(3)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Variables, "_describe", Mock(side_effect=KeyboardInterrupt))
        step(4)
    lt.sync()
    for length in range(5, 9):
        step(length)
    for length in range(3, 9):
        other_step(length)
    assert counts("bounded") and weights() == pytest.approx(expected(), abs=1e-5)


@both
@pytest.mark.usefixtures("xla_refuses_cosine", "compiled")
def test_a_step_with_an_op_that_cannot_run_is_taken_back_whole(T):
    (step, weights), (other_step, expected) = training(T), training(T)
    step(3)
    # The gradient has the cosine.
    with pytest.raises(RuntimeError, match="no cosine"):
        step(3, "sin")
    step(3), other_step(3), other_step(3)
    assert weights() == pytest.approx(expected())


class Interrupter:
    """Raises KeyboardInterrupt at the nth point in the package where Python takes signals."""

    def __init__(self, n):
        self.left = n

    def __call__(self, frame, event, argument):
        if event in ("call", "c_return") and frame.f_code.co_filename.startswith(lt.__path__[0]):
            self.left -= 1
            if self.left < 0:
                raise KeyboardInterrupt


# Python drops an interrupt that arrives while it closes a generator.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.filterwarnings("ignore::lazytensor.PerformanceWarning")
@pytest.mark.parametrize(
    ("T", "way"), [(lt, "plain"), (lt, "replayed"), (lt, "checked"), (torch, "plain")]
)
@pytest.mark.usefixtures("compiled")
def test_ctrl_c_at_any_point_of_a_step_loses_nothing(T, way):
    index, interrupted = lazy(T, [0, 1]), 0
    x = lazy(T, [0.0, 0.0])

    def step():
        x.add_(x[on_device_only(index) if way == "checked" else index] * 0 + 1)
        lt.sync()

    step = lt.compile(step) if way == "replayed" else step
    for n in itertools.count():
        step()
        before = x.tolist()[0]
        sys.setprofile(interrupter := Interrupter(n))
        try:
            step()
            x.tolist()
        except KeyboardInterrupt:
            interrupted += 1
        finally:
            sys.setprofile(None)
        assert x.tolist() in ([before] * 2, [before + 1] * 2), f"interrupted at point {n}"
        if interrupter.left >= 0:
            break
    assert interrupted > 100


@both
def test_threads_train_at_once_and_one_skips_bad_batches(T):
    shared = lazy(T, [[1.0] * 3] * 4) * 2

    def train(target):
        weight = lazy(T, [0.0] * 3, requires_grad=True)
        optimizer = T.optim.SGD([weight], lr=0.02)
        for step in range(60):
            rows = lazy(T, [0, 9 if target == 1 and step % 3 == 0 else 1])
            with contextlib.suppress(IndexError):
                (loss := (shared[rows] @ weight - target).square().mean()).backward()
                optimizer.step()
                loss.item()
                optimizer.zero_grad()
        return weight.sum().item() * 2

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(train, range(8))) == pytest.approx(range(8), abs=1e-4)


def test_a_forked_child_gets_an_error_and_exit_with_work_in_flight_is_clean():
    result = run_source("""
        import os, lazytensor as lt
        x = lt.ones(600, 600)
        x.sum().item()
        if not os.fork():
            for touch in (x.tolist, lambda: (x + 1).sum().item(), lambda: lt.sync(wait=True)):
                try:
                    touch()
                except RuntimeError as error:
                    print("spawn" in str(error), flush=True)
            os._exit(0)
        os.wait()
        y = x @ x @ x
        lt.sync()
    """)
    assert result.stdout.split() == ["True"] * 3
    assert "Traceback" not in result.stderr

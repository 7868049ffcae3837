"""A job runs at once, compiles behind, and switches at a point that no clock decides."""

import os
import signal
import threading
import time

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import lazytensor as lt
from lazytensor.lowering.executable import Executable
from lazytensor.runtime.backend import orders, threads
from lazytensor.runtime.diagnostics import events
from lazytensor.runtime.plan import budget, costs
from lazytensor.runtime.shared import forget_graphs
from lazytensor.runtime.step import leftovers
from tests.front_ends import both, counts, lazy, place, run_source

pytestmark = pytest.mark.usefixtures("cold")


@pytest.fixture
def heavy(monkeypatch):
    """Each graph counts for a tenth of a second, so that a short loop earns its compile."""
    monkeypatch.setattr(costs, "_OF_A_BARRIER", 0.1)


@pytest.fixture
def gate(monkeypatch):
    """Compiles of over 20 ops stand still until it is set."""
    gate, usual = threading.Event(), Executable.compile

    def held(program):
        assert len(program.instructions) <= 20 or gate.wait(120)
        return usual(program)

    monkeypatch.setattr(Executable, "compile", held)
    yield gate
    gate.set()


def normal(T, *shape, seed=0):
    return lazy(T, np.random.default_rng(seed).standard_normal(shape, np.float32))


def network(T, depth=12):
    """Too costly to compile for a job to wait for it."""
    weights = [normal(T, 8 + i, 9 + i, seed=i) for i in range(depth)]

    def run(rows=5):
        x = normal(T, rows, 8)
        for weight in weights:
            x = (x @ weight).tanh()
        return x.tolist()

    return run


def tiers_of(run, arguments):
    """The results, and a letter for each: whether XLA computed it."""
    results, letters = [], ""
    for each in arguments:
        before = counts("executions")
        results.append(run(each))
        letters += "X" if counts("executions") > before else "."
    return results, letters


@both
def test_graphs_that_do_not_recur_compile_nothing(T, on_cpu):
    x = lazy(T, [1.0, 2.0])
    assert [x.sum().item(), (x * x).tolist(), x.cumsum(0).tolist()] == [3, [1, 4], [1, 3]]
    assert counts("compiles", "interpreted") == (0, 3)
    assert "not compiled, since that would not pay yet" in lt.explain()


@both
def test_a_small_graph_is_compiled_when_it_comes_for_the_third_time(T, on_cpu):
    x = lazy(T, [1.0, 2.0])
    assert tiers_of(lambda n: (x * n).sum().item(), range(5)) == ([0, 3, 6, 9, 12], "..XXX")


@both
def test_the_job_goes_on_while_its_graph_compiles_and_then_switches(T, on_cpu, heavy, gate):
    run = network(T)
    first = run()
    while not orders.placed:
        run()
    assert [run(), run()] == [first, first]
    assert counts("executions", "compiles") == (0, 0) and "behind the job" in lt.explain()
    gate.set()
    results, letters = tiers_of(run, [5] * 20)
    assert letters.lstrip(".") == "X" * letters.count("X") and letters.endswith("XXX")
    np.testing.assert_allclose(results[-1], first, atol=1e-3)
    assert counts("compiles") == 1 and lt.metrics.times()["compiling_behind"] > 0


@both
def test_bits_are_the_same_with_slow_compiles_and_with_a_full_cache(
    T, on_cpu, heavy, monkeypatch, tmp_path
):
    lengths, usual = np.random.default_rng(0).integers(20, 40, 40).tolist(), Executable.compile

    def job(cache=None):
        for thread in threads.running():
            thread.join()
        forget_graphs()
        lt.metrics.reset()
        with lt.configure(cache_dir=cache):
            return tiers_of(network(T), lengths)

    def slowly(program):
        start, executable = time.perf_counter(), usual(program)
        time.sleep(9 * (time.perf_counter() - start))
        return executable

    expected = job(tmp_path)
    assert ".X" in expected[1]
    assert job(tmp_path) == expected and counts("compiles") == 0 < counts("disk_hits")
    monkeypatch.setattr(Executable, "compile", slowly)
    assert job() == expected


def test_compiling_takes_only_its_share_and_the_most_costly_graph_goes_first(on_cpu, heavy):
    rare, common = network(lt, 45), network(lt, 46)
    while not orders.placed:
        rare(), common(), common()
    (program,) = orders.placed
    assert len(program.instructions) == 2 * 46
    assert 0 <= budget.ledger.credit < 0.1 and budget.ledger.now > 0.5
    rare()
    assert "compiling has had its share" in lt.explain()


def test_a_bucket_serves_smaller_sizes_until_a_closer_one_has_paid(on_cpu, monkeypatch):
    monkeypatch.setattr(costs, "_CPU_SPEED", 1e7)
    weight = normal(torch, 64, 64)

    def run(rows):
        return (normal(torch, rows, 64) @ weight).sum().item()

    def bound():
        return lt.last_graph()._program.input_types()[0].shape[0]

    assert tiers_of(run, range(630, 638))[1].endswith("XX")
    largest = bound()
    assert 638 <= largest <= 1024
    assert tiers_of(run, [500])[1] == "X" and (bound(), counts("compiles")) == (largest, 1)
    assert tiers_of(run, range(480, 500))[1] == "X" * 20 and bound() == 512
    assert tiers_of(run, [20])[1] == ".", "so much padding is slower than no compile"


def test_bounds_grow_together_to_the_highest_sizes_seen(on_cpu):
    sizes = np.random.default_rng(0).integers(60, 96, (40, 3)).tolist()
    for a, b, c in [(95, 60, 61), (61, 95, 62), (62, 63, 95), (64, 61, 60), *sizes]:
        x, y = normal(lt, a, b), normal(lt, b, c)
        np.testing.assert_allclose((x @ y).sum().item(), (x.numpy() @ y.numpy()).sum(), atol=0.01)
    assert counts("compiles") <= 2 and counts("bounded") > 35


def test_one_threads_compile_does_not_hold_up_another(on_cpu, gate):
    found = []
    with lt.configure(mode="compile"):
        waiting = threading.Thread(target=lambda: found.append(network(lt)()))
        waiting.start()
        while not orders.placed:
            time.sleep(0.01)
        assert (lt.tensor([2.0]) * 3).item() == 6 and not found
        gate.set()
        waiting.join()
    assert np.shape(found) == (1, 5, 20)


def test_ctrl_c_ends_the_wait_for_a_compile(on_cpu, compiled, gate):
    def interrupt():
        while not orders.placed:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    run = network(lt)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        run()
    assert counts("compiles") == 0
    gate.set()
    assert np.shape(run()) == (5, 20) and counts("compiles") == 1


LEAVING = """
    import os, sys, threading, time
    import jax
    import lazytensor as lt
    from lazytensor.runtime.backend import threads
    from lazytensor.runtime.plan import budget
    from lazytensor.lowering import executable

    stage, usual = threading.Event(), executable._lowered

    def lowered(*arguments):
        if {while_tracing}:
            stage.set()
        found = usual(*arguments)
        stage.set()
        return found

    executable._lowered = lowered
    budget.decide = lambda *_: budget.When.BEHIND
    x = lt.ones(3, 2)
    for size in range(3, 400):
        x = (x @ lt.ones(size - 1, size)).softmax(1)
    x.tolist()
    stage.wait()
    time.sleep(0.3)
    if not os.fork():
        os._exit(0)
    print(os.wait()[1], len(threads.running()), lt.metrics.counters()["compiles"])
    log = open("log", "w")
    log.write("never closed")
    sys.exit(3)
"""


@pytest.mark.slow
@pytest.mark.parametrize("while_tracing", [False, True])
def test_exit_and_fork_leave_a_compile_unfinished(while_tracing, tmp_path):
    source, cache = LEAVING.format(while_tracing=while_tracing), tmp_path / "cache"
    result = run_source(source, check=False, cwd=tmp_path, LAZYTENSOR_CACHE_DIR=str(cache))
    assert (result.returncode, result.stdout) == (3, "0 1 0\n"), result.stderr
    assert "Error" not in result.stderr and (tmp_path / "log").read_text() == "never closed"
    assert not list(cache.glob("*.xla"))


def train(T, state, steps, reads_early):
    """As a new process would."""
    forget_graphs()
    model = place(T, T.nn.Sequential(*[T.nn.Linear(8 + i, 9 + i) for i in range(8)]))
    optimizer = T.optim.SGD(model.parameters(), 0.1, momentum=0.9)
    model.load_state_dict(state[0])
    if state[1]:
        optimizer.load_state_dict(state[1])
    for step in steps:
        optimizer.zero_grad()
        loss = model(normal(T, 4, 8, seed=step)).tanh().square().mean()
        assert not reads_early or loss.item() > 0
        loss.backward()
        optimizer.step()
    return model.state_dict(), optimizer.state_dict()


@both
@pytest.mark.parametrize("reads_early", [False, True])
def test_a_training_step_waits_so_that_a_resumed_run_matches(T, reads_early):
    start = T.nn.Sequential(*[T.nn.Linear(8 + i, 9 + i) for i in range(8)]).state_dict(), None
    whole = train(T, start, range(5), reads_early)
    assert counts("executions") >= 5 * (1 + reads_early)
    resumed = train(T, train(T, start, range(2), reads_early), range(2, 5), reads_early)
    assert [x.tolist() for x in resumed[0].values()] == [x.tolist() for x in whole[0].values()]


@both
def test_training_on_changing_sizes_waits_only_for_its_first_step(T, on_cpu):
    model = place(T, T.nn.Sequential(*[T.nn.Linear(8 + i, 9 + i) for i in range(4)]))
    optimizer = T.optim.AdamW(model.parameters())

    def step(rows):
        optimizer.zero_grad()
        model(normal(T, rows, 8)).sum().backward()
        optimizer.step()

    assert tiers_of(step, range(5, 10))[1] == "X...." and counts("compiles") == 1


@pytest.mark.parametrize(("goes_on", "expected"), [(True, "."), (False, "X")])
def test_reads_without_gradients_count_only_inside_the_forward_pass(on_cpu, goes_on, expected):
    """A step of many graphs follows its data, as with a detector's matcher, and does not wait."""
    model = place(torch, torch.nn.Linear(8, 8))
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    y = model(normal(torch, 4, 8))
    y.sum().item()
    with torch.no_grad():
        for count in range(1, 9):
            y.flatten().topk(count).values.tolist()
    loss = y.square().mean()
    assert not goes_on or loss.item() > 0
    loss.backward()
    assert tiers_of(lambda _: optimizer.step(), [0])[1] == expected


def test_updates_that_follow_a_step_do_not_make_it_compile_again(monkeypatch):
    monkeypatch.setattr(leftovers, "_MANY_NODES", 0)

    def train(device):
        torch.manual_seed(0)
        model, scaler = torch.nn.Linear(4, 4).to(device), torch.amp.GradScaler(device)
        average = model.weight.data * 1
        optimizer = torch.optim.AdamW(model.parameters(), fused=True)
        for step in range(5):
            optimizer.zero_grad()
            scaler.scale(model(torch.ones(2, 4).to(device)).square().mean()).backward()
            scaler.step(optimizer)
            scaler.update()
            average.lerp_(model.weight.data, 0.5)
            if step == 2:
                lt.sync()
        return average.cpu()

    torch.testing.assert_close(train("lazytensor"), train("cpu"))
    compiled = [x for x in events.summaries.values() if x.last.kind == "compile"]
    assert sum(each.count for each in compiled if each.last.barrier.ends_step) == 1


def sample(model, tokens, count):
    for _ in range(count):
        following = model(tokens)[:, -1:].argmax(2)
        tokens = torch.cat([tokens, following], 1)
    return tokens.tolist()


def test_a_loop_that_reads_nothing_is_cut_at_its_turns_although_its_sizes_grow(on_cpu, at_once):
    torch.manual_seed(0)
    layers = [torch.nn.Embedding(50, 8), *[torch.nn.Linear(8, 8) for _ in range(50)]]
    stack = torch.nn.Sequential(*layers).requires_grad_(False)

    def model(tokens):
        return F.linear(stack(tokens).cumsum(1).sin(), stack[0].weight)

    expected = sample(model, torch.ones(1, 2, dtype=torch.long), 40)
    stack.to("lazytensor")
    assert sample(model, lazy(torch, [[1, 1]]), 40) == expected
    assert counts("executions") + counts("interpreted") == 40
    assert counts("bounded") >= 35 and counts("compiles") <= 5


def test_layers_and_turns_of_one_size_stay_one_graph(on_cpu):
    weight, x = normal(lt, 4, 4), normal(lt, 3, 4)
    for _ in range(6):
        x = x @ weight
        for _ in range(60):
            x = x.sin()
    x.tolist()
    network(lt, 60)()
    assert counts("interpreted") == 2


def test_an_accelerator_compiles_a_new_graph_whole_and_runs_known_ops_one_by_one(on_gpu):
    x = normal(lt, 4, 4)
    with lt.configure(mode="eager"):
        x.sin(), x.cos()
    lt.metrics.reset()
    x.sin().cos().sin().tolist()
    assert counts("compiles", "interpreted") == (0, 1)
    network(lt)()
    assert counts("compiles", "executions") == (1, 1)

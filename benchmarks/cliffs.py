"""The cases in which lazy tensors tend to fall off a cliff, each as a ratio within one run.

Every measurement runs in a new process, with an empty cache on disk unless the case shares one.
"""

import argparse
import ctypes
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks import contenders

PROBES: dict[str, Callable[..., Any]] = {}
CASES: dict[str, Callable[[], str]] = {}


def probe(function: Callable[..., Any]) -> Callable[..., Any]:
    """Calling the result runs `function` in a new process."""
    PROBES[function.__name__] = function

    def launch(*arguments: Any, cache: str | None = None) -> Any:
        call = json.dumps([function.__name__, *arguments])
        with tempfile.TemporaryDirectory() as empty:
            output = subprocess.check_output(
                [sys.executable, "-W", "ignore", "-m", "benchmarks.cliffs", "--probe", call],
                cwd=Path(__file__).parents[1],
                env=os.environ | {"LAZYTENSOR_CACHE_DIR": cache or empty},
            )
        return json.loads(output.splitlines()[-1])

    return launch


def case(function: Callable[[], str]) -> None:
    CASES[function.__name__] = function


def resident_mib() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def compiles() -> int:
    return sys.modules["lazytensor"].metrics.counters()["compiles"]


@probe
def roll(count: int) -> list[float]:
    import lazytensor as lt

    x, start = lt.arange(1024.0), perf_counter()
    for _ in range(count):
        x = x.roll(1) * 0.5 + 1
    x.tolist()
    return [perf_counter() - start - lt.metrics.times()["compiling"], resident_mib(), compiles()]


@case
def no_barrier() -> str:
    (seconds, memory, few), (more_seconds, more_memory, many) = roll(4000), roll(40_000)
    return (
        f"{few} compiles at 4,000 rounds and {many} at 40,000, with {more_seconds / seconds:.1f}"
        f" times the time outside compiling and {more_memory / memory:.2f} times the memory"
    )


@probe
def start_up() -> list[float]:
    start = perf_counter()
    step = contenders.plain("gpt", "cpu")
    for _ in range(3):
        step()
    return [perf_counter() - start, compiles()]


@case
def second_process() -> str:
    with tempfile.TemporaryDirectory() as cache:
        (first, _), (second, count) = start_up(cache=cache), start_up(cache=cache)
    return f"{count} compiles; imports and three steps take {second / first:.2f} of {first:.1f} s"


@probe
def chain(length: int) -> list[float]:
    import lazytensor as lt
    from lazytensor.runtime.record import size_cap

    # Uncut, so that the graph really is this large.
    size_cap.enforce = lambda state: None
    x, times = lt.ones(4), []
    for _ in range(12):
        start = perf_counter()
        for _ in range(length):
            x = x * 0.5
        middle = perf_counter()
        lt.sync()
        times.append([middle - start, perf_counter() - middle])
    return np.median(times[3:], axis=0).tolist()


@case
def scaling() -> str:
    recording, barrier = np.divide(chain(10_000), chain(1000))
    return f"ten times the nodes: {recording:.1f} times the recording, {barrier:.1f} the barrier"


@probe
def memory_over_steps() -> list[float]:
    step, found = contenders.plain("mlp", "cpu"), []
    for count in (10_000, 90_000):
        for _ in range(count):
            step()
        found.append(resident_mib())
    return found


@case
def long_run() -> str:
    early, late = memory_over_steps()
    return f"memory at step 100,000 is {late / early:.3f} of the {early:.0f} MiB at step 10,000"


@probe
def memory_over_shapes(mode: str) -> list[float]:
    import lazytensor as lt

    lt.configure(mode=mode, cache_dir=None)
    found = []
    for size in range(1, 5001):
        lt.ones(size)[1:].softmax(0).sum().item()
        if size % 2500 == 0:
            found.append(resident_mib())
    return found


@case
def many_shapes() -> str:
    early, late = memory_over_shapes("auto")
    return f"memory after 5,000 shapes is {late / early:.3f} of the {early:.0f} MiB after 2,500"


@probe
def rounded_over_contracted(name: str) -> list[float]:
    from jax.extend.core import jaxpr_as_fun

    import lazytensor as lt
    from lazytensor.lowering import rounding
    from lazytensor.runtime.backend import executables

    lt.configure(cache_dir=None)
    step, variants, compiling = contenders.plain(name, "cpu"), [], []
    # The first step also makes the optimizer's state.
    step()
    for evaluate in rounding.evaluate, lambda closed, *arrays: jaxpr_as_fun(closed)(*arrays):
        rounding.evaluate = evaluate
        executables.cached.clear()
        lt.metrics.reset()
        step()
        variants.append(dict(executables.cached))
        compiling.append(lt.metrics.times()["compiling"])

    def timed(variant: int) -> float:
        executables.cached.update(variants[variant])
        start = perf_counter()
        step()
        return perf_counter() - start

    times = np.array(
        [[timed(i) for i in (0, 1, 1, 0)] for _ in range({"mlp": 1000, "lstm": 100}.get(name, 25))]
    )
    ratios = (times[:, 0] + times[:, 3]) / (times[:, 1] + times[:, 2])
    return [np.median(ratios[3:]), compiling[0] / compiling[1]]


@case
def rounding() -> str:
    rows = (
        "\n  {} {:.3f}, and {:.2f} to compile".format(name, *rounded_over_contracted(name))
        for name in contenders.workloads.NAMES
    )
    return f"a step that rounds each result over one that XLA may contract:{''.join(rows)}"


@probe
def steady(name: str, heap: str) -> list[float]:
    """A step's seconds and page faults, and the MiB that a freed array of 1 GiB leaves behind."""
    import lazytensor as lt

    lt.configure(tune_allocator=heap == "ours")
    if heap == "keeping all":
        # M_MMAP_MAX, M_TRIM_THRESHOLD and M_ARENA_MAX.
        for option in (-4, 0), (-1, 2**31 - 1), (-8, 1):
            ctypes.CDLL(None).mallopt(*option)
    step, marks = contenders.plain(name, "cpu"), []
    for _ in range({"mlp": 1000, "lstm": 100}.get(name, 30)):
        step()
        marks.append([perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_minflt])
    before = resident_mib()
    np.ones(2**27)
    return [*np.median(np.diff(marks[5:], axis=0), axis=0), resident_mib() - before]


@case
def allocator() -> str:
    rows, heaps = [], ("ours", "keeping all", "untuned")
    for name in contenders.workloads.NAMES:
        with tempfile.TemporaryDirectory() as cache:
            # This one compiles, so that the others start alike.
            steady(name, "untuned", cache=cache)
            turns = [[steady(name, heap, cache=cache) for heap in heaps] for _ in range(3)]
        found = np.median(turns, axis=0)
        rows += [
            f"\n  {name}, {heap}: {seconds / found[-1, 0]:.2f}, {faults:.0f}, {kept:.0f}"
            for heap, (seconds, faults, kept) in zip(heaps, found)
        ]
    return f"a step's time over untuned, its page faults, MiB kept of a freed GiB:{''.join(rows)}"


@probe
def attend(device: str, length: int, rounds: int) -> dict[str, float]:
    import torch

    if device != "cpu":
        import lazytensor.torch  # noqa: F401
    # Starting the backend is no part of it.
    torch.ones(1, device=device).sum().item()
    before, times = resident_mib(), []
    inputs = [torch.randn(1, 8, length, 64).to(device).requires_grad_() for _ in range(3)]
    for _ in range(rounds):
        start = perf_counter()
        output = torch.nn.functional.scaled_dot_product_attention(*inputs, is_causal=True)
        sum(x.abs().mean() for x in torch.autograd.grad(output.square().sum(), inputs)).item()
        times.append(perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"seconds": np.median(times[2:] or times[1:]), "mib": peak - before}


@case
def attention() -> str:
    rows = []
    for length, rounds in (4096, 12), (40960, 2):
        ours, eager = (attend(device, length, rounds) for device in ("lazytensor", "cpu"))
        rows.append(
            f"\n  at {length:,}: {ours['seconds'] / eager['seconds']:.2f} of eager's time, and "
            f"{ours['mib']:.0f} MiB against {eager['mib']:.0f}"
        )
    return f"causal, forward and backward:{''.join(rows)}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cliffs", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--probe", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.probe:
        print(json.dumps(PROBES[options.probe[0]](*options.probe[1:])))
        return
    for name in options.cases:
        print(f"{name}: {CASES[name]()}", flush=True)


if __name__ == "__main__":
    main()

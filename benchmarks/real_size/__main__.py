"""Memory against eager's, and how compile time grows. Each run is a new process with no cache."""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.cliffs import resident_mib

DEVICE = "lazytensor"
MEMORY = {"metric": 600, "predictions": 600, "unread": 80, "accumulation": 32, "checkpointing": 3}
GROWTH = {"recurrent": (20, 500), "encoder": (4, 24), "llama": (4, 24), "sampler": (5, 50)}


def _alternate() -> None:
    """From the second step on, run every other one whole."""
    from lazytensor.lowering.executable import Executable
    from lazytensor.runtime.backend import executables
    from lazytensor.runtime.diagnostics import events

    forms: list[Any] = []

    def swap(event: Any) -> None:
        if event.barrier.ends_step and events.Latest.recording.program in executables.cached:
            program = events.Latest.recording.program
            if len(program.instructions) > 1000:
                forms[:] = forms[::-1] or [
                    Executable.compile(program),
                    executables.cached[program],
                ]
                executables.cached[program] = forms[0]

    events.listeners.append(swap)


def _probe(name: str, device: str, *sizes: int) -> dict[str, Any]:
    import torch

    from benchmarks.real_size import programs

    if device == DEVICE:
        import lazytensor.torch  # noqa: F401
    if name == "llama":
        from transformers import LlamaForCausalLM  # noqa: F401
    # Starting the backend, and PyTorch's lazy imports, are no part of a program.
    weight = torch.ones(2, device=device, requires_grad=True)
    weight.sum().backward()
    torch.optim.AdamW([weight]).step()
    weight.tolist()
    if os.environ.get("ALTERNATE"):
        _alternate()
    torch.manual_seed(0)
    before, clock = resident_mib(), time.process_time()
    result, rounds = getattr(programs, name)(device, *sizes)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    found = {"result": result, "rounds": rounds, "cpu": time.process_time() - clock}
    return found | {"peak": peak, "growth": peak - before}


def run(name: str, device: str, *sizes: int, **variables: str) -> dict[str, Any]:
    command = "-W", "ignore", "-m", __package__, "--probe", json.dumps([name, device, *sizes])
    output = subprocess.check_output(
        [sys.executable, *command],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"LAZYTENSOR_CACHE_DIR": ""} | variables,
    )
    return json.loads(output.splitlines()[-1])


def _verdict(ours: dict[str, Any], eager: dict[str, Any]) -> str:
    return f"results differ by {abs(ours['result'] / eager['result'] - 1):.0e}"


# So that eager's figure is what is live, and not what glibc has kept.
_eager_memory = partial(run, MALLOC_MMAP_THRESHOLD_=str(1 << 20))


def memory() -> Iterator[str]:
    for name, size in MEMORY.items():
        eager, ours = _eager_memory(name, "cpu", size), run(name, DEVICE, size)
        longer = run(name, DEVICE, 10 * size)
        yield (
            f"{name}: {ours['growth']:.0f} MiB, and {longer['growth']:.0f} at ten times the "
            f"iterations, against {eager['growth']:.0f}; {_verdict(ours, eager)}"
        )


def growth() -> Iterator[str]:
    for name, sizes in GROWTH.items():
        small, large = (run(name, DEVICE, x, LAZYTENSOR_MODE="compile")["cpu"] for x in sizes)
        yield f"{name} at {sizes}: {large / small:.2f} times the {small:.1f} CPU seconds"


def mesh() -> Iterator[str]:
    variables = {"JAX_NUM_CPU_DEVICES": "4", "LAZYTENSOR_MODE": "compile"}
    small, large = (run("llama", DEVICE, layers, 3, 4, **variables) for layers in (4, 24))
    yield (
        f"llama at (4, 24), fully sharded: {large['cpu'] / small['cpu']:.2f} times the "
        f"{small['cpu']:.1f} CPU seconds; {_verdict(large, run('llama', 'cpu', 24))}"
    )


def steady() -> Iterator[str]:
    for name, *sizes in ("recurrent", 500, 40), ("ddim", 120):
        eager, ours = run(name, "cpu", *sizes), run(name, DEVICE, *sizes)
        usual = statistics.median(eager["rounds"][1:])
        second, later = ours["rounds"][1] / usual, statistics.median(ours["rounds"][-8:]) / usual
        yield (
            f"{name}: the second round takes {second:.2f} of eager's {usual:.3f} s, and the last "
            f"{later:.2f}; the first {ours['rounds'][0]:.1f} s; {_verdict(ours, eager)}"
        )


def pieces() -> Iterator[str]:
    for name in "encoder", "llama":
        rounds = run(name, DEVICE, 24, 104, ALTERNATE="1")["rounds"][4:]
        ratio = statistics.median(a / b for a, b in zip(rounds[::2], rounds[1::2]))
        yield f"{name}: a step in pieces takes {ratio:.3f} of one that is whole"


def fine_tuning() -> Iterator[str]:
    eager, ours = _eager_memory("fine_tuning", "cpu", 3), run("fine_tuning", DEVICE, 3)
    yield (
        f"{ours['peak'] / eager['peak']:.2f} of eager's {eager['peak']:.0f} MiB; three steps take "
        f"{sum(ours['rounds']):.0f} s against {sum(eager['rounds']):.0f}, and the third "
        f"{ours['rounds'][2] / eager['rounds'][2]:.2f} of eager's; {_verdict(ours, eager)}"
    )


def experts() -> Iterator[str]:
    eager, ours = run("mixtral", "cpu", 8), run("mixtral", DEVICE, 8)
    usual, own = (statistics.median(each["rounds"][2:]) for each in (eager, ours))
    peak = _eager_memory("mixtral", "cpu", 3)["peak"]
    yield (
        f"a step takes {own / usual:.2f} of eager's {usual:.2f} s, and {ours['peak'] / peak:.2f} "
        f"of its {peak:.0f} MiB; the first {ours['rounds'][0]:.1f} s; {_verdict(ours, eager)}"
    )


def flex() -> Iterator[str]:
    for length in 8192, 32768:
        eager, ours = run("flex", "cpu", length), run("flex", DEVICE, length)
        yield (
            f"length {length}: {ours['peak']:.0f} MiB, of which {ours['growth']:.0f} are new; "
            f"both passes take {ours['rounds'][-1] / eager['rounds'][-1]:.2f} of the "
            f"{eager['rounds'][-1]:.1f} s of the formula in bands; {_verdict(ours, eager)}"
        )


def main() -> None:
    cases: dict[str, Callable[[], Iterator[str]]]
    measures = memory, growth, mesh, steady, pieces, fine_tuning, experts, flex
    cases = {each.__name__: each for each in measures}
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    parser.add_argument("--probe", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.probe:
        print(json.dumps(_probe(*options.probe)))
        return
    for name in options.cases:
        for line in cases[name]():
            print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()

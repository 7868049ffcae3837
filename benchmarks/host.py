"""The host's part of a step: how long it takes, and whether the device works meanwhile."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import jax
import numpy as np
import torch
import transformers

import lazytensor.torch
from benchmarks import workloads
from lazytensor.ir.program import Program
from lazytensor.lowering import platforms
from lazytensor.lowering.executable import Executable
from lazytensor.runtime.backend import executables
from lazytensor.torch.native import loading

DEVICE = "lazytensor"


def median_time(step: Callable[[], Any], count: int = 12, warm_up: int = 4) -> float:
    times = []
    for _ in range(count):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warm_up:])


class _Idle:
    """Stands in for an executable. It costs what a launch of as many buffers costs, and no more."""

    need = fresh = 0

    def __init__(self, program: Program) -> None:
        self.program, self.first_device = program, platforms.present()[program.device]
        self._tiny = platforms.put(np.zeros((), np.float32), program.device)
        count = len(program.outputs)
        self._call = jax.jit(
            lambda *inputs: [self._tiny + i for i in range(count)], keep_unused=True
        )

    def launch(self, inputs: Any, numbers: Any, into: list[Any]) -> None:
        into.append(self._call(*[self._tiny] * len(inputs)))


@contextmanager
def without_execution() -> Iterator[None]:
    with mock.patch.object(Executable, "compile", _Idle):
        yield
    executables.cached.clear()


def _gpt2_step(device: str, batch: int, length: int, **sizes: int) -> Callable[[], float]:
    config = transformers.GPT2Config(use_cache=False, **sizes)
    with torch.device(device):
        model = transformers.GPT2LMHeadModel(config).train()
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True)

    def step() -> float:
        ids = torch.randint(config.vocab_size, (batch, length)).to(device)
        optimizer.zero_grad()
        with torch.autocast(device, torch.bfloat16):
            loss = model(ids, labels=ids).loss
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def gpt2() -> Iterator[str]:
    """GPT-2 small with its dropout, under bfloat16 autocast, with a new batch in each step."""
    eager = _gpt2_step("cpu", 1, 2, n_embd=12, vocab_size=16, bos_token_id=0, eos_token_id=0)
    with without_execution():
        ours = _gpt2_step(DEVICE, 8, 1024)
        turns = [(median_time(ours), median_time(eager)) for _ in range(7)]
    here, there = (1e3 * statistics.median(each) for each in zip(*turns))
    yield f"the host takes {here:.1f} ms, {here / there:.2f} of eager's {there:.1f} on tiny tensors"


def overlap() -> Iterator[str]:
    """Sleeps stand for the host's work on a machine with cores to spare."""
    model, x, y = (part.to(DEVICE) for part in workloads.build("gpt", torch))
    optimizer = torch.optim.AdamW(model.parameters())

    def step(pause: float) -> None:
        time.sleep(pause)
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(x), y)
        time.sleep(pause)
        loss.backward()
        optimizer.step()
        loss.item()

    alone = median_time(lambda: step(0))
    ratio = statistics.median(
        median_time(lambda: step(alone / 3)) / median_time(lambda: step(0)) for _ in range(5)
    )
    yield f"a step of {1e3 * alone:.0f} ms takes {ratio:.2f} times as long with the sleeps"


def main() -> None:
    cases = {each.__name__: each for each in (gpt2, overlap)}
    parser = argparse.ArgumentParser("python -m benchmarks.host", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    options = parser.parse_args()
    lazytensor.configure(cache_dir=None)
    loading.wait()
    print(f"recorder: {loading.describe()}")
    for name in options.cases:
        for line in cases[name]():
            print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()

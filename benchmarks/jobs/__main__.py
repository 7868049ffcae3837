"""Runs each job in new processes: in eager, with an empty cache on disk, and again with that cache.

Loading the libraries and the model is not timed. The jobs need sentence-transformers, torchdiffeq
and torchmetrics.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmarks.jobs.programs import JOBS


class Lap(NamedTuple):
    phase: str
    seconds: float
    results: list[float]
    compiled: int
    interpreted: int


def run_here(name: str, device: str, scale: int) -> list[Lap]:
    counts: Any = dict
    if device != "cpu":
        import lazytensor.torch

        counts = lazytensor.metrics.counters
    torch.manual_seed(0)
    random.seed(0)
    laps, before, start = [], counts(), perf_counter()
    for phase, results in JOBS[name](device, scale):
        seconds, now = perf_counter() - start, counts()
        graphs = (now.get(x, 0) - before.get(x, 0) for x in ("executions", "interpreted"))
        laps.append(Lap(phase, seconds, np.ravel(np.array(results, float)).tolist(), *graphs))
        before, start = now, perf_counter()
    return laps[1:]


def run_apart(name: str, device: str, scale: int, cache: str) -> list[Lap]:
    call = json.dumps([name, device, scale])
    output = subprocess.check_output(
        [sys.executable, "-W", "ignore", "-m", "benchmarks.jobs", "--here", call],
        env=os.environ | {"LAZYTENSOR_CACHE_DIR": cache},
    )
    return [Lap(*each) for each in json.loads(output.splitlines()[-1])]


def seconds(laps: list[Lap]) -> float:
    return sum(lap.seconds for lap in laps)


def agree(ours: Lap, theirs: Lap) -> bool:
    is_alike = len(ours.results) == len(theirs.results)
    return is_alike and np.allclose(ours.results, theirs.results, rtol=3e-2, atol=2e-3)


def compare(name: str, scale: int) -> None:
    with tempfile.TemporaryDirectory() as cache:
        devices = "cpu", "lazytensor", "lazytensor"
        eager, empty, full = (run_apart(name, device, scale, cache) for device in devices)
    is_same = [lap.results for lap in empty] == [lap.results for lap in full]
    print(
        f"{name}: eager takes {seconds(eager):.1f} s; from an empty cache "
        f"{seconds(empty) / seconds(eager):.2f} of that, from a full one "
        f"{seconds(full) / seconds(eager):.2f}. {sum(map(agree, empty, eager))} of {len(eager)} "
        f"laps have eager's results; the two caches give {'the same' if is_same else 'other'} bits"
    )
    for phase in dict.fromkeys(lap.phase for lap in eager):
        ours, theirs = ([x for x in laps if x.phase == phase] for laps in (empty, eager))
        tenth = slice(-max(len(ours) // 10, 1), None)
        compiled = sum(lap.compiled for lap in ours[tenth])
        graphs = compiled + sum(lap.interpreted for lap in ours[tenth])
        stall = max((a.seconds - b.seconds for a, b in zip(ours[1:], theirs[1:])), default=0)
        print(
            f"  {phase}: the first lap takes {ours[0].seconds:.2f} s against "
            f"{theirs[0].seconds:.2f}, and no other over {stall:.2f} s more than eager's. The last "
            f"tenth takes {seconds(ours[tenth]) / seconds(theirs[tenth]):.2f} of eager's time, "
            f"with {compiled} of {graphs} graphs in XLA",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.jobs", description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--scale", type=int, default=1, help="run this many times the laps")
    parser.add_argument("--here", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        print(json.dumps(run_here(*options.here)))
    for name in () if options.here else options.jobs:
        compare(name, options.scale)


if __name__ == "__main__":
    main()

"""One part of the benchmark, in a process of its own. It replies in lines of JSON.

After warming up it waits for a line on its input, which says that it has the machine to itself.
"""

import json
import os
import resource
import statistics
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any

from benchmarks.accelerator import kernels, sizes
from benchmarks.contenders import TORCH_DEVICES

WARM_UP_STEPS = 5
_COMPILE_MODES = {"eager": None, "torch.compile": "default", "reduce-overhead": "reduce-overhead"}


def make_step(contender: str, name: str, size: Any, device: str) -> Callable[[], Any]:
    if contender == "jax":
        from benchmarks.accelerator import by_hand

        return by_hand.make_step(name, size)
    from benchmarks.accelerator import stock

    if contender != "lazytensor":
        return stock.make_step(name, size, TORCH_DEVICES[device], _COMPILE_MODES[contender])
    import lazytensor.torch

    lazytensor.device(device).__enter__()
    return stock.make_step(name, size, "lazytensor")


def _memory(contender: str, device: str) -> tuple[int, int]:
    """The most bytes that were in use, and that the allocator held."""
    if device == "cpu":
        return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,) * 2
    if contender in _COMPILE_MODES:
        import torch

        return torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()
    import jax

    found = jax.devices()[0].memory_stats()
    return found["peak_bytes_in_use"], found.get("peak_pool_bytes", 0)


def warm_up(step: Callable[[], Any]) -> dict[str, Any]:
    losses, ends, start = [], [], perf_counter()
    for _ in range(WARM_UP_STEPS):
        losses.append(step().item())
        ends.append(perf_counter() - start)
    return {"losses": losses, "first": ends[0], "warm": ends[-1]}


def time_steps(step: Callable[[], Any], count: int) -> dict[str, float]:
    step().item()
    issued, finished = [], []
    for _ in range(count):
        start = perf_counter()
        loss = step()
        issued.append(perf_counter() - start)
        loss.item()
        finished.append(perf_counter() - start)
    start = perf_counter()
    for _ in range(count):
        loss = step()
    loss.item()
    unread = (perf_counter() - start) / count
    return {
        "step": statistics.median(finished),
        "host": statistics.median(issued),
        "unread": unread,
    }


def main(part: str, contender: str, device: str, scale: str) -> None:
    # Libraries print too, so the replies get the real standard output to themselves.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    tiny = scale == "tiny"
    if part not in sizes.FULL:
        import lazytensor
        from benchmarks.accelerator import checks

        with lazytensor.device(device):
            print(json.dumps({"verdicts": checks.run(part, tiny)}), file=replies)
        return
    step = make_step(contender, part, (sizes.TINY if tiny else sizes.FULL)[part], device)
    print(json.dumps(warm_up(step)), file=replies)
    sys.stdin.readline()
    times = time_steps(step, 2 if tiny else 15)
    used, held = _memory(contender, device)
    print(json.dumps(times | {"used": used, "held": held}), file=replies)
    found = kernels.busiest(step, contender not in _COMPILE_MODES) if device == "gpu" else []
    print(json.dumps({"kernels": found, "busy": sum(each[2] for each in found)}), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])

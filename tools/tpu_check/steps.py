"""Whether the training step of each workload is one graph that the TPU compiler takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

import lazytensor as lt
from benchmarks import contenders, workloads
from lazytensor.cli.check import Collector
from lazytensor.debug import tpu_check
from lazytensor.lowering.tpu_compiler import TpuCompiler
from lazytensor.runtime import policy

CHIPS = 4
_SHARDED = {"gpt-data-parallel": "data_parallel", "gpt-fully-sharded": "fully_shard"}
NAMES = (*workloads.NAMES, "distilgpt2", *_SHARDED)


def uncompiled() -> AbstractContextManager[Any]:
    """Only the graphs are wanted, so compiling them for the CPU as well would be a waste."""
    return mock.patch.object(policy, "will_pay", lambda *_: False)


def _step(name: str) -> Callable[[], Any]:
    if name == "distilgpt2":
        return contenders.torch_device(name, "tpu")
    if name not in _SHARDED:
        return contenders.plain(name, "tpu")
    step: Any = contenders.training(lt, "gpt")
    getattr(lt.distributed, _SHARDED[name])(step.model, lt.Mesh({"data": CHIPS}))
    return lambda: step().item()


def check(compilers: Sequence[TpuCompiler], name: str) -> bool:
    with uncompiled():
        step = _step(name)
        # The first step also makes the weights and the optimizer's state.
        step()
        with Collector() as collector:
            step()
    passed = len(collector.graphs) == 1 and not collector.fallbacks
    if not passed:
        print(f"{name}: {len(collector.graphs)} GRAPHS; fallbacks: {list(collector.fallbacks)}")
    for program, (recording, _) in collector.graphs.items():
        for compiler in compilers:
            report = tpu_check.check(compiler, recording)
            print(f"{name} ({len(program.instructions):,} ops) {report}", flush=True)
            passed &= report.fits
    return passed

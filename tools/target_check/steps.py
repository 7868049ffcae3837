"""Whether the training step of each workload is one graph that a target's compiler takes.

On a GPU it is also set beside the step that is written by hand in JAX.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import jax

import lazytensor as lt
from benchmarks import contenders, jax_baseline, workloads
from lazytensor.cli.check import Collector
from lazytensor.targets import check as target_check
from lazytensor.targets.compiler import Compiled, TargetCompiler
from lazytensor.text import in_units
from tools.tiers import uncompiled

CHIPS = 4
_KERNEL = re.compile(r" (?:fusion|custom-call|copy|sort)\(")
_SHARDED = {"gpt-data-parallel": "data_parallel", "gpt-fully-sharded": "fully_shard"}
NAMES = (*workloads.NAMES, "distilgpt2", *_SHARDED)


def _step(name: str, platform: str) -> Callable[[], Any]:
    if name == "distilgpt2":
        return contenders.torch_device(name, platform)
    if name not in _SHARDED:
        return contenders.plain(name, platform)
    step: Any = contenders.training(lt, "gpt")
    getattr(lt.distributed, _SHARDED[name])(step.model, lt.Mesh({"data": CHIPS}))
    return lambda: step().item()


def check(compilers: Sequence[TargetCompiler], name: str) -> bool:
    platform = compilers[0].platform
    with uncompiled():
        step = _step(name, platform)
        # The first step also makes the weights and the optimizer's state.
        step()
        with Collector(platform) as collector:
            step()
    passed = len(collector.graphs) == 1 and not collector.fallbacks
    if not passed:
        print(f"{name}: {len(collector.graphs)} GRAPHS; fallbacks: {list(collector.fallbacks)}")
    for program, (recording, _) in collector.graphs.items():
        for compiler in compilers:
            report = target_check.check(compiler, recording)
            print(f"{name} ({len(program.instructions):,} ops) {report}", flush=True)
            passed &= report.fits
            if report.memory and platform == "gpu" and name in workloads.NAMES:
                print(f"  ours: {_summary(Compiled(report.memory, report.hlo))}")
                print(f"  JAX:  {_summary(compiler.compile_text(_by_hand(name)))}", flush=True)
    return passed


def _by_hand(name: str) -> str:
    update, *arguments = jax_baseline.make_update(name)
    with jax.default_matmul_precision("highest"):
        return update.trace(*arguments).lower(lowering_platforms=("cuda",)).as_text()


def _summary(compiled: Compiled) -> str:
    kernels = len(_KERNEL.findall(compiled.hlo.partition("\nENTRY")[2]))
    memory = in_units(compiled.memory.scratch)
    return f"{kernels} kernels, {memory} of scratch, {compiled.hlo.count('f64[')} times float64"

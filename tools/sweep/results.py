"""What the sweep finds, and keeping it in a file between runs."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

# It stands for all the dtypes that an entry takes on CUDA and not on the CPU.
CUDA_ONLY = "cuda-only"
DTYPES = ("float32", "int64", "bfloat16", "complex64", CUDA_ONLY)
# The suite's `error_inputs` choose their own dtypes, so they are a column beside the others.
ERRORS = "errors"
COLUMNS = (*DTYPES, ERRORS)

# Best first. An entry gets the worst verdict of its samples.
VERDICTS = ("lowered", "fallback", "raises", "wrong", "crashes")
# There is nothing to compare with: no sample runs on PyTorch's CPU.
SKIPPED = "skipped"
# The detail of a lowered entry that waits for a value, as `item` does.
READS = "reads"
# How a result was found, most telling first. "quick" compiles without LLVM's optimiser.
METHODS = ("compile", "quick", "eager", "auto")
# The defaults of --samples and --seed.
SAMPLES, SEED = 6, 0


class Job(NamedTuple):
    entry: str
    column: str


class Result(NamedTuple):
    verdict: str
    detail: str = ""
    method: str = "compile"
    samples: int = SAMPLES
    seed: int = SEED

    def stands_for(self, method: str, samples: int, seed: int) -> bool:
        """Whether it tells at least as much as a run with these options would."""
        is_as_telling = METHODS.index(self.method) <= METHODS.index(method)
        return is_as_telling and (self.samples, self.seed) == (samples, seed)


def worst(results: list[Result]) -> Result:
    return max(results, key=lambda result: VERDICTS.index(result.verdict), default=Result(SKIPPED))


def load(path: Path) -> dict[Job, Result]:
    rows = json.loads(path.read_text()) if path.exists() else []
    return {Job(*row[:2]): Result(*row[2:]) for row in rows}


def save(results: dict[Job, Result], path: Path) -> None:
    path.write_text(json.dumps([[*job, *result] for job, result in results.items()]))

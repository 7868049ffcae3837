"""The verdict on one entry in one dtype. This runs in a worker process."""

from __future__ import annotations

import traceback
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import torch
from torch.testing._internal.opinfo.core import OpInfo

import lazytensor as lt
import lazytensor.torch
from tools import tiers
from tools.sweep import compare, distributions, suite, unspecified
from tools.sweep.calls import DEVICE, TO_DOUBLE, Outcome, call, call_in_a_wider_dtype
from tools.sweep.compare import Mismatch
from tools.sweep.results import ERRORS, READS, SKIPPED, Job, Result, worst
from tools.sweep.suite import Sample

# The entries that have read a value on the host themselves, in the job that is running.
_reading: set[str] = set()


@dataclass(frozen=True)
class Options:
    samples: int
    seed: int
    mode: str
    tracebacks: bool


@dataclass
class _Trial:
    """A sample that runs on the CPU, with what it gives there: several draws if it is random."""

    sample: Sample
    backward: bool
    wanted: list[Outcome]


def judge(job: Job, options: Options) -> Result:
    entry = suite.entries[job.entry]
    with lt.configure(mode=options.mode, fallback="allow", cache_dir=None), tiers.uncompiled():
        if job.column == ERRORS:
            return _judge_errors(entry, options)
        found = [_judge_samples(entry, x, options) for x in suite.dtypes_in(entry, job.column)]
        return worst([each for each in found if each.verdict != SKIPPED])


def _judge_samples(entry: OpInfo, dtype: torch.dtype, options: Options) -> Result:
    samples = suite.samples(entry, dtype, options.samples, options.seed)
    trials = [trial for sample in samples if (trial := _on_cpu(entry, sample, dtype))]
    if not trials:
        return Result(SKIPPED)
    lt.metrics.reset()
    _reading.clear()
    fixed = [trial for trial in trials if len(trial.wanted) == 1]
    random = [trial for trial in trials if len(trial.wanted) > 1]
    faults = [
        fault for batch in (fixed, random) if batch for fault in _try(entry, dtype, batch, options)
    ]
    if faults:
        return worst(faults)
    counters = lt.metrics.counters()
    fallen = [name.removeprefix("fallback.") for name in counters if name.startswith("fallback.")]
    if options.mode == "compile" and counters["interpreted"]:
        fallen.append("an interpreted graph")
    if fallen:
        return Result("fallback", ", ".join(sorted(fallen)))
    return Result("lowered", READS if entry.full_name in _reading else "")


def _on_cpu(entry: OpInfo, sample: Sample, dtype: torch.dtype) -> _Trial | None:
    def run(backward: bool) -> Outcome:
        if dtype in entry.supported_dtypes("cpu"):
            return call(entry, sample, "cpu", backward)
        return call_in_a_wider_dtype(entry, sample, backward, dtype)

    for backward in (True, False):
        before = torch.get_rng_state()
        try:
            wanted = [run(backward)]
        except Exception:
            continue
        if not torch.equal(before, torch.get_rng_state()):
            wanted += [run(backward) for _ in range(distributions.DRAWS - 1)]
        return _Trial(sample, backward, wanted)
    return None


def _try(entry: OpInfo, dtype: torch.dtype, batch: list[_Trial], options: Options) -> list[Result]:
    """The faults of a batch. It runs as one graph; if that raises, each sample runs alone."""
    try:
        draws = [_on_device(entry, batch) for _ in batch[0].wanted]
    except Exception as error:
        fault = _fault(batch[0].sample, error, options)
    else:
        faults = []
        for trial, got in zip(batch, zip(*draws)):
            try:
                _check(entry, dtype, trial, list(got))
            except Mismatch as mismatch:
                faults.append(_fault(trial.sample, mismatch, options))
        return faults
    _drain()
    if len(batch) == 1:
        return [fault]
    alone = [each for trial in batch for each in _try(entry, dtype, [trial], options)]
    return alone or [fault._replace(detail=f"only in one graph with the others: {fault.detail}")]


def _on_device(entry: OpInfo, batch: list[_Trial]) -> list[Outcome]:
    before = lt.metrics.counters()["host_reads"]
    outcomes = [call(entry, trial.sample, DEVICE, trial.backward) for trial in batch]
    if lt.metrics.counters()["host_reads"] > before:
        _reading.add(entry.full_name)
    return [outcome.map(_read) for outcome in outcomes]


def _read(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.device.type != DEVICE:
        raise Mismatch(f"a result is on {tensor.device}")
    return tensor.cpu()


def _check(entry: OpInfo, dtype: torch.dtype, trial: _Trial, got: list[Outcome]) -> None:
    sample, first = trial.sample, trial.wanted[0]
    compare.check_types(got[0], first)
    tolerances = compare.tolerance(dtype, first)
    if entry.name in unspecified.SELECTIONS and not all(
        map(torch.equal, got[0].results[1:], first.results[1:])
    ):
        got[0].gradients = first.gradients = []
    theirs = [compare.specified(entry.name, sample, each) for each in trial.wanted]
    try:
        ours = [compare.specified(entry.name, sample, each) for each in got]
    except RuntimeError as error:
        raise Mismatch(f"the results are malformed: {error}") from None

    @cache
    def exact() -> dict[str, torch.Tensor]:
        torch.set_default_dtype(torch.float64)
        try:
            outcome = call(entry, sample, "cpu", trial.backward, TO_DOUBLE)
            return compare.specified(entry.name, sample, outcome)
        except Exception:
            return {}
        finally:
            torch.set_default_dtype(torch.float32)

    if len(got) > 1:
        distributions.check_draws(ours, theirs, tolerances)
    else:
        compare.check_values(ours[0], theirs[0], exact, tolerances)


def _judge_errors(entry: OpInfo, options: Options) -> Result:
    faults, compared = [], 0
    for sample in suite.error_samples(entry):
        if (want := _error_of(entry, sample, "cpu")) is None:
            continue
        compared += 1
        got = _error_of(entry, sample, DEVICE)
        _drain()
        if type(got) is not type(want):
            found = _describe(got, options.tracebacks) if got else "no error"
            faults.append(f"{sample}: {found}; the CPU gives {_describe(want)}")
    if not faults:
        return Result("lowered" if compared else SKIPPED)
    shown = "\n    ".join(faults) if options.tracebacks else faults[0]
    return Result("wrong", f"{len(faults)} of {compared}: {shown}")


def _error_of(entry: OpInfo, sample: Sample, device: str) -> Exception | None:
    try:
        call(entry, sample, device, backward=False).map(torch.Tensor.cpu)
        lt.sync(wait=True)
    except Exception as error:
        return error
    return None


def _drain() -> None:
    """Finish what a failed sample left pending, so that the next one does not get its error."""
    for _ in range(2):
        with suppress(Exception):
            lt.sync(wait=True)


def _fault(sample: Sample, error: Exception, options: Options) -> Result:
    if isinstance(error, Mismatch):
        return Result("wrong", f"{sample}: {error}")
    return Result("raises", f"{sample}: {_describe(error, options.tracebacks)}")


def _describe(error: Exception, with_traceback: bool = False) -> str:
    if with_traceback:
        return "".join(traceback.format_exception(error, limit=-8))
    first_line = str(error).partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:200]}"

"""Run PyTorch's operator suite on the "lazytensor" device against PyTorch's CPU.

It prints each entry that is wrong, crashes, or falls back or raises without being listed in
tools/sweep/exceptions.py, and then exits with status 1. Once every entry has a result in every
column from the same --samples and --seed, it writes docs/ops.md.
"""

from __future__ import annotations

import argparse
import gc
import os
import random
import sys
import warnings
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from tools import quick, workers
from tools.sweep import exceptions, results
from tools.sweep.results import COLUMNS, SAMPLES, SEED, Job, Result

_PAGE = Path(__file__).parents[2] / "docs" / "ops.md"
_MODES = "'eager' tests NumPy, and 'auto' an uncompiled graph on PyTorch's kernels"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.sweep", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", help="entry names or globs: add div 'fft.*' '*pool*' (default: all)")
    add("--dtypes", nargs="+", choices=COLUMNS, default=COLUMNS, help="'errors' is error_inputs")
    add("--samples", type=int, default=SAMPLES, help="the most samples for an entry and dtype")
    add("--seed", type=int, default=SEED, help="chooses the samples, their values and the slice")
    add("--slice", type=int, metavar="N", help="run only N pairs of entry and dtype")
    add("--jobs", type=int, default=1, help="worker processes")
    add("--timeout", type=float, default=300, help="seconds for an entry and dtype")
    add("--mode", choices=("compile", "eager", "auto"), default="compile", help=_MODES)
    add("--quick", action="store_true", help="compile 5 times faster, without LLVM's optimiser")
    add("--keep", type=Path, metavar="FILE", help="add the results to those in this JSON file")
    add("--retry", action="store_true", help="skip what the --keep file has as expected")
    add("-v", "--verbose", action="store_true", help="show tracebacks and every failed error input")
    return parser


def main() -> int:
    parser = _parser()
    arguments = parser.parse_args()
    if any(n is not None and n < 1 for n in (arguments.samples, arguments.jobs, arguments.slice)):
        parser.error("--samples, --jobs and --slice must be at least 1")
    warnings.simplefilter("ignore")
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    if arguments.quick:
        os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {quick.FLAGS}"
    # These take seconds to import, which --help should not wait for.
    import torch

    from tools.sweep import judge, report, suite

    torch.set_num_threads(1)
    # The suite is millions of objects, which each worker's collector would walk and so copy.
    gc.freeze()
    names: set[str] = set()
    for pattern in arguments.patterns or ["*"]:
        matched = {
            name
            for name, entry in suite.entries.items()
            if fnmatchcase(name, pattern) or entry.name == pattern
        }
        if not matched:
            print(f"no entry matches {pattern!r}", file=sys.stderr)
        names |= matched
    everything = [
        Job(name, column)
        for column in COLUMNS
        for name in sorted(suite.entries)
        if suite.supports(suite.entries[name], column)
    ]
    chosen = [job for job in everything if job.entry in names and job.column in arguments.dtypes]
    if not chosen:
        parser.error("there is nothing to run")
    if arguments.slice:
        chosen = random.Random(arguments.seed).sample(chosen, min(arguments.slice, len(chosen)))

    found = results.load(arguments.keep) if arguments.keep else {}
    method = "quick" if arguments.quick and arguments.mode == "compile" else arguments.mode
    sampling = {"samples": arguments.samples, "seed": arguments.seed}
    settled = {
        job
        for job, result in found.items()
        if arguments.retry
        and exceptions.is_expected(job, result)
        and result.stands_for(method, **sampling)
    }
    options = judge.Options(arguments.samples, arguments.seed, arguments.mode, arguments.verbose)
    jobs = [job for job in chosen if job not in settled]
    work = partial(judge.judge, options=options)
    for job, result in workers.run(work, jobs, arguments.jobs, arguments.timeout, turns=150):
        result = Result("crashes", result.how) if type(result) is workers.Crash else result
        found[job] = result._replace(method=method, **sampling)
        if not exceptions.is_expected(job, result):
            print(f"{result.verdict} {job.entry} {job.column}: {result.detail}", flush=True)
        if arguments.keep:
            results.save(found, arguments.keep)

    print(report.summary({job: found[job] for job in chosen}))
    # The page names one --samples and --seed, and says which results are only "quick".
    if all(job in found and found[job].stands_for("quick", **sampling) for job in everything):
        _PAGE.write_text(report.page({job: found[job] for job in everything}, options))
        print(f"wrote {_PAGE}")
    return 0 if all(exceptions.is_expected(job, found[job]) for job in chosen) else 1


if __name__ == "__main__":
    sys.exit(main())

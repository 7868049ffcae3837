"""Train each architecture of transformers, and some of timm and diffusers, against the CPU.

It prints each one that is not right or not wholly in XLA, and exits with status 1 if one is not
right. Once every architecture has a result, it writes docs/coverage/architectures.md.
"""

from __future__ import annotations

import argparse
import os
import sys
import warnings
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from tools import quick, workers
from tools.zoo import findings
from tools.zoo.findings import Finding

_PAGE = Path(__file__).parents[2] / "docs" / "coverage" / "architectures.md"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.zoo", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", help="names or globs: 'Mixtral*' 'timm/*' (default: all)")
    add("--jobs", type=int, default=1, help="worker processes")
    add("--timeout", type=float, default=600, help="seconds for an architecture")
    add("--keep", type=Path, metavar="FILE", help="add the results to those in this JSON file")
    add("--retry", action="store_true", help="skip what the --keep file has with nothing to mend")
    add("-v", "--verbose", action="store_true", help="show tracebacks and lt.explain()")
    return parser


def main() -> int:
    parser = _parser()
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    warnings.simplefilter("ignore")
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {quick.FLAGS}"
    os.environ |= {"HF_HUB_OFFLINE": "1", "TRANSFORMERS_VERBOSITY": "critical"}
    os.environ["LAZYTENSOR_CACHE_DIR"] = ""
    # These take seconds to import, which --help should not wait for.
    import torch

    from tools.zoo import report, specimens, trial

    torch.set_num_threads(1)
    everything, patterns = list(specimens.architectures()), arguments.patterns or ["*"]
    chosen = [
        name
        for name in everything
        if any(fnmatchcase(name, each) or fnmatchcase(name, f"*/{each}") for each in patterns)
    ]
    if not chosen:
        parser.error("no architecture has such a name")
    found = findings.load(arguments.keep) if arguments.keep else {}
    settled = {name for name, x in found.items() if not (x.is_fault or x.outside)}
    jobs = [name for name in chosen if not (arguments.retry and name in settled)]
    work = partial(trial.trial, verbose=arguments.verbose)
    for name, x in workers.run(work, jobs, arguments.jobs, arguments.timeout, turns=20):
        found[name] = x = Finding("crashes", detail=x.how) if type(x) is workers.Crash else x
        if x.is_fault or x.outside:
            print(f"{x.verdict} {name}: {x.detail or ', '.join(x.outside)}", flush=True)
        if arguments.keep:
            findings.save(found, arguments.keep)

    print(report.summary([found[name] for name in chosen]))
    if report.has_every_library() and found.keys() >= set(everything):
        _PAGE.write_text(report.page({name: found[name] for name in everything}))
        print(f"wrote {_PAGE}")
    return int(any(found[name].is_fault for name in chosen))


if __name__ == "__main__":
    sys.exit(main())

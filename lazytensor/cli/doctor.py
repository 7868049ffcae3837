"""Check that the default device computes what NumPy does, and write a report for an issue."""

from __future__ import annotations

import argparse
import os
from contextlib import closing
from time import perf_counter

from lazytensor.doctor import recorder, report
from lazytensor.doctor.comparison import Outcome
from lazytensor.doctor.examiner import Examiner, WorkerFailed
from lazytensor.doctor.suite import CHECKS
from lazytensor.runtime.devices import how_to_get


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="run only this group, or the checks so named")
    add("--device", help="check this one, such as gpu:1; it is a failure if it is absent")


def main(options: argparse.Namespace, parser: argparse.ArgumentParser) -> int:
    chosen: set[str] = set()
    for word in options.words or [""]:
        matching = {name for name, check in CHECKS.items() if word in name or word == check.group}
        if not matching:
            parser.error(f"no check has {word!r} in its name")
        chosen |= matching
    facts, start, problem = report.versions(), perf_counter(), None
    outcomes: dict[str, Outcome] = {}
    try:
        with closing(Examiner(options.device)) as examiner:
            print("Starting the device.", flush=True)
            facts |= examiner.start()
            print(f"Comparing XLA on {facts['device']} with NumPy. Relative errors:", flush=True)
            for name in filter(chosen.__contains__, CHECKS):
                outcomes[name] = examiner.run(name)
                print(report.line(name, outcomes[name]), flush=True)
        if "torch" in facts and not options.words:
            print("Building the native recorder of the PyTorch device, if needed.", flush=True)
            facts["recorder"] = recorder.path_in_use()
    except WorkerFailed as error:
        problem = f"the device did not start: {error}"
    except KeyboardInterrupt:
        problem = f"it was interrupted after {len(outcomes)} of {len(chosen)} checks"
    facts["time"] = f"{perf_counter() - start:.0f} s"
    print(f"\nTo paste into an issue:\n\n{report.render(facts, outcomes, problem)}\n")
    if problem:
        return 1
    device = facts["device"].partition(",")[0]
    if device.startswith("cpu") and not options.device:
        _advise()
    failed = sum(not each.passed for each in outcomes.values())
    print(f"{len(outcomes) - failed} of {len(outcomes)} checks passed on {device}.")
    return 1 if failed else 0


def _advise() -> None:
    """Checks that pass on the CPU must not be taken for a working accelerator."""
    for platform in "gpu", "tpu":
        print(f"No {platform.upper()} was found. {how_to_get(platform)}")
    if allowed := os.environ.get("JAX_PLATFORMS"):
        print(f"JAX_PLATFORMS={allowed} hides every other platform.")

"""Print the Programs of the workloads and of a fuzzer slice, or compare them with a commit's.

A change that only moves code leaves them as they were.
"""

from __future__ import annotations

import argparse
import difflib
import io
import itertools
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import lazytensor as lt
from benchmarks import contenders, workloads
from lazytensor.runtime.diagnostics import events
from tools.fuzz.profiles import PROFILES
from tools.fuzz.running import FRONT_ENDS
from tools.fuzz.trials import Trial, attempt
from tools.tiers import uncompiled

ROOT = Path(__file__).parents[1]


def _train(make_step: Callable[..., contenders.Step], name: str, steps: int) -> None:
    step = make_step(name, "cpu")
    for _ in range(steps):
        step()


def _sources(options: argparse.Namespace) -> Iterator[tuple[str, Callable[[], object]]]:
    for name, (label, make_step) in itertools.product(options.workloads, contenders.OURS.items()):
        if name in workloads.NAMES or label.startswith("device"):
            yield f"{name}-{label}", partial(_train, make_step, name, options.steps)
    for fields in itertools.product(PROFILES, FRONT_ENDS, options.modes, range(options.seeds)):
        yield str(Trial(*fields)), partial(attempt, Trial(*fields))


def _print_graph(label: str, event: events.Event) -> None:
    if event.kind == "fallback":
        print(f"# {label}: {event.cause} falls back")
    elif event.kind != "host_read":
        print(f"# {label}: {event.cause}\n{lt.last_graph()}")


def _print_all(options: argparse.Namespace) -> None:
    with uncompiled(), lt.configure(cache_dir=None):
        for label, run in _sources(options):
            events.listeners.append(partial(_print_graph, label))
            run()
            events.listeners.pop()


def _printed_in(tree: Path, arguments: list[str]) -> list[str]:
    """Each tree runs its own copy of this tool, which knows where its code is."""
    command = [sys.executable, "-W", "ignore", "-m", "tools.programs", *arguments]
    variables = os.environ | {"PYTHONPATH": str(tree)}
    return subprocess.check_output(command, cwd=tree, env=variables, text=True).splitlines()


def _differences(commit: str, arguments: list[str]) -> list[str]:
    archive = subprocess.check_output(["git", "archive", "--end-of-options", commit], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        before = _printed_in(Path(folder), arguments)
    after = _printed_in(ROOT, arguments)
    return list(difflib.unified_diff(before, after, commit, "the working tree", lineterm=""))


def main() -> int:
    parser = argparse.ArgumentParser("python -m tools.programs", description=__doc__)
    add = parser.add_argument
    add("--against", metavar="COMMIT", help="print a diff, and fail if there is one")
    add(
        "--workloads", nargs="*", choices=workloads.NAMES + workloads.STOCK, default=workloads.NAMES
    )
    add("--steps", type=int, default=2, help="from the third on, the memo of calls records them")
    add(
        "--modes",
        nargs="+",
        choices=["interpreted", "loop"],
        default=["interpreted"],
        help="of the fuzzer",
    )
    add("--seeds", type=int, default=10, help="for each of the fuzzer's profiles and front ends")
    options = parser.parse_args()
    if options.against is None:
        _print_all(options)
        return 0
    # The commit's copy of this tool gets only the options that were given.
    own = argparse.ArgumentParser(add_help=False)
    own.add_argument("--against")
    try:
        differences = _differences(options.against, own.parse_known_args()[1])
    except subprocess.CalledProcessError:
        parser.error(f"cannot compare with {options.against}; the cause is above")
    print("\n".join(differences) or f"The Programs are those of {options.against}.")
    return int(bool(differences))


if __name__ == "__main__":
    sys.exit(main())

"""Time a training step of each workload under lazytensor and its peers, in one run.

Each contender has its own process, and they take turns, so that a machine whose speed drifts
slows them all alike.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.contenders import OURS, PEERS
from benchmarks.workloads import NAMES, STOCK

RATIOS = [
    ("plain", "eager"),
    ("device", "eager"),
    ("device.compile", "torch.compile"),
    ("lt.compile", "eager"),
    ("device", "torch_xla"),
    ("lt.compile", "jax"),
    ("lt.compile", "torch.compile"),
]
# glibc keeping all freed memory, which spares the peers page faults as `tune_allocator` spares us.
TUNED = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1), "MALLOC_ARENA_MAX": "1"}
NEEDS_PYTORCH = {
    **dict.fromkeys(STOCK, ("eager", "torch.compile", "device", "device.compile")),
    "distilgpt2": ("eager", "device"),
}


class Worker:
    def __init__(self, label: str, workload: str, options: argparse.Namespace) -> None:
        contender, tuned, _ = label.partition("+malloc")
        python = options.torch_xla if contender == "torch_xla" else sys.executable
        # Nothing from an earlier run, so that the first step includes compiling.
        settings = {"LAZYTENSOR_CACHE_DIR": "", "TORCHINDUCTOR_CACHE_DIR": options.scratch}
        if options.device != "tpu":
            settings["TPU_SKIP_MDS_QUERY"] = "1"
        self.label, self.bursts, self.peak = label, [], 0.0
        self.process = subprocess.Popen(
            [
                python,
                "-W",
                "ignore",
                "-m",
                "benchmarks.worker",
                contender,
                workload,
                options.device,
            ],
            cwd=Path(__file__).parents[1],
            env=os.environ | settings | (TUNED if tuned else {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.first = self.reply()["first"]

    def reply(self) -> dict[str, float]:
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"{self.label} failed; its error is above")
        return json.loads(line)

    def burst(self, seconds: float) -> None:
        print(seconds, file=self.process.stdin, flush=True)
        reply = self.reply()
        self.bursts.append(reply["step"])
        self.peak = reply["peak"]

    @property
    def step(self) -> float:
        return statistics.median(self.bursts)


def measure(workload: str, labels: list[str], options: argparse.Namespace) -> dict[str, Worker]:
    print(f"measuring {workload}", file=sys.stderr)
    able = NEEDS_PYTORCH.get(workload, OURS | PEERS)
    workers = [Worker(x, workload, options) for x in labels if x.partition("+")[0] in able]
    for _ in range(options.rounds):
        for worker in workers:
            worker.burst(options.seconds)
    for worker in workers:
        worker.process.communicate()
    return {worker.label: worker for worker in workers}


def print_table(title: str, columns: list[str], rows: dict[str, list[str]]) -> None:
    print(f"\n| {title} | {' | '.join(columns)} |\n|{' --- |' * (1 + len(columns))}")
    for label, cells in rows.items():
        if any(cells):
            print(f"| {label} | {' | '.join(cells)} |")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.steps", description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=[*NAMES, *NEEDS_PYTORCH], default=NAMES)
    add("--contenders", nargs="+", choices=[*OURS, *PEERS], default=[*OURS, *PEERS])
    add("--device", choices=("cpu", "gpu", "tpu"), default="cpu")
    add(
        "--torch-xla",
        metavar="PYTHON",
        default=os.environ.get("TORCH_XLA_PYTHON"),
        help="the interpreter of an environment with torch_xla (default: $TORCH_XLA_PYTHON)",
    )
    add("--tuned-peers", action="store_true", help="also run the peers with our allocator setting")
    add("--rounds", type=int, default=7)
    add("--seconds", type=float, default=0.4, help="the length of one turn")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    absent = {"torch_xla"} if options.torch_xla is None else set()
    absent |= {"eager", "torch.compile"} if options.device == "tpu" else set()
    labels = [each for each in options.contenders if each not in absent]
    labels += [f"{each}+malloc" for each in labels if options.tuned_peers and each in PEERS]
    with tempfile.TemporaryDirectory() as options.scratch:
        results = [measure(workload, labels, options) for workload in options.workloads]

    ratios = {
        f"{ours} / {peer}": [
            f"{found[ours].step / found[peer].step:.2f}" if {ours, peer} <= set(found) else ""
            for found in results
        ]
        for suffix in ("", "+malloc")
        for ours, peer in [(ours, peer + suffix) for ours, peer in RATIOS]
    }
    print_table("Step time ratio", options.workloads, ratios)
    for title, show in {
        "Step, ms": lambda worker: f"{worker.step * 1e3:.{2 if worker.step < 0.01 else 1}f}",
        "First three steps, s": lambda worker: f"{worker.first:.2f}",
        "Peak host memory, MiB": lambda worker: f"{worker.peak:.0f}",
    }.items():
        # A tuned peer finds what the untuned one compiled.
        shown = [x for x in labels if "+" not in x or "First" not in title]
        rows = {x: [show(found[x]) if x in found else "" for found in results] for x in shown}
        print_table(title, options.workloads, rows)


if __name__ == "__main__":
    main()

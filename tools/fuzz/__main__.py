"""Run seeded programs on lazytensor and on PyTorch's CPU; print a script for each that differs."""

from __future__ import annotations

import argparse
import itertools
import sys
from collections import Counter
from contextlib import suppress

import lazytensor as lt
from tools.fuzz.profiles import PROFILES
from tools.fuzz.running import FRONT_ENDS
from tools.fuzz.trials import MODES, Trial, attempt, left_out


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.fuzz", description=__doc__)
    parser.add_argument(
        "--seeds", type=int, default=10, help="for each profile, front end and mode"
    )
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--stop-after", type=int, default=10, help="this many differences")
    for option, choices in (
        ("--profiles", PROFILES),
        ("--front-ends", FRONT_ENDS),
        ("--modes", MODES),
    ):
        parser.add_argument(option, nargs="+", choices=list(choices), default=list(choices))
    options = parser.parse_args(arguments)

    seeds = range(options.first_seed, options.first_seed + options.seeds)
    kinds = list(itertools.product(options.profiles, options.front_ends, options.modes))
    kinds = [kind for kind in kinds if kind[1:] != ("torch-free", "torch.compile")]
    ran, differing = Counter[str](), 0
    # These graphs never come again, so they would only crowd the user's cache.
    with lt.configure(cache_dir=None), suppress(KeyboardInterrupt):
        for seed, kind in itertools.product(seeds, kinds):
            script = attempt(Trial(*kind, seed))
            ran[" ".join(kind)] += 1
            if script:
                print(script, end="\n\n", flush=True)
                differing += 1
                if differing == options.stop_after:
                    break
    for kind, count in ran.items():
        print(f"{count:6} {kind}")
    if "sizes" in options.modes:
        print(f"{lt.metrics.counters()['bounded']} graphs ran on bounded sizes")
    for trial in left_out:
        print(f"{trial} is left out: torch.compile gets it wrong on the CPU too")
    print(f"{differing} of {ran.total() - len(left_out)} programs differ from PyTorch")
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())

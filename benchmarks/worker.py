"""One contender on one workload, in a process of its own: it times a burst of steps on request."""

import json
import os
import resource
import statistics
import sys
from time import perf_counter

from benchmarks.contenders import OURS, PEERS

FIRST_STEPS, WARM_UP_STEPS = 3, 3


def main(contender: str, workload: str, device: str) -> None:
    # Libraries print too, so the replies get the real standard output to themselves.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    step = (OURS | PEERS)[contender](workload, device)
    start = perf_counter()
    for _ in range(FIRST_STEPS):
        step()
    first = perf_counter() - start
    for _ in range(WARM_UP_STEPS):
        step()
    print(json.dumps({"first": first}), file=replies)
    for line in sys.stdin:
        times, end = [], perf_counter() + float(line)
        while not times or perf_counter() < end:
            start = perf_counter()
            step()
            times.append(perf_counter() - start)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(json.dumps({"step": statistics.median(times), "peak": peak}), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])

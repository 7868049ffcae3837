"""Compile the workloads' training steps, and every op of the table, for GPUs or for TPUs.

It needs no hardware, but what `lazytensor check` needs.
"""

from __future__ import annotations

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from lazytensor import dtypes
from lazytensor.cli.check import stand_in_for
from lazytensor.ops.definition import table
from lazytensor.targets.compiler import TargetCompiler
from tools.target_check import ops, steps


def _dtype(name: str) -> dtypes.DType:
    try:
        return dtypes.named(name)
    except KeyError:
        raise argparse.ArgumentTypeError(f"there is no dtype named {name}") from None


def main() -> int:
    parser = argparse.ArgumentParser("python -m tools.target_check", description=__doc__)
    add = parser.add_argument
    add("--targets", nargs="+", default=["v5e:2x2", "v6e:2x2"], help="ops use only the first")
    add("--steps", nargs="*", choices=steps.NAMES, help="only these steps (bare: all steps)")
    add("--ops", nargs="*", metavar="OP", help="only these ops (bare: all ops)")
    add(
        "--dtypes",
        nargs="*",
        type=_dtype,
        default=[dtypes.float64, dtypes.int64, dtypes.complex64, dtypes.bfloat16],
        help="try each op with these too, besides those of its tests",
    )
    add("--every", action="store_true", help="every call in the tests, not one per op and dtype")
    add("--keep", metavar="FILE", type=Path, help="remember which calls compile, and skip those")
    options = parser.parse_args()
    if unknown := set(options.ops or ()) - set(table):
        parser.error(f"there is no op named {', '.join(sorted(unknown))}")
    everything = options.steps is None and options.ops is None
    passed = True
    with ExitStack() as stack:
        try:
            compilers = [stack.enter_context(TargetCompiler(target)) for target in options.targets]
        except (RuntimeError, ValueError) as error:
            parser.error(str(error))
        if len({each.platform for each in compilers}) > 1:
            parser.error("the targets must all be GPUs, or all TPUs")
        stand_in_for(compilers[0].platform, steps.CHIPS)
        if everything or options.steps is not None:
            for name in options.steps or steps.NAMES:
                passed &= steps.check(compilers, name)
        if everything or options.ops is not None:
            passed &= ops.check(
                compilers[0], options.ops or (), options.dtypes, options.every, options.keep
            )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

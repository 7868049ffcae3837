"""The summary table, and the page docs/ops.md."""

from __future__ import annotations

import platform
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from string import Template

import torch

from tools.fuzz.padding import ops_without_a_rule
from tools.markdown import code, table
from tools.sweep import compare, distributions, exceptions
from tools.sweep.judge import Options
from tools.sweep.results import COLUMNS, DTYPES, ERRORS, READS, SKIPPED, VERDICTS, Job, Result

_TEMPLATE = Path(__file__).with_name("page.md")


def summary(found: dict[Job, Result]) -> str:
    rows = []
    for dtype in DTYPES:
        counts = _count(found, dtype)
        if total := counts.total():
            shares = [f"{counts[each]} ({counts[each] / total:.1%})" for each in VERDICTS]
            rows.append([dtype, str(total), *shares])
    parts = [table(["dtype", "entries", *VERDICTS], rows)] if rows else []
    if errors := _count(found, ERRORS):
        parts.append(
            f"Of the {errors.total()} entries with `error_inputs`, {errors['lowered']} raise the"
            " CPU's exception type on every one."
        )
    return "\n\n".join(parts)


def page(found: dict[Job, Result], options: Options) -> str:
    names = sorted({job.entry for job in found})
    compared = {job.entry for job, result in found.items() if result.verdict != SKIPPED}
    rows = [
        [f"`{name}`", *(_cell(found.get(Job(name, column)), column) for column in COLUMNS)]
        for name in names
        if name in compared
    ]
    listed = [[code(each.entries), each.verdict, each.reason] for each in exceptions.EXCEPTIONS]
    tolerances = [
        [str(dtype).removeprefix("torch."), f"{relative:.2g}", f"{absolute:.2g}"]
        for dtype, (relative, absolute) in compare.TOLERANCES.items()
    ]
    return Template(_TEMPLATE.read_text()).substitute(
        summary=summary(found),
        versions=f"torch {torch.__version__} and jax {version('jax')}",
        machine=platform.machine(),
        samples=options.samples,
        seed=options.seed,
        quick=_quick_share(found),
        skipped=code(name for name in names if name not in compared),
        tolerances=table(["precision", "relative", "absolute"], tolerances),
        times_the_cpu_error=compare.TIMES_THE_CPU_ERROR,
        most_tolerances=compare.MOST_TOLERANCES,
        draws=distributions.DRAWS,
        significance=f"{distributions.SIGNIFICANCE:g}",
        exceptions=table(["entries", "verdict", "reason"], listed),
        faults=_faults(found),
        lacking=code(ops_without_a_rule()),
        entries=table(["entry", *DTYPES, "bad input"], rows),
    )


def _count(found: dict[Job, Result], column: str) -> Counter[str]:
    verdicts = (result.verdict for job, result in found.items() if job.column == column)
    return Counter(verdict for verdict in verdicts if verdict != SKIPPED)


def _quick_share(found: dict[Job, Result]) -> str:
    quick = {job: result for job, result in found.items() if result.method == "quick"}
    counts = [f"{n} in {column}" for column in COLUMNS if (n := _count(quick, column).total())]
    if not counts:
        return "Every result comes from the compiler options that users get."
    return (
        f"Some results ({', '.join(counts)}) were measured with `--quick`, which turns off LLVM's"
        " optimiser and XLA's fusion emitters, and so cannot show a fault of theirs."
    )


def _faults(found: dict[Job, Result]) -> str:
    rows = [
        [f"`{job.entry}`", job.column, result.verdict, f"`{result.detail.splitlines()[0]}`"]
        for job, result in sorted(found.items())
        if not exceptions.is_expected(job, result)
    ]
    if not rows:
        return "Every other entry lowers and agrees with the CPU."
    header = ["entry", "column", "verdict", "first failing sample"]
    return f"These are faults, not exceptions:\n\n{table(header, rows)}"


def _cell(result: Result | None, column: str) -> str:
    if result is None or result.verdict == SKIPPED:
        return ""
    if result.verdict == "fallback":
        return f"fallback: {code(result.detail.split(', '))}"
    if result.detail == READS:
        return f"lowered, {READS}"
    return "same" if column == ERRORS and result.verdict == "lowered" else result.verdict

"""Comparing a front end with PyTorch on one program, and shrinking a program that differs."""

from __future__ import annotations

import math
import textwrap
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, NamedTuple
from unittest import mock

import torch

import lazytensor as lt
from lazytensor.config import settings
from lazytensor.runtime.plan.bounded import bounding
from lazytensor.runtime.plan.pieces import cutting
from tools import tiers
from tools.fuzz import compiling, intervals, padding
from tools.fuzz.generating import generate, generate_function, generate_loop, generate_sizes
from tools.fuzz.oracle import Oracle, Unspecified
from tools.fuzz.profiles import PROFILES
from tools.fuzz.running import Raised, Run, Statement, quietly

# "mixed" changes among the first three from statement to statement. "interpreted" is what "auto"
# does with graphs that are large or keep changing, which those of a short program never are.
# "loop" is "auto" on a program that repeats, and now and then leaves its trace.
# "pieces" is "compile" with each graph cut after every few ops.
# "sizes" is "auto" on a program that repeats at other sizes, with NaN in their padding.
# "torch.compile" compiles the middle of a program. To save time, XLA gets one seed in eight.
MODES = ("eager", "auto", "compile", "mixed", "interpreted", "loop", "pieces", "sizes")
MODES += ("torch.compile",)
_GENERATORS = {"loop": generate_loop, "sizes": generate_sizes, "torch.compile": generate_function}
_MIXTURE = ("compile", "auto", "compile", "eager", "auto", "auto", "compile")


class Trial(NamedTuple):
    profile: str
    front_end: str
    mode: str
    seed: int

    def __str__(self) -> str:
        return "-".join(map(str, self))

    def mode_at(self, statement: Statement) -> str:
        """It depends on the statement alone, so that shrinking does not change it."""
        if self.mode == "mixed":
            return _MIXTURE[len(statement.source) % len(_MIXTURE)]
        return {"eager": "eager", "compile": "compile", "pieces": "compile"}.get(self.mode, "auto")


# The programs that `torch.compile` gets wrong on the CPU too, where no backend can help it.
left_out: list[Trial] = []


class Difference(NamedTuple):
    # Up to the statement that differs, each with PyTorch's outcome.
    steps: list[tuple[Statement, Any]]
    actual: Any


def rigged(mode: str, seed: int = 0) -> AbstractContextManager[Any]:
    """Makes the runtime do with short programs what it does only with large ones."""
    if mode == "sizes":
        return padding.rigged(spares_zeros=seed % 2 == 1)
    if mode == "interpreted" or (mode == "torch.compile" and seed % 8):
        return tiers.uncompiled()
    return (
        mock.patch.object(cutting, "bounds_of", _every_few) if mode == "pieces" else nullcontext()
    )


def _every_few(steps: list[Any], worth: float) -> list[int]:
    return [*range(0, len(steps), 1 + len(steps) % 3), len(steps)]


def attempt(trial: Trial) -> str | None:
    """A short script that shows how the trial's program differs from PyTorch, if it does."""
    with quietly(), rigged(trial.mode, trial.seed), intervals.checking_the_rules():
        oracle = _GENERATORS.get(trial.mode, generate)(str(trial), PROFILES[trial.profile])
        difference = compare(trial, oracle)
        if difference and _is_beyond_a_backend(trial, difference):
            left_out.append(trial)
            return None
        return difference and script(trial, shrink(trial, oracle.statements, difference))


def _is_beyond_a_backend(trial: Trial, difference: Difference) -> bool:
    if trial.mode != "torch.compile":
        return False
    # A graph is one node, so backward goes on to all of its inputs and checks what made them.
    if "modified by an inplace operation: [" in str(difference.actual):
        return compiling.on_the_cpu(difference.steps, "aot_eager")[-1] == Raised(RuntimeError)
    # This backend just calls what Dynamo has traced.
    found = compiling.on_the_cpu(difference.steps, "eager")
    expected = [outcome for _, outcome in difference.steps]
    return not agree(found, expected, PROFILES[trial.profile].tolerance)


def compare(trial: Trial, oracle: Oracle) -> Difference | None:
    if trial.mode == "torch.compile":
        torch.compiler.reset()
        steps = compiling.steps(oracle.statements, trial.seed % 8 == 7, oracle.ended)
    else:
        steps = oracle.finish()
    run = Run(trial.front_end)
    bounding.families.clear()
    bounding.members.clear()
    # Programs change these two, and leaving the block restores them.
    restored = {"force_fallback": (), "max_graph_size": settings.max_graph_size}
    with lt.configure(mode="auto", fallback=oracle.profile.fallback, **restored):
        try:
            for count, (statement, expected) in enumerate(steps, 1):
                lt.configure(mode=trial.mode_at(statement))
                actual = run.step(statement)
                if not agree(actual, expected, oracle.profile.tolerance):
                    return Difference(steps[:count], run.error or actual)
            lt.sync(wait=True)
        finally:
            # What a failed program leaves pending must not reach the next one.
            run.tensors.clear()
            with suppress(Exception):
                lt.sync(wait=True)
    return None


def agree(actual: Any, expected: Any, tolerance: float) -> bool:
    if type(actual) is not type(expected):
        return False
    if isinstance(expected, list):
        pairs = zip(actual, expected)
        return len(actual) == len(expected) and all(agree(*pair, tolerance) for pair in pairs)
    if isinstance(expected, float) and math.isnan(expected):
        return math.isnan(actual)
    if isinstance(expected, float) and math.isfinite(expected):
        return abs(actual - expected) <= tolerance * (1 + abs(expected))
    return actual == expected


def shrink(trial: Trial, statements: list[Statement], difference: Difference) -> Difference:
    """Drop statements, last first, until the difference needs every one that is left."""
    # Around a function, the steps are not the statements.
    is_folded, size = trial.mode == "torch.compile", None
    statements = statements if is_folded else statements[: len(difference.steps)]
    while size != len(statements):
        size = len(statements)
        for position in reversed(range(size)):
            fewer = statements[:position] + statements[position + 1 :]
            with suppress(Unspecified):
                found = compare(trial, Oracle(PROFILES[trial.profile], fewer))
                if found and not _is_beyond_a_backend(trial, found):
                    statements, difference = fewer, found
    # Of the reads that end each program, only the one that differs is wanted.
    *before, last = difference.steps
    if is_folded:
        before = [step for step in before if not compiling.only_looks(step[0])]
    return difference._replace(steps=[*(before if is_folded else before[: len(statements)]), last])


def script(trial: Trial, difference: Difference) -> str:
    """It prints what PyTorch's CPU gives, and then what the front end gives."""
    lines, mode = [], None
    if trial.mode in ("interpreted", "pieces", "sizes"):
        rig = f"(rig := rigged({trial.mode!r}, {trial.seed})).__enter__()"
        lines += ["from tools.fuzz.trials import rigged", rig]
    for statement, outcome in difference.steps:
        if mode != (mode := trial.mode_at(statement)):
            lines.append(f"lt.configure(mode={mode!r})")
        is_last = statement is difference.steps[-1][0] and outcome is difference.steps[-1][1]
        source = statement.source
        if is_last and (name := statement.target):
            source += f"\nprint({name}.dtype, {name}.shape, {name}.stride(), {name}.requires_grad)"
        elif is_last and not (outcome is None or isinstance(outcome, Raised)):
            source = f"print({source})"
        if isinstance(outcome, Raised):
            source = (
                f"try:\n{_indented(source)}\nexcept Exception as error:\n    print(repr(error))"
            )
        lines.append(source)
    ours = 'torch, "lazytensor"' if trial.front_end == "device" else "lt, None"
    return "\n".join(
        [
            f"# {trial}",
            f"# expected {difference.steps[-1][1]!r}",
            f"# got      {difference.actual!r}",
            "import torch, lazytensor as lt, lazytensor.torch",
            f'for T, device in (torch, "cpu"), ({ours}):',
            *map(_indented, lines),
        ]
    )


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")

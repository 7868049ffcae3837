"""Running the middle of a program as one function, which `torch.compile` gets on the device."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import torch

from tools.fuzz.running import Run, Statement, final_reads

_BOUND = re.compile(r"\b(t\d) :?= ")


def steps(statements: list[Statement], dynamic: bool, ended: bool) -> list[tuple[Statement, Any]]:
    """The program with PyTorch's outcomes. It runs twice, since a second call is a replay."""
    inside = [i for i, each in enumerate(statements) if each.is_compiled]
    start, stop = (inside[0], inside[-1] + 1) if inside else (0, 0)
    taken, returned = (", ".join(_alive(statements[:end])) for end in (start, stop))
    body = "".join(f"    {each.source}\n" for each in statements[start:stop])
    definition = (
        f"global f, dynamic\ndef f({taken}):\n{body}    return [{returned}]\n"
        f"dynamic = {dynamic}\nf = f if device == 'cpu' else T.compile(f, dynamic=dynamic)"
    )
    once = [
        *statements[:start],
        Statement(f"[{returned}] = f({taken})", "write", None),
        *(Statement(name, "other", name) for name in _alive(statements[:stop])),
        *statements[stop:],
        *final_reads(_alive(statements), gradients=not ended),
    ]
    run = Run()
    return [(each, run.step(each)) for each in (Statement(definition, "other", None), *once * 2)]


def on_the_cpu(steps: list[tuple[Statement, Any]], backend: str) -> list[Any]:
    """The outcomes with one of PyTorch's own backends."""
    torch.compiler.reset()
    run = Run()
    run.step(steps[0][0])
    # The real `lt.sync` breaks the graph where it does on the device.
    run.step(Statement("global lt\nimport lazytensor as lt", "other", None))
    source = f"global f\nf = T.compile(f, backend={backend!r}, dynamic=dynamic)"
    run.step(Statement(source, "other", None))
    return [None, *(run.step(statement) for statement, _ in steps[1:])]


def only_looks(statement: Statement) -> bool:
    is_read = statement.source.endswith((".detach().tolist()", ".grad.tolist()]"))
    return not statement.is_compiled and (is_read or statement.source == statement.target)


def _alive(statements: Iterable[Statement]) -> list[str]:
    names: set[str] = set()
    for statement in statements:
        names.update(_BOUND.findall(statement.source))
        names.discard(statement.source.removeprefix("del "))
    return sorted(names)

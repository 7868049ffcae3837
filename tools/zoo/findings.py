"""What the zoo finds, and keeping it in a file between runs."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Finding(NamedTuple):
    # "right", "wrong", "raises", "crashes" or "left out".
    verdict: str
    family: str = ""
    # These two are of the last steps of training.
    executions: float = 0
    outside: Sequence[str] = ()
    generates: bool = False
    detail: str = ""

    @property
    def is_fault(self) -> bool:
        return self.verdict not in ("right", "left out")


def load(path: Path) -> dict[str, Finding]:
    rows = json.loads(path.read_text()) if path.exists() else {}
    return {name: Finding(*row) for name, row in rows.items()}


def save(findings: dict[str, Finding], path: Path) -> None:
    path.write_text(json.dumps(findings))

"""Pieces of the generated pages."""

from __future__ import annotations

from collections.abc import Iterable


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cell.replace('|', '/') for cell in x)} |" for x in lines)

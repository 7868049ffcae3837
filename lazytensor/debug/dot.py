"""A graph in Graphviz's DOT language."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from lazytensor.debug.outline import Group, outline, producer
from lazytensor.ir.printer import Listing

# Graphviz reads backslash escapes and HTML entities in a quoted string.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def to_dot(listing: Listing) -> str:
    lines = ['node [shape=box, style=rounded, fontname="monospace", fontsize=10];']
    lines += [
        f'{_identifier(name)} [label={_quoted(f"{name} {each}")}, style="rounded,dashed"];'
        for name, each in listing.inputs.items()
    ]
    lines += _members(outline(listing), count())
    lines += [
        f"{_identifier(source)} -> {_identifier(node.name)};"
        for node in listing.nodes
        for source in dict.fromkeys(map(producer, node.operands))
    ]
    return "digraph lazytensor {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _members(group: Group, clusters: Iterator[int]) -> Iterator[str]:
    for child in group.children:
        if isinstance(child, Group):
            yield f"subgraph cluster_{next(clusters)} {{"
            yield f"  label={_quoted(child.title)};"
            # A cluster inherits its parent's colour, so each one sets its own.
            yield f"  color={'purple' if child.kind == 'call' else 'black'};"
            yield from (f"  {line}" for line in _members(child, clusters))
            yield "}"
        else:
            label = _quoted(*filter(None, [*child.lines, child.module]))
            border = ", peripheries=2" if child.is_output else ""
            yield f"{_identifier(child.node.name)} [label={label}{border}];"


def _identifier(name: str) -> str:
    """Graphviz keeps names that start with % for itself."""
    return name.replace("%", "v")


def _quoted(*lines: str) -> str:
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in lines) + '"'

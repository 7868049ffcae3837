"""A graph as a still picture, with every group open."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from itertools import accumulate
from typing import NamedTuple

from lazytensor.debug.layout import Feed, Grid, Layout
from lazytensor.debug.markup import asset
from lazytensor.debug.outline import Group, Item, outline
from lazytensor.ir.printer import Listing

# In pixels. The font is monospaced, so a text's width follows from its length.
_LETTER, _LINE, _INSET = 7.3, 15, 7
_COLUMN_GAP, _ROW_GAP, _MARGIN, _HEADING = 14, 32, 12, 20
_LONGEST = 96


class _Shape(NamedTuple):
    width: float
    height: float
    markup: str


def to_svg(listing: Listing) -> str:
    width, height, markup = _interior(Layout(listing), outline(listing))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'viewBox="0 0 {width:g} {height:g}">\n<style>\n{asset("picture.css")}</style>\n'
        '<marker id="arrow" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5" markerHeight="5" '
        'orient="auto"><path d="M0 0L6 3L0 6z"/></marker>\n'
        f'<rect class="paper" width="100%" height="100%"/>\n{markup}</svg>\n'
    )


def _shape(layout: Layout, item: Item | Feed) -> _Shape:
    if isinstance(item, Feed):
        return _card("feed", item.lines, ", ".join(item.values))
    if isinstance(item, Group):
        inner = _interior(layout, item)
        width = max(inner.width, _width([item.title]))
        style = f"group {item.kind}"
        heading = _box(style, width, inner.height + _HEADING, [item.title], item.title)
        body = _moved((width - inner.width) / 2, _HEADING, inner.markup)
        return heading._replace(markup=heading.markup + body)
    tip = "\n".join([str(item.node), item.source.place, item.source.text])
    lines = list(filter(None, [*item.lines, item.module]))
    return _card("op output" if item.is_output else "op", lines, tip)


def _interior(layout: Layout, group: Group) -> _Shape:
    grid = layout.grid(group)
    shapes = [_shape(layout, cell.item) for cell in grid.cells]
    widths, heights = [0.0] * grid.columns, [0.0] * grid.rows
    for cell, shape in zip(grid.cells, shapes):
        widths[cell.column] = max(widths[cell.column], shape.width)
        heights[cell.row] = max(heights[cell.row], shape.height)
    lefts = list(accumulate((width + _COLUMN_GAP for width in widths), initial=_MARGIN))
    tops = list(accumulate((height + _ROW_GAP for height in heights), initial=_MARGIN))
    centres = [left + width / 2 for left, width in zip(lefts, widths)]
    boxes = [
        _moved(centres[cell.column] - shape.width / 2, tops[cell.row], shape.markup)
        for cell, shape in zip(grid.cells, shapes)
    ]
    return _Shape(
        max(lefts[-1] - _COLUMN_GAP, 0) + _MARGIN,
        max(tops[-1] - _ROW_GAP, 0) + _MARGIN,
        "".join(_edges(grid, shapes, centres, tops) + boxes),
    )


def _edges(
    grid: Grid, shapes: list[_Shape], centres: Sequence[float], tops: Sequence[float]
) -> list[str]:
    def bend(start: int, end: int, row: int) -> str:
        """From one column to another, in the gap above `row`."""
        x, to, top = centres[start], centres[end], tops[row] - _ROW_GAP
        middle, bottom = top + _ROW_GAP / 2 - 3, tops[row] - 6
        return f"V{top:g}C{x:g} {middle:g} {to:g} {middle:g} {to:g} {bottom:g}"

    paths = []
    for source, target, via in grid.edges:
        start, end = grid.cells[source], grid.cells[target]
        path = f"M{centres[start.column]:g} {tops[start.row] + shapes[source].height:g}"
        if via != start.column:
            path += bend(start.column, via, start.row + 1)
        path += f"{bend(via, end.column, end.row)}V{tops[end.row]:g}"
        style = "edge faint" if isinstance(start.item, Feed) else "edge"
        paths.append(f'<path class="{style}" d="{path}"/>\n')
    return paths


def _card(style: str, lines: Sequence[str], tip: str) -> _Shape:
    return _box(style, _width(lines), len(lines) * _LINE + 2 * _INSET, lines, tip)


def _box(style: str, width: float, height: float, lines: Sequence[str], tip: str) -> _Shape:
    texts = "".join(
        f'<text x="{_INSET}" y="{_INSET + number * _LINE - 4}">{escape(_clipped(line))}</text>'
        for number, line in enumerate(lines, 1)
    )
    frame = f'<rect width="{width:g}" height="{height:g}" rx="6"/>'
    markup = f'<g class="{style}"><title>{escape(tip)}</title>{frame}{texts}</g>\n'
    return _Shape(width, height, markup)


def _width(lines: Sequence[str]) -> int:
    return round(max(len(_clipped(line)) for line in lines) * _LETTER) + 2 * _INSET


def _clipped(line: str) -> str:
    return line if len(line) <= _LONGEST else f"{line[: _LONGEST - 1]}…"


def _moved(x: float, y: float, markup: str) -> str:
    return f'<g transform="translate({x:g} {y:g})">{markup}</g>\n'

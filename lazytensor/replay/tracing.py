"""Which names a call used: those on the lines of Python that it ran."""

from __future__ import annotations

import dis
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from lazytensor.errors import Origin, user_origin
from lazytensor.replay import purity
from lazytensor.runtime.effects import Effects

_GLOBALS = {"LOAD_GLOBAL", "STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME"}


class Names:
    """Each name comes with the first place that uses it."""

    def __init__(self) -> None:
        self.attributes: dict[str, Origin] = {}
        self.enclosed: dict[str, Origin] = {}
        self.imports: dict[str, Origin] = {}
        # By the id of the module's dict, and the name.
        self.globals: dict[tuple[int, str], tuple[dict[str, Any], Origin]] = {}
        # Where an attribute is chosen at run time, so that it may be any.
        self.any_attribute: Origin | None = None
        # Of any code that ran, a library's too.
        self.codes: dict[int, CodeType] = {}
        self.users_codes: dict[int, CodeType] = {}

    def add_line(self, code: CodeType, line: int, scope: dict[str, Any]) -> None:
        self.users_codes[id(code)] = code
        for instruction in _by_line(code).get(line, ()):
            name, origin = instruction.argval, (code, instruction.offset, "")
            if instruction.opname in _GLOBALS:
                self.globals.setdefault((id(scope), name), (scope, origin))
            elif instruction.opname == "IMPORT_NAME":
                self.imports.setdefault(name, origin)
            elif instruction.opcode in dis.hasname:
                self.attributes.setdefault(name, origin)
            elif instruction.opcode in dis.hasfree:
                self.enclosed.setdefault(name, origin)
            named = instruction.opcode in dis.hasname and name in purity.CHOOSE_ATTRIBUTES
            if named or instruction.opname == "MATCH_CLASS":
                self.any_attribute = self.any_attribute or origin

    def update(self, other: Names) -> None:
        # New dicts, since another thread may be going through the old ones.
        for field in "attributes", "enclosed", "imports", "globals", "codes":
            setattr(self, field, getattr(self, field) | getattr(other, field))
        self.any_attribute = self.any_attribute or other.any_attribute


@lru_cache(maxsize=1024)
def _by_line(code: CodeType) -> dict[int | None, list[dis.Instruction]]:
    lines = defaultdict(list)
    for instruction in dis.get_instructions(code):
        lines[instruction.positions and instruction.positions.lineno].append(instruction)
    return lines


def trace(function: Callable[[], Any], effects: Effects) -> tuple[Any, Names]:
    """Call `function`, under a trace function on this thread alone."""
    names = Names()
    lines: dict[tuple[int, int], tuple[CodeType, int, dict[str, Any]]] = {}

    def on_line(frame: FrameType, event: str, argument: Any) -> Any:
        code, line = frame.f_code, frame.f_lineno
        lines[id(code), line] = code, line, frame.f_globals
        return on_line

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        if effects.offstage or effects.obstacle:
            return None
        code, module = frame.f_code, frame.f_globals.get("__name__")
        names.codes[id(code)] = code
        kind = purity.kind_of(module)
        if kind is purity.Kind.OURS_WITH_EFFECTS:
            effects.obstacle = f"it calls {code.co_qualname}", user_origin()
        return on_line(frame, event, argument) if kind is purity.Kind.USERS else None

    outer = sys.gettrace()
    try:
        sys.settrace(on_call)
        result = function()
        if sys.gettrace() is not on_call:
            effects.obstacle = "a debugger or a profiler took over", None
    finally:
        sys.settrace(outer)
    for line in lines.values():
        names.add_line(*line)
    return result, names

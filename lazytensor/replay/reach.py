"""Everything that a call could have read or changed: what its names reach from its arguments.

Each thing that is reached gets a guard. One whose state cannot be seen is an obstacle.
"""

from __future__ import annotations

import argparse
import builtins
import sys
import types
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from contextlib import nullcontext
from functools import cached_property, partial
from itertools import repeat
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from lazytensor.errors import Origin
from lazytensor.replay import purity
from lazytensor.replay.guards import Guards
from lazytensor.replay.purity import Kind
from lazytensor.replay.tracing import Names
from lazytensor.runtime.effects import LiveDict, Obstacle, is_live

# Beyond these, checking would cost more than a replay saves.
_MOST_OBJECTS, _LARGEST_ARRAY = 200_000, 1 << 20
_ABSENT = object()
_COLLECTIONS = (list, tuple, set, frozenset, deque)
_RECORDS = (types.SimpleNamespace, argparse.Namespace, nullcontext)
# Objects that only pass a call on to what these attributes hold.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    MethodType: ("__func__", "__self__"),
    partial: ("func", "args", "keywords"),
    property: ("fget", "fset"),
    cached_property: ("func",),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    slice: ("start", "stop", "step"),
}


class Reach:
    """`tensor_class` is the front end's. It guards what lies inside each of `tensors`."""

    def __init__(self, roots: Iterable[Any], names: Names, tensor_class: type) -> None:
        self.guards = Guards()
        self.tensors: list[tuple[Any, Origin | None]] = []
        self.obstacle: Obstacle | None = None
        # By their ids. Holding them keeps the ids from being reused.
        self.objects: dict[int, Any] = {}
        self.watched: set[Hashable] = set()
        self._names, self._tensor_class = names, tensor_class
        self._queue: deque[tuple[Any, Origin | None]] = deque((root, None) for root in roots)
        for (_, name), (scope, origin) in names.globals.items():
            self._entry(scope, name, origin)
            if name not in scope:
                self._queue.append((vars(builtins).get(name), origin))
        for name, origin in names.imports.items():
            self._queue += [(sys.modules.get(x), origin) for x in (name, name.partition(".")[0])]
        while self._queue and len(self.objects) < _MOST_OBJECTS:
            thing, line = self._queue.popleft()
            if not isinstance(thing, purity.CONSTANTS) and id(thing) not in self.objects:
                self.objects[id(thing)] = thing
                self._visit(thing, line)
        if self._queue:
            self.obstacle = "it uses too many objects to check at each call", self._queue[0][1]
        # Whatever ran was reached or made on the way, unless it was patched into a library.
        functions = (x.__code__ for x in self.objects.values() if type(x) is FunctionType)
        inner = (each for code in names.users_codes.values() for each in code.co_consts)
        for key in names.users_codes.keys() - map(id, functions) - set(map(id, inner)):
            reason = "it runs code that none of its names lead to"
            self.obstacle = self.obstacle or (reason, (names.users_codes[key], 0, ""))

    def covers(self, other: Reach) -> bool:
        return other.watched <= self.watched and other.objects.keys() <= self.objects.keys()

    def _watch(self, key: Hashable, question: Callable[[], Any], origin: Origin | None) -> Any:
        self.watched.add(key)
        answer = question()
        self.guards.on_answer(question, answer, origin)
        return answer

    def _follow(self, key: Hashable, question: Callable[[], Any], origin: Origin | None) -> None:
        if (answer := self._watch(key, question, origin)) is not _ABSENT:
            self._queue.append((answer, origin))

    def _entry(self, scope: Any, name: str, origin: Origin | None) -> None:
        get = partial(dict.get, scope) if isinstance(scope, dict) else scope.get
        self._follow((id(scope), name), partial(get, name, _ABSENT), origin)

    def _items(self, owner: Any, items: Any, origin: Origin | None) -> None:
        self.watched.add(id(owner))
        self.guards.on_items(items, origin)
        self._queue += [(item, origin) for item in items]

    def _refuse(self, thing: Any, origin: Origin | None) -> None:
        name = purity.name_of(thing).removeprefix("builtins.").rstrip(".")
        self.obstacle = self.obstacle or (
            f"it uses {name}, which may have state or effects",
            origin,
        )

    def _used(self, name: str) -> Origin | None:
        return self._names.attributes.get(name) or self._names.any_attribute

    def _visit(self, thing: Any, origin: Origin | None) -> None:
        kind = type(thing)
        if kind in _WRAPPERS:
            self._queue += [(getattr(thing, name), origin) for name in _WRAPPERS[kind]]
        elif kind is FunctionType:
            self._function(thing, origin)
        elif isinstance(thing, ModuleType):
            self._module(thing, origin)
        elif isinstance(thing, type):
            self._class(thing, origin)
        elif kind is np.ndarray and thing.nbytes <= _LARGEST_ARRAY and thing.dtype != object:
            self._watch(id(thing), lambda: (thing.shape, thing.dtype, thing.tobytes()), origin)
        elif isinstance(thing, (*_COLLECTIONS, dict, *_RECORDS)) or _is_transparent(kind):
            self._instance(thing, origin)
        elif not isinstance(owner := getattr(thing, "__self__", None), ModuleType | None):
            # A method written in C, such as `history.append` or `random.random`.
            self._queue.append((owner, origin))
        elif not (_is_stateless(thing) and purity.is_pure(thing)):
            self._refuse(thing, origin)

    def _function(self, function: FunctionType, origin: Origin | None) -> None:
        code, kind = function.__code__, purity.kind_of(function.__globals__.get("__name__"))
        if id(code) not in self._names.codes:
            return
        if kind is Kind.USERS:
            for name, cell in zip(code.co_freevars, function.__closure__ or ()):
                if used := self._names.enclosed.get(name):
                    self._follow(id(cell), partial(_contents, cell), used)
            for name in "__code__", "__defaults__", "__kwdefaults__":
                self._follow((id(function), name), partial(getattr, function, name), origin)
            self._attributes(function, origin)
        elif hasattr(function, "__wrapped__") and (kind is not Kind.OPAQUE or _decorates(function)):
            self._queue.append((function.__wrapped__, origin))
        elif kind is Kind.OPAQUE and not purity.is_pure(function):
            self._refuse(function, origin)

    def _module(self, module: ModuleType, origin: Origin | None) -> None:
        kind = purity.kind_of(module.__name__)
        if kind is Kind.OPAQUE and not purity.is_pure(module):
            self._refuse(module, origin)
        elif kind in (Kind.USERS, Kind.OPAQUE):
            used = self._names.attributes.get if kind is Kind.OPAQUE else self._used
            for name in [name for name in vars(module) if not name.startswith("__")]:
                if line := used(name):
                    self._entry(vars(module), name, line)

    def _class(self, cls: type, origin: Origin | None) -> None:
        kind = purity.kind_of(cls.__module__)
        if kind is Kind.OPAQUE and not (purity.is_pure(cls) or issubclass(cls, _RECORDS)):
            self._refuse(cls, origin)
        elif kind is Kind.USERS:
            self.watched.add(id(cls))
            self.guards.on_items(vars(cls).values(), origin)
            self._queue += [(base, origin) for base in cls.__bases__]
            for name, value in vars(cls).items():
                special = name.startswith("__")
                line = None if special else self._used(name)
                # Python and our classes call methods that the user's lines do not name.
                if (
                    line
                    or type(value) in (FunctionType, *_WRAPPERS)
                    or (special and callable(value))
                ):
                    self._queue.append((value, line or origin))

    def _instance(self, thing: Any, origin: Origin | None) -> None:
        if isinstance(thing, LiveDict):
            self._items(thing, dict.keys(thing), origin)
            # A number must not turn into a tensor, which would be an operand.
            values, tensors = dict.values(thing), repeat(self._tensor_class)
            self._watch((id(thing), type), lambda: sum(map(isinstance, values, tensors)), origin)
            for name, value in dict.items(thing):
                if not is_live(value):
                    self._entry(thing, name, origin)
        elif isinstance(thing, dict):
            base: Any = OrderedDict if isinstance(thing, OrderedDict) else dict
            self._items(thing, base.keys(thing), origin)
            self._items(thing, base.values(thing), origin)
            if isinstance(thing, defaultdict):
                self._queue.append((thing.default_factory, origin))
        elif isinstance(thing, _COLLECTIONS):
            self._items(thing, thing, origin)
        elif isinstance(thing, self._tensor_class):
            self.tensors.append((thing, origin))
        self._queue.append((type(thing), origin))
        self._attributes(thing, origin)

    def _attributes(self, thing: Any, origin: Origin | None) -> None:
        for cls in type(thing).__mro__:
            for name in vars(cls).get("__slots__", ()):
                if not name.startswith("__") and (line := self._used(name)):
                    self._follow((id(thing), name), partial(getattr, thing, name, _ABSENT), line)
        if not hasattr(thing, "__dict__"):
            return
        own, is_tensor = vars(thing), isinstance(thing, self._tensor_class)
        if is_tensor:
            wanted = {name: self._used(name) for name in own if not name.startswith("_")}
        else:
            self._watch((id(thing), "__dict__"), partial(vars, thing), origin)
            self.guards.on_items(own.keys(), origin)
            wanted = {name: self._used(name) for name in own}
        by_us = None if is_tensor else self._used_by_us(type(thing))
        for name, line in wanted.items():
            # Our classes also go through their members without naming them.
            member = by_us is not None and (name in by_us or _is_ours(type(own[name])))
            if line or member:
                self._entry(own, name, line or origin)

    def _used_by_us(self, cls: type) -> set[str] | None:
        """The names in the methods that ran, of those bases of `cls` that are ours, if any are."""
        files = {sys.modules[x.__module__].__file__ for x in cls.__mro__ if _is_ours(x, False)}
        if not files:
            return None
        return set().union(*(self._names_by_file.get(file, ()) for file in files))

    @cached_property
    def _names_by_file(self) -> dict[str | None, set[str]]:
        found: dict[str | None, set[str]] = {}
        for code in self._names.codes.values():
            found.setdefault(code.co_filename, set()).update(code.co_names)
        return found


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _ABSENT


def _is_ours(cls: type, or_derived: bool = True) -> bool:
    classes = cls.__mro__ if or_derived else (cls,)
    return any(each.__module__.startswith("lazytensor.") for each in classes)


def _is_transparent(cls: type) -> bool:
    """Whether its instances keep their state in attributes. Its bases are looked at in turn."""
    written_in_python = "__dict__" in dir(cls) or hasattr(cls, "__slots__")
    return written_in_python and purity.kind_of(cls.__module__) is not Kind.OPAQUE


def _is_stateless(thing: Any) -> bool:
    """Functions written in C, what describes a type, and marks such as `object()`."""
    kind = type(thing)
    plain = kind in (object, type(...), types.MemberDescriptorType, types.UnionType)
    describes = kind.__module__ == "typing" or kind.__name__ == "_tuplegetter"
    caches = hasattr(thing, "cache_info")
    return plain or describes or (callable(thing) and hasattr(thing, "__name__") and not caches)


def _decorates(function: FunctionType) -> bool:
    """`@no_grad()` and `@contextmanager` leave a function of contextlib's."""
    return function.__globals__.get("__name__") == "contextlib"

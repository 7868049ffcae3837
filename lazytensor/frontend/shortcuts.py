"""Following what a call recorded the last time, without its inference or views' routes.

A front end keys a call by all that decides its nodes: the types and layouts of its tensors, and the
values of its other arguments. A call that shows any other effect gets no shortcut, but for a check
of data that the host has made, which is made again.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from lazytensor.config import settings
from lazytensor.dtypes import DType
from lazytensor.errors import Warnings, user_origin
from lazytensor.ir.checks import Failure
from lazytensor.ir.instruction import Instruction, Projection
from lazytensor.ir.node import Node, picker
from lazytensor.ir.op import OMITTED
from lazytensor.metrics import tally
from lazytensor.runtime.record.bind import passes_on_host
from lazytensor.runtime.step.thread import ThreadState
from lazytensor.views.storage import Storage

_LIMIT = 32_768
_KEYED_AS_IS = frozenset({int, str, type(None), DType, type(OMITTED)})
_INTS, _BOOLS = frozenset({int}), frozenset({bool})
_sharding_of = attrgetter("sharding")
_new = object.__new__

# What each front end's calls recorded; 0 after one call, and False where that varies.
learnt: dict[Hashable, Any] = {}


class Unkeyed(Exception):
    """The call has an argument that its value does not describe, such as a generator."""


def constant_key(value: Any) -> Any:
    """Unlike `==`, it tells 1 from 1.0 and True, and 0.0 from -0.0."""
    kind = type(value)
    if kind in _KEYED_AS_IS:
        return value
    if kind is float:
        return kind, value or repr(value)
    if kind is bool:
        return kind, value
    if isinstance(value, (list, tuple)):
        is_sizes = _INTS.issuperset(map(type, value))
        if not is_sizes and _BOOLS.issuperset(map(type, value)):
            return _BOOLS, *value
        return tuple(value) if is_sizes else (kind, *map(constant_key, value))
    raise Unkeyed


def _are_plain(storages: list[Storage], written: Iterable[int]) -> bool:
    """A write records other nodes if its target aliases an argument, or one is pinned to a mesh."""
    if any(map(_sharding_of, storages)):
        return False
    is_distinct = len(set(storages)) == len(storages)
    return is_distinct or all(storages.count(storages[i]) == 1 for i in written)


class Step(NamedTuple):
    instruction: Instruction
    operands: list[int]
    numbers: tuple[Any, ...]


class Shortcut:
    """Values are numbered: the nodes in the arguments' storages, then the new nodes.

    The native recorder reads its public attributes, and has a `follow` of its own.
    """

    # What the front end needs to turn the new storages into the call's result.
    form: Any = None

    def __init__(self, lesson: Lesson, nodes: list[Node], made: Sequence[Storage | None]) -> None:
        """Raises KeyError if a node came from elsewhere."""
        values: dict[Node, int] = {}
        pairs = [(values.setdefault(node, i), i) for i, node in enumerate(lesson.nodes)]
        # Where two arguments held one node, the graph cannot tell which of them was read.
        self.twins = [(first, other) for first, other in pairs if first != other]
        values.update(zip(nodes, count(len(pairs))))
        self.steps = [
            Step(x.instruction, [values[each] for each in x.operands], tuple(x.numbers))
            for x in nodes
        ]
        self._steps = [(x.instruction, picker(x.operands), x.numbers) for x in self.steps]
        # The host has checked their data, and must do so in each call.
        self._checked = [x for x in self.steps if x.instruction.is_verified]
        if any(value >= len(pairs) for x in self._checked for value in x.operands):
            raise KeyError("a value that is checked is made within the call")
        self.has_checks = bool(self._checked)
        self.counters = [
            x.instruction.op.counter for x in nodes if type(x.instruction) is not Projection
        ]
        # For each new storage: its value, its layout, and whether it is uninitialised.
        self.made = [
            (values[x.node], x.layout, bool(x.epoch and not x.version)) if x else (0, None, False)
            for x in made
        ]
        self._written = lesson.written()
        self.writes = [(i, values[lesson.storages[i].node]) for i in self._written]

    def passes_checks(self, nodes: Sequence[Node]) -> bool:
        return all(
            passes_on_host(x.instruction.unverified, [nodes[i] for i in x.operands], x.numbers)
            for x in self._checked
        )

    def follow(self, state: ThreadState, storages: list[Storage]) -> list[Any] | None:
        """Record the call, and return its new storages. None if it must take the long way."""
        pending, values = state.pending, []
        nodes = pending.nodes
        for storage in storages:
            node = storage.node
            if type(node.buffer) is Failure:
                return None
            values.append(node)
        size = len(nodes) + len(self._steps)
        if size > pending.next_size_check or size > settings.max_graph_size or state.effects:
            return None
        for first, other in self.twins:
            if values[first] is not values[other]:
                return None
        if self.writes and not _are_plain(storages, self._written):
            return None
        if self.has_checks and not self.passes_checks(values):
            return None
        # All of this is written out, since it runs for nearly every op.
        origin = state.origin or user_origin(state.scope, 3)
        for instruction, pick, numbers in self._steps:
            node = _new(Node)
            node.instruction = instruction
            node.type = instruction.type
            node.operands = pick(values)
            node.numbers = numbers
            node.origin = origin
            node.buffer = None
            values.append(node)
            nodes.append(node)
        for counter in self.counters:
            tally[counter] += 1
        for position, value in self.writes:
            storages[position].replace(values[value])
        made: list[Storage | None] = []
        for value, layout, is_uninitialised in self.made:
            if layout is None:
                made.append(None)
            else:
                made.append(storage := _new(Storage))
                storage.node = values[value]
                storage.layout = layout
                if is_uninitialised:
                    storage.mark_uninitialised()
        return made


class Lesson:
    """Watches a call that takes the long way."""

    def __init__(self, state: ThreadState, storages: list[Storage], key: Hashable = None) -> None:
        self._state, self._key, self.storages = state, key, storages
        self.nodes = [storage.node for storage in storages]
        self._versions = [storage.version for storage in storages]
        self._start, self._marks = len(state.pending.nodes), self._effects()

    @classmethod
    def begin(cls, state: ThreadState, key: Hashable, storages: list[Storage]) -> Lesson | None:
        """Only for a call that has come before: one with a changing number never comes again."""
        known = learnt.get(key)
        if known is None:
            if len(learnt) >= _LIMIT:
                learnt.clear()
            learnt[key] = 0
        is_due = known is not None and known is not False and not state.effects
        return cls(state, storages, key) if is_due else None

    def _effects(self) -> tuple[Any, ...]:
        state = self._state
        return state.transaction.epoch, state.effect_count, Warnings.count

    def written(self) -> list[int]:
        pairs = enumerate(zip(self.storages, self._versions))
        return [i for i, (storage, version) in pairs if storage.version != version]

    def shortcut(self, made: Sequence[Storage | None]) -> Shortcut | Literal[False] | None:
        """False if such a call can have none, and None if this one does not tell.

        `made` are the storages of the results.
        """
        # A barrier may only have fallen within the call by chance.
        if self._state.transaction.epoch is not self._marks[0]:
            return None
        if (written := self.written()) and not _are_plain(self.storages, written):
            return None
        new = list(filter(None, made))
        if self._effects() != self._marks or len(set(new).difference(self.storages)) < len(new):
            return False
        try:
            return Shortcut(self, self._state.pending.nodes[self._start :], made)
        except KeyError:
            return False

    def end(self, made: Sequence[Storage | None], form: Any) -> None:
        if (shortcut := self.shortcut(made)) is not None:
            learnt[self._key] = shortcut
        if shortcut:
            shortcut.form = form

"""The in-place writes since the last barrier, which commits them or takes them back."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from lazytensor.errors import OutOfMemoryError
from lazytensor.ir.checks import Failure
from lazytensor.ir.node import Node
from lazytensor.ir.program import pending_ancestry


def successors_of(writes: list[tuple[weakref.ref[Any], Node]]) -> dict[int, int]:
    """The native recorder replaces this function."""
    successors = {}
    for reference, old in reversed(writes):
        slot = reference()
        if slot is not None and slot.node is not old and slot.node.type is old.type:
            successors[id(old)] = id(slot.node)
    return successors


class Transaction:
    """A *step* runs from a backward pass to the end of an optimizer's step. If its graph cannot
    run, it is undone as a whole, so that the weights keep their values."""

    def __init__(self) -> None:
        # Each slot that was written, and the node that it held before.
        self.writes: list[tuple[weakref.ref[Any], Node]] = []
        # Renewed at each barrier and where a step begins. A slot logs one write per epoch.
        self.epoch = object()
        # Where in `writes` the step began.
        self.step_start: int | None = None
        # True in a backward pass or an optimizer's step.
        self.is_stepping = False
        # What takes back the step's work on the host, such as an optimizer's counts.
        self.undos: list[Callable[[], Any]] = []
        # For each log that a barrier has closed: its slots, their old nodes, and its `step_start`.
        self.closed: list[
            tuple[Sequence[weakref.ref[Any]], list[weakref.ref[Node]], int | None]
        ] = []

    def begin_step(self) -> None:
        if self.step_start is None:
            self.step_start, self.epoch = len(self.writes), object()

    def close(self) -> dict[int, int]:
        """Let go of the old nodes, so that their buffers can be donated, and start a new log.

        Returns a map from the id of each old node to the new one's.
        """
        writes, self.writes, self.epoch = self.writes, [], object()
        start, self.step_start = self.step_start, None
        if writes:
            slots, olds = zip(*writes)
            self.closed.append((slots, list(map(weakref.ref, olds)), start))
        return successors_of(writes)

    def _closed_writes(self) -> Iterator[tuple[Any, Node | None, bool]]:
        """Each one's slot and old node, if they still live, and whether it is in the step."""
        for slots, olds, start in self.closed:
            for position, (slot, old) in enumerate(zip(slots, olds)):
                yield slot(), old(), start is not None and position >= start

    def commit(self) -> None:
        self.closed, self.undos, self.is_stepping = [], [], False

    def dispensable(self, nodes: list[Node]) -> list[Node]:
        """`nodes`, but for those that give the weights their values before the step."""
        before = (old for _, old, in_step in self._closed_writes() if in_step)
        needed = set(pending_ancestry(filter(None, before)))
        return [node for node in nodes if node not in needed]

    def abort(self, nodes: list[Node], blamed: Collection[Node], error: Exception) -> None:
        """Fail the `blamed` nodes and those that need them, and undo their writes. The other
        `nodes` stay pending."""
        # Take hold of the old values first: only the nodes that are about to fail may keep them.
        writes = list(self._closed_writes())[::-1]
        failure = Failure(error)
        for node in nodes:
            if node in blamed or any(each.buffer is failure for each in node.operands):
                node.resolve(failure)
        is_torn = any(x and in_step and x.node.buffer is failure for x, _, in_step in writes)
        undoes_step = is_torn or isinstance(error, OutOfMemoryError)
        for slot, old, in_step in writes:
            if slot and old and ((in_step and undoes_step) or slot.node.buffer is failure):
                slot.node = old
        for undo in reversed(self.undos) if undoes_step else ():
            undo()
        self.commit()

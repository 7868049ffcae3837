"""One recording of a function: where its graph's inputs come from, and where its outputs go."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from sys import getrefcount
from time import perf_counter
from typing import Any, NamedTuple

from lazytensor.errors import user_origin
from lazytensor.ir.checks import Failure
from lazytensor.ir.node import Node
from lazytensor.ir.program import Capture, Program, Recording
from lazytensor.lowering import meshes
from lazytensor.lowering.executable import Executable
from lazytensor.metrics import tally
from lazytensor.replay.watching import Watcher
from lazytensor.runtime import barrier, cache, events, execution, rollback, spmd
from lazytensor.runtime.state import ThreadState, barrier_lock
from lazytensor.tensors.tensor import Tensor, alias
from lazytensor.views.layout import Layout, contiguous
from lazytensor.views.storage import Storage

_node_of = attrgetter("node")
_buffer_of = attrgetter("buffer")
_NO_VALUE = frozenset({type(None), Failure})
# The storage, the list of nodes, and `map` itself.
_UNSHARED = 3


class _View(NamedTuple):
    """A tensor to make on each replay, from the storage with this number."""

    storage: int
    layout: Layout


class Plan:
    """Storages are numbered: the arguments', the accumulating gradients', the others that were
    there before the call, and then those that it makes. Values are numbered too: the graph's
    outputs, then the nodes that the storages held before the call."""

    def __init__(
        self,
        watcher: Watcher,
        arguments: Sequence[Tensor],
        results: Sequence[Any],
        program: Program,
        capture: Capture,
    ) -> None:
        self.guards = watcher.guards
        self._gradient_owners = list(watcher.gradients_read)
        changing = [each._storage for each in arguments] + list(watcher.gradients_read.values())
        self._storages = [each for each in watcher.storages if each not in changing]
        outputs = [capture.nodes[value] for value in program.outputs]
        numbering = _Numbering(watcher, changing, self._storages, outputs)
        self._inputs = [numbering.value(node) - len(outputs) for node in capture.inputs]
        self._output_types = [node.type for node in outputs]
        self._writes = [
            (numbering.storages[storage], numbering.value(storage.node))
            for storage in watcher.storages
            if watcher.first_holder.get(storage.node) is not storage
        ]
        self.written_arguments = [number for number, _ in self._writes if number < len(arguments)]
        self._gradients = [(each, numbering.view(each._grad)) for each in watcher.gradients_set]
        self._undo = rollback.GradientDropper(
            watcher.gradients_set.keys() - watcher.gradients_read.keys()
        )
        self._results = list(map(numbering.view, results))
        self._made = numbering.finish()
        self.program = self._with_safe_donations(program, capture, watcher)
        self._origins = [node.origin for node in capture.nodes]
        self._numbers = capture.numbers
        self._actions = [(action, _places(got, capture.numbers)) for action, got in watcher.actions]
        self._executable: Executable | None = None

    def _with_safe_donations(self, program: Program, capture: Capture, watcher: Watcher) -> Program:
        """A constant is needed again, and the node of an argument belongs to the caller."""
        first = len(program.instructions)
        kept = tuple(
            (value, output)
            for value, output in program.donations
            if watcher.first_holder.get(capture.inputs[value - first]) in self._storages
        )
        self._donated = [self._inputs[value - first] for value, _ in kept]
        self._receivers = [program.outputs.index(output) for _, output in kept]
        self._others = [i for i in range(len(program.outputs)) if i not in self._receivers]
        return program._replace(donations=kept)

    def replay(self, state: ThreadState, arguments: list[Storage]) -> list[Any] | None:
        """The leaves of the result, or None, with nothing done, if an input has no value or
        another sharding."""
        start = perf_counter()
        if meshes.known:
            spmd.catch_up()
        if state.error_word is not None and not self.program.guarded:
            barrier.raise_data_error("lt.compile")
        gradients = [owner._grad._storage for owner in self._gradient_owners]  # type: ignore[union-attr]
        storages = arguments + gradients + self._storages
        with barrier_lock:
            nodes = list(map(_node_of, storages))
            if not _NO_VALUE.isdisjoint(map(type, map(_buffer_of, nodes))):
                return None
            if meshes.known and not spmd.fits(self.program, [nodes[i] for i in self._inputs]):
                return None
            kind, executable = self._obtain()
            rollback.on_error(self._undo, even_if_later=True)
            values = self._launch(state, executable, storages, nodes) + nodes
            for number, value in self._writes:
                storage = storages[number]
                storage.node = values[value]
                storage.version += 1
            storages += [Storage(values[value], layout) for value, layout in self._made]
            for owner, view in self._gradients:
                owner._grad = _build(view, storages)
            barrier.close_graph(state)
        events.log(kind, "lt.compile", user_origin(), start, len(self._origins))
        if state.error is not None:
            barrier.raise_data_error("lt.compile")
        return [_build(each, storages) for each in self._results]

    def _obtain(self) -> tuple[str, Executable]:
        if self._executable:
            tally["cache_hits"] += 1
            return "cache_hit", self._executable
        kind, self._executable = cache.find_or_build(self.program)
        return kind, self._executable

    def _launch(
        self, state: ThreadState, executable: Executable, storages: list[Storage], nodes: list[Node]
    ) -> list[Node]:
        numbers = self._numbers.copy()
        for action, places in self._actions:
            found = action()
            for source, target in places:
                numbers[target] = found[source]
        if max(map(getrefcount, map(nodes.__getitem__, self._donated)), default=0) > _UNSHARED:
            self._unshare(storages, nodes)
        # Nothing else holds a donated node, so it can stand for the new value too.
        outputs: list[Any] = [None] * len(self._output_types)
        for output, number in zip(self._receivers, self._donated):
            outputs[output] = nodes[number]
        for output in self._others:
            outputs[output] = Node.holding(None, self._output_types[output])
        for owner, _ in self._gradients:
            owner._grad = None
        recording = Recording(self.program, numbers, self._origins)
        events.last_run.append(recording)
        inputs = list(map(nodes.__getitem__, self._inputs))
        execution.launch(state, executable, recording, inputs, outputs)
        return outputs

    def _unshare(self, storages: list[Storage], nodes: list[Node]) -> None:
        counts = list(map(getrefcount, map(nodes.__getitem__, self._donated)))
        for number, references in zip(self._donated, counts):
            if references > _UNSHARED:
                copy = Node.holding(nodes[number].buffer.copy(), nodes[number].type)
                storages[number].node = nodes[number] = copy


class _Numbering:
    """Hands out a Plan's numbers. A constant of the graph joins `fixed` as a storage of its own."""

    def __init__(
        self, watcher: Watcher, changing: list[Storage], fixed: list[Storage], outputs: list[Node]
    ) -> None:
        self._watcher, self._fixed = watcher, fixed
        self._outputs = {node: number for number, node in enumerate(outputs)}
        self._first_fixed = len(changing)
        self.storages = {storage: number for number, storage in enumerate(changing + fixed)}
        self._made: dict[Storage, int] = {}

    def value(self, node: Node) -> int:
        if node in self._outputs:
            return self._outputs[node]
        storage = self._watcher.first_holder.get(node)
        if storage is None:
            storage = Storage(node, contiguous(node.type))
            self.storages[storage] = self._first_fixed + len(self._fixed)
            self._fixed.append(storage)
        return len(self._outputs) + self.storages[storage]

    def view(self, leaf: Any) -> Any:
        """A _View for a tensor that the call made; anything else stays as it is."""
        if not isinstance(leaf, Tensor):
            return leaf
        storage = leaf._storage.real
        if storage in self.storages and self._watcher.is_new(leaf):
            return _View(self.storages[storage], leaf._layout)
        if not self._watcher.is_new(storage):
            return leaf
        # Counted from the end, since constants may yet be added before them.
        return _View(-1 - self._made.setdefault(storage, len(self._made)), leaf._layout)

    def finish(self) -> list[tuple[int, Layout]]:
        """The value and the layout of each storage to make."""
        return [(self.value(storage.node), storage.layout) for storage in reversed(self._made)]


def _build(leaf: Any, storages: list[Storage]) -> Any:
    return alias(storages[leaf.storage], leaf.layout) if type(leaf) is _View else leaf


def _places(returned: Sequence[Any] | None, numbers: list[Any]) -> list[tuple[int, int]]:
    """Where each number that an action returned stands among the graph's runtime numbers."""
    sources = {id(number): source for source, number in enumerate(returned or ())}
    return [(sources[id(n)], target) for target, n in enumerate(numbers) if id(n) in sources]

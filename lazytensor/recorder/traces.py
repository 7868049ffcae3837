"""Deciding what a barrier computes, returns and donates, and remembering that for the next step.

Liveness is read from reference counts. A node with more references than the graph accounts for is
held by a tensor, a saved activation or another thread, whichever front end made it. So a graph with
the instructions, wiring and counts of a known trace has its Program, as a few loops in C confirm.
One that differs only in sizes has that Program with its own instructions.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain, count
from operator import attrgetter
from sys import getrefcount
from typing import Any, NamedTuple

from lazytensor.ir.instruction import Instruction
from lazytensor.ir.node import Node, picker
from lazytensor.ir.op import Trait
from lazytensor.ir.program import Capture, Program
from lazytensor.recorder import liveness

_instruction_of = attrgetter("instruction")
_form_of = attrgetter("form")
_operands_of = attrgetter("operands")
_numbers_of = attrgetter("numbers")


class LiveGraph(NamedTuple):
    """A Program, and the nodes that it stands for."""

    program: Program
    nodes: list[Node]
    inputs: list[Node]
    numbers: list[Any]
    # The inputs that are appended to and that nothing else holds, by their positions.
    spare: tuple[int, ...] = ()

    @classmethod
    def of(cls, nodes: list[Node], roots: Iterable[Node]) -> LiveGraph:
        """The outputs are those of `roots` that are among the pending `nodes`. None is donated."""
        capture = Capture(nodes)
        outputs = (x for x in dict.fromkeys(roots) if x.buffer is None and x in capture.numbering)
        return cls(capture.program(outputs), nodes, capture.inputs, capture.numbers)


class Pattern(NamedTuple):
    """What a graph must have in common with a trace, for the native recorder to confirm."""

    instructions: list[Instruction]
    wiring: Sequence[int]
    # For each value whose count matters: how many references it has, apart from a list's.
    holders: list[tuple[int, int]]
    # The inputs that a write has replaced, each with the node that took its place.
    replaced: list[tuple[int, int]]
    write_count: int
    # The values that the Program keeps, of the nodes and of the inputs.
    live: list[int]
    used: list[int]


def repeated(
    known: deque[Trace], nodes: list[Node], successors: dict[int, int]
) -> LiveGraph | None:
    """`find` in one native pass, if there is that and a trace fits.

    All of `nodes` are then pending and on one device, and all their inputs have values.
    """
    for trace in known if Trace.matcher else ():
        if len(trace.instructions) == len(nodes) and (found := trace.match(nodes, successors)):
            _move_to_front(known, trace)
            return trace.graph_of(*found)
    return None


def _move_to_front(known: deque[Trace], trace: Trace) -> None:
    if trace is not known[0]:
        known.remove(trace)
        known.appendleft(trace)


def find(known: deque[Trace], nodes: list[Node], successors: dict[int, int]) -> LiveGraph:
    """The live part of `nodes`, which are pending, on one device, and in no other list.

    `successors` maps the id of each node that a write has replaced to that of the new one.
    """
    for trace in known:
        if len(trace.instructions) == len(nodes) and (graph := trace.follow(nodes, successors)):
            _move_to_front(known, trace)
            return graph
    liveness.keep_young(len(nodes))
    known.appendleft(trace := Trace(nodes, successors))
    return trace.graph(nodes, trace.inputs(nodes)[0])


class Trace:
    """Values are numbered: the nodes, dead ones too, then their inputs. It holds none of them."""

    # The native recorder sets it. It makes `match`.
    matcher: Callable[[Pattern], Any] | None = None

    def __init__(self, nodes: list[Node], successors: dict[int, int]) -> None:
        capture = Capture(nodes)
        self.instructions, wiring = list(capture.instructions), capture.wiring
        inputs = capture.inputs
        del capture
        self._wiring, self._edge_count = picker(wiring), len(wiring)
        edges = {value: edge for edge, value in enumerate(wiring)}
        self._inputs = picker(
            [edges[value] for value in range(len(nodes), len(nodes) + len(inputs))]
        )
        values = dict(zip(map(id, nodes), count()))
        replaced = {
            position: values[new]
            for position, new in enumerate(map(successors.get, map(id, inputs)))
            if new in values
        }
        self._old, self._new = picker(list(replaced)), picker(list(replaced.values()))
        # Read once: a collection or another thread may lower them at any time.
        self._counts, counts = list(map(getrefcount, nodes)), list(map(getrefcount, inputs))
        appended = _appended_to(self.instructions, wiring)
        counted = [*replaced, *(value - len(nodes) for value in appended)]
        self._counted = picker(counted)
        self._input_counts = self._counted(counts)
        uses = Counter(wiring)
        held = [n > liveness.UNHELD + uses[value] for value, n in enumerate(self._counts + counts)]
        whole = Program(tuple(self.instructions), wiring)
        # Only the traceback of an interrupt can hold the node behind several results.
        outputs = [i for i, x in enumerate(nodes) if held[i] and type(x.type) is not tuple]
        donors: dict[int, int] = {}
        for position, new in replaced.items():
            old = len(nodes) + position
            if held[new] and not held[old] and nodes[new].type is inputs[position].type:
                donors.setdefault(new, old)
        self.program, live, used = _pruned(whole, outputs, donors)
        self._live, self._used = picker(live), picker([value - len(nodes) for value in used])
        self._spare = tuple(
            i for i, value in enumerate(used) if value in appended and not held[value]
        )
        self._numbered = picker([i for i in live if self.instructions[i].number_dtypes])
        holders = [*enumerate(self._counts), *((len(nodes) + i, counts[i]) for i in counted)]
        self._pattern = Pattern(
            self.instructions,
            wiring,
            [(value, count - liveness.UNHELD) for value, count in holders],
            [(len(nodes) + old, new) for old, new in replaced.items()],
            len(successors),
            live,
            used,
        )

    @cached_property
    def match(self) -> Callable[..., tuple[bool, list[Node], list[Node], list[Any]] | None]:
        assert Trace.matcher
        return Trace.matcher(self._pattern)

    def inputs(self, nodes: list[Node]) -> tuple[list[Node], bool]:
        """Also whether the nodes are wired as the trace is."""
        edges = list(chain.from_iterable(map(_operands_of, nodes)))
        if len(edges) != self._edge_count:
            return [], False
        inputs = list(self._inputs(edges))
        return inputs, list(self._wiring(nodes + inputs)) == edges

    def follow(self, nodes: list[Node], successors: dict[int, int]) -> LiveGraph | None:
        if len(successors) != self._pattern.write_count:
            return None
        if list(map(getrefcount, nodes)) != self._counts:
            return None
        instructions = list(map(_instruction_of, nodes))
        is_resized = instructions != self.instructions
        if is_resized and list(map(_form_of, instructions)) != self._forms:
            return None
        inputs, is_wired = self.inputs(nodes)
        if (
            not is_wired
            or len(set(inputs)) < len(inputs)
            or self._counted(list(map(getrefcount, inputs))) != self._input_counts
            or list(map(successors.get, map(id, self._old(inputs))))
            != list(map(id, self._new(nodes)))
        ):
            return None
        graph = self.graph(nodes, inputs, is_resized)
        # An input of the trace may be one of the nodes here, and then it has no value.
        return None if _has_pending(graph.inputs) else graph

    def graph(self, nodes: list[Node], inputs: list[Node], is_resized: bool = False) -> LiveGraph:
        numbers = list(chain.from_iterable(map(_numbers_of, self._numbered(nodes))))
        return self.graph_of(is_resized, list(self._live(nodes)), list(self._used(inputs)), numbers)

    def graph_of(
        self, is_resized: bool, live: list[Node], used: list[Node], numbers: list[Any]
    ) -> LiveGraph:
        program = self.program
        if is_resized:
            liveness.keep_young(len(live), is_resized)
            program = program._replace(instructions=tuple(map(_instruction_of, live)))
        return LiveGraph(program, live, used, numbers, self._spare)

    @cached_property
    def _forms(self) -> list[str]:
        return list(map(_form_of, self.instructions))


def _appended_to(instructions: list[Instruction], wiring: tuple[int, ...]) -> dict[int, None]:
    starts = accumulate((each.arity for each in instructions), initial=0)
    firsts = (wiring[i] for i, x in zip(starts, instructions) if Trait.JOINS in x.op.traits)
    return dict.fromkeys(value for value in firsts if value >= len(instructions))


def _has_pending(nodes: list[Node]) -> bool:
    return type(None) in map(type, map(attrgetter("buffer"), nodes))


def _pruned(
    whole: Program, outputs: list[int], donors: dict[int, int]
) -> tuple[Program, list[int], list[int]]:
    """Without what no output needs; and the values that are left of each kind.

    `donors` maps outputs to inputs.
    """
    steps, needed = list(whole.steps()), set(outputs)
    for value in reversed(range(len(steps))):
        if value in needed:
            needed.update(steps[value][1])
    live = [value for value in range(len(steps)) if value in needed]
    wiring = [wire for value in live for wire in steps[value][1]]
    used = [value for value in dict.fromkeys(wiring) if value >= len(steps)]
    new = dict(zip(live + used, count()))
    instructions = tuple(steps[value][0] for value in live)
    donations = sorted((new[old], new[output]) for output, old in donors.items() if old in new)
    program = Program(
        instructions,
        tuple(map(new.__getitem__, wiring)),
        tuple(
            dict.fromkeys([*(output for _, output in donations), *map(new.__getitem__, outputs)])
        ),
        tuple(donations),
    )
    return program, live, used

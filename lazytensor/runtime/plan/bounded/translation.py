"""From a Program to one on padded values. Each op's rule sees the true sizes, so the result is
right for them whatever the family has guessed."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from lazytensor.errors import Refusal
from lazytensor.ir import padding
from lazytensor.ir.instruction import Instruction, Projection
from lazytensor.ir.node import Node, picker
from lazytensor.ir.op import Op, Trait
from lazytensor.ir.program import Program
from lazytensor.ir.sharding import Placement, Sharding
from lazytensor.ir.types import Shape, TensorType
from lazytensor.runtime.plan.bounded import exact
from lazytensor.runtime.plan.bounded.families import Bounds, Variables
from lazytensor.runtime.plan.bounded.rewrite import Rewrite, Unbounded
from lazytensor.runtime.plan.bounded.values import Builder, Own, PaddedValue, padded_shape, plain


class Bounded(NamedTuple):
    """A Program on padded values. The other fields hold positions in the one that it came from."""

    program: Program
    # Those past the end are among the tables.
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    # Those past the end are among the sizes.
    numbers: tuple[int, ...]
    steps: tuple[int, ...]
    # By their own positions: the shapes of the padded inputs, and the outputs that are padded.
    input_shapes: tuple[tuple[int, Shape], ...]
    padded_outputs: tuple[int, ...]
    # The steps that run at their true sizes, and why.
    unbounded: tuple[tuple[int, str], ...]


def rule_for(op: Op) -> Any:
    return op.padding_rule or (Rewrite.elementwise if op.pointwise else None)


class _Draft:
    """The padded Program so far. Until it is complete, the wire of input `i` is `~i`."""

    def __init__(self, own_numbers: int) -> None:
        self.instructions: list[Instruction] = []
        self.wiring: list[int] = []
        # Positions among the source's numbers, of which it has `own_numbers`, and then the sizes.
        self.numbers: list[int] = []
        self.own_numbers = own_numbers
        # The step of the source that each instruction came from.
        self.steps: list[int] = []


class Translation:
    def __init__(
        self, program: Program, types: Sequence[TensorType], variables: Variables, bounds: Bounds
    ) -> None:
        self._source, self._variables, self._bounds = program, variables, bounds
        self._draft = _Draft(len(program.number_dtypes()))
        self._unbounded: list[tuple[int, str]] = []
        self._rewrites: dict[Hashable, Any] = {}
        self.sizes: list[Any] = []
        self.tables: list[Node] = []
        # For each value of the source. An op with several results has a list of their Values.
        self._types = [*(each.type for each in program.instructions), *types]
        self._wires: list[Any] = [0] * len(program.instructions) + [~i for i in range(len(types))]
        self._paddings: dict[int, Any] = {}
        self._appends: dict[int, int] = {}
        for value in range(len(program.instructions), len(self._types)):
            if variables.varies[value]:
                entries = range(variables.starts[value], variables.starts[value + 1])
                if any(dims := tuple(map(bounds.dim, entries))):
                    self._paddings[value] = dims, True
        self._walk()

    def _walk(self) -> None:
        wires, paddings, varies = self._wires, self._paddings, self._variables.varies
        is_padded = paddings.keys()
        for value, (instruction, operands, own) in enumerate(self._source.steps()):
            if type(instruction) is Projection and type(wires[operands[0]]) is list:
                self._bind(value, wires[operands[0]][instruction.index])
            elif varies[value] or not is_padded.isdisjoint(operands):
                self._rewrite(value, instruction, operands, own.start)
            else:
                wires[value] = len(self._draft.instructions)
                self._draft.instructions.append(instruction)
                self._draft.wiring += map(wires.__getitem__, operands)
                self._draft.numbers += range(own.start, own.stop)
                self._draft.steps.append(value)

    def _value(self, value: int, wire: int) -> PaddedValue:
        true = self._types[value]
        dims, is_clean = self._paddings.get(value) or ((None,) * true.ndim, True)
        shape = padded_shape(dims, true.shape)
        return PaddedValue(wire, TensorType(shape, true.dtype, true.device), dims, is_clean)

    def _rewrite(
        self, value: int, instruction: Instruction, operands: Sequence[int], numbers: int
    ) -> None:
        """Layers repeat, so most steps have the rewrite of an earlier one."""
        start, end = self._variables.starts[value : value + 2]
        key = instruction, *map(self._paddings.get, operands), *self._variables.by_entry[start:end]
        if key not in self._rewrites:
            given = [self._value(each, ~i) for i, each in enumerate(operands)]
            step, *rest = _rewritten(instruction, given, self._bounds, start)
            self._rewrites[key] = step, *rest, list(map(self._add_table, step.tables))
        step, results, reason, tables = self._rewrites[key]
        results = self._splice(step, results, value, [*operands, *tables], numbers)
        if reason:
            self._unbounded.append((value, reason))
        if instruction.projections:
            self._wires[value] = results
        else:
            self._bind(value, *results)
        if Trait.JOINS in instruction.op.traits:
            self._appends[value] = operands[0]

    def _add_table(self, table: Node) -> int:
        """It becomes one more input of the source."""
        self.tables.append(table)
        self._wires.append(~(len(self._wires) - len(self._source.instructions)))
        return len(self._wires) - 1

    def _splice(
        self, step: Builder, results: list[Any], value: int, operands: Sequence[int], numbers: int
    ) -> list[Any]:
        base = len(self._draft.instructions)

        def moved(wire: int) -> int:
            return base + wire if wire >= 0 else self._wires[operands[~wire]]

        self._draft.instructions += step.instructions
        self._draft.wiring += map(moved, step.wires)
        self._draft.steps += [value] * len(step.instructions)
        for number in step.numbers:
            if isinstance(number, Own):
                self._draft.numbers.append(numbers + number.position)
            else:
                self._draft.numbers.append(self._draft.own_numbers + len(self.sizes))
                self.sizes.append(number.value)
        return [each and each._replace(wire=moved(each.wire)) for each in results]

    def _bind(self, value: int, result: PaddedValue) -> None:
        self._wires[value] = result.wire
        if any(result.dims):
            self._paddings[value] = result.dims, result.is_clean
            self._bounds.adopt(self._variables.starts[value], result.dims)

    def _output(self, value: int, taken: set[int]) -> int:
        """The wire of an output: a value of its own, with zeros as padding, and that at the end."""
        wire = self._wires[value]
        dims, is_clean = self._paddings.get(value) or ((), True)
        if not is_clean or wire < 0 or wire in taken or any(x != plain(x) for x in dims):
            step = Builder(self._source.device)
            result = step.filled(step.compact(self._value(value, ~0)))
            result = result if step.instructions else step.emit(padding.same, result)
            wire = self._splice(step, [result], value, [value], 0)[0].wire
        taken.add(wire)
        return wire

    def finished(self, spare: Sequence[int]) -> Bounded:
        source, first, taken = self._source, len(self._source.instructions), set[int]()
        results = {value: self._output(value, taken) for value in source.outputs}
        used = sorted({~wire for wire in self._draft.wiring if wire < 0})
        places = {~old: len(self._draft.instructions) + new for new, old in enumerate(used)}
        input_types = {
            i: self._value(first + i, 0).type for i in used if first + i in self._paddings
        }
        donors = {new: old for old, new in source.donations}
        free = {first + i for i in spare}.difference(donors.values())
        for new, old in self._appends.items():
            if new in results and new not in donors and old in free:
                donors[new] = old
                free.remove(old)
        donations = {
            new: places[wire]
            for new, old in donors.items()
            if (wire := self._wires[old]) in places
            and self._draft.instructions[results[new]].type
            is input_types.get(~wire, self._types[old])
        }
        order = sorted(donations, key=donations.__getitem__)
        order += [value for value in source.outputs if value not in donations]
        program = Program(
            tuple(self._draft.instructions),
            tuple(map(places.get, self._draft.wiring, self._draft.wiring)),
            tuple(map(results.__getitem__, order)),
            tuple((donations[value], results[value]) for value in order[: len(donations)]),
        )
        positions = {value: i for i, value in enumerate(source.outputs)}
        if placement := source.placement:
            wished = dict(zip(source.outputs, placement.outputs))
            wished |= {new: placement.inputs[donors[new] - first] for new in donations}
            whole = (Sharding.replicated(placement.mesh, x.type.ndim) for x in self.tables)
            given = *placement.inputs, *whole
            inputs, outputs = picker(used)(given), map(wished.get, order)
            program = program._replace(
                placement=Placement(placement.mesh, tuple(inputs), tuple(outputs))
            )
        return Bounded(
            program,
            tuple(used),
            tuple(map(positions.__getitem__, order)),
            tuple(self._draft.numbers),
            tuple(self._draft.steps),
            tuple(
                (new, input_types[old].shape) for new, old in enumerate(used) if old in input_types
            ),
            tuple(i for i, value in enumerate(order) if value in self._paddings),
            tuple(self._unbounded),
        )


def _rewritten(
    instruction: Instruction, operands: list[PaddedValue], bounds: Bounds, start: int
) -> tuple[Rewrite, list[PaddedValue | None], str]:
    step = Rewrite(instruction, operands, bounds, start)
    try:
        is_empty = getattr(instruction.type, "size", None) == 0 and not instruction.checked
        if (rule := Rewrite.empty if is_empty else rule_for(instruction.op)) is None:
            raise Unbounded("it has no rule for padding")
        results = rule(step)
        results = results if type(results) is list else [results]
        _check(step, instruction, results)
        if not any(any(each.dims) for each in (*operands, *results) if each):
            # So that the Program is the same whether or not this step was thought to vary.
            step = Rewrite(instruction, operands, bounds, start)
            results = step.run()
    except (Unbounded, Refusal) as reason:
        step = Rewrite(instruction, operands, bounds, start)
        return step, exact.rewrite(step, operands), str(reason)
    return step, results, ""


def _check(step: Rewrite, instruction: Instruction, results: list[PaddedValue | None]) -> None:
    for value, true in zip(results, step.result_types, strict=True):
        if value:
            bounds = padded_shape(value.dims, true.shape)
            if value.shape != true.shape or bounds != value.type.shape:
                raise Unbounded("the size of its result does not follow from its operands")
    checks = any(each.checked for each in step.instructions)
    if checks != instruction.checked or not all(each.lowers for each in step.instructions):
        raise Unbounded("it would not check or run alike with padding")

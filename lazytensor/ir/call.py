"""A Program as one instruction. Both executors, and the printer, see it inlined."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn
from weakref import WeakValueDictionary

from lazytensor.errors import Origin, place_of
from lazytensor.ir.instruction import Instruction, NumberSlot, Projection
from lazytensor.ir.op import Namespace, Number, Op, Trait, Uncast
from lazytensor.ir.program import Program, Recording

_interned: WeakValueDictionary[Any, Call] = WeakValueDictionary()


def _call(xp: Namespace, operands: list[Uncast], numbers: list[Number]) -> NoReturn:
    raise AssertionError("a Call is inlined before it runs")


class Call(Instruction):
    """Its operands are the Program's inputs, and its results the Program's outputs."""

    _OP = Op(_call, name="call", traits=Trait.OPAQUE)

    def __init__(self, program: Program, origins: Sequence[Origin | None]) -> None:
        numbers = list(map(NumberSlot, program.number_dtypes()))
        super().__init__(self._OP, (program.input_types(), numbers), program.device)
        self.body = inlined(Recording(program, (), origins))
        self.text = f"call {program.digest()}"
        self.work = sum(each.work for each in program.instructions)
        self.checked = any(each.checked for each in program.instructions)
        self.sharding = next((x.sharding for x in program.instructions if x.sharding), None)
        results = [program.instructions[value] for value in program.outputs]
        self.type = tuple(result.type for result in results)
        self.projections = tuple(
            Projection(index, result.type, result.sharding) for index, result in enumerate(results)
        )

    @classmethod
    def of(cls, program: Program, origins: Sequence[Origin | None]) -> Call:
        """Interned, so that a Program which holds it finds its executable again."""
        key = program, tuple(each and (place_of(each), each[2]) for each in origins)
        return _interned.get(key) or _interned.setdefault(key, cls(program, origins))


def inlined(recording: Recording) -> Recording:
    """The same work without Calls. Inputs, numbers and outputs keep their order."""
    return inlined_with_calls(recording)[0]


def flat(program: Program) -> Program:
    return inlined(Recording(program, (), [None] * len(program.instructions))).program


def outer_step(program: Program, step: int) -> int:
    """The step of `program` that holds this step of its flat form."""
    # Each step stands in for its own origin, which inlining carries along.
    own: Any = range(len(program.instructions))
    recording, callers = inlined_with_calls(Recording(program, (), own))
    moved: Any = recording.origins
    return callers[step] if step in callers else moved[step]


def inlined_with_calls(recording: Recording) -> tuple[Recording, dict[int, int]]:
    """Also, for each step that came from a Call, the step of that Call."""
    program, numbers, origins = recording
    if Call not in map(type, program.instructions):
        return recording, {}
    steps: list[tuple[Instruction, list[int], Origin | None]] = []
    callers: dict[int, int] = {}
    inputs = range(len(program.instructions), max(program.wiring, default=0) + 1)
    # Until the steps have been counted, input `i` is `~i`.
    moved: dict[int, Any] = {value: ~i for i, value in enumerate(inputs)}
    for value, (instruction, operands, _) in enumerate(program.steps()):
        given = [moved[each] for each in operands]
        if isinstance(instruction, Call):
            body, _, inner_origins = instruction.body
            inner = [*range(len(steps), len(steps) + len(body.instructions)), *given]
            for (each, wires, _), origin in zip(body.steps(), inner_origins):
                callers[len(steps)] = value
                steps.append((each, [inner[wire] for wire in wires], origin))
            moved[value] = [inner[output] for output in body.outputs]
        elif isinstance(instruction, Projection) and type(given[0]) is list:
            moved[value] = given[0][instruction.index]
        else:
            moved[value] = len(steps)
            steps.append((instruction, given, origins[value]))

    def final(value: int) -> int:
        return value if value >= 0 else len(steps) + ~value

    whole = program._replace(
        instructions=tuple(instruction for instruction, _, _ in steps),
        wiring=tuple(final(wire) for _, wires, _ in steps for wire in wires),
        outputs=tuple(moved[value] for value in program.outputs),
        donations=tuple((final(moved[a]), moved[b]) for a, b in program.donations),
    )
    return Recording(whole, numbers, [origin for _, _, origin in steps]), callers

"""Turning a call into a node."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

from lazytensor import dtypes
from lazytensor.config import settings
from lazytensor.dtypes import DType
from lazytensor.errors import Refusal, user_origin
from lazytensor.fallback.namespace import CheckFailed
from lazytensor.ir.checks import Failure
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.node import Node
from lazytensor.ir.op import OMITTED, Op, Role
from lazytensor.metrics import seconds, tally
from lazytensor.recorder import inference
from lazytensor.recorder.keys import gather, static_key
from lazytensor.runtime import devices
from lazytensor.runtime.known import facts, proofs
from lazytensor.runtime.record import effects, size_cap, transfers
from lazytensor.runtime.record.known_nodes import compute_ahead, fact_of
from lazytensor.runtime.record.random import RandomState, default_state
from lazytensor.runtime.step import barrier
from lazytensor.runtime.step.slots import Slot
from lazytensor.runtime.step.thread import ThreadState, local

# An instruction, its operands and its runtime numbers.
Prepared = tuple[Instruction, list[Node], list[Any]]

_MEMO_LIMIT = 16_384
_STATIC = Role.STATIC
_KEYED_AS_IS = frozenset({int, str, type(None), DType, type(OMITTED)})
# The instruction for each call that has been seen.
_calls: dict[tuple[Any, ...], Instruction] = {}


class Switches:
    """A front end replaces these with its own."""

    wants_determinism: Callable[[Op], bool] = staticmethod(lambda op: False)


def record(
    op: Op,
    arguments: Sequence[Any],
    device: str | None = None,
    default_float: DType = dtypes.float32,
) -> Any:
    """The node for `op(*arguments)`, or a tuple of them. Tensor arguments are nodes.

    `device` is for ops without operands; it defaults to the current device.
    """
    return emit(*prepare(op, arguments, device, default_float))


def prepare(
    op: Op,
    arguments: Sequence[Any],
    device: str | None = None,
    default_float: DType = dtypes.float32,
    precision: str | None = None,
) -> Prepared:
    """The first half of `record`: it checks the call and infers its type, and adds no node.

    `precision` is the front end's wish for products, which the setting overrides.
    """
    start = perf_counter()
    if op.redirect:
        op, arguments = op.redirect(arguments)
    if op.seed_position is not None:
        arguments = _with_seed(arguments, op.seed_position)
    is_deterministic = Switches.wants_determinism(op)
    key: list[Any] = [op, default_float, len(arguments), is_deterministic]
    if op.multiplier:
        precision = settings.matmul_precision or precision
        key.append(precision)
    operands: list[Node] = []
    numbers: list[Any] = []
    try:
        for argument, role in zip(arguments, op.roles):
            kind = type(argument)
            if kind is Node:
                key.append(argument.type)
                operands.append(argument)
            elif role is _STATIC:
                key.append(argument if kind in _KEYED_AS_IS else static_key(argument))
            else:
                key.append(gather(argument, operands, numbers))
        if not operands:
            device = device or devices.current()
            key.append(device)
        frozen = tuple(key)
        instruction = _calls.get(frozen)
        if instruction is None:
            instruction = inference.infer(
                op, arguments, device, default_float, precision, is_deterministic
            )
            if op.validator:
                op.validator(arguments)
            if len(_calls) >= _MEMO_LIMIT:
                _calls.clear()
            _calls[frozen] = instruction
        elif numbers and op.validator:
            op.validator(arguments)
    except Refusal as refusal:
        raise refusal.naming(op.family) from refusal.__cause__
    seconds["recording"] += perf_counter() - start
    return instruction, operands, numbers


def emit(instruction: Instruction, operands: Sequence[Node], numbers: Sequence[Any]) -> Any:
    """Add an already inferred instruction to the calling thread's graph."""
    op = instruction.op
    tally[op.counter] += 1
    state, forced = local.state, settings.force_fallback
    if instruction.checked and instruction.lowers:
        instruction = _checked_on_host(state, instruction, operands, numbers)
    if not instruction.lowers and instruction.type is None and op.staged:
        return _in_stages(instruction, operands)
    if not instruction.lowers or (forced and (op.family in forced or op.name in forced)):
        return transfers.fall_back(instruction, operands, numbers)
    for operand in operands:
        if type(operand.buffer) is Failure:
            # Recorded, the op could spread the damage to a parameter by an in-place write.
            raise operand.buffer.error() from operand.buffer.cause
    nodes = state.pending.nodes
    if len(nodes) >= state.pending.next_size_check or len(nodes) >= settings.max_graph_size:
        size_cap.enforce(state)
    origin = state.origin or user_origin(state.scope, skip=3)
    result: Any = Node(instruction, operands, numbers, origin)
    made = [result]
    if instruction.projections:
        picks = instruction.projections
        result = tuple([pick and Node(pick, (made[0],), (), origin) for pick in picks])
        made += filter(None, result)
    # In the body of a loop, the check is left to the loop.
    if instruction.checked and not state.is_body:
        if not (state.effects and state.effects.may_hold_checks):
            _check_on_device(state, made)
            return result
        state.effects.holds_checks = True
    nodes += made
    if settings.mode == "eager" or settings.debug_nans:
        barrier.run("debug_nans" if settings.debug_nans else 'mode="eager"')
    return result


def _in_stages(instruction: Instruction, operands: Sequence[Node]) -> Any:
    op = instruction.op
    assert op.staged

    def count(node: Node) -> int:
        cause = f"the size of the result of {op.family}"
        # Also if the host knows it, since the next call with these types may have another.
        effects.obstruct(f"{cause} needs a value on the host")
        low, high = fact_of(node).interval(node.dtype).ends
        return low if low == high else int(transfers.read(Slot(node), cause))

    try:
        return op.staged(count, *instruction.filled(operands, ()))
    except Refusal as refusal:
        raise refusal.naming(op.family) from None


def _checked_on_host(
    state: ThreadState, instruction: Instruction, operands: Sequence[Node], numbers: Sequence[Any]
) -> Instruction:
    """Its form without checks, if the host can make them."""
    followed = [node if facts.is_followed(node.type) else None for node in operands]
    try:
        while True:
            given = [fact_of(node) if node else facts.UNKNOWN for node in followed]
            if proofs.passes(instruction, given, numbers):
                break
            state.effect_count += 1
            lacking = (node for node, fact in zip(followed, given) if node and fact.values is None)
            # A recording must keep its nodes, and under mode="compile" XLA computes all of them.
            is_free = not (state.effects or state.is_body or settings.mode == "compile")
            if not (is_free and any(map(compute_ahead, lacking))):
                return instruction
    except CheckFailed as failure:
        effects.obstruct("its data failed a check")
        raise failure.naming(instruction.op.family) from None
    if state.effects:
        state.effects.checks.append((instruction, followed, numbers))
    return instruction.verified


def passes_on_host(
    instruction: Instruction, operands: Sequence[Node], numbers: Sequence[Any]
) -> bool:
    """Whether the checks pass by what is known. If not, `emit` raises or looks further."""
    try:
        given = [fact_of(x) if facts.is_followed(x.type) else facts.UNKNOWN for x in operands]
        return proofs.passes(instruction, given, numbers)
    except CheckFailed:
        return False


def _check_on_device(state: ThreadState, made: list[Node]) -> None:
    """Add an op's nodes to the graph, run that, and raise what the op's checks find."""
    op, undos = made[0].instruction.op, state.transaction.undos
    effects.obstruct(f"only the device can check the data of {op.family}")
    try:
        state.pending.nodes += made
        barrier.run(f"a check of the data of {op.family}")
    except BaseException:
        # Left pending, the op would raise at a later barrier.
        for node in made:
            node.resolve(Failure(RuntimeError("its call raised")))
        raise
    # The call may be in the closure of an optimizer, whose step is yet to come.
    state.transaction.undos = undos


def _with_seed(arguments: Sequence[Any], position: int) -> list[Any]:
    filled = [*arguments, *[OMITTED] * (position + 1 - len(arguments))]
    generator = filled[position]
    if generator is None or generator is OMITTED:
        generator = default_state
    if isinstance(generator, RandomState):
        (filled[position],) = effects.live(lambda: [generator.draw()])
    return filled

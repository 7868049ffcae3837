"""From the arguments of a call to a typed, interned Instruction."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import Refusal, refuse, require
from lazytensor.ir.foreign import Foreign
from lazytensor.ir.instruction import Instruction, NumberSlot, Projection
from lazytensor.ir.node import Node
from lazytensor.ir.op import OMITTED, Op, Parameter, Role
from lazytensor.ir.promotion import Casts
from lazytensor.ir.shapes import broadcast
from lazytensor.ir.sharding import Sharding
from lazytensor.ir.types import TensorType
from lazytensor.lowering import platforms
from lazytensor.recorder import relaying

# Weak, and a cached Program holds its instructions: a cache key outlives the memo of calls.
_interned: WeakValueDictionary[str, Instruction] = WeakValueDictionary()


def plain_number(value: Any) -> bool | int | float | complex | None:
    """`value` as one of Python's own number types, or None if it is no number."""
    if isinstance(value, np.generic):
        value = value.item()
    return next((kind(value) for kind in dtypes.OF_NUMBER if isinstance(value, kind)), None)


def plain_static(value: Any) -> Any:
    """`value` with tuples for lists and Python numbers for NumPy's, so that it can be keyed."""
    if isinstance(value, list | tuple):
        return tuple(map(plain_static, value))
    if value is None or isinstance(value, str | DType | Instruction | Sharding | Foreign):
        return value
    number = plain_number(value)
    require(number is not None, f"cannot take a {type(value).__name__} as an option", TypeError)
    return number


def infer(
    op: Op,
    arguments: Sequence[Any],
    device: str | None,
    default_float: DType,
    precision: str | None = None,
    is_deterministic: bool = False,
) -> Instruction:
    """`device` may be None only if there are operands. Raises Refusal."""
    count = len(op.parameters)
    require(len(arguments) <= count, f"takes {count} arguments, got {len(arguments)}", TypeError)
    padded = [*arguments, *[OMITTED] * (count - len(arguments))]
    slots = list(map(_slot, op.parameters, padded))
    device = _common_device(op, slots, device)
    casts = _casts(op, slots, default_float)
    if casts and casts.compute.is_inexact:
        slots = [_ints_as_floats(role, slot) for role, slot in zip(op.roles, slots)]
    if precision == "highest" or (precision and not _has_float32(slots)):
        precision = None
    # Other platforms always are.
    is_deterministic &= platforms.platform_of(device) == "gpu"
    return _intern(Instruction(op, tuple(slots), device, casts, precision, is_deterministic))


def _has_float32(slots: Sequence[Any]) -> bool:
    return any(type(x) is TensorType and x.dtype.to_real() is dtypes.float32 for x in slots)


def _slot(parameter: Parameter, argument: Any) -> Any:
    omitted = argument is OMITTED
    if omitted:
        argument = parameter.default
        require(argument is not OMITTED, f"missing the argument {parameter.name!r}", TypeError)
    if parameter.role is Role.STATIC:
        return plain_static(argument)
    if argument is None and parameter.optional:
        return None
    if parameter.is_list:
        require(isinstance(argument, list | tuple), f"{parameter.name} must be a list", TypeError)
        return [_slot(parameter._replace(is_list=False), item) for item in argument]
    if isinstance(argument, Node):
        if parameter.role in (Role.SCALAR, Role.NUMBER):
            require(not argument.shape, f"{parameter.name} must be 0-d, not {argument.type}")
        return argument.type
    number = plain_number(argument)
    if number is None or not parameter.role.takes_numbers:
        expected = "a tensor or a number" if parameter.role.takes_numbers else "a tensor"
        refuse(f"{parameter.name} must be {expected}, not {type(argument).__name__}", TypeError)
    return NumberSlot(dtypes.OF_NUMBER[type(number)], number if omitted else None)


def _items(op: Op, slots: Sequence[Any], *roles: Role) -> list[Any]:
    chosen = (slot for role, slot in zip(op.roles, slots) if role in roles)
    return [item for slot in chosen for item in (slot if isinstance(slot, list) else [slot])]


def _common_device(op: Op, slots: Sequence[Any], device: str | None) -> str:
    found = {s.device for s in _items(op, slots, *Role) if isinstance(s, TensorType)}
    require(
        len(found) <= 1,
        "Expected all tensors to be on the same device, but found at least two devices, "
        + " and ".join(sorted(found)),
    )
    device = found.pop() if found else device
    assert device is not None
    return device


def _casts(op: Op, slots: Sequence[Any], default_float: DType) -> Casts | None:
    items = _items(op, slots, Role.ARRAY, Role.OPERAND)
    tensors = [item for item in items if isinstance(item, TensorType)]
    numbers = [item.dtype for item in items if isinstance(item, NumberSlot)]
    casts = op.promotion.casts(tensors, numbers, default_float) if op.promotion else None
    for dtype in [casts.common] if casts else [each.dtype for each in tensors]:
        require(dtype in op.accepts, f"not implemented for {dtype.name}", NotImplementedError)
    return casts


def _ints_as_floats(role: Role, slot: Any) -> Any:
    """A schedule that passes through the int 0 must not compile another program."""
    if role in (Role.OPERAND, Role.SCALAR) and slot == NumberSlot(dtypes.int64):
        return NumberSlot(dtypes.float64)
    return slot


def lowers_on(instruction: Instruction, platform: str) -> bool:
    """Whether it would be compiled there, wherever it was recorded."""
    marked = _lowers(instruction.op, _named(instruction), platform)
    return marked and _is_held(instruction, platform)


def moved(instruction: Instruction, device: str) -> Instruction:
    """The same work on another device."""

    def move(slot: Any) -> Any:
        if isinstance(slot, list):
            return list(map(move, slot))
        return TensorType(slot.shape, slot.dtype, device) if type(slot) is TensorType else slot

    return with_arguments(instruction, list(map(move, instruction.arguments)), device)


def with_arguments(like: Instruction | Op, slots: Sequence[Any], device: str) -> Instruction:
    """An op by itself must be one without promotion."""
    if isinstance(like, Op):
        return _intern(Instruction(like, tuple(slots), device))
    options = like.casts, like.precision, like.is_deterministic
    return _intern(Instruction(like.op, tuple(slots), device, *options))


def _intern(candidate: Instruction) -> Instruction:
    if known := _interned.get(candidate.text):
        return known
    _complete(candidate)
    return _interned.setdefault(candidate.text, candidate)


def _complete(instruction: Instruction) -> None:
    op, named = instruction.op, _named(instruction)
    platform = platforms.platform_of(instruction.device)
    if op.pointwise:
        broadcast(*named.values())
    instruction.lowers = _lowers(op, named, platform)
    if instruction.lowers:
        _find_type(instruction, named)
        instruction.lowers = _is_held(instruction, platform)


def _is_held(instruction: Instruction, platform: str) -> bool:
    """Whether the platform has all its dtypes, and can compile the instruction it wraps, if any."""
    results = instruction.type if isinstance(instruction.type, tuple) else [instruction.type]
    used = {each.dtype for each in (*instruction.operand_types, *results) if each}
    if instruction.casts:
        used.add(instruction.casts.compute)
    used.update(each for each in instruction.arguments if isinstance(each, DType))
    inner = [each for each in instruction.arguments if isinstance(each, Instruction)]
    used.update(dtype for each in inner for dtype in each.number_dtypes)
    lacking = platforms.LACKING.get(platform, ())
    return used.isdisjoint(lacking) and all(lowers_on(each, platform) for each in inner)


def _named(instruction: Instruction) -> dict[str, Any]:
    typed = (_typed(slot, instruction.device) for slot in instruction.arguments)
    return dict(zip(instruction.op.positions, typed))


def _find_type(instruction: Instruction, named: dict[str, Any]) -> None:
    if rule := instruction.op.shape:
        instruction.type = TensorType(
            rule(*named.values()), _dtype(instruction, named), instruction.device
        )
        return
    try:
        instruction.type, instruction.checks = relaying.infer(instruction)
        instruction.checked = bool(instruction.checks)
    except Refusal:
        raise
    except Exception as error:
        given = ", ".join(f"{name}={value}" for name, value in named.items() if value is not None)
        raise Refusal(f"cannot be applied to {given}: {error}", RuntimeError) from error
    if isinstance(instruction.type, tuple):
        instruction.projections = tuple(
            each and Projection(index, each) for index, each in enumerate(instruction.type)
        )


def _typed(slot: Any, device: str) -> Any:
    if isinstance(slot, list):
        return [_typed(item, device) for item in slot]
    return TensorType((), slot.dtype, device) if isinstance(slot, NumberSlot) else slot


def _lowers(op: Op, named: dict[str, Any], platform: str) -> bool:
    if isinstance(op.lowers, bool):
        return op.lowers
    offered = named | {"platform": platform}
    return op.lowers(*(offered[name] for name in inspect.signature(op.lowers).parameters))


def _dtype(instruction: Instruction, named: dict[str, Any]) -> DType:
    """The dtype that goes with a shape rule: promoted, else asked for, else the first operand's."""
    if instruction.casts:
        return instruction.casts.result
    asked = named.get("dtype")
    require(isinstance(asked, DType | None), f"dtype must be a dtype, not {asked!r}", TypeError)
    return asked or instruction.operand_types[0].dtype

"""The parts of a call's key, under which its instruction is remembered."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

from lazytensor.errors import refuse
from lazytensor.ir.node import Node
from lazytensor.ir.op import OMITTED
from lazytensor.recorder import inference

_INTS, _BOOLS = frozenset({int}), frozenset({bool})
_NODES = frozenset({Node})
_type_of = attrgetter("type")


class LiveNumber:
    """A runtime number that a replay gets anew. `source` says from where."""

    source: tuple[int, int]


_LIVE = {kind: type(kind.__name__, (kind, LiveNumber), {}) for kind in (int, float)}


def live_number(value: Any, source: tuple[int, int]) -> Any:
    if type(value) in _LIVE:
        value = _LIVE[type(value)](value)
        value.source = source
    return value


def static_key(value: Any) -> Any:
    if type(value) is tuple and _INTS.issuperset(map(type, value)):
        return value
    if type(value) is list and _INTS.issuperset(map(type, value)):
        return tuple(value)
    if type(value) is bool or (type(value) is tuple and _BOOLS.issuperset(map(type, value))):
        return bool, value
    if type(value) is float:
        return float, repr(value)
    return object, repr(inference.plain_static(value))


def gather(argument: Any, operands: list[Node], numbers: list[Any]) -> Any:
    """Collect the operands and runtime numbers in `argument`; return its part of the key."""
    kind = type(argument)
    if kind is float or kind is bool:
        numbers.append(argument)
    elif kind is Node:
        operands.append(argument)
        return argument.type
    elif isinstance(argument, list | tuple):
        if _NODES.issuperset(map(type, argument)):
            operands += argument
            return tuple(map(_type_of, argument))
        return tuple([gather(item, operands, numbers) for item in argument])
    elif argument is not None and argument is not OMITTED:
        number = argument if kind is int else inference.plain_number(argument)
        if number is None:
            return kind  # Inference refuses it by name.
        kind = type(number)
        if isinstance(number, int) and not -(2**63) <= number < 2**63:
            refuse(f"the integer {number} does not fit in 64 bits", OverflowError)
        numbers.append(argument if isinstance(argument, LiveNumber) else number)
    return kind

"""The types of an op on new sizes, from its trace on earlier ones. Tracing takes milliseconds."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from lazytensor.ir.checks import Check
from lazytensor.ir.instruction import Instruction, ResultType
from lazytensor.ir.op import Trait
from lazytensor.ir.types import TensorType
from lazytensor.lowering import tracing
from lazytensor.lru import Lru

# Of more dimensions, kernels merge some, and such a product may equal another size by chance.
_MOST_DIMENSIONS = 4
# For each pattern: the result's type, with ranks for sizes, and the checks.
_traced = Lru[Hashable, tuple[Any, Sequence[Check]]](4096)


def infer(instruction: Instruction) -> tuple[ResultType, Sequence[Check]]:
    """Like `tracing.infer`. The messages of the checks may name other sizes."""
    op, kinds = instruction.op, instruction.operand_types
    if Trait.RELAYS_SIZES not in op.traits or any(x.ndim > _MOST_DIMENSIONS for x in kinds):
        return tracing.infer(instruction)
    options = sorted({0, 1, *_integers(instruction.arguments)})
    sizes = sorted({*options, *(size for each in kinds for size in each.shape)})
    ranks = {size: rank for rank, size in enumerate(sizes)}
    slots = repr(_ranked(list(instruction.arguments), ranks))
    key = op, slots, tuple(map(ranks.get, options)), instruction.casts, instruction.device
    if known := _traced.use(key):
        return _sized(known[0], sizes, instruction.device), known[1]
    result, checks = tracing.infer(instruction)
    results = result if isinstance(result, tuple) else (result,)
    if all(size in ranks for each in results if each for size in each.shape):
        _traced.keep(key, (_ranked(list(results) if results is result else result, ranks), checks))
    return result, checks


def _integers(slot: Any) -> Iterator[int]:
    if type(slot) is tuple:
        for each in slot:
            yield from _integers(each)
    elif type(slot) is int:
        yield slot


def _ranked(slot: Any, ranks: dict[int, int]) -> Any:
    if type(slot) is list:
        return [_ranked(each, ranks) for each in slot]
    return (slot.dtype, tuple(map(ranks.get, slot.shape))) if type(slot) is TensorType else slot


def _sized(ranked: Any, sizes: list[int], device: str) -> Any:
    if type(ranked) is list:
        return tuple(each and _sized(each, sizes, device) for each in ranked)
    dtype, ranks = ranked
    return TensorType(tuple(sizes[rank] for rank in ranks), dtype, device)

"""Values with padded dimensions, and the instructions that move or fill their padding."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from lazytensor import dtypes
from lazytensor.ir import padding
from lazytensor.ir.instruction import Instruction, NumberSlot
from lazytensor.ir.op import Op
from lazytensor.ir.types import Shape, TensorType
from lazytensor.recorder import inference


class Factor(NamedTuple):
    true: int
    bound: int
    varies: bool = True


# None for a dimension that is not padded. One that a reshape has merged has several factors,
# outermost first, each with padding of its own. Its true size is never below 2.
Dim = tuple[Factor, ...] | None


def true_of(dim: Sequence[Factor]) -> int:
    return math.prod(each.true for each in dim)


def bound_of(dim: Sequence[Factor]) -> int:
    return math.prod(each.bound for each in dim)


def padded_shape(dims: Sequence[Dim], true: Shape) -> Shape:
    return tuple(bound_of(dim) if dim else size for dim, size in zip(dims, true))


def plain(dim: Dim) -> Dim:
    """The same dimension made compact: with all its padding at the end."""
    return dim and (Factor(true_of(dim), bound_of(dim)),)


class PaddedValue(NamedTuple):
    # The number of one of the rewrite's instructions, or `~i` for the operand `i`. The rewrite's
    # tables count as further operands.
    wire: int
    type: TensorType
    dims: tuple[Dim, ...]
    # Whether its padding is known to be zeros.
    is_clean: bool = False

    @property
    def shape(self) -> Shape:
        return tuple(true_of(dim) if dim else n for dim, n in zip(self.dims, self.type.shape))

    @property
    def ndim(self) -> int:
        return len(self.dims)


class Own(NamedTuple):
    """One of the instruction's runtime numbers."""

    position: int
    slot: NumberSlot


class Size(NamedTuple):
    """A runtime number that the rewrite supplies."""

    value: Any


def constant(value: Any) -> NumberSlot:
    return NumberSlot(dtypes.OF_NUMBER[type(value)], value)


class Builder:
    """Collects instructions, with their wires and their numbers end to end."""

    def __init__(self, device: str) -> None:
        self._device = device
        self.instructions: list[Instruction] = []
        self.wires: list[int] = []
        self.numbers: list[Own | Size] = []

    def _slot(self, argument: Any, wires: list[int], numbers: list[Any]) -> Any:
        if type(argument) is list:
            return [self._slot(each, wires, numbers) for each in argument]
        if type(argument) is PaddedValue:
            wires.append(argument.wire)
            return argument.type
        if type(argument) in (Own, Size):
            numbers.append(argument)
            return argument.slot if type(argument) is Own else NumberSlot(dtypes.int64)
        return argument

    def _made(self, like: Instruction | Op, arguments: Iterable[Any]) -> tuple[Any, ...]:
        wires: list[int] = []
        numbers: list[Any] = []
        slots = [self._slot(each, wires, numbers) for each in arguments]
        return inference.with_arguments(like, slots, self._device), wires, numbers

    def add(self, instruction: Instruction, wires: list[int], numbers: list[Any]) -> list[Any]:
        """Its results, each as a PaddedValue without padding, or None."""
        own = len(self.instructions)
        self.instructions.append(instruction)
        self.wires += wires
        self.numbers += numbers
        results: list[Any] = []
        for pick in instruction.projections or [instruction]:
            if pick and pick is not instruction:
                self.instructions.append(pick)
                self.wires.append(own)
            last = len(self.instructions) - 1
            results.append(pick and PaddedValue(last, pick.type, (None,) * pick.type.ndim))
        return results

    def emit(
        self, op: Op, *arguments: Any, dims: Any = None, is_clean: bool = False
    ) -> PaddedValue:
        """Another op with one result, which by default has the `dims` of its first operand."""
        (result,) = self.add(*self._made(op, arguments))
        return result._replace(
            dims=tuple(arguments[0].dims if dims is None else dims), is_clean=is_clean
        )

    def shape_of(self, op: Op, *arguments: Any) -> Shape:
        """The padded shape that the first result of `op` would have."""
        found = self._made(op, arguments)[0].type
        return (found[0] if type(found) is tuple else found).shape

    def converted(self, x: PaddedValue, axis: int, new: Dim) -> PaddedValue:
        """`x` with that axis padded as `new` says."""
        old, size = x.dims[axis], bound_of(new) if new else x.shape[axis]
        if old == new:
            return x
        dims = (*x.dims[:axis], new, *x.dims[axis + 1 :])
        ends = [dim or (Factor(x.shape[axis], x.shape[axis]),) for dim in (old, new)]
        if max(map(len, ends)) > 1:
            factors = [each for dim in ends for each in _as_arguments(dim)]
            return self.emit(padding.rearranged, x, axis, size, *factors, dims=dims)
        is_clean = x.is_clean or not any(x.dims)
        return self.emit(padding.resized, x, axis, size, dims=dims, is_clean=is_clean)

    def compact(self, x: PaddedValue, axes: Iterable[int] | None = None) -> PaddedValue:
        for axis in range(x.ndim) if axes is None else axes:
            x = self.converted(x, axis % x.ndim, plain(x.dims[axis]))
        return x

    def filled(
        self, x: PaddedValue, fill: Any = 0, axes: Iterable[int] | None = None
    ) -> PaddedValue:
        """`x` with `fill` in the padding of those axes, or of all."""
        padded = [axis for axis, dim in enumerate(x.dims) if dim]
        chosen = padded if axes is None else [a % x.ndim for a in axes if x.ndim and x.dims[a]]
        is_zero = type(fill) is int and fill == 0
        for axis in () if is_zero and x.is_clean else chosen:
            number = fill if type(fill) in (Own, Size, NumberSlot) else constant(fill)
            x = self.emit(padding.masked, x, axis, *_as_arguments(x.dims[axis] or ()), number)
        return x._replace(is_clean=True) if is_zero and len(chosen) == len(padded) else x


def _as_arguments(dim: Sequence[Factor]) -> tuple[list[Any], Shape]:
    sizes = [Size(each.true) if each.varies else constant(each.true) for each in dim]
    return sizes, tuple(each.bound for each in dim)

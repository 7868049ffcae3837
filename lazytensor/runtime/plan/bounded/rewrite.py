"""The argument of a padding rule, which turns one instruction into some on padded values."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.ir import padding
from lazytensor.ir.instruction import Instruction, NumberSlot
from lazytensor.ir.node import Node
from lazytensor.ir.op import Op
from lazytensor.ir.types import Shape, TensorType
from lazytensor.runtime.plan.bounded.families import Bounds
from lazytensor.runtime.plan.bounded.values import (
    Builder,
    Dim,
    Factor,
    Own,
    PaddedValue,
    Size,
    bound_of,
    padded_shape,
    plain,
    true_of,
)

# A name for each axis of an operand, as in `einsum`; None for an axis that must not be padded.
Labels = Sequence[Hashable | None]
# For an axis of a result whose bound is the size that the op gives it. Its padding is at the end.
FOLLOWS: Any = object()


class Unbounded(Exception):
    """The instruction needs its true sizes. The message says why."""


class Rewrite(Builder):
    """One instruction, while its rule rewrites it. Padding may hold anything, NaN included.

    `args` has its arguments by name, with a PaddedValue for each operand. A typical rule calls
    `align` so that the operands are padded alike, `fill` where padding would reach a true result,
    and `run`.
    """

    def __init__(
        self, instruction: Instruction, operands: Sequence[PaddedValue], bounds: Bounds, start: int
    ) -> None:
        super().__init__(instruction.device)
        self.instruction = instruction
        self._bounds, self._start = bounds, start
        self.tables: list[Node] = []
        numbers = (Own(i, NumberSlot(x)) for i, x in enumerate(instruction.number_dtypes))
        self.args = dict(zip(instruction.op.positions, instruction.filled(operands, numbers)))

    def __getitem__(self, name: str) -> Any:
        return self.args[name]

    @property
    def result_types(self) -> tuple[Any, ...]:
        found = self.instruction.type
        return found if type(found) is tuple else (found,)

    def need(self, condition: object, reason: str) -> None:
        """Unless `condition` holds, run the op at its true sizes. `lt.explain()` gives `reason`."""
        if not condition:
            raise Unbounded(reason)

    def varies(self, position: int) -> bool:
        """Whether `instruction.sizes[position]` has differed between runs."""
        return self._bounds.varies(self._start + position)

    def wanted(self, position: int) -> Dim:
        """How to pad `instruction.sizes[position]`, for a dimension that no operand has."""
        return self._bounds.dim(self._start + position)

    def wanted_shape(self) -> tuple[tuple[Dim, ...], Shape]:
        """The dimensions of the one result, and its padded shape."""
        true = self.instruction.type.shape
        dims = tuple(map(self.wanted, range(len(true))))
        return dims, padded_shape(dims, true)

    def table(self, array: np.ndarray) -> PaddedValue:
        """An input that the host works out from the true sizes. Its shape follows the bounds."""
        kind = TensorType(array.shape, dtypes.of(array), self.instruction.device)
        self.tables.append(Node.holding(array, kind))
        return PaddedValue(-self.instruction.arity - len(self.tables), kind, (None,) * array.ndim)

    def checked(self, op: Op, *arguments: Any) -> list[PaddedValue]:
        """Emit an op that checks the data in place of the instruction, which then does not."""
        instruction, wires, numbers = self._made(op, arguments)
        is_verified, self.instruction = self.instruction.is_verified, self.instruction.verified
        return self.add(instruction.verified if is_verified else instruction, wires, numbers)

    def run(
        self, *dims: Sequence[Dim], within: Sequence[Dim] = (), is_clean: bool = False
    ) -> list[PaddedValue | None]:
        """The op itself, on `args`. `dims` are those of its first results; others are not padded.

        With `within`, its kernel can ask for the true sizes of an array with those dimensions.
        """
        instruction, wires, numbers = self._made(self.instruction, self.args.values())
        if any(within):
            sizes = [dim and Size(true_of(dim)) for dim in within]
            bounds = tuple(dim and bound_of(dim) for dim in within)
            operands = [PaddedValue(x, y, ()) for x, y in zip(wires, instruction.operand_types)]
            arguments = operands, numbers, instruction, sizes, bounds
            instruction, wires, numbers = self._made(padding.within, arguments)
        if self.instruction.is_verified:
            instruction = instruction.verified
        found = self.add(instruction, wires, numbers)
        padded = [*dims, *[None] * (len(found) - len(dims))]
        return [
            value and self._described(value, true, own or value.dims)._replace(is_clean=is_clean)
            for value, true, own in zip(found, self.result_types, padded)
        ]

    def run_flat(self, dim: Dim) -> PaddedValue:
        """`run`, for a rule that has made `args` such that the result is a vector."""
        instruction, wires, numbers = self._made(self.instruction, self.args.values())
        instruction = instruction.verified if self.instruction.is_verified else instruction
        return self.add(instruction, wires, numbers)[0]._replace(dims=(dim,))

    def _described(self, value: PaddedValue, true: TensorType, dims: Sequence[Dim]) -> PaddedValue:
        found = []
        for axis, (dim, size, bound) in enumerate(zip(dims, true.shape, value.type.shape)):
            if dim is FOLLOWS and size < 2:
                value = self.emit(padding.resized, value, axis, size)
            found.append(((Factor(size, bound),) if size > 1 else None) if dim is FOLLOWS else dim)
        return value._replace(dims=tuple(found))

    def fill(self, *names: str, value: Any = 0, axes: Iterable[int] | None = None) -> None:
        """Put `value` in the padding of those axes, or of all, of the named operands."""
        for name in names:
            if type(x := self.args.get(name)) is PaddedValue:
                self.args[name] = self.filled(x, value, axes)
            elif type(x) is list and _values_in(x):
                self.args[name] = [self.filled(each, value, axes) for each in x]

    def align(
        self, labels: Mapping[str, Labels], compact: Collection[Hashable] = ()
    ) -> dict[Any, Dim]:
        """Pad the axes with one label alike, and return how. An axis of size 1 broadcasts.

        Each item of a list has the list's labels, counted from the last axis. Any operand that is
        not named must have no padding, and a name that the op lacks is skipped. The axes in
        `compact` get all their padding at the end.
        """
        found: dict[Any, Dim] = {}
        for name, argument in self.args.items():
            for value in _values_in(argument):
                own = _labels_for(value, labels.get(name))
                for label, dim in zip(own, value.dims):
                    if dim and label is None:
                        raise Unbounded(f"a dimension of its `{name}` must be fixed")
                    if dim and not found.get(label):
                        found[label] = plain(dim) if label in compact else dim

        def aligned(value: Any, own: Labels) -> Any:
            if type(value) is list:
                return [aligned(each, own) for each in value]
            names = _labels_for(value, own) if type(value) is PaddedValue else ()
            for axis, label in enumerate(names):
                if (dim := found.get(label)) and value.shape[axis] != 1:
                    if value.shape[axis] != true_of(dim):
                        raise Unbounded("its operands differ in the size of a dimension")
                    value = self.converted(value, axis, dim)
            return value

        self.args |= {x: aligned(self.args[x], own) for x, own in labels.items() if x in self.args}
        return found

    def align_alike(self, labels: Labels, *names: str, compact: Collection[Any] = ()) -> list[Dim]:
        """`align` for operands with the same labels. Returns how each of those axes is padded."""
        return list(map(self.align(dict.fromkeys(names, labels), compact).get, labels))

    def empty(self) -> PaddedValue:
        """The whole padding rule of any op whose result has no elements."""
        dims, shape = self.wanted_shape()
        return self.emit(padding.nothing, shape, self.instruction.type.dtype, dims=dims)

    def elementwise(self) -> list[PaddedValue | None]:
        """The whole padding rule of a pointwise op, or of one that draws for each element."""
        axes = range(-max(x.ndim for x in self.result_types if x), 0)
        is_random = self.instruction.op.seed_position is not None
        dims = self.align_alike(axes, *self.args, compact=axes if is_random else ())
        if self.instruction.checked:
            self.fill(*self.args, value=1)
        return self.run(*[dims] * len(self.result_types), within=dims if is_random else ())


def _values_in(argument: Any) -> list[PaddedValue]:
    items = argument if type(argument) is list else [argument]
    return [x for x in items if type(x) is PaddedValue]


def _labels_for(value: PaddedValue, labels: Labels | None) -> Labels:
    labels = [*[None] * value.ndim, *(labels or ())]
    return labels[len(labels) - value.ndim :]

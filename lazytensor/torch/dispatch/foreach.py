"""A `_foreach_` call on floating-point tensors as one node, which is what optimizers send.

Any other call goes to PyTorch's own loop over the single op, and so gets its rules and errors.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import starmap
from typing import Any

from torch import Tensor

from lazytensor.config import settings
from lazytensor.frontend.foreach import PREFIX, unzip
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.node import Node
from lazytensor.ir.op import Array, Namespace, Op, Operand, Static, Trait
from lazytensor.lru import Lru
from lazytensor.ops.definition import Definition, Form, table
from lazytensor.runtime.record.bind import emit, prepare
from lazytensor.torch import internals
from lazytensor.torch.dispatch.calling import map_leaves
from lazytensor.torch.dispatch.matching import functional_base, is_in_place
from lazytensor.torch.dispatch.shortcuts import Repeatable
from lazytensor.torch.internals import Overload
from lazytensor.torch.tensors import read, wrap
from lazytensor.views import layout
from lazytensor.views.layout import MEMO_SIZE, Layout


def _each(
    xp: Namespace,
    first: list[Operand],
    second: list[Operand],
    third: list[Operand],
    fourth: list[Operand],
    singles: Static,
    kinds: str,
) -> list[Array]:
    """An argument that all calls share is a list of one. `kinds` has "n" for each with numbers."""

    def run(position: int, single: Instruction) -> Array:
        columns = zip(kinds, (first, second, third, fourth))
        row = [(kind, column[position % len(column)]) for kind, column in columns]
        numbers = map(xp.cast, [x for kind, x in row if kind == "n"], single.number_dtypes)
        return single.run(xp, [x for kind, x in row if kind != "n"], list(numbers))

    return list(starmap(run, enumerate(singles)))


def kernel_for(overload: Overload) -> Repeatable | None:
    base = functional_base(overload)
    single = table.get(base.removeprefix(PREFIX))
    if single is None or not single.pointwise or Form.FOREACH not in single.forms:
        return None
    for argument in overload.arguments:
        if argument.is_out or (argument.name, argument.type) == ("scalars", "Tensor"):
            return None
    batched = Op(_each, name=base, traits=Trait.ITEMWISE)
    return Repeatable(_Batcher(overload, batched, single).call, numbers_go_to=batched)


class _Batcher:
    def __init__(self, overload: Overload, batched: Op, single: Definition) -> None:
        self._overload, self._batched, self._single = overload, batched, single
        self._in_place = is_in_place(overload)
        # None where the call cannot be batched.
        self._instructions: Lru[tuple[Any, ...], Instruction | None] = Lru(MEMO_SIZE)

    def call(self, *args: Any, **kwargs: Any) -> Any:
        # The arguments come in the order of the single op's, and only `alpha` is a keyword.
        arguments = (*args, *kwargs.values())
        views: list[Layout] = []
        results = None
        if storages := self._own_storages(arguments):
            results = self._record(arguments, views)
        if results is None:
            return self._overload.cpu_kernel()(*args, **kwargs)
        if not self._in_place:
            return [
                wrap(node, None if view.is_contiguous else layout.preserved(node.type, view))
                for node, view in zip(results, views)
            ]
        for storage, view, node in zip(storages, views, results):
            storage.lazy.write(view, node)
        internals.bump_versions(args[0])
        return None

    def _own_storages(self, arguments: Sequence[Any]) -> list[Any]:
        """The storages of the first list's tensors, or none if the call cannot be batched."""
        if settings.force_fallback or type(arguments[0]) is not list or not arguments[0]:
            return []
        storages = [x.untyped_storage() for x in arguments[0] if not x.is_cpu]
        if len(storages) < len(arguments[0]):
            return []
        if self._in_place:
            # In the loop, a later call sees what an earlier one wrote.
            written = set(map(id, storages))
            for argument in arguments[1:]:
                for x in argument if type(argument) is list else (argument,):
                    if isinstance(x, Tensor) and id(x.untyped_storage()) in written:
                        return []
            if len(written) < len(storages):
                return []
        return storages

    def _record(self, arguments: Sequence[Any], views: list[Layout]) -> tuple[Node, ...] | None:
        operands: list[Node] = []
        numbers: list[Any] = []
        key: list[Any] = []
        for argument in arguments:
            items = argument if type(argument) is list else (argument,)
            if items and isinstance(items[0], Tensor):
                operands += [read(x, views) for x in items]
            else:
                numbers += items
            key.append(len(items))
        frozen = (*key, *[node.type for node in operands], *map(type, numbers))
        if frozen not in self._instructions:
            self._instructions.keep(frozen, self._infer(arguments, operands, numbers))
        instruction = self._instructions.get(frozen)
        return None if instruction is None else emit(instruction, operands, numbers)

    def _infer(
        self, arguments: Sequence[Any], operands: list[Node], numbers: list[Any]
    ) -> Instruction | None:
        if any(isinstance(each, Tensor) and each.ndim for each in arguments):
            return None
        if not all(node.dtype.is_floating_point for node in operands):
            return None
        next_operand = iter(operands).__next__
        given = map_leaves(lambda x: next_operand() if isinstance(x, Tensor) else x, arguments)
        columns = [each if type(each) is list else [each] for each in given]
        try:
            singles = list(map(self._single_for, unzip(self._overload.base, given)))
            kinds = "".join("t" if type(column[0]) is Node else "n" for column in columns)
            padded = (*columns, [], [], [])[:4]
            return prepare(self._batched, (*padded, singles, kinds))[0] if all(singles) else None
        except (RuntimeError, TypeError, OverflowError):
            return None  # The loop raises it again, as PyTorch words it.

    def _single_for(self, items: list[Any]) -> Instruction | None:
        instruction, operands, numbers = prepare(self._single, items)
        # An op may have made a constant of a number, as `pow` does.
        plain = instruction.lowers and len(operands) + len(numbers) == len(items)
        return instruction if plain and instruction.type is operands[0].type else None

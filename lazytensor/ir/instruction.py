"""An op with everything static filled in: what a node computes, without the data."""

from __future__ import annotations

import copy
import math
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir.checks import Check
from lazytensor.ir.op import Namespace, Op, Role, Trait, Uncast
from lazytensor.ir.promotion import Casts
from lazytensor.ir.sharding import Sharding, constraint
from lazytensor.ir.types import Shape, TensorType

ResultType = TensorType | tuple[TensorType | None, ...]
_PRODUCTS_FOR_A_BYTE = 8


class NumberSlot(NamedTuple):
    """The place of a number. It arrives at run time, unless it is the parameter's `default`."""

    dtype: DType
    default: Any = None

    def __repr__(self) -> str:
        return f"${self.dtype.short}" if self.default is None else repr(self.default)


class Instruction:
    """The runtime interns these by `text`, so a Program hashes them by identity.

    `arguments` has an entry for each parameter: a TensorType for an operand, a NumberSlot,
    None, a list of those, or a static value. Inference sets `type`, `checked` and `lowers`.
    """

    type: Any = None  # A ResultType; None if it never lowers, since the data then decide.
    checked = False  # Whether the device has to check its data.
    checks: Sequence[Check] = ()
    # Whether it is the `verified` copy of another.
    is_verified = False
    unverified: Instruction
    lowers = True
    # Whether it is cut out of its graph and interpreted by itself.
    runs_apart = False
    # The sharding that its result is told to take.
    sharding: Sharding | None = None
    # For an op with several results, the instructions that pick each one.
    projections: tuple[Instruction | None, ...] = ()

    def __init__(
        self,
        op: Op,
        arguments: tuple[Any, ...],
        device: str,
        casts: Casts | None = None,
        precision: str | None = None,
        is_deterministic: bool = False,
    ) -> None:
        self.op = op
        self.arguments = arguments
        self.device = device
        self.casts = casts
        # "high" or "medium" if float32 products may be rounded.
        self.precision = precision
        # Whether its graph must give the same bits in each run, which on a GPU has a price.
        self.is_deterministic = is_deterministic
        # `arguments` with its lists flattened, and the index or slice of each argument in that.
        self._slots: list[tuple[Role, Any]] = []
        self._places: list[int | slice] = []
        for role, argument in zip(op.roles, arguments):
            start, is_list = len(self._slots), type(argument) is list
            self._slots += zip(repeat(role), argument if is_list else (argument,))
            self._places.append(slice(start, len(self._slots)) if is_list else start)
        slots = [slot for role, slot in self._slots if role is not Role.STATIC]
        self.operand_types = tuple(slot for slot in slots if isinstance(slot, TensorType))
        self.number_dtypes = tuple(
            slot.dtype for slot in slots if isinstance(slot, NumberSlot) and slot.default is None
        )
        if op is constraint:
            self.sharding = arguments[1]
        self.arity = len(self.operand_types)
        # repr tells 1 from 1.0 and True, and 0.0 from -0.0, which == does not.
        self.text = f"{op.name}{arguments!r} {casts.common.short if casts else ''} {device}"
        self.text += f" {precision}" if precision else ""
        self.text += " deterministic" * is_deterministic

    def __repr__(self) -> str:
        return self.text

    @cached_property
    def verified(self) -> Instruction:
        """A copy without checks of data, to record once the host has made them."""
        twin = copy.copy(self)
        twin.checked, twin.is_verified, twin.text = False, True, f"{self.text} verified"
        vars(twin).pop("form", None)
        # Keeps the original interned, so that a later call gets this same copy.
        twin.unverified = self
        return twin

    @cached_property
    def form(self) -> str:
        """A key that is equal for the same call on tensors of other sizes."""
        results = self.type if isinstance(self.type, tuple) else (self.type,)
        kinds = [x and (x.dtype.short, x.ndim) for x in (*self.operand_types, None, *results)]
        counts = len(self.number_dtypes), len(self.sizes), self.checked, getattr(self, "index", 0)
        return sys.intern(f"{self.op.name} {kinds} {counts} {self.device}")

    @cached_property
    def sizes(self) -> Shape:
        """The shapes of its results, concatenated, and then its `sizes` argument, if any."""
        results = self.type if isinstance(self.type, tuple) else (self.type,)
        window = dict(zip(self.op.positions, self.arguments)).get("sizes", ())
        return (*(size for each in results if each for size in each.shape), *window)

    @cached_property
    def work(self) -> float:
        """Roughly, the bytes that it reads and writes, with its products counted in."""
        if Trait.VIEWS in self.op.traits:
            return 0
        results = self.type if isinstance(self.type, tuple) else (self.type,)
        # An op that checks indices reads only what they pick.
        read = () if self.checks else self.operand_types
        types = [each for each in (*read, *results) if each]
        products = 0.0
        if self.op.multiplier:
            largest = sorted(types, key=lambda each: each.size)[-3:]
            is_batched = self.op.multiplier == "matmul"
            batch = min(math.prod(each.shape[:-2]) for each in largest) if is_batched else 1
            products = math.sqrt(math.prod(each.size for each in largest) / max(batch, 1))
        return sum(each.nbytes for each in types) + products / _PRODUCTS_FOR_A_BYTE

    def filled(self, operands: Iterable[Any], numbers: Iterable[Any]) -> list[Any]:
        """`arguments`, with these in the places of the operands and of the runtime numbers."""
        return list(map(self._values(operands, numbers).__getitem__, self._places))

    def _values(self, operands: Iterable[Any], numbers: Iterable[Any]) -> list[Any]:
        """What goes in each of `_slots`."""
        operands, numbers, values = iter(operands), iter(numbers), []
        for _, slot in self._slots:
            if type(slot) is NumberSlot and slot.default is None:
                values.append(next(numbers))
            else:
                values.append(next(operands) if type(slot) is TensorType else slot)
        return values

    def run(self, xp: Namespace, operands: Sequence[Any], numbers: Sequence[Any]) -> Any:
        """Call the kernel on arrays of `xp`, with the casts that promotion asks for."""
        casts, values = self.casts, self._values(operands, numbers)
        for i, (role, slot) in enumerate(self._slots):
            if role is _STATIC or slot is None:
                continue
            array = values[i]
            if type(slot) is TensorType:
                # Like a number, a 0-d operand is not rounded to a half type before arithmetic.
                rounded = role is _ARRAY or (role is _OPERAND and slot.shape)
                if casts and rounded and slot.dtype is not casts.common:
                    array = xp.cast(array, casts.common)
            elif slot.default is not None:
                array = xp.asarray(slot.default, slot.dtype.numpy)
            elif role is _SEED and xp.salt is not None:
                array = array ^ xp.salt
            values[i] = xp.cast(array, casts.compute) if casts and role in _CAST_ROLES else array

        arguments = map(values.__getitem__, self._places)
        if self.precision:
            with xp.precision(self.precision):
                result = self.op.kernel(xp, *arguments)
        else:
            result = self.op.kernel(xp, *arguments)
        if not isinstance(result, tuple | list):
            return xp.cast(result, casts.result if casts else dtypes.of(result))
        return tuple(each if each is None else xp.cast(each, self._final(each)) for each in result)

    def _final(self, array: Any) -> DType:
        """Of several results, only those left in the compute dtype are narrowed."""
        dtype = dtypes.of(array)
        return self.casts.result if self.casts and dtype is self.casts.compute else dtype


# Looking up a member of an enum would show in a small op.
_STATIC, _ARRAY, _OPERAND, _SEED = Role.STATIC, Role.ARRAY, Role.OPERAND, Role.SEED
_CAST_ROLES = (Role.ARRAY, Role.OPERAND, Role.SCALAR)


def _pick(xp: Namespace, results: Uncast, index: int) -> Any:
    return results[index]


class Projection(Instruction):
    """Picks one result of an instruction that has several."""

    _OP = Op(_pick, name="result")
    work = 0

    def __init__(
        self, index: int, result_type: TensorType, sharding: Sharding | None = None
    ) -> None:
        super().__init__(self._OP, (result_type, index), result_type.device)
        self.index, self.sharding = index, sharding
        self.type = result_type

    def run(self, xp: Namespace, operands: Sequence[Any], numbers: Sequence[Any]) -> Any:
        return _pick(xp, operands[0], self.index)

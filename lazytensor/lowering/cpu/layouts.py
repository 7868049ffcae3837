"""Leaving each array in the order in which it was made, until an operation needs another.

XLA's CPU backend keeps every array in row-major order. It copies a transpose into the loops on both
sides of it, which then read with a stride and are not vectorised. Here a transpose only renames the
axes, and what follows works on the array as it lies. So activations stay channels-last from one
convolution to the next. A transpose that cannot be avoided runs once, as a plain copy.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental.layout import Layout, with_layout_constraint

from lazytensor.ir.op import Array
from lazytensor.ir.types import Shape
from lazytensor.lowering import jaxprs
from lazytensor.lowering.cpu import one_row, sums

# The axes of a value, outermost first.
Order = tuple[int, ...]

# From this many elements, a copy that changes the innermost axis is kept out of other loops.
_LARGE = 16_384
# From this many multiplications, a product is worth such a copy.
_LARGE_PRODUCT = 1 << 21
# A loop over fewer elements than this is not vectorised.
_SHORT = 8
# Nor is a sum whose terms take more operations than this.
_FUSED_WORK = 5
_ELEMENTWISE = {
    *("add", "add_any", "sub", "mul", "div", "rem", "neg", "abs", "sign", "max", "min", "clamp"),
    *("eq", "ne", "lt", "le", "gt", "ge", "and", "or", "xor", "not", "select_n", "is_finite"),
    *("exp", "exp2", "expm1", "log", "log1p", "logistic", "tanh", "erf", "erfc", "sin", "cos"),
    *("sqrt", "rsqrt", "square", "pow", "integer_pow", "floor", "ceil", "round", "copy"),
    *("convert_element_type", "reduce_precision", "stop_gradient", "name"),
    *("shift_left", "shift_right_logical"),
}
_REDUCTIONS = {"reduce_sum", "reduce_max", "reduce_min", "reduce_and", "reduce_or"}
# The parameters that have an entry for each axis.
_BY_AXIS = {
    "pad": ("padding_config",),
    "slice": ("start_indices", "limit_indices", "strides"),
    "reduce_window_sum": (
        *("window_dimensions", "window_strides", "padding", "base_dilation", "window_dilation"),
    ),
}


class _Value:
    """`array` is the value with its axes in `order`."""

    # Whether it came through a barrier. A copy of it must then be complete before it is read, too.
    is_apart = False

    def __init__(self, array: Array, order: Sequence[int] | None = None, work: int = 0) -> None:
        self.array = array
        self._describe(jnp.shape(array), order, work)

    def _describe(self, lying: Shape, order: Sequence[int] | None, work: int) -> None:
        self.order = tuple(range(len(lying)) if order is None else order)
        self.shape, self.size = _picked(lying, _inverse(self.order)), math.prod(lying)
        # How many operations each reader's loop would repeat for an element.
        self.work = work
        self.copies: dict[Order, tuple[Array, Order]] = {}

    def essential(self, order: Sequence[int]) -> Order:
        return tuple(axis for axis in order if self.shape[axis] != 1)

    def has(self, order: Sequence[int]) -> bool:
        return self.essential(order) in (self.essential(self.order), *self.copies)

    def held(self, order: Sequence[int] | None = None, apart: bool = True) -> Array:
        """The array in `order`; by default in the value's own."""
        order = tuple(range(len(self.shape)) if order is None else order)
        wanted, own = self.essential(order), self.essential(self.order)
        if not self.has(order):
            is_slow = apart and self.size >= _LARGE and wanted[-1] != own[-1]
            if is_slow:
                self.store()
            array = lax.transpose(self.array, _picked(_inverse(self.order), order))
            if not apart:
                return array
            if is_slow:
                # XLA would give the barrier another layout, and leave the copy to each reader.
                array = with_layout_constraint(array, Layout(tuple(range(len(order)))))
            if is_slow or self.is_apart:
                array = lax.optimization_barrier(array)
            self.copies[wanted] = array, order
        array, found = self.copies.get(wanted) or (self.array, self.order)
        return array if found == order else lax.reshape(array, _picked(self.shape, order))

    def store(self) -> None:
        if self.work:
            self.array, self.work = lax.optimization_barrier(self.array), 0

    def flat(self, order: Order) -> Array:
        """Without the barrier, XLA would move the reshape past the arithmetic that follows."""
        return lax.optimization_barrier(self.held(order).reshape(-1))

    def moved(self, array: Array, order: Sequence[int] | None = None) -> _Value:
        result = _Value(array, self.order if order is None else order, self.work)
        result.is_apart = self.is_apart
        return result

    def transposed(self, permutation: Order) -> _Value:
        renamed = _inverse(permutation)
        result = self.moved(self.array, _picked(renamed, self.order))
        for key, (array, order) in self.copies.items():
            result.copies[_picked(renamed, key)] = array, _picked(renamed, order)
        return result


class _Flat(_Value):
    """Computed along one axis, since its innermost is too short to vectorise."""

    def __init__(self, line: Array, shape: Shape, order: Order) -> None:
        self._line = line
        self._describe(_picked(shape, order), order, 0)

    @cached_property
    def array(self) -> Array:
        return lax.optimization_barrier(self._line).reshape(_picked(self.shape, self.order))

    def flat(self, order: Order) -> Array:
        is_own = self.essential(order) == self.essential(self.order)
        return self._line if is_own else super().flat(order)


class _Broadcast(_Value):
    """`core` has its rank, with a size of 1 where it repeats. It is as cheap in any order."""

    def __init__(self, core: _Value, shape: Shape) -> None:
        self.core = core
        self._describe(_picked(shape, core.order), core.order, 0)

    @cached_property
    def array(self) -> Array:
        return self.held(self.order)

    def held(self, order: Sequence[int] | None = None, apart: bool = True) -> Array:
        shape = self.shape if order is None else _picked(self.shape, order)
        return lax.broadcast_in_dim(self.core.held(order, apart), shape, range(len(shape)))

    def transposed(self, permutation: Order) -> _Value:
        return _Broadcast(self.core.transposed(permutation), _picked(self.shape, permutation))


def _core(x: _Value) -> _Value:
    return x.core if isinstance(x, _Broadcast) else x


def arranged(closed: Any, orders: Sequence[Order] = ()) -> Any:
    """A closed jaxpr for the same function. Its first arguments come in these `orders`."""

    def run(*arguments: Array) -> list[Array]:
        given = [_Value(*pair) for pair in zip_longest(arguments, orders)]
        return [each.held() for each in jaxprs.interpret(closed, given, _Value, _apply)]

    lying = [x.update(shape=_picked(x.shape, order)) for x, order in zip(closed.in_avals, orders)]
    return jax.make_jaxpr(run)(*lying, *closed.in_avals[len(orders) :])


def _loop(equation: Any, operands: list[_Value]) -> Sequence[Array]:
    """What the body only reads enters as it lies, since a turn may need little of it."""
    start, body = equation.params["cond_nconsts"], equation.params["body_jaxpr"]
    read = range(start, start + equation.params["body_nconsts"])
    orders = [operands[i].order for i in read]
    arrays = [x.array if i in read else x.held() for i, x in enumerate(operands)]
    return jaxprs.bind(equation, arrays, lambda x: arranged(x, orders if x is body else ()))


def _apply(equation: Any, operands: list[_Value]) -> list[_Value]:
    name = equation.primitive.name
    rule = _elementwise if name in _ELEMENTWISE else _RULES.get(name)
    if (
        rule
        and all(x.size for x in operands)
        and all(x.aval.size for x in equation.outvars)
        and (found := rule(equation, *operands))
    ):
        return [found]
    if name == "while":
        return list(map(_Value, _loop(equation, operands)))
    results = jaxprs.bind(equation, [each.held() for each in operands], arranged)
    return list(map(_Value, results))


def _bind(equation: Any, arrays: list[Array], **changes: Any) -> Array:
    return jaxprs.bind(equation, arrays, **changes)[0]


def _common_order(operands: Sequence[_Value], rank: int) -> Order:
    """The one that takes the fewest copies."""
    choices = [tuple(range(rank)), *(each.order for each in operands)]
    return min(choices, key=lambda order: sum(not each.has(order) for each in operands))


def _elementwise(equation: Any, *operands: _Value) -> _Value:
    shape, cores = equation.outvars[0].aval.shape, list(map(_core, operands))
    common = np.broadcast_shapes(*(each.shape for each in cores))
    size = math.prod(common)
    largest = max(each.size for each in cores)
    order = _common_order([x for x in cores if x.size == largest and x.shape], len(common))
    inner = next((common[axis] for axis in reversed(order) if common[axis] > 1), 1)
    if size >= _LARGE and inner < _SHORT and all(x.size in (1, size) for x in cores):
        arrays = [x.flat(order) if x.size > 1 else jnp.reshape(x.array, ()) for x in cores]
        result: _Value = _Flat(_bind(equation, _alike(equation, arrays)), common, order)
    else:
        work = 1 + sum(each.work for each in set(cores) if each.size == size)
        arrays = [each.held(order) if each.shape else each.array for each in cores]
        result = _Value(_bind(equation, _alike(equation, arrays)), order, work)
    return result if common == shape else _Broadcast(result, shape)


def _bitcast(equation: Any, x: _Value) -> _Value | None:
    return _elementwise(equation, x) if equation.outvars[0].aval.shape == x.shape else None


def _alike(equation: Any, arrays: list[Array]) -> list[Array]:
    broadcasts = len(arrays) <= 2 and equation.primitive.name != "add_any"
    return arrays if broadcasts else jnp.broadcast_arrays(*arrays)


def _transpose(equation: Any, x: _Value) -> _Value:
    return x.transposed(equation.params["permutation"])


def _reshape(equation: Any, x: _Value) -> _Value | None:
    is_plain = equation.primitive.name == "squeeze" or equation.params["dimensions"] is None
    return _reshaped(x, equation.outvars[0].aval.shape) if is_plain else None


def _reshaped(x: _Value, shape: Shape) -> _Value:
    """Axes may split anywhere, and merge where they lie side by side."""
    lying = x.essential(x.order)
    old, new = sorted(lying), [axis for axis, size in enumerate(shape) if size != 1]
    places: dict[int, list[int]] = {}
    while old:
        merged, parts = [old.pop(0)], [new.pop(0)]
        while surplus := math.prod(_picked(x.shape, merged)) - math.prod(_picked(shape, parts)):
            parts.append(new.pop(0)) if surplus > 0 else merged.append(old.pop(0))
        place = lying.index(merged[0])
        if list(lying[place : place + len(merged)]) != merged:
            return _Value(lax.reshape(x.held(), shape), work=x.work)
        places[place] = parts
    order = _with_the_rest([axis for _, parts in sorted(places.items()) for axis in parts], shape)
    return x.moved(lax.reshape(x.array, _picked(shape, order)), order)


def _with_the_rest(order: list[int], shape: Shape) -> Order:
    """Each axis that `order` lacks goes behind the one that comes before it in the value."""
    for axis in range(len(shape)):
        if axis not in order:
            order.insert(order.index(axis - 1) + 1 if axis else 0, axis)
    return tuple(order)


def _broadcast(equation: Any, x: _Value) -> _Value | None:
    shape, axes = equation.params["shape"], list(equation.params["broadcast_dimensions"])
    if axes != sorted(axes):
        return None
    sizes = dict(zip(axes, _core(x).shape))
    core = _reshaped(_core(x), tuple(sizes.get(axis, 1) for axis in range(len(shape))))
    return core if core.shape == shape else _Broadcast(core, shape)


def _by_axis(equation: Any, x: _Value, *scalars: _Value) -> _Value:
    given = {key: equation.params[key] for key in _BY_AXIS[equation.primitive.name]}
    changes = {key: value and _picked(value, x.order) for key, value in given.items()}
    return x.moved(_bind(equation, [x.array, *(each.array for each in scalars)], **changes))


def _dynamic_slice(equation: Any, x: _Value, *starts: _Value) -> _Value:
    arrays = [x.array, *(each.array for each in _picked(starts, x.order))]
    sizes = _picked(equation.params["slice_sizes"], x.order)
    return x.moved(_bind(equation, arrays, slice_sizes=sizes))


def _rev(equation: Any, x: _Value) -> _Value:
    return x.moved(lax.rev(x.array, _picked(_inverse(x.order), equation.params["dimensions"])))


def _concatenate(equation: Any, *operands: _Value) -> _Value:
    order = _common_order([x for x in operands if x is _core(x)], len(operands[0].shape))
    axis = order.index(equation.params["dimension"])
    return _Value(
        lax.concatenate([each.held(order) for each in operands], axis), order, _FUSED_WORK + 1
    )


def _barrier(equation: Any, *operands: _Value) -> _Value | None:
    x, *others = operands
    if others:
        return None
    result = _Value(lax.optimization_barrier(x.array), x.order)
    result.is_apart = True
    return result


def _reduce(equation: Any, x: _Value) -> _Value:
    axes = equation.params["axes"]
    places = tuple(sorted(_picked(_inverse(x.order), axes)))
    is_sum = equation.primitive.name == "reduce_sum"
    if x.work > _FUSED_WORK and x.size >= _LARGE:
        x.store()
    array = sums.total(x.array, places) if is_sum else _bind(equation, [x.array], axes=places)
    kept = [axis for axis in x.order if axis not in axes]
    return _Value(array, [sorted(kept).index(axis) for axis in kept])


def _product(equation: Any, *sides: _Value) -> _Value:
    """The fast kernels need the summed axes of the left side innermost.

    Where they are not, it is the side or the result with the fewest elements that is copied.
    """
    summed, batch = equation.params["dimension_numbers"]
    free = [[a for a in x.order if a not in (*s, *b)] for x, s, b in zip(sides, summed, batch)]
    size, terms = equation.outvars[0].aval.size, math.prod(_picked(sides[0].shape, summed[0]))
    is_thin = terms == 1 or any(math.prod(_picked(x.shape, f)) == 1 for x, f in zip(sides, free))
    is_one_row = sides[0].size == terms > 1 and len(summed[0]) == 1 and not batch[0]
    is_half = equation.invars[1].aval.dtype in (jnp.bfloat16, jnp.float16)
    if is_one_row and is_half and sides[1].size >= _LARGE:
        return _of_one_row(equation, *sides)
    if size * terms < _LARGE_PRODUCT or is_thin:
        return _Value(_bind(equation, [each.held(apart=False) for each in sides]))
    is_inner = [x.essential(x.order)[-1] in s for x, s in zip(sides, summed)]
    costs = [x.size * (not inner) for x, inner in zip(sides, is_inner)]
    left, right = (1, 0) if costs[1] + size <= costs[0] else (0, 1)
    orders = {i: (*batch[i], *free[i], *summed[i]) for i in (left, right)}
    if not is_inner[right]:
        orders[right] = (*batch[right], *summed[right], *free[right])
    numbers = tuple(
        tuple(tuple(map(orders[i].index, axes[i])) for i in (left, right))
        for axes in (summed, batch)
    )
    arrays = [sides[i].held(orders[i]) for i in (left, right)]
    precision = equation.params["precision"] and _picked(
        equation.params["precision"], (left, right)
    )
    firsts = len(batch[0]), len(batch[0]) + len(free[0])
    kept = [firsts[i] + sorted(free[i]).index(axis) for i in (left, right) for axis in free[i]]
    array = _bind(equation, arrays, dimension_numbers=numbers, precision=precision)
    order = (*range(len(batch[0])), *kept)
    if not left:
        return _Value(array, order)
    # XLA would fold the copy of the result back into the product.
    return _Value(_Value(lax.optimization_barrier(array), order).held())


def _of_one_row(equation: Any, row: _Value, matrix: _Value) -> _Value:
    (_, summed), batch = equation.params["dimension_numbers"]
    result, line = equation.outvars[0].aval, row.held().reshape(-1)
    order = (*(axis for axis in range(len(matrix.shape)) if axis not in summed), *summed)
    if matrix.has(order) and one_row.streams(line):
        found = one_row.streamed(line, matrix.held(order).reshape(-1, len(line)))
    else:
        # For two rows XLA calls a library, which takes a bfloat16 matrix without converting it.
        copies = 2 if equation.invars[1].aval.dtype == jnp.bfloat16 else 1
        rows = lax.optimization_barrier(jnp.tile(line, (copies, 1)))
        found = _bind(equation, [rows, matrix.held()], dimension_numbers=(((1,), summed), batch))[0]
    return _Value(found.astype(result.dtype).reshape(result.shape))


def _picked(items: Sequence[Any], positions: Sequence[int]) -> tuple[Any, ...]:
    return tuple([items[position] for position in positions])


def _inverse(order: Sequence[int]) -> Order:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


_RULES: dict[str, Callable[..., _Value | None]] = {
    **dict.fromkeys(_REDUCTIONS, _reduce),
    **dict.fromkeys(_BY_AXIS, _by_axis),
    **dict.fromkeys(("reshape", "squeeze"), _reshape),
    "bitcast_convert_type": _bitcast,
    "broadcast_in_dim": _broadcast,
    "concatenate": _concatenate,
    "dot_general": _product,
    "dynamic_slice": _dynamic_slice,
    "optimization_barrier": _barrier,
    "rev": _rev,
    "transpose": _transpose,
}

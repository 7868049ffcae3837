"""`gather` and the scatters: the index holds one position for each element."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir import intervals
from lazytensor.ir.node import Node
from lazytensor.ir.op import Array, Index, Namespace, Operand, Trait
from lazytensor.ir.promotion import same_dtype
from lazytensor.ir.shapes import wrap_dim
from lazytensor.ops.basics import check_fits
from lazytensor.ops.definition import MUTABLE, PUBLIC, PaddedValue, Rewrite, Value, conjugate, op
from lazytensor.ops.gradient_terms import zeros_for
from lazytensor.ops.indexing.advanced import checked_positions, require_positions
from lazytensor.ops.padding_rules import checked_indices, reducing_apart, repeating_last
from lazytensor.ops.shape.flip_roll_repeat import constant_pad_nd

# Combines values into an array at fixed positions: `place(x, values, reduction)`.
Place = Callable[[Array, Array, str], Array]

_OLD_NAMES = {None: "set", "add": "sum", "multiply": "prod"}
_REDUCTIONS = {name: name for name in ("sum", "prod", "mean", "amax", "amin")}
_REDUCTIONS |= {"max": "amax", "min": "amin"}


def _positions(xp: Namespace, x: Array, dim: int, index: Index) -> Index:
    """`index` after its checks. Here and below a 0-d tensor counts as one of shape [1]."""
    require_positions(index, "index")
    shape, index = x.shape or (1,), xp.atleast_1d(index)
    require(
        index.ndim == len(shape)
        and all(n <= size for axis, (n, size) in enumerate(zip(index.shape, shape)) if axis != dim),
        f"expected index {list(index.shape)} to have as many dimensions as the input "
        f"{list(shape)}, and to be no larger apart from dimension {dim}",
    )
    return checked_positions(xp, index, shape[dim], dim, RuntimeError)


def _padding(step: Rewrite) -> Any:
    """Axes on which `x` and the index have one size are padded alike, and the others apart."""
    x, index, rank = step["x"], step["index"], step["x"].ndim
    step.need(rank and index.ndim == rank and all(index.shape), "its index is empty")
    axis = wrap_dim(step["dim"], rank)
    own = [a if a != axis and x.shape[a] == index.shape[a] else ("x", a) for a in range(rank)]
    labels = {"x": own, "index": range(rank)}
    if type(source := step.args.get("src")) is PaddedValue:
        step.need(source.shape == index.shape, "its source is larger than its index")
        labels["src"] = range(rank)
    uneven = [a for a in range(rank) if own[a] != a]
    step.need(not any(index.dims[a] for a in uneven if a != axis), "its index covers a part of x")
    found = step.align(labels, compact=[*uneven, *(own[a] for a in uneven)])
    index = step.filled(step["index"])
    if "src" in step.args and found.get(axis):
        if step.args.get("reduce"):
            return reducing_apart(step, axis, axis)
        if "reduce" in step.args:  # `scatter` overwrites, so a padded zero would do harm.
            index = repeating_last(step, index, [axis])
            step.args["src"] = repeating_last(step, step["src"], [axis])
        else:
            step.fill("src")
    step.args["index"] = checked_indices(step, step["x"], {axis: index})[axis]
    return step.run(step["x" if "src" in step.args else "index"].dims)


@op(
    forms=PUBLIC,
    traits=Trait.EXACT_OUT | Trait.MOVES_ELEMENTS | Trait.RELAYS_SIZES,
    padding=_padding,
)
def gather(xp: Namespace, x: Array, dim: int, index: Index, sparse_grad: bool = False) -> Array:
    """For each element of `index`, the input's element at that position along `dim`."""
    dim = wrap_dim(dim, x.ndim)
    if not index.size:
        return xp.zeros(index.shape, x.dtype)
    found = xp.gather_along(xp.atleast_1d(x), dim, _positions(xp, x, dim, index))
    return xp.reshape(found, index.shape)


gather.interval(intervals.among_input)


@gather.gradient
def _(grad: Value, x_type: Value, dim: int, index: Value) -> Value:
    return scatter_add(zeros_for(x_type, grad), dim, index, grad)


def reduce_into(
    xp: Namespace, place: Place, x: Array, values: Array, reduce: str, include_self: bool
) -> Array:
    dtype = dtypes.of(x)
    refused = dtype.is_complex if reduce in ("amax", "amin") else False
    require(not refused, f"{reduce} is not implemented for {dtype.name}", NotImplementedError)
    if not include_self:
        # Any one of the values is a neutral start for their maximum or minimum.
        start = values if reduce in ("amax", "amin") else xp.asarray(reduce == "prod", x.dtype)
        x = place(x, start, "set")
    if reduce != "mean":
        return place(x, values, reduce)
    require(dtype is not dtypes.bool_, "mean is not implemented for bool", NotImplementedError)
    counts = place(xp.full(x.shape, include_self, xp.int64), xp.ones((), xp.int64), "sum")
    total, counts = place(x, values, "sum"), xp.cast(xp.maximum(counts, 1), x.dtype)
    return xp.quotient(total, counts) if dtype.is_inexact else total // counts


def _scattered(
    xp: Namespace,
    x: Array,
    dim: int,
    index: Index,
    src: Array,
    reduce: str,
    include_self: bool = True,
) -> Array:
    dim = wrap_dim(dim, x.ndim)
    if not index.size:
        return x
    positions = _positions(xp, x, dim, index)
    if src.ndim:
        _check_source(positions.shape, src.shape)
        src = src[tuple(map(slice, positions.shape))]

    def place(target: Array, values: Array, how: str) -> Array:
        return xp.scatter_along(target, dim, positions, values, how)

    result = reduce_into(xp, place, xp.atleast_1d(x), src, reduce, include_self)
    return xp.reshape(result, x.shape)


def _check_source(index: tuple[int, ...], src: tuple[int, ...]) -> None:
    fits = all(n <= size for n, size in zip(index, src or (1,)))
    require(
        len(index) == max(len(src), 1) and fits,
        f"expected index {list(index)} to have as many dimensions as src {list(src)}, "
        "and to be no larger",
        IndexError if fits and 0 < len(src) < len(index) else RuntimeError,
    )


@op(traits=Trait.EXACT_OUT | Trait.SCATTERS | Trait.RELAYS_SIZES, padding=_padding)
def scatter(
    xp: Namespace, x: Array, dim: int, index: Index, src: Operand, reduce: str | None = None
) -> Array:
    require(reduce in _OLD_NAMES, f'reduce must be "add" or "multiply", not {reduce!r}')
    dtype, src = x.dtype, xp.cast(src, x.dtype)
    if reduce:
        x, src = xp.widen(x), xp.widen(src)
    return xp.cast(_scattered(xp, x, dim, index, src, _OLD_NAMES[reduce]), dtype)


scatter.interval(lambda x, src, reduce: None if reduce else x | src)


@op(
    promote=same_dtype,
    forms=MUTABLE,
    traits=Trait.SCATTERS | Trait.RELAYS_SIZES,
    padding=_padding,
    autocast="promote",
)
def scatter_add(xp: Namespace, x: Array, dim: int, index: Index, src: Array) -> Array:
    """A copy with each element of `src` added at the position along `dim` that `index` gives."""
    return _scattered(xp, x, dim, index, src, "sum")


@op(promote=same_dtype, forms=MUTABLE, traits=Trait.SCATTERS | Trait.RELAYS_SIZES, padding=_padding)
def scatter_reduce(
    xp: Namespace,
    x: Array,
    dim: int,
    index: Index,
    src: Array,
    reduce: str,
    include_self: bool = True,
) -> Array:
    """A copy with `src` combined into the positions `index` along `dim`, by `reduce`."""
    require(reduce in _REDUCTIONS, f"reduce must be sum, prod, mean, amax or amin, not {reduce!r}")
    return _scattered(xp, x, dim, index, src, _REDUCTIONS[reduce], include_self)


def _check_number_or_tensor(x: Node, index: Node, src: Any) -> None:
    """A kernel cannot tell a number, which fills every position, from a 0-d tensor."""
    check_fits(src, x.dtype)
    if isinstance(src, Node):
        require(src.dtype is x.dtype, f"expected src of {x.dtype.name}, but got {src.dtype.name}")
        if 0 not in index.shape:
            _check_source(index.shape or (1,), src.shape)


for _scatter in (scatter, scatter_add, scatter_reduce):
    _scatter.validate(_check_number_or_tensor)


def _to_source(grad: Value, source: Value) -> Value:
    """The part of the source that lies beyond the index had no effect."""
    if not grad.numel():
        return zeros_for(source, grad)
    if grad.numel() == source.size:
        return grad.reshape(source.shape)
    sizes = zip(reversed(grad.shape or (1,)), reversed(source.shape))
    pad = [amount for used, size in sizes for amount in (0, size - used)]
    return constant_pad_nd(grad.reshape(grad.shape or (1,)), pad)


def _only_plain(reduce: str | None) -> None:
    if reduce is not None:
        raise RuntimeError("scatter: there is no gradient with reduce=; use scatter_reduce")


@scatter.gradient("x")
def _(grad: Value, dim: int, index: Value, reduce: str | None) -> Value:
    _only_plain(reduce)
    return scatter(grad, dim, index, 0)


@scatter.gradient("src")
def _(grad: Value, dim: int, index: Value, src_type: Value, reduce: str | None) -> Value:
    _only_plain(reduce)
    return _to_source(gather(grad, dim, index), src_type)


scatter_add.gradient("x")(lambda grad: grad)
scatter_add.gradient("src")(
    lambda grad, dim, index, src_type: _to_source(gather(grad, dim, index), src_type)
)


def reduction_gradients(
    grad: Value,
    out: Value,
    x: Value,
    dim: int,
    index: Value,
    src: Value,
    reduce: str,
    include_self: bool,
) -> tuple[Value, Value]:
    """The gradients of `scatter_reduce` for `x`, and for a `src` in the shape of `index`."""

    def picked(whole: Value) -> Value:
        return gather(whole, dim, index)

    def count(among_x: Value, among_src: Value) -> Value:
        return scatter_add(among_x.long(), dim, index, among_src.long())

    def product(first: Value, second: Value) -> Value:
        return scatter_reduce(first, dim, index, second, "prod", include_self)

    if reduce == "sum":
        for_x, for_src = grad, picked(grad)
    elif reduce == "mean":
        counts = count(x.new_full(x.shape, include_self), index.new_ones(index.shape))
        for_x = grad / counts.clamp_min(1)
        for_src = picked(for_x)
    elif reduce == "prod":
        # Dividing the product by a factor fails at zero; a lone zero gets the product of the rest.
        nonzero_x, is_zero = x.masked_fill(x == 0, 1), src == 0
        for_x = grad * conjugate(product(nonzero_x, src) / nonzero_x)
        is_lone = is_zero & (picked(count(x.new_zeros(x.shape), is_zero)) == 1)
        without_lone = picked(product(x, src.masked_fill(is_lone, 1)))
        others = without_lone.where(is_lone, picked(out) / src.masked_fill(is_zero, 1))
        for_src = picked(grad) * conjugate(others)
    else:
        x_won, src_won = x == out, src == picked(out)
        share = grad / count(x_won, src_won)
        for_x, for_src = x_won * share, src_won * picked(share)
    return for_x if include_self else scatter(for_x, dim, index, 0), for_src


@scatter_reduce.gradient("x", "src")
def _(
    grad: Value,
    out: Value,
    x: Value,
    dim: int,
    index: Value,
    src: Value,
    src_type: Value,
    reduce: str,
    include_self: bool,
) -> Value:
    if not index.numel():
        return grad, zeros_for(src, grad)
    used = src[tuple(map(slice, index.shape or (1,)))] if src.ndim else src
    used = used.reshape(index.shape)
    for_x, for_src = reduction_gradients(grad, out, x, dim, index, used, reduce, include_self)
    return for_x, _to_source(for_src, src_type)

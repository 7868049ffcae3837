"""Reading and writing at listed positions: whole slices of a dimension, or flat elements."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir import intervals
from lazytensor.ir.op import Array, Index, Namespace, Number, Scalar, Trait
from lazytensor.ir.promotion import same_dtype, same_dtype_unwidened
from lazytensor.ir.shapes import wrap_dim
from lazytensor.ir.types import Shape
from lazytensor.ops import basics
from lazytensor.ops.definition import MUTABLE, PUBLIC, Rewrite, Value, op
from lazytensor.ops.gradient_terms import through_scale, zeros_for
from lazytensor.ops.indexing.advanced import checked_positions, require_positions
from lazytensor.ops.indexing.gather_scatter import reduce_into, reduction_gradients
from lazytensor.ops.padding_rules import checked_indices, reducing_apart, repeating_last
from lazytensor.ops.shape.flip_roll_repeat import existing_dim
from lazytensor.ops.shape.strided import flattened, reshaped

# PyTorch's exception types differ from one of these ops to the next, so the checks take them.
ErrorType = type[Exception]


def _check_vector(index: Index, error_type: ErrorType = IndexError) -> None:
    require(index.ndim <= 1, f"index must be 0-d or 1-d, not {list(index.shape)}", error_type)


def _check_long(index: Index, error_type: ErrorType = RuntimeError) -> None:
    fits = dtypes.of(index) is dtypes.int64
    require(fits, f"expected dtype int64 for index, but got {index.dtype}", error_type)


def _key(
    xp: Namespace,
    x: Array,
    dim: int,
    index: Index,
    error_type: ErrorType = IndexError,
    wraps: bool = False,
) -> tuple[Any, ...]:
    """The checked key of the slices of `x`. Here and below 0-d counts as the shape [1]."""
    size = x.shape[dim] if x.ndim else 1
    positions = checked_positions(xp, xp.reshape(index, -1), size, dim, error_type, wraps)
    return (*[slice(None)] * dim, positions)


def _without(shape: Shape, dim: int) -> Shape:
    return shape[:dim] + shape[dim + 1 :]


def _check_slices(x: Array, dim: int, index: Index, source: Array, if_count: ErrorType) -> None:
    count = source.shape[dim] if dim < source.ndim else 1
    require(index.size == count, f"got {index.size} indices for {count} slices", if_count)
    require(
        _without(x.shape, dim) == _without(source.shape, dim),
        f"the source {list(source.shape)} must match the input {list(x.shape)} "
        f"apart from dimension {dim}",
    )


@op(
    forms=PUBLIC,
    traits=Trait.EXACT_OUT | Trait.MOVES_ELEMENTS | Trait.RELAYS_SIZES,
    accepts=dtypes.STORABLE,
)
def index_select(xp: Namespace, x: Array, dim: int, index: Index) -> Array:
    """The slices along `dim` at the positions in `index`, as a new tensor."""
    dim = wrap_dim(dim, x.ndim)
    _check_vector(index)
    require_positions(index, "index")
    require(x.ndim or index.size == 1, f"a 0-d tensor takes one index, but got {index.size}")
    is_empty = x.ndim > 1 and not x.shape[dim]
    key = _key(xp, x, dim, index, RuntimeError if dim == 1 or is_empty else IndexError)
    if not x.size:
        return xp.zeros((*x.shape[:dim], index.size, *x.shape[dim + 1 :]), x.dtype)
    return xp.gather_at(x, key) if x.ndim else x


index_select.interval(intervals.among_input)


@index_select.gradient
def _(grad: Value, x_type: Value, dim: int, index: Value) -> Value:
    return index_add(zeros_for(x_type, grad), dim, index, grad)


def _reduce_slices(
    xp: Namespace,
    x: Array,
    dim: int,
    index: Index,
    source: Array,
    reduce: str,
    include_self: bool = True,
    error_type: ErrorType = IndexError,
) -> Array:
    _check_vector(index)
    require_positions(index, "index")
    require(dim == 0 or dim < source.ndim, f"the source has no dimension {dim}")
    if index.size != 1:
        existing_dim(dim, source.ndim)
    _check_slices(x, dim, index, source, RuntimeError)
    require(x.ndim == source.ndim, f"the source is {source.ndim}-d, but the input {x.ndim}-d")
    key = _key(xp, x, dim, index, error_type)

    def place(target: Array, values: Array, how: str) -> Array:
        return xp.scatter_at(target, key, values, how)

    result = reduce_into(xp, place, xp.atleast_1d(x), source, reduce, include_self)
    return xp.reshape(result, x.shape)


@op(promote=same_dtype, forms=MUTABLE, traits=Trait.SCATTERS | Trait.RELAYS_SIZES)
def index_add(
    xp: Namespace, x: Array, dim: int, index: Index, source: Array, alpha: Scalar | None = None
) -> Array:
    """A copy with `alpha * source` added to the slices along `dim` at `index`."""
    dim = wrap_dim(dim, x.ndim)
    # On the outer dimensions PyTorch goes through `scatter_add`, and raises what that does.
    error_type = RuntimeError if x.ndim > 1 and dim in (0, x.ndim - 1) else IndexError
    scaled = source if alpha is None else alpha * source
    return _reduce_slices(xp, x, dim, index, scaled, "sum", True, error_type)


index_add.gradient("x")(lambda grad: grad)


@index_add.gradient("source")
def _(grad: Value, dim: int, index: Value, alpha: Value) -> Value:
    return through_scale(index_select(grad, dim, index), alpha)


@op(promote=same_dtype, forms=MUTABLE, traits=Trait.SCATTERS)
def index_reduce(
    xp: Namespace,
    x: Array,
    dim: int,
    index: Index,
    source: Array,
    reduce: str,
    include_self: bool = True,
) -> Array:
    """A copy with `source` combined into the slices along `dim` at `index`, by `reduce`."""
    known = reduce in ("prod", "mean", "amax", "amin")
    require(known, f"reduce must be prod, mean, amax or amin, not {reduce!r}")
    return _reduce_slices(xp, x, wrap_dim(dim, x.ndim), index, source, reduce, include_self)


@index_reduce.gradient("x", "source")
def _(
    grad: Value,
    out: Value,
    x: Value,
    dim: int,
    index: Value,
    source: Value,
    reduce: str,
    include_self: bool,
) -> Value:
    axis = wrap_dim(dim, x.ndim)
    lined_up = index.reshape([n if i == axis else 1 for i, n in enumerate(source.shape)])
    each = lined_up.expand(source.shape)
    return reduction_gradients(grad, out, x, dim, each, source, reduce, include_self)


@op(promote=same_dtype_unwidened, forms=MUTABLE, traits=Trait.SCATTERS, autocast="promote")
def index_copy(xp: Namespace, x: Array, dim: int, index: Index, source: Array) -> Array:
    """A copy with the slices along `dim` at `index` replaced by those of `source`."""
    dim = wrap_dim(dim, x.ndim)
    _check_vector(index)
    ranks_fit = x.ndim == source.ndim or not x.ndim or not source.ndim
    require(ranks_fit, f"the source is {source.ndim}-d, but the input {x.ndim}-d", IndexError)
    _check_long(index)
    _check_slices(x, dim, index, source, IndexError)
    return xp.reshape(xp.scatter_at(xp.atleast_1d(x), _key(xp, x, dim, index), source), x.shape)


index_copy.interval(lambda x, source: x | source)


@index_copy.gradient("x")
def _cleared(grad: Value, dim: int, index: Value) -> Value:
    return index_fill(grad, dim, index, 0)


index_copy.gradient("source")(
    lambda grad, dim, index, source_type: index_select(grad, dim, index).reshape(source_type.shape)
)


@index_select.padding
@index_add.padding
@index_copy.padding
@index_reduce.padding
def _(step: Rewrite) -> Any:
    rank = step["x"].ndim
    step.need(rank and step["index"].ndim == 1, "an operand has no dimension")
    axis = wrap_dim(step["dim"], rank)
    picked = ["index" if each == axis else each for each in range(rank)]
    found = step.align({"x": range(rank), "index": ["index"], "source": picked}, (axis, "index"))
    if "reduce" in step.args:
        return reducing_apart(step, axis, 0)
    if "alpha" in step.args:  # It adds, so the padding adds zeros at position 0.
        step.fill("index", "source")
    else:
        step.args["index"] = repeating_last(step, step["index"], [0])
        if "source" in step.args:
            step.args["source"] = repeating_last(step, step["source"], [axis])
    step.args["index"] = checked_indices(step, step["x"], {axis: step["index"]})[axis]
    return step.run(list(map(found.get, range(rank) if "source" in step.args else picked)))


@op(forms=MUTABLE, traits=Trait.KEEPS_STRIDES)
def index_fill(xp: Namespace, x: Array, dim: int, index: Index, value: Number) -> Array:
    """A copy with the slices along `dim` at `index` set to `value`."""
    dim = wrap_dim(dim, x.ndim)
    _check_long(index, IndexError)
    _check_vector(index, RuntimeError)
    fits = dtypes.of(x).is_complex or not dtypes.of(value).is_complex
    require(fits, f"cannot fill a {x.dtype} tensor with a complex value")
    *_, positions = _key(xp, x, dim, index, wraps=True)
    chosen = xp.scatter_at(xp.zeros(x.shape[dim] if x.ndim else 1, bool), (positions,), True)
    chosen = xp.reshape(chosen, [n if axis == dim else 1 for axis, n in enumerate(x.shape)])
    return xp.where(chosen, xp.cast(value, x.dtype), x)


index_fill.interval(lambda x, value: x | value)
index_fill.validate(lambda x, value: basics.check_fits(value, x.dtype))
index_fill.gradient("x")(_cleared)


@index_fill.padding
def _(step: Rewrite) -> Any:
    step.need(step["x"].ndim, "its operand has no dimension")
    axis = wrap_dim(step["dim"], step["x"].ndim)
    x = step.compact(step["x"], [axis])
    index = repeating_last(step, step.compact(step["index"]), [0])
    step.args |= {"x": x, "index": checked_indices(step, x, {axis: index}, wraps=True)[axis]}
    return step.run(x.dims)


@index_fill.gradient("value")
def _(grad: Value, dim: int, index: Value) -> Value:
    everywhere = basics.full(tuple(grad.shape), True, dtypes.bool_, device=grad.device)
    return grad.masked_fill(index_fill(everywhere, dim, index, False), 0)


@op(forms=PUBLIC, traits=Trait.EXACT_OUT | Trait.MOVES_ELEMENTS)
def take(xp: Namespace, x: Array, index: Index) -> Array:
    """The elements at the flat positions `index`, in the shape of `index`."""
    _check_long(index)
    flat = xp.reshape(x, -1)
    key = _key(xp, flat, 0, index, wraps=True)
    return xp.reshape(xp.gather_at(flat, key) if x.size else flat, index.shape)


take.interval(intervals.among_input)


@take.gradient
def _(grad: Value, x_type: Value, index: Value) -> Value:
    return put(zeros_for(x_type, grad), index, grad, True)


@op(promote=same_dtype, forms=MUTABLE, traits=Trait.SCATTERS | Trait.KEEPS_STRIDES)
def put(xp: Namespace, x: Array, index: Index, source: Array, accumulate: bool = False) -> Array:
    """A copy with `source` written at the flat positions `index`, or added if `accumulate`."""
    _check_long(index)
    message = f"got {index.size} indices for {source.size} elements"
    require(index.size == source.size, message, IndexError)
    flat, values = xp.reshape(x, -1), xp.reshape(source, -1)
    key = _key(xp, flat, 0, index, wraps=True)
    return xp.reshape(xp.scatter_at(flat, key, values, "sum" if accumulate else "set"), x.shape)


@put.gradient("x")
def _(grad: Value, index: Value, accumulate: bool) -> Value:
    return grad if accumulate else put(grad, index, zeros_for(index, grad))


put.gradient("source")(
    lambda grad, index, source_type: take(grad, index).reshape(source_type.shape)
)


@take.padding
@put.padding
def _(step: Rewrite) -> Any:
    is_put = "source" in step.args
    listed = ["index", "source"][: 1 + is_put]
    step.args |= {name: flattened(step, step[name]) for name in ("x", *listed)}
    dims = step.align({"x": [0], "index": [1], "source": [1]})
    step.args |= {name: repeating_last(step, step[name], [0]) for name in listed}
    if step.args.get("accumulate"):
        step.fill("source")
    step.args["index"] = checked_indices(step, step["x"], {0: step["index"]}, wraps=True)[0]
    return reshaped(step, step.run_flat(dims.get(0 if is_put else 1)), step.instruction.type.shape)

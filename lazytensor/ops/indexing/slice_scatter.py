"""Writing to a view as a pure op, and the gradients of views, which write to zeros.

Starts and indices are runtime numbers, so a slice that moves compiles once.
"""

from __future__ import annotations

from typing import Any

from lazytensor.errors import require
from lazytensor.ir import padding
from lazytensor.ir.node import Node
from lazytensor.ir.shapes import check_sizes, same_shape, wrap_dim, wrap_dims
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.basics import convert
from lazytensor.ops.definition import PUBLIC, Array, Namespace, Number, Rewrite, Value, op
from lazytensor.ops.gradient_terms import zeros_for
from lazytensor.ops.shape.flip_roll_repeat import diagonal_numbers, existing_dim
from lazytensor.ops.shape.strided import full_like_result, reshaped, write_padded
from lazytensor.runtime.plan.bounded.values import Factor, Size, constant, padded_shape, plain


def _check_source(source: Shape, view: Shape) -> None:
    require(source == view, f"expected a source of shape {list(view)}, but got {list(source)}")


def _check_ints(*numbers: Any) -> None:
    for number in numbers:
        require(isinstance(number, int | None), f"expected an int, not {number!r}", TypeError)


def _check_slice(whole: Shape, part: Shape, dim: int, start: Any, end: Any, step: int) -> None:
    _check_ints(start, end, step)
    dim = existing_dim(dim, len(whole))
    require(step > 0, f"the step must be positive, but got {step}")
    length = len(range(whole[dim])[start:end:step])
    _check_source(part, (*whole[:dim], length, *whole[dim + 1 :]))


def _check_select(whole: Shape, part: Shape, dim: int, index: Any) -> None:
    _check_ints(index)
    dim = existing_dim(dim, len(whole))
    message = f"index {index} is out of bounds for dimension {dim} with size {whole[dim]}"
    require(-whole[dim] <= index < whole[dim], message, IndexError)
    _check_source(part, whole[:dim] + whole[dim + 1 :])


def _input_sizes(grad: TensorType, input_sizes: Shape, *others: Any) -> Shape:
    return check_sizes(input_sizes)


@op(shape=same_shape, forms=PUBLIC)
def slice_scatter(
    xp: Namespace,
    x: Array,
    src: Array,
    dim: int = 0,
    start: Number | None = None,
    end: Number | None = None,
    step: int = 1,
) -> Array:
    """A copy with the slice `start:end:step` of `dim` replaced by `src`."""
    if not src.size:
        return x
    starts, steps = [0] * x.ndim, [1] * x.ndim
    if start is not None:
        starts[dim] = xp.maximum(xp.where(start < 0, start + x.shape[dim], start), 0)
    if src.shape[dim] > 1:
        steps[dim] = step
    return xp.write_window(x, xp.cast(src, x.dtype), starts, tuple(steps))


slice_scatter.interval(lambda x, src: x | src)
slice_scatter.validate(
    lambda x, src, dim, start, end, step: _check_slice(x.shape, src.shape, dim, start, end, step)
)


@slice_scatter.gradient("x")
def _(grad: Value, src_type: Value, dim: int, start: Any, end: Any, step: int) -> Value:
    return slice_scatter(grad, zeros_for(src_type, grad), dim, start, end, step)


@slice_scatter.gradient("src")
def _(grad: Value, dim: int, start: Any, end: Any, step: int) -> Value:
    return grad[*[slice(None)] * (dim % grad.ndim), start:end:step]


@op(shape=_input_sizes)
def slice_backward(
    xp: Namespace,
    grad_output: Array,
    input_sizes: Shape,
    dim: int,
    start: Number,
    end: Number,
    step: int,
) -> Array:
    zeros = xp.zeros(input_sizes, grad_output.dtype)
    return slice_scatter.kernel(xp, zeros, grad_output, dim, start, end, step)


@slice_backward.validate
def _(grad_output: Node, input_sizes: Shape, dim: int, start: int, end: int, step: int) -> None:
    _check_slice(tuple(input_sizes), grad_output.shape, dim, start, end, step)


@op(shape=same_shape, forms=PUBLIC)
def select_scatter(xp: Namespace, x: Array, src: Array, dim: int, index: Number) -> Array:
    """A copy with the slice at `index` of `dim` replaced by `src`."""
    return slice_scatter.kernel(xp, x, xp.expand_dims(src, dim), dim, index)


select_scatter.interval(lambda x, src: x | src)
select_scatter.validate(lambda x, src, dim, index: _check_select(x.shape, src.shape, dim, index))
select_scatter.gradient("x")(
    lambda grad, src_type, dim, index: select_scatter(grad, zeros_for(src_type, grad), dim, index)
)
select_scatter.gradient("src")(lambda grad, dim, index: grad.select(dim, index))


@op(shape=_input_sizes)
def select_backward(
    xp: Namespace, grad_output: Array, input_sizes: Shape, dim: int, index: Number
) -> Array:
    zeros = xp.zeros(input_sizes, grad_output.dtype)
    return select_scatter.kernel(xp, zeros, grad_output, dim, index)


@select_backward.validate
def _(grad_output: Node, input_sizes: Shape, dim: int, index: int) -> None:
    _check_select(tuple(input_sizes), grad_output.shape, dim, index)


@slice_scatter.padding
@select_scatter.padding
@slice_backward.padding
@select_backward.padding
def _(step: Rewrite) -> Any:
    part, true = step.args.get("src") or step["grad_output"], step.instruction.type
    axis, shape = wrap_dim(step["dim"], true.ndim), true.shape
    if "index" in step.args:
        part = reshaped(step, part, (*shape[:axis], 1, *shape[axis + 1 :]))
    whole = step.args.get("x") or full_like_result(step, part, constant(0), [axis])
    if not all(part.shape):
        return whole
    if part.type.dtype is not true.dtype:
        part = step.emit(convert, part, true.dtype)
    given = step.args.get("index") or step["start"] or constant(0)
    start = step.emit(padding.start, given, Size(shape[axis]), dims=())
    starts = [start if each == axis else None for each in range(len(shape))]
    steps = tuple(step.args.get("step", 1) if each else 1 for each in starts)
    return write_padded(step, whole, part, starts, steps)


@op(forms=PUBLIC)
def diagonal_scatter(
    xp: Namespace, x: Array, src: Array, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Array:
    """A copy with the diagonal `offset` of `dim1` and `dim2` replaced by `src`."""
    axes = wrap_dims((dim1, dim2), x.ndim)
    matrices = xp.moveaxis(x, axes, (-2, -1))
    *batch, rows, columns = matrices.shape
    first_row = max(-offset, 0)
    length = max(min(rows - first_row, columns - max(offset, 0)), 0)
    _check_source(src.shape, (*batch, length))
    if not length:
        return x
    # With one value for each row, a select does the work and fuses, where a scatter would not.
    margins = [(0, 0)] * len(batch) + [(first_row, rows - first_row - length)]
    by_row = xp.pad(xp.cast(src, x.dtype), margins)[..., None]
    result = xp.where(diagonal_numbers(xp, rows, columns) == offset, by_row, matrices)
    return xp.moveaxis(result, (-2, -1), axes)


@diagonal_scatter.gradient("x")
def _(grad: Value, src_type: Value, offset: int, dim1: int, dim2: int) -> Value:
    return diagonal_scatter(grad, zeros_for(src_type, grad), offset, dim1, dim2)


@op()
def diagonal_backward(
    xp: Namespace, grad_output: Array, input_sizes: Shape, offset: int, dim1: int, dim2: int
) -> Array:
    zeros = xp.zeros(input_sizes, grad_output.dtype)
    return diagonal_scatter.kernel(xp, zeros, grad_output, offset, dim1, dim2)


@op(forms=PUBLIC)
def diag_embed(xp: Namespace, x: Array, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Array:
    """Matrices with the input's last dimension on the diagonal `offset`, and zeros elsewhere."""
    axes = wrap_dims((dim1, dim2), x.ndim + 1)
    sizes = list(x.shape[:-1])
    for axis in sorted(axes):
        sizes.insert(axis, x.shape[-1] + abs(offset))
    return diagonal_backward.kernel(xp, x, tuple(sizes), offset, *axes)


@diagonal_scatter.padding
@diagonal_backward.padding
@diag_embed.padding
def _(step: Rewrite) -> Any:
    """Each writes a diagonal, into `x` or into zeros."""
    part = step.args.get("src") or step.args.get("grad_output") or step["x"]
    step.need(part.shape[-1] > 1, "its diagonal is short")
    offset, axes = step["offset"], wrap_dims((step["dim1"], step["dim2"]), part.ndim + 1)
    others = [axis for axis in range(part.ndim + 1) if axis not in axes]
    like = part._replace(dims=tuple(map(dict(zip(others, part.dims)).get, range(part.ndim + 1))))
    x = step["x"] if "src" in step.args else full_like_result(step, like, constant(0), axes)
    x = step.compact(x, axes)
    for own, axis in enumerate(others):
        x = step.converted(x, axis, part.dims[own])
    rows, columns = (x.type.shape[axis] for axis in axes)
    bound = min(rows - max(-offset, 0), columns - max(offset, 0))
    part = step.converted(part, part.ndim - 1, (Factor(part.shape[-1], bound),))
    return step.emit(diagonal_scatter, x, part, offset, *axes)


def _diagonal_of(grad: Value, offset: int, dim1: int, dim2: int) -> Value:
    return grad.diagonal(offset, dim1, dim2)


diagonal_scatter.gradient("src")(_diagonal_of)
diag_embed.gradient(_diagonal_of)


@op()
def unfold_backward(
    xp: Namespace, grad_in: Array, input_sizes: Shape, dim: int, size: int, step: int
) -> Array:
    dim, grad = wrap_dim(dim, len(input_sizes)), xp.widen(grad_in)
    require(step > 0, f"step is {step} but must be > 0", ValueError)
    if not input_sizes:
        return xp.cast(xp.sum(grad), grad_in.dtype)
    positions = xp.arange(grad.shape[dim])[:, None] * step + xp.arange(size)
    key, zeros = (*[slice(None)] * dim, positions), xp.zeros(input_sizes, grad.dtype)
    return xp.cast(xp.scatter_at(zeros, key, xp.moveaxis(grad, -1, dim + 1), "sum"), grad_in.dtype)


@unfold_backward.padding
def _(step: Rewrite) -> Any:
    grad, sizes = step["grad_in"], step["input_sizes"]
    step.need(sizes and not grad.dims[-1], "the size of its windows varies")
    axis, dims = wrap_dim(step["dim"], len(sizes)), list(grad.dims[:-1])
    dims[axis] = plain(step.wanted(axis))
    grad = step.filled(step.compact(grad, [axis]), 0, [axis])
    step.args |= {"grad_in": grad, "input_sizes": padded_shape(dims, sizes)}
    return step.run(dims)

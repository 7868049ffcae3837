"""Packing the elements that a mask picks, and spreading them out again."""

from __future__ import annotations

import math
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir import intervals
from lazytensor.ir.intervals import Interval
from lazytensor.ir.promotion import same_dtype_unwidened
from lazytensor.ir.shapes import broadcast_shapes
from lazytensor.ir.types import Shape
from lazytensor.ops.basics import convert
from lazytensor.ops.definition import (
    MUTABLE,
    PUBLIC,
    Array,
    Count,
    Mask,
    Namespace,
    Rewrite,
    Trait,
    Value,
    op,
    staged,
)
from lazytensor.ops.gradient_terms import zeros_for
from lazytensor.ops.indexing import advanced
from lazytensor.ops.indexing.advanced import compacted, index, true_positions, unravel
from lazytensor.ops.padding_rules import broadcast_axes, checked_mask
from lazytensor.ops.reduce.sums import count_nonzero
from lazytensor.ops.shape.strided import expand, expanded, merged, reshaped
from lazytensor.runtime.plan.bounded.values import plain
from lazytensor.runtime.record.bind import record


def _broadcast_with_mask(xp: Namespace, x: Array, mask: Mask) -> tuple[Array, Mask]:
    require(dtypes.of(mask) is dtypes.bool_, f"the mask must be bool, but got {mask.dtype}")
    shape = broadcast_shapes(x.shape, mask.shape)
    return xp.broadcast_to(x, shape), xp.broadcast_to(mask, shape)


@staged(forms=PUBLIC, traits=Trait.EXACT_OUT | Trait.MOVES_ELEMENTS)
def masked_select(count: Count, x: Array, mask: Mask) -> Array:
    """The elements where `mask` is true, as a vector. Their number is read on the host."""
    require(mask.dtype is dtypes.bool_, f"the mask must be bool, but got {mask.dtype.name}")
    shape = broadcast_shapes(x.shape, mask.shape) or (1,)
    x, mask = (each if each.shape == shape else record(expand, (each, shape)) for each in (x, mask))
    return record(index, (x, [mask]))


@masked_select.gradient
def _(grad: Value, x_type: Value, mask: Value) -> Value:
    return masked_scatter(zeros_for(x_type, grad), mask, grad)


@op(promote=same_dtype_unwidened, forms=MUTABLE)
def masked_scatter(xp: Namespace, x: Array, mask: Mask, source: Array) -> Array:
    """A copy whose places under `mask` take the elements of `source`, in order."""
    x, mask = _broadcast_with_mask(xp, x, mask)
    count = xp.sum(mask, dtype=xp.int64)
    message = f"the mask picks {{}} elements, but the source has only {source.size}"
    xp.check(count <= source.size, RuntimeError, message, count)
    if not source.size:
        return x
    ranks = xp.maximum(xp.cumsum(xp.reshape(mask, -1), dtype=xp.int64) - 1, 0)
    spread = xp.gather_at(xp.reshape(source, -1), (ranks,))
    return xp.where(mask, xp.reshape(spread, x.shape), x)


masked_scatter.gradient("x")(lambda grad, mask: grad.masked_fill(mask, 0))


@masked_scatter.gradient("source")
def _(grad: Value, mask: Value, source_type: Value) -> Value:
    return masked_scatter_backward(grad, mask, source_type.shape)


@masked_scatter.padding
def _(step: Rewrite) -> Any:
    shape, size = step.result_types[0].shape, math.prod(step["source"].shape)
    source, step.args["source"] = (
        reshaped(step, step["source"], (size,)) if size else step["source"],
        None,
    )
    dims = step.align_alike(broadcast_axes(len(shape)), "x", "mask")
    mask = checked_mask(step, expanded(step, step["mask"], dims, shape), size, exactly=False)
    step.args |= {"mask": mask, "source": step.compact(source)}
    return step.run(dims)


@op(shape=lambda grad_output, mask, sizes: sizes)
def masked_scatter_backward(xp: Namespace, grad_output: Array, mask: Mask, sizes: Shape) -> Array:
    grad_output, mask = _broadcast_with_mask(xp, grad_output, mask)
    return xp.reshape(compacted(xp, grad_output, mask, math.prod(sizes)), sizes)


@masked_scatter_backward.gradient
def _(grad: Value, grad_output_type: Value, mask: Value) -> Value:
    return masked_scatter(zeros_for(grad_output_type, grad), mask, grad)


@masked_scatter_backward.padding
def _(step: Rewrite) -> Any:
    sizes, shape = step["sizes"], broadcast_shapes(step["grad_output"].shape, step["mask"].shape)
    dims = step.align_alike(broadcast_axes(len(shape)), "grad_output", "mask")
    wanted, bounds = step.wanted_shape()
    step.args["mask"] = step.filled(expanded(step, step["mask"], dims, shape))
    step.args["sizes"] = (math.prod(bounds),)
    return reshaped(step, step.run_flat(plain(merged(wanted, sizes))), sizes, wanted)


@staged(differentiable=False)
def nonzero(count: Count, x: Array) -> Array:
    # The count and the positions may come from two executors, which differ on a denormal float.
    mask = x if x.dtype is dtypes.bool_ else record(convert, (x, dtypes.bool_))
    return record(nonzero_static, (mask, count(record(count_nonzero, (mask,))), 0))


@op(forms=PUBLIC, differentiable=False, padding=advanced.first_true_padding)
def nonzero_static(xp: Namespace, x: Array, size: int, fill_value: int = -1) -> Array:
    """`nonzero`, cut or padded with `fill_value` to `size` rows, so it needs no read."""
    require(size >= 0, f"size must be non-negative, but got {size}")
    if not x.ndim:
        return xp.zeros((size, 0), xp.int64)
    mask = x != 0
    found = xp.stack(unravel(true_positions(xp, mask, size), x.shape), 1)
    return xp.where(xp.arange(size)[:, None] < xp.sum(mask), found, fill_value)


@nonzero_static.interval
def _(x_type: Value, fill_value: int) -> Interval:
    return intervals.below(max(x_type.shape, default=0)) | Interval(fill_value, fill_value)

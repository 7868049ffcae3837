"""Reducing runs of consecutive elements, whose lengths are data."""

from __future__ import annotations

import math

from lazytensor.errors import require
from lazytensor.ir.shapes import wrap_dim
from lazytensor.ops.definition import FUNCTION, Array, Index, Namespace, Scalar, op
from lazytensor.ops.requirements import ONE_FLOAT_DTYPE

# The routine that combines elements, and its identity.
_REDUCTIONS = {
    "sum": ("sum", 0),
    "mean": ("sum", 0),
    "prod": ("prod", 1),
    "max": ("amax", -math.inf),
    "amax": ("amax", -math.inf),
    "min": ("amin", math.inf),
    "amin": ("amin", math.inf),
}


class _Segments:
    """The segment of each element. Elements that are in none go to a spare one at the end."""

    def __init__(self, xp: Namespace, data: Array, lengths: Array, offsets: Array, axis: int):
        require(lengths is not None or offsets is not None, "needs either lengths or offsets")
        if offsets is None:
            offsets = xp.cumsum(xp.pad(lengths, [(0, 0)] * (lengths.ndim - 1) + [(1, 0)]), -1)
        self.xp, self.axis = xp, wrap_dim(axis, data.ndim)
        leading, size = data.shape[: self.axis], data.shape[self.axis]
        require(
            offsets.shape[:-1] == leading and offsets.ndim and offsets.shape[-1],
            f"the segments must run along axis {axis} of {list(data.shape)}, as their last one",
        )
        self.count = offsets.shape[-1] - 1
        rows = xp.reshape(offsets, (-1, self.count + 1))
        found = xp.bisect(rows, xp.broadcast_to(xp.arange(size), (len(rows), size)), True) - 1
        trailing = (1,) * (data.ndim - self.axis - 1)
        found = xp.reshape(xp.where(found < 0, self.count, found), (*leading, size, *trailing))
        self.owners = xp.broadcast_to(found, data.shape)
        self.lengths = xp.reshape(xp.diff(offsets), (*leading, self.count, *trailing))

    def combine(self, values: Array, reduce: str, initial: Array | None = None) -> Array:
        xp, axis = self.xp, self.axis
        routine, identity = _REDUCTIONS[reduce]
        shape = (*values.shape[:axis], self.count + 1, *values.shape[axis + 1 :])
        start = xp.full(shape, identity if initial is None else initial, values.dtype)
        combined = xp.scatter_along(start, axis, self.owners, values, routine)
        return xp.split(combined, [self.count], axis)[0]

    def spread(self, reduced: Array) -> Array:
        padding = [(0, int(axis == self.axis)) for axis in range(reduced.ndim)]
        return self.xp.gather_along(self.xp.pad(reduced, padding), self.axis, self.owners)


@op(forms=FUNCTION, **ONE_FLOAT_DTYPE)
def segment_reduce(
    xp: Namespace,
    data: Array,
    reduce: str,
    lengths: Index | None = None,
    indices: Index | None = None,
    offsets: Index | None = None,
    axis: int = 0,
    unsafe: bool = False,
    initial: Scalar | None = None,
) -> Array:
    """Reduce each run along `axis`. The runs are given by `lengths` or by `offsets`."""
    require(reduce in _REDUCTIONS, f"reduce must be one of {', '.join(_REDUCTIONS)}, not {reduce}")
    require(indices is None, "does not support indices; give lengths or offsets")
    segments = _Segments(xp, data, lengths, offsets, axis)
    if offsets is None and not unsafe:
        size = data.shape[axis]
        xp.check(segments.lengths >= 0, RuntimeError, "lengths contains a negative value")
        xp.check(xp.sum(lengths, -1) == size, RuntimeError, f"the lengths must sum to {size}")
    result = segments.combine(data, reduce, initial)
    if reduce != "mean":
        return result
    divisors = segments.lengths if initial is None else xp.maximum(segments.lengths, 1)
    return result / xp.cast(divisors, data.dtype)


@segment_reduce.gradient
@op(**ONE_FLOAT_DTYPE)
def _segment_reduce_backward(
    xp: Namespace,
    grad: Array,
    output: Array,
    data: Array,
    reduce: str,
    lengths: Index | None = None,
    offsets: Index | None = None,
    axis: int = 0,
    initial: Scalar | None = None,
) -> Array:
    segments = _Segments(xp, data, lengths, offsets, axis)
    if reduce == "mean":
        grad = grad / xp.cast(xp.maximum(segments.lengths, 1), data.dtype)
    grad = segments.spread(grad)
    if reduce in ("sum", "mean"):
        return grad
    if reduce == "prod":
        # The product of the others, without dividing by zero.
        is_zero = xp.cast(data == 0, data.dtype)
        factors = data + is_zero
        others = segments.spread(segments.combine(factors, "prod", initial)) / factors
        zeros = segments.spread(segments.combine(is_zero, "sum"))
        return grad * xp.where(zeros > is_zero, 0, others)
    chosen = xp.isnan(data) | (data == segments.spread(output))
    ties = segments.spread(segments.combine(xp.cast(chosen, data.dtype), "sum"))
    # PyTorch shares only a positive gradient among ties.
    return xp.where(chosen, xp.where(grad > 0, grad / ties, grad), 0)

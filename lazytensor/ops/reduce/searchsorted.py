"""Finding values among others."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.intervals import Interval
from lazytensor.ir.promotion import Promotion
from lazytensor.ops.definition import FUNCTION, Array, Index, Namespace, Operand, Rewrite, op
from lazytensor.ops.requirements import ORDERED

# Up to this many candidates, comparing with each is faster than sorting them.
_FEW_CANDIDATES = 32


def _rounded(xp: Namespace, *arrays: Array) -> list[Array]:
    """Tensors, 0-d tensors and numbers in their promoted dtype, and then widened."""
    common = dtypes.result_type(
        [dtypes.of(each) for each in arrays if each.ndim],
        [dtypes.of(each) for each in arrays if not each.ndim],
    )
    return [xp.widen(xp.cast(each, common)) for each in arrays]


@op(accepts=ORDERED, forms=FUNCTION, differentiable=False)
def searchsorted(
    xp: Namespace,
    sorted_sequence: Array,
    x: Operand,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Index | None = None,
) -> Array:
    """The index at which each value would go into `sorted_sequence` to keep it sorted."""
    require(side in (None, "left", "right"), f"side can only be 'left' or 'right', not {side!r}")
    require(not (right and side == "left"), "side='left' contradicts right=True")
    rows, shapes = sorted_sequence, f"{list(sorted_sequence.shape)} and {list(x.shape)}"
    require(rows.ndim, "the boundaries should have at least one dimension")
    require(
        rows.ndim == 1 or (x.ndim and rows.shape[:-1] == x.shape[:-1]),
        f"the boundaries should be 1-d, or match the input but for the last size; got {shapes}",
    )
    length, (end,) = rows.shape[-1], xp.true_shape(rows.shape[-1:])
    if sorter is not None:
        require(sorter.shape == rows.shape, f"the sorter is {list(sorter.shape)}, for {shapes}")
        require(sorter.dtype == xp.int64, f"the sorter must be int64, not {sorter.dtype}")
        xp.check((sorter >= 0) & (sorter < end), RuntimeError, "sorter index out of range")
        rows = xp.gather_along(rows, rows.ndim - 1, sorter)
    result = xp.int32 if out_int32 else xp.int64
    if not (length and x.size):
        return xp.zeros(x.shape, result)
    rows, wanted = _rounded(xp, rows, x)
    rows = xp.reshape(rows, (-1, length))
    places = xp.bisect(rows, xp.reshape(wanted, (len(rows), -1)), right or side == "right", end)
    return xp.cast(xp.reshape(places, x.shape), result)


@op(accepts=ORDERED, forms=FUNCTION, differentiable=False)
def bucketize(
    xp: Namespace, x: Operand, boundaries: Array, out_int32: bool = False, right: bool = False
) -> Array:
    """The bucket that each element falls in, given the rising `boundaries` between them."""
    require(boundaries.ndim == 1, f"the boundaries must be 1-d, not {list(boundaries.shape)}")
    return searchsorted.kernel(xp, boundaries, x, out_int32, right)


@searchsorted.padding
@bucketize.padding
def _(step: Rewrite) -> Any:
    axes = range(step.instruction.type.ndim)
    rows = dict.fromkeys(("sorted_sequence", "boundaries", "sorter"), (*axes[:-1], "row"))
    found = step.align({"x": axes, **rows}, compact=["row"])
    step.fill("sorter")
    return step.run(list(map(found.get, axes)), within=[found.get("row")])


searchsorted.interval(lambda sorted_sequence_type: Interval(0, sorted_sequence_type.shape[-1]))
bucketize.interval(lambda boundaries_type: Interval(0, boundaries_type.size))


@op(
    shape=lambda elements, *others: elements.shape,
    promote=Promotion(widen=False, bool_result=True),
    accepts=ORDERED,
    forms=FUNCTION,
    differentiable=False,
)
def isin(
    xp: Namespace,
    elements: Operand,
    test_elements: Operand,
    assume_unique: bool = False,
    invert: bool = False,
) -> Array:
    """True for each of `elements` that occurs among `test_elements`."""
    elements, candidates = xp.widen(elements), xp.ravel(xp.widen(test_elements))
    if candidates.size <= _FEW_CANDIDATES:
        return xp.any(elements[..., None] == candidates, -1) != invert
    # A NaN equals nothing, and would mislead the search.
    candidates = xp.sort(xp.where(xp.isnan(candidates), xp.nanmin(candidates), candidates))
    places = xp.bisect(candidates[None], xp.reshape(elements, (1, -1)), False)
    nearest = candidates[xp.reshape(xp.minimum(places, candidates.size - 1), elements.shape)]
    return (nearest == elements) != invert


isin.padding(lambda step: step.run(step.align_alike(range(step.result_types[0].ndim), "elements")))

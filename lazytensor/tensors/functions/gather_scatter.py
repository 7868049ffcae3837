"""The Python forms of `scatter`, `nonzero`, `unique` and their kin."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.shapes import broadcast_shapes
from lazytensor.ops.definition import MUTABLE
from lazytensor.ops.indexing import gather_scatter, masked
from lazytensor.ops.reduce import unique as unique_ops
from lazytensor.tensors.functions.views import expand, flatten, unbind
from lazytensor.tensors.publish import public
from lazytensor.tensors.tensor import Tensor


@public(MUTABLE)
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
) -> Tensor:
    """A copy with `src` or `value` written at the positions along `dim` that `index` gives."""
    return gather_scatter.scatter(input, dim, index, value if src is None else src, reduce)


@public()
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """`gather` along `dim` with broadcasting, or from the flattened tensor without a `dim`."""
    require(indices.dtype is dtypes.int64, f"indices must be int64, not {indices.dtype.name}")
    if dim is None:
        return gather_scatter.gather(flatten(input), 0, flatten(indices))
    require(input.ndim == indices.ndim, f"the input is {input.ndim}-d, indices {indices.ndim}-d")
    axis = input._existing(dim, "take_along_dim")
    others = broadcast_shapes(*((*x.shape[:axis], *x.shape[axis + 1 :]) for x in (input, indices)))
    shape = (*others[:axis], -1, *others[axis:])
    wrapped = indices % max(input.shape[axis], 1)
    return gather_scatter.gather(expand(input, shape), axis, expand(wrapped, shape))


@public()
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The indices of the nonzero elements: a row for each, or a tensor for each dimension.

    Their number is data, so it is read; `nonzero_static` needs no read.
    """
    if as_tuple:
        return unbind(masked.nonzero(input if input.ndim else flatten(input)), 1)
    return masked.nonzero(input)


@public()
def argwhere(input: Tensor) -> Tensor:
    """A row of indices for each nonzero element. Their number is data, so it is read."""
    return masked.nonzero(input)


def _asked_for(groups: tuple[Tensor, ...], return_inverse: bool, return_counts: bool) -> Any:
    kept = tuple(x for x, wanted in zip(groups, (True, return_inverse, return_counts)) if wanted)
    return kept if len(kept) > 1 else kept[0]


@public()
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or slices along `dim`, in rising order."""
    if dim is None:
        groups = unique_ops._unique2(input, sorted, return_inverse, return_counts)
    else:
        groups = unique_ops.unique_dim(input, dim, sorted, return_inverse, return_counts)
    return _asked_for(groups, return_inverse, return_counts)


@public()
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """The first of each run of equal elements, or of slices along `dim`."""
    groups = unique_ops.unique_consecutive(input, return_inverse, return_counts, dim)
    return _asked_for(groups, return_inverse, return_counts)

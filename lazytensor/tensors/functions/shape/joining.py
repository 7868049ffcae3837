"""Joining tensors, cutting them up, and bringing them to a common rank or shape."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir import shapes
from lazytensor.ops.definition import FUNCTION, documented
from lazytensor.ops.shape import cat as cat_ops
from lazytensor.tensors.functions.views import expand, ints, reshape, unsqueeze
from lazytensor.tensors.publish import public
from lazytensor.tensors.tensor import Size, Tensor

# PyTorch documents one name for this parameter, but each of its overloads takes another.
_CUTS = dict.fromkeys(("indices", "sections", "tensor_indices_or_sections"), "indices_or_sections")


def _check_tensors(tensors: Any, if_empty: type[Exception] = RuntimeError) -> None:
    kind = type(tensors).__name__
    require(isinstance(tensors, list | tuple), f"expected a list of tensors, not {kind}", TypeError)
    require(tensors, "expected a non-empty list of tensors", if_empty)


def _listed(given: Sequence[Any]) -> Sequence[Tensor]:
    """Tensors, given one by one or as one sequence."""
    tensors = given[0] if len(given) == 1 and isinstance(given[0], list | tuple) else given
    for each in tensors:
        require(isinstance(each, Tensor), f"expected tensors, not {type(each).__name__}", TypeError)
    return tensors


@public(FUNCTION, aliases=["concat", "concatenate"])
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """The tensors joined end to end along `dim`."""
    _check_tensors(tensors, ValueError)
    return cat_ops.cat(tensors, dim)


@public(FUNCTION)
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Tensors of one shape, joined along a new dimension `dim`."""
    _check_tensors(tensors)
    return cat_ops.stack(tensors, dim)


def _at_least_1d(x: Tensor) -> Tensor:
    return x if x.ndim else unsqueeze(x, 0)


def _at_least_2d(x: Tensor) -> Tensor:
    return x if x.ndim >= 2 else unsqueeze(_at_least_1d(x), 0)


def _at_least_3d(x: Tensor) -> Tensor:
    return x if x.ndim >= 3 else unsqueeze(_at_least_2d(x), -1)


def _publish_at_least(rank: int, raise_rank: Callable[[Tensor], Tensor]) -> None:
    @documented(f"Each tensor, with dimensions of size 1 added until it has at least {rank}.")
    def at_least(*tensors: Any) -> Any:
        results = tuple(map(raise_rank, _listed(tensors)))
        return results[0] if len(tensors) == 1 and isinstance(tensors[0], Tensor) else results

    public(FUNCTION, name=f"atleast_{rank}d")(at_least)


for _rank, _raise_rank in enumerate((_at_least_1d, _at_least_2d, _at_least_3d), 1):
    _publish_at_least(_rank, _raise_rank)


def _raised(tensors: Sequence[Tensor], raise_rank: Callable[[Tensor], Tensor]) -> list[Tensor]:
    _check_tensors(tensors)
    return list(map(raise_rank, _listed([tensors])))


@public(FUNCTION)
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors joined along the second dimension, or end to end if they are vectors."""
    parts = _raised(tensors, _at_least_1d)
    return cat_ops.cat(parts, 0 if parts[0].ndim == 1 else 1)


@public(FUNCTION, aliases=["row_stack"])
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors joined along the first dimension, with vectors as rows."""
    return cat_ops.cat(_raised(tensors, _at_least_2d), 0)


@public(FUNCTION)
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors joined along the third dimension, after `atleast_3d`."""
    return cat_ops.cat(_raised(tensors, _at_least_3d), 2)


@public(FUNCTION)
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors joined along the second dimension, with vectors as columns."""
    return cat_ops.cat(_raised(tensors, lambda x: x if x.ndim > 1 else reshape(x, x.numel(), 1)), 1)


@public(synonyms=_CUTS)
def tensor_split(input: Tensor, indices_or_sections: Any, dim: int = 0) -> tuple[Tensor, ...]:
    """Views along `dim`: a number of nearly equal pieces, or the pieces between given indices."""
    require(input.ndim, "expected at least a 1-d tensor")
    dim, cuts = shapes.wrap_dim(dim, input.ndim), indices_or_sections
    if isinstance(cuts, Tensor):
        fits = cuts.dtype is dtypes.int64 and cuts.ndim <= 1
        require(fits, f"expected a 0-d or 1-d int64 tensor, got {cuts._node_type()}")
        cuts = cuts.tolist()
    if not isinstance(cuts, Sequence):
        sections = operator.index(cuts)
        require(sections > 0, f"number of sections must be larger than 0, got {sections}")
        size, longer = divmod(input.shape[dim], sections)
        cuts = list(accumulate(size + (i < longer) for i in range(sections - 1)))
    leading = (slice(None),) * dim
    return tuple(input[*leading, start:stop] for start, stop in pairwise([0, *ints([cuts]), None]))


def _split_evenly(x: Tensor, cuts: Any, dim: int) -> tuple[Tensor, ...]:
    require(x.ndim > dim, f"needs at least {dim + 1} dimensions, but the tensor has {x.ndim}")
    if isinstance(cuts, int):
        size = x.shape[dim]
        require(cuts and size % cuts == 0, f"the size {size} is not divisible by {cuts}")
    return tensor_split(x, cuts, dim)


@public(synonyms=_CUTS)
def hsplit(input: Tensor, indices_or_sections: Any) -> tuple[Tensor, ...]:
    """`tensor_split` along the second dimension, or a vector's only one. A count must divide it."""
    return _split_evenly(input, indices_or_sections, 1 if input.ndim > 1 else 0)


@public(synonyms=_CUTS)
def vsplit(input: Tensor, indices_or_sections: Any) -> tuple[Tensor, ...]:
    """`tensor_split` along the first dimension. A count must divide its size."""
    require(input.ndim >= 2, f"needs at least 2 dimensions, but the tensor has {input.ndim}")
    return _split_evenly(input, indices_or_sections, 0)


@public(synonyms=_CUTS)
def dsplit(input: Tensor, indices_or_sections: Any) -> tuple[Tensor, ...]:
    """`tensor_split` along the third dimension. A count must divide its size."""
    return _split_evenly(input, indices_or_sections, 2)


@public(FUNCTION)
def broadcast_shapes(*sizes: int | Sequence[int]) -> Size:
    """The shape that the given shapes broadcast to."""
    return Size(shapes.broadcast_shapes(*(shapes.check_sizes(ints([each])) for each in sizes)))


@public(FUNCTION)
def broadcast_tensors(*tensors: Any) -> tuple[Tensor, ...]:
    """The tensors, each expanded to the shape that all of them broadcast to."""
    listed = _listed(tensors)
    shape = shapes.broadcast_shapes(*(tuple(each.shape) for each in listed))
    return tuple(each if each.shape == shape else expand(each, shape) for each in listed)


@public(FUNCTION)
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """For each vector, its coordinate at every point of the grid that the vectors span."""
    axes = _listed(tensors)
    _check_tensors(axes)
    require(indexing in (None, "ij", "xy"), f'indexing must be "xy" or "ij", not {indexing!r}')
    require(all(axis.ndim <= 1 for axis in axes), "expected 0-d or 1-d tensors")
    require(len({axis.dtype for axis in axes}) == 1, "expects all tensors to have the same dtype")
    if indexing == "xy" and len(axes) > 1:
        second, first, *rest = meshgrid(axes[1], axes[0], *axes[2:])
        return (first, second, *rest)
    shape = [axis.numel() for axis in axes]
    return tuple(
        expand(reshape(axis, shape[dim], *[1] * (len(axes) - dim - 1)), shape)
        for dim, axis in enumerate(axes)
    )

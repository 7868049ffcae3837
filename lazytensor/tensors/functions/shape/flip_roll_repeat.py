"""The Python forms of the ops that flip, roll, repeat and embed."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from lazytensor.errors import require
from lazytensor.ir.shapes import wrap_dims
from lazytensor.ops.definition import FUNCTION, Form
from lazytensor.ops.indexing import index_select, slice_scatter
from lazytensor.ops.reduce import unique
from lazytensor.ops.shape import cat, flip_roll_repeat
from lazytensor.tensors.functions.storing import clone, contiguous, copy_
from lazytensor.tensors.functions.views import (
    as_strided,
    expand,
    flatten,
    ints,
    transpose,
    unsqueeze,
)
from lazytensor.tensors.publish import public
from lazytensor.tensors.tensor import Tensor


@public()
def ravel(input: Tensor) -> Tensor:
    return contiguous(input).view(-1)


@public()
def flip(input: Tensor, *listed: Any, dims: int | Sequence[int] | None = None) -> Tensor:
    return flip_roll_repeat.flip(input, ints(listed if dims is None else [dims]))


def _flip_existing(x: Tensor, dim: int) -> Tensor:
    require(x.ndim > dim, f"needs at least {dim + 1} dimensions, but the tensor has {x.ndim}")
    return flip(x, dim)


@public()
def flipud(input: Tensor) -> Tensor:
    return _flip_existing(input, 0)


@public()
def fliplr(input: Tensor) -> Tensor:
    return _flip_existing(input, 1)


@public()
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    require(
        len(dims) == 2 <= input.ndim and all(-input.ndim <= dim < input.ndim for dim in dims),
        f"expected two of the tensor's {input.ndim} dimensions, but got {list(dims)}",
    )
    first, second = wrap_dims(dims, input.ndim)
    flipped = flip(input, ([], [second], [first, second], [first])[k % 4])
    return transpose(flipped, first, second) if k % 2 else flipped


@public()
def roll(input: Tensor, shifts: int | Sequence[int], dims: int | Sequence[int] = ()) -> Tensor:
    return flip_roll_repeat.roll(input, ints([shifts]), ints([dims]))


@public(Form.METHOD)
def repeat(self: Tensor, *counts: Any, repeats: Sequence[int] | None = None) -> Tensor:
    return flip_roll_repeat.repeat(self, ints(counts if repeats is None else repeats))


@public()
def tile(input: Tensor, *counts: Any, dims: Sequence[int] | None = None) -> Tensor:
    given = ints(counts if dims is None else dims)
    return flip_roll_repeat.repeat(input, (1,) * (input.ndim - len(given)) + given)


@public()
def repeat_interleave(
    input: Tensor, repeats: Any = None, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    if repeats is None:
        return unique.repeated_positions(input, output_size)
    x = flatten(input) if dim is None else input
    dim = flip_roll_repeat.existing_dim(dim or 0, x.ndim)
    size = x.shape[dim]
    if isinstance(repeats, Tensor):
        require(
            repeats.shape in ((), (1,), (size,)),
            f"repeats of shape {list(repeats.shape)} do not fit size {size} at dimension {dim}",
        )
        positions = unique.repeated_positions(expand(repeats, size), output_size)
        return index_select.index_select(x, dim, positions)
    count = operator.index(repeats)
    require(count >= 0, f"repeats must be non-negative, but got {count}")
    fits = output_size in (None, size * count)
    require(fits, f"output_size is {output_size}, but the result has size {size * count}")
    copies = expand(unsqueeze(x, dim + 1), *x.shape[: dim + 1], count, *x.shape[dim + 1 :])
    return flatten(contiguous(clone(copies)), dim, dim + 1)


@public()
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    require(input.ndim in (1, 2), f"supports 1-d or 2-d tensors, but got {input.ndim}-d")
    if input.ndim == 1:
        return slice_scatter.diag_embed(input, diagonal)
    return clone(input.diagonal(diagonal))


@public()
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    return slice_scatter.diag_embed(flatten(input), offset)


@public(FUNCTION)
def block_diag(*tensors: Tensor) -> Tensor:
    require(tensors, "expected at least one tensor")
    require(all(each.ndim <= 2 for each in tensors), "expected tensors of at most 2 dimensions")
    blocks = [each.reshape((1, 1, *each.shape)[-2:]) for each in tensors]
    before, after, rows = 0, sum(block.shape[1] for block in blocks), []
    for block in blocks:
        after -= block.shape[1]
        rows.append(flip_roll_repeat.constant_pad_nd(block, (before, after)))
        before += block.shape[1]
    return cat.cat(rows)


@public()
def as_strided_scatter(
    input: Tensor,
    src: Tensor,
    size: Sequence[int],
    stride: Sequence[int],
    storage_offset: int | None = None,
) -> Tensor:
    """The strides address the storage of `input`, so all of that is copied."""
    require(src.shape == ints(size), f"expected a source of shape {size}, got {list(src.shape)}")
    memory = clone(as_strided(input, (input._storage.nbytes // input.itemsize,), (1,), 0))
    copy_(as_strided(memory, size, stride, storage_offset), src)
    return as_strided(memory, input.shape, input.stride(), input.storage_offset())

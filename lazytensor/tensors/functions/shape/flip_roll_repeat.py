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
from lazytensor.tensors.functions import views
from lazytensor.tensors.functions.storing import clone, contiguous, copy_
from lazytensor.tensors.functions.views import ints
from lazytensor.tensors.publish import public
from lazytensor.tensors.tensor import Tensor


@public()
def ravel(input: Tensor) -> Tensor:
    """The elements as a contiguous vector: a view if possible."""
    return contiguous(input).view(-1)


@public()
def flip(input: Tensor, *listed: Any, dims: int | Sequence[int] | None = None) -> Tensor:
    """A copy with the order reversed along each of `dims`."""
    return flip_roll_repeat.flip(input, ints(listed if dims is None else [dims]))


def _flip_existing(x: Tensor, dim: int) -> Tensor:
    require(x.ndim > dim, f"needs at least {dim + 1} dimensions, but the tensor has {x.ndim}")
    return flip(x, dim)


@public()
def flipud(input: Tensor) -> Tensor:
    """A copy with the first dimension reversed."""
    return _flip_existing(input, 0)


@public()
def fliplr(input: Tensor) -> Tensor:
    """A copy with the second dimension reversed."""
    return _flip_existing(input, 1)


@public()
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """A copy turned by `k` quarter turns, from the first of `dims` toward the second."""
    require(
        len(dims) == 2 <= input.ndim and all(-input.ndim <= dim < input.ndim for dim in dims),
        f"expected two of the tensor's {input.ndim} dimensions, but got {list(dims)}",
    )
    first, second = wrap_dims(dims, input.ndim)
    flipped = flip(input, ([], [second], [first, second], [first])[k % 4])
    return views.transpose(flipped, first, second) if k % 2 else flipped


@public()
def roll(input: Tensor, shifts: int | Sequence[int], dims: int | Sequence[int] = ()) -> Tensor:
    """Shift the elements cyclically along `dims`, or as if flattened."""
    return flip_roll_repeat.roll(input, ints([shifts]), ints([dims]))


@public(Form.METHOD)
def repeat(self: Tensor, *counts: Any, repeats: Sequence[int] | None = None) -> Tensor:
    """The whole tensor repeated along each dimension, as often as the counts say."""
    return flip_roll_repeat.repeat(self, ints(counts if repeats is None else repeats))


@public()
def tile(input: Tensor, *counts: Any, dims: Sequence[int] | None = None) -> Tensor:
    """`repeat`, with ones in front if there are fewer counts than dimensions."""
    given = ints(counts if dims is None else dims)
    return flip_roll_repeat.repeat(input, (1,) * (input.ndim - len(given)) + given)


@public()
def repeat_interleave(
    input: Tensor, repeats: Any = None, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    """Each element, or slice along `dim`, repeated `repeats` times in a row.

    With a tensor of repeats it reads their sum, unless `output_size` is given.
    """
    if repeats is None:
        return unique.repeated_positions(input, output_size)
    x = views.flatten(input) if dim is None else input
    dim = flip_roll_repeat.existing_dim(dim or 0, x.ndim)
    size = x.shape[dim]
    if isinstance(repeats, Tensor):
        require(
            repeats.shape in ((), (1,), (size,)),
            f"repeats of shape {list(repeats.shape)} do not fit size {size} at dimension {dim}",
        )
        positions = unique.repeated_positions(views.expand(repeats, size), output_size)
        return index_select.index_select(x, dim, positions)
    count = operator.index(repeats)
    require(count >= 0, f"repeats must be non-negative, but got {count}")
    fits = output_size in (None, size * count)
    require(fits, f"output_size is {output_size}, but the result has size {size * count}")
    sizes = *x.shape[: dim + 1], count, *x.shape[dim + 1 :]
    copies = views.expand(views.unsqueeze(x, dim + 1), sizes)
    return views.flatten(contiguous(clone(copies)), dim, dim + 1)


@public()
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """The matrix with a vector on its `diagonal`, or a copy of that diagonal of a matrix."""
    require(input.ndim in (1, 2), f"supports 1-d or 2-d tensors, but got {input.ndim}-d")
    if input.ndim == 1:
        return slice_scatter.diag_embed(input, diagonal)
    return clone(input.diagonal(diagonal))


@public()
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """The matrix with all the input's elements on the diagonal `offset`."""
    return slice_scatter.diag_embed(views.flatten(input), offset)


@public(FUNCTION)
def block_diag(*tensors: Tensor) -> Tensor:
    """The matrix with the tensors as blocks along its diagonal, and zeros elsewhere."""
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
    """A copy with `src` written to the view that `as_strided` would give."""
    # The strides address the storage of `input`, so all of that is copied.
    require(src.shape == ints(size), f"expected a source of shape {size}, got {list(src.shape)}")
    memory = clone(views.as_strided(input, (input._storage.nbytes // input.itemsize,), (1,), 0))
    copy_(views.as_strided(memory, size, stride, storage_offset), src)
    return views.as_strided(memory, input.shape, input.stride(), input.storage_offset())

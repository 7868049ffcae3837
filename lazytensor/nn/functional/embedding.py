"""Embeddings."""

from __future__ import annotations

from lazytensor.nn.functional._arguments import padding_row
from lazytensor.ops.nn import embedding as ops
from lazytensor.ops.nn import embedding_bag as bags
from lazytensor.tensors.functions.factories import arange
from lazytensor.tensors.tape import no_grad
from lazytensor.tensors.tensor import Tensor

_MODES = {"sum": bags.SUM, "mean": bags.MEAN, "max": bags.MAX}


def _prepare_table(
    weight: Tensor, indices: Tensor, max_norm: float | None, norm_type: float, sparse: bool
) -> None:
    if sparse and weight.requires_grad:
        raise NotImplementedError("sparse gradients are not supported; pass sparse=False")
    if max_norm is not None:
        with no_grad():
            weight.copy_(ops.embedding_renorm(weight, indices, max_norm, float(norm_type)))


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The rows of `weight` at the indices `input`. Sparse gradients are not supported."""
    padding = -1 if padding_idx is None else padding_row(padding_idx, weight.size(0))
    _prepare_table(weight, input, max_norm, norm_type, sparse)
    return ops.embedding(weight, input, padding, scale_grad_by_freq)


def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """The sum, mean or maximum of the rows of `weight` for each bag of indices.

    The bags are the rows of a 2-d `input`, or start at `offsets` in a 1-d one.
    """
    if mode not in _MODES or (mode == "max" and scale_grad_by_freq):
        raise ValueError(
            "embedding_bag: mode must be 'sum', 'mean' or, without scale_grad_by_freq, 'max'; "
            f"got {mode!r}"
        )
    if weight.ndim != 2 or (input.ndim, getattr(offsets, "ndim", None)) not in ((1, 1), (2, None)):
        raise ValueError(
            "embedding_bag: expected a 2-d weight, with a 2-d input or with 1-d input and offsets; "
            f"got the weight {list(weight.shape)} and the input {list(input.shape)}"
        )
    if per_sample_weights is not None:
        if per_sample_weights.shape != input.shape:
            raise ValueError(
                f"embedding_bag: per_sample_weights {list(per_sample_weights.shape)} "
                f"must have the shape of the input, {list(input.shape)}"
            )
        if mode != "sum":
            raise NotImplementedError("embedding_bag: per_sample_weights needs the mode 'sum'")
        per_sample_weights = per_sample_weights.reshape(-1)
    if offsets is None:
        offsets = arange(input.shape[0], device=input.device) * input.shape[1]
        include_last_offset = False
    padding = -1 if padding_idx is None else padding_row(padding_idx, weight.size(0), RuntimeError)
    _prepare_table(weight, input, max_norm, norm_type, sparse)
    options = scale_grad_by_freq, _MODES[mode], False, per_sample_weights, include_last_offset
    return bags.embedding_bag(weight, input, offsets, *options, padding)[0]


def one_hot(input: Tensor, num_classes: int = -1) -> Tensor:
    """Add a last dimension that is 1 at each index of `input`, and 0 elsewhere.

    Without `num_classes` the shape depends on the data, so this falls back to the host.
    """
    return ops.one_hot(input, num_classes)

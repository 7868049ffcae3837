"""The embedding layer."""

from __future__ import annotations

import inspect
from typing import Any, Self

from lazytensor.dtypes import DType
from lazytensor.nn import init
from lazytensor.nn.functional._arguments import padding_row
from lazytensor.nn.functional.embedding import embedding
from lazytensor.nn.module import Module
from lazytensor.nn.parameter import Parameter
from lazytensor.tensors.functions.factories import empty
from lazytensor.tensors.tensor import Tensor

# What `embedding` takes after the input and the weight.
_OPTIONS = list(inspect.signature(embedding).parameters.values())[2:]


class Embedding(Module):
    """A learned table with a vector for each index. Sparse gradients are not supported."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: Any = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.num_embeddings, self.embedding_dim = shape = num_embeddings, embedding_dim
        self.padding_idx = padding_idx and padding_row(padding_idx, num_embeddings)
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        table = empty(shape, device=device, dtype=dtype) if _weight is None else _weight
        if table.shape != shape:
            raise AssertionError(f"the weight is {list(table.shape)}, not {list(shape)}")
        self.weight = Parameter(table, requires_grad=not _freeze)
        if _weight is None:
            self.reset_parameters()

    @classmethod
    def from_pretrained(
        cls, embeddings: Tensor, freeze: bool = True, *options: Any, **named: Any
    ) -> Self:
        """A layer whose table is `embeddings`. It is trained only without `freeze`."""
        if embeddings.ndim != 2:
            raise AssertionError(f"embeddings must be 2-D, not {list(embeddings.shape)}")
        named |= {"_weight": embeddings, "_freeze": freeze}
        return cls(*embeddings.shape, *options, **named)

    def reset_parameters(self) -> None:
        """Draw the table from a standard normal, and zero the row `padding_idx`."""
        init.normal_(self.weight)
        if self.padding_idx is not None:
            init.zeros_(self.weight.detach().select(0, self.padding_idx))

    def forward(self, input: Tensor) -> Tensor:
        return embedding(input, self.weight, *[getattr(self, x.name) for x in _OPTIONS])

    def extra_repr(self) -> str:
        changed = [x.name for x in _OPTIONS if getattr(self, x.name) != x.default]
        options = "".join(f", {name}={getattr(self, name)}" for name in changed)
        return f"{self.num_embeddings}, {self.embedding_dim}{options}"

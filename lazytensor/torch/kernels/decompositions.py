"""Ops that the table lacks, written in terms of other ATen ops.

Most of the long tail is not here: PyTorch's own kernels for all devices take it apart already.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lazytensor.ir.op import Trait
from lazytensor.torch import internals
from lazytensor.torch.internals import Kernel

# Functional overloads for which PyTorch's Python decomposition is right and compact.
_STOCK = frozenset({"_addmm_activation", "_weight_norm_interface"})

_own: dict[str, Kernel] = {}


def find(name: str) -> Kernel | None:
    """The decomposition of a functional overload, such as "narrow_copy" or "norm.Scalar"."""
    return internals.stock_decomposition(name) if name in _STOCK else _own.get(name)


def decomposes(*names: str, traits: Trait = Trait.NONE) -> Callable[[Any], None]:
    def add(function: Any) -> None:
        function.traits = traits
        _own.update(dict.fromkeys(names, function))

    return add


@decomposes("norm.ScalarOpt_dim", "norm.ScalarOpt_dim_dtype", traits=Trait.EXACT_OUT)
def _(x: Tensor, p: Any, dim: list[int], keepdim: bool = False, dtype: Any = None) -> Tensor:
    if dtype is not None:
        x = x.to(dtype.to_complex() if x.is_complex() else dtype)
    return torch.linalg.vector_norm(x, 2 if p is None else p, dim, keepdim)


@decomposes("narrow_copy", traits=Trait.EXACT_OUT)
def _(x: Tensor, dim: int, start: int, length: int) -> Tensor:
    if 0 < x.ndim <= dim:
        # On the CPU this is no IndexError, as it is from `narrow`.
        raise RuntimeError(f"narrow_copy: {list(x.shape)} has no dimension {dim}")
    return x.narrow(dim, start, length).clone(memory_format=torch.contiguous_format)


@decomposes("_aminmax", "_aminmax.dim")
def _(x: Tensor, dim: int | None = None, keepdim: bool = False) -> tuple[Tensor, ...]:
    return tuple(torch.aminmax(x, dim=dim, keepdim=keepdim))


@decomposes("_add_relu.Tensor", "_add_relu.Scalar")
def _(x: Tensor, other: Any, alpha: Any = 1) -> Tensor:
    return torch.add(x, other, alpha=alpha).relu()


@decomposes("_weight_norm_interface_backward")
def _(grad: Tensor, v: Tensor, g: Tensor, norms: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    direction = v / norms
    along = (grad * direction).sum_to_size(g.shape)
    return ((grad - direction * along) * (g / norms)).to(v.dtype), along.to(g.dtype)


@decomposes("_trilinear")
def _(
    first: Tensor,
    second: Tensor,
    third: Tensor,
    lacks1: list[int],
    lacks2: list[int],
    lacks3: list[int],
    summed: list[int],
    unroll_dim: int = 1,
) -> Tensor:
    """`bilinear` and its gradients. PyTorch's kernel records products for each output feature."""
    rank = first.ndim + len(lacks1)

    def without(dims: Sequence[int]) -> list[int]:
        return sorted(set(range(rank)) - {dim % rank for dim in dims})

    if not first.dtype == second.dtype == third.dtype:
        raise RuntimeError(f"bilinear: got {first.dtype}, {second.dtype} and {third.dtype}")
    # Half types are rounded once, and not between the two products.
    wide = torch.float32 if first.is_floating_point() and first.itemsize < 4 else first.dtype
    pairs = (first, lacks1), (second, lacks2), (third, lacks3)
    terms = [term for x, lacks in pairs for term in (x.to(wide), without(lacks))]
    return torch.einsum(*terms, without(summed)).to(first.dtype)

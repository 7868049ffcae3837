"""What PyTorch's own code expects of the kernels of `linalg`, beyond their values."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor

from lazytensor.ops.linalg.common import LinAlgError
from lazytensor.ops.linalg.qr import reflect
from lazytensor.torch.internals import RELEASE, Kernel, replace_when

_DETERMINANTS = ("_linalg_det", "_linalg_slogdet")


def install() -> None:
    # Callers catch PyTorch's error, for example to add jitter and factorise again.
    LinAlgError.__bases__ = (torch.linalg.LinAlgError,)
    replace_when("linalg_householder_product", _needs_gradient, _householder_product)


def _needs_gradient(*operands: Tensor) -> bool:
    return torch.is_grad_enabled() and any(each.requires_grad for each in operands)


def _householder_product(x: Tensor, tau: Tensor) -> Tensor:
    """PyTorch's backward undoes the reflectors one by one, which loses digits."""
    torch.linalg.householder_product(x.detach(), tau.detach())  # For its checks; it is never run.
    identity = torch.eye(*x.shape[-2:], dtype=x.dtype, device=x.device)
    solve = partial(torch.linalg.solve_triangular, upper=True, unitriangular=True)
    return reflect((x.tril(-1) + identity)[..., : tau.shape[-1]], tau, identity, solve)


def adjusted(base: str, kernel: Kernel) -> Kernel:
    """Backward takes the factors of a contiguous real matrix to be those of its transpose."""

    def of_transpose(a: Tensor, **outs: Tensor) -> Any:
        square = a.ndim >= 2 and a.shape[-1] == a.shape[-2]
        return kernel(a.mT if square and a.is_contiguous() and not a.is_complex() else a, **outs)

    def solve(a: Tensor, *args: Any, **kwargs: Any) -> Any:
        results = kernel(a, *args, **kwargs)
        if a.is_contiguous() and not a.is_complex():
            for result, factor in zip(results[1:], torch.linalg.lu_factor_ex(a.mT), strict=True):
                result.copy_(factor)
        return results

    if base == "_linalg_solve_ex" and RELEASE < (2, 11):
        return solve
    return of_transpose if base in _DETERMINANTS else kernel

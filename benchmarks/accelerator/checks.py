"""A slice of the ops, and the small workloads, on the device and on PyTorch's CPU."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

import lazytensor as lt
import lazytensor.torch
from benchmarks import contenders, workloads

# The error is the norm of the difference over that of PyTorch's result.
_LIMITS = {torch.float32: 1e-4, torch.bfloat16: 2e-2, torch.float16: 4e-3}
_LOSS_LIMIT = 2e-3
_attend = F.scaled_dot_product_attention


def _images(x: torch.Tensor) -> torch.Tensor:
    return x.reshape(4, 8, -1, 8)


def _positions(x: torch.Tensor) -> torch.Tensor:
    return torch.arange(x.shape[2], device=x.device) * 7 % 11


# Functions of two tensors of [2, 4, length, 64].
OPS: dict[str, Callable[[Any, Any], torch.Tensor]] = {
    "causal attention": lambda x, y: _attend(x, y, x + y, is_causal=True),
    "grouped attention": lambda x, y: _attend(x, y[:, :2], y[:, 2:], enable_gqa=True),
    "masked attention": lambda x, y: _attend(x, y, y, _positions(x)[:, None] > _positions(x)),
    "linear": lambda x, y: F.gelu(F.linear(x, y[0, 0], y[1, 0, :, 0])),
    "convolution": lambda x, y: F.conv2d(_images(x), _images(y)[:, :, :3, :3], stride=2, padding=1),
    "pooling": lambda x, y: F.max_pool2d(x, 3, 2, 1) + F.avg_pool2d(y, 3, 2, 1),
    "norms": lambda x, y: F.layer_norm(x, [64]) * F.batch_norm(y, None, None, training=True),
    "cross entropy": lambda x, y: F.cross_entropy((x * y)[0, 0], _positions(x)),
    "embedding": lambda x, y: F.embedding(_positions(x), x[0, 0]) * y,
    "scatter": lambda x, y: x.float().index_add(2, _positions(x), y.float()),
    "scan and sort": lambda x, y: x.cumsum(3) + y.detach().sort(2).values * y,
    "pointwise": lambda x, y: (x.sigmoid() * y.tanh()).exp().log1p() + x.erf(),
}


def _error(found: torch.Tensor, expected: torch.Tensor) -> float:
    difference = found.cpu().double() - expected.double()
    return (difference.norm() / expected.double().norm()).nan_to_num(float("inf")).item()


def _op_error(name: str, dtype: torch.dtype, length: int) -> float:
    def run(device: str) -> list[torch.Tensor]:
        torch.manual_seed(0)
        inputs = [torch.randn(2, 4, length, 64).to(device, dtype).requires_grad_() for _ in "xy"]
        result = OPS[name](*inputs)
        weights = torch.randn(result.shape).to(device, result.dtype)
        return [result.detach(), *torch.autograd.grad(result, inputs, weights)]

    return max(map(_error, run("lazytensor"), run("cpu")))


def _loss_error(name: str) -> float:
    def losses(device: str) -> torch.Tensor:
        step = contenders.training(torch, name, device)
        return torch.tensor([step().item() for _ in range(3)])

    return _error(losses("lazytensor"), losses("cpu"))


def run(part: str, tiny: bool) -> dict[str, str]:
    """For each case, "ok" or "FAILED", with its error."""
    cases: dict[str, tuple[Any, ...]] = {}
    if part == "ops":
        for name in OPS:
            for dtype in list(_LIMITS)[: 1 if tiny else None]:
                label = f"{name}, {str(dtype).removeprefix('torch.')}"
                cases[label] = _LIMITS[dtype], _op_error, name, dtype, 12 if tiny else 1500
    else:
        for name in workloads.NAMES[: 1 if tiny else None]:
            cases[name] = _LOSS_LIMIT, _loss_error, name
    verdicts = {}
    with lt.configure(mode="compile", fallback="error", matmul_precision="highest"):
        for label, (limit, measure, *arguments) in cases.items():
            try:
                error = measure(*arguments)
                verdicts[label] = f"{'ok' if error <= limit else 'FAILED'}: {error:.0e}"
            except Exception as failure:
                verdicts[label] = f"FAILED: {failure!r:.200}"
    return verdicts

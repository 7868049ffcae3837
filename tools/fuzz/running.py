"""Running a program one statement at a time, and noting all that a user could see."""

from __future__ import annotations

import warnings
from functools import lru_cache
from types import CodeType, SimpleNamespace
from typing import Any, NamedTuple

import torch

import lazytensor as lt
import lazytensor.torch

# The values of `T` and `device`.
FRONT_ENDS = {"torch-free": (lt, None), "device": (torch, "lazytensor")}
_NO_LAZINESS = SimpleNamespace(sync=lambda wait=False: None, configure=lambda **settings: None)


class Statement(NamedTuple):
    source: str
    # As in `profiles.Group`.
    effect: str
    # The name that it binds or writes to.
    target: str | None
    # Whether it is part of the function that the mode "torch.compile" compiles.
    is_compiled: bool = False


class Raised(NamedTuple):
    kind: type[BaseException]


class Run:
    """On a front end, or without one on PyTorch's CPU."""

    def __init__(self, front_end: str | None = None) -> None:
        library, device = FRONT_ENDS[front_end] if front_end else (torch, "cpu")
        self.tensors: dict[str, Any] = {}
        self.error: Exception | None = None
        self._globals = {"T": library, "device": device, "lt": lt if front_end else _NO_LAZINESS}

    def step(self, statement: Statement) -> Any:
        """What shows without a further barrier: an error, a value read, or a tensor's type."""
        self.error = None
        try:
            value = eval(_compiled(statement.source), self._globals, self.tensors)
            if statement.effect == "write":
                # PyTorch mistakes a view for a leaf until it is asked for the view's new history.
                for tensor in self.tensors.values():
                    has_history(tensor)
            if statement.target:
                return _describe(self.tensors[statement.target])
        except Exception as error:
            # Its frames would keep tensors alive.
            self.error = error.with_traceback(None)
            return Raised(type(error))
        return value if isinstance(value, list | int | float | complex) else None


def has_history(tensor: Any) -> bool:
    try:
        return tensor.grad_fn is not None
    except RuntimeError:
        # A view whose history a write to its base has broken.
        return False


def final_reads(names: list[str], gradients: bool) -> list[Statement]:
    sources = [f"{name}.detach().tolist()" for name in names]
    for name in names if gradients else ():
        sources.append(
            f"[{name}.requires_grad, {name}.is_leaf, {name}.grad is None or {name}.grad.tolist()]"
        )
    return [Statement(source, "other", None) for source in sources]


def quietly() -> warnings.catch_warnings:
    """Warnings are not compared."""
    return warnings.catch_warnings(action="ignore")


def _describe(tensor: Any) -> dict[str, Any] | None:
    if tensor is None:
        return None
    # Strides decide what a later `reshape` aliases. Those that step over nothing mean nothing.
    steps = zip(tensor.shape, tensor.stride()) if tensor.numel() else ()
    return {
        "dtype": str(tensor.dtype).rpartition(".")[2],
        "shape": list(tensor.shape),
        "strides": [stride for size, stride in steps if size > 1],
        "requires_grad": tensor.requires_grad,
    }


@lru_cache(maxsize=4096)
def _compiled(source: str) -> CodeType:
    try:
        return compile(source, "<program>", "eval")
    except SyntaxError:
        return compile(source, "<program>", "exec")

"""`generate` of transformers learns one token late that it is done, and so never waits.

transformers does the same on devices that it knows, and takes the token too many back.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor

from lazytensor.config import settings
from lazytensor.lowering import meshes
from lazytensor.runtime import ahead
from lazytensor.torch.tensors import is_lazy

# For an answer as short as this, a token too many would cost more than is gained.
_READ_AT_ONCE = 8


class _LateStop:
    """In the place of transformers' `StopCheck`."""

    def __init__(self, max_length: int | None, streamer: Any) -> None:
        self._max_length, self._streamer = max_length, streamer
        self._unread: tuple[Tensor, Tensor] | None = None
        self.tokens: list[Tensor] = []
        self.has_overrun = False

    def __call__(self, unfinished: Tensor, tokens: Tensor, length: int) -> bool:
        if self._read():
            self.has_overrun = True
            ahead.abandon()
            return True
        ahead.launch()
        self._unread = unfinished, tokens
        return (len(self.tokens) < _READ_AT_ONCE or length == self._max_length) and self._read()

    def _read(self) -> bool:
        """Whether the unread token was the last."""
        if self._unread is None:
            return False
        (unfinished, tokens), self._unread = self._unread, None
        ahead.settle()
        # The host derives a result by itself. To read `tokens` as it is would run pending checks.
        self.tokens.append((tokens + 0).cpu())
        if self._streamer is not None:
            self._streamer.put(self.tokens[-1])
        return not unfinished.any()

    def finish(self) -> int:
        """How many steps to take back."""
        return int(self.has_overrun)


_late_stop: ContextVar[_LateStop | None] = ContextVar("late_stop", default=None)


def stopping_late(deferred: Any) -> type:
    class DeferredStopCheck(deferred):
        def __new__(cls, *args: Any, **kwargs: Any) -> Any:
            return _late_stop.get() or super().__new__(cls)

        @staticmethod
        def is_supported(*args: Any, **kwargs: Any) -> bool:
            if not _late_stop.get():
                return deferred.is_supported(*args, **kwargs)
            # A cache that outlives the call would hold the token too many.
            given = inspect.signature(deferred.is_supported).bind(*args, **kwargs).arguments
            return not (given.get("cache_is_returned", True) or given.get("is_assistant"))

    return DeferredStopCheck


def running_ahead(sample: Callable[..., Any]) -> Callable[..., Any]:
    def _sample(model: Any, input_ids: Tensor, *args: Any, **kwargs: Any) -> Any:
        stop = None
        if is_lazy(input_ids) and not args and _goes_unnoticed(model, kwargs):
            stop = _LateStop(kwargs["stopping_criteria"].max_length, kwargs.get("streamer"))
        before = _late_stop.set(stop)
        try:
            result = sample(model, input_ids, *args, **kwargs)
        finally:
            _late_stop.reset(before)
            if stop:
                ahead.stop()
        if stop and stop.has_overrun:
            # Its own result is a view that depends on the token too many, which may have failed.
            return torch.column_stack([input_ids.cpu(), *stop.tokens]).to(input_ids.device)
        return result

    return _sample


def _goes_unnoticed(model: torch.nn.Module, arguments: dict[str, Any]) -> bool:
    """Whether no other host, and no code of the user's, would see the token too many."""
    calls = *arguments["logits_processor"], *arguments["stopping_criteria"]
    shared = torch.nn.modules.module
    return settings.mode == "auto" and not (
        meshes.known
        or arguments.get("synced_gpus")
        or any(not type(each).__module__.startswith("transformers.") for each in calls)
        or any(hasattr(each, "_prefix_allowed_tokens_fn") for each in calls)
        or any(each._forward_hooks or each._forward_pre_hooks for each in model.modules())
        or shared._global_forward_hooks
        or shared._global_forward_pre_hooks
    )

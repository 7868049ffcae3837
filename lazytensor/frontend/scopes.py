"""Which module is running: graphs are shown by module, and a module's buffers are guarded."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from lazytensor.runtime.context import ThreadState
from lazytensor.views.storage import Storage


def call_within(
    state: ThreadState,
    scope: str,
    buffers: Iterable[Storage],
    forward: Callable[..., Any],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    """Call the `forward` of the module whose path is `scope`."""
    for storage in buffers:
        storage.is_module_buffer = True
    outer = state.scope
    try:
        state.scope = scope
        return forward(*arguments, **keywords)
    finally:
        state.scope = outer

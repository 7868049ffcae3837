"""Noting which module is running, to show a graph by module."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from torch import nn
from torch.compiler import is_compiling

from lazytensor.frontend.scopes import call_within
from lazytensor.runtime.context import local

# For each outermost module, the paths of the modules in it, by their ids.
_paths: WeakKeyDictionary[nn.Module, dict[int, str]] = WeakKeyDictionary()
_running = threading.local()


def within_scope(call: Callable[..., Any]) -> Callable[..., Any]:
    """Global forward hooks would cost several times as much, and turn off PyTorch's fast paths."""

    def scoped(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        if is_compiling():
            return call(module, *args, **kwargs)
        state, scope = local.state, type(module).__name__
        if state.scope:
            scope = getattr(_running, "paths", {}).get(id(module)) or f"{state.scope}.{scope}"
        else:
            _running.paths = _paths.get(module) or _find_paths(module)
        return call_within(state, scope, call, (module, *args), kwargs)

    return scoped


def _find_paths(root: nn.Module) -> dict[int, str]:
    found = {id(module): path for path, module in root.named_modules(prefix=type(root).__name__)}
    _paths[root] = found
    return found

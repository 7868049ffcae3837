"""Noting which module is running, to show a graph by module."""

from __future__ import annotations

import threading
from collections.abc import Callable
from types import MethodType
from typing import Any

from torch import nn
from torch.compiler import is_dynamo_compiling
from torch.utils.weak import WeakIdKeyDictionary

from lazytensor.runtime.step.thread import local
from lazytensor.torch import internals

# For each outermost module, the paths of the modules in it, by their ids. Nothing here may hash
# or compare a module, as `named_modules` does: one that defines `__eq__` may have no hash.
_paths = WeakIdKeyDictionary()


class _Running(threading.local):
    paths: dict[int, str] = {}  # noqa: RUF012


_running = _Running()


def within_scope(call: Callable[..., Any]) -> Callable[..., Any]:
    """Global forward hooks would cost several times as much, and turn off PyTorch's fast paths."""

    def scoped(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        if is_dynamo_compiling() or not internals.Device.has_had_tensors:
            return call(module, *args, **kwargs)
        state = local.state
        if outer := state.scope:
            scope = _running.paths.get(id(module)) or f"{outer}.{type(module).__name__}"
        else:
            scope, _running.paths = type(module).__name__, _paths.get(module) or _find_paths(module)
        try:
            state.scope = scope
            return call(module, *args, **kwargs)
        finally:
            state.scope = outer

    return scoped


def past_our_wrappers(compile_in_place: Callable[..., None]) -> Callable[..., None]:
    """Dynamo compiles a module of `torch.nn` only if it is given PyTorch's own `_call_impl`."""

    def compile(module: nn.Module, /, *args: Any, **kwargs: Any) -> None:
        call: Any = module._call_impl
        while getattr(call, "__globals__", {}).get("__package__") == __package__:
            call = MethodType(call.__wrapped__, module)
        if "_call_impl" in vars(module):
            return compile_in_place(module, *args, **kwargs)
        vars(module)["_call_impl"] = call
        try:
            return compile_in_place(module, *args, **kwargs)
        finally:
            del vars(module)["_call_impl"]

    return compile


def _find_paths(root: nn.Module) -> dict[int, str]:
    found: dict[int, str] = {}
    waiting = [(type(root).__name__, root)]
    while waiting:
        path, module = waiting.pop()
        if module is not None and id(module) not in found:
            found[id(module)] = path
            children = [(f"{path}.{name}", x) for name, x in internals.children(module).items()]
            waiting += reversed(children)
    _paths[root] = found
    return found

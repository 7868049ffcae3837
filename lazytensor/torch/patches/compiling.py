"""`torch.compile` hands a graph on this device to our backend, and any other to Inductor."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

Function = Callable[..., Any]


def installing_backend(initialise: Function) -> Function:
    def __init__(*args: Any, **kwargs: Any) -> None:
        from lazytensor.torch.dynamo import backend

        backend.install()
        initialise(*args, **kwargs)

    return __init__


def by_device(inductor: Function) -> Function:
    def __call__(wrapper: Any, graph: Any, inputs: Any, **kwargs: Any) -> Any:
        from lazytensor.torch.dynamo import backend

        if backend.is_ours(graph):
            return backend.compile_graph(graph, inputs)
        return inductor(wrapper, graph, inputs, **kwargs)

    return __call__


def with_our_strides(dispatch: Function) -> Function:
    def restriding(mode: Any, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        # Only `torch.compile` imports it.
        if strides := sys.modules.get("lazytensor.torch.dynamo.strides"):
            run = partial(dispatch, mode, op, types, args, kwargs)
            return strides.fake_result(run, op, args, kwargs, mode)
        return dispatch(mode, op, types, args, kwargs)

    return restriding

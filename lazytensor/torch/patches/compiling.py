"""`torch.compile` hands a graph on this device to our backend, and any other to Inductor."""

from __future__ import annotations

from collections.abc import Callable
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

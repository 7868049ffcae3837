"""The backend, and what Dynamo must know of the device and of this package."""

from __future__ import annotations

import functools
import gc
import os
import sys
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from torch import Tensor
from torch.fx import GraphModule

from lazytensor import errors
from lazytensor.torch import backend, tensors
from lazytensor.torch.dynamo import aliases, hazards, internals
from lazytensor.torch.dynamo.splitting import Split
from lazytensor.torch.internals import NAME

_PACKAGE = os.path.dirname(errors.__file__)
# These stand in for PyTorch's own functions, or call the user's.
_GO_BETWEENS = os.path.join(_PACKAGE, "torch", "patches")


class _Interface(internals.DeviceInterface):
    current_device = staticmethod(backend.current_device)
    device_count = staticmethod(backend.device_count)
    is_available = staticmethod(backend.is_initialized)
    synchronize = staticmethod(backend.synchronize)

    @staticmethod
    def is_bf16_supported(including_emulation: bool = False) -> bool:
        return True


def install() -> None:
    _register()
    _hide_our_functions(sum(name.startswith("lazytensor.") for name in sys.modules.copy()))


@functools.cache
def _register() -> None:
    internals.register_interface(NAME, _Interface)
    internals.register_backend(compile_graph, NAME)


@functools.cache
def _hide_our_functions(modules: int) -> None:
    """Anew whenever more of our `modules` have been imported, as the process group's are late."""
    # After a graph break our kernels run under Dynamo, which would compile them, and JAX with them.
    for each in gc.get_objects():
        if type(each) is FunctionType and each.__code__.co_filename.startswith(_PACKAGE + os.sep):
            internals.skip(
                each, with_callees=not each.__code__.co_filename.startswith(_GO_BETWEENS)
            )


def is_ours(graph: GraphModule) -> bool:
    values = map(internals.example, graph.graph.nodes)
    return any(isinstance(each, Tensor) and tensors.is_lazy(each) for each in values)


def compile_graph(graph: GraphModule, inputs: Sequence[Any], **tuning: Any) -> Callable[..., Any]:
    """`mode` and `options` tune Inductor's kernels, and mean nothing to XLA."""
    finish, split = None, None
    try:
        finish = None if internals.has_subclasses(graph) else aliases.take_out(graph)
        split = Split(graph, inputs)
    except internals.RestartAnalysis:
        raise
    except hazards.Hazard as hazard:
        _report(str(hazard))
    except Exception as error:
        # Such as an op without a derivative, which is an error only once backward reaches it.
        _report("PyTorch cannot trace it: " + str(error).partition("\n")[0])

    def run(*arguments: Any) -> Any:
        # A hook on saved tensors must see each one, and a bundle would not survive it.
        if split is None or internals.hooks_saved_tensors():
            results = graph(*arguments)
        elif split.overlaps(arguments):
            _report(hazards.OVERLAP)
            results = graph(*arguments)
        else:
            results = split(*arguments)
        return finish(*arguments, *results) if finish else results

    return run


def _report(reason: str) -> None:
    message = f"a graph of torch.compile runs op by op, because {reason}"
    errors.warn(message, errors.PerformanceWarning)

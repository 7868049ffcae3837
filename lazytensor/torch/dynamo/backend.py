"""The backend, and what Dynamo must know of the device and of this package."""

from __future__ import annotations

import functools
import gc
import operator
import os
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from torch import Tensor
from torch.fx import GraphModule
from torch.utils.checkpoint import CheckpointPolicy

from lazytensor import errors
from lazytensor.torch import backend, tensors
from lazytensor.torch.dynamo import internals
from lazytensor.torch.dynamo.bundles import bundle_saved
from lazytensor.torch.dynamo.calls import REPEATED, GraphCaller, draws
from lazytensor.torch.internals import NAME

_PACKAGE = os.path.dirname(errors.__file__)
# These stand in for PyTorch's own functions, or call the user's.
_GO_BETWEENS = tuple(
    os.path.join(_PACKAGE, *parts) for parts in (("torch", "patches"), ("frontend", "scopes.py"))
)


class _Interface(internals.DeviceInterface):
    current_device = staticmethod(backend.current_device)
    device_count = staticmethod(backend.device_count)
    is_available = staticmethod(backend.is_initialized)
    synchronize = staticmethod(backend.synchronize)

    @staticmethod
    def is_bf16_supported(including_emulation: bool = False) -> bool:
        return True


@functools.cache
def install() -> None:
    internals.register_interface(NAME, _Interface)
    internals.register_backend(compile_graph, NAME)
    # After a graph break our kernels run under Dynamo, which would compile them, and JAX with them.
    for each in gc.get_objects():
        if type(each) is FunctionType and each.__code__.co_filename.startswith(_PACKAGE + os.sep):
            internals.skip(
                each, with_callees=not each.__code__.co_filename.startswith(_GO_BETWEENS)
            )


def is_ours(graph: GraphModule) -> bool:
    values = (node.meta.get("example_value") for node in graph.graph.nodes)
    return any(isinstance(each, Tensor) and tensors.is_lazy(each) for each in values)


def compile_graph(graph: GraphModule, inputs: Sequence[Any], **tuning: Any) -> Callable[..., Any]:
    """`mode` and `options` tune Inductor's kernels, and mean nothing to XLA."""
    compiled = internals.aot_autograd(
        fw_compiler=lambda part, _: GraphCaller(part).boxed(),
        partition_fn=_partition,
        keep_inference_input_mutations=True,
    )(graph, inputs)

    def run(*arguments: Any) -> Any:
        # A hook on saved tensors must see each one, and a bundle would not survive it.
        return (graph if internals.hooks_saved_tensors() else compiled)(*arguments)

    return run


def _partition(joint: GraphModule, *args: Any, **kwargs: Any) -> Any:
    # To draw again under checkpointing, PyTorch needs the generators of its own devices.
    for node in joint.graph.nodes:
        if draws(node) and "recompute" in node.meta:
            results = (each for each in node.users if each.target is operator.getitem)
            for each in node, *results:
                each.meta["recompute"] = CheckpointPolicy.MUST_SAVE
    forward, backward = internals.partition(joint, *args, **kwargs)
    computed = {node.name for node in forward.graph.nodes if node.op == "call_function"}
    for node in backward.graph.nodes:
        if node.op == "call_function" and node.name in computed:
            node.meta = node.meta | {REPEATED: True}
    bundle_saved(forward, backward, kwargs["num_fwd_outputs"])
    return forward, backward

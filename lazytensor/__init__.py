"""A lazy-tensor tracing compiler for XLA, with PyTorch's names and semantics."""

from typing import TYPE_CHECKING, Any

# The op table and the functions on tensors come first: the modules below are built from them.
from lazytensor import ops as _ops  # noqa: F401
from lazytensor.tensors import functions as _functions  # noqa: F401

# isort: split
from lazytensor import autograd, distributed, fft, linalg, metrics, nn, optim, special
from lazytensor import config as _config
from lazytensor import dtypes as _dtypes
from lazytensor.checkpoints.files import CheckpointError, load, save
from lazytensor.config import configure
from lazytensor.debug.explain import explain
from lazytensor.debug.graph import Graph, graph, last_graph
from lazytensor.distributed.mesh import Mesh, shard
from lazytensor.dtypes import DType as dtype
from lazytensor.errors import FallbackError, FallbackWarning, OutOfMemoryError, PerformanceWarning
from lazytensor.runtime.barrier import sync
from lazytensor.runtime.devices import Device as device
from lazytensor.runtime.devices import devices
from lazytensor.tensors import publish as _publish
from lazytensor.tensors.autocast import autocast
from lazytensor.tensors.compile import compile
from lazytensor.tensors.tape import (
    enable_grad,
    inference_mode,
    is_grad_enabled,
    no_grad,
    set_grad_enabled,
)
from lazytensor.tensors.tensor import Size, Tensor

__version__ = "0.1.0"

__all__ = [
    "CheckpointError",
    "FallbackError",
    "FallbackWarning",
    "Graph",
    "Mesh",
    "OutOfMemoryError",
    "PerformanceWarning",
    "Size",
    "Tensor",
    "autocast",
    "autograd",
    "compile",
    "configure",
    "device",
    "devices",
    "distributed",
    "dtype",
    "enable_grad",
    "explain",
    "fft",
    "graph",
    "inference_mode",
    "is_grad_enabled",
    "last_graph",
    "linalg",
    "load",
    "metrics",
    "nn",
    "no_grad",
    "optim",
    "save",
    "set_grad_enabled",
    "shard",
    "special",
    "sync",
]

_derived = {**_dtypes.PUBLIC_NAMES, **_publish.functions[""], **_publish.values}
__all__ += sorted(_derived)
_config.read_environment()
globals().update(_derived)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

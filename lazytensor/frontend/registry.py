"""How the shared tools get at the node behind a tensor of either front end."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from lazytensor.ir.node import Node
from lazytensor.runtime.step.thread import grad_modes
from lazytensor.views.layout import Layout
from lazytensor.views.storage import Storage

# From pairs of an output and its gradient, and some inputs: the inputs' gradients, and a pair for
# each other tensor that needs one, of the tensor and its gradient.
Pull = Callable[[list[tuple[Any, Any]], list[Any]], tuple[Sequence[Any], list[tuple[Any, Any]]]]


class Autograd(NamedTuple):
    function: type
    is_enabled: Callable[[], bool]
    stack: Callable[[Any], Any]
    # Calls a function on a list of tensors. Returns its results, and a Pull that stops at the
    # tensors that it closes over.
    watch: Callable[[Callable[[list[Any]], list[Any]], list[Any]], tuple[list[Any], Pull]]


class FrontEnd(NamedTuple):
    unwrap: Callable[[Any], Node]
    wrap: Callable[[Node], Any]
    # A tensor's storage and layout; two Nones for one that is not lazy.
    locate: Callable[[Any], tuple[Any, Any]]
    autograd: Autograd | None = None
    # For a front end that also has tensors on the host: a copy as an array, and the way back.
    to_array: Callable[[Any], Any] | None = None
    from_array: Callable[[Any], Any] | None = None


_front_ends: dict[type, FrontEnd] = {}


def register(tensor_type: type, front_end: FrontEnd) -> None:
    _front_ends[tensor_type] = front_end


def add_autograd(tensor_type: type, autograd: Autograd) -> None:
    _front_ends[tensor_type] = _front_ends[tensor_type]._replace(autograd=autograd)
    grad_modes.append(autograd.is_enabled)


def find(value: Any) -> FrontEnd | None:
    return next((each for kind, each in _front_ends.items() if isinstance(value, kind)), None)


def of_pytorch() -> FrontEnd:
    for kind, front_end in _front_ends.items():
        if kind.__module__ == "torch":
            return front_end
    raise ImportError("PyTorch's tensors need `import lazytensor.torch` first")


def locate(value: Any) -> tuple[Any, Any]:
    front_end = find(value)
    return front_end.locate(value) if front_end else (None, None)


def node_of(tensor: Any) -> Node:
    if front_end := find(tensor):
        return front_end.unwrap(tensor)
    raise TypeError(f"expected a lazy tensor, not {type(tensor).__name__}")


def whole_storage(tensor: Any) -> Storage | None:
    """The storage of a lazy tensor that is no view."""
    storage, view = locate(tensor)
    return storage if is_whole(storage, view) else None


def is_whole(storage: Storage | None, view: Layout | None) -> bool:
    return storage is not None and storage.real is storage and view == storage.layout

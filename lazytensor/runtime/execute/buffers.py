"""Bringing a node's buffer to its device, in the shape that an executable takes."""

from __future__ import annotations

from typing import Any

import numpy as np

from lazytensor.ir.node import Node
from lazytensor.ir.padding import Padded, padded_on_host
from lazytensor.ir.types import Shape
from lazytensor.lowering import platforms
from lazytensor.metrics import tally
from lazytensor.runtime.known import facts


def on_device(node: Node, bounds: Shape | None = None) -> Any:
    """Padded to `bounds`, or not at all. The node keeps it so, since a loop will ask again."""
    buffer = node.buffer
    if type(buffer) is Padded:
        if buffer.array.shape == (bounds or buffer.shape):
            return buffer.array
    elif type(buffer) is np.ndarray:
        facts.keep(node, node)
    elif bounds in (None, node.shape):
        return buffer
    if type(buffer) is not np.ndarray:
        # By way of the host: on the device, each pair of shapes would be a compile.
        tally["bytes_to_host"] += node.type.nbytes
        tally["bytes_to_device"] += node.type.nbytes
    is_ready = type(buffer) is np.ndarray and not bounds
    host = buffer if is_ready else padded_on_host(buffer, bounds or node.shape)
    array = platforms.put(host, node.type.device)
    node.buffer = Padded(array, node.shape) if bounds else array
    return array

"""Bringing a node's buffer to its device, in the shape that an executable takes."""

from __future__ import annotations

import weakref
from operator import call
from typing import Any

import numpy as np

from lazytensor.ir import padding
from lazytensor.ir.node import Node
from lazytensor.ir.padding import Padded, padded_on_host, stored
from lazytensor.ir.sharding import Sharding
from lazytensor.ir.types import Shape, TensorType
from lazytensor.lowering import meshes, platforms
from lazytensor.metrics import tally
from lazytensor.recorder import inference
from lazytensor.runtime.backend import interpreter
from lazytensor.runtime.diagnostics.events import Latest
from lazytensor.runtime.known import facts
from lazytensor.runtime.launch import memory, sharded

# A padded value is idle after this many barriers and reads without a use. Generating one token
# takes a few, and its key-value cache must stay padded.
_IDLE = 16
# The fewest bytes that a padded buffer counts for, so that the list of them is trimmed too.
_LEAST_PADDING = 1024
_WORTH_A_COMPILE = 1 << 20
# An array of up to these bytes is left on the host for this many launches.
_SMALL, _FEW_READS = 1 << 16, 2

_reads_from_host: weakref.WeakKeyDictionary[Node, int] = weakref.WeakKeyDictionary()


class _Padding:
    # The nodes that were given padded buffers, and the bytes of padding since the last `trim`.
    nodes: list[weakref.ref[Node]] = []  # noqa: RUF012
    new_bytes = 0


def stays(node: Node) -> bool:
    """Whether its array is worth moving to the device for good. A launch can take a small one from
    the host in a fraction of the time, which serves a batch that is soon dropped."""
    if node.buffer.nbytes > _SMALL:
        return True
    reads = _reads_from_host[node] = _reads_from_host.get(node, 0) + 1
    return reads > _FEW_READS


def on_device(node: Node, bounds: Shape | None = None) -> Any:
    """Padded to `bounds`, or not at all. The node keeps it so, since a loop will ask again."""
    buffer = node.buffer
    if type(buffer) is Padded:
        if buffer.array.shape == (bounds or buffer.shape):
            buffer.used_at = Latest.count
            return buffer.array
        if sharding := meshes.sharding_of(buffer):
            return on_mesh(node, sharding, bounds)
    elif type(buffer) is np.ndarray:
        facts.keep(node, node)
    elif bounds in (None, node.shape):
        return buffer
    shape = bounds or node.shape
    if type(buffer) is np.ndarray:
        array = platforms.put(padded_on_host(buffer, shape) if bounds else buffer, node.type.device)
    else:
        array = _resized(node, shape, is_bucket=bool(bounds) and type(buffer) is Padded)
    node.buffer = padded(node, array) if bounds else array
    return array


def on_mesh(node: Node, sharding: Sharding, bounds: Shape | None = None) -> Any:
    """Like `on_device`. A value that lies on a mesh in another way stays there, and is copied."""
    shape, array = bounds or node.shape, stored(node.buffer)
    found = meshes.sharding_of(array)
    if found is sharding and array.shape == shape:
        return array
    if found is sharding:
        array = meshes.resized(array, shape)
    else:
        facts.keep(node, node)
        whole = sharded.readable(node)
        whole = padded_on_host(whole, shape) if bounds or type(whole) is Padded else whole
        if found:
            return meshes.put(whole, sharding)
        array = sharded.spread(whole, sharding)
    node.buffer = padded(node, array) if bounds else array
    return array


def _resized(node: Node, shape: Shape, is_bucket: bool) -> Any:
    """On the device each pair of shapes is a compile. That pays for large values, and for moves
    between buckets, which are few. A CPU's copy needs none."""
    buffer, dtype, device = node.buffer, node.dtype, node.type.device
    if interpreter.is_host(device) or not (is_bucket or node.type.nbytes >= _WORTH_A_COMPILE):
        tally["bytes_to_host"] += node.type.nbytes
        tally["bytes_to_device"] += node.type.nbytes
        return platforms.put(padded_on_host(buffer, shape), device)
    array = stored(buffer)
    for axis, size in enumerate(shape):
        if array.shape[axis] != size:
            arguments = TensorType(array.shape, dtype, device), axis, size
            resize = inference.with_arguments(padding.resized, arguments, device)
            array = interpreter.run_alone(resize, [array], ())
    return array


def padded(node: Node, array: Any) -> Padded:
    """The buffer for `node`, of which `trim` takes note."""
    _Padding.nodes.append(weakref.ref(node))
    _Padding.new_bytes += max(array.size * node.dtype.itemsize - node.type.nbytes, _LEAST_PADDING)
    return Padded(array, node.shape, Latest.count)


def trim(device: str) -> None:
    """Whenever the padding may have grown by the budget, take it off the tensors that lie idle."""
    if _Padding.new_bytes < memory.budget(device):
        return
    nodes = dict.fromkeys(filter(None, map(call, _Padding.nodes)))
    _Padding.nodes, _Padding.new_bytes = [], 0
    for node in nodes:
        if type(buffer := node.buffer) is not Padded or buffer.array.is_deleted():
            continue
        if Latest.count - buffer.used_at < _IDLE or meshes.sharding_of(buffer):
            _Padding.nodes.append(weakref.ref(node))
        else:
            # It stays on the host, since a result that was put aside is mostly read there.
            node.buffer, memory.on_host[id(node)] = np.array(buffer), node
            tally["bytes_to_host"] += node.type.nbytes

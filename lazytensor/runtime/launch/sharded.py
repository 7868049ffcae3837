"""Values and launches on a mesh, which all hosts must make alike."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import jax
import numpy as np

from lazytensor import dtypes
from lazytensor.ir.checks import Check
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.node import Node
from lazytensor.ir.padding import Padded, stored
from lazytensor.ir.program import Program, Recording
from lazytensor.ir.sharding import Grid, Placement, Sharding, constraint
from lazytensor.ir.types import TensorType
from lazytensor.lowering import meshes
from lazytensor.metrics import tally
from lazytensor.recorder import inference
from lazytensor.runtime.backend import building, interpreter
from lazytensor.runtime.backend.executables import Runnable
from lazytensor.runtime.hosts import agreement
from lazytensor.runtime.hosts.lease import lease
from lazytensor.runtime.launch import out_of_memory

digest = lru_cache(maxsize=16)(Program.digest)


def replicating(kind: TensorType, mesh: Grid) -> Instruction:
    """The instruction that makes a value whole on each device."""
    arguments = kind, Sharding.replicated(mesh, kind.ndim)
    return inference.with_arguments(constraint, arguments, kind.device)


def agree_to_launch(
    recorded: Program, runnable: Runnable, inputs: list[Any], numbers: Sequence[Any]
) -> None:
    """Meet the other hosts, unless the lease covers the Program."""
    if agreement.count() == 1:
        return
    # A host that ran out of memory by itself would leave the others waiting inside the graph.
    has_room = out_of_memory.finds_room(runnable, partial(jax.block_until_ready, inputs))
    meets = not (has_room and lease.covers(digest(recorded)))
    if meets:
        details = digest(recorded), digest(runnable.program), numbers
        agreement.agree("launch a graph", details, has_room=has_room)
    lease.note(digest(recorded), is_seen=meets)
    if numbers and not meets:
        _compare_numbers(recorded, numbers)


def interpreted(recording: Recording, inputs: Sequence[Node]) -> list[Any]:
    """The outputs of a graph that XLA has refused. Each host computes them on one device."""
    program = recording.program
    assert program.placement
    agreement.agree("run a graph uncompiled", (digest(program), recording.numbers))
    whole = [np.asarray(readable(node)) for node in inputs]
    tally["bytes_to_host"] += sum(each.nbytes for each in whole)
    results = interpreter.interpret(recording, whole)
    return [meshes.put(x, to) if to else x for x, to in zip(results, program.placement.outputs)]


def _compare_numbers(program: Program, numbers: Sequence[Any]) -> None:
    """With another learning rate or seed, one host's copy of the weights would drift off."""
    assert program.placement
    mesh, own = program.placement.mesh, zlib.crc32(repr(list(numbers)).encode())
    by_device = Sharding(mesh, (tuple(mesh.shape),))
    checksums = np.full(math.prod(mesh.shape.values()), own, np.uint32)
    kind = TensorType(checksums.shape, dtypes.uint32, program.device)
    if (np.asarray(_replicated(meshes.put(checksums, by_device), kind)) != own).any():
        lease.revoke()
        raise agreement.HostError(f"the hosts differ in the numbers of a graph. {agreement.RULE}")


def look_for_nans(outputs: Sequence[Node]) -> Check | None:
    """`debug_nans` for a graph that cannot be interpreted. It is one op, which all hosts run."""
    for node in outputs:
        if node.dtype.is_inexact and np.isnan(np.asarray(readable(node))).any():
            return Check(0, FloatingPointError, "its result holds a NaN")
    return None


def spread(buffer: Any, sharding: Sharding) -> Any:
    """Copy a plain value to a mesh. Each host supplies its own pieces, so all must have it."""
    if agreement.count() > 1:
        buffer = np.asarray(buffer, order="C")
        checksum = zlib.crc32(buffer.reshape(-1).view(np.uint8).data)
        action = f"put its own {dtypes.of(buffer).short}{list(buffer.shape)} on the mesh"
        agreement.agree(action, (sharding, checksum))
    return meshes.put(buffer, sharding)


def readable(node: Node) -> Any:
    """The node's buffer or, if other hosts have pieces of it, a replicated copy."""
    if is_local(node):
        return node.buffer
    array = stored(node.buffer)
    kind = TensorType(array.shape, node.dtype, node.type.device)
    whole = _replicated(array, kind, f"read a sharded {node.type}")
    return whole if array is node.buffer else Padded(whole, node.shape, 0)


def is_local(node: Node) -> bool:
    """Whether this host has all of the node's value."""
    array = stored(node.buffer)
    return not meshes.sharding_of(array) or array.is_fully_addressable or array.is_fully_replicated


def _replicated(buffer: Any, kind: TensorType, meeting: str = "") -> Any:
    """With `meeting`, the hosts first make sure that all are about to do that."""
    sharding = meshes.sharding_of(buffer)
    assert sharding
    whole = Sharding.replicated(sharding.mesh, buffer.ndim)
    program = Program.of_one(replicating(kind, sharding.mesh))
    placement = Placement(sharding.mesh, (sharding,), (whole,))
    executable = building.find_or_build(program._replace(placement=placement))
    launched: list[Any] = []
    if meeting:
        agreement.agree(meeting, sharding)
    executable.launch([buffer], (), launched)
    return launched[0][0]

"""Finding what is known of a node. Each node keeps what was found, so nothing is derived twice."""

from __future__ import annotations

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from lazytensor.errors import user_origin
from lazytensor.fallback import eager
from lazytensor.fallback.namespace import NeedsXla
from lazytensor.ir.call import Call
from lazytensor.ir.checks import Failure
from lazytensor.ir.instruction import Projection
from lazytensor.ir.node import Node, resolve_all
from lazytensor.ir.op import Trait
from lazytensor.ir.program import Capture, pending_ancestry
from lazytensor.lowering import meshes
from lazytensor.metrics import tally
from lazytensor.runtime.known import facts
from lazytensor.runtime.known.facts import UNKNOWN, Derivation, Fact
from lazytensor.runtime.launch import memory, sharded
from lazytensor.runtime.shared import barrier_lock
from lazytensor.runtime.step import barrier
from lazytensor.runtime.step.thread import Effects, local

# Pending nodes keep the values derived for them, so between two barriers only this many bytes are.
_BUDGET = 64 << 20
# The most nodes that the host computes to spare a wait.
_FEW = 64
# By the instruction that picks a result of a Call.
_derivations: WeakKeyDictionary[Projection, Derivation] = WeakKeyDictionary()


def fact_of(node: Node) -> Fact:
    """Nobody may write to its values."""
    if node.buffer is not None or hasattr(node, "known"):
        return _found(node, facts.DATASET)
    # Another thread's barrier may be handing these nodes their buffers.
    with barrier_lock:
        stack = [node]
        while stack:
            top = stack.pop()
            if _is_due(top):
                if missing := list(filter(_is_due, _sources(top))):
                    stack += top, *missing
                else:
                    top.known = _derived(top)
        return _found(node, facts.DATASET)


def values_of(node: Node) -> Any:
    """Those of its fact. It derives no interval for a node whose values the host cannot have."""
    stack, seen = [node], set()
    while stack:
        top = stack.pop()
        if top.buffer is None and not hasattr(top, "known") and top not in seen:
            if type(top.instruction) is Projection:
                continue
            if not facts.is_cheap(top.instruction):
                return None
            seen.add(top)
            stack += top.operands
    return fact_of(node).values


def compute_ahead(node: Node) -> bool:
    """Compute it on the host, if it derives from integers through a few small floats.

    The buckets of relative positions do. XLA may round otherwise, so the graph takes these results.
    """
    with barrier_lock:
        capture = Capture(pending_ancestry([node]))
        is_small = 0 < len(capture.nodes) <= _FEW and all(map(_is_small, capture.nodes))
        if not is_small or any(each.dtype.is_inexact for each in capture.inputs):
            return False
        values = {each: fact_of(each).values for each in capture.inputs}
        if any(each is None for each in values.values()):
            return False
        try:
            for each in capture.nodes:
                operands = [values[operand] for operand in each.operands]
                values[each] = np.array(eager.run(each.instruction, operands, each.numbers))
        except NeedsXla:
            return False
        resolve_all(capture.nodes, map(values.get, capture.nodes))
        memory.on_host.update(zip(map(id, capture.nodes), capture.nodes))
        return True


def _is_small(node: Node) -> bool:
    op = node.instruction.op
    is_plain = not (op.multiplier or Trait.OPAQUE in op.traits or node.instruction.sharding)
    return is_plain and type(node.type) is not tuple and node.type.size <= facts.SMALL


def _is_due(node: Node) -> bool:
    return node.buffer is None and not hasattr(node, "known") and facts.is_followed(node.type)


def _call_behind(node: Node) -> Node | None:
    is_pick = type(node.instruction) is Projection
    return node.operands[0] if is_pick and type(node.operands[0].instruction) is Call else None


def _derivation(pick: Any, call: Any) -> Derivation:
    if pick not in _derivations:
        body = call.body.program
        _derivations[pick] = Derivation(body, [body.outputs[pick.index]])
    return _derivations[pick]


def _sources(node: Node) -> list[Node]:
    """The nodes whose facts its own follows from."""
    if call := _call_behind(node):
        return [call.operands[i] for i in _derivation(node.instruction, call.instruction).inputs]
    return list(node.operands) if facts.can_tell(node.instruction) else []


def _derived(node: Node) -> Any:
    instruction: Any = node.instruction
    # For its interval alone, a large operand is not worth a transfer.
    limit = facts.DATASET if facts.is_cheap(instruction) else facts.SMALL
    given, state = [_found(each, limit) for each in _sources(node)], local.state
    if call := _call_behind(node):
        return _derivation(instruction, call.instruction).facts(given, call.numbers)[0]
    has_room = state.pending.known_bytes + getattr(node.type, "nbytes", 0) <= _BUDGET
    fact = facts.derive(instruction, given, node.numbers, may_compute=has_room)
    if type(fact) is Fact and fact.values is not None:
        state.pending.known_bytes += fact.values.nbytes
    return fact


def _found(node: Node, limit: int) -> Any:
    """For a node that has been looked at, or is computed. Up to `limit` elements are fetched."""
    fact, buffer = getattr(node, "known", UNKNOWN), node.buffer
    if buffer is None:
        return fact
    if type(buffer) is Failure or not facts.is_followed(node.type):
        return UNKNOWN
    if fact.values is None and type(buffer) is np.ndarray:
        fact = node.known = Fact(buffer)
    elif fact.values is None and node.type.size <= limit:
        fact = node.known = Fact(np.array(_whole(node)))
        tally["bytes_to_host"] += node.type.nbytes
    return fact


def _whole(node: Node) -> Any:
    """Each host fetches the others' parts of a batch, so that all of them raise for a bad one."""
    buffer, sharding = node.buffer, meshes.sharding_of(node.buffer)
    if not sharding or sharded.is_local(node):
        return buffer
    copy = Node(sharded.replicating(node.type, sharding.mesh), (node,), (), user_origin())
    gather = partial(barrier.run_foreign, [copy], "gathering integers to check them")
    # It is no part of a function that `lt.compile` may be recording.
    (local.state.effects or Effects()).perform(gather)
    return copy.buffer

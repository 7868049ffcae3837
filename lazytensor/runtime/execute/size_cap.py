"""Cutting a graph that grows without a barrier, in nodes or in bytes, so that the cuts repeat."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from operator import call

from lazytensor.config import settings
from lazytensor.errors import place_of, user_origin
from lazytensor.ir.node import Node
from lazytensor.lowering import allocator
from lazytensor.recorder import liveness
from lazytensor.runtime import barrier, memory
from lazytensor.runtime.context import SIZE_CHECK_INTERVAL, ThreadState, process

# A body that has run this often is a loop, not a stack of layers or an unrolled RNN.
_LOOP_REPEATS = 256
# The cap on nodes bounds what smaller uploads take.
_WORTH_COUNTING = 4096
# With nothing pending, only the last few uploads may be a batch.
_RECENT = 64


def enforce(state: ThreadState) -> None:
    """Run the graph if it is a long loop or near the cap; otherwise set the next look.

    A piece holds a whole number of the loop's periods, so the next one starts in the same
    phase and is the same Program.
    """
    if state.effects or state.is_body:
        return
    if not state.next_size_check:
        _drop_computed(state)
    size, cap = len(state.nodes), settings.max_graph_size
    period = _period(state.nodes, size // _LOOP_REPEATS)
    if period is None and 4 * size >= 3 * cap:
        period = _period(state.nodes[size // 3 :], size // 4)
    to_go = -size % period if period else SIZE_CHECK_INTERVAL
    if to_go == 0 or size >= cap:
        barrier.run("the cap on graph size")
    else:
        state.next_size_check = size + to_go


def _drop_computed(state: ThreadState) -> None:
    """Let go of the nodes that another thread has computed, and of those that only they needed."""
    # As after a barrier, positions in the graph are no longer valid.
    state.barriers, state.epoch = state.barriers + 1, object()
    with process.barrier_lock:
        if state.step_start is None:
            state.writes = [
                x for x in state.writes if (slot := x[0]()) and slot.node.buffer is None
            ]
        liveness.sweep(state.nodes)


def before_upload(state: ThreadState, node: Node) -> None:
    """Run the graph if the batches that only it still holds have passed the budget.

    The cut falls before an upload at the first line that has come round again, so that each graph
    starts in the same phase of the loop.
    """
    if node.type.nbytes < _WORTH_COUNTING or state.effects or state.is_body:
        return
    place, budget = place_of(user_origin()), memory.budget(node.type.device)
    if state.uploaded >= budget and state.nodes and place in state.upload_places:
        first = next(x for x, times in state.upload_places.items() if times > 1 or x == place)
        if (first == place or state.uploaded >= 4 * budget) and _pinned(state) >= budget // 2:
            barrier.run("the cap on pending bytes")
            # Small results settle between the batches, whose holes glibc would then keep.
            allocator.give_back()
    if not state.nodes:
        state.uploads, state.uploaded = state.uploads[-_RECENT:], min(state.uploaded, budget)
    state.uploads.append(weakref.ref(node))
    state.uploaded += node.type.nbytes
    state.upload_places[place] = state.upload_places.get(place, 0) + 1


def _pinned(state: ThreadState) -> int:
    """From now on, the uploads that a tensor holds do not bring the next look nearer."""
    nodes = list(filter(None, map(call, state.uploads)))
    state.uploads = list(map(weakref.ref, nodes))
    held = liveness.held_outside(state.nodes, nodes, also_by=(old for _, old in state.writes))
    state.uploaded = sum(node.type.nbytes for node, is_held in zip(nodes, held) if not is_held)
    return state.uploaded


def _period(nodes: Sequence[Node], longest: int) -> int | None:
    """The shortest period, up to `longest`, of all but the first few nodes."""
    if len({node.instruction for node in nodes[-4 * longest :]}) > longest:
        return None
    letters: dict[object, str] = {}
    text = "".join([letters.setdefault(node.instruction, chr(len(letters))) for node in nodes])
    tail = text[len(text) // 8 :]
    found = tail.rfind(tail[longest:], 0, len(tail) - 1)
    return longest - found if longest and found >= 0 else None

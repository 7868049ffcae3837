"""Cutting a graph that grows without a barrier into pieces that repeat."""

from __future__ import annotations

from collections.abc import Sequence

from lazytensor.config import settings
from lazytensor.ir.node import Node
from lazytensor.runtime import barrier
from lazytensor.runtime.context import SIZE_CHECK_INTERVAL, ThreadState

# A body that has run this often is a loop, not a stack of layers or an unrolled RNN.
_LOOP_REPEATS = 256


def enforce(state: ThreadState) -> None:
    """Run the graph if it is a long loop or near the cap; otherwise set the next look.

    A piece holds a whole number of the loop's periods, so the next one starts in the same
    phase and is the same Program.
    """
    if state.effects:
        return
    size, cap = len(state.nodes), settings.max_graph_size
    period = _period(state.nodes, size // _LOOP_REPEATS)
    if period is None and 4 * size >= 3 * cap:
        period = _period(state.nodes[size // 3 :], size // 4)
    to_go = -size % period if period else SIZE_CHECK_INTERVAL
    if to_go == 0 or size >= cap:
        barrier.run("the cap on graph size")
    else:
        state.next_size_check = size + to_go


def _period(nodes: Sequence[Node], longest: int) -> int | None:
    """The shortest period, up to `longest`, of all but the first few nodes."""
    if len({node.instruction for node in nodes[-4 * longest :]}) > longest:
        return None
    letters: dict[object, str] = {}
    text = "".join([letters.setdefault(node.instruction, chr(len(letters))) for node in nodes])
    tail = text[len(text) // 8 :]
    found = tail.rfind(tail[longest:], 0, len(tail) - 1)
    return longest - found if longest and found >= 0 else None

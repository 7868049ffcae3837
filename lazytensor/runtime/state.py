"""What each thread has recorded since its last barrier."""

from __future__ import annotations

import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from lazytensor.errors import Origin, user_origin
from lazytensor.ir.node import Node
from lazytensor.ir.sharding import Sharding

if TYPE_CHECKING:
    from lazytensor.runtime.script import Script

# How many nodes are recorded between two looks at the size of the graph.
SIZE_CHECK_INTERVAL = 1024

# A slot, the node it held before a write, and how many checked ops were pending by then.
Write = tuple[weakref.ref["Slot"], Node, int]


class Undo(NamedTuple):
    """For work on the host, done in the thread's nth graph after that many checked ops."""

    graph: int
    checks_before: int
    action: Callable[[], Any]


class ThreadState:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.next_size_check = SIZE_CHECK_INTERVAL
        self.checks = 0
        self.writes: list[Write] = []
        # Renewed at each barrier and each checked op. A slot logs one write per epoch.
        self.epoch = object()
        # The error word of the last guarded Program, until it is known to be clear.
        self.error_word: Any = None
        self.error: Exception | None = None
        # How many graphs have been run; and for the error, its graph and the checks that passed.
        self.graphs = 0
        self.failed_at = (0, 0)
        self.undos: deque[Undo] = deque()
        self.devices: list[str] = []
        self.scope = ""
        # Set while gradients are recorded, so that they point at the line of the forward op.
        self.origin: Origin | None = None
        # Set while `lt.compile` records a function.
        self.script: Script | None = None

    def current_origin(self) -> Origin:
        return self.origin or user_origin(self.scope)


class _Local(threading.local):
    def __init__(self) -> None:
        self.state = ThreadState()


local = _Local()
# Barriers hand buffers from node to node, and threads may share nodes.
barrier_lock = threading.RLock()


class Slot:
    """A mutable place that holds a node. Logged writes drive donation and the error guard."""

    epoch: object = None
    # What a forward pass writes to a module's buffer is undone by any error in the same graph,
    # even a later one, so that a bad label leaves no trace in running statistics.
    is_module_buffer = False
    # Set by `lt.shard`: whatever is written here gets it too.
    sharding: Sharding | None = None

    def __init__(self, node: Node) -> None:
        self.node = node

    def overwrite(self, node: Node) -> None:
        state = local.state
        if self.is_module_buffer and state.scope:
            self.epoch = None
            state.writes.append((weakref.ref(self), self.node, sys.maxsize))
        elif self.epoch is not state.epoch:
            self.epoch = state.epoch
            state.writes.append((weakref.ref(self), self.node, state.checks))
        self.node = node

    def mark_uninitialised(self) -> None:
        """Its present value means nothing, so an error must not bring that back."""
        self.epoch = local.state.epoch

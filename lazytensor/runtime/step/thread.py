"""The state of each thread that records ops."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from lazytensor.errors import Origin, user_origin
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.node import Node
from lazytensor.runtime.step.transaction import Transaction

T = TypeVar("T")
# What keeps a function from being replayed, and the line that does it.
Obstacle = tuple[str, Origin | None]
# How many nodes are recorded between two looks at the size of the graph.
SIZE_CHECK_INTERVAL = 1024


class Pending:
    """The graph since the last barrier. A position in `nodes` is valid while this object is the
    thread's: whatever removes nodes also replaces it."""

    # Another thread sets it to 0 when it has computed some of the nodes.
    next_size_check = SIZE_CHECK_INTERVAL
    # The bytes of the values that the host has derived for the nodes, and of the large uploads.
    known_bytes = uploaded = 0
    # Where the last backward pass ended, unless another kind of barrier has come since.
    backward_end: int | None = None
    # Where the work begins that the next recomputation must wait for.
    recomputed_until = 0
    # Set by a fault in planning or launching. The next barrier interprets, in case it recurs.
    has_faulted = False

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes = nodes
        # The nodes that set training up, which no later step will record.
        self.setup: list[weakref.ref[Node]] = []
        # The large uploads, and how many each line of the user's code has made.
        self.uploads: list[weakref.ref[Node]] = []
        self.upload_places: dict[Hashable, int] = {}


class Effects:
    """What our own code does on the host while a function is recorded for replay."""

    def __init__(self, may_hold_checks: bool = False) -> None:
        """`may_hold_checks` is for a function that can be called again if it cannot be recorded.

        A check that needs the device is then left to the function's Call, which waits for it.
        """
        self.may_hold_checks, self.holds_checks = may_hold_checks, False
        self.actions: list[Callable[[], Any]] = []
        self.assumptions: list[tuple[Callable[[], Any], Any]] = []
        self.uploads: set[Node] = set()
        # For each node that is a view's value: the storage and the layout.
        self.views_read: dict[Node, tuple[Any, Any]] = {}
        # The checks that the host made: an instruction, the operands that matter, its numbers.
        self.checks: list[tuple[Instruction, list[Node | None], Any]] = []
        self.obstacle: Obstacle | None = None
        # Barriers wait until the function has returned.
        self.wants_barrier = False
        # Set while an action or an assumption runs: what those touch is no part of the recording.
        self.offstage = False
        self.has_changed_the_host = False

    def perform(self, function: Callable[[], T]) -> T:
        try:
            self.offstage = True
            return function()
        finally:
            self.offstage = False


class ThreadState:
    # The native recorder reads them by their offsets.
    __slots__ = (
        "__weakref__",
        "devices",
        "effect_count",
        "effects",
        "is_body",
        "optimizer",
        "origin",
        "pending",
        "scope",
        "transaction",
    )

    def __init__(self) -> None:
        self.pending = Pending([])
        self.transaction = Transaction()
        # The last one made. While it lives, a backward pass is taken for part of a training step.
        self.optimizer: Callable[[], Any] = lambda: None
        self.devices: list[str] = []
        self.scope = ""
        # Set while gradients are recorded, so that they point at the line of the forward op.
        self.origin: Origin | None = None
        # Set while a function is recorded for replay.
        self.effects: Effects | None = None
        # How often a call has done more than add nodes, whether or not a function was recorded.
        self.effect_count = 0
        # Set on the state in which the body of a loop is traced.
        self.is_body = False

    def current_origin(self) -> Origin:
        return self.origin or user_origin(self.scope)


class _Local(threading.local):
    def __init__(self) -> None:
        self.state = ThreadState()
        all_threads[id(self.state)] = self.state


# Each front end adds what says whether its autograd records.
grad_modes: list[Callable[[], bool]] = []
all_threads: weakref.WeakValueDictionary[int, ThreadState] = weakref.WeakValueDictionary()
local = _Local()

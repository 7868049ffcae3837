"""What our own code does on the host while `lt.compile` records: a replay repeats or checks it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from lazytensor.errors import Origin, Untraceable, user_origin
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.node import Node
from lazytensor.recorder.keys import live_number
from lazytensor.runtime.context import local

T = TypeVar("T")
# What keeps a function from being replayed, and the line that does it.
Obstacle = tuple[str, Origin | None]


class Effects:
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
        # Set during an action or a question: what those touch is no part of the recording.
        self.offstage = False
        self.has_changed_the_host = False

    def perform(self, function: Callable[[], T]) -> T:
        try:
            self.offstage = True
            return function()
        finally:
            self.offstage = False


def recording() -> Effects | None:
    """None also during an action or a question."""
    effects = local.state.effects
    return None if effects is None or effects.offstage else effects


def obstruct(reason: str) -> None:
    """The call that is being recorded, if there is one, goes on as an ordinary call."""
    if effects := local.state.effects:
        effects.obstacle, local.state.effects = (reason, user_origin()), None
        if effects.holds_checks:
            # It must not go on past a check that nobody has waited for.
            raise Untraceable(reason)


def live(action: Callable[[], Any]) -> Any:
    """Call `action` now, and again before each replay.

    It returns None, or a list of runtime numbers that must reach their op as they are.
    """
    effects = recording()
    if effects is None:
        return action()
    numbers, index = effects.perform(action), len(effects.actions)
    effects.actions.append(action)
    effects.has_changed_the_host |= numbers is None
    return numbers and [live_number(each, (index, i)) for i, each in enumerate(numbers)]


def assumed(question: Callable[[], T]) -> T:
    """The answer to `question`. A recording is replayed only while the answer stays equal."""
    effects = recording()
    if effects is None:
        return question()
    answer = effects.perform(question)
    effects.assumptions.append((question, answer))
    # Assumptions are checked before any action, so one about an action's effect cannot be.
    if type(answer) is not bool and effects.has_changed_the_host:
        obstruct("it reads a hyperparameter after changing one")
    return answer


class LiveDict(dict[str, Any]):
    """Its numbers may change between replays, since it tells when one is read or set."""

    def __getitem__(self, key: str) -> Any:
        value = dict.__getitem__(self, key)
        if local.state.effects is None or not is_live(value):
            return value
        return assumed(partial(dict.get, self, key))

    def __setitem__(self, key: str, value: Any) -> None:
        if is_live(value):
            live(partial(dict.__setitem__, self, key, value))
        else:
            dict.__setitem__(self, key, value)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401


def is_live(value: Any) -> bool:
    items = value if type(value) is tuple else (value,)
    return all(isinstance(item, int | float) for item in items)


def _unseen(name: str) -> Callable[..., Any]:
    def method(self: LiveDict, *arguments: Any, **keywords: Any) -> Any:
        if recording():
            obstruct("it uses a parameter group as a whole")
        return getattr(dict, name)(self, *arguments, **keywords)

    return method


# `dict(group)` and `**group` come through `keys`, once `__iter__` is overridden.
for _name in "__iter__ __or__ __ior__ copy items keys pop setdefault update values".split():  # noqa: SIM905
    setattr(LiveDict, _name, _unseen(_name))

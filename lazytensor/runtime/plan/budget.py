"""Which graph is compiled next, and from when its executable is used.

The job earns credit as it runs, and spends it on the graph that has cost most so far. Time here is
the sum of the estimates in `costs`, so every run of a job switches at the same graph.
"""

from __future__ import annotations

import enum
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass

from lazytensor.ir.program import Program
from lazytensor.lru import Lru
from lazytensor.runtime.plan import costs
from lazytensor.runtime.plan.plans import Plan
from lazytensor.runtime.shared import graph_cache

# Seconds of compiling: what a process starts with, and what it earns for each second of work.
# With few cores, the compiler takes them from the job.
_FIRST_CREDIT, _SHARE = 1.0, min(max(costs.CORES, 2) / 6, 1)
# A compile this short is not noticed, so the job waits for it.
_BRIEF = 0.25
# Before a graph is compiled it has come this often, and has cost this share of a longer compile.
_RECURS, _WORTH = 3, 0.25
# A graph that has not come for this many others no longer goes before them.
_RECENT = 256
_REMEMBERED = 1024


class When(enum.Enum):
    NOW = enum.auto()
    BEHIND = enum.auto()


@dataclass(slots=True)
class Account:
    """The graphs that one executable would serve."""

    price: float
    # The seconds that they have taken for want of it.
    cost: float = 0
    sightings: int = 0
    last_seen: int = 0

    @property
    def is_ripe(self) -> bool:
        is_worth = self.price <= _BRIEF or self.cost >= _WORTH * self.price
        return is_worth and self.sightings >= _RECURS


class _Ledger:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.now, self.credit, self.sightings = 0.0, _FIRST_CREDIT, 0
        # When the last compile that was ordered is due.
        self.busy_until = 0.0


ledger = graph_cache(_Ledger())
_accounts = graph_cache(Lru[Hashable, Account](_REMEMBERED))
# By the hashes of Programs: when each is due, and those that XLA has failed on.
_due = graph_cache(Lru[int, float](_REMEMBERED))
refused = graph_cache(deque[int](maxlen=_REMEMBERED))


def earn(seconds: float, is_lost: bool = False) -> None:
    """Time that a compile would have saved may all be spent on compiling."""
    ledger.now += seconds
    ledger.credit += seconds if is_lost else seconds * _SHARE


def charge(key: Hashable, program: Program, seconds: float) -> Account:
    account = _accounts.use(key) or _accounts.keep(key, Account(costs.to_compile_roughly(program)))
    ledger.sightings += 1
    account.cost += seconds
    account.sightings += 1
    account.last_seen = ledger.sightings
    return account


def decide(plan: Plan, account: Account, is_needed: bool) -> When | str:
    """When to compile for the account, or why not. `is_needed` if the job cannot do without."""
    if hash(plan.program) in refused:
        return "not compiled, since XLA has refused it"
    if is_needed:
        return When.NOW
    if not account.is_ripe:
        return "not compiled, since that would not pay yet"
    if account.price > ledger.credit or ledger.now < ledger.busy_until:
        return "not compiled yet, since compiling has had its share of the job's time"
    for other in reversed(_accounts.values()):
        if ledger.sightings - other.last_seen > _RECENT:
            break
        if other.cost > account.cost and other.is_ripe:
            return "not compiled yet, since a more costly graph goes first"
    return When.BEHIND


def close(key: Hashable) -> None:
    _accounts.pop(key, None)


def spend(program: Program, price: float, is_urgent: bool) -> None:
    """The job cannot do without an urgent compile. That leaves credit for a brief one."""
    left = ledger.credit - price
    ledger.credit = max(left, min(ledger.credit, _BRIEF)) if is_urgent else left
    if is_urgent or price <= _BRIEF:
        _due.pop(hash(program), None)
    else:
        ledger.busy_until = ledger.now + price
        _due.keep(hash(program), ledger.busy_until)


def is_due(fingerprint: int) -> bool:
    """Whether the job uses the Program of this hash from now on, if it has been ordered."""
    return _due.get(fingerprint, 0) <= ledger.now

"""Programs from one place that differ only in sizes: which of those vary, and their buckets.

Nothing here can make a result wrong. A bad guess costs a compile, or some padding.
"""

from __future__ import annotations

from bisect import bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import accumulate, chain, count
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from lazytensor.ir.program import Program
from lazytensor.ir.types import TensorType
from lazytensor.runtime.plan.bounded.values import Dim, Factor

# A new bucket is as large as this much more work allows, and one that is there serves up to this.
_NEW_WASTE, _MOST_WASTE = 1.25, 1.4
# For sizes that no bucket holds, each bound goes a little past the highest so far, within this.
_COVERING_WASTE, _HEADROOM = 2, 1.2
_SMALLEST, _COARSEST = 8, 256
# A prompt is a small part of the work of generating, and the next one will have another length.
_SMALLEST_PROMPT = 64
# Sizes this little below their variable's share its bound, so that a cache grows in its buffer.
_SLACK = 2
# What recording an op costs, in units of `Instruction.work`.
_COST_OF_AN_OP = 50_000
# Results of this many bytes take memory, so their padding counts for this share of the work.
_WORTH_SPARING, _SHARE_OF_RESULTS = 4096, 0.5

_sizes_of, _shape_of = attrgetter("sizes"), attrgetter("shape")


def _ladder(start: int) -> Any:
    """8, 12, 16, 24, 32, 48 and so on, from `start`."""
    rungs = (_SMALLEST * halves // 2 << power for power in count() for halves in (2, 3))
    return (rung for rung in rungs if rung >= start)


def beyond_the_bound(offset: int) -> int:
    """How much further than its variable an entry is padded, if its size is that much greater."""
    return 0 if -_SLACK <= offset <= 0 else offset


def sizes_in(program: Program, inputs: Sequence[TensorType]) -> np.ndarray:
    """Those of each value, end to end. A position in this is an *entry*."""
    shapes = chain(map(_sizes_of, program.instructions), map(_shape_of, inputs))
    return np.fromiter(chain.from_iterable(shapes), np.int64)


class Variables:
    """Entries that have always moved together are one *variable*. Variable 0 has never moved."""

    def __init__(self, program: Program, inputs: Sequence[TensorType]) -> None:
        self.first = sizes_in(program, inputs)
        ranks = [*map(len, map(_sizes_of, program.instructions)), *(x.ndim for x in inputs)]
        self.starts = list(accumulate(ranks, initial=0))
        self._first_input = self.starts[len(program.instructions)]
        self._variables = np.zeros(len(self.first), np.int64)
        self._is_guessed = False
        self._describe(program)

    def guess(self, program: Program, sizes: Collection[int], may_vary: Sequence[bool]) -> None:
        """Before any second sighting: the entries of these `sizes` are to be one variable.

        `may_vary` says which entries of the inputs can be among them.
        """
        self._variables[np.isin(self.first, list(sizes))] = 1
        self._variables[self._first_input :] *= may_vary
        self._is_guessed = True
        self._describe(program)

    def note(self, program: Program, sizes: np.ndarray) -> bool:
        """Returns whether entries that had moved together have parted."""
        moves = sizes - self.first
        if not moves.any():
            return False
        expected = np.where(self._variables > 0, moves[self._leaders[self._variables]], 0)
        old = 0 * self._variables if self._is_guessed else self._variables
        self._is_guessed = False
        if (moves == expected).all():
            return False
        pairs = np.stack([np.append(old, 0), np.abs(np.append(moves, 0)), np.append(moves < 0, 0)])
        self._variables = np.unique(pairs, axis=1, return_inverse=True)[1].reshape(-1)[:-1]
        self._describe(program)
        return True

    def _describe(self, program: Program) -> None:
        """A variable's leader is the first entry of the size that most of its bytes have."""
        weights = [getattr(each.type, "nbytes", 0) for each in program.instructions]
        weights += [0] * (len(self.starts) - 1 - len(weights))
        by_entry = np.repeat(weights, np.diff(self.starts))
        self._leaders = np.zeros(self._variables.max(initial=0) + 1, np.int64)
        for variable in range(1, len(self._leaders)):
            if len(entries := np.flatnonzero(self._variables == variable)):
                _, firsts, groups = np.unique(self.first[entries], True, True)
                heaviest = np.bincount(groups, by_entry[entries]).argmax()
                self._leaders[variable] = entries[firsts[heaviest]]
        self.by_entry: list[int] = self._variables.tolist()
        varying = np.append(0, np.cumsum(self._variables > 0))
        # For each value, whether any of its sizes varies.
        counts = np.diff(varying[self.starts])
        self.varies: list[bool] = (counts > 0).tolist()
        # The most dimensions of one tensor that are padded.
        is_tensor = [len(x.sizes) == getattr(x.type, "ndim", -1) for x in program.instructions]
        self.power = int(counts[: len(is_tensor)][is_tensor].max(initial=1))

    def small(self, sizes: np.ndarray) -> tuple[int, ...]:
        """The variables of size 0 or 1, which broadcast and so are not padded."""
        return tuple(np.flatnonzero(sizes[self._leaders[1:]] <= 1).tolist())

    def leader(self, entry: int) -> int:
        return int(self._leaders[self.by_entry[entry]])

    def named(self, leader: int) -> tuple[int, int]:
        """The value and the axis of an entry that equals `leader`: the first input's, if any."""
        same = (self._variables == self._variables[leader]) & (self.first == self.first[leader])
        entries = np.flatnonzero(same)
        entry = int(next(iter(entries[entries >= self._first_input]), leader))
        value = bisect_right(self.starts, entry) - 1
        return value, entry - self.starts[value]


class Bucket(NamedTuple):
    """A bound for each variable, by its leader. One that is left out has a size of 0 or 1."""

    bounds: tuple[tuple[int, int], ...]
    small: tuple[int, ...]
    # Those of the Program that was compiled for it.
    fingerprint: int
    seconds: float


class Family:
    """The sizes that its Programs have had, and the bounds that were chosen for them."""

    # Whether it appends a token to one of its inputs, and so is bounded from its first size on.
    grows = False

    def __init__(self, program: Program, inputs: Sequence[TensorType]) -> None:
        self.variables = Variables(program, inputs)
        self.lowest = self.highest = self.variables.first
        self.sightings: set[bytes] = set()
        # By the entry that stands for a variable.
        self.bounds: dict[int, set[int]] = defaultdict(set)
        # The cheapest first.
        self.buckets: list[Bucket] = []
        # Why some of its ranges of sizes cannot be bounded.
        self.refusals: dict[Any, str] = {}
        # The bounded Programs, and how many each choice of bounds has led to.
        self.programs: dict[Any, Any] = {}
        self.variants: Counter[Any] = Counter()

    def note(self, program: Program, sizes: np.ndarray) -> None:
        if len(self.sightings) < 8:
            self.sightings.add(sizes.tobytes())
        self.lowest, self.highest = np.minimum(self.lowest, sizes), np.maximum(self.highest, sizes)
        if self.variables.note(program, sizes):
            self.variants.clear()
            self.buckets.clear()

    def holding(self, sizes: np.ndarray) -> list[Bucket]:
        small = self.variables.small(sizes) if self.buckets else ()
        fitting = (x for x in self.buckets if all(sizes[i] <= bound for i, bound in x.bounds))
        return [each for each in fitting if each.small == small]

    def add(self, bucket: Bucket) -> None:
        if all(bucket[:2] != each[:2] for each in self.buckets):
            insort(self.buckets, bucket, key=attrgetter("seconds"))

    def bound_for(self, leader: int, size: int, share: float, covers: bool) -> int:
        """`share` is the part of the Program's work that grows with its sizes.

        With `covers` all bounds grow together, so that they do not each bring a compile.
        """
        least = max(size, _SMALLEST_PROMPT if self.grows else _SMALLEST)

        def is_within(bound: int, waste: float) -> bool:
            return 1 + share * ((bound / least) ** self.variables.power - 1) <= waste

        known, rungs = self.bounds[leader], _ladder(least)
        bound, highest = next(rungs), _HEADROOM * self.highest[leader]
        while covers and bound < highest and is_within(next(_ladder(bound + 1)), _COVERING_WASTE):
            bound = size = next(rungs)
        if fitting := [x for x in known if x >= size and is_within(x, _MOST_WASTE)]:
            return min(fitting)
        while is_within(rung := next(rungs), _NEW_WASTE) and rung <= max(_COARSEST, 4 * size):
            bound = rung
        return bound


class Bounds:
    """How the entries of one of a family's Programs are padded."""

    def __init__(
        self,
        family: Family,
        program: Program,
        sizes: np.ndarray,
        is_step: bool,
        bucket: Bucket | None,
        held: dict[int, int],
    ) -> None:
        """Without a `bucket`, they are chosen as the translation asks for them, and no
        lower than the inputs are `held`."""
        self._family, self.sizes, self._held = family, sizes.tolist(), held
        self._dims: dict[tuple[int, int], Dim] = {}
        self.chosen: dict[int, int] = dict(bucket.bounds if bucket else ())
        self._covers = not (program.placement or bucket or family.holding(sizes))
        counts = Counter(zip(program.instructions, family.variables.varies))
        costs = [(n * x.work, varies) for (x, varies), n in counts.items()]
        total = sum(cost for cost, _ in costs) + _COST_OF_AN_OP * len(program.instructions)
        self._share = sum(cost for cost, varies in costs if varies) / total
        results = (
            program.instructions[i].type for i in program.outputs if family.variables.varies[i]
        )
        # The results of a step or of a token are replaced by the next one's. Others may be kept.
        if not (is_step or family.grows) and sum(each.nbytes for each in results) >= _WORTH_SPARING:
            self._share = max(self._share, _SHARE_OF_RESULTS)

    def varies(self, entry: int) -> bool:
        return self._family.variables.by_entry[entry] > 0 and self.sizes[entry] > 1

    def dim(self, entry: int) -> Dim:
        variable, size = self._family.variables.by_entry[entry], self.sizes[entry]
        if not self.varies(entry):
            return None
        if (variable, size) not in self._dims:
            leader = self._family.variables.leader(entry)
            if leader not in self.chosen:
                own = self._family.bound_for(leader, self.sizes[leader], self._share, self._covers)
                self.chosen[leader] = max(own, self._held.get(leader, 0))
                self._family.bounds[leader].add(self.chosen[leader])
            bound = self.chosen[leader] + beyond_the_bound(size - self.sizes[leader])
            self._dims[variable, size] = (Factor(size, bound),)
        return self._dims[variable, size]

    def adopt(self, start: int, dims: Sequence[Dim]) -> None:
        """What an op has derived, such as a merged dimension, serves later entries of its size."""
        for entry, dim in enumerate(dims, start):
            if dim and (variable := self._family.variables.by_entry[entry]):
                self._dims.setdefault((variable, self.sizes[entry]), dim)

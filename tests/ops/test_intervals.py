"""The interval rules. One that is too narrow would remove a bounds check."""

import random

import pytest

import lazytensor as lt
from lazytensor.frontend import registry
from lazytensor.ir.intervals import range_of
from lazytensor.ir.program import pending_ancestry
from lazytensor.ops.definition import table
from lazytensor.runtime.record.bind import record
from lazytensor.runtime.record.known_nodes import fact_of

F = lt.nn.functional
ODD_FLOATS = 0.0, 1.0, -2.5, float("inf"), -float("inf"), float("nan")


class Draw:
    """Tensors of which the host knows only an interval, whose ends they often reach."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.dtype = rng.choice([lt.int64, lt.int64, lt.int32, lt.int16, lt.int8, lt.uint8])
        whole = range_of(self.dtype)
        # Near the ends of the dtype, results wrap around.
        self.ends = [x for x in range(-9, 10) if x >= whole.low]
        self.ends += [max(whole.low, -(2**62)), min(whole.high, 2**62)] * rng.choice([0, 0, 3])

    def number(self):
        return self.rng.choice(self.ends)

    def between(self, low, high, shape, dtype):
        size = lt.Size(shape).numel()
        data = [self.rng.choice([low, high, self.rng.randint(low, high)]) for _ in range(size)]
        hidden = lt.tensor(data, dtype=dtype) + lt.zeros(size).to(dtype)
        return hidden.clamp(low, high).view(shape)

    def x(self, *shape):
        return self.between(*sorted([self.number(), self.number()]), shape or (3, 4), self.dtype)

    def operand(self):
        return self.rng.choice([self.x, self.x, self.number])()

    def divisor(self):
        low, high = self.rng.choice([(1, 1), (1, 5), (3, 7), (4, 4), (-4, -2)])
        low, high = (low, high) if self.dtype.is_signed else sorted((abs(low), abs(high)))
        return self.rng.choice([low, self.between(low, high, (3, 4), self.dtype)])

    def index(self, size, *shape):
        return self.between(0, size - 1, shape, lt.int64)

    def floats(self, *shape):
        data = self.rng.choices(ODD_FLOATS[: self.rng.randint(1, 6)], k=lt.Size(shape).numel())
        return lt.tensor(data).view(shape)

    def ranked(self):
        return self.rng.choice([self.x(), self.floats(3, 4)])

    def mask(self):
        return self.floats(3, 4) > 0

    def dim(self):
        return self.rng.choice([0, 1, -1])

    def flag(self):
        return self.rng.random() < 0.5


def written(x, view, value):
    x = x.clone()
    view(x).copy_(value)
    return x


def masked_positions(d):
    nodes = record(table["mask_positions"], (registry.node_of(d.mask()), 7))
    return list(map(registry.find(lt.ones(())).wrap, nodes))


RULES = {
    "add": lambda d: lt.add(d.x(), d.operand(), alpha=d.rng.choice([1, 2, 0])),
    "sub": lambda d: lt.sub(d.x(), d.operand(), alpha=d.rng.choice([1, 3])),
    "rsub": lambda d: lt.rsub(d.x(), d.operand(), alpha=d.rng.choice([1, 3])),
    "neg": lambda d: -d.x(),
    "abs": lambda d: d.x().abs(),
    "mul": lambda d: (d.x() * d.operand(), d.x() * d.mask(), d.x() * 300),
    "floor_divide": lambda d: d.x() // d.divisor(),
    "div.floor": lambda d: d.x().div(d.divisor(), rounding_mode="floor"),
    "div.trunc": lambda d: d.x().div(d.divisor(), rounding_mode="trunc"),
    "remainder": lambda d: (d.x() % d.divisor(), d.x() % 259),
    "fmod": lambda d: d.x().fmod(d.divisor()),
    "bitwise_and": lambda d: (d.x() & d.operand(), d.x() & 300),
    "clamp": lambda d: (d.x().clamp(d.number(), d.number()), d.x().clamp(max=d.x())),
    "clamp_min": lambda d: (d.x().clamp_min(d.operand()), d.x().clamp_min(-3)),
    "clamp_max": lambda d: (d.x().clamp_max(d.operand()), d.x().clamp_max(-3)),
    "maximum": lambda d: lt.maximum(d.x(), d.x()),
    "minimum": lambda d: lt.minimum(d.x(), d.x().long()),
    "where": lambda d: (lt.where(d.mask(), d.x(), d.operand()), lt.where(d.mask(), d.x(), -1)),
    "masked_fill": lambda d: [d.x().masked_fill(d.mask(), x) for x in (d.number(), -1, 20.7)],
    "convert": lambda d: [d.x().to(x) for x in (lt.int64, lt.int32, lt.int8, lt.uint8, lt.bool)],
    "cumsum": lambda d: (d.x().cumsum(d.dim()), d.x().cumsum(0, dtype=lt.int8), d.mask().cumsum(1)),
    "sum": lambda d: (d.x().sum(d.dim()), d.x().sum(dtype=lt.int8), d.mask().sum(), d.x(0).sum()),
    "count_nonzero": lambda d: (d.ranked().count_nonzero(d.dim()), d.ranked().count_nonzero()),
    "reshape": lambda d: d.x().view(2, 6),
    "permute": lambda d: d.x().T,
    "expand": lambda d: d.x(1, 4).expand(3, 4),
    "slice": lambda d: d.x()[1:, ::2],
    "strided_gather": lambda d: d.x(12).as_strided((3, 3), (2, 1), 1),
    "slice_update": lambda d: written(d.x(), lambda x: x[1], d.x(4)),
    "strided_scatter": lambda d: written(
        d.x(12), lambda x: x.as_strided((2, 2), (3, 2), 1), d.x(2, 2)
    ),
    "slice_scatter": lambda d: d.x().slice_scatter(d.x(1, 4), 0, 1, 2),
    "select_scatter": lambda d: d.x().select_scatter(d.x(4).long() * 50, 0, 1),
    "cat": lambda d: lt.cat([d.x(), d.x(1, 4), d.x(0, 4), d.mask()]),
    "stack": lambda d: lt.stack([d.x(), d.x()]),
    "flip": lambda d: d.x().flip(0),
    "roll": lambda d: d.x().roll(1),
    "repeat": lambda d: d.x().repeat(2, 1),
    "constant_pad_nd": lambda d: (F.pad(d.x(), (1, 1), value=d.number()), F.pad(d.x(), (1, -1))),
    "gather": lambda d: d.x().gather(1, d.index(4, 3, 2)),
    "index": lambda d: d.x()[d.index(3, 5)],
    "index_select": lambda d: d.x().index_select(1, d.index(4, 5)),
    "take": lambda d: d.x().take(d.index(12, 5)),
    "embedding": lambda d: F.embedding(d.index(3, 5), d.x()),
    "one_hot": lambda d: F.one_hot(d.index(3, 5), 3),
    "index_put": lambda d: d.x().index_put((d.index(3, 5),), d.x(4), d.flag()),
    "index_copy": lambda d: d.x().index_copy(0, d.index(3, 1), d.x(1, 4)),
    "index_fill": lambda d: d.x().index_fill(0, d.index(3, 2), d.number()),
    "scatter": lambda d: (
        d.x().scatter(1, d.index(4, 3, 1), d.operand()),
        d.x().scatter(1, d.index(4, 3, 4), 9, reduce="add"),
    ),
    "max": lambda d: d.x().max(),
    "min": lambda d: d.x().min(),
    "amax": lambda d: d.x().amax(d.dim()),
    "amin": lambda d: d.x().amin(d.dim()),
    "argmax": lambda d: (d.ranked().argmax(d.dim()), d.ranked().argmax(), d.floats().argmax(0)),
    "argmin": lambda d: (d.ranked().argmin(d.dim()), d.ranked().argmin()),
    "max.dim": lambda d: d.ranked().max(d.dim()),
    "min.dim": lambda d: d.ranked().min(d.dim()),
    "cummax": lambda d: d.ranked().cummax(d.dim()),
    "cummin": lambda d: d.ranked().cummin(d.dim()),
    "sort": lambda d: d.ranked().sort(d.dim(), d.flag()),
    "topk": lambda d: d.ranked().topk(2, d.dim(), d.flag()),
    "kthvalue": lambda d: d.ranked().kthvalue(2, d.dim()),
    "mode": lambda d: d.ranked().mode(d.dim()),
    "median.dim": lambda d: d.ranked().median(d.dim()),
    "nanmedian.dim": lambda d: d.ranked().nanmedian(d.dim()),
    "searchsorted": lambda d: lt.searchsorted(d.floats(3, 4), d.floats(3, 6), right=d.flag()),
    "histc": lambda d: d.index(9, 3, 4).histc(d.rng.choice([1, 3])),
    "bins_needed": lambda d: table["bins_needed"](d.x(d.rng.choice([1, 6])), d.rng.choice([0, 7])),
    "counts_in_bins": lambda d: d.index(d.rng.choice([1, 3]), 6).bincount(minlength=3),
    "repeat_interleave.Tensor": lambda d: lt.repeat_interleave(
        d.between(2, 2, (3,), lt.int64), output_size=6
    ),
    "bucketize": lambda d: lt.bucketize(d.floats(6), d.floats(3).sort()[0], right=d.flag()),
    "max_pool2d_with_indices": lambda d: F.max_pool2d(
        d.floats(1, 5, 4), 3, 2, 1, d.rng.choice([1, 2]), d.flag(), return_indices=True
    ),
    "max_pool3d_with_indices": lambda d: F.max_pool3d(
        d.floats(1, 3, 2, 3), 2, 2, 1, ceil_mode=d.flag(), return_indices=True
    ),
    "nonzero_static": lambda d: d.mask().nonzero_static(size=9, fill_value=d.number()),
    "mask_positions": masked_positions,
    "full": lambda d: lt.full((2,), d.number(), dtype=d.dtype),
    "arange": lambda d: (lt.arange(2, 9, 3), lt.arange(5, -4, -2), lt.arange(200, dtype=lt.int8)),
    "randint": lambda d: lt.randint(3, 6, (40,), dtype=d.dtype),
    "random": lambda d: (d.x(40).random_(2, 4), d.x(40).random_(3), d.x(40).random_()),
    "randperm": lambda d: lt.randperm(5),
}


@pytest.fixture
def no_values(monkeypatch):
    monkeypatch.setattr("lazytensor.runtime.known.facts.is_cheap", lambda instruction: False)


def test_each_rule_has_a_case():
    assert {name for name, op in table.items() if op.interval_rule} == set(RULES)


@pytest.mark.usefixtures("no_values")
@pytest.mark.parametrize("name", RULES)
def test_results_lie_within_their_intervals(name):
    has_told = False
    for seed in range(16):
        results = RULES[name](Draw(seed))
        results = [results] if isinstance(results, lt.Tensor) else results
        nodes = {x: registry.node_of(x) for x in results if not x.dtype.is_floating_point}
        assert table[name] in [x.instruction.op for x in pending_ancestry(nodes.values())]
        claims = [(x, fact_of(node).interval(x.dtype)) for x, node in nodes.items()]
        with lt.configure(mode="eager"):
            lt.sync()
        for x, claim in claims:
            values = x.flatten().tolist()
            assert claim.low <= min(values) and max(values) <= claim.high, (seed, claim, values)
            has_told |= claim != range_of(x.dtype)
    assert has_told


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize(
    "name", [x for x in RULES if "max" in x or x in ("sort", "topk", "searchsorted")]
)
def test_xla_keeps_positions_in_range_among_nans_and_infinities(name):
    for seed in range(6):
        draw = Draw(seed)
        draw.dtype, draw.ends = lt.int64, [0, 3]
        results = RULES[name](draw)
        results = [results] if isinstance(results, lt.Tensor) else results
        integers = [x for x in results if not x.dtype.is_floating_point]
        claims = [fact_of(registry.node_of(x)).interval(x.dtype) for x in integers]
        for x, claim in zip(integers, claims):
            assert all(claim.low <= value <= claim.high for value in x.flatten().tolist())

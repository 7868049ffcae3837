"""Functions built from ordinary Python habits give the same with `lt.compile` as without."""

# ruff: noqa: E501 - each habit reads best on one line

import random
import textwrap
import warnings
from typing import NamedTuple

import numpy as np
import pytest

import lazytensor as lt


class Habit(NamedTuple):
    """Source for before the function, for inside it, and for the loop to run now and then."""

    setup: str
    body: str
    change: str = "pass"
    replays: bool = False


def pure(setup, body, change="pass"):
    return Habit(setup, body, change, replays=True)


HABITS = {
    "global float": pure("weight = 1.0", "x = x * weight", "weight = 1 / (i + 2)"),
    "signed zero": pure("zero = 0.0", "x = x.copysign(zero)", "zero = -zero"),
    "dict flag": pure("flags = {'on': False}", "x = x + 1 if flags['on'] else x - 1", "flags['on'] ^= True"),
    "namespace": pure("args = types.SimpleNamespace(by=2, step=0)", "x = x + args.by", "args.by += 1"),
    "dataclass": pure(
        "@dataclasses.dataclass(slots=True)\nclass Config:\n    by: float\nconfig = Config(2.0)",
        "x = x / config.by",
        "config.by += 1",
    ),
    "class attribute": pure("class Base:\n    gain = 1\nclass Leaf(Base): pass\nleaf = Leaf()", "x = x + leaf.gain", "Base.gain += 1"),
    "shadowed attribute": pure("class Knob:\n    at = 1\nknob = Knob()", "x = x + knob.at", "knob.at = i"),
    "property": pure(
        "class Dial:\n    raw = 1\n    @property\n    def level(self): return self.raw * 2\ndial = Dial()",
        "x = x + dial.level",
        "dial.raw = i",
    ),
    "closure": pure(
        "def make():\n    n = 1\n    def put(v):\n        nonlocal n\n        n = v\n    return (lambda: n), put\nget, put = make()",
        "x = x + get()",
        "put(i)",
    ),
    "default argument": pure("box = [1]\ndef boxed(b=box): return b[0]", "x = x + boxed()", "box[0] = i"),
    "redefined helper": pure("def helper(t): return t + 1", "x = helper(x)", "helper = lambda t: t - 1"),
    "partial": pure("terms = [1]\nshift = functools.partial(sum, terms)", "x = x + shift()", "terms.append(1)"),
    "computed name": pure("bag = types.SimpleNamespace(a0=1)", "x = x + getattr(bag, f'a{0}')", "bag.a0 = i"),
    "numpy array": pure("offsets = np.ones(3, 'f4')", "x = x + lt.tensor(offsets) * np.sqrt(4)", "offsets[1] = i"),
    "named tuple": pure("import collections\nPair = collections.namedtuple('Pair', 'a b')", "x = Pair(x, 1).a.max(0).values + x"),
    "math": pure("", "x = x / math.sqrt(x.shape[0])"),
    "tensor in a list": pure("pool = [lt.ones(3)]", "x = x + pool[0]", "pool[0] = lt.full((3,), 1.0 * i)"),
    "tensor changed in place": pure("bias = lt.ones(3)", "x = x + bias", "bias.add_(1)"),
    "clones": pure("one = lt.ones(3)\ntwo = one.clone()", "x = x + one - 2 * two", "two.add_(1)"),
    "running total": pure("total = lt.zeros(3)", "total.add_(x); x = x + total / 99", "total.zero_()"),
    "model behind a helper": pure(
        "models = {'m': nn.Linear(3, 3).requires_grad_(False)}\ndef model(): return models['m']",
        "x = model()(x)",
        "models['m'] = nn.Linear(3, 3).requires_grad_(False)",
    ),
    "module attribute": pure(
        "class Scale(nn.Module):\n    def forward(self, t): return t * self.by\nscale = Scale(); scale.by = 1",
        "x = scale(x)",
        "scale.by = -scale.by",
    ),
    "hook": pure(
        "extra = [1]\nsame = nn.Identity()\nsame.register_forward_hook(lambda m, a, y: y + extra[0])",
        "x = same(x)",
        "extra[0] = i",
    ),
    "decorated helper": pure("half = 0.5\n@lt.no_grad()\ndef halve(t): return t * half", "x = halve(x)", "half = -half"),
    "nested compile": pure("inner_by = 2\ninner = wrap(lambda t: t - inner_by)", "x = inner(x)", "inner_by = i"),
    "dropout": pure("drop = nn.Dropout(0.5)", "x = drop(x)", "drop.train(not drop.training)"),
    "own generator": pure("generator = lt.Generator()", "x = x + lt.rand(3, generator=generator)", "generator.manual_seed(i)"),
    "training": pure(
        "p = lt.ones(3, requires_grad=True)\nopt = lt.optim.Adam([p], 0.1)\nsched = lt.optim.lr_scheduler.StepLR(opt, 2, 0.9)",
        "opt.zero_grad(); (p * p * x).sum().backward(); opt.step(); sched.step(); x = x + p.detach()",
        "opt.param_groups[0]['lr'] = 0.3",
    ),
    "rare print": pure("verbose = False", "if verbose:\n    print('step', file=out)", "verbose = not verbose"),
    "write to the argument": pure("", "a.add_(1); x = x + b"),
    "option of a loss": pure("loss = nn.CrossEntropyLoss(label_smoothing=0.1)", "x = x + loss(x[None] * lt.arange(3), lt.tensor([1]))", "loss.label_smoothing = 1 / (i + 2)"),
    "option of an activation": pure("leaky = nn.LeakyReLU()", "x = leaky(x - 9)", "leaky.negative_slope = 1 / (i + 2)"),
    "list as an option": pure("padded = nn.Unflatten(0, [1, 3])", "x = x + padded(x).shape[0]", "padded.unflattened_size.reverse()"),
    "late attribute of a tensor": pure("marked = lt.ones(1)", "x = x + getattr(marked, '_by', 1)", "marked._by = i"),
    "late attribute of a module": pure("late = types.ModuleType('late')", "x = x + getattr(late, 'by', 1)", "late.by = i"),
    "attribute of our class": pure("unit = nn.Tanh(); nn.Tanh.habit = 1", "x = x + unit.habit", "nn.Tanh.habit = i"),
    "patched layer": pure("soft = nn.Softsign(); nn.Softsign.forward = nn.Identity.forward", "x = soft(x)", "nn.Softsign.forward = nn.Softsign.__base__.forward"),
    "attribute of an idle function": pure("def idle(): pass\nidle.by = 1", "x = x + idle.by", "idle.by = i"),
    "module of settings": pure("conf = types.ModuleType('conf'); conf.by = 1; conf.os = os", "x = x + conf.by", "conf.by = i"),
    "equal namespaces": pure("import argparse\nleft, right = argparse.Namespace(n=1), argparse.Namespace(n=1)", "x = x + (left == right)", "left.n = -left.n"),
    "equal records": pure("up, down = types.SimpleNamespace(m=1), types.SimpleNamespace(m=1)", "x = x + (up == down)", "up.m = -up.m"),
    "bound getattr": pure("held = types.SimpleNamespace(v=1)\nfetch = functools.partial(getattr, held, 'v')", "x = x + fetch()", "held.v = i"),
    "text of an object": pure("shown = types.SimpleNamespace(w='')", "x = x + len(repr(shown))", "shown.w += 'w'"),
    "private slot": pure("class Safe:\n    __slots__ = ('__v',)\n    def put(self, v): self.__v = v\n    def get(self): return self.__v\nsafe = Safe(); safe.put(1)", "x = x + safe.get()", "safe.put(i)"),
    "changed class": pure("class On: level = 1\nclass Off: level = 0\nswitch = On()", "x = x + switch.level", "switch.__class__ = Off"),
    "path among the options": pure("import pathlib\noptions = types.SimpleNamespace(to=pathlib.Path('.'), by=1)", "x = x + options.by", "options.by = i"),
    "count of a schedule": pure("epochs = lt.optim.lr_scheduler.StepLR(lt.optim.SGD([lt.ones(1)]), 9)", "x = x + epochs.last_epoch", "epochs.step()"),
    "counter on a tensor": Habit("counting = lt.ones(1); counting._n = 0", "counting._n += 1; x = x + counting._n // 7"),
    "counter on a schedule": Habit("ticks = lt.optim.lr_scheduler.StepLR(lt.optim.SGD([lt.ones(1)]), 9)", "ticks.last_epoch += 1; x = x + ticks.last_epoch // 7"),
    "look at a file": Habit("import pathlib\nhere = pathlib.Path('.')", "x = x + here.exists()"),
    "python random": Habit("random.seed(0)", "x = x * random.random()"),
    "random.uniform": Habit("from random import uniform\nrandom.seed(0)", "x = x * uniform(1, 2)"),
    "numpy random": Habit("np.random.seed(0)", "x = x + float(np.random.rand())"),
    "numpy generator": Habit("rng = np.random.default_rng(0)", "x = x + rng.random()"),
    "iterator": Habit("numbers = iter(range(999))", "x = x + next(numbers)"),
    "generator": Habit("def count():\n    yield from range(999)\ncounted = count()", "for n in counted:\n    x = x + n; break"),
    "counter": Habit("calls = 0", "global calls; calls += 1; x = x + calls // 7"),
    "function attribute": Habit("def tick(): tick.n += 1; return tick.n\ntick.n = 0", "x = x + tick() // 9"),
    "state in a dict": Habit("state = {'h': lt.zeros(3)}", "state['h'] = state['h'] / 2 + x; x = state['h']"),
    "history": Habit("", "seen.append(x * 2)"),
    "bound append": Habit("keep = seen.append", "keep(x + 1)"),
    "logging hook": Habit("watched = nn.ReLU()\nwatched.register_forward_hook(lambda m, a, y: seen.append(y))", "watched(x)"),
    "print": Habit("", "print('step', file=out)"),
    "numpy write": Habit("tally = np.zeros(1)", "tally[0] += 1; x = x + tally[0] // 8"),
    "cache": Habit("@functools.cache\ndef table(): return lt.ones(3)", "x = x + table()", "table().add_(1)"),
    "import inside": Habit("random.seed(0)", "import random as r; x = x + r.random()"),
    "environment": Habit("os.environ['HABIT'] = '1'", "x = x + int(os.getenv('HABIT'))", "os.environ['HABIT'] = str(i)"),
    "host read": Habit("", "x = x + (1 if x.sum() > 9 else 2)"),
    "last rate": Habit(
        "rated = lt.optim.SGD([lt.ones(1)], 1.0)\ndecay = lt.optim.lr_scheduler.StepLR(rated, 9)",
        "decay.step(); x = x + decay.get_last_lr()[0]",
    ),
    "group as a whole": Habit(
        "group = lt.optim.SGD([lt.ones(1)], 1.0).param_groups[0]", "x = x + dict(group)['lr']", "group['lr'] = 1.0 * i"
    ),
    "patched class": Habit(
        "def patch(by):\n    lt.Tensor.habit = lambda t: t + by\npatch(1)", "x = x.habit()", "patch(i)"
    ),
    "extension class": Habit("import _random\ndice = _random.Random(0)\nroll = type(dice).random", "x = x + roll(dice)"),
    "random state": Habit("", "lt.rand(1); x = x + lt.get_rng_state()[8]"),
}  # fmt: skip

PROGRAM = """
import dataclasses, functools, io, math, os, random, types
import numpy as np
import lazytensor as lt
from lazytensor import nn
lt.manual_seed(0)
seen, results, out = [], [], io.StringIO()
{setup}

@wrap
def step(a, b):
    x = a.erfc() + b
{body}
    return x

for i, (changing, twice) in enumerate(plan):
{changes}
    a = lt.full((3,), i % 3 / 2)
    results += step(a, a if twice else a + 1), a
"""


def run(wrap, names, plan):
    habits = [HABITS[name] for name in names]
    changes = [f"if {number} in changing: {x.change}" for number, x in enumerate(habits)]
    source = PROGRAM.format(
        setup="\n".join(habit.setup for habit in habits),
        body=textwrap.indent("\n".join(habit.body for habit in habits), "    "),
        changes=textwrap.indent("\n".join(changes), "    "),
    )
    scope = {"__name__": __name__, "wrap": wrap, "plan": plan}
    lt.metrics.reset()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        exec(compile(source, "habits.py", "exec"), scope)
    values = [each.tolist() for each in scope["results"] + scope["seen"]]
    return values, scope["out"].getvalue(), [x for x in caught if "lt.compile" in str(x.message)]


def assert_same_as_a_plain_call(names, plan):
    expected, printed, _ = run(lambda function: function, names, plan)
    found, our_printed, complaints = run(lt.compile, names, plan)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5, err_msg=str(names))
    assert our_printed == printed
    return complaints


@pytest.fixture(autouse=True)
def restored_environment(monkeypatch):
    monkeypatch.setenv("HABIT", "")
    monkeypatch.setattr(lt.Tensor, "habit", None, raising=False)
    monkeypatch.setattr(lt.nn.Softsign, "forward", lt.nn.Softsign.forward)
    monkeypatch.setattr(lt.nn.Tanh, "habit", 1, raising=False)


@pytest.mark.parametrize("name", HABITS)
def test_each_habit_with_a_late_change(name):
    plan = [((0,) if i in (12, 14) else (), True) for i in range(24)]
    complaints = assert_same_as_a_plain_call([name], plan)
    if HABITS[name].replays:
        assert lt.metrics.counters()["op.erfc"] <= 7 and not complaints
    else:
        (complaint,) = complaints
        assert "habits.py:" in str(complaint.message)


@pytest.mark.parametrize("seed", range(40))
def test_habits_together_with_changes_at_random(seed):
    rng = random.Random(seed)
    names = rng.sample([name for name in HABITS if HABITS[name].replays], 4)
    names += rng.sample(sorted(HABITS.keys() - set(names)), 1)
    plan = [([n for n in range(5) if rng.random() < 0.05], rng.random() < 0.2) for _ in range(30)]
    assert_same_as_a_plain_call(names, plan)


def test_the_warning_names_the_line_that_has_the_effect():
    log = []

    @lt.compile
    def step(x):
        x = x + 1
        log.append(x)
        return x

    line = step.__wrapped__.__code__.co_firstlineno + 3
    with pytest.warns(lt.PerformanceWarning, match=f"test_habits.py:{line}: it changes"):
        for _ in range(6):
            step(lt.ones(1))
    assert len(log) == 6

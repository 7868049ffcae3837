"""A pass is one function and one entry in `PASSES`, and composes with the others."""

from functools import cache

import pytest

import lazytensor as lt
from lazytensor.ir.node import Node
from lazytensor.ir.program import Recording
from lazytensor.ops.definition import table
from lazytensor.recorder import inference
from lazytensor.runtime.plan.passes import PASSES
from tests.front_ends import both, counts, lazy

pytestmark = pytest.mark.usefixtures("cold")


def sine_for_cosine(plan, sighting):
    """A rewrite that shows in the result."""
    if all(each.op is not table["cos"] for each in plan.program.instructions):
        return "not rewritten, since it has no cosine"
    return plan._replace(recording=Recording(rewritten(plan.program), *plan.recording[1:]))


@cache
def rewritten(program):
    def sine(like):
        operand = Node.holding(None, *like.operand_types)
        return inference.infer(table["sin"], [operand], None, lt.float32)

    instructions = (sine(x) if x.op is table["cos"] else x for x in program.instructions)
    return program._replace(instructions=tuple(instructions))


@pytest.fixture(params=["first", "after bounding"])
def added(request):
    PASSES.insert(["first", "after bounding"].index(request.param), sine_for_cosine)
    yield
    PASSES.remove(sine_for_cosine)


@both
@pytest.mark.usefixtures("at_once")
def test_a_new_pass_rewrites_graphs_and_their_sizes_are_still_bounded(T, added):
    for length in [3, 3, *range(9, 17)]:
        assert (lazy(T, [0.0] * length).cos() + 1).sum().item() == length
    assert counts("interpreted") == 0 and counts("bounded") == 7 and counts("compiles") == 3


def test_explain_prints_why_a_pass_declined(added):
    assert (lt.tensor([0.0]) + 1).item() == 1
    assert "\n    not rewritten, since it has no cosine\n" in lt.explain()


def test_explain_says_why_sizes_are_not_bounded_and_a_graph_is_not_compiled():
    with lt.configure(bound_sizes=False):
        x = lt.ones(2)
        for _ in range(200):
            x = x.sin()
        x.tolist()
    assert "not bounded, since bound_sizes is off" in lt.explain()
    assert "not compiled, since that would not pay yet" in lt.explain()

import random

import pytest

import lazytensor as lt
from lazytensor.debug.layout import Feed, Layout
from lazytensor.debug.outline import Group, outline, producer
from tests.debug.support import compiled_step
from tests.front_ends import both, lazy


def groups_in(group):
    yield group
    for child in group.children:
        if isinstance(child, Group):
            yield from groups_in(child)


def assert_sound(graph):
    """Each op shows once, each dependency is an edge, and no edge runs through a box."""
    root, layout = outline(graph._listing), Layout(graph._listing)
    assert [leaf.node for leaf in root.leaves] == graph.nodes
    for group in groups_in(root):
        assert len(group.children) <= 150
        cells, edges, _, _ = layout.grid(group)
        boxes = {(cell.row, cell.column) for cell in cells}
        assert len(boxes) == len(cells)
        passing = {}
        for source, target, via in edges:
            assert cells[source].row < cells[target].row
            for row in range(cells[source].row + 1, cells[target].row):
                assert (row, via) not in boxes
                assert passing.setdefault((row, via), source) == source
        feeds = {i: cell.item for i, cell in enumerate(cells) if isinstance(cell.item, Feed)}
        ops = [
            (i, x.node) for i, cell in enumerate(cells) if i not in feeds for x in cell.item.leaves
        ]
        home = {node.name: i for i, node in ops}
        home |= {value: i for i, feed in feeds.items() for value in feed.values}
        needed = {(home.get(v, home.get(producer(v))), i) for i, node in ops for v in node.operands}
        outside = {edge for edge in needed if edge[0] is None}
        assert not outside or group.kind == "repeat"
        assert {edge[:2] for edge in edges} == {(a, b) for a, b in needed - outside if a != b}


def test_a_training_step(gpt_step):
    assert_sound(gpt_step)


def test_a_compiled_step():
    assert_sound(compiled_step())


@pytest.mark.parametrize("seed", range(5))
def test_a_random_graph(seed):
    rng = random.Random(seed)
    values = [lt.tensor([float(number)]) for number in range(10)]
    for _ in range(200):
        values.append(rng.choice([lt.add, lt.mul, lt.sub])(*rng.sample(values[-40:], 2)))
    assert_sound(lt.graph(*values))


def test_a_long_chain():
    x = lt.tensor([1.0])
    for _ in range(4000):
        x = x * 0.5 + 1
    assert_sound(lt.graph(x))


@both
def test_each_call_of_a_module_is_a_group_of_its_own(T):
    nn = T.nn
    block = nn.Sequential(nn.Tanh(), nn.Sigmoid())
    x = lazy(T, [1.0])
    first, between, second = outline(lt.graph(block(block(x).exp()))._listing).children
    assert (first.title, between.node.op, second.title) == ("Sequential", "exp", "Sequential")
    assert [leaf.module for leaf in second.children] == ["Sequential.0", "Sequential.1"]

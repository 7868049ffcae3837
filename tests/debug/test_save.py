import re
from xml.etree import ElementTree

import pytest

import lazytensor as lt
from tests.debug.support import ODD_FILE_SHOWN, ODD_NAME, compiled_step, here, odd_graph
from tests.front_ends import both, lazy

SVG = "{http://www.w3.org/2000/svg}"
QUOTED = r'"((?:[^"\\]|\\.)*)"'


def saved(graph, path):
    graph.save(path)
    return path.read_text(encoding="utf-8")


def svg_texts(markup):
    return [text.text for text in ElementTree.fromstring(markup).iter(f"{SVG}text")]


@both
def test_every_format_shows_the_graph_and_none_runs_it(T, tmp_path):
    x = lazy(T, [[1.0, 2.0, 3.0]])
    y, place = (x.tanh() + x).sum(), here()
    graph, line = lt.graph(y), place.rpartition("/")[2]
    assert saved(graph, tmp_path / "g.txt") == f"{graph}\n"
    assert "stablehlo.tanh" in saved(graph, tmp_path / "g.mlir")
    assert {"tanh %0", "f32[1, 3]", line} <= set(svg_texts(saved(graph, tmp_path / "g.svg")))
    dot = saved(graph, tmp_path / "g.dot")
    assert f'v0 [label="tanh %0\\nf32[1, 3]\\n{line}"];' in dot
    edges = set(re.findall(r"(\w+) -> (\w+);", dot))
    assert edges == {("vin0", "v0"), ("v0", "v1"), ("vin0", "v1"), ("v1", "v2")}
    assert place in saved(graph, tmp_path / "G.HTML")
    counters = lt.metrics.counters()
    assert counters["compiles"] == counters["executions"] == counters["interpreted"] == 0


@pytest.mark.parametrize("name", ["graph.png", "graph", "graph.svg.bak"])
def test_an_unknown_suffix_lists_the_valid_ones(tmp_path, name):
    with pytest.raises(ValueError, match=r"\.txt, \.mlir, \.dot, \.svg, \.html"):
        lt.graph(lt.ones(2)).save(str(tmp_path / name))
    assert list(tmp_path.iterdir()) == []


def test_an_empty_graph_has_pictures_but_no_mlir(tmp_path):
    graph = lt.graph(lt.tensor([1.0]))
    assert svg_texts(saved(graph, tmp_path / "g.svg")) == []
    assert "->" not in saved(graph, tmp_path / "g.dot")
    (tmp_path / "g.mlir").write_text("kept")
    with pytest.raises(RuntimeError, match="empty"):
        graph.save(tmp_path / "g.mlir")
    assert (tmp_path / "g.mlir").read_text() == "kept"


def test_names_and_paths_stay_text_in_svg(tmp_path):
    texts = svg_texts(saved(odd_graph(), tmp_path / "g.svg"))
    assert ODD_NAME in texts
    assert f"{ODD_FILE_SHOWN.removeprefix('/models/')}:1" in texts


def test_names_and_paths_stay_text_in_dot(tmp_path):
    dot = saved(odd_graph(), tmp_path / "g.dot")
    escapes = {"\\n": "\n", "\\\\": "\\", '\\"': '"', "&amp;": "&"}
    lines = [
        line
        for label in re.findall(f"label={QUOTED}", dot)
        for line in re.sub(r"\\.|&\w*;?", lambda found: escapes[found[0]], label).split("\n")
    ]
    assert ODD_NAME in lines
    assert f"{ODD_FILE_SHOWN.removeprefix('/models/')}:1" in lines
    assert "odd" not in re.sub(QUOTED, "", dot)


def test_a_call_is_a_frame_around_its_ops(tmp_path):
    graph = compiled_step()
    (title,) = {node.call for node in graph.nodes} - {""}
    inside = [node.name for node in graph.nodes if node.call]
    assert len(inside) < len(graph.nodes)

    picture = ElementTree.fromstring(saved(graph, tmp_path / "g.svg"))
    frame = picture.find(f".//{SVG}g[@class='group call']/..")
    assert frame.findtext(f".//{SVG}text") == title
    ops = [each for each in frame.iter(f"{SVG}g") if "op" in each.get("class", "").split()]
    assert [op.findtext(f"{SVG}text").split()[1] for op in ops] == inside

    dot = saved(graph, tmp_path / "g.dot")
    (cluster,) = re.findall(r"(?ms)^  subgraph cluster_\d+ \{\n(.*?)^  \}", dot)
    assert cluster.split(";")[0].strip() == f'label="{title}"'
    assert re.findall(r'\[label="\S+ (%\d+)', cluster) == inside


def test_the_pictures_of_a_whole_step_have_every_op(gpt_step, tmp_path):
    titles = {f"{node.op} {node.name}" for node in gpt_step.nodes}
    assert titles <= set(svg_texts(saved(gpt_step, tmp_path / "g.svg")))
    assert titles <= set(re.findall(r'label="(\S+ %\d+)', saved(gpt_step, tmp_path / "g.dot")))

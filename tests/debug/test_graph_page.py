import pytest

import lazytensor as lt
from tests.debug.support import ODD_FILE_SHOWN, ODD_NAME, compiled_step, odd_graph

# Lists the labels that are cut short, the boxes that overlap, and the edges that cross a box or
# do not run from one box to another.
FLAWS = """() => {
  const flaws = [];
  for (const label of document.querySelectorAll(".card > *")) {
    if (label.scrollWidth > label.clientWidth) flaws.push(`clipped: ${label.textContent}`);
  }
  for (const grid of document.querySelectorAll(".grid")) {
    const boxes = [...grid.children].slice(1).map((box) => ({
      left: box.offsetLeft, right: box.offsetLeft + box.offsetWidth,
      top: box.offsetTop, bottom: box.offsetTop + box.offsetHeight,
    }));
    const hit = ({ x, y }, margin) => boxes.some((box) =>
      x > box.left - margin && x < box.right + margin &&
      y > box.top - margin && y < box.bottom + margin);
    boxes.forEach((a, i) => boxes.slice(i + 1).forEach((b) => {
      if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom) {
        flaws.push("overlap");
      }
    }));
    for (const path of grid.firstChild.children) {
      const at = (share) => path.getPointAtLength(share * path.getTotalLength());
      if (!hit(at(0), 2) || !hit(at(1), 2)) flaws.push("loose edge");
      for (let share = 0; share < 1; share += 0.05) if (hit(at(share), -2)) flaws.push("crossing");
    }
  }
  return flaws;
}"""


@pytest.fixture
def show(visit, tmp_path):
    def show(graph):
        graph.save(tmp_path / "graph.html")
        return visit(tmp_path / "graph.html")

    return show


@pytest.fixture
def page(show, gpt_step):
    return show(gpt_step)


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def is_in_view(page, locator):
    box, frame = locator.bounding_box(), page.locator("#viewport").bounding_box()
    return all(
        frame[start] - 1 <= box[start] and box[start] + box[size] <= frame[start] + frame[size] + 1
        for start, size in (("x", "width"), ("y", "height"))
    )


def first_module(page):
    return page.locator(".heading", has_text="GPT").first


def test_a_whole_step_opens_as_a_few_boxes_at_full_size(page, gpt_step):
    assert len(gpt_step.nodes) > 200
    assert page.locator(".card, .heading").count() < 20
    assert page.locator("[aria-expanded=true]").count() == 0
    assert {"GPT", "backward"} <= set(page.locator(".heading b").all_text_contents())
    canvas = page.locator("#canvas")
    assert is_in_view(page, canvas)
    assert canvas.bounding_box()["height"] == pytest.approx(
        canvas.evaluate("canvas => canvas.offsetHeight"), abs=1
    )


def test_a_module_opens_and_closes_under_the_pointer(page):
    heading, blocks = first_module(page), page.locator(".group .group:visible")
    before = centre(heading)
    heading.click()
    assert blocks.count() > 0
    assert centre(heading) == pytest.approx(before, abs=1)
    assert page.evaluate(FLAWS) == []
    heading.click()
    assert blocks.count() == 0


def test_with_all_open_each_op_shows_its_type_and_line(page, gpt_step):
    page.click("#expand")
    cards = page.locator(".op").evaluate_all("ops => ops.map((op) => op.innerText.split('\\n'))")
    assert len(cards) == len(gpt_step.nodes)
    for (title, result, place), node in zip(cards, gpt_step.nodes):
        assert title == f"{node.op} {node.name}"
        assert result.startswith(str(node.types[0]))
        assert place.endswith(node.source.rpartition("/")[2])
    assert page.evaluate(FLAWS) == []
    page.click("#collapse")
    assert page.locator(".op:visible").count() < 20


def test_search_marks_closed_groups_and_steps_through_the_matches(page, gpt_step):
    wanted = [node for node in gpt_step.nodes if node.op == "gelu_backward"]
    page.fill("#search", "GELU_back 1024")
    assert page.inner_text("#found").startswith("4 found")
    assert page.locator(".heading.match").count() == 1
    for key, position in [("Enter", 0), ("Enter", 1), ("Shift+Enter", 0), ("Shift+Enter", 3)]:
        page.press("#search", key)
        assert page.inner_text("#found") == f"{position + 1} of 4"
        assert page.inner_text(".selected b") == f"gelu_backward {wanted[position].name}"
        assert is_in_view(page, page.locator(".selected"))
    page.fill("#search", "no such op")
    page.press("#search", "Enter")
    assert page.inner_text("#found") == "0 found"
    assert page.locator(".match").count() == 0


def test_details_give_dtype_shape_and_source_and_lead_to_operands(page, gpt_step):
    node = next(node for node in gpt_step.nodes if node.op == "gelu")
    page.fill("#search", node.name)
    page.press("#search", "Enter")
    page.keyboard.press("Escape")
    assert page.is_hidden("#details")
    page.locator(".op", has_text=f"gelu {node.name}").click()
    details = page.inner_text("#details")
    for fact in ("float32 [8, 128, 1024]", node.source, "F.gelu(", "linear_backward"):
        assert fact in details
    page.locator("#details button").first.click()
    assert page.inner_text(".selected b") == f"linear {node.operands[0]}"


def test_pan_and_zoom(page):
    heading = first_module(page)
    (x, y), width = centre(heading), heading.bounding_box()["width"]
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 120, y + 60, steps=3)
    page.mouse.up()
    assert centre(heading) == pytest.approx((x + 120, y + 60), abs=1)
    assert heading.get_attribute("aria-expanded") == "false"

    def wheel(**fields):
        pointer = {"clientX": round(x + 120), "clientY": round(y + 60), "bubbles": True}
        page.evaluate(
            "(init) => document.getElementById('viewport')"
            ".dispatchEvent(new WheelEvent('wheel', init))",
            pointer | fields,
        )

    wheel(deltaY=-100, ctrlKey=True)
    assert heading.bounding_box()["width"] > 1.2 * width
    assert centre(heading) == pytest.approx((x + 120, y + 60), abs=1)
    wheel(deltaY=900)
    assert not is_in_view(page, heading)
    page.click("#fit")
    assert centre(heading) == pytest.approx((x, y), abs=1)
    page.click("#zoom-out")
    assert heading.bounding_box()["width"] == pytest.approx(0.8 * width, abs=1)


def test_a_call_that_is_most_of_the_graph_starts_open_and_folds(show):
    page = show(compiled_step())
    heading, module = page.locator(".call > .heading"), page.locator(".call .module").first
    assert heading.inner_text().startswith("call 0 at support.py:")
    assert page.locator("[aria-expanded=true]").count() == 1
    assert module.is_visible()
    assert page.evaluate(FLAWS) == []
    heading.click()
    assert module.is_hidden()
    page.click("#collapse")
    assert module.is_visible()


def test_a_call_that_is_a_small_part_of_the_graph_starts_folded(show):
    wave = lt.compile(lambda x: x.sin().cos())
    x = lt.tensor([1.0])
    wave(x).item()
    wave(x.exp().tanh().abs())
    page = show(lt.last_graph())
    assert page.locator(".call > [aria-expanded=false]").count() == 1


def test_names_and_paths_stay_text(show):
    page = show(odd_graph())
    assert page.text_content(".heading b") == ODD_NAME
    page.locator(".op").first.click()
    assert {ODD_NAME, f"{ODD_FILE_SHOWN}:1"} <= set(page.locator("code").all_text_contents())
    assert page.locator("#odd").count() == 0


def test_an_empty_graph(show):
    assert show(lt.graph(lt.tensor([1.0]))).inner_text("#totals") == "0 ops, 0 inputs, 0 outputs"


def test_two_graphs_in_one_notebook(visit, tmp_path):
    cells = odd_graph()._repr_html_() + lt.graph(lt.ones(3))._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{cells}", encoding="utf-8")
    page = visit(tmp_path / "notebook.html")
    first, second = (page.locator("iframe").nth(i).content_frame for i in range(2))
    assert first.locator(".heading b").text_content() == ODD_NAME
    assert second.locator(".op .type").text_content() == "f32[3]"

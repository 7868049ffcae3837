"""Each Python snippet of the docs runs, and prints the text block that follows it."""

import re

import pytest

from tests.debug.support import without_measures
from tests.front_ends import ROOT, python
from tests.targets.support import needs_compiler

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
SNIPPET = re.compile(r"```python\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)
MARKS = {"compile_for": needs_compiler, "from_pretrained": pytest.mark.slow}
SNIPPETS = [
    pytest.param(
        source,
        printed,
        id=f"{page.stem}-{number}",
        marks=[mark for word, mark in MARKS.items() if word in source],
    )
    for page in PAGES
    for number, (source, printed) in enumerate(SNIPPET.findall(page.read_text()))
]


@pytest.mark.parametrize(("source", "printed"), SNIPPETS)
def test_snippet(source, printed, tmp_path):
    (tmp_path / "example.py").write_text(source)
    output = python("example.py", cwd=tmp_path).stdout.replace(f"{tmp_path}/", "")
    assert not printed or without_measures(output) == without_measures(printed)


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"

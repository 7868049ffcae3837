"""The slow script of docs/debugging.md, and its remedy, get the reports that the page shows."""

import re

from tests.debug.support import blocks, without_measures
from tests.front_ends import python

SLOW = blocks("debugging.md", "python")[0]
WARNING, CAUSE, HEALTHY = blocks("debugging.md", "text")[:3]
(REMEDY,) = blocks("debugging.md", "diff")


def assert_excerpt(excerpt, output):
    lines = iter(without_measures(output).splitlines())
    for wanted in without_measures(excerpt).splitlines():
        start, elided, _ = wanted.partition("...")
        found = any(line.startswith(start) if elided else line == wanted for line in lines)
        assert found, f"{wanted!r} is missing from:\n{output}"


def report_of(source, folder):
    (folder / "train.py").write_text(source)
    result = python("-m", "lazytensor", "run", "--report", "report.html", "train.py", cwd=folder)
    return result.stderr.replace(f"{folder}/", "")


def test_the_slow_script(tmp_path):
    assert_excerpt(WARNING + CAUSE, report_of(SLOW, tmp_path))


def test_its_remedy(tmp_path):
    before, after = ("".join(re.findall(rf"(?m)^\{sign}(.*\n)", REMEDY)) for sign in "-+")
    report = report_of(SLOW.replace(before, after), tmp_path)
    assert_excerpt(HEALTHY, report)
    assert "Warning" not in report
    assert re.search(r"The loop at train.py:17 is bound by the (host|device)", report)
    assert '<p id="pace">The loop at' in (tmp_path / "report.html").read_text()

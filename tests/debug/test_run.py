import json
import re
import signal
import tomllib
from importlib.metadata import EntryPoint

import pytest

from lazytensor import cli
from tests.front_ends import ROOT, python

# Prints all that tells `python script.py` from other ways to run a file.
WITNESS = """\
import atexit, json, os, pickle, sys, threading, time
import neighbour

class Thing:
    pass

def tell():
    same = sys.modules["__main__"].__dict__ is globals()
    names = sorted(name for name in globals() if name != "__annotations__")
    facts = sys.argv, sys.path, __name__, __file__, __spec__, __package__, same, names
    print(json.dumps([*facts, type(pickle.loads(pickle.dumps(Thing()))).__module__]))

os.chdir("..")
atexit.register(tell)
threading.Thread(target=lambda: (time.sleep(0.1), print("thread"))).start()
sys.exit(3)
"""
FAILING = """\
import lazytensor as lt
x = lt.tensor([0.0, 1.0, 2.0])
for _ in range(3):
    total = (x * 2).sum().item()  # <b id=odd>
lt.nn.functional.one_hot(lt.tensor([1]))
raise ValueError("<b id=odd> went wrong")
"""


def run(folder, *arguments):
    return python("-m", "lazytensor", "run", *arguments, cwd=folder, check=False)


def test_the_script_cannot_tell_the_difference(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "script.py").write_text(WITNESS)
    (tmp_path / "code" / "neighbour.py").touch()
    command = "code/script.py", "--", "--report", "x", "-h", "", "two words"
    expected = python(*command, cwd=tmp_path, check=False)
    actual = run(tmp_path, "--report", "out.html", *command)
    assert (actual.returncode, actual.stdout) == (expected.returncode, expected.stdout)
    assert json.loads(actual.stdout.splitlines()[1])[0] == list(command)
    assert "exited with 3" in actual.stderr
    assert "No graph ran" in (tmp_path / "out.html").read_text()


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    script = folder / "<i id=odd>&amp;.py"
    script.write_text(FAILING)
    return script, run(folder, "--report", "out.html", script.name)


def test_a_script_that_raises_has_its_traceback_and_a_report(failed):
    script, result = failed
    assert (result.returncode, result.stdout) == (1, "")
    traceback, report = result.stderr.split("\nlazytensor: ")
    assert re.findall(r'File "(.*)", line (\d+)', traceback) == [(str(script), "6")]
    assert "raised ValueError: <b id=odd> went wrong" in report
    assert re.search(r"host_reads +3\n", report)
    assert re.search(r"Timeline .*\n  Compiles +\|.*[.:+#].*\|\n", report)
    for title, cost in [
        ("Compiles", f"1 time  {script}:4  .item()"),
        ("Fallbacks", f"1 time  {script}:5  one_hot"),
        ("Host reads", f"3 times  {script}:4  .item()"),
    ]:
        assert re.search(rf"\n{title}\n +[\d.]+ s +{re.escape(cost)}\n", report)


def test_the_page(failed, visit):
    script, _ = failed
    page = visit(script.parent / "out.html")
    assert script.name in page.inner_text("h1")
    assert "raised ValueError: <b id=odd> went wrong" in page.inner_text("#status")
    counters = [page.inner_text(f"#{name} dd") for name in ("compiles", "fallbacks", "host_reads")]
    assert counters == ["1", "1", "3"]
    for kind, line in [("compile", 4), ("fallback", 5), ("host_read", 4)]:
        text = page.inner_text(f"section.{kind}")
        assert f"{script}:{line}" in text
        assert FAILING.splitlines()[line - 1].strip() in text
        assert page.locator(f"svg.{kind} rect").first.bounding_box()["height"] >= 2
    assert "Remedy" in page.inner_text("section.fallback")
    assert page.locator("#odd").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(
    ("source", "status", "told"),
    [
        ("raise KeyboardInterrupt", -signal.SIGINT, "raised KeyboardInterrupt"),
        ("def", 1, "raised SyntaxError"),
        ("import os; os.rmdir('reports')", 0, "Cannot write the report"),
        ("import os; os.fork() and os.wait()", 0, "finished after"),
    ],
)
def test_other_endings_keep_their_status_and_get_one_report(tmp_path, source, status, told):
    (tmp_path / "script.py").write_text(source)
    (tmp_path / "reports").mkdir()
    result = run(tmp_path, "--report", "reports/out.html", "script.py")
    assert result.returncode == status
    assert told in result.stderr
    assert result.stderr.count("lazytensor: script.py") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "required: COMMAND"),
        (["walk"], "choose from"),
        (["run"], "name the script"),
        (["run", "missing.py"], "cannot open 'missing.py'"),
        (["run", "--report", "script.py", "script.py"], "the suffix is .html"),
        (["run", "--report", "missing/out.html", "script.py"], "cannot write to"),
    ],
)
def test_bad_usage_is_refused_before_the_script_runs(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "script.py").write_text("print('ran')")
    with pytest.raises(SystemExit, match="2"):
        cli.main(arguments)
    output = capsys.readouterr()
    assert message in output.err
    assert output.out == ""


def test_the_package_installs_the_command():
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    assert EntryPoint("lazytensor", scripts["lazytensor"], "console_scripts").load() is cli.main

import re
import sys

import lazytensor as lt
from tests.front_ends import ROOT

# Special in HTML, XML, JSON or DOT.
ODD_NAME = "</script><b id=odd>\"q\" &amp; 'é' \\N"
ODD_FILE = '/models/<i id=odd>a&b "c"\\\x01\udcff.py'
ODD_FILE_SHOWN = '/models/<i id=odd>a&b "c"\\\\x01\\udcff.py'


def here(offset=0):
    """The caller's `file:line`, `offset` lines on."""
    frame = sys._getframe(1)
    return f"{frame.f_code.co_filename}:{frame.f_lineno + offset}"


def blocks(page, language):
    """The code blocks of one language in a page of the docs."""
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / page).read_text())


def without_measures(text):
    """Times differ between runs, and sizes between versions of the compiler."""
    return re.sub(r" *\d+\.\d+(%| s\b| [KMG]iB)", " N", text)


def compiled_step():
    """The graph of two ops that make a batch, and of a training step that is one Call."""
    model = lt.nn.Sequential(lt.nn.Linear(4, 8), lt.nn.ReLU(), lt.nn.Linear(8, 2))
    optimizer = lt.optim.SGD(model.parameters(), lr=0.1)

    @lt.compile
    def step(x):
        optimizer.zero_grad()
        loss = model(x).square().mean()
        loss.backward()
        optimizer.step()
        return loss

    for _ in range(3):
        step(lt.ones(3, 4) * 2).item()
    return lt.last_graph()


def odd_graph():
    """Two ops of a module named ODD_NAME, recorded on line 1 of ODD_FILE."""
    forward = eval(compile("lambda self, x: x.exp().sin()", ODD_FILE, "eval"))
    module = type(ODD_NAME, (lt.nn.Module,), {"forward": forward})()
    return lt.graph(module(lt.tensor([1.0, 2.0])))

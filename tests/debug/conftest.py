import os
import shutil

import pytest

import lazytensor as lt
from benchmarks.workloads import build
from tools import tiers

CHROMIUM_NAMES = "chromium", "chromium-browser", "google-chrome"
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def unavailable(reason):
    if "CI" in os.environ:
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if executable is None:
        unavailable("the page tests need chromium on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        unavailable("the page tests need playwright, from the test extra")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page logs an error or loads anything else."""
    page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
    problems, opened = [], set()
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url in opened or problems.append(request.url))

    def visit(path):
        opened.add(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert problems == []


@pytest.fixture(autouse=True)
def no_earlier_graphs(cold):
    """What these tests show depends on the graphs that a line has run before."""


@pytest.fixture(scope="session")
def gpt_step():
    """The graph of one whole training step. It is interpreted, which spares a long compile."""
    with tiers.uncompiled():
        model, inputs, targets = build("gpt", lt)
        optimizer = lt.optim.AdamW(model.parameters())
        lt.sync()
        lt.nn.functional.cross_entropy(model(inputs), targets).backward()
        optimizer.step()
    return lt.last_graph()

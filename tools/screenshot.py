"""Take the README's picture of the graph viewer. It needs the test extra, and Chromium on PATH."""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import lazytensor as lt
from benchmarks import workloads
from tools.tiers import uncompiled

ROOT = Path(__file__).parents[1]
_BROWSERS = "chromium", "chromium-browser", "google-chrome"
# The details give a source's whole path, which is of no use on another machine.
_SHORTEN_PATHS = """(root) => {
  for (const code of document.querySelectorAll("#details code")) {
    code.textContent = code.textContent.replace(root, "").replace(/^[\\\\/]/, "");
  }
}"""


def _save_training_step(path: Path) -> None:
    with uncompiled():
        model, inputs, targets = workloads.build("gpt", lt)
        optimizer = lt.optim.AdamW(model.parameters())
        lt.sync()
        lt.nn.functional.cross_entropy(model(inputs), targets).backward()
        optimizer.step()
    lt.last_graph().save(path)


def _photograph(browser: str, html: Path, picture: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(
            viewport={"width": 1280, "height": 800}, offline=True
        )
        page.goto(html.as_uri())
        page.fill("#search", "attention")
        page.press("#search", "Enter")
        page.click("#zoom-out")
        page.evaluate(_SHORTEN_PATHS, str(ROOT))
        # Scroll up to the titles of the open groups.
        page.dispatch_event("#viewport", "wheel", {"deltaY": -215})
        page.mouse.move(0, 0)
        page.screenshot(path=picture)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.screenshot", description=__doc__)
    default = ROOT / "docs" / "images" / "graph-viewer.png"
    parser.add_argument("picture", nargs="?", type=Path, default=default, help="the PNG to write")
    picture = parser.parse_args().picture
    browser = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if browser is None:
        parser.error(f"none of {', '.join(_BROWSERS)} is on PATH")
    with tempfile.TemporaryDirectory() as folder:
        html = Path(folder) / "graph.html"
        _save_training_step(html)
        _photograph(browser, html, picture)


if __name__ == "__main__":
    main()

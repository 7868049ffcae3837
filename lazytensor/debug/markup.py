"""What the pictures and pages share: the files in `assets`, and the frame of an HTML file."""

from __future__ import annotations

from html import escape
from importlib import resources

# Whatever a page holds, it cannot load anything.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def asset(name: str) -> str:
    return (resources.files("lazytensor.debug") / "assets" / name).read_text(encoding="utf-8")


def page(title: str, stylesheet: str, body: str) -> str:
    """A whole HTML file. `body` is markup."""
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n"
        f"<style>\n{asset('base.css')}{asset(stylesheet)}</style></head>\n"
        f"<body>\n{body}\n</body></html>\n"
    )

"""The text that the examples train on."""

import sys
from pathlib import Path
from pydoc_data.topics import topics

TEXT_FILE_HELP = "a text file in UTF-8 (default: Python's own documentation)"


def read_text(path: Path | None, at_least: int = 1) -> str:
    """The file's text or, without one, Python's own help topics. Exits if it is of no use."""
    if path is None:
        return "\n".join(topics.values())
    not_utf8 = f"{path} is not UTF-8 text; save it as UTF-8 and run again"
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        sys.exit(f"cannot read {path}: {error.strerror}")
    except UnicodeDecodeError:
        sys.exit(not_utf8)
    # Zero bytes are valid UTF-8, but they mean a binary file or UTF-16.
    if "\0" in text:
        sys.exit(not_utf8)
    if not text.strip():
        sys.exit(f"{path} is empty")
    if len(text) < at_least:
        sys.exit(f"{path} is too short: it has {len(text)} characters, and {at_least} are needed")
    return text

"""Asking git which files it tracks and ignores. Without an answer, nothing may be copied."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path

_IGNORED = "--others", "--ignored", "--exclude-standard", "--directory"
# A hook of git is given these, and they would stand for every repository.
_PLACES = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"


def covers(folder: Path) -> bool:
    """Whether the folder is in a repository further up, which does not ignore all of it."""
    for count, parent in enumerate(folder.parents, 1):
        if os.path.lexists(parent / ".git"):
            for between in folder.parents[:count]:
                has_rules(between)
            return not _git(folder, "check-ignore", str(folder), also_fine=1)
    return False


def has_rules(folder: Path) -> bool:
    """Raises for rules in UTF-16, as PowerShell writes them: git would ignore nothing."""
    rules = folder / ".gitignore"
    if rules.is_file() and b"\0" in rules.read_bytes():
        raise ValueError(f"git cannot read {rules}; save it as UTF-8")
    return rules.is_file()


def tracked(folder: Path) -> list[Path]:
    return _paths(folder, _git(folder, "ls-files", "-z", "--cached"))


def ignored(folder: Path) -> list[Path]:
    return _paths(folder, _git(folder, "ls-files", "-z", *_IGNORED))


def ignored_without_repository(folder: Path) -> list[Path]:
    """A project that was unpacked or copied has its `.gitignore`, though no `.git`."""
    with tempfile.TemporaryDirectory() as empty:
        _git(folder, "init", "--quiet", "--bare", empty)
        place = f"--git-dir={empty}", "--work-tree=."
        return _paths(folder, _git(folder, *place, "ls-files", "-z", *_IGNORED))


def _paths(folder: Path, listing: str) -> list[Path]:
    return [folder / name for name in listing.split("\0") if name]


def _git(folder: Path, *arguments: str, also_fine: int = 0) -> str:
    variables = {name: value for name, value in os.environ.items() if name not in _PLACES}
    try:
        result = subprocess.run(
            ["git", *arguments], cwd=folder, env=variables | {"LC_ALL": "C"}, capture_output=True
        )
    except FileNotFoundError:
        reason = "git is not on PATH; install it"
    else:
        reason = os.fsdecode(result.stderr).strip() or f"git ended with status {result.returncode}"
        # Git only warns about a file of rules that it cannot read.
        if result.returncode in (0, also_fine) and "unable to access" not in reason:
            return os.fsdecode(result.stdout)
    raise ValueError(f"nothing is copied, as git cannot say what it ignores in {folder}: {reason}")

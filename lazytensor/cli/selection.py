"""Which files of a project `tpu-run` copies, and why it leaves out the others.

No scanner knows every secret, so a file also needs a reason to go: git tracks it, it is source,
or the user named it.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from lazytensor.cli import git
from lazytensor.cli.secret_files import has_secret_name, secret_in

RESULTS = "tpu-results"
_SOURCE = re.compile(r".*\.py|requirements.*\.txt|pyproject\.toml|setup\.cfg|(README|LICENSE).*")


class Selection:
    """`left_out` is keyed by reason, and `secrets` has their kinds. Paths start at `folder`."""

    def __init__(self, folder: Path, argv: Sequence[str], included: Sequence[Path]) -> None:
        self.folder = folder
        self.files: list[Path] = []
        self.left_out: dict[str, list[Path]] = defaultdict(list)
        self.secrets: dict[Path, str] = {}
        self._included = {folder / inside(folder, path) for path in included}
        for path in self._included:
            if not os.path.lexists(path):
                raise ValueError(f"there is no {str(path)!r} to include")
        # The script will read its arguments from the project's root.
        words = [*argv[1:], *(word.partition("=")[2] for word in argv[1:])]
        named = [Path(argv[0]), *(folder / word for word in words)]
        self._named = {Path(form(p)) for p in named for form in (os.path.abspath, os.path.realpath)}
        self._tracked: set[Path] = set()
        self._ignored: set[Path] = set()
        self._visit(folder, None, False)

    def _visit(self, folder: Path, inherited: str | None, listed: bool) -> None:
        """`listed` is whether git has given the files of a folder that holds this one."""
        if os.path.lexists(folder / ".git") or (folder == self.folder and git.covers(folder)):
            for path in git.tracked(folder):
                self._tracked.update([path, *path.parents])
            self._ignored.update(git.ignored(folder))
            listed = True
        if git.has_rules(folder) and not listed:
            self._ignored.update(git.ignored_without_repository(folder))
            listed = True
        for path in sorted(folder.iterdir()):
            if path.name in (".git", "__pycache__"):
                continue
            is_folder = path.is_dir() and not path.is_symlink()
            reason = None if path in self._included else inherited or self._objection(path)
            if is_folder and (not reason or any(path in each.parents for each in self._included)):
                self._visit(path, reason, listed)
            elif reason:
                self.left_out[reason].append(path.relative_to(self.folder))
            else:
                self.files.append(path.relative_to(self.folder))

    def _objection(self, path: Path) -> str | None:
        tracked = path in self._tracked
        wanted = self._included.intersection(path.parents)
        if path.is_symlink():
            if not Path(os.path.realpath(path)).is_relative_to(self.folder):
                return "links out of the project"
        elif not ((path.is_file() or path.is_dir()) and os.access(path, os.R_OK)):
            return "cannot be read"
        if has_secret_name(path, tracked):
            return "may hold a secret"
        if not tracked:
            if path == self.folder / RESULTS:
                return "fetched results"
            if any(os.path.exists(path / mark) for mark in ("pyvenv.cfg", "conda-meta")):
                return "virtual environment"
            if path in self._ignored and not wanted - {self.folder}:
                return "ignored by git"
            if path.name.startswith("."):
                return "hidden"
            if not (wanted or path.is_dir() or path in self._named or _SOURCE.fullmatch(path.name)):
                return "not in git"
        if path.is_file() and (kind := secret_in(path)):
            self.secrets[path.relative_to(self.folder)] = kind
            return "may hold a secret"
        return None


def inside(folder: Path, path: Path) -> Path:
    """`path`, which is given from the project's root, without `..` and without leaving it."""
    whole = Path(os.path.normpath(folder / path))
    if not whole.is_relative_to(folder):
        raise ValueError(f"{str(path)!r} is outside {folder}; --folder names the project")
    return whole.relative_to(folder)

"""Which files of a project `tpu-run` copies, and why it leaves out the others.

No pattern knows every secret, so a file also needs a reason to go: git tracks it, it is source,
or the user named it.
"""

from __future__ import annotations

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

RESULTS = "tpu-results"
_SOURCE = re.compile(r".*\.py|requirements.*\.txt|pyproject\.toml|setup\.cfg|(README|LICENSE).*")
_SECRET_FOLDERS = {".ssh", ".aws", ".azure", ".gnupg", ".kube", ".secrets", "secrets"}
_SECRET_NAME = re.compile(
    r"""\.env([._-].*|rc)? | .*\.(env|pem|key|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)
    | [._]netrc | \.(pypirc|npmrc|pgpass|boto|s3cfg) | id_(rsa|dsa|ecdsa|ed25519) | kaggle\.json
    | (.*[._-])?(secrets?|credentials?|passwords?|token|api[_-]?keys?)
      (\.(txt|json|ya?ml|toml|ini|cfg|py))?""",
    re.VERBOSE | re.IGNORECASE,
)
# A private key, or a token of AWS, Google, GitHub, Hugging Face, Slack, OpenAI or Anthropic.
_SECRET_TEXT = re.compile(
    rb"""PRIVATE\ KEY(\ BLOCK)?-----(\s|\\[rn])+[\w+/:-]{8}
    | \b(AKIA[A-Z0-9]{16}\b | AIza[\w-]{35} | GOCSPX-[\w-]{28} | gh[pousr]_[A-Za-z0-9]{36}
      | github_pat_\w{40} | hf_[A-Za-z0-9]{34}\b | xox[abp]-\d[\w-]{20}
      | sk-((proj|ant)-[\w-]{40}|[A-Za-z0-9]{40}))""",
    re.VERBOSE,
)
_SEARCHED_BYTES = 2**20


class Selection:
    """`files` and the lists in `left_out`, which is keyed by reason, are relative to `folder`."""

    def __init__(self, folder: Path, argv: Sequence[str], included: Sequence[Path]) -> None:
        self.folder = folder
        self.files: list[Path] = []
        self.left_out: dict[str, list[Path]] = defaultdict(list)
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
        self._visit(folder, None)

    def _visit(self, folder: Path, inherited: str | None) -> None:
        if folder == self.folder or (folder / ".git").exists():
            for path in _git_files(folder, "--cached"):
                self._tracked.update([path, *path.parents])
            flags = "--others", "--ignored", "--exclude-standard", "--directory"
            self._ignored.update(_git_files(folder, *flags))
        for path in sorted(folder.iterdir()):
            if path.name in (".git", "__pycache__"):
                continue
            is_folder = path.is_dir() and not path.is_symlink()
            reason = None if path in self._included else inherited or self._objection(path)
            if is_folder and (not reason or any(path in each.parents for each in self._included)):
                self._visit(path, reason)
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
        if _has_secret_name(path, tracked):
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
        if path.is_file():
            with path.open("rb") as file:
                if _SECRET_TEXT.search(file.read(_SEARCHED_BYTES)):
                    return "may hold a secret"
        return None


def inside(folder: Path, path: Path) -> Path:
    """`path`, which is given from the project's root, without `..` and without leaving it."""
    whole = Path(os.path.normpath(folder / path))
    if not whole.is_relative_to(folder):
        raise ValueError(f"{str(path)!r} is outside {folder}; --folder names the project")
    return whole.relative_to(folder)


def _has_secret_name(path: Path, tracked: bool) -> bool:
    if path.is_dir():
        return path.name in _SECRET_FOLDERS and not (path / "__init__.py").exists()
    # A committed `token.py` or `credentials.py` is code, so only its text is judged.
    return bool(_SECRET_NAME.fullmatch(path.name)) and not (tracked and path.suffix == ".py")


def _git_files(folder: Path, *flags: str) -> list[Path]:
    command = ["git", "ls-files", "-z", *flags]
    try:
        listed = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []
    return [folder / name for name in os.fsdecode(listed).split("\0") if name]

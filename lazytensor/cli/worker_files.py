"""Runs on a worker: update its copy of the project, and spare what jobs wrote there.

Usage: worker_files.py INCOMING HOME [PATH to overwrite ...]. It has only the worker's own Python,
which may be 3.8. Clocks differ and a checkout renews a file's time, so contents decide: a file
is ours to replace or remove only while it holds what we last wrote to it.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import signal
import sys
import tarfile
from pathlib import Path
from typing import IO


def update(incoming: Path, home: Path, overwrite: list[Path]) -> None:
    project, record = home / "project", home / "copied.json"
    copied = json.loads(record.read_text()) if record.exists() else _from_old_archive(home)
    paths = [path for path in incoming.rglob("*") if path.is_symlink() or path.is_file()]
    new = {str(path.relative_to(incoming)): _digest(path) for path in paths}
    try:
        # Removals come first, as a file may have become a folder.
        for name in [*sorted(copied.keys() - new.keys()), *sorted(new)]:
            path = project / name
            found = _digest(path)
            if found == new.get(name):
                # A result stays the worker's, even once the project holds a copy of it.
                if found and (path.suffix == ".py" or found == copied.get(name)):
                    copied[name] = found
                else:
                    copied.pop(name, None)
                continue
            # A job may have put a file where the project has a folder.
            above = [project / each for each in Path(name).parents]
            files_above = [each for each in above if os.path.lexists(each) and not each.is_dir()]
            obstacle = files_above[0] if files_above and name in new else path
            if obstacle != path or (found and found != copied.get(name)):
                shown = obstacle.relative_to(project)
                forced = name in new and any(project / x in (path, *above) for x in overwrite)
                if not forced and path.suffix != ".py":
                    advice = "; --overwrite replaces it" * (name in new)
                    print(f"kept {shown}, which was written here{advice}")
                    copied.pop(name, None)
                    continue
                # Only a file replaces a file. A link or a folder does not stand for what it held.
                if not (forced and _is_plain_file(path) and _is_plain_file(incoming / name)):
                    spare = _spare_name(shown, project, incoming)
                    obstacle.rename(project / spare)
                    print(f"moved {shown}, which was written here, to {spare}")
            if found:
                _remove(path, project)
            copied.pop(name, None)
            if name in new:
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(str(incoming / name), path)
                copied[name] = new[name]
            else:
                print(f"removed {name}")
    finally:
        record.with_suffix(".new").write_text(json.dumps(copied))
        record.with_suffix(".new").replace(record)


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _spare_name(name: Path, project: Path, incoming: Path) -> str:
    spare, number = f"{name}.orig", 1
    while os.path.lexists(project / spare) or os.path.lexists(incoming / spare):
        number += 1
        spare = f"{name}.orig.{number}"
    return spare


def _remove(path: Path, project: Path) -> None:
    """Bytecode can outlive its source, and even an empty folder can be imported."""
    path.unlink(missing_ok=True)
    for folder in path.parents:
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        if folder == project or folder.is_symlink() or any(folder.iterdir()):
            break
        folder.rmdir()


def _digest(path: Path) -> str | None:
    if path.is_symlink():
        return f"link to {os.readlink(path)}"
    if not path.is_file():
        return "other" if path.exists() else None
    with path.open("rb") as file:
        return _hash(file)


def _hash(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := file.read(2**20):
        digest.update(chunk)
    return digest.hexdigest()


def _from_old_archive(home: Path) -> dict[str, str | None]:
    """Release 0.1 kept no record of what it copied, but left its archive."""
    path = home.with_suffix(".tar.gz")
    copied: dict[str, str | None] = {}
    if path.exists():
        with tarfile.open(path) as archive:
            for entry in archive:
                top, _, name = entry.name.partition("/")
                if top == "project" and entry.issym():
                    copied[name] = f"link to {entry.linkname}"
                elif top == "project" and (file := archive.extractfile(entry)):
                    copied[name] = _hash(file)
    return copied


if __name__ == "__main__":
    # A lost connection must not part the files from their record.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    source, destination, *rest = map(Path, sys.argv[1:])
    update(source, destination, rest)

"""Runs on a worker: write a file or folder to standard output, as a `.tar.gz`.

It has only the worker's own Python, which may be 3.8. The worker's disk will be deleted, so a link
stays a link only if its target is in the archive too. Otherwise the target takes its place.
"""

from __future__ import annotations

import gzip
import os
import sys
import tarfile
from pathlib import Path

# The archive is whole, but some link led nowhere.
DANGLING = 66


class _Packer:
    def __init__(self, archive: tarfile.TarFile) -> None:
        self.archive = archive
        self.dangling = False
        # The name in the archive of the first path, and of each target that took a link's place.
        self.names: dict[Path, Path] = {}

    def add(self, path: Path, name: Path) -> None:
        if not os.path.exists(path):
            print(f"{name} links to {os.readlink(path)}, which is not there", file=sys.stderr)
            self.dangling = True
            return
        real = path.resolve()
        root = next((each for each in (real, *real.parents) if each in self.names), real)
        place = self.names.setdefault(root, name) / real.relative_to(root)
        if place != name:
            entry = tarfile.TarInfo(str(name))
            entry.type, entry.linkname = tarfile.SYMTYPE, os.path.relpath(place, name.parent)
            entry.mtime = int(path.lstat().st_mtime)
            self.archive.addfile(entry)
        elif real.is_dir():
            self.archive.add(real, str(name), recursive=False)
            for child in sorted(real.iterdir()):
                self.add(child, name / child.name)
        elif real.is_file():
            before = _version(real)
            self.archive.add(real, str(name))
            if _version(real) != before:
                sys.exit(f"{name} changed while it was read")


def _version(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def main(project: str, name: str) -> int:
    """Often only one worker has the path, so the others send an empty archive."""
    path = Path(project, name)
    # If gcloud starts again in mid-stream, gzip's checksum fails.
    stream = gzip.GzipFile(fileobj=sys.stdout.buffer, mode="wb", compresslevel=1)
    with stream, tarfile.open(fileobj=stream, mode="w|", format=tarfile.GNU_FORMAT) as archive:
        packer = _Packer(archive)
        try:
            if os.path.lexists(path):
                packer.add(path, Path(name))
        except OSError as error:
            sys.exit(f"cannot read all of {name}: {error}")
    return DANGLING if packer.dangling else 0

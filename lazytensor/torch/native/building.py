"""Compiling the native recorder into a folder that several processes share.

It runs as a script, in a process that may outlive the one that wanted it, so it imports only the
standard library. Its arguments are the folder, the key of the build, and the compiler's command.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

# Each environment needs a build of its own, of under a megabyte.
_KEPT = 16


def _name(key: str, content: bytes) -> str:
    """It holds a checksum, so a damaged file, or one built for another key, has a wrong name."""
    return f"{key}-{hashlib.sha256(key.encode() + content).hexdigest()[:32]}.so"


def find(folder: Path, key: str) -> Path | None:
    for path in folder.glob(f"{key}-*.so"):
        with suppress(OSError):
            if path.is_file() and path.name == _name(key, path.read_bytes()):
                return path
    return None


def log_of(folder: Path, key: str) -> Path:
    """It exists if the last build failed."""
    return folder / f"{key}.log"


def build(folder: Path, key: str, command: list[str]) -> None:
    import fcntl

    os.umask(0o077)
    os.nice(10)
    log, partial = log_of(folder, key), folder / f"{key}.partial"
    with open(folder / f"{key}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if find(folder, key) or log.exists():
            return
        compiler = subprocess.run([*command, "-o", partial], capture_output=True)
        if compiler.returncode:
            partial.unlink(missing_ok=True)
            log.write_bytes(compiler.stderr)
            return
        for damaged in folder.glob(f"{key}-*.so"):
            damaged.unlink()
        partial.replace(folder / _name(key, partial.read_bytes()))
    for old in sorted(folder.glob(f"{'[0-9a-f]' * 32}-*.so"), key=os.path.getmtime)[:-_KEPT]:
        old.unlink()
        (folder / f"{old.name[:32]}.lock").unlink(missing_ok=True)


if __name__ == "__main__":
    build(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])

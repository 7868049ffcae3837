"""Bringing results back. Each fetch and each worker has a new folder, so nothing is overwritten."""

from __future__ import annotations

import shlex
import shutil
import subprocess
from pathlib import Path

from lazytensor.cli.gcloud import Tpu

# If gcloud starts again in mid-stream, gzip's checksum fails. Often only one worker has the path.
_PACK = (
    "cd {home}/project && if [ -d {path} ]; then set -- {path}/.; "
    "elif [ -e {path} ]; then set -- -h {path}; else set -- -T /dev/null; fi "
    "&& tar -I 'gzip -1' -cf - \"$@\""
)


def pack_command(home: str, path: Path) -> str:
    return _PACK.format(home=home, path=shlex.quote(f"./{path}"))


def new_folder(results: Path) -> Path:
    results.mkdir(exist_ok=True)
    if not (results / ".gitignore").exists():
        (results / ".gitignore").write_text("*\n")
    numbers = [int(path.name) for path in results.iterdir() if path.name.isdecimal()]
    folder = results / str(max(numbers, default=0) + 1)
    folder.mkdir()
    return folder


def from_worker(tpu: Tpu, command: str, folder: Path, worker: int) -> int:
    """The worker's folder appears only if it is whole and not empty."""
    partial = folder / f"worker-{worker}.partial"
    partial.mkdir()
    with subprocess.Popen(
        tpu.ssh(command, worker), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as sender:
        unpacked = subprocess.run(["tar", "-xzf", "-"], cwd=partial, stdin=sender.stdout)
    status = sender.returncode or unpacked.returncode
    if status or not any(partial.iterdir()):
        shutil.rmtree(partial)
    else:
        partial.rename(partial.with_suffix(""))
    return status

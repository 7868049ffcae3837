"""Bringing results back. Each fetch and each worker has a new folder, so nothing is overwritten."""

from __future__ import annotations

import shlex
import shutil
import subprocess
from pathlib import Path

from lazytensor.cli import worker_pack
from lazytensor.cli.gcloud import Tpu

# The program comes on standard input. If a repeated command finds that empty, it has no `main`.
_PACK = "python3 -I -X utf8 -c 'import sys; exec(sys.stdin.read()); sys.exit(main(*sys.argv[1:]))'"


def pack_command(choose_home: str, path: Path) -> str:
    return f"{choose_home}; {_PACK} ~/$home/project {shlex.quote(f'./{path}')}"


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
    with (
        open(worker_pack.__file__, "rb") as program,
        subprocess.Popen(tpu.ssh(command, worker), stdin=program, stdout=subprocess.PIPE) as sender,
    ):
        unpacked = subprocess.run(["tar", "-xzf", "-"], cwd=partial, stdin=sender.stdout)
    whole = sender.returncode in (0, worker_pack.DANGLING) and not unpacked.returncode
    if not whole or not any(partial.iterdir()):
        shutil.rmtree(partial)
    else:
        partial.rename(partial.with_suffix(""))
    return sender.returncode or unpacked.returncode

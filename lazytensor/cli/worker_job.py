"""Runs on a worker: install, start, follow and stop a job.

It has only the worker's own Python, which may be 3.8. Each job has a folder beside this file, and
runs for as long as its log is locked, which holds true after a kill or a reboot. gcloud sends a
command again after a lost connection, so each must be safe to repeat.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

JOBS = Path(__file__).resolve().parent
INSTALLED = JOBS / "installed"
# The pipe makes the job last until the script's children have ended too.
_SUPERVISOR = """\
trap : TERM
"$@" 2>&1 | (trap '' TERM; command -p cat)
echo "${PIPESTATUS[0]}" > "$0"
"""


def install(job: Path) -> int:
    incoming = JOBS / "incoming"
    with _alone():
        try:
            if _read(INSTALLED) == job.name:
                return 0
            _refuse_if_busy()
            INSTALLED.unlink(missing_ok=True)
            shutil.rmtree(incoming, ignore_errors=True)
            incoming.mkdir()
            command = ["bash", "-c", 'exec 2>&1; tar -xzf "$0" && . ./install.sh', f"{job}.tar.gz"]
            with subprocess.Popen(
                command, cwd=incoming, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
            ) as process:
                for line in process.stdout or ():
                    _show(line)
            if not process.returncode:
                INSTALLED.write_text(job.name)
            return process.returncode
        finally:
            shutil.rmtree(incoming, ignore_errors=True)
            for archive in JOBS.glob("*.tar.gz"):
                archive.unlink()


def start(job: Path) -> int:
    """The arguments and variables come on standard input, and reach no file.

    The install script has written the name of the project's folder to `home`.
    """
    with _alone():
        if (job / "pid").exists():
            return 0
        _refuse_if_busy()
        if _read(INSTALLED) != job.name:
            sys.exit("another tpu-run has installed its project in the meantime")
        request = json.load(sys.stdin)
        home = Path.home() / _read(JOBS / "home")
        path = f"{home}/venv/bin:{os.environ['PATH']}"
        ours = {"VIRTUAL_ENV": f"{home}/venv", "PATH": path, "PYTHONUNBUFFERED": "1"}
        job.mkdir(exist_ok=True)
        with (job / "log").open("wb") as log:
            fcntl.flock(log, fcntl.LOCK_EX)
            (JOBS / "latest").unlink(missing_ok=True)
            (JOBS / "latest").symlink_to(job.name)
            script = [home / "venv/bin/python", *request["argv"]]
            process = subprocess.Popen(
                ["/bin/bash", "--norc", "-c", _SUPERVISOR, job / "status", *script],
                cwd=home / "project",
                env={**os.environ, **ours, **request["variables"]},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        (job / "pid").write_text(str(process.pid))
    return 0


def follow(job: Path) -> int:
    if not (job / "log").exists():
        _show(b"no job has been started")
        return 1
    with (job / "log").open("rb") as log:
        line, running = b"", True
        while running:
            running = _is_running(job)
            for part in log:
                line += part
                if line.endswith(b"\n"):
                    _show(line)
                    line = b""
            time.sleep(0.2 * running)
    if line:
        _show(line)
    status = _read(job / "status")
    if status != "0":
        _show(f"ended with status {status}".encode() if status else b"the job was killed")
    return int(status or 128 + signal.SIGKILL)


def stop(job: Path, grace: str) -> int:
    if not _is_running(job):
        _show(b"no job is running")
        return 0
    for number, seconds in (signal.SIGTERM, float(grace)), (signal.SIGKILL, 60):
        with suppress(ProcessLookupError):
            os.killpg(int(_read(job / "pid")), number)
        deadline = time.monotonic() + seconds
        while _is_running(job) and time.monotonic() < deadline:
            time.sleep(0.1)
        if not _is_running(job):
            _show(b"stopped")
            return 0
    return 1


@contextmanager
def _alone() -> Iterator[None]:
    with (JOBS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _refuse_if_busy() -> None:
    if _is_running(JOBS / "latest"):
        sys.exit("another job is running")


def _is_running(job: Path) -> bool:
    try:
        with (job / "log").open("rb") as log:
            fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError) as error:
        return isinstance(error, BlockingIOError)
    return False


def _read(path: Path) -> str:
    return path.read_text().strip() if path.exists() else ""


def _show(line: bytes) -> None:
    # A worker's host name ends in -w- and its number.
    worker = os.environ.get("HOSTNAME", os.uname().nodename).rpartition("-w-")[2]
    sys.stdout.buffer.write(b"[%s] %s\n" % (worker.encode(), line.rstrip(b"\n")))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    action, name, *rest = sys.argv[1:]
    code = globals()[action]((JOBS / name).resolve(), *rest)
    # gcloud takes 255 for a lost connection.
    sys.exit(code if 0 <= code < 255 else 1)

"""Running the workers: side by side while they compile, and alone while they are timed."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import Any


class Machine:
    def __init__(self, device: str, scale: str, slots: int, gibibytes: float, limit: float) -> None:
        self._device, self._scale = device, scale
        self._slots, self._room = slots, gibibytes
        self._deadline = monotonic() + limit
        self._admitted: list[float] = []
        self._running: set[subprocess.Popen[str]] = set()
        self._changed = threading.Condition()

    def run(self, part: str, contender: str, gibibytes: float) -> dict[str, Any]:
        """What the worker found; after a failure, also the `error`."""
        with self._admission(gibibytes), tempfile.TemporaryDirectory() as scratch:
            if monotonic() > self._deadline:
                return {"error": "there was no time left to start it"}
            found: dict[str, Any] = {}
            log = Path(scratch, "log")
            with self._worker(part, contender, log) as process, suppress(ValueError, OSError):
                found |= json.loads(process.stdout.readline())
                if "verdicts" not in found:
                    with self._alone(process):
                        print(file=process.stdin, flush=True)
                        for _ in "times", "kernels":
                            found |= json.loads(process.stdout.readline())
                return found
            last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
            late = monotonic() > self._deadline
            return found | {"error": "it ran out of time" if late else last_line[:400] or "it died"}

    def stop(self) -> None:
        self._deadline = 0
        self._signal(self._running, signal.SIGKILL)

    @contextmanager
    def _admission(self, gibibytes: float) -> Iterator[None]:
        def fits() -> bool:
            has_room = sum(self._admitted) + gibibytes <= self._room
            return not self._admitted or (has_room and len(self._admitted) < self._slots)

        with self._changed:
            self._changed.wait_for(fits)
            self._admitted.append(gibibytes)
        try:
            yield
        finally:
            with self._changed:
                self._admitted.remove(gibibytes)
                self._changed.notify_all()

    @contextmanager
    def _worker(self, part: str, contender: str, log: Path) -> Iterator[Any]:
        # Nothing from an earlier run, so that the first step includes compiling.
        caches = dict.fromkeys(("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"), str(log.parent))
        variables = os.environ | caches | {"LAZYTENSOR_CACHE_DIR": "", "HF_HUB_OFFLINE": "1"}
        variables["JAX_PLATFORMS"] = "cuda,cpu" if self._device == "gpu" else "cpu"
        if contender == "jax":
            variables["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        arguments = "benchmarks.accelerator.worker", part, contender, self._device, self._scale
        with self._changed, log.open("w") as errors:
            process = subprocess.Popen(
                [sys.executable, "-W", "ignore", "-m", *arguments],
                cwd=Path(__file__).parents[2],
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                start_new_session=True,
            )
            self._running.add(process)
        timer = threading.Timer(self._deadline - monotonic(), self.stop)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            self._signal({process}, signal.SIGKILL)
            process.wait()
            self._running.discard(process)

    @contextmanager
    def _alone(self, process: subprocess.Popen[str]) -> Iterator[None]:
        with self._changed:
            others = self._running - {process}
            self._signal(others, signal.SIGSTOP)
            try:
                yield
            finally:
                self._signal(others, signal.SIGCONT)

    @staticmethod
    def _signal(processes: set[subprocess.Popen[str]], number: int) -> None:
        for process in list(processes):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, number)

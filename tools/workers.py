"""Running jobs in forked processes, so that a crash or a hang costs one job."""

from __future__ import annotations

import multiprocessing
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

Job = Result = Any


class Crash(NamedTuple):
    """Stands for the result of a job that has none."""

    how: str


class _Worker:
    def __init__(self, function: Callable[[Job], Result]) -> None:
        # A fork inherits the imported suite. It is safe while this process has not started JAX.
        context = multiprocessing.get_context("fork")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=self._serve, args=(function, theirs), daemon=True)
        self.process.start()
        theirs.close()
        self.jobs_done = 0

    def _serve(self, function: Callable[[Job], Result], connection: Connection) -> None:
        self.connection.close()
        while True:
            connection.send(function(connection.recv()))

    def start(self, job: Job, timeout: float) -> None:
        self.job, self.deadline = job, time.monotonic() + timeout
        self.connection.send(job)

    def result(self) -> Result | None:
        """None while the job is running and has time left."""
        if not self.connection.poll():
            return Crash("it timed out") if time.monotonic() > self.deadline else None
        self.jobs_done += 1
        try:
            return self.connection.recv()
        except (EOFError, ConnectionError):
            self.process.join()
            return Crash(f"the process ended with status {self.process.exitcode}")

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def run(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    processes: int,
    timeout: float,
    turns: int,
) -> Iterator[tuple[Job, Result]]:
    """Each job with its result, as they finish.

    JAX keeps what it has traced and compiled, so a worker grows. It is replaced after `turns` jobs.
    """
    waiting = deque(jobs)
    busy: list[_Worker] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < processes:
                busy.append(_Worker(function))
                busy[-1].start(waiting.popleft(), timeout)
            wait([worker.connection for worker in busy], timeout=1)
            for worker in list(busy):
                if (result := worker.result()) is None:
                    continue
                yield worker.job, result
                if waiting and type(result) is not Crash and worker.jobs_done < turns:
                    worker.start(waiting.popleft(), timeout)
                else:
                    worker.stop()
                    busy.remove(worker)
    finally:
        for worker in busy:
            worker.stop()

"""Collectives that have been called, and wait for a good moment to be launched.

Each is a barrier. So those that a backward pass calls without waiting, as DistributedDataParallel
does for each bucket, wait until it ends, and it stays one graph.
"""

from __future__ import annotations

import atexit
import sys
from collections.abc import Callable
from itertools import groupby
from typing import Any

import torch
import torch.distributed as dist

from lazytensor.torch import internals

_waiting: list[Work] = []


class Work(dist.Work):
    """`pair` is the sender and the receiver, if only two ranks take part."""

    def __init__(self, launch: Callable[[], Any], pair: tuple[int, int] | None = None) -> None:
        super().__init__()
        self._launch: Callable[[], Any] | None = launch
        self._future = torch.futures.Future()
        self.pair = pair
        _waiting.append(self)
        if internals.is_in_backward():
            internals.after_backward(launch_all)
        elif pair is None:
            launch_all()

    def launch(self) -> None:
        launch, self._launch = self._launch, None
        try:
            with torch.no_grad():
                result = launch and launch()
        except Exception as error:
            self._future.set_exception(error)
            raise
        self._future.set_result(result)

    def wait(self, timeout: Any = None) -> bool:
        """As on CUDA, later work waits for it, and the host does not."""
        if self._launch:
            launch_all()
        self._future.wait()
        return True

    is_completed = is_success = wait

    def get_future(self) -> Any:
        return self._future

    def result(self) -> Any:
        self.wait()
        return self._future.value()


def launch_all() -> None:
    # A send waits for its receiver, so a ring would hang unless all ranks go in one order.
    runs = groupby(_waiting, lambda work: work.pair is None)
    _waiting[:] = [work for _, run in runs for work in sorted(run, key=lambda x: x.pair or ())]
    while _waiting:
        _waiting.pop(0).launch()


@atexit.register
def _send_what_is_left() -> None:
    if not hasattr(sys, "last_value"):
        launch_all()

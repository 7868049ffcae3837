"""Reaching the workers of a TPU through `gcloud compute tpus tpu-vm`."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_GROUP = ["gcloud", "compute", "tpus", "tpu-vm"]
_AT_ONCE = 16


class Tpu:
    """Given all workers, gcloud waits for all and fails if any does."""

    def __init__(self, name: str, zone: str | None, project: str | None, internal_ip: bool) -> None:
        self._name = name
        place = {"zone": zone, "project": project}
        self._place = [f"--{flag}={value}" for flag, value in place.items() if value]
        self._flags = self._place + ["--internal-ip"] * internal_ip

    def ssh(self, command: str, worker: int | str = "all", terminal: bool = False) -> list[str]:
        """With a terminal, a worker hangs up on its command when the connection ends."""
        flags = [f"--worker={worker}", *self._flags, "--ssh-flag=-oServerAliveInterval=30"]
        flags.append("--ssh-flag=-tt" if terminal else "--ssh-flag=-T")
        return [*_GROUP, "ssh", self._name, *flags, f"--command={command}"]

    def scp(self, files: Sequence[Path], folder: str) -> list[str]:
        destination = f"{self._name}:{folder}/"
        return [*_GROUP, "scp", *map(str, files), destination, "--worker=all", *self._flags]

    def describe(self) -> list[str]:
        return [*_GROUP, "describe", self._name.rpartition("@")[2], *self._place, "--format=json"]

    def on_each_worker(self, function: Callable[[int], int]) -> int:
        """The first failing status, or 0. For input and output that workers cannot share."""
        result = subprocess.run(self.describe(), stdout=subprocess.PIPE)
        if result.returncode:
            return result.returncode
        count = len(json.loads(result.stdout)["networkEndpoints"])
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            statuses = list(pool.map(function, range(count)))
        return next(filter(None, statuses), 0)

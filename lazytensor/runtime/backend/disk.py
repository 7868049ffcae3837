"""Executables on disk. Loading one runs code, so only what its owner alone can write is trusted.

An entry is the SHA-256 of its key and payload, then the payload. Its name is the key.
"""

from __future__ import annotations

import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jax
import numpy as np

from lazytensor.config import settings
from lazytensor.errors import warn
from lazytensor.ir.checks import Check
from lazytensor.ir.program import Program
from lazytensor.lowering import platforms
from lazytensor.lowering.executable import Executable, devices_for
from lazytensor.metrics import tally, timed
from lazytensor.runtime.diagnostics import reports

# Entries, and what a killed writer leaves behind. Other files in the folder are never touched.
_OURS = re.compile(r"[0-9a-f]{64}\.(xla|\w+\.partial)")
_CHECKSUM_BYTES = 32
# Eviction lists the folder, so it waits until this share of the limit has been written.
_EVICT_EVERY = 1 / 16
# Spare copies that would take more than this share of a device's memory wait on the host.
_SPARES_ON_DEVICE = 1 / 16

# The folders that were warned about, and the bytes that may be written until the next eviction.
_bad_folders: set[Path] = set()
_disk_room: dict[tuple[Path, int], float] = {}


class _Loaded(Executable):
    """A GPU loads cuDNN's plans only at the first launch, so an entry may fail as late as that."""

    is_proven = False

    def launch(
        self, inputs: Sequence[Any], numbers: Sequence[Any], into: list[Any]
    ) -> Check | None:
        if self.is_proven:
            return super().launch(inputs, numbers, into)
        spares, launched = self._spares(inputs), len(into)
        try:
            failed = super().launch(inputs, numbers, into)
            jax.block_until_ready(into[-1])
        except jax.errors.JaxRuntimeError as error:
            if reports.is_out_of_memory(error):
                raise
            del into[launched:]
            self._rebuild(error)
            with jax.enable_x64(True):
                spares = {i: jax.device_put(x, inputs[i].sharding) for i, x in spares.items()}
            return super().launch([spares.get(i, x) for i, x in enumerate(inputs)], numbers, into)
        self.is_proven = True
        return failed

    def _spares(self, inputs: Sequence[Any]) -> dict[int, Any]:
        """Copies of the inputs that a failed launch would take. A CPU links all code at loading."""
        if platforms.platform_of(self.program.device) == "cpu":
            return {}
        donated = {i: inputs[i] for i in self.convention.input_order[: len(self.program.donations)]}
        limit = (self.first_device.memory_stats() or {}).get("bytes_limit", 0)
        is_small = sum(x.nbytes for x in donated.values()) <= limit * _SPARES_ON_DEVICE
        if is_small or not all(x.is_fully_addressable for x in donated.values()):
            with jax.enable_x64(True):
                return jax.device_put(donated, may_alias=False)
        return {i: np.array(x) for i, x in donated.items()}

    def _rebuild(self, error: Exception) -> None:
        if path := _entry(self.program):
            path.unlink(missing_ok=True)
            _complain(path.parent, RuntimeError(f"an entry failed and will be replaced: {error}"))
        with timed("compiling"):
            fresh = Executable.compile(self.program)
        tally["compiles"] += 1
        store(fresh)
        Executable.__init__(self, self.program, fresh.compiled, fresh.convention)
        self.is_proven = True


def load(program: Program) -> Executable | None:
    path = _entry(program)
    if path is None:
        return None
    try:
        with open(path, "rb", opener=_open_without_waiting) as file:
            require_private(os.fstat(file.fileno()), "an entry")
            checksum, payload = file.read(_CHECKSUM_BYTES), file.read()
        if checksum != _checksum(path, payload):
            raise ValueError("an entry is damaged and will be replaced")
        executable = _Loaded.deserialize(program, payload)
    except FileNotFoundError:
        return None
    except Exception as error:
        _complain(path.parent, error)
        return None
    with suppress(OSError):
        os.utime(path)
    return executable


def store(executable: Executable) -> None:
    path = _entry(executable.program)
    if path is None:
        return
    try:
        payload = executable.serialize()
        handle, partial = tempfile.mkstemp(".partial", f"{path.stem}.", path.parent)
        try:
            with open(handle, "wb") as file:
                file.write(_checksum(path, payload) + payload)
            os.replace(partial, path)
        finally:
            Path(partial).unlink(missing_ok=True)
        _evict(path.parent, _CHECKSUM_BYTES + len(payload))
    except Exception as error:
        _complain(path.parent, error)


def _entry(program: Program) -> Path | None:
    folder = settings.cache_dir
    if folder is None:
        return None
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        require_private(folder.stat(), "the folder")
    except (OSError, ValueError) as error:
        _complain(folder, error)
        return None
    compiler = platforms.compiler_identity(program.device)
    devices = [(device.process_index, device.id) for device in devices_for(program)]
    parts = program.digest(), compiler, devices, _source_hash()
    return folder / f"{hashlib.sha256(repr(parts).encode()).hexdigest()}.xla"


def _open_without_waiting(path: str, flags: int) -> int:
    """A pipe in an entry's place must not block."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def require_private(status: os.stat_result, what: str) -> None:
    if hasattr(os, "geteuid") and (
        status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    ):
        raise PermissionError(f"others can write to {what}; it must be yours alone (chmod go-w)")


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


@cache
def _source_hash() -> str:
    """A Program names its kernels but does not hold them."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[2].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _evict(folder: Path, written: int) -> None:
    """Drop the least recently used entries, leaving room for the writes until the next look."""
    limit = settings.cache_size_mb * 2**20
    _disk_room[folder, limit] = _disk_room.get((folder, limit), 0) - written
    if _disk_room[folder, limit] >= 0:
        return
    _disk_room[folder, limit] = total = limit * _EVICT_EVERY
    entries = []
    for entry in os.scandir(folder):
        # Another process may be evicting too.
        with suppress(FileNotFoundError):
            if _OURS.fullmatch(entry.name):
                entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    for _, size, path in sorted(entries, reverse=True):
        if total + size <= limit:
            total += size
        else:
            Path(path).unlink(missing_ok=True)


def _complain(folder: Path, error: Exception) -> None:
    if folder not in _bad_folders:
        _bad_folders.add(folder)
        warn(f"compiling without the cache in {folder}: {error}")

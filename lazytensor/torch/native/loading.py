"""Finding the native recorder at import, or else having it built while the script runs."""

from __future__ import annotations

import importlib.util
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lazytensor.config import settings
from lazytensor.runtime import interrupts
from lazytensor.runtime.backend.disk import require_private
from lazytensor.runtime.diagnostics import events
from lazytensor.runtime.step.thread import all_threads
from lazytensor.torch.native import building, recipe
from lazytensor.torch.native.recipe import Unavailable

# A build that failed is not tried by every process. Its cause may pass, as a full disk does.
_RETRY_SECONDS = 3600
_PROBLEMS = Unavailable, OSError, ImportError


class Recorder:
    module: Any = None
    # What puts it in place, once it is loaded.
    install: Callable[[Any], None]
    builder: subprocess.Popen[bytes] | None = None
    # Why there is none.
    problem = "it has not been built yet"


def _folder() -> Path:
    folder = settings.native_dir
    if folder is None:
        raise Unavailable("the setting native_dir is empty")
    return folder


def _load() -> Any:
    """None if there is no sound build."""
    if not (path := building.find(_folder(), recipe.key())):
        return None
    require_private(path.parent.stat(), str(path.parent))
    require_private(path.stat(), str(path))
    spec: Any = importlib.util.spec_from_file_location("recorder", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    with suppress(OSError):
        os.utime(path)
    return module


def load_if_built() -> Any:
    """For the import. What is wrong is said when the device is first used."""
    with suppress(*_PROBLEMS):
        Recorder.module = _load()
    return Recorder.module


def _start(retry_seconds: float) -> None:
    folder, key = _folder(), recipe.key()
    command = recipe.command()
    # The cache of executables may be the parent, and must be private too.
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)
    require_private(folder.stat(), str(folder))
    with suppress(FileNotFoundError):
        if time.time() - building.log_of(folder, key).stat().st_mtime >= retry_seconds:
            building.log_of(folder, key).unlink()
    # It has none of our streams or signals, so nothing waits for it and a short script gains too.
    Recorder.builder = subprocess.Popen(
        [sys.executable, "-I", "-S", building.__file__, folder, key, *command],
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL),  # type: ignore[call-overload]
        start_new_session=True,
    )


@interrupts.shielded
def _switch() -> None:
    Recorder.builder = None
    if not (module := _load()):
        log = building.log_of(_folder(), recipe.key())
        raise Unavailable(f"it did not compile; see {log}, and then run lazytensor doctor")
    Recorder.install(module)
    Recorder.module = module


def _complain(problem: Exception) -> None:
    Recorder.problem = str(problem)
    if settings.native_dir:
        line = "lazytensor: small ops are slower without the native recorder: %s"
        logging.getLogger("lazytensor").warning(line, problem)


def build_behind() -> None:
    """For the first use of the device."""
    if Recorder.module or Recorder.builder:
        return
    try:
        # Another process may have built it since the import, or it may not load.
        if not building.find(_folder(), recipe.key()):
            _start(_RETRY_SECONDS)
        events.listeners.append(_switch_when_built)
    except _PROBLEMS as problem:
        _complain(problem)


def _switch_when_built(event: events.Event) -> None:
    # PyTorch does not lock its table of kernels against a thread that is calling one.
    if len(all_threads) > 1 or (Recorder.builder and Recorder.builder.poll() is None):
        return
    events.listeners.remove(_switch_when_built)
    try:
        if not Recorder.module:
            _switch()
    except _PROBLEMS as problem:
        _complain(problem)


def wait() -> None:
    """Build it now, even if that has just failed, and switch to it."""
    try:
        if not Recorder.module and not building.find(_folder(), recipe.key()):
            _start(retry_seconds=0)
        if Recorder.builder:
            Recorder.builder.wait()
        if not Recorder.module:
            _switch()
    except _PROBLEMS as problem:
        Recorder.problem = str(problem)


def describe() -> str:
    return "native" if Recorder.module else f"Python, since {Recorder.problem}"

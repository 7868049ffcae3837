"""`torch.save` empties its file before it reads the tensors, and here a read can raise."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lazytensor.runtime import barrier
from lazytensor.torch import internals


def sparing_the_old_file(open_file: Callable[..., Any]) -> Callable[..., Any]:
    @contextmanager
    def beside(path: Path, *mode: str) -> Iterator[Any]:
        # Under the same name, since that goes into the archive.
        with tempfile.TemporaryDirectory(".partial", ".", path.parent) as folder:
            draft = Path(folder, path.name)
            with open_file(str(draft), *mode) as file:
                yield file
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            shutil.copymode(path, draft)
            draft.replace(path)

    def opener(target: Any, *mode: str) -> Any:
        if internals.Device.has_had_tensors and mode in ((), ("wb",)):
            barrier.run_checks("torch.save")
            if isinstance(target, str | os.PathLike) and os.path.isfile(target):
                path = Path(target).resolve()
                if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
                    return beside(path, *mode)
        return open_file(target, *mode)

    return opener

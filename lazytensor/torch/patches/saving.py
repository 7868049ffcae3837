"""`torch.save` empties its file before it reads the tensors, and here a read can raise."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from torch import Tensor

from lazytensor.torch import internals
from lazytensor.torch.dispatch.calling import flatten
from lazytensor.torch.internals import NAME
from lazytensor.torch.tensors import is_lazy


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
            if not _take_the_place(draft, path):
                shutil.copyfile(draft, path)

    def opener(target: Any, *mode: str) -> Any:
        is_saving = internals.Device.has_had_tensors and mode in ((), ("wb",))
        if is_saving and isinstance(target, str | os.PathLike) and os.path.isfile(target):
            path = Path(target).resolve()
            if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
                return beside(path, *mode)
        return open_file(target, *mode)

    return opener


def _take_the_place(draft: Path, path: Path) -> bool:
    """Rename it, unless the file would lose its other names or its owner, or is a mount point."""
    try:
        old, new = path.stat(), draft.stat()
        if (old.st_nlink, old.st_uid, old.st_gid) != (1, new.st_uid, new.st_gid):
            return False
        shutil.copymode(path, draft)
        draft.replace(path)
    except OSError:
        return False
    return True


def exported_for_the_cpu(package: Callable[..., Any]) -> Callable[..., Any]:
    def package_pt2(*args: Any, exported_programs: Any = None, **kwargs: Any) -> Any:
        if isinstance(exported_programs, dict):
            exported_programs = {name: _on_the_cpu(x) for name, x in exported_programs.items()}
        elif exported_programs is not None:
            exported_programs = _on_the_cpu(exported_programs)
        return package(*args, exported_programs=exported_programs, **kwargs)

    return package_pt2


def _on_the_cpu(program: Any) -> Any:
    from torch.export.passes import move_to_device_pass

    values = [x for node in program.graph.nodes for x in flatten([node.meta.get("val")], Tensor)]
    if not any(map(is_lazy, values)):
        return program
    # The pass works in place. It replaces tensors, and so the copy may share them.
    tensors = *program.state_dict.values(), *program.constants.values()
    copy = deepcopy(program, {id(each): each for each in tensors})
    return move_to_device_pass(copy, dict.fromkeys((NAME, f"{NAME}:0"), "cpu"))

"""What a build of the native recorder depends on, and the command that makes it."""

from __future__ import annotations

import hashlib
import os
import platform
import shlex
import shutil
import sys
import sysconfig
from functools import cache
from pathlib import Path

import torch

_SOURCES = Path(__file__).parent
_TORCH = Path(torch.__file__).parent
_LIBRARIES = "c10", "torch_cpu", "torch_python"
_FLAGS = "-std=c++20 -O2 -DNDEBUG -shared -fPIC -fvisibility=hidden -Wall -Wextra"


class Unavailable(Exception):
    """Why the device does without the native recorder, and what would help."""


@cache
def key() -> str:
    """A build for another release of PyTorch would load, and then call the wrong functions."""
    if sys.platform != "linux":
        raise Unavailable("it is built only on Linux")
    files = [(_TORCH / "lib" / f"lib{name}.so").stat() for name in _LIBRARIES]
    parts = (
        (torch.__version__, torch.version.git_version),
        [(each.st_size, int(each.st_mtime)) for each in files],
        (sys.version, sysconfig.get_config_var("EXT_SUFFIX"), platform.libc_ver(), _FLAGS),
        [path.read_bytes() for path in sorted(_SOURCES.iterdir()) if path.suffix in (".h", ".cpp")],
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def command() -> list[str]:
    """All but the output file."""
    compiler, *options = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if not (found := shutil.which(compiler)):
        raise Unavailable(f"there is no {compiler}; install a C++ compiler (apt install g++)")
    headers = Path(sysconfig.get_path("include"))
    if not (headers / "Python.h").exists():
        package = "python{}.{}-dev".format(*sys.version_info)
        raise Unavailable(f"Python's headers are missing; install them (apt install {package})")
    return [
        *(found, *options, *_FLAGS.split()),
        *("-isystem", str(_TORCH / "include"), "-isystem", str(headers)),
        *(str(_SOURCES / "module.cpp"), f"-L{_TORCH / 'lib'}", *(f"-l{x}" for x in _LIBRARIES)),
    ]

"""Raising errors that name their cause, and finding the user's line for them."""

from __future__ import annotations

import os
import site
import sys
import sysconfig
import warnings
from types import CodeType, FrameType
from typing import NamedTuple, NoReturn

# A code object, an offset into it, and the path of the module that was running. The line number
# is slow to find, so that is put off.
Origin = tuple[CodeType, int, str]


class FallbackError(RuntimeError):
    """An op had to run on the host while `fallback="error"` was set."""


class ReplaceableBase(RuntimeError):
    """The PyTorch device puts PyTorch's error here, which Python forbids for a built-in base."""


class OutOfMemoryError(ReplaceableBase):
    """A graph does not fit in the device's memory. The weights are as they were before it."""


class FallbackWarning(UserWarning):
    """An op ran on the host while `fallback="warn"` was set."""


class PerformanceWarning(UserWarning):
    """A loop keeps changing its graph or falling back."""


class RetypedIn(NamedTuple):
    """A plain RuntimeError, except on the device from that `release` of PyTorch on."""

    release: tuple[int, int]
    type: type[Exception]


ErrorType = type[Exception] | RetypedIn


class Refusal(Exception):
    """A kernel or a rule rejects its arguments. Users get `error_type`, with the op's name."""

    def __init__(self, message: str, error_type: ErrorType) -> None:
        super().__init__(message)
        self.error_type = error_type

    def naming(self, op_name: str) -> Exception:
        kind = RuntimeError if isinstance(self.error_type, RetypedIn) else self.error_type
        return kind(f"{op_name}: {self}")


def refuse(message: str, error_type: ErrorType = RuntimeError) -> NoReturn:
    """Reject the arguments of the op being defined. The op's name is added to the message."""
    raise Refusal(message, error_type)


def require(condition: object, message: str, error_type: ErrorType = RuntimeError) -> None:
    if not condition:
        refuse(message, error_type)


class _LibraryFiles(dict[str, bool]):
    def __init__(self) -> None:
        self.folders: tuple[str, ...] = (os.path.dirname(__file__) + os.sep,)

    def __missing__(self, filename: str) -> bool:
        inside = filename.startswith(self.folders) or filename.endswith("contextlib.py")
        self[filename] = inside
        return inside


is_library = _LibraryFiles()


def treat_as_library(folder: str) -> None:
    """Look past frames under `folder` when searching for the user's line."""
    is_library.folders += (os.path.join(folder, ""),)
    is_library.clear()


def user_origin(scope: str = "", skip: int = 1) -> Origin:
    """Looking at a frame is costly, so the `skip` innermost, known to be ours, are passed over."""
    frame: FrameType = sys._getframe(skip)
    while is_library[frame.f_code.co_filename] and (caller := frame.f_back):
        frame = caller
    return frame.f_code, frame.f_lasti, scope


_INSTALLED = tuple(
    os.path.join(folder, "")
    for folder in (
        *site.getsitepackages(),
        site.getusersitepackages(),
        sysconfig.get_path("stdlib"),
    )
)


def own_origin(origin: Origin) -> Origin:
    """`origin`, or if that is in an installed package, the line outside them all that led there."""
    if not origin[0].co_filename.startswith(_INSTALLED):
        return origin
    frame: FrameType | None = sys._getframe(1)
    while frame:
        name = frame.f_code.co_filename
        if not (is_library[name] or name.startswith(_INSTALLED) or name.startswith("<frozen")):
            return frame.f_code, frame.f_lasti, ""
        frame = frame.f_back
    return origin


def in_its_package(origin: Origin) -> str:
    """Like `describe`, without the folder that a package is installed in."""
    text = describe(origin)
    return next((text.removeprefix(x) for x in _INSTALLED if text.startswith(x)), text)


def file_and_line(origin: Origin) -> tuple[str, int]:
    code, offset, _ = origin
    lines = (line for start, end, line in code.co_lines() if start <= offset < end)
    return code.co_filename, next(lines, None) or code.co_firstlineno


def place_of(origin: Origin | None) -> tuple[int, int] | None:
    """A key for the place that hashes quickly, which a code object does not."""
    return origin and (id(origin[0]), origin[1])


def describe(origin: Origin | None) -> str:
    return "{}:{}".format(*file_and_line(origin)) if origin else "an unknown line"


class Warnings:
    count = 0


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn as if from the user's line, so that Python shows it once per line."""
    Warnings.count += 1
    frame, level = sys._getframe(), 1
    while is_library[frame.f_code.co_filename] and (caller := frame.f_back):
        frame, level = caller, level + 1
    warnings.warn(message, category, stacklevel=level)


class Untraceable(Exception):
    """The body of a loop or a branch needs a value, or has an effect, so Python must run it."""

"""Which code and objects are known to have no state and no effects. Anything else may have."""

from __future__ import annotations

import enum
import functools
import re
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from lazytensor.dtypes import DType

# Compared by value.
CONSTANTS = (bool, int, float, complex, str, bytes, type(None), range, DType, enum.Enum, np.number)
CONSTANTS += (np.bool_, np.dtype, Decimal, Fraction, re.Pattern, CodeType, PurePath)  # type: ignore[assignment]

# Libraries whose Python is not followed line by line: their work is done in C.
_OPAQUE = {
    "jax",
    "jaxlib",
    "ml_dtypes",
    "numpy",
    "scipy",
    "torch",
    "opt_einsum",
    *sys.stdlib_module_names,
}
_PURE = {"abc", "bisect", "builtins", "cmath", "collections", "contextlib", "enum", "fractions"}
_PURE |= {"functools", "itertools", "math", "numbers", "numpy", "operator", "re", "types", "typing"}
_EXCEPTIONS = re.compile(
    r"builtins\.(print|open|input|eval|exec|globals|locals|breakpoint|id|hash|__import__)"
    r"|numpy\.(random\..*|(.*\.)?(load|save|from(file|regex)|genfromtxt|memmap|set).*)"
    r"|contextlib\.(chdir|redirect_.*)"
)
_OURS_WITH_EFFECTS = re.compile(r"checkpoints|cli|debug|metrics|distributed\.(batches|check|job)")


class Kind(enum.Enum):
    USERS = enum.auto()  # Also a library written in Python. Its lines are read.
    OURS = enum.auto()  # It tells of its effects through `runtime.effects`.
    OURS_WITH_EFFECTS = enum.auto()
    OPAQUE = enum.auto()
    PATHS = enum.auto()  # A path is a constant, but its methods may look at files.


@functools.cache
def kind_of(module: str | None) -> Kind:
    package, _, rest = (module or "").partition(".")
    if package.startswith("namedtuple_"):
        return Kind.OURS
    if package == "lazytensor":
        return Kind.OURS_WITH_EFFECTS if _OURS_WITH_EFFECTS.match(rest) else Kind.OURS
    if package == "pathlib":
        return Kind.PATHS
    return Kind.OPAQUE if package in _OPAQUE else Kind.USERS


def name_of(thing: Any) -> str:
    """Such as "math.sqrt", for a module, class or function; for another object, its class's."""
    if isinstance(thing, ModuleType):
        return f"{thing.__name__}."
    named = thing if callable(thing) and hasattr(thing, "__name__") else type(thing)
    module = (
        getattr(getattr(named, "__objclass__", named), "__module__", None) or type(thing).__module__
    )
    return f"{module}.{named.__name__}".lstrip("_")


def is_pure(thing: Any) -> bool:
    """Whether a module, class or function of an opaque library depends on its arguments alone."""
    name = name_of(thing)
    return name.partition(".")[0] in _PURE and not _EXCEPTIONS.fullmatch(name)

"""Process-wide settings, set by `configure` or by `LAZYTENSOR_<NAME>` variables."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

# The op table fills this in, so that a misspelt name in `force_fallback` is an error.
op_names: set[str] = set()


def _one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"choose from {', '.join(map(repr, choices))}")
        return str(value)

    return parse


def _precision(value: Any) -> str | None:
    return None if value in (None, "") else _one_of("highest", "high", "medium")(value)


def _positive(value: Any) -> int:
    if isinstance(value, bool) or not str(value).isdecimal() or int(value) < 1:
        raise ValueError("it must be a whole number above 0")
    return int(value)


def _switch(value: Any) -> bool:
    word = str(value).lower()
    if word not in ("1", "true", "on", "0", "false", "off"):
        raise ValueError("it must be true or false")
    return word in ("1", "true", "on")


def _ops(value: Any) -> frozenset[str]:
    names = frozenset(value.replace(",", " ").split() if isinstance(value, str) else value or ())
    if unknown := names - op_names:
        raise ValueError(f"there is no op named {', '.join(sorted(map(repr, unknown)))}")
    return names


def _path(value: Any) -> Path | None:
    return None if value in (None, "") else Path(os.path.abspath(os.path.expanduser(value)))


def _in_user_cache(*parts: str) -> Path | None:
    cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return _path(os.path.join(cache, "lazytensor", *parts))


def _setting(default: Any, parse: Callable[[Any], Any]) -> Any:
    return field(default=default, metadata={"parse": parse})


@dataclass(slots=True)
class Settings:
    mode: str = _setting("auto", _one_of("auto", "compile", "eager"))
    fallback: str = _setting("allow", _one_of("allow", "warn", "error"))
    force_fallback: frozenset[str] = _setting(frozenset(), _ops)
    matmul_precision: str | None = _setting(None, _precision)
    debug_nans: bool = _setting(False, _switch)
    cache_dir: Path | None = field(default_factory=_in_user_cache, metadata={"parse": _path})
    cache_size_mb: int = _setting(1024, _positive)
    native_dir: Path | None = field(
        default_factory=lambda: _in_user_cache("native"), metadata={"parse": _path}
    )
    max_executables: int = _setting(256, _positive)
    max_graph_size: int = _setting(20_000, _positive)
    max_pending_mb: int | None = _setting(None, lambda x: None if x in (None, "") else _positive(x))
    bound_sizes: bool = _setting(True, _switch)
    tune_allocator: bool = _setting(True, _switch)
    gpu_python: Path | None = field(default=None, metadata={"parse": _path})
    tpu_python: Path | None = field(default=None, metadata={"parse": _path})
    # No setting: it counts the changes to them.
    revision: int = 0

    @property
    def op_by_op(self) -> bool:
        return self.mode == "eager" or self.debug_nans


settings = Settings()
_PARSERS = {each.name: each.metadata["parse"] for each in fields(Settings) if each.metadata}


class configure:
    """Change settings at once. Used in a `with` statement, restore them on exit.

    The keywords are the fields of `Settings`.

    >>> with lt.configure(mode="eager"):
    ...     print(lt.graph(lt.ones(2) + 1).nodes)
    []
    """

    def __init__(self, **changes: Any) -> None:
        parsed = {name: _parse(name, value, name) for name, value in changes.items()}
        self._before = {name: getattr(settings, name) for name in parsed}
        _assign(parsed)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        _assign(self._before)


def read_environment() -> None:
    for name in _PARSERS:
        variable = f"LAZYTENSOR_{name.upper()}"
        if variable in os.environ:
            setattr(settings, name, _parse(name, os.environ[variable], variable))


def _parse(name: str, value: Any, label: str) -> Any:
    if name not in _PARSERS:
        raise TypeError(f"unknown setting {name!r}; the settings are {', '.join(_PARSERS)}")
    try:
        return _PARSERS[name](value)
    except (TypeError, ValueError) as error:
        raise ValueError(f"cannot set {label} to {value!r}: {error}") from None


def _assign(values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(settings, name, value)
    settings.revision += 1

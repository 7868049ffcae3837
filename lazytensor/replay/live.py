"""An object whose state moves on in each step, and so cannot be guarded."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from lazytensor.runtime import effects

_get = object.__getattribute__


class LiveObject:
    """Its attributes may change between replays, since it tells when one is read or set."""

    # Type checkers would take these to mean that it has any attribute.
    if not TYPE_CHECKING:

        def __getattribute__(self, name: str) -> Any:
            if effects.recording() and (name == "__dict__" or name in _get(self, "__dict__")):
                if effects.is_live(_get(self, name)):
                    return effects.assumed(partial(_get, self, name))
                effects.obstruct(f"it reads {type(self).__name__}.{name}")
            return _get(self, name)

        def __setattr__(self, name: str, value: Any) -> None:
            if effects.recording():
                effects.obstruct(f"it sets {type(self).__name__}.{name}")
            object.__setattr__(self, name, value)

"""Classes in the place of native ones, which cannot be changed, and do not know the device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from lazytensor.torch import handles, internals
from lazytensor.torch.internals import NAME
from lazytensor.torch.patches import accelerator

_MAY_BE_SUBCLASSED = 1 << 10


def stand_in(native: type, ours: Callable[..., Any]) -> type:
    """A class that passes for `native`, and makes one of those unless `ours` returns something."""

    class Passing(type(native)):  # type: ignore[misc]
        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            if cls is not made:
                return super().__call__(*args, **kwargs)
            return ours(*args, **kwargs) or native(*args, **kwargs)

        def __instancecheck__(cls, value: Any) -> bool:
            return cls.__subclasscheck__(type(value))

        def __subclasscheck__(cls, kind: type) -> bool:
            return issubclass(kind, native) if cls is made else super().__subclasscheck__(kind)

        def __eq__(cls, other: object) -> bool:
            return other is cls or (cls is made and other is native)

        def __hash__(cls) -> int:
            return hash(native) if cls is made else id(cls)

    bases = (native,) if native.__flags__ & _MAY_BE_SUBCLASSED else ()
    made: Any = None
    made = Passing(native.__name__, bases, {"__slots__": ()})
    return made


def names_ours(device: Any) -> bool:
    return isinstance(device, str | torch.device) and str(device).partition(":")[0] == NAME


def _means_ours(device: Any) -> bool:
    return not accelerator.OTHER if isinstance(device, int | None) else names_ours(device)


def generator(native: type) -> type:
    return stand_in(native, lambda device=None: names_ours(device) and handles.Generator())


def event(native: type) -> type:
    def ours(device: Any = None, *, enable_timing: bool = False, **options: Any) -> Any:
        return _means_ours(device) and handles.Event(enable_timing)

    return stand_in(native, ours)


def stream(native: type) -> type:
    def ours(device: Any = None, *identity: Any, **options: Any) -> Any:
        if identity or "stream_id" in options:
            return None
        if device is None and not (accelerator.OTHER or internals.Device.has_had_tensors):
            # Without the import it is the CPU's, but C++ now takes this device for the default.
            return native("cpu", **options)
        return _means_ours(device) and handles.Stream()

    return stand_in(native, ours)

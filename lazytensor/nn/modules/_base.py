"""What the layers share: calling a function with their options, and showing those."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from lazytensor.nn.module import Module
from lazytensor.tensors.tensor import Tensor


def shown(layer: Module, *names: str) -> str:
    """Attributes as `name=value`, for a repr. Of `bias` it tells only whether there is one."""
    values = {x: layer.bias is not None if x == "bias" else getattr(layer, x) for x in names}
    return ", ".join(f"{name}={value}" for name, value in values.items())


class _Functional(Module):
    """A layer for `function`. Its options are attributes, named like its constructor's parameters.

    That constructor passes all its arguments up, in their order.
    """

    _function: ClassVar[staticmethod[..., Any]]
    _option_names: ClassVar[tuple[str, ...]]
    _buffer_options: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, function: Callable[..., Any] | None = None, **rest: Any) -> None:
        super().__init_subclass__(**rest)
        if function:
            cls._function = staticmethod(function)
            cls._option_names = tuple(inspect.signature(cls).parameters)

    def __init__(self, *options: Any) -> None:
        super().__init__()
        for name, value in zip(self._option_names, options, strict=True):
            if name in self._buffer_options:
                self.register_buffer(name, value)
            else:
                setattr(self, name, value)

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._option_names}


class _Unary(_Functional):
    def forward(self, input: Tensor) -> Any:
        return self._function(input, **self._options())

    def extra_repr(self) -> str:
        return shown(self, *self._option_names)

"""Modules that hold other modules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from lazytensor.nn.module import Module


class _Container(Module):
    def _held_modules(self) -> list[Any]:
        return list(self._modules.values())

    def __len__(self) -> int:
        return len(self._modules)


class _Ordered(_Container):
    def __iter__(self) -> Iterator[Module]:
        return iter(self._held_modules())

    def __setitem__(self, index: int, module: Module) -> None:
        self.add_module(list(self._modules)[index], module)

    def append(self, module: Module) -> Self:
        """Add `module` at the end."""
        self.add_module(str(len(self)), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        """Add each of `modules` at the end."""
        for module in modules:
            self.append(module)
        return self

    def insert(self, index: int, module: Module) -> Self:
        """Put `module` before the one at `index`."""
        layers = self._held_modules()
        layers.insert(index, module)
        self.append(module)
        for position, layer in enumerate(layers):
            self[position] = layer
        return self


class Sequential(_Ordered):
    """Calls its modules in turn. It takes them one by one, or as one dict of names."""

    def __init__(self, *modules: Any) -> None:
        super().__init__()
        named = len(modules) == 1 and isinstance(modules[0], Mapping)
        for name, module in modules[0].items() if named else enumerate(modules):
            self.add_module(str(name), module)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return Sequential(dict(list(self._modules.items())[index]))
        return self._held_modules()[index]

    def forward(self, input: Any) -> Any:
        for layer in self._held_modules():
            input = layer(input)
        return input


class ModuleList(_Ordered):
    """A list whose modules count as submodules."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        self.extend(modules or ())

    def __getitem__(self, index: int | slice) -> Any:
        chosen = self._held_modules()[index]
        return ModuleList(chosen) if isinstance(index, slice) else chosen


class ModuleDict(_Container):
    """A dict whose modules count as submodules, under their keys."""

    def __init__(self, modules: Any = None) -> None:
        super().__init__()
        self.update(modules or {})

    def update(self, modules: Any) -> None:
        """Add or replace modules, from a mapping or from pairs of name and module."""
        for name, module in dict(modules).items():
            self.add_module(name, module)

    def __getitem__(self, name: str) -> Module:
        return self._modules[name]

    def __setitem__(self, name: str, module: Module) -> None:
        self.add_module(name, module)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def items(self) -> list[tuple[str, Module]]:
        """The pairs of name and module, as a list rather than a live view."""
        return list(self._modules.items())

    def keys(self) -> list[str]:
        """The names, as a list rather than a live view."""
        return list(self._modules)

    def values(self) -> list[Module]:
        """The modules, as a list rather than a live view."""
        return self._held_modules()

"""Taking nested arguments and results apart. Unlike JAX's, it keeps the order of a dict."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Iterator
from typing import Any

# None for a leaf; otherwise the container's type, its keys if it has any, and its items' shapes.
Structure = tuple[type, tuple[Hashable, ...] | None, tuple["Structure", ...]] | None


def flatten(tree: Any, leaves: list[Any], opens: Callable[[Any], bool] | None = None) -> Structure:
    """Add the leaves of `tree` to `leaves`. A container is one too, unless it `opens`."""
    kind, keys = type(tree), None
    if opens and not opens(tree):
        leaves.append(tree)
        return None
    if isinstance(tree, dict):
        keys, items = tuple(tree), list(tree.values())
    elif isinstance(tree, list | tuple):
        items = list(tree)
    elif dataclasses.is_dataclass(kind):
        keys = tuple(field.name for field in dataclasses.fields(tree))
        items = [getattr(tree, key) for key in keys]
    else:
        leaves.append(tree)
        return None
    return kind, keys, tuple([flatten(item, leaves, opens) for item in items])


def containers(structure: Structure) -> set[type]:
    return {structure[0]}.union(*map(containers, structure[2])) if structure else set()


def unflatten(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    kind, keys, parts = structure
    items = [unflatten(part, leaves) for part in parts]
    if keys is None:
        return getattr(kind, "_make", kind)(items)
    tree: Any = kind.__new__(kind)  # type: ignore[call-overload]
    for key, item in zip(keys, items):
        if isinstance(tree, dict):
            tree[key] = item
        else:
            object.__setattr__(tree, str(key), item)
    return tree

"""The strides that PyTorch gives the result of an op, where some operand is not contiguous."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from lazytensor.ir.node import Node
from lazytensor.ir.op import Trait
from lazytensor.views import layout
from lazytensor.views.layout import Layout

# From the result and the layouts of the tensor arguments. None stands for contiguous.
Rule = Callable[[Node, list[Layout]], Layout | None]


def _like_all(result: Node, views: list[Layout]) -> Layout | None:
    return layout.like(result.type, tuple(views))


def _like_first(result: Node, views: list[Layout]) -> Layout | None:
    return layout.preserved(result.type, views[0]) if views[0].shape == result.shape else None


def _channels_last(result: Node, views: list[Layout]) -> Layout | None:
    order = [0, *range(2, result.type.ndim), 1]
    if len(order) > 3 and any(not v.is_contiguous and _lies_in(order, v) for v in views):
        return layout.dense(result.shape, result.dtype, order)
    return None


def _lies_in(order: list[int], view: Layout) -> bool:
    """Whether each dimension steps over all of the one after it in `order`."""
    if view.ndim != len(order) or not view.strides[1]:
        return False
    pairs = pairwise(order)
    return all(view.strides[a] >= view.strides[b] * view.shape[b] for a, b in pairs)


def of(traits: Trait) -> Rule | None:
    if Trait.POINTWISE in traits:
        return None if Trait.CONTIGUOUS in traits else _like_all
    if Trait.KEEPS_STRIDES in traits:
        return _like_first
    return _channels_last if Trait.KEEPS_CHANNELS_LAST in traits else None

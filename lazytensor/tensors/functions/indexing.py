"""Subscripts. Ints, slices, None and `...` make one view; tensors and lists then index that."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.errors import refuse, require
from lazytensor.ops import basics
from lazytensor.ops.definition import Form
from lazytensor.ops.indexing import advanced
from lazytensor.recorder.inference import plain_number
from lazytensor.tensors import aliasing
from lazytensor.tensors.apply import apply_in_place
from lazytensor.tensors.functions.exchange import tensor
from lazytensor.tensors.functions.storing import copy_, fill_, to
from lazytensor.tensors.functions.views import reshape
from lazytensor.tensors.publish import public
from lazytensor.tensors.tensor import Tensor
from lazytensor.views import transforms
from lazytensor.views.layout import MEMO_SIZE, Layout

# An int, None, or the (start, stop, step) of a slice, which is itself hashable only from 3.12.
_Cut = int | None | tuple[int | None, int | None, int | None]
_WHOLE = (None, None, None)
# PyTorch reads a list as a tuple of subscripts only if it is shorter than this.
_LONGEST_TUPLE = 32


@public(Form.METHOD, name="__getitem__")
def _read(self: Tensor, subscript: Any) -> Tensor:
    items = _items(subscript, self)
    cuts, indices = _split([_as_int(item) for item in items], self)
    if not indices:
        return _view(self, cuts)
    return advanced.index(_view_if_cut(self, cuts), indices)


@public(Form.METHOD, name="__setitem__")
def _write(self: Tensor, subscript: Any, value: Any) -> None:
    items = _items(subscript, self)
    # A write needs no view, so a 0-d tensor is not read unless it would displace other indices.
    if any(isinstance(item, bool | Tensor) and not _is_position(item) for item in items):
        items = [_as_int(item) for item in items]
    cuts, indices = _split(items, self)
    target = _view_if_cut(self, cuts)
    if not isinstance(value, Tensor):
        kind = type(value).__name__
        value = plain_number(value)
        require(value is not None, f"can't assign a {kind} to a tensor", TypeError)
        value = basics.full((), value, self.dtype, device=self._storage.device)
    if indices:
        if value.ndim == 0:
            value = to(value, self)
        apply_in_place("index_put_", advanced.index_put, target, indices, value)
        return
    extra = value.ndim - target.ndim
    if extra > 0 and all(size == 1 for size in value.shape[:extra]):
        value = reshape(value, value.shape[extra:])
    if value.ndim == 0:
        fill_(target, value)
    else:
        copy_(target, value)


@public(Form.METHOD, name="__contains__")
def _contains(self: Tensor, element: Any) -> bool:
    require(
        isinstance(element, Tensor) or plain_number(element) is not None,
        f"only supports a tensor or a number, not {type(element).__name__}",
    )
    return bool((self == element).any())


def _items(subscript: Any, x: Tensor) -> list[Any]:
    """Ints, bools, slice triples, None, `...` and tensors on the device of `x`."""
    if isinstance(subscript, tuple) or (type(subscript) is list and _stands_for_tuple(subscript)):
        return [_item(item, x) for item in subscript]
    return [_item(subscript, x)]


def _stands_for_tuple(items: list[Any]) -> bool:
    nested = (Tensor, Sequence, np.ndarray, slice, type(None), type(...))
    return len(items) < _LONGEST_TUPLE and any(isinstance(item, nested) for item in items)


def _item(item: Any, x: Tensor) -> Any:
    kind = type(item)
    if kind is int or kind is bool or item is None or item is ...:
        return item
    if kind is slice:
        return _bound(item.start), _bound(item.stop), _bound(item.step)
    if isinstance(item, Tensor):
        return to(item, x._storage.device)
    if isinstance(item, np.integer | np.bool_):
        return item.item()
    if isinstance(item, list | tuple | range | np.ndarray):
        listed = tensor(item, device=x._storage.device)
        return listed if listed.dtype in advanced.MASK_DTYPES else to(listed, dtypes.int64)
    if hasattr(item, "__index__"):
        return operator.index(item)
    refuse(
        "only integers, slices (`:`), ellipsis (`...`), None and long or bool tensors are valid "
        f"indices (got {kind.__name__})",
        IndexError,
    )


def _bound(bound: Any) -> int | None:
    return bound if bound is None or type(bound) is int else operator.index(bound)


def _is_position(item: Any) -> bool:
    return isinstance(item, Tensor) and not item.ndim and item.dtype in advanced.POSITION_DTYPES


def _as_int(item: Any) -> Any:
    """A 0-d integer tensor selects a view, as an int does, and that takes its value."""
    if isinstance(item, Tensor) and not item.ndim:
        integral = item.dtype in dtypes.INTEGER and item.dtype not in advanced.MASK_DTYPES
        return int(item) if integral else item
    return item


def _span(item: Any) -> int:
    """How many dimensions an item addresses."""
    if isinstance(item, Tensor):
        return item.ndim if item.dtype in advanced.MASK_DTYPES else 1
    return type(item) is int or type(item) is tuple


def _split(items: list[Any], x: Tensor) -> tuple[tuple[_Cut, ...], list[Tensor | None]]:
    """The cuts that make a view, and the indices into that view."""
    spare = x.ndim - sum(map(_span, items))
    require(spare >= 0, f"too many indices for tensor of dimension {x.ndim}", IndexError)
    cuts: list[_Cut] = []
    indices: list[Any] = []
    for item in items:
        if type(item) is int:
            cuts.append(item)
        elif item is None or type(item) is tuple:
            cuts.append(item)
            indices.append(None)
        elif item is ...:
            cuts += [_WHOLE] * spare
            indices += [None] * spare
            spare = 0
        elif span := _span(item):
            cuts += [_WHOLE] * span
            indices.append(item)
        else:
            # A bool or a 0-d mask adds a dimension, and picks its one position or none.
            cuts.append(None)
            if type(item) is bool:
                indices.append(basics.full((int(item),), 0, dtypes.int64, device=x._storage.device))
            else:
                indices.append(reshape(item, 1))
    while indices and indices[-1] is None:
        indices.pop()
    return tuple(cuts), indices


@lru_cache(maxsize=MEMO_SIZE)
def _cut(layout: Layout, cuts: tuple[_Cut, ...]) -> Layout:
    dim = 0
    for cut in cuts:
        if isinstance(cut, int):
            layout = transforms.selected(layout, dim, cut)
            continue
        if cut is None:
            layout = transforms.unsqueezed(layout, dim)
        elif cut != _WHOLE:
            require(cut[2] is None or cut[2] > 0, "step must be greater than zero", ValueError)
            taken = range(layout.shape[dim])[slice(*cut)]
            layout = transforms.sliced(layout, dim, taken.start, len(taken), taken.step)
        dim += 1
    return layout


def _view(x: Tensor, cuts: tuple[_Cut, ...]) -> Tensor:
    return aliasing.partial_view("slice", x, lambda layout: _cut(layout, cuts))


def _view_if_cut(x: Tensor, cuts: tuple[_Cut, ...]) -> Tensor:
    return x if _cut(x._layout, cuts) == x._layout else _view(x, cuts)

"""What a forward graph saves for backward, as one tensor.

PyTorch would make, save and unpack a tensor for each activation, which takes longer than the rest
of a step's Python. What shares memory with an input or a result is still saved as it is, so that
autograd sees a write to it.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch
from torch import Tensor, fx

from lazytensor import dtypes
from lazytensor.ir.node import Node
from lazytensor.ir.types import TensorType
from lazytensor.torch import tensors
from lazytensor.torch.dynamo.internals import memory, traced
from lazytensor.views.layout import Layout, contiguous
from lazytensor.views.storage import Storage


class Form:
    """For each tensor, the number of its storage and its layout. Interned, as a quick key."""

    def __init__(self, views: Sequence[tuple[int, Layout]]) -> None:
        self.views = views


_forms: WeakValueDictionary[Any, Form] = WeakValueDictionary()


class Bundle(Storage):
    """Its own value means nothing."""

    def __init__(self, members: list[Storage], form: Form) -> None:
        kind = TensorType((), dtypes.uint8, members[0].device)
        super().__init__(Node.holding(np.zeros((), np.uint8), kind), contiguous(kind))
        self.members, self.form = members, form

    def as_tensor(self) -> Tensor:
        return tensors.holding(self, tensors.template(self.layout))


def pack(saved: list[Tensor]) -> Tensor:
    numbers: dict[Storage, int] = {}
    views = [
        (numbers.setdefault(tensors.storage_of(x), len(numbers)), tensors.layout_of(x))
        for x in map(_covering, saved)
    ]
    members = [Storage(each.node, each.layout) for each in numbers]
    key = *views, *[(each.node.type, each.layout) for each in members]
    return Bundle(members, _forms.setdefault(key, Form(views))).as_tensor()


def _covering(x: Tensor) -> Tensor:
    """`x`, or a copy if it is not all of its storage as that stands."""
    view, whole = tensors.layout_of(x).unexpanded(), tensors.storage_of(x).layout
    covers = view.is_dense and (view.size, view.dtype) == (whole.size, whole.dtype)
    return x if covers and not (x.is_conj() or x.is_neg()) else x.clone()


def unpack(packed: Tensor) -> list[Tensor]:
    bundle = tensors.storage_of(packed)
    assert isinstance(bundle, Bundle)
    wholes = [tensors.wrap(each.node, each.layout) for each in bundle.members]
    return [wholes[i].as_strided(view.shape, view.strides) for i, view in bundle.form.views]


def bundle_saved(
    forward: fx.GraphModule, backward: fx.GraphModule, results: int, needs_all: bool
) -> None:
    """Rewrite both graphs. What follows the first `results` outputs is saved, and goes by name.

    If every backward pass `needs_all` that is saved, one view of a tensor shows a write to any.
    """
    (output,) = forward.graph.find_nodes(op="output")
    inputs = {node.name: node for node in backward.graph.find_nodes(op="placeholder")}
    kept, saved = list(output.args[0][:results]), list(output.args[0][results:])
    given = forward.graph.find_nodes(op="placeholder")
    reachable = {None, *map(memory_of, (*kept, *given, *stored(forward).values()))}
    chosen, watched = [], set()
    for node in (each for each in saved if each.name in inputs):
        place = memory_of(node)
        if place not in reachable or (place in watched and node.op == "call_function"):
            chosen.append(node)
        elif place and needs_all:
            watched.add(place)
    if len(chosen) < 2:
        return
    stand_in = chosen[0].meta["val"].new_empty((), dtype=tensors.TORCH_DTYPES[dtypes.uint8])
    with forward.graph.inserting_before(output):
        packed = forward.graph.call_function(pack, (chosen,))
    with backward.graph.inserting_before(inputs[chosen[0].name]):
        bundle = backward.graph.placeholder("bundle")
    packed.meta["val"] = bundle.meta["val"] = stand_in
    with backward.graph.inserting_before(list(inputs.values())[-1].next):
        unpacked = backward.graph.call_function(unpack, (bundle,))
        for position, node in enumerate(chosen):
            item = backward.graph.call_function(operator.getitem, (unpacked, position))
            inputs[node.name].replace_all_uses_with(item)
    for node in chosen:
        backward.graph.erase_node(inputs[node.name])
    saved[saved.index(chosen[0])] = packed
    dropped = set(chosen)
    output.args = ((*kept, *(node for node in saved if node not in dropped)),)
    forward.recompile()
    backward.recompile()


def stored(forward: fx.GraphModule) -> dict[fx.Node, fx.Node]:
    """The new value of each input that the graph itself writes to.

    But for one of several results: so come batch norm's statistics, which autograd does not watch.
    """
    copies = forward.graph.find_nodes(op="call_function", target=torch.ops.aten.copy_.default)
    return {x.args[0]: x.args[1] for x in copies if x.args[1].target is not operator.getitem}


def memory_of(node: Any) -> int | None:
    """None, unless the node's value is a tensor of the device."""
    value = traced(node)
    return memory(value) if isinstance(value, Tensor) and tensors.is_lazy(value) else None

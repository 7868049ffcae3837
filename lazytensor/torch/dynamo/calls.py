"""A forward or backward graph of ATen ops as one Call.

The graph runs op by op once for each form of its inputs, and what that records becomes the Call.
It goes on running op by op, as lazily as any other code, if it has effects that a Call would skip.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx

from lazytensor.config import settings
from lazytensor.errors import Untraceable
from lazytensor.ir.node import picker
from lazytensor.replay.recorded_call import RecordedCall, Start, Unreplayable
from lazytensor.replay.variants import Variants
from lazytensor.runtime import interrupts
from lazytensor.runtime.record.recomputation import Recomputation
from lazytensor.runtime.step import barrier
from lazytensor.runtime.step.thread import Effects, local
from lazytensor.torch import internals, tensors
from lazytensor.torch.dispatch.calling import precision, product_switches
from lazytensor.torch.dynamo.bundles import Bundle, Form
from lazytensor.torch.dynamo.internals import OpOverload, is_view, makes_new_tensors, writes
from lazytensor.torch.dynamo.strides import conformed
from lazytensor.views.storage import Storage

aten = torch.ops.aten
# A key in `node.meta`. It marks the nodes of a backward graph that recompute the forward graph's.
REPEATED = "lazytensor_repeated"
_PURE_NAMESPACES = ("aten", "prims", internals.NAME)
# Their functions have no effects: arithmetic on sizes, `getitem`, bundles and absent gradients.
_PURE_MODULES = ("_operator", "math", "torch", Bundle.__module__, f"{__package__}.gradients")
_PURE_HIGHER_ORDER = "flex_attention", "flex_attention_backward"
_held_of = attrgetter("node.type", "layout.strides")


def draws(node: fx.Node) -> bool:
    return torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())


def _is_lazy(value: Any) -> bool:
    return isinstance(value, Tensor) and tensors.is_lazy(value)


def _has_other_effects(node: fx.Node) -> bool:
    """Whether it depends on, or changes, more than lazy tensors and numbers."""
    target, value = node.target, node.meta.get("val")
    if node.op == "placeholder":
        return isinstance(value, Tensor) and not _is_lazy(value) and value.ndim > 0
    if node.op != "call_function":
        return False
    if getattr(target, "__name__", "") in _PURE_HIGHER_ORDER:
        return False
    if not isinstance(target, OpOverload):
        return getattr(target, "__module__", None) not in _PURE_MODULES
    first = value[0] if isinstance(value, list | tuple) else value
    is_foreign = target.namespace not in _PURE_NAMESPACES
    return is_foreign or ((draws(node) or writes(target)) and not _is_lazy(first))


class _Interpreter(fx.Interpreter):
    def __init__(self, module: fx.GraphModule) -> None:
        super().__init__(module)
        self.extra_traceback = False
        self._recomputation: Recomputation | None = None

    def run_node(self, node: fx.Node) -> Any:
        state, modules = local.state, node.meta.get("nn_module_stack")
        if node.meta.get(REPEATED):
            self._recomputation = self._recomputation or Recomputation()
        elif self._recomputation:
            self._recomputation.end()
            self._recomputation = None
        outer = state.scope
        try:
            if modules:
                path = list(modules.values())[-1][0]
                inner = path.partition("]")[2].replace("._modules['", ".").replace("']", "")
                state.scope = (outer or "compiled") + inner
            result = super().run_node(node)
            is_new = isinstance(node.target, OpOverload) and makes_new_tensors(node.target)
            return conformed(result, node.meta.get("val")) if is_new else result
        finally:
            state.scope = outer

    def call_function(self, target: Any, args: Any, kwargs: Any) -> Any:
        # A saved tensor or a gradient may come with other strides than it was traced with.
        reshapes = target is aten.view.default or target is aten._unsafe_view.default
        return (aten.reshape.default if reshapes else target)(*args, **kwargs)

    def output(self, target: Any, args: Any, kwargs: Any) -> Any:
        # Autograd would let nobody write to a result that it knows to be a view.
        return [x.detach() if isinstance(x, Tensor) and is_view(x) else x for x in args[0]]


class _New(NamedTuple):
    """A result that is the first to use a new storage."""

    storage: int
    like: Tensor


class _View(NamedTuple):
    """A result in the storage of an earlier tensor: an input, or else an earlier result."""

    tensor: int
    # Its shape, strides, and offset from that tensor's. None if it is that very tensor.
    geometry: Any


class _Packed(NamedTuple):
    storages: slice
    form: Form


class _Recording(NamedTuple):
    call: RecordedCall
    offsets: list[int]
    results: list[Any]


class GraphCaller:
    def __init__(self, module: fx.GraphModule) -> None:
        self._module, nodes = module, module.graph.nodes
        self._is_callable = not any(map(_has_other_effects, nodes))
        self._sees_offsets = any("as_strided" in str(node.target) for node in nodes)
        inputs = [node.meta.get("val") for node in nodes if node.op == "placeholder"]
        self._lazy = picker([i for i, value in enumerate(inputs) if _is_lazy(value)])
        self._others = picker([i for i, value in enumerate(inputs) if not _is_lazy(value)])
        held = (attrgetter(node.target)(module) for node in nodes if node.op == "get_attr")
        self._constants = list(filter(_is_lazy, held))
        # An empty list means that recording failed for such inputs, so they run op by op.
        self._recordings: Variants[_Recording] = Variants()

    def __call__(self, arguments: list[Any]) -> Any:
        state, given = local.state, [*self._lazy(arguments), *self._constants]
        if not self._is_callable or state.effects or settings.op_by_op:
            return _Interpreter(self._module).run(*arguments)
        forms, each_storage, offsets = tensors.described(given)
        if forms is None:
            return _Interpreter(self._module).run(*arguments)
        storages = list(dict.fromkeys(each_storage))
        key: Hashable = (
            (settings.revision, torch.get_default_dtype(), *state.devices),
            (precision("matmul"), product_switches("conv"), internals.is_deterministic()),
            repr([x.item() if isinstance(x, Tensor) else x for x in self._others(arguments)]),
            len(storages) < len(given) and _sharing(each_storage, offsets),
            forms,
            *map(_held_of, storages),
        )
        if Bundle in map(type, storages):
            bundle = next(each for each in storages if type(each) is Bundle)
            key, storages = (key, bundle.form), storages + bundle.members
        recordings = self._recordings.get(key)
        for call, then, results in recordings or ():
            shifts = {}
            if offsets != then:
                moves = zip(each_storage, offsets, then)
                shifts = {storages.index(x): now - old for x, now, old in moves if now != old}
            if (values := call.operands(storages, shifts)) is not None:
                return _results(results, call.run(storages, values), given)
        if recordings == []:
            return _Interpreter(self._module).run(*arguments)
        return self._record(key, arguments, given, storages)

    def _record(
        self, key: Hashable, arguments: list[Any], given: list[Tensor], storages: list[Storage]
    ) -> Any:
        state, effects, recording = local.state, Effects(may_hold_checks=True), None
        start = Start(state, storages)
        try:
            state.effects = effects
            outputs = _Interpreter(self._module).run(*arguments)
            state.effects = None
            if not effects.obstacle:
                recording = self._recording(start, effects, outputs, given)
        except Unreplayable:
            pass
        except Untraceable:
            if not effects.holds_checks:
                raise
        finally:
            state.effects = None
            # Checks of data were put off while recording, so their ops must be recorded anew.
            if effects.holds_checks and not recording:
                start.rewind()
        self._recordings.add(key, recording)
        if not recording:
            return _Interpreter(self._module).run(*arguments) if effects.holds_checks else outputs
        outputs = _results(recording.results, _take_over(start, recording.call), given)
        if effects.wants_barrier:
            barrier.run("torch.compile")
        return outputs

    def _recording(
        self, start: Start, effects: Effects, outputs: Any, given: list[Tensor]
    ) -> _Recording:
        results, made = _described(outputs, given, len(start.storages))
        movable = () if self._sees_offsets else given
        parts = {tensors.storage_of(x) for x in movable if x.nbytes < x.untyped_storage().nbytes()}
        numbers = [i for i, x in enumerate(start.storages) if x in parts]
        call = RecordedCall(start, effects, made, numbers)
        return _Recording(call, [x.storage_offset() for x in given], results)


@interrupts.shielded
def _take_over(start: Start, call: RecordedCall) -> list[Storage]:
    return call.run(list(start.storages), call.rewind(start), again=False)


def _sharing(storages: list[Storage], offsets: list[int]) -> Hashable:
    """For each tensor, the first one in its storage and how far behind that it starts."""
    firsts: dict[Storage, int] = {}
    found = [firsts.setdefault(storage, i) for i, storage in enumerate(storages)]
    return tuple([(first, offset - offsets[first]) for first, offset in zip(found, offsets)])


def _described(
    outputs: Sequence[Any], given: list[Tensor], count: int
) -> tuple[list[Any], list[Storage]]:
    """How to make the outputs again, and the new storages, which are numbered from `count`."""
    same = {id(x): i for i, x in enumerate(given)}
    users = {(tensors.storage_of(x), x.dtype): i for i, x in enumerate(given)}
    results: list[Any] = []
    made: dict[Storage, None] = {}
    for number, x in enumerate(outputs, len(given)):
        if not _is_lazy(x):
            results.append(x)
            continue
        storage = tensors.storage_of(x)
        if isinstance(storage, Bundle):
            first = count + len(made)
            results.append(_Packed(slice(first, first + len(storage.members)), storage.form))
            made |= dict.fromkeys(storage.members)
        elif id(x) in same:
            results.append(_View(same[id(x)], None))
        elif x.is_neg() or x.is_conj():
            raise Unreplayable("it returns a lazy conjugate")
        elif (storage, x.dtype) in users:
            first = users[storage, x.dtype]
            shift = x.storage_offset() - [*given, *outputs][first].storage_offset()
            results.append(_View(first, (x.shape, x.stride(), shift)))
        elif any(storage is other for other, _ in users):
            raise Unreplayable("it views a storage as two dtypes")
        else:
            like = internals.hollow_copy(x.detach())
            results.append(_New(count + len(made), like))
            made[storage], users[storage, x.dtype] = None, number
        same.setdefault(id(x), number)
    return results, list(made)


def _results(described: list[Any], storages: list[Storage], given: list[Tensor]) -> list[Any]:
    found: list[Any] = given.copy()
    for each in described:
        if type(each) is _New:
            found.append(tensors.holding(storages[each.storage], each.like))
        elif type(each) is _View:
            base = found[each.tensor]
            if each.geometry:
                shape, strides, shift = each.geometry
                base = base.as_strided(shape, strides, base.storage_offset() + shift).detach()
            found.append(base)
        elif type(each) is _Packed:
            found.append(Bundle(storages[each.storages], each.form).as_tensor())
        else:
            found.append(each.clone() if isinstance(each, Tensor) else each)
    return found[len(given) :]

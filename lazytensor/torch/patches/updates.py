"""The default updates of Adam and SGD as one node, where PyTorch sends up to ten `_foreach_` calls.

Half types keep PyTorch's own calls, which round after each.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_compiling

from lazytensor import dtypes
from lazytensor.config import settings
from lazytensor.ops.definition import Definition
from lazytensor.ops.optim import updates
from lazytensor.runtime.record.bind import record
from lazytensor.torch import internals, tensors
from lazytensor.torch.dispatch.shortcuts import Memoized, Repeatable

Update = Callable[..., None]
_node_of = attrgetter("node")
_type_of = attrgetter("node.type")
_ONE = torch.ones((), device="cpu")


def adam_as_one_node(stepwise: Update) -> Update:
    def update(*lists: Any, **options: Any) -> None:
        *state, steps = lists
        numbers = [options[name] for name in ("lr", "beta1", "beta2", "weight_decay", "eps")]
        switches = options["amsgrad"], options["maximize"], options["decoupled_weight_decay"]
        is_special = options["capturable"] or options["differentiable"]
        if not is_special and _is_plain(state[1], numbers, options) and steps[0].is_cpu:
            count, *others = set(map(Tensor.item, steps))
            if not others and _adam.call(*state, count + 1.0, *map(float, numbers), *switches)[0]:
                return torch._foreach_add_(steps, _ONE, alpha=1.0)
        return stepwise(*lists, **options)

    return update


def sgd_as_one_node(stepwise: Update) -> Update:
    def update(
        params: list[Tensor], grads: list[Tensor], buffers: list[Any], **options: Any
    ) -> None:
        numbers = [options[name] for name in ("weight_decay", "momentum", "lr", "dampening")]
        if not _is_plain(grads, numbers, options):
            return stepwise(params, grads, buffers, **options)
        running = [each for each in buffers if each is not None] if options["momentum"] else []
        is_first = bool(options["momentum"]) and not running
        if is_first:
            running = list(map(torch.zeros_like, params))
        switches = options["nesterov"], options["maximize"], is_first
        if not _sgd.call(params, grads, running, *map(float, numbers), *switches)[0]:
            return stepwise(params, grads, buffers, **options)
        if is_first:
            buffers[:] = running
        return None

    return update


def _is_plain(grads: list[Tensor], numbers: Sequence[Any], options: dict[str, Any]) -> bool:
    if is_compiling() or not grads or not tensors.is_lazy(grads[0]) or settings.force_fallback:
        return False
    scales = options["grad_scale"] is not None or options["found_inf"] is not None
    return not (
        scales or options.get("has_sparse_grad") or any(isinstance(x, Tensor) for x in numbers)
    )


def _update(op: Definition, params: list[Tensor], grads: list[Tensor], *rest: Any) -> tuple[bool]:
    """`rest` is the lists of state, and then the options. `op` returns its lists in their order.

    False if the call needs PyTorch's own steps, with their rules and errors.
    """
    state = [params, *(each for each in rest if type(each) is list)]
    written = list(chain.from_iterable(state))
    storages = tensors.whole_storages(written)
    if not storages or len(set(storages)) < len(storages):
        return (False,)
    types = list(map(_type_of, storages))
    count, kinds = len(grads), {(each.dtype, each.device) for each in set(types)}
    is_wide = types[0].dtype in (dtypes.float32, dtypes.float64)
    if len(kinds) > 1 or not is_wide or types != types[:count] * sum(map(bool, state)):
        return (False,)
    given, nodes = list(map(tensors.read, grads)), list(map(_node_of, storages))
    if [node.type for node in given] != types[:count]:
        return (False,)
    first, *others = (nodes[count * i : count * (i + 1)] for i in range(len(state)))
    results = record(op, (first, given, *others, *rest[len(others) :]))
    for storage, node in zip(storages, filter(None, results)):
        storage.replace(node)
    internals.bump_versions(written)
    return (True,)


def _memoized(op: Definition) -> Memoized:
    return Memoized(Repeatable(partial(_update, op), numbers_go_to=op), in_python=False)


_adam, _sgd = _memoized(updates.counted_adam), _memoized(updates.sgd)

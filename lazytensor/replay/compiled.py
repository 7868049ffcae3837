"""`lt.compile`: choosing between replaying a function and recording it."""

from __future__ import annotations

import functools
import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, NoReturn, TypeVar

from lazytensor.config import settings
from lazytensor.dtypes import DType
from lazytensor.errors import PerformanceWarning, warn
from lazytensor.ir.program import Capture, Program
from lazytensor.replay.plan import Plan
from lazytensor.replay.watching import Watcher, watching
from lazytensor.runtime import barrier, trees
from lazytensor.runtime.inference import plain_number
from lazytensor.runtime.state import local
from lazytensor.tensors.apply import defaults
from lazytensor.tensors.tape import Entry, grad_mode
from lazytensor.tensors.tensor import Tensor, alias
from lazytensor.views.layout import preserved
from lazytensor.views.storage import Storage

F = TypeVar("F", bound=Callable[..., Any])

_CAUSE = "lt.compile"
_SIGNATURES = 64
# For one signature: training and evaluation, say, or with and without gradients so far.
_VARIANTS = 4
_KEEPS_RECORDING = 10


def compile(fn: F) -> F:
    """Record `fn` once for each input signature, and from then on replay it without calling it.

    Tensors, optimizer state, random state and hyperparameters stay live. Other Python values,
    and what `fn` does in Python, are frozen when it is recorded.
    """
    if not callable(fn):
        raise TypeError(f"lt.compile takes a function, not {type(fn).__name__}")
    call = _Replayer(fn).call

    @functools.wraps(fn, updated=())
    def compiled(*arguments: Any, **keywords: Any) -> Any:
        return call(arguments, keywords)

    return compiled  # type: ignore[return-value]


class _Variant(NamedTuple):
    plan: Plan
    structure: trees.Structure
    # The results that needed a gradient.
    taped: list[int]


class _Call:
    """The arguments. A tensor is an input of the graph, unless autograd knows it by identity."""

    def __init__(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.leaves: list[Any] = []
        self.structure = trees.flatten(
            (arguments, keywords) if keywords else arguments, self.leaves
        )
        self.has_keywords = bool(keywords)
        self.positions: list[int] = []
        self.storages: list[Storage] = []
        self.is_pytorch = False
        key: list[Any] = [self.structure, self.has_keywords, _context()]
        for position, leaf in enumerate(self.leaves):
            if isinstance(leaf, Tensor) and not leaf._requires_grad:
                node = leaf._node()
                self.positions.append(position)
                self.storages.append(Storage(node, preserved(node.type, leaf._layout)))
                key += node.type, self.storages[-1].layout
            else:
                key.append(self._key(leaf))
        self.signature = tuple(key)

    def _key(self, leaf: Any) -> Hashable:
        torch = sys.modules.get("torch")
        self.is_pytorch |= bool(torch and isinstance(leaf, torch.Tensor | torch.nn.Module))
        if self.is_pytorch or isinstance(leaf, Tensor):
            # The recording's guards keep such a tensor alive, so its id is not reused.
            return id(leaf)
        if not isinstance(leaf, Hashable):
            raise TypeError(
                f"lt.compile: a {type(leaf).__name__} cannot be an argument, since changes to it "
                "would go unseen; pass a tensor (lt.tensor) or a hashable value"
            )
        return type(leaf), repr(leaf) if isinstance(leaf, float | complex) else leaf

    def apply(self, function: Callable[..., Any], stand_ins: list[Tensor]) -> Any:
        leaves = dict(enumerate(self.leaves)) | dict(zip(self.positions, stand_ins))
        given = trees.unflatten(self.structure, iter(leaves.values()))
        return function(*given[0], **given[1]) if self.has_keywords else function(*given)

    def write_back(self, written: Sequence[int]) -> None:
        for number in written:
            tensor = self.leaves[self.positions[number]]
            tensor._storage.write(tensor._layout, self.storages[number].node)


def _context() -> Hashable:
    devices = local.state.devices
    return (
        grad_mode.enabled,
        grad_mode.autocast,
        defaults.float_dtype,
        devices[-1] if devices else None,
        settings.matmul_precision,
        settings.force_fallback,
    )


class _Replayer:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._variants: OrderedDict[Hashable, list[_Variant]] = OrderedDict()
        self._recordings_in_a_row = 0
        self._uses_pytorch = False

    def call(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        state = local.state
        if state.script or settings.op_by_op:
            return self._function(*arguments, **keywords)
        if self._uses_pytorch or (call := _Call(arguments, keywords)).is_pytorch:
            result = self._function(*arguments, **keywords)
            barrier.run(_CAUSE, ends_step=True)
            return result
        barrier.run("entering lt.compile")
        for plan, structure, taped in self._variants.get(call.signature, ()):
            if plan.guards.hold() and (results := plan.replay(state, call.storages)) is not None:
                self._recordings_in_a_row = 0
                call.write_back(plan.written_arguments)
                return _assemble(structure, results, taped)
        return self._record(call)

    def _record(self, call: _Call) -> Any:
        barrier.raise_data_error(_CAUSE)
        watcher, results = Watcher(), list[Any]()
        watcher.guards.on_variables(self._function)
        stand_ins = [alias(storage, storage.layout) for storage in call.storages]
        for stand_in in stand_ins:
            watcher.take_argument(stand_in)
        for leaf in call.leaves:
            if isinstance(leaf, Tensor) and leaf._requires_grad:
                watcher.notice(leaf, "_storage", False)
        with watching(watcher):
            result = call.apply(self._function, stand_ins)
        self._uses_pytorch = watcher.met_another_front_end
        structure = trees.flatten(result, results)
        plans: list[Plan] = []

        def observe(program: Program, capture: Capture) -> Program:
            plans.append(Plan(watcher, stand_ins, results, program, capture))
            return plans[-1].program

        try:
            barrier.run(_CAUSE, ends_step=True, observer=None if self._uses_pytorch else observe)
        finally:
            call.write_back([i for i, storage in enumerate(call.storages) if storage.version])
        if self._uses_pytorch:
            return result
        taped = [i for i, x in enumerate(results) if isinstance(x, Tensor) and x.grad_fn]
        for question, answer in watcher.assumptions:
            watcher.guards.on_answer(question, answer)
        obstacle = _obstacle(watcher, plans, results)
        if plans and not obstacle:
            for question, answer in watcher.gradient_forms:
                watcher.guards.on_answer(question, answer)
            self._keep(call.signature, _Variant(plans[0], structure, taped))
        self._recordings_in_a_row += bool(plans)
        if self._recordings_in_a_row == _KEEPS_RECORDING:
            why = obstacle or "its arguments' shapes or values, or what it uses, keep changing"
            warn(f"lt.compile keeps recording this function: {why}", PerformanceWarning)
        return _assemble(structure, results, taped)

    def _keep(self, signature: Hashable, variant: _Variant) -> None:
        self._variants[signature] = [variant, *self._variants.pop(signature, [])][:_VARIANTS]
        if len(self._variants) > _SIGNATURES:
            self._variants.popitem(last=False)


def _obstacle(watcher: Watcher, plans: list[Plan], results: list[Any]) -> str | None:
    """Why this recording must not be replayed, if it must not."""
    for leaf in results:
        if not isinstance(leaf, Tensor | str | DType | None) and plain_number(leaf) is None:
            return f"it returns a {type(leaf).__name__}, which may hide tensors"
    if len(plans) > 1:
        return "it uses more than one device"
    if watcher.reads_what_it_changed:
        return "it reads a hyperparameter after changing one"
    if not watcher.guards.hold():
        return "it rebinds an attribute or variable that it uses; change tensors in place"
    return None


class _NoTape(Entry):
    name = "compiled"

    def backward(self, grads: list[Any]) -> NoReturn:
        raise RuntimeError(
            "gradients cannot flow back into a function under lt.compile; call backward() inside it"
        )


def _assemble(structure: trees.Structure, results: list[Any], taped: list[int]) -> Any:
    for position in taped:
        tensor = results[position]
        results[position] = _NoTape((), 1, None).adopt(alias(tensor._storage, tensor._layout))
    return trees.unflatten(structure, iter(results))

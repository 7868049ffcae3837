"""PyTorch's `scan`, `while_loop` and `cond` as XLA's, and what `lt.scan` needs of its autograd.

PyTorch calls these three below autograd, with pure functions. What cannot be traced goes to its own
loops in Python, which also raise its errors.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from lazytensor.errors import Untraceable
from lazytensor.frontend import registry, scan
from lazytensor.frontend.bodies import Body, Tracer, traced_or
from lazytensor.ir import control
from lazytensor.ir.types import TensorType
from lazytensor.replay import watching
from lazytensor.runtime.record.bind import record
from lazytensor.torch import internals
from lazytensor.torch.dispatch.calling import map_leaves
from lazytensor.torch.tensors import is_lazy, read, wrap

Function = Callable[..., Any]


def install() -> None:
    autograd = registry.Autograd(
        torch.autograd.Function, torch.is_grad_enabled, torch.stack, _watch
    )
    registry.add_autograd(Tensor, autograd)
    watching.STATE_OF[Tensor] = _state_of
    watching.STATE_OF[torch.Generator] = _random_state
    watching.RANDOM_STATES.append(partial(_random_state, torch.default_generator))
    for name, lowered in ("scan", _scan), ("while_loop", _while_loop), ("cond", _cond):
        internals.serve_control_flow(name, partial(_either, name, lowered))


def _state_of(tensor: Tensor) -> Any:
    """A write to a lazy tensor shows in the trace. An inference tensor has no version to ask."""
    with internals.without_modes():
        if is_lazy(tensor):
            return registry.locate(tensor)
        return object() if tensor.is_inference() else tensor._version


def _random_state(generator: torch.Generator) -> bytes | None:
    with internals.without_modes():
        return generator.get_state().numpy().tobytes() if generator.device.type == "cpu" else None


def _either(name: str, lowered: Function, plain: Function, /, *args: Any, **kwargs: Any) -> Any:
    if name == "cond" and not (isinstance(args[0], Tensor) and is_lazy(args[0])):
        return plain(*args, **kwargs)
    return traced_or(name, partial(lowered, *args, **kwargs), partial(plain, *args, **kwargs))


def _traced(function: Function, types: Sequence[TensorType]) -> tuple[Body, Any]:
    """Also what `function` returned. The body's results are the lazy tensors among that."""
    before = torch.get_rng_state()
    with Tracer() as tracer:
        try:
            result = function(*(wrap(tracer.parameter(each)) for each in types))
        finally:
            has_drawn = not torch.get_rng_state().equal(before)
            if has_drawn:
                torch.set_rng_state(before)
        if has_drawn:
            raise Untraceable("it draws random numbers on the host")
        return tracer.body([read(x) for x in _listed(result) if x is not None]), result


def _listed(result: Any) -> Sequence[Any]:
    return result if isinstance(result, list | tuple) else [result]


def _like(result: Any, nodes: Sequence[Any]) -> Any:
    tensors = map(wrap, nodes)
    return map_leaves(lambda x: x if x is None else next(tensors), result)


def _scan(combine: Function, init: Any, xs: Any, others: Any) -> Any:
    carry, rows = list(map(read, init)), list(map(read, xs))
    types = [x.type for x in carry] + list(map(scan.row_of, rows))
    body, result = _traced(lambda *given: tuple(combine(*given, *others)), types)
    return _like(result, scan.loop(body, carry, rows, range(len(types))))


def _while_loop(goes_on: Function, step: Function, carried: Any, others: Any) -> Any:
    def turn(*given: Tensor) -> tuple[Tensor, ...]:
        new = step(*given, *others)
        return goes_on(*new, *others), *new

    carry = list(map(read, carried))
    body, _ = _traced(turn, [x.type for x in carry])
    start = [read(goes_on(*carried, *others)), *carry]
    return tuple(map(wrap, record(control.while_loop, (start, *body[1:], body.call))))


def loop(goes_on: Function, step: Function, state: Sequence[Tensor]) -> Sequence[Tensor]:
    """`while_loop`, for a kernel of the device."""

    def in_python() -> Sequence[Tensor]:
        carried = state
        while goes_on(*carried):
            carried = step(*carried)
        return carried

    return traced_or("a loop", partial(_while_loop, goes_on, step, state, ()), in_python)


def _cond(choice: Tensor, if_true: Function, if_false: Function, operands: Any) -> Any:
    given = [read(x) for x in operands if isinstance(x, Tensor)]

    def traced(branch: Function) -> tuple[Body, Any]:
        def call(*tensors: Tensor) -> Any:
            new = iter(tensors)
            return branch(*(next(new) if isinstance(x, Tensor) else x for x in operands))

        return _traced(call, [x.type for x in given])

    (first, result), (second, other) = traced(if_true), traced(if_false)
    if [x is None for x in _listed(result)] != [x is None for x in _listed(other)]:
        raise Untraceable("its branches return other things")
    closed_over = first.operands + second.operands, first.numbers + second.numbers
    arguments = read(choice), given, *closed_over, first.call, second.call
    return _like(result, record(control.cond, arguments))


class _Closures(TorchFunctionMode):
    """Puts a view in the place of each older tensor that needs a gradient, to stop a pass there."""

    def __init__(self, arguments: list[Tensor]) -> None:
        super().__init__()
        self._start, self._arguments = internals.next_sequence_number(), arguments
        # By the tensor's id: itself, a view for the loop as a whole, and one for its body.
        self._found: dict[int, tuple[Tensor, Tensor, Tensor]] = {}

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        named = {name: map_leaves(self._inner, x) for name, x in (kwargs or {}).items()}
        return function(*map_leaves(self._inner, args), **named)

    def _inner(self, x: Any) -> Any:
        # The mode of a loop around this one would answer for its own view.
        with internals.without_modes():
            if not (isinstance(x, Tensor) and x.requires_grad and torch.is_grad_enabled()):
                return x
            is_new = x.grad_fn and internals.sequence_number(x.grad_fn) >= self._start
        if is_new or any(x is each for each in self._arguments):
            return x
        if id(x) not in self._found:
            self._found[id(x)] = x, (whole := x.view_as(x)), whole.view_as(x)
        return self._found[id(x)][2]

    def pull(self, pairs: list[tuple[Any, Any]], inputs: list[Tensor]) -> Any:
        outputs, seeds = zip(*pairs)
        _, wholes, inner = zip(*self._found.values()) if self._found else ((), (), ())
        self._check_ends(outputs, {x.grad_fn for x in inner})
        grads = torch.autograd.grad(outputs, [*inputs, *inner], seeds, True, allow_unused=True)
        closed_over = zip(wholes, grads[len(inputs) :])
        return grads[: len(inputs)], [pair for pair in closed_over if pair[1] is not None]

    def _check_ends(self, outputs: Sequence[Tensor], ends: set[Any]) -> None:
        """A custom Function takes its tensors past the mode."""
        nodes, seen = [x.grad_fn for x in outputs], {None, *ends}
        for node in nodes:
            if node not in seen:
                seen.add(node)
                leaf = getattr(node, "variable", None)
                is_stray = leaf is not None and not any(leaf is x for x in self._arguments)
                if is_stray or internals.sequence_number(node) < self._start:
                    raise Untraceable("a gradient leaves it unseen")
                nodes.extend(following for following, _ in node.next_functions)


def _watch(function: Function, arguments: list[Tensor]) -> tuple[list[Tensor], registry.Pull]:
    with _Closures(arguments) as closures:
        return [x.view_as(x) for x in function(arguments)], closures.pull

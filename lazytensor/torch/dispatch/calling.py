"""Recording a matched op for PyTorch's arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor, get_default_dtype

from lazytensor.errors import Refusal
from lazytensor.ir.instruction import Instruction
from lazytensor.ir.node import Node
from lazytensor.ir.op import Op
from lazytensor.ops.definition import Definition, Trait
from lazytensor.runtime import devices
from lazytensor.runtime.record import transfers
from lazytensor.runtime.record.bind import emit, prepare
from lazytensor.runtime.record.random import count_draw
from lazytensor.torch import tensors
from lazytensor.torch.dispatch.matching import Target
from lazytensor.torch.handles import Generator
from lazytensor.torch.internals import (
    fp32_precision,
    is_cudnn_deterministic,
    is_deterministic,
    is_jit_tracing,
)
from lazytensor.torch.kernels.releases import retype
from lazytensor.torch.tensors import DTYPES, read
from lazytensor.views.layout import Layout

# Takes the target's arguments, and a list that collects the layouts of the tensors among them.
# Returns a node, or a tuple of nodes and None.
Recorder = Callable[[Sequence[Any], list[Layout]], Any]
# The instructions that calls of ATen's overloads have made.
called: WeakSet[Instruction] = WeakSet()


def _read_list(items: list[Any], views: list[Layout]) -> list[Any]:
    if items and type(items[0]) is int:
        return items
    return [read(item, views) if isinstance(item, Tensor) else item for item in items]


def _read_indices(items: list[Tensor | None], views: list[Layout]) -> list[Node | None]:
    """As on CUDA, index tensors may stay on the CPU."""
    return [x if x is None else tensors.upload(x) if x.is_cpu else read(x) for x in items]


def _draw_seed(generator: torch.Generator, views: list[Layout]) -> int:
    count_draw()
    place = tensors.ours_as_cpu(generator.device)
    return torch.randint(2**63 - 1, (), generator=generator, device=place).item()


_CONVERSIONS: dict[type, Callable[[Any, list[Layout]], Any]] = {
    list: _read_list,
    torch.dtype: lambda dtype, views: DTYPES[dtype],
    torch.Generator: _draw_seed,
    Generator: _draw_seed,
}


def precision(multiplier: str) -> str | None:
    """What PyTorch's switches for CUDA allow. "medium" shows only in that for the CPU."""
    if fp32_precision("cuda", multiplier) != "tf32":
        return None
    return "medium" if fp32_precision("mkldnn", multiplier) == "bf16" else "high"


def product_switches(multiplier: str) -> tuple[str | None, bool, bool]:
    """For the key of a memo: the switches that only products follow."""
    return precision(multiplier), is_cudnn_deterministic(), is_jit_tracing()


def wants_determinism(op: Op) -> bool:
    return is_deterministic() or (op.multiplier == "conv" and is_cudnn_deterministic())


def recorder(target: Target, name: str) -> Recorder:
    op = target if isinstance(target, Definition) else None
    indexes = op is not None and Trait.CPU_INDICES in op.traits
    conversion_for = (_CONVERSIONS | {list: _read_indices} if indexes else _CONVERSIONS).get

    def record(arguments: Sequence[Any], views: list[Layout]) -> Any:
        nodes = []
        for argument in arguments:
            if isinstance(argument, Tensor):
                argument = read(argument, views)
            elif convert := conversion_for(type(argument)):
                argument = convert(argument, views)
            nodes.append(argument)
        try:
            if op is None:
                return target(*nodes)
            wish = op.multiplier and precision(op.multiplier)
            call = prepare(op, nodes, None, DTYPES[get_default_dtype()], wish)
        except Refusal as refusal:
            raise refusal.naming(name) from None
        except RuntimeError as error:
            retype(error)
            if not gather_on_current_device(nodes, arguments):
                raise
            return record(arguments, [])
        called.add(call[0])
        return emit(*call)

    def record_and_mutate(arguments: Sequence[Any], views: list[Layout]) -> Any:
        assert op is not None
        results, changes = op.split_mutations(arguments, record(arguments, views))
        for tensor, node in changes:
            tensors.write(tensor, node)
        return results

    return record_and_mutate if op is not None and op.mutates else record


def flatten(arguments: Sequence[Any], kind: type) -> list[Any]:
    """The arguments of type `kind`, also from inside lists."""
    groups = (each if isinstance(each, list | tuple) else (each,) for each in arguments)
    return [item for group in groups for item in group if isinstance(item, kind)]


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """`function` applied inside lists and tuples.

    A closure that called itself would be a cycle, and so keep nodes alive and bar their donation.
    """
    if type(value) in (list, tuple):
        return type(value)([map_leaves(function, item) for item in value])
    return function(value)


def gather_on_current_device(nodes: Sequence[Any], arguments: Sequence[Any]) -> bool:
    """PyTorch sees one device, so tensors made under different `lt.device`s move when they meet.

    Returns whether any did.
    """
    if len({node.type.device for node in flatten(nodes, Node)}) < 2:
        return False
    here = devices.current()
    storages = {tensors.storage_of(x) for x in flatten(arguments, Tensor) if tensors.is_lazy(x)}
    strays = [storage for storage in storages if storage.device != here]
    for storage in strays:
        storage.node = transfers.transfer(storage.node, here)
    return bool(strays)

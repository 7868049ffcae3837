"""Calling one sample, forward and backward, on the CPU or on the device."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch.testing._internal.opinfo.core import OpInfo
from torch.utils._pytree import tree_leaves, tree_map

from tools.sweep import unspecified
from tools.sweep.suite import Sample

DEVICE = "lazytensor"

# Positional arguments that PyTorch wants on the CPU whatever the device.
_HOST_ARGUMENTS = {"tensor_split": 1}
Widening = Mapping[torch.dtype, torch.dtype]
TO_DOUBLE = {
    torch.bfloat16: torch.float64,
    torch.float16: torch.float64,
    torch.float32: torch.float64,
    torch.complex64: torch.complex128,
}


@dataclass
class Outcome:
    results: list[Any]
    gradients: list[torch.Tensor | None]
    # The whole storage of each input after the call, so that a stray write shows too.
    storages: list[torch.Tensor]

    def map(self, function: Callable[[torch.Tensor], torch.Tensor]) -> Outcome:
        def each(values: list[Any]) -> list[Any]:
            return [function(x) if isinstance(x, torch.Tensor) else x for x in values]

        return Outcome(each(self.results), each(self.gradients), each(self.storages))


class _Copier:
    """Copies arguments to a device with their strides, offsets and sharing of storage."""

    def __init__(self, device: str, wide: Widening) -> None:
        self.device, self.wide = device, wide
        self.storages: dict[tuple[int, torch.dtype], torch.Tensor] = {}
        self.tensors: dict[int, torch.Tensor] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            if id(value) not in self.tensors:
                self.tensors[id(value)] = self._copy(value).requires_grad_(value.requires_grad)
            return self.tensors[id(value)]
        if isinstance(value, torch.dtype):
            return self._dtype(value)
        if isinstance(value, str | torch.device) and str(value) == "cpu":
            return type(value)(self.device)
        return value

    def _dtype(self, dtype: torch.dtype) -> torch.dtype:
        return self.wide.get(dtype, dtype)

    def _copy(self, tensor: torch.Tensor) -> torch.Tensor:
        if tensor.layout is not torch.strided:
            return tensor.detach().to(self.device, copy=True)
        key = tensor.untyped_storage()._cdata, tensor.dtype
        if key not in self.storages:
            whole = torch.empty(0, dtype=tensor.dtype).set_(tensor.untyped_storage())
            self.storages[key] = whole.to(self._dtype(tensor.dtype), copy=True).to(self.device)
        view = self.storages[key].as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        view = view.conj() if tensor.is_conj() else view
        return (view._neg_view() if tensor.is_neg() else view).detach()


def call(
    entry: OpInfo, sample: Sample, device: str, backward: bool = True, wide: Widening | None = None
) -> Outcome:
    """Run the sample on fresh copies of its inputs. `wide` replaces some dtypes."""
    copy = _Copier(device, wide or {})
    on_host = _HOST_ARGUMENTS.get(entry.name)
    args = [x if i == on_host else _map(copy, x) for i, x in enumerate(sample.args)]
    op = unspecified.ON_THE_CPU.get(entry.name, entry.op) if device == "cpu" else entry.op
    # A factory that is told no device would stay on the CPU.
    placed = {"device": device} if entry.is_factory_function else {}
    results = op(*args, **placed | _map(copy, sample.kwargs))
    leaves = [tensor for tensor in copy.tensors.values() if tensor.requires_grad]
    gradients = []
    if backward and leaves:
        part = unspecified.DIFFERENTIABLE_PARTS.get(entry.name, sample.differentiable_part)
        gradients = _gradients(tree_leaves(part(results)), leaves)
    # Reading a view would need a graph of its own; a copy joins the pending one.
    outcome = Outcome(tree_leaves(results), gradients, []).map(_dense_copy)
    outcome.storages = list(copy.storages.values())
    return outcome


def call_in_a_wider_dtype(
    entry: OpInfo, sample: Sample, backward: bool, dtype: torch.dtype
) -> Outcome:
    """What the CPU would give if it had a kernel for `dtype`."""
    wider = torch.uint8 if dtype is torch.bool else torch.promote_types(dtype, torch.float64)
    outcome = call(entry, sample, "cpu", backward, {dtype: wider})
    return outcome.map(lambda x: x.to(dtype) if x.dtype is wider else x)


def _map(function: Callable[[Any], Any], value: Any) -> Any:
    return value if isinstance(value, torch.Size) else tree_map(function, value)


def _gradients(results: list[Any], leaves: list[torch.Tensor]) -> list[torch.Tensor | None]:
    results = [x for x in results if isinstance(x, torch.Tensor) and x.requires_grad]
    if not results:
        return []
    generator = torch.Generator().manual_seed(0)
    cotangents = [_cotangent(result, generator) for result in results]
    return list(torch.autograd.grad(results, leaves, cotangents, allow_unused=True))


def _cotangent(result: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    # Multiples of 1/64 below 2 are exact in every dtype, so each side gets the same numbers.
    parts = torch.randint(-127, 128, (2, *result.shape), generator=generator).float() / 64
    values = torch.complex(*parts) if result.is_complex() else parts[0]
    return values.to(result.dtype).to(result.device)


def _dense_copy(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.layout is not torch.strided:
        return tensor.detach().to_dense()
    return tensor.detach().clone(memory_format=torch.contiguous_format)

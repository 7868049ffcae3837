"""The entries of PyTorch's operator suite, and choosing among their samples."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.testing._internal import common_methods_invocations
from torch.testing._internal.common_utils import noncontiguous_like
from torch.testing._internal.opinfo.core import OpInfo, SampleInput
from torch.utils._pytree import tree_map_only

from tools.sweep.results import CUDA_ONLY, ERRORS

# The suite reseeds before each random op, which would make every draw the same.
common_methods_invocations.wrapper_set_seed = lambda op, *args, **kwargs: op(*args, **kwargs)

entries: dict[str, OpInfo] = {entry.full_name: entry for entry in common_methods_invocations.op_db}

# Their arguments address the input's storage, so another layout is another question.
_FIXED_LAYOUT = ("as_strided", "resize_")


@dataclass(frozen=True)
class Sample:
    label: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    # From the op's results to those whose gradient is well defined.
    differentiable_part: Callable[[Any], Any]

    def __str__(self) -> str:
        named = (f"{name}={_brief(value)}" for name, value in self.kwargs.items())
        return f"{self.label} ({', '.join([*map(_brief, self.args), *named])})"


def dtypes_in(entry: OpInfo, column: str) -> list[torch.dtype]:
    on_cpu = set(entry.supported_dtypes("cpu"))
    if column == CUDA_ONLY:
        return sorted(set(entry.supported_dtypes("cuda")) - on_cpu - {torch.complex32}, key=str)
    return list(on_cpu & {getattr(torch, column)})


def supports(entry: OpInfo, column: str) -> bool:
    return bool(entry.error_inputs_func if column == ERRORS else dtypes_in(entry, column))


def error_samples(entry: OpInfo) -> list[Sample]:
    return [_sample(i, each.sample_input) for i, each in enumerate(entry.error_inputs("cpu"))]


def samples(entry: OpInfo, dtype: torch.dtype, count: int, seed: int) -> list[Sample]:
    """At most `count` samples, of which about half have non-contiguous inputs."""
    home = "cpu" if dtype in entry.supported_dtypes("cpu") else "cuda"
    gradients = entry.supports_autograd and dtype in entry.supported_backward_dtypes(home)
    torch.manual_seed(seed)
    inputs = entry.sample_inputs("cpu", dtype, requires_grad=gradients, set_seed=False)
    offered = [_sample(i, each) for i, each in enumerate(inputs)]
    chosen = _most_varied(offered, count, random.Random(f"{seed} {entry.full_name} {dtype}"))
    if entry.name.startswith(_FIXED_LAYOUT):
        return chosen
    spare = count - len(chosen)
    alternating = [_noncontiguous(each) if i % 2 else each for i, each in enumerate(chosen)]
    opposite = [each if i % 2 else _noncontiguous(each) for i, each in enumerate(chosen)]
    return alternating + opposite[:spare]


def _sample(index: int, source: SampleInput) -> Sample:
    args = (source.input, *source.args)
    return Sample(f"#{index}", args, source.kwargs, source.output_process_fn_grad)


def _noncontiguous(sample: Sample) -> Sample:
    def spread(tensor: torch.Tensor) -> torch.Tensor:
        return noncontiguous_like(tensor) if tensor.layout is torch.strided else tensor

    args, kwargs = tree_map_only(torch.Tensor, spread, (sample.args, sample.kwargs))
    return replace(sample, label=f"{sample.label} non-contiguous", args=args, kwargs=kwargs)


def _most_varied(offered: list[Sample], count: int, rng: random.Random) -> list[Sample]:
    """Each pick is the sample with the most traits that no earlier pick has."""
    left = [(sample, set(_traits(sample))) for sample in rng.sample(offered, len(offered))]
    chosen: list[Sample] = []
    seen: set[tuple[Any, ...]] = set()
    while left and len(chosen) < count:
        sample, traits = left.pop(max(range(len(left)), key=lambda i: len(left[i][1] - seen)))
        chosen.append(sample)
        seen |= traits
    return chosen


def _traits(sample: Sample) -> Iterator[tuple[Any, ...]]:
    for place, value in [*enumerate(sample.args), *sample.kwargs.items()]:
        if isinstance(value, torch.Tensor):
            yield place, value.dim(), value.dtype, value.numel() == 0
            # An empty tensor exercises little, so the others count twice.
            if value.numel():
                yield place, value.dim()
        else:
            yield place, _brief(value)


def _brief(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_brief, value))}]"
    return getattr(value, "__name__", None) or repr(value)

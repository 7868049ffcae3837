"""The last resort: running an op on PyTorch's CPU, as a counted fallback."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lazytensor.runtime.record import transfers
from lazytensor.torch import tensors
from lazytensor.torch.dispatch.calling import flatten, map_leaves
from lazytensor.torch.dispatch.matching import functional_base
from lazytensor.torch.internals import NAME, Overload
from lazytensor.views import layout


def fall_back(overload: Overload, /, *args: Any, **kwargs: Any) -> Any:
    given = dict(zip((argument.name for argument in overload.arguments), args)) | kwargs
    written = flatten([given.get(a.name) for a in overload.arguments if a.written], Tensor)
    everything = flatten(list(given.values()), Tensor)
    # Scalars, indices and lengths may be on the CPU.
    for tensor in written + [x for x in everything if x.ndim and _is_inexact(x)]:
        tensors.storage_of(tensor)
    operands = {id(x): x for x in everything if tensors.is_lazy(x)}
    nodes = [tensors.read(x) for x in operands.values()]
    with transfers.falling_back(functional_base(overload), nodes) as arrays:
        copies = {key: _host_copy(x, array) for (key, x), array in zip(operands.items(), arrays)}

        def to_host(value: Any) -> Any:
            return copies.get(id(value), tensors.ours_as_cpu(value))

        try:
            result = overload.op(
                *map_leaves(to_host, args), **{k: map_leaves(to_host, v) for k, v in kwargs.items()}
            )
        except NotImplementedError as error:
            message = f"{overload.name} has no kernel on this device, and the CPU refuses it too"
            raise NotImplementedError(f"{message}: {str(error).partition('. ')[0]}") from None
        for tensor in written:
            copy = copies[id(tensor)]
            if copy.shape != tensor.shape:
                tensors.resize(tensor, tensors.layout_of(copy))
            tensors.write(tensor, tensors.upload(copy))
        originals = {id(copies[id(tensor)]): tensor for tensor in written}
        return map_leaves(partial(_to_device, originals=originals), result)


def _is_inexact(tensor: Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


def _host_copy(tensor: Tensor, array: np.ndarray) -> Tensor:
    """It keeps the order of the strides, which decides that of the results."""
    copy = torch.empty_like(tensor, device="cpu")
    return copy.copy_(tensors.from_numpy(np.array(array, order="C")))


def _to_device(value: Any, originals: dict[int, Tensor]) -> Any:
    if not isinstance(value, Tensor):
        return value
    if id(value) in originals:
        return originals[id(value)]
    if value.is_nested:
        tensors.refuse_kind("nested")
    if value.layout is not torch.strided:
        return value.to(NAME)
    node = tensors.upload(value)
    return tensors.wrap(node, layout.preserved(node.type, tensors.layout_of(value)))

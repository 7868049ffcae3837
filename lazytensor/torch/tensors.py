"""Between PyTorch's tensors and nodes.

A tensor of the device is a plain `torch.Tensor` without memory. PyTorch keeps its size, strides
and offset, and its `UntypedStorage` carries our `Storage` as the attribute `lazy`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir.node import Node
from lazytensor.ops.pointwise.arithmetic import neg
from lazytensor.ops.pointwise.complex_parts import conj_physical
from lazytensor.runtime import devices
from lazytensor.runtime.record import transfers
from lazytensor.runtime.record.bind import record
from lazytensor.torch import internals
from lazytensor.views import layout
from lazytensor.views.layout import MEMO_SIZE, Layout
from lazytensor.views.storage import Storage


class _DTypes(dict[torch.dtype, DType]):
    def __missing__(self, dtype: torch.dtype) -> NoReturn:
        if "qint" in str(dtype) or "quint" in str(dtype):
            refuse_kind("quantized")
        raise NotImplementedError(f"the {internals.NAME} device does not support {dtype}")


TORCH_DTYPES = {dtype: getattr(torch, dtype.name) for dtype in dtypes.STORABLE}
DTYPES = _DTypes({theirs: ours for ours, theirs in TORCH_DTYPES.items()})
# PyTorch exchanges no NumPy arrays of these.
_AS_BITS = {dtypes.bfloat16: torch.int16} | dict.fromkeys(dtypes.FLOAT8, torch.uint8)

_lazy_of, _layout_of = attrgetter("lazy"), attrgetter("layout")
_form_of = attrgetter("shape", "dtype")
_shape_of, _strides_of, _dtype_of = map(attrgetter, ("shape", "strides", "dtype"))


def refuse_kind(kind: str) -> NoReturn:
    raise NotImplementedError(
        f"the {internals.NAME} device does not support {kind} tensors; keep them on the CPU"
    )


def refuse_mixing(other: Tensor) -> NoReturn:
    raise RuntimeError(
        "Expected all tensors to be on the same device, but found at least two devices, "
        f"{internals.NAME}:0 and {other.device}!"
    )


def is_lazy(tensor: Tensor) -> bool:
    return not tensor.is_cpu and tensor.device.type == internals.NAME


def ours_as_cpu(value: Any) -> Any:
    is_ours = isinstance(value, torch.device) and value.type == internals.NAME
    return torch.device("cpu") if is_ours else value


def storage_of(tensor: Tensor) -> Storage:
    try:
        return tensor.untyped_storage().lazy
    except AttributeError:
        pass
    refuse_mixing(tensor)


@lru_cache(maxsize=MEMO_SIZE)
def _layout(shape: Sequence[int], strides: Any, offset: int, dtype: torch.dtype) -> Layout:
    return layout.strided(tuple(shape), strides, offset, DTYPES[dtype])


def layout_of(tensor: Tensor) -> Layout:
    return _layout(tensor.shape, tensor.stride(), tensor.storage_offset(), tensor.dtype)


def read(tensor: Tensor, views: list[Layout] | None = None) -> Node:
    """The value of `tensor`. Its layout is added to `views`. A CPU scalar is uploaded."""
    try:
        storage = tensor.untyped_storage().lazy
    except AttributeError:
        storage = None
    if storage is None:
        return upload(tensor) if tensor.is_cpu and not tensor.ndim else refuse_mixing(tensor)
    view = _layout(tensor.shape, tensor.stride(), tensor.storage_offset(), tensor.dtype)
    if views is not None:
        views.append(view)
    node = storage.node if view is storage.layout else storage.read(view)
    if tensor.is_neg() or (view.dtype.is_complex and tensor.is_conj()):
        return _through_flags(tensor, node)
    return node


def whole_storages(tensors: Sequence[Tensor]) -> list[Storage] | None:
    """Their storages, if each tensor is real and all of its own. The loops run in C."""
    try:
        storages = list(map(_lazy_of, map(Tensor.untyped_storage, tensors)))
    except AttributeError:
        return None
    layouts = list(map(_layout_of, storages))
    dtypes = list(map(_dtype_of, tensors))
    is_whole = (
        list(map(_shape_of, tensors)) == list(map(_shape_of, layouts))
        and list(map(Tensor.stride, tensors)) == list(map(_strides_of, layouts))
        and list(map(DTYPES.get, dtypes)) == list(map(_dtype_of, layouts))
        and not any(map(Tensor.is_neg, tensors))
        and not any(each.is_complex for each in set(dtypes))
    )
    return storages if is_whole else None


def described(tensors: list[Tensor]) -> tuple[Hashable, list[Storage], list[int]]:
    """A key for their shapes, strides and dtypes; their storages; and their offsets.

    The key is None if one is a lazy conjugate or negative.
    The native recorder replaces this function, so call it through the module.
    """
    has_flags = any(map(Tensor.is_neg, tensors)) or any(map(Tensor.is_conj, tensors))
    key = None if has_flags else (*map(_form_of, tensors), *map(Tensor.stride, tensors))
    storages = list(map(_lazy_of, map(Tensor.untyped_storage, tensors)))
    return key, storages, list(map(Tensor.storage_offset, tensors))


def write(tensor: Tensor, node: Node) -> None:
    if tensor.is_neg() or tensor.is_conj():
        node = _through_flags(tensor, node)
    storage_of(tensor).write(layout_of(tensor), node)


def _through_flags(tensor: Tensor, node: Node) -> Node:
    """`conj()` and `imag` of a conjugate only set a flag. Each flag is its own inverse."""
    node = record(conj_physical, (node,)) if tensor.is_conj() else node
    return record(neg, (node,)) if tensor.is_neg() else node


@lru_cache(maxsize=MEMO_SIZE)
def template(view: Layout) -> Tensor:
    return internals.hollow_tensor(view.shape, view.strides, TORCH_DTYPES[view.dtype])


@lru_cache(maxsize=MEMO_SIZE)
def _contiguous(tensor_type: Any) -> tuple[Layout, Tensor]:
    view = layout.contiguous(tensor_type)
    return view, template(view)


def wrap(node: Node, view: Layout | None = None) -> Tensor:
    """A tensor with a new storage. `view` is dense, and is contiguous if left out."""
    if view is None:
        view, like = _contiguous(node.type)
    else:
        like = template(view)
    return holding(Storage(node, view), like)


def empty(view: Layout) -> Tensor:
    return holding(Storage.empty(view, devices.current()), template(view))


def holding(storage: Storage, like: Tensor) -> Tensor:
    """The native recorder replaces this function, so call it through the module."""
    tensor = internals.hollow_copy(like)
    internals.forbid_memory_access(tensor)
    tensor.untyped_storage().lazy = storage
    return tensor


def point_at(tensor: Tensor, storage: Any, offset: int, shape: Any, strides: Any) -> None:
    """Make `tensor` a view of the UntypedStorage `storage`, which grows if it is too small."""
    internals.point_at(tensor, storage, offset, shape, strides)
    storage.lazy.grow(layout_of(tensor).extent * tensor.element_size())


def resize(tensor: Tensor, view: Layout) -> None:
    """Give `tensor` the shape and strides of `view`, over the same storage."""
    storage_of(tensor)
    point_at(tensor, tensor.untyped_storage(), tensor.storage_offset(), view.shape, view.strides)


def in_format(shape: Sequence[int], dtype: DType, memory_format: Any) -> Layout:
    rank = len(shape)
    if memory_format in (None, torch.contiguous_format):
        return layout.dense(tuple(shape), dtype, range(rank))
    wanted = {torch.channels_last: 4, torch.channels_last_3d: 5}.get(memory_format)
    if wanted is None:
        raise RuntimeError(f"unsupported memory format {memory_format}")
    if rank != wanted:
        raise RuntimeError(f"required rank {wanted} tensor to use {memory_format}, got {rank}")
    return layout.dense(tuple(shape), dtype, (0, *range(2, rank), 1))


def upload(tensor: Tensor) -> Node:
    """The value of a tensor of another device."""
    return transfers.upload(to_numpy(tensor), devices.current())


def to_numpy(tensor: Tensor) -> np.ndarray:
    """Always a copy: a node must own it, and `numpy()` would forbid resizing the user's tensor."""
    if tensor.layout is not torch.strided:
        refuse_kind(str(tensor.layout))
    own = torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu")
    return over_tensor(own.copy_(tensor.detach()))


def over_tensor(tensor: Tensor) -> np.ndarray:
    """An array over the memory of a CPU tensor."""
    if bits := _AS_BITS.get(dtype := DTYPES[tensor.dtype]):
        return tensor.resolve_neg().view(bits).numpy().view(dtype.numpy)
    return tensor.numpy(force=True)


def over_array(buffer: Any) -> Tensor:
    """Like `from_numpy`, for any buffer. It may be read-only, so nobody may write to the result."""
    array = np.asarray(buffer)
    if not array.flags.c_contiguous and min(array.strides) < 0:
        array = array.copy()
    return from_numpy(array, torch.from_numpy if array.flags.writeable else internals.from_dlpack)


def from_numpy(array: np.ndarray, share: Callable[[Any], Tensor] = torch.from_numpy) -> Tensor:
    """A CPU tensor over the memory of `array`."""
    if bits := _AS_BITS.get(dtype := dtypes.of(array)):
        return share(array.view(DTYPES[bits].numpy)).view(TORCH_DTYPES[dtype])
    return share(array)


def download(tensor: Tensor, cause: str) -> Tensor:
    """A contiguous CPU copy, over memory that cannot be resized."""
    copy = from_numpy(storage_of(tensor).to_numpy(layout_of(tensor), cause))
    copy = copy.conj_physical_() if tensor.is_conj() else copy
    return copy.neg_() if tensor.is_neg() else copy

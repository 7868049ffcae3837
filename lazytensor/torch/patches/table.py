"""Every change that the import makes to PyTorch, under its reason. docs/pytorch.md shows it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple

from lazytensor.torch import backend, internals, storages
from lazytensor.torch.patches import (
    accelerator,
    bad_batches,
    checkpointing,
    compiling,
    hook_errors,
    optimizers,
    saving,
    scopes,
    updates,
)
from lazytensor.torch.patches import tensor_methods as methods

CONDITIONS: dict[str, Callable[[], bool]] = {
    "from torch 2.13": lambda: internals.RELEASE >= (2, 13),
    "beside a GPU": lambda: accelerator.OTHER is not None,
    "without a GPU": lambda: accelerator.OTHER is None,
    "unless redirected": lambda: accelerator.switch is None,
}


class Patch(NamedTuple):
    how: Callable[[str, Any], Any]
    target: str
    value: Any
    when: str = ""  # One of CONDITIONS.


def assign(target: str, value: Any) -> None:
    owner, _, name = target.rpartition(".")
    setattr(resolve_name(owner), name, value)


def wrap(target: str, around: Callable[[Any], Any]) -> None:
    """`around` takes PyTorch's function and returns its replacement."""
    original = resolve_name(target)
    assign(
        target,
        functools.wraps(original, updated=() if isinstance(original, type) else ("__dict__",))(
            around(original)
        ),
    )


def call(target: str, arguments: tuple[Any, ...]) -> None:
    resolve_name(target)(*arguments)


def add_kernels(target: str, by_key: dict[str, internals.Kernel]) -> None:
    for key, kernel in by_key.items():
        internals.register(target.removeprefix("torch.ops.aten."), kernel, key)


def _storage(name: str, replacement: Callable[..., Any]) -> Patch:
    return Patch(wrap, f"torch.UntypedStorage.{name}", storages.on_device_only(replacement))


def _reported(name: str, answer: Callable[..., Any]) -> Patch:
    return Patch(assign, f"torch._C.{name}", answer, "unless redirected")


_BACKWARD, _OPTIMIZER = "torch.autograd._engine_run_backward", "torch.optim.optimizer"
_INDUCTOR = "torch._TorchCompileInductorWrapper"
_LOSS_OPTIONS = "torch.nn.LinearCrossEntropyOptions._adjust"
_BACKEND_NAME = "torch.utils.backend_registration._privateuse1_backend_name"
_PIN = {"CPU": lambda tensor, device=None: tensor.clone()}
_SWAP = dict.fromkeys((internals.DENSE, internals.AUTOGRAD), methods.can_swap_data)

# They are applied in this order, so of two wrappers of one target the later is the outer.
PATCHES: dict[str, list[Patch]] = {
    "A pointer is redirected, so that backward, streams and pinned memory work on the GPU.": [
        Patch(lambda _, change: change(), "libtorch_cpu.so", accelerator.make_way, "beside a GPU"),
    ],
    "`torch.accelerator` names what it named before, or libraries would default to this device.": [
        _reported("_accelerator_getAccelerator", lambda: accelerator.BUILT_FOR),
        _reported("_get_accelerator", accelerator.usable_accelerator),
        # C++ would ask the allocator of our device, which has none.
        _reported("_accelerator_isAllocatorInitialized", lambda: False),
    ],
    "`pin_memory()` copies, since scripts written for CUDA call it and it would raise.": [
        Patch(add_kernels, "torch.ops.aten._pin_memory", _PIN, "without a GPU"),
    ],
    "Backward over this device runs on the calling thread, which has a graph of its own.": [
        Patch(wrap, _BACKWARD, accelerator.for_its_device),
    ],
    "They also cover this device, since scripts written for CUDA call them without naming one.": [
        Patch(wrap, "torch.accelerator.synchronize", accelerator.synchronizing_both),
        Patch(wrap, "torch.random.fork_rng", accelerator.forking_both),
    ],
    "They note what they change on the host, so that a bad batch is undone there too.": [
        Patch(wrap, "torch.amp.GradScaler.unscale_", bad_batches.restoring_stage),
        Patch(wrap, _BACKWARD, bad_batches.restoring_gradients),
    ],
    "The exception of a gradient hook reaches the caller, where PyTorch would abort.": [
        Patch(wrap, _BACKWARD, hook_errors.raising_it_again),
    ],
    "Global hooks make the step of every optimizer a barrier.": [
        Patch(call, f"{_OPTIMIZER}.register_optimizer_step_pre_hook", (optimizers.before_step,)),
        Patch(call, f"{_OPTIMIZER}.register_optimizer_step_post_hook", (optimizers.after_step,)),
    ],
    "The first step sets aside what was pending when its optimizer was made.": [
        Patch(wrap, f"{_OPTIMIZER}.Optimizer.__init__", optimizers.noting_setup),
    ],
    "On this device, the default update is one node.": [
        Patch(wrap, "torch.optim.adam._multi_tensor_adam", updates.adam_as_one_node),
        Patch(wrap, "torch.optim.sgd._multi_tensor_sgd", updates.sgd_as_one_node),
    ],
    "`torch.compile` gives a graph on this device to the backend `lazytensor`.": [
        Patch(wrap, "torch._TorchCompileWrapper.__init__", compiling.installing_backend),
        Patch(wrap, f"{_INDUCTOR}.__init__", compiling.installing_backend),
        Patch(wrap, f"{_INDUCTOR}.__call__", compiling.by_device),
    ],
    "What a backward pass computes again is kept apart, so that checkpointing saves memory.": [
        Patch(wrap, "torch.enable_grad.__enter__", checkpointing.beginning),
        Patch(wrap, "torch.enable_grad.__exit__", checkpointing.ending),
    ],
    "They tell of this device's memory, if it is named or there is no other accelerator.": [
        Patch(wrap, f"torch.accelerator{module}.{name}", accelerator.or_ours)
        for module in ("", ".memory")
        for name in backend.MEMORY
    ],
    "Printing formats a CPU copy, since each element would otherwise be a read.": [
        Patch(wrap, "torch._tensor_str._tensor_str", methods.from_a_cpu_copy),
    ],
    "`linear_cross_entropy` accumulates half types in float32, as on the devices that it knows.": [
        Patch(wrap, _LOSS_OPTIONS, methods.as_on_the_cpu, "from torch 2.13"),
    ],
    "`Module.to` may assign `.data`, which keeps ties, hooks and the optimizer's references.": [
        Patch(add_kernels, "torch.ops.aten._has_compatible_shallow_copy_type", _SWAP),
    ],
    "The fused path of `nn.Transformer`, which needs nested tensors, passes over this device.": [
        # The public switch would change CPU results. `torch.norm` reads this too, and manages.
        Patch(assign, _BACKEND_NAME, "privateuseone"),
    ],
    "A call notes its module, so that graphs show modules.": [
        Patch(wrap, "torch.nn.Module._call_impl", scopes.within_scope),
    ],
    "An error or Ctrl-C in `torch.save` leaves the earlier file, once the device is in use.": [
        Patch(wrap, "torch.serialization._open_zipfile_writer", saving.sparing_the_old_file),
        Patch(wrap, "torch.serialization._open_file_like", saving.sparing_the_old_file),
    ],
    "A saved file says `cpu`, so that it opens without this package.": [
        Patch(call, "torch.serialization.register_package", (0, storages.tag, storages.restored)),
    ],
    "This device has no memory for PyTorch to read, so these copy, stand in or refuse.": [
        Patch(wrap, "torch.Tensor.__dlpack__", methods.refusing_export),
        Patch(wrap, "torch.Tensor.data_ptr", storages.addressing),
        Patch(wrap, "torch.TypedStorage.__reduce__", storages.reducing_typed),
        Patch(wrap, "torch.UntypedStorage.__new__", storages.allocating),
        Patch(wrap, "torch.UntypedStorage.copy_", storages.copying),
        _storage("__getitem__", storages.item),
        _storage("__reduce__", storages.reduced),
        _storage("clone", storages.clone),
        _storage("data_ptr", storages.address),
        _storage("new", lambda _: storages.allocate(0)),
        _storage("resize_", storages.resize),
        _storage("_write_file", storages.write_file),
        _storage("_set_from_file", storages.read_file),
        _storage("_share_fd_cpu_", storages.share),
        _storage("_share_filename_cpu_", storages.share),
    ],
}


def apply() -> None:
    for patches in PATCHES.values():
        for how, target, value, when in patches:
            if not when or CONDITIONS[when]():
                how(target, value)

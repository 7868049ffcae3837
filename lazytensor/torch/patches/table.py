"""Every change that the import makes to PyTorch, under its reason. docs/patches.md shows it."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple

import torch
import wrapt

from lazytensor.errors import warn
from lazytensor.torch import backend, internals, storages
from lazytensor.torch.distributed import checkpoints, rendezvous
from lazytensor.torch.integrations import huggingface, lightning, safetensors, torchao
from lazytensor.torch.kernels import stepwise
from lazytensor.torch.native.loading import Recorder
from lazytensor.torch.patches import (
    accelerator,
    block_masks,
    checkpointing,
    compiling,
    encoder,
    hook_errors,
    optimizers,
    pinning,
    saving,
    scopes,
    stand_ins,
    updates,
)
from lazytensor.torch.patches import tensor_methods as methods

_IF_PRESENT = "if present"
CONDITIONS: dict[str, Callable[[], bool]] = {
    "from torch 2.13": lambda: internals.RELEASE >= (2, 13),
    "beside a GPU": lambda: accelerator.OTHER is not None,
    "unless redirected": lambda: accelerator.switch is None,
    "without the native recorder": lambda: not Recorder.module,
    "without a GPU or the native recorder": lambda: not (Recorder.module or accelerator.OTHER),
    "with torch.distributed": torch.distributed.is_available,
    _IF_PRESENT: lambda: True,
}


class Patch(NamedTuple):
    how: Callable[[str, Any], Any]
    # With a colon after the name of a module, it waits until that is imported.
    target: str
    value: Any
    when: str = ""  # One of CONDITIONS.


def _owner_and_name(target: str) -> tuple[Any, str]:
    owner, name = re.split(r"[.:](?=\w+$)", target)
    return resolve_name(f"{owner}:" if target[len(owner)] == ":" else owner), name


def assign(target: str, value: Any) -> None:
    setattr(*_owner_and_name(target), value)


def wrap(target: str, around: Callable[[Any], Any]) -> None:
    """`around` takes PyTorch's function and returns its replacement."""
    owner, name = _owner_and_name(target)
    original = getattr(owner, name)
    is_class = isinstance(original, type)
    replacement = around(original)
    functools.update_wrapper(replacement, original, updated=() if is_class else ("__dict__",))
    if is_class:
        # pickle finds a class by the name of its module.
        replacement.__module__ = owner.__name__
    internals.script_alike(original, replacement)
    is_static = isinstance(inspect.getattr_static(owner, name), staticmethod | classmethod)
    setattr(owner, name, staticmethod(replacement) if is_static else replacement)


def call(target: str, arguments: tuple[Any, ...]) -> None:
    resolve_name(target)(*arguments)


def change(target: str, make: Callable[[], None]) -> None:
    """For what has no name in Python."""
    make()


def add_kernels(target: str, by_key: dict[str, internals.Kernel]) -> None:
    for key, kernel in by_key.items():
        internals.register(target.removeprefix("torch.ops.aten."), kernel, key)


def around_cpu_kernel(target: str, around: internals.Kernel) -> None:
    internals.around_cpu_kernel(target.removeprefix("torch.ops.aten."), around)


def around_cpu_kernel_once_in_use(target: str, around: internals.Kernel) -> None:
    """For a kernel that CPU programs call so often that Python would slow them."""
    internals.Device.on_first_tensor.append(functools.partial(around_cpu_kernel, target, around))


def _unpinned(name: str, kernel: internals.Kernel, how: Any = around_cpu_kernel) -> Patch:
    return Patch(how, f"torch.ops.aten.{name}", kernel, "without a GPU or the native recorder")


def _storage(name: str, replacement: Callable[..., Any]) -> Patch:
    return Patch(wrap, f"torch.UntypedStorage.{name}", storages.on_device_only(replacement))


def _reported(name: str, answer: Callable[..., Any]) -> Patch:
    return Patch(assign, f"torch._C.{name}", answer, "unless redirected")


def _lightning(package: str) -> list[Patch]:
    if package in lightning.TRAINERS:
        registry, hidden = "AcceleratorRegistry", ""
        connector = "trainer.connectors.accelerator_connector:_AcceleratorConnector"
    else:
        registry, hidden, connector = "ACCELERATOR_REGISTRY", "_", "connector:_Connector"
    device_ids = f"{package}.strategies.ddp:DDPStrategy.{hidden}determine_ddp_device_ids"
    return [
        Patch(lightning.register, f"{package}.accelerators:{registry}", package),
        Patch(wrap, f"{package}.{connector}._choose_strategy", lightning.on_our_device),
        Patch(
            wrap, f"{package}.{connector}._check_and_init_precision", lightning.with_our_autocast
        ),
        Patch(wrap, device_ids, lightning.without_cuda_streams),
    ]


def _distributed(how: Callable[[str, Any], Any], target: str, value: Any) -> Patch:
    return Patch(how, target, value, "with torch.distributed")


_GROUP = internals.NAME, rendezvous.create_group, True, [internals.NAME, "cpu"]
_TRAINER, _MODELS = "transformers.trainer:Trainer", "transformers.modeling_utils"
_KERNELIZE = "transformers.integrations.hub_kernels:_kernels_kernelize"
_CHECKPOINT = "torch.utils.checkpoint"
_DCP = "torch.distributed.checkpoint"
_CPU_LOADER = f"{_DCP}.filesystem:_OverlappingCpuLoader.__init__"
_FLOAT8 = "torchao.quantization.quant_api:_float8_dynamic_activation_float8_weight_quantize_tensor"
_INT4 = "torchao.quantization:Int4TilePackedTo4dTensor.from_hp"
# PyTorch sorts these entries, and fails on a tie. Other code's priorities are integers.
_STORAGES = 0.5, storages.tag, storages.restored
_HAS_BF16 = "transformers.training_args:is_torch_bf16_gpu_available"
_BACKWARD, _OPTIMIZER = "torch.autograd._engine_run_backward", "torch.optim.optimizer"
_SCALER = "torch.amp.GradScaler"
_FLEX = "torch.nn.attention.flex_attention"
_INDUCTOR = "torch._TorchCompileInductorWrapper"
_LOSS_OPTIONS = "torch.nn.LinearCrossEntropyOptions._adjust"
_BACKEND_NAME = "torch.utils.backend_registration._privateuse1_backend_name"
_SWAP = dict.fromkeys((internals.DENSE, internals.AUTOGRAD), methods.can_swap_data)

# They are applied in this order, so of two wrappers of one target the later is the outer.
PATCHES: dict[str, list[Patch]] = {
    "A pointer is redirected, so that backward, streams and pinned memory work on the GPU.": [
        Patch(change, "libtorch_cpu.so", accelerator.make_way, "beside a GPU"),
    ],
    "`torch.accelerator` names what it named before, or libraries would default to this device.": [
        _reported("_accelerator_getAccelerator", lambda: accelerator.BUILT_FOR),
        _reported("_get_accelerator", accelerator.usable_accelerator),
        # C++ would ask the allocator of our device, which has none.
        _reported("_accelerator_isAllocatorInitialized", lambda: False),
    ],
    "This device's pinned memory is ordinary memory, since scripts written for CUDA ask for it.": [
        _distributed(around_cpu_kernel, "torch.ops.aten.is_pinned", pinning.is_pinned),
        _unpinned("_pin_memory", pinning.copy),
        _unpinned("empty.memory_format", pinning.unpinned),
        _unpinned("empty_strided", pinning.unpinned, around_cpu_kernel_once_in_use),
    ],
    "Backward over this device runs on the calling thread, which has a graph of its own.": [
        Patch(wrap, _BACKWARD, accelerator.for_its_device),
    ],
    "They also cover this device, since scripts written for CUDA call them without naming one.": [
        Patch(wrap, "torch.accelerator.synchronize", accelerator.synchronizing_both),
        Patch(wrap, "torch.random.fork_rng", accelerator.forking_both),
    ],
    "A backward pass here begins a step: Ctrl-C waits for it, and accumulating is a barrier.": [
        Patch(wrap, _BACKWARD, optimizers.as_part_of_a_step),
    ],
    "The exception of a gradient hook reaches the caller, where PyTorch would abort.": [
        Patch(wrap, _BACKWARD, hook_errors.raising_it_again, "without the native recorder"),
    ],
    "Global hooks make the step of every optimizer with parameters on this device a barrier.": [
        Patch(call, f"{_OPTIMIZER}.register_optimizer_step_pre_hook", (optimizers.before_step,)),
        Patch(call, f"{_OPTIMIZER}.register_optimizer_step_post_hook", (optimizers.after_step,)),
    ],
    "The first step sets aside what was pending when its optimizer was made.": [
        Patch(wrap, f"{_OPTIMIZER}.Optimizer.__init__", optimizers.noting_setup),
    ],
    "The first step also sets aside the loss scale that it makes, so that it is like later ones.": [
        Patch(wrap, f"{_SCALER}._lazy_init_scale_growth_tracker", optimizers.noting_scale),
    ],
    "On this device, the default update is one node.": [
        Patch(wrap, "torch.optim.adam._multi_tensor_adam", updates.adam_as_one_node),
        Patch(wrap, "torch.optim.sgd._multi_tensor_sgd", updates.sgd_as_one_node),
    ],
    "`flex_attention` accepts this device, and `create_block_mask` never holds all of a mask.": [
        Patch(wrap, f"{_FLEX}:_validate_device", block_masks.accepting_the_device),
        Patch(wrap, f"{_FLEX}:create_mask", block_masks.remembering_its_function),
        Patch(wrap, f"{_FLEX}:_convert_mask_to_block_mask", block_masks.band_by_band),
    ],
    "`torch.compile` gives a graph on this device to the backend `lazytensor`.": [
        Patch(wrap, "torch._TorchCompileWrapper.__init__", compiling.installing_backend),
        Patch(wrap, f"{_INDUCTOR}.__init__", compiling.installing_backend),
        Patch(wrap, f"{_INDUCTOR}.__call__", compiling.by_device),
    ],
    "`torch.compile` traces a tensor of this device with the strides that it will have.": [
        Patch(wrap, "torch._subclasses.FakeTensorMode.dispatch", compiling.with_our_strides),
    ],
    "What a backward pass computes again is kept apart, so that checkpointing saves memory.": [
        Patch(wrap, "torch.enable_grad.__enter__", checkpointing.beginning),
        Patch(wrap, "torch.enable_grad.__exit__", checkpointing.ending),
    ],
    "A recomputation gets this device's random state and autocast, whatever its arguments.": [
        Patch(wrap, f"{_CHECKPOINT}:CheckpointFunction.forward", checkpointing.for_reentrant),
        Patch(wrap, f"{_CHECKPOINT}:_CheckpointFrame.__init__", checkpointing.for_non_reentrant),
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
        Patch(wrap, "torch.nn.Module.compile", scopes.past_our_wrappers),
    ],
    "An encoder on this device clears its padded positions where the fused path would.": [
        Patch(wrap, "torch.nn.TransformerEncoder._call_impl", encoder.clearing_the_padding),
    ],
    "An error or Ctrl-C in `torch.save` leaves the earlier file, once the device is in use.": [
        Patch(wrap, "torch.serialization._open_zipfile_writer", saving.sparing_the_old_file),
        Patch(wrap, "torch.serialization._open_file_like", saving.sparing_the_old_file),
    ],
    "Forward-mode derivatives take apart the ops that are otherwise one node each way.": [
        Patch(wrap, "torch.autograd.forward_ad.enter_dual_level", stepwise.for_tangents),
    ],
    "A saved file says `cpu`, so that it opens without this package.": [
        Patch(wrap, "torch.export.pt2_archive._package:package_pt2", saving.exported_for_the_cpu),
        Patch(call, "torch.serialization.register_package", _STORAGES),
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
        _storage("nbytes", storages.nbytes),
        _storage("size", storages.nbytes),
        _storage("_write_file", storages.write_file),
        _storage("_set_from_file", storages.read_file),
        _storage("_share_fd_cpu_", storages.share),
        _storage("_share_filename_cpu_", storages.share),
    ],
    "They make this device's kind if it is named, and otherwise PyTorch's own.": [
        Patch(wrap, "torch.Event", stand_ins.event),
        Patch(wrap, "torch.Generator", stand_ins.generator),
        Patch(wrap, "torch.Stream", stand_ins.stream),
    ],
    "There is a backend `lazytensor`. While it is the default, a default mesh is on this device.": [
        _distributed(call, "torch.distributed.Backend.register_backend", _GROUP),
        _distributed(wrap, "torch.distributed.init_process_group", rendezvous.taking_our_device),
        _distributed(wrap, "torch._C._get_accelerator", rendezvous.or_the_groups),
    ],
    "`DistributedDataParallel` takes the local rank in `device_ids`.": [
        Patch(wrap, "torch.distributed.utils:_recursive_to", rendezvous.to_our_one_device),
    ],
    "Distributed checkpoints of this device save beside CUDA, and work with its backend.": [
        Patch(wrap, _CPU_LOADER, checkpoints.copying_to_the_host),
        Patch(wrap, f"{_DCP}:async_save", checkpoints.over_gloo),
        Patch(wrap, f"{_DCP}.state_dict_saver:async_save", checkpoints.over_gloo),
        Patch(wrap, f"{_DCP}.default_planner:_init_state_dict", checkpoints.allocating_here),
    ],
    "safetensors reads onto this device.": [
        Patch(wrap, f"{module}:safe_open", safetensors.opening)
        for module in ("safetensors", "safetensors.torch")
    ],
    '`device_map="auto"` means this device, unless `max_memory` names others.': [
        Patch(wrap, f"{_MODELS}:_get_device_map", huggingface.finding_the_device),
    ],
    "A model on this device uses no kernels from the Hub, which need real memory.": [
        Patch(wrap, _KERNELIZE, huggingface.without_hub_kernels, _IF_PRESENT),
        Patch(wrap, f"{_MODELS}:PreTrainedModel._apply", huggingface.dropping_hub_kernels),
    ],
    "A `Trainer` whose model is on this device trains there, in any precision, and resumes.": [
        Patch(
            wrap, f"{_TRAINER}.create_accelerator_and_postprocess", huggingface.following_the_model
        ),
        Patch(wrap, f"{_TRAINER}.call_model_init", huggingface.following_a_new_model),
        Patch(wrap, f"{_TRAINER}._save_rng_state", huggingface.saving_random_state),
        Patch(wrap, f"{_TRAINER}._load_rng_state", huggingface.loading_random_state),
        Patch(wrap, _HAS_BF16, huggingface.until_the_model_is_known),
        Patch(wrap, "accelerate.accelerator:get_grad_scaler", huggingface.scaling_here),
    ],
    "A `pipeline` that is told no device leaves a model on this one where it is.": [
        Patch(wrap, "transformers.pipelines.base:Pipeline.__init__", huggingface.leaving_the_model),
    ],
    "torchao quantises a weight on this device to float8 or packed int4 without a GPU.": [
        Patch(wrap, _FLOAT8, torchao.float8_without_cuda),
        Patch(wrap, _INT4, torchao.int4_without_cuda),
    ],
    "Lightning has an accelerator `lazytensor`, for which it does not assume the CPU or CUDA.": [
        patch for each in lightning.TRAINERS + lightning.FABRICS for patch in _lightning(each)
    ],
}


def apply() -> None:
    for patches in PATCHES.values():
        for patch in patches:
            module, is_deferred, _ = patch.target.partition(":")
            if is_deferred:
                wrapt.register_post_import_hook(functools.partial(_apply_late, patch), module)
            elif not patch.when or CONDITIONS[patch.when]():
                patch.how(patch.target, patch.value)
    internals.forget_dynamo_rules()


def _apply_late(patch: Patch, module: Any) -> None:
    """Another release of the library must still import."""
    try:
        patch.how(patch.target, patch.value)
    except AttributeError as error:
        if patch.when != _IF_PRESENT:
            warn(f"this release of {module.__name__} may not work with lazytensor: {error}")

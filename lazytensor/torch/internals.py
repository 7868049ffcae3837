"""PyTorch's private interfaces. Check a new release against this file and `patches/table.py`."""

from __future__ import annotations

import functools
import operator
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

NAME = "lazytensor"
RELEASE = tuple(map(int, str(torch.__version__).split(".")[:2]))

if not (2, 10) <= RELEASE <= (2, 16):
    raise ImportError(
        f"lazytensor.torch works with torch 2.10 to 2.16, but {torch.__version__} is installed. "
        "Do: pip install 'torch>=2.10,<2.17'"
    )
if (_taken_by := torch._C._get_privateuse1_backend_name()) != "privateuseone":
    raise ImportError(f"PyTorch has room for one added device, and {_taken_by!r} has taken it")

Kernel = Callable[..., Any]

# Dispatch keys: the device's kernels, and the layers above them.
DENSE = "PrivateUse1"
SPARSE, COMPRESSED = "SparsePrivateUse1", "SparseCsrPrivateUse1"
AUTOGRAD = "AutogradPrivateUse1"
AUTOCAST = "AutocastPrivateUse1"
OTHER_LAYOUTS = {
    "QuantizedPrivateUse1": "quantized",
    "NestedTensorPrivateUse1": "nested",
}

_C = torch._C
_META = _C.DispatchKeySet(_C.DispatchKey.Meta)
# Kernels stay registered for as long as their library lives.
_aten = torch.library.Library("aten", "IMPL")
_every_namespace = torch.library.Library("_", "IMPL")


DEVICE_TYPE = _C._autograd.DeviceType.PrivateUse1


def register_device(module: Any, guard_type: Callable[[Any], Any]) -> None:
    """Its guard and hooks in Python serve unless native ones have been registered."""
    guard = type("Guard", (_C._acc.DeviceGuard,), {"type_": guard_type})()
    # `torch.manual_seed` and activation checkpointing pass over a module that lacks these.
    module._is_in_bad_fork, module._initialized = lambda: False, True
    torch.utils.backend_registration._setup_privateuseone_for_python_backend(
        NAME, module, device_guard=guard
    )


def register(name: str, kernel: Kernel, key: str = DENSE) -> None:
    _aten.impl(name, kernel, key)


def replace_when(name: str, applies: Callable[..., bool], kernel: Kernel) -> None:
    """Above autograd, `kernel` takes the place of the overload for arguments where it `applies`."""
    original = torch.library.get_kernel(f"aten::{name}", AUTOGRAD).call_boxed

    def choose(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
        if applies(*args, **kwargs):
            with below_autocast():
                return kernel(*args, **kwargs)
        return original(keys, *args, **kwargs)

    _aten.impl(name, choose, AUTOGRAD, with_keyset=True)


def around_cpu_kernel(name: str, around: Kernel) -> None:
    """`around` takes PyTorch's kernel, and then the arguments."""
    keys = _C.DispatchKeySet(_C.DispatchKey.CPU)
    original = functools.partial(torch.library.get_kernel(f"aten::{name}", "CPU").call_boxed, keys)
    with warnings.catch_warnings(action="ignore"):
        register(name, functools.partial(around, original), "CPU")


def register_default(kernel: Callable[..., Any], key: str) -> None:
    """`kernel(overload, *args, **kwargs)` serves each op, of any library, that has no other."""

    def call(op: Any, /, *args: Any, **kwargs: Any) -> Any:
        return kernel(_described(op._schema), *args, **kwargs)

    _every_namespace.fallback(call, key)


def skip_by_default(key: str) -> None:
    _every_namespace.fallback(torch.library.fallthrough_kernel, key)


class Argument(NamedTuple):
    name: str
    type: str  # Such as "Tensor", "Optional[ScalarType]" or "List[int]".
    default: Any
    keyword_only: bool
    written: bool

    @property
    def is_out(self) -> bool:
        return self.written and self.keyword_only

    @property
    def holds_tensors(self) -> bool:
        return "Tensor" in self.type


class Overload:
    """One signature of an operator, such as "add.Tensor"."""

    def __init__(self, schema: Any) -> None:
        self._schema = schema
        self._namespace, _, self.base = schema.name.partition("::")
        self.suffix = schema.overload_name
        self.name = f"{self.base}.{self.suffix}" if self.suffix else self.base

    @functools.cached_property
    def arguments(self) -> tuple[Argument, ...]:
        return tuple(
            Argument(each.name, str(each.real_type), each.default_value, each.kwarg_only, written)
            for each in self._schema.arguments
            for written in [each.is_write]
        )

    @functools.cached_property
    def op(self) -> Any:
        """What calls it through the dispatcher."""
        packet = getattr(getattr(torch.ops, self._namespace), self.base)
        return getattr(packet, self.suffix or "default")

    @functools.cached_property
    def direct(self) -> Kernel:
        """Like `op`, without its Python."""
        return self.op._op

    @property
    def result_count(self) -> int:
        return len(self._schema.returns)

    @property
    def is_view(self) -> bool:
        return any(each.alias_info and not each.is_write for each in self._schema.returns)

    def has_kernel(self, key: str) -> bool:
        return _C._dispatch_has_kernel_for_dispatch_key(f"{self._namespace}::{self.name}", key)

    @property
    def dissolves(self) -> bool:
        """Whether PyTorch turns it into other ops before autograd, so that no device sees it."""
        return self.has_kernel("CompositeImplicitAutograd") and not self.has_kernel("CPU")

    @property
    def is_portable(self) -> bool:
        """Whether PyTorch has one kernel for all devices, which calls other ops."""
        keys = "CompositeExplicitAutograd", "CompositeImplicitAutograd"
        wraps_out_form = self.has_kernel("CompositeExplicitAutogradNonFunctional")
        return any(map(self.has_kernel, keys)) or (wraps_out_form and not self.has_kernel("CPU"))

    def cpu_kernel(self, key: str = "CPU") -> Kernel:
        """The CPU's kernel, for tensors of the device. It must not touch their data."""
        keys = _C.DispatchKeySet(getattr(_C.DispatchKey, key))
        return functools.partial(self.op._handle.redispatch_boxed, keys)

    def composite_kernel(self) -> Kernel:
        """PyTorch's own steps."""
        return functools.partial(self.op._op_dk, _C.DispatchKey.CompositeImplicitAutograd)


_overloads: dict[tuple[str, str], Overload] = {}


def _described(schema: Any) -> Overload:
    key = schema.name, schema.overload_name
    return _overloads.get(key) or _overloads.setdefault(key, Overload(schema))


def overload(name: str) -> Overload:
    base, _, suffix = name.partition(".")
    return _described(_C._get_schema(f"aten::{base}", suffix))


def overloads(key: str = "") -> Iterator[Overload]:
    """All of ATen's, or those with a kernel for `key`."""
    for name in _C._dispatch_get_registrations_for_dispatch_key(key):
        if name.startswith("aten::"):
            yield overload(name.removeprefix("aten::"))


def stock_decomposition(name: str) -> Kernel | None:
    """PyTorch's own Python decomposition of the overload `name`, if it has one."""
    from torch._decomp import decomposition_table

    return decomposition_table.get(overload(name).op)


_set_storage = torch.ops.aten.set_.source_Storage_storage_offset._handle.redispatch_boxed


def point_at(tensor: torch.Tensor, storage: Any, offset: int, shape: Any, strides: Any) -> None:
    """Set the metadata of `tensor`, and enlarge the stated size of `storage` to cover it."""
    with _C._DisableTorchDispatch():
        _set_storage(_META, tensor, storage, offset, shape, strides)


class Device:
    has_had_tensors = False
    on_first_tensor: list[Callable[[], None]] = []  # noqa: RUF012


def hollow_tensor(shape: Any, strides: Any, dtype: torch.dtype) -> torch.Tensor:
    """A tensor of the device whose storage has a size and no memory."""
    if not Device.has_had_tensors:
        Device.has_had_tensors = True
        for action in Device.on_first_tensor:
            action()
    tensor = _C._acc.create_empty_tensor((0,), dtype)
    point_at(tensor, tensor.untyped_storage(), 0, shape, strides)
    return tensor


# Another hollow tensor like the one given, in a fifth of the time that `hollow_tensor` takes.
hollow_copy = _C.TensorBase._lazy_clone
has_storage = _C._has_storage
# What `torch.backends.cuda.matmul.fp32_precision` and its like read.
fp32_precision = _C._get_fp32_precision_getter
# What `torch.use_deterministic_algorithms` and `torch.backends.cudnn.deterministic` set.
is_deterministic = _C._get_deterministic_algorithms
is_cudnn_deterministic = _C._get_cudnn_deterministic
is_transformed = _C._functorch.is_functorch_wrapped_tensor
bump_versions = _C._increment_version
# Makes C++ code raise where it would write through the null pointer of a hollow tensor.
forbid_memory_access = _C._set_throw_on_mutable_data_ptr


def is_traced(tensor: torch.Tensor) -> bool:
    """Whether it is one of the fake tensors that `torch.compile` traces with."""
    return type(tensor) is not torch.Tensor and torch._subclasses.fake_tensor.is_fake(tensor)


_AUTOCAST_KEYS = _C.DispatchKeySet(_C.DispatchKey.AutocastPrivateUse1)


def below_autocast() -> Any:
    """Also for a kernel of ours that calls other ops: CUDA's own would not have them cast."""
    return _C._ExcludeDispatchKeyGuard(_AUTOCAST_KEYS)


class OnlyKernels:
    """Inside, an op goes straight to its kernel: past autograd, autocast, modes and transforms."""

    _INCLUDED = _C.DispatchKeySet(_C.DispatchKey.BackendSelect)
    _EXCLUDED = functools.reduce(
        _C.DispatchKeySet.add,
        (
            _C.DispatchKey.AutogradFunctionality,
            _C.DispatchKey.ADInplaceOrView,
            _C.DispatchKey.Python,
        ),
        _C.DispatchKeySet(_C.DispatchKey.AutocastCPU),
    )

    def __enter__(self) -> None:
        self._keys = _C._ForceDispatchKeyGuard(self._INCLUDED, self._EXCLUDED)
        self._modes = without_modes()
        self._keys.__enter__()
        self._modes.__enter__()

    def __exit__(self, *exception: object) -> None:
        self._modes.__exit__(*exception)
        self._keys.__exit__(*exception)


def from_dlpack(array: Any) -> torch.Tensor:
    """Unlike `torch.from_numpy`, it takes a read-only array without a warning."""
    return _C._from_dlpack(array.__dlpack__(max_version=(1, 0)))


def has_views(tensor: torch.Tensor) -> bool:
    """Whether more holds its storage than it and the storage's Python object."""
    return _C._storage_Use_Count(tensor.untyped_storage()._cdata) > 2


own_buffers = operator.attrgetter("_buffers")
children = operator.attrgetter("_modules")
# What PyTorch's C++ holds it to be, which never shrinks.
stated_size = torch._C.StorageBase.nbytes
write_storage = torch.UntypedStorage._write_file
read_storage = torch.UntypedStorage._set_from_file


def untyped(storage: torch.TypedStorage) -> torch.UntypedStorage:
    """`storage.untyped()` would warn that typed storages are deprecated."""
    return storage._untyped_storage


# Pickles name this function, so it must stay here.
def typed(storage: torch.UntypedStorage, dtype: torch.dtype) -> torch.TypedStorage:
    return torch.TypedStorage(wrap_storage=storage, dtype=dtype, _internal=True)


# What PyTorch's C++ takes for the accelerator, whatever the patches tell Python.
native_accelerator = _C._accelerator_getAccelerator
# These look for any device to default to, and take an added one if it says that it is available.
SEEK_A_DEFAULT_DEVICE = frozenset({"torch._utils", "torch.distributed.checkpoint.filesystem"})


def backward_devices(roots: Sequence[Any]) -> Iterator[torch.device]:
    """The devices of the gradients in a backward pass from tensors or edges, nearest first."""
    yield from (root.device for root in roots if isinstance(root, torch.Tensor))
    for node in backward_nodes(roots):
        yield from (each.device for each in node._input_metadata)


def backward_nodes(roots: Sequence[Any]) -> Iterator[Any]:
    nodes = [root.grad_fn if isinstance(root, torch.Tensor) else root.node for root in roots]
    seen = {None}
    for node in nodes:
        if node not in seen:
            seen.add(node)
            yield node
            nodes.extend(following for following, _ in node.next_functions)


def lacked_a_stream(error: RuntimeError) -> bool:
    """Whether the engine met a gradient on another device than its accelerator."""
    return bool(re.search(r"opt_\w+_stream\S* INTERNAL ASSERT FAILED", str(error)))


def profiler_span(phase: str) -> Any:
    """A row of `torch.profiler`, if that is running."""
    if torch._C._autograd._profiler_enabled():
        return torch._C._profiler._RecordFunctionFast(f"{NAME}::{phase}")
    return None


def is_in_backward() -> bool:
    return _C._current_graph_task_id() != -1


def preserves_random_state(recompute: Any) -> bool:
    """The option of `checkpoint`, which its function for recomputing closes over."""
    cells = dict(zip(recompute.__code__.co_freevars, recompute.__closure__ or ()))
    return "preserve_rng_state" not in cells or cells["preserve_rng_state"].cell_contents


def script_alike(original: Any, replacement: Any) -> None:
    """TorchScript knows PyTorch's own functions and classes by their ids."""
    builtins = getattr(torch.jit, "_builtins", None)
    if builtins and (op := builtins._find_builtin(original)):
        builtins._register_builtin(replacement, op)


def forget_dynamo_rules() -> None:
    """Dynamo knows them by identity too, and may have been imported before they were replaced."""
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.trace_rules.clear_lru_cache()
        dynamo.variables.TorchInGraphFunctionVariable._get_handlers.cache_clear()


after_backward = torch.autograd.Variable._execution_engine.queue_callback
# Autograd numbers its nodes in the order in which it makes them.
next_sequence_number = _C._autograd._get_sequence_nr
sequence_number = operator.methodcaller("_sequence_nr")
without_modes = _C.DisableTorchFunction


def has_tangents() -> bool:
    """Whether forward-mode derivatives are being taken."""
    return torch.autograd.forward_ad._current_level >= 0


is_jit_tracing = _C._is_tracing


def serve_control_flow(name: str, kernel: Kernel) -> None:
    """`name` is that of a higher-order op. `kernel` first takes PyTorch's form in Python."""
    op = getattr(torch.ops.higher_order, name)
    plain = op.py_kernels[_C.DispatchKey.CompositeExplicitAutograd]
    op.py_impl(_C.DispatchKey.PrivateUse1)(functools.partial(kernel, plain))


def serve_higher_order(name: str, kernel: Kernel, under_autocast: Kernel) -> None:
    """`under_autocast` first takes the op itself."""
    op = getattr(torch.ops.higher_order, name)
    op.py_impl(_C.DispatchKey.PrivateUse1)(kernel)
    # Later releases have one of their own.
    op.py_kernels.setdefault(
        _C.DispatchKey.AutocastPrivateUse1, functools.partial(under_autocast, op)
    )


def over_scores(function: Kernel, before: Any, after: Any, **options: Any) -> Kernel:
    """It maps over four vectors of positions. The tuples are `in_dims` of the other arguments."""
    from torch.nn.attention.flex_attention import _vmap_for_bhqkv

    return _vmap_for_bhqkv(function, before, after, **options)


def indexing_under_vmap() -> Any:
    """Inside it, a 0-d tensor that is an index is not read."""
    from torch._dynamo._trace_wrapped_higher_order_op import TransformGetItemToIndex

    return TransformGetItemToIndex()


def strided_like(x: torch.Tensor, model: torch.Tensor) -> torch.Tensor:
    """A copy with the strides that `torch.compile` expects of `flex_attention`."""
    from torch._higher_order_ops.flex_attention import _permute_strides

    return _permute_strides(x, model.stride())

"""The base class of layers and models."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Self

from lazytensor import dtypes
from lazytensor.nn.parameter import Parameter
from lazytensor.runtime.step.thread import local
from lazytensor.tensors.engine import clear_gradients
from lazytensor.tensors.functions.autograd import RemovableHandle
from lazytensor.tensors.functions.storing import parse_targets
from lazytensor.tensors.tape import no_grad
from lazytensor.tensors.tensor import Tensor

_BUFFERS = ("buffer", "transient buffer")


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


class Module:
    """The base class of layers and models. A subclass sets its members, and defines `forward`.

    Parameters, buffers and submodules are plain attributes, so reading them costs nothing.
    `_member_kinds` remembers their order and which of the three each is. The private names are
    long because a subclass's own attributes share their namespace.
    """

    training: bool
    _member_kinds: dict[str, str]
    _forward_pre_hooks: dict[int, Callable[..., Any]]
    _forward_hooks: dict[int, Callable[..., Any]]
    # The name under which a parent holds it; graphs show the path of these.
    _scope_label: str | None = None

    def __init__(self) -> None:
        vars(self).update(training=True, _member_kinds={}, _forward_pre_hooks={}, _forward_hooks={})

    def forward(self, *arguments: Any, **keywords: Any) -> Any:
        """Compute the output. Call the module itself rather than this, so that its hooks run."""
        raise NotImplementedError(f"the module {type(self).__name__} has no forward method")

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        state, scope = local.state, type(self).__name__
        if outer := state.scope:
            scope = f"{outer}.{self._scope_label or scope}"
        hooked = self._forward_pre_hooks or self._forward_hooks
        forward = self._forward_with_hooks if hooked else self.forward
        try:
            state.scope = scope
            return forward(*arguments, **keywords)
        finally:
            state.scope = outer

    def _forward_with_hooks(self, /, *arguments: Any, **keywords: Any) -> Any:
        for hook in list(self._forward_pre_hooks.values()):
            if (changed := hook(self, arguments)) is not None:
                arguments = changed if isinstance(changed, tuple) else (changed,)
        output = self.forward(*arguments, **keywords)
        for hook in list(self._forward_hooks.values()):
            if (changed := hook(self, arguments, output)) is not None:
                output = changed
        return output

    def register_forward_pre_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(module, arguments)` before `forward`; a result replaces the arguments."""
        return RemovableHandle(self._forward_pre_hooks, hook)

    def register_forward_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(module, arguments, output)` after `forward`; a result replaces the output."""
        return RemovableHandle(self._forward_hooks, hook)

    def __setattr__(self, name: str, value: Any) -> None:
        kind = vars(self).get("_member_kinds", {}).get(name)
        if isinstance(value, Parameter):
            kind = "parameter"
        elif isinstance(value, Module) and kind != "parameter":
            kind = "module"
        if kind:
            self._set_member(name, value, kind)
        else:
            object.__setattr__(self, name, value)

    def __getattr__(self, name: str) -> Any:
        hint = "" if "_member_kinds" in vars(self) else "; call super().__init__() first"
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}{hint}")

    def __delattr__(self, name: str) -> None:
        object.__delattr__(self, name)
        self._member_kinds.pop(name, None)

    def _set_member(self, name: str, value: Any, kind: str) -> None:
        expected = {"parameter": Parameter, "module": Module}.get(kind, Tensor)
        if value is not None and not isinstance(value, expected):
            raise TypeError(
                f"cannot assign {type(value).__name__} as {kind} {name!r}; "
                f"{expected.__name__} or None is expected"
            )
        if not name or "." in name:
            raise KeyError(f"a {kind}'s name cannot be empty or contain '.', but got {name!r}")
        self._member_kinds[name] = kind
        vars(self)[name] = value
        if isinstance(value, Module):
            self._label_child(name, value)

    def _label_child(self, name: str, child: Module) -> None:
        # A module that is never called, such as a list, puts its own name before its children's.
        holder = type(self).forward is Module.forward and self._scope_label
        vars(child)["_scope_label"] = f"{holder}.{name}" if holder else name
        if type(child).forward is Module.forward:
            for inner in child._members_of_kind("module"):
                child._label_child(*inner)

    def _register_member(self, name: str, value: Any, kind: str) -> None:
        held = self._member_kinds.get(name, "")
        if hasattr(self, name) and held != kind and not (held in _BUFFERS and kind in _BUFFERS):
            raise KeyError(f"attribute {name!r} already exists")
        self._set_member(name, value, kind)

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter as the attribute `name`. None reserves the name."""
        self._register_member(name, param, "parameter")

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add a tensor that is not trained. If `persistent`, it is part of the state dict."""
        self._register_member(name, tensor, "buffer" if persistent else "transient buffer")

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a submodule as the attribute `name`."""
        self._register_member(name, module, "module")

    def _members_of_kind(self, *kinds: str) -> list[tuple[str, Any]]:
        values = vars(self)
        names = [name for name, kind in self._member_kinds.items() if kind in kinds]
        return [(name, values[name]) for name in names if values[name] is not None]

    @property
    def _modules(self) -> Mapping[str, Any]:
        """The submodules by name, as in PyTorch with any that are None, but read-only."""
        values, kinds = vars(self), self._member_kinds.items()
        return MappingProxyType({name: values[name] for name, kind in kinds if kind == "module"})

    def named_modules(
        self, memo: set[Module] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        """This module and all below it, each with its dotted path."""
        memo = set() if memo is None else memo
        if self in memo:
            return
        if remove_duplicate:
            memo.add(self)
        yield prefix, self
        for name, child in self._members_of_kind("module"):
            yield from child.named_modules(memo, _join(prefix, name), remove_duplicate)

    def _named_tensors(
        self, kinds: tuple[str, ...], prefix: str, recurse: bool, remove_duplicate: bool
    ) -> Iterator[tuple[str, Any]]:
        seen = set()
        modules = (
            self.named_modules(None, prefix, remove_duplicate) if recurse else [(prefix, self)]
        )
        for path, module in modules:
            for name, tensor in module._members_of_kind(*kinds):
                if not (remove_duplicate and id(tensor) in seen):
                    seen.add(id(tensor))
                    yield _join(path, name), tensor

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """The parameters, each with its dotted path."""
        return self._named_tensors(("parameter",), prefix, recurse, remove_duplicate)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """The buffers, each with its dotted path."""
        return self._named_tensors(_BUFFERS, prefix, recurse, remove_duplicate)

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """The direct submodules, each once and with its name."""
        children = self._members_of_kind("module")
        first_names = {id(child): name for name, child in reversed(children)}
        return ((name, child) for name, child in children if first_names[id(child)] == name)

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """The parameters, each once; with `recurse`, those of the submodules too."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """The buffers, each once; with `recurse`, those of the submodules too."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        """This module and all below it."""
        return (module for _, module in self.named_modules(remove_duplicate=remove_duplicate))

    def children(self) -> Iterator[Module]:
        """The direct submodules, each once."""
        return (child for _, child in self.named_children())

    def get_submodule(self, target: str) -> Module:
        """The submodule at a dotted path such as "layers.0.attention"."""
        found = dict(self.named_modules(remove_duplicate=False)).get(target)
        if found is None:
            raise AttributeError(f"{type(self).__name__} has no submodule {target!r}")
        return found

    def _saved_tensors(self) -> list[tuple[str, Tensor]]:
        return self._members_of_kind("parameter") + self._members_of_kind("buffer")

    def state_dict(
        self,
        *,
        destination: dict[str, Any] | None = None,
        prefix: str = "",
        keep_vars: bool = False,
    ) -> dict[str, Tensor]:
        """The parameters and persistent buffers by path. They share storage with the module's."""
        state = OrderedDict() if destination is None else destination
        for name, tensor in self._saved_tensors():
            state[prefix + name] = tensor if keep_vars else tensor.detach()
        for name, child in self._members_of_kind("module"):
            child.state_dict(destination=state, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
        return state

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True
    ) -> IncompatibleKeys:
        """Copy the values in. If anything does not fit, nothing is changed."""
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"expected a dict-like state_dict, got {type(state_dict).__name__}")
        # Not from `state_dict`, which a subclass may override to save only a part.
        own = {
            _join(path, name): tensor
            for path, module in self.named_modules(remove_duplicate=False)
            for name, tensor in module._saved_tensors()
        }
        keys = IncompatibleKeys(
            [key for key in own if key not in state_dict],
            [key for key in state_dict if key not in own],
        )
        problems = [
            f"{what} key(s): {', '.join(map(repr, found))}"
            for what, found in zip(("Missing", "Unexpected"), keys)
            if found and strict
        ]
        shared = [(key, own[key], state_dict[key]) for key in own if key in state_dict]
        for key, target, value in shared:
            if not isinstance(value, Tensor):
                problems.append(f"{key} is a {type(value).__name__}; convert it with lt.tensor")
            elif value.shape != target.shape:
                problems.append(
                    f"size mismatch for {key}: the state has {list(value.shape)}, "
                    f"the model {list(target.shape)}"
                )
        if problems:
            heading = f"Error(s) in loading state_dict for {type(self).__name__}:"
            raise RuntimeError("\n\t".join([heading, *problems]))
        with no_grad():
            for _, target, value in shared:
                target.copy_(value)
        return keys

    def apply(self, fn: Callable[[Module], Any]) -> Self:
        """Call `fn` on every submodule, innermost first, and then on this module."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        """Set `training` here and in every submodule; dropout and batch norm go by it."""
        if not isinstance(mode, bool):
            raise ValueError(f"training mode is expected to be boolean, not {mode!r}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """The same as `train(False)`."""
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Unfreeze all the parameters or, with False, freeze them."""
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drop the parameters' gradients or, without `set_to_none`, fill them with zeros."""
        clear_gradients(self.parameters(), set_to_none)

    def to(
        self,
        *targets: Any,
        dtype: dtypes.DType | None = None,
        device: Any = None,
        non_blocking: bool = False,
    ) -> Self:
        """Move everything, and cast what is floating or complex. Ties and optimizers stay valid."""
        dtype, device, _ = parse_targets(targets, dtype, device)
        if dtype is not None and not dtype.is_inexact:
            raise TypeError(f"Module.to only accepts floating or complex dtypes, not {dtype}")
        tensors: list[Tensor] = [*self.parameters(), *self.buffers()]
        for tensor in tensors + [each._grad for each in tensors if each._grad is not None]:
            cast = dtype if tensor.dtype.is_inexact else None
            tensor.data = tensor.detach().to(dtype=cast, device=device)
        return self

    def cpu(self) -> Self:
        """Move the parameters and buffers to XLA's CPU device."""
        return self.to("cpu")

    def extra_repr(self) -> str:
        """The options that `repr` shows after the class's name."""
        return ""

    def __repr__(self) -> str:
        lines = [f"({name}): {child!r}" for name, child in self._modules.items()]
        if not lines:
            return f"{type(self).__name__}({self.extra_repr()})"
        body = "\n".join(filter(None, [self.extra_repr(), *lines])).replace("\n", "\n  ")
        return f"{type(self).__name__}(\n  {body}\n)"

    def half(self) -> Self:
        """Cast the floating parameters and buffers to float16."""
        return self.to(dtypes.float16)

    def bfloat16(self) -> Self:
        """Cast the floating parameters and buffers to bfloat16."""
        return self.to(dtypes.bfloat16)

    def float(self) -> Self:
        """Cast the floating parameters and buffers to float32."""
        return self.to(dtypes.float32)

    def double(self) -> Self:
        """Cast the floating parameters and buffers to float64."""
        return self.to(dtypes.float64)


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name

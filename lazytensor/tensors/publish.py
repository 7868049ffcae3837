"""Deriving the function, `out=`, method, in-place and `_foreach_` forms, all in this one place."""

from __future__ import annotations

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from lazytensor.errors import Refusal
from lazytensor.ir.op import NUMPY_NAMES, OMITTED
from lazytensor.ops import foreach
from lazytensor.ops.definition import PUBLIC, Definition, Form, table
from lazytensor.tensors.apply import applier, apply_in_place, store_out
from lazytensor.tensors.autocast import autocasting
from lazytensor.tensors.op_entry import tensors_in
from lazytensor.tensors.tensor import Tensor
from lazytensor.views import targets

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)

# The public functions of `lazytensor` (under "") and of its submodules.
functions: defaultdict[str, dict[str, Function]] = defaultdict(dict)
# Public classes and constants of `lazytensor` that belong to a family of functions.
values: dict[str, Any] = {}
_SUBMODULES = ("linalg", "fft", "special")


def public(
    forms: Form = PUBLIC,
    *,
    name: str | None = None,
    aliases: Sequence[str] = (),
    synonyms: Mapping[str, str] | None = None,
) -> Callable[[F], F]:
    """Publish a function written on tensors, for where PyTorch's Python API differs from ATen.

    Inside it, `require` and `refuse` work as they do in a kernel. `synonyms` maps other keywords
    that PyTorch takes to its parameters; NumPy's `axis` and `keepdims` are always among them.
    """

    def decorate(function: F) -> F:
        own_name = name or function.__name__
        if "<locals>" in function.__qualname__:
            # Python's own TypeErrors, and pickle, go by these.
            function.__name__ = function.__qualname__ = own_name
        parameters = inspect.signature(function).parameters
        meanings = {word: meant for word, meant in NUMPY_NAMES.items() if meant in parameters}
        meanings.update(synonyms or {})

        @functools.wraps(function)
        def named(*arguments: Any, **keywords: Any) -> Any:
            if keywords and not meanings.keys().isdisjoint(keywords):
                keywords = _translated(own_name, keywords, meanings)
            try:
                return function(*arguments, **keywords)
            except Refusal as refusal:
                raise refusal.naming(own_name) from None

        _publish(own_name, named, forms)
        for each in aliases:
            _publish(each, named, forms & ~Form.FOREACH, alias_of=own_name)
        return autocasting(named, own_name)  # type: ignore[return-value]

    return decorate


def _translated(name: str, keywords: dict[str, Any], meanings: dict[str, str]) -> dict[str, Any]:
    translated = {meanings.get(word, word): value for word, value in keywords.items()}
    if len(translated) < len(keywords):
        raise TypeError(f"{name}: two of the keywords {list(keywords)} name the same argument")
    return translated


def attribute(name: str, setter: Callable[[Tensor, Any], None] | None = None) -> Callable[[F], F]:
    """Attach the decorated function to Tensor as the property `name`."""

    def decorate(getter: F) -> F:
        setattr(Tensor, name, property(public(Form.NONE, name=name)(getter), setter))
        return getter

    return decorate


def publish_table() -> None:
    for op in table.values():
        if op.forms:
            _publish(op.family, _caller(op), op.forms)
            for name in op.aliases:
                _publish(name, _caller(op), op.forms & ~Form.FOREACH, alias_of=op.family)


def _caller(op: Definition) -> Function:
    call = applier(op)
    kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    parameters = [
        inspect.Parameter(
            "input" if each.name == "x" and position == 0 else each.name,
            kind,
            default=empty if each.default is OMITTED else each.default,
        )
        for position, each in enumerate(op.parameters)
    ]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__name__ = call.__qualname__ = op.family
    call.__doc__ = op.kernel.__doc__
    return call


def _publish(name: str, uncast: Function, forms: Form, alias_of: str | None = None) -> None:
    function = autocasting(uncast, name)
    if Form.FUNCTION in forms:
        prefix, _, rest = name.partition("_")
        module, short = (prefix, rest) if prefix in _SUBMODULES and rest else ("", name)
        _add_function(module, short, _with_out(short, alias_of or name, function))
    if name.partition("_")[0] in _SUBMODULES:
        return
    in_place = _in_place(f"{name}_", uncast)
    if Form.METHOD in forms:
        _add_method(name, function)
    if Form.INPLACE in forms:
        _add_method(f"{name}_", in_place)
    if Form.FOREACH in forms:
        _add_function("", f"_foreach_{name}", _over_lists(f"_foreach_{name}", function))
        _add_function("", f"_foreach_{name}_", _over_lists(f"_foreach_{name}_", in_place))


def _add_function(module: str, name: str, function: Function) -> None:
    if functions[module].setdefault(name, function) is not function:
        raise ValueError(f"the function {name} is published twice")


def _add_method(name: str, function: Function) -> None:
    if name in vars(Tensor):
        raise ValueError(f"the method {name} is published twice")
    setattr(Tensor, name, function)


def _with_out(name: str, family: str, function: Function) -> Function:
    @functools.wraps(function)
    def call(*arguments: Any, out: Any = None, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        if isinstance(out, Tensor):
            operands = [x for _, x in tensors_in([*arguments, *keywords.values()])]
            sharing = [x._layout for x in operands if x._storage is out._storage]
            if family in targets.MOVE_ELEMENTS:
                targets.check_moved_to(name, result._layout, out._layout, sharing)
            elif _is_pointwise(family, len(operands)):
                for source in sharing:
                    targets.check_overlap(out._layout, source)
                if any(x is out for x in operands):
                    targets.check_same_shape(name, result._layout, out._layout)
        return result if out is None else store_out(name, result, out)

    return function if "out" in inspect.signature(function).parameters else call


def _is_pointwise(family: str, operand_count: int) -> bool:
    if family in ("max", "min"):
        return operand_count == 2
    return family in table and table[family].pointwise


def _in_place(name: str, function: Function) -> Function:
    @functools.wraps(function)
    def call(target: Tensor, /, *arguments: Any, **keywords: Any) -> Tensor:
        return apply_in_place(name, function, target, *arguments, **keywords)

    call.__name__ = call.__qualname__ = name
    return call


def _over_lists(name: str, function: Function) -> Function:
    def call(*arguments: Any, **keywords: Any) -> Any:
        arguments += tuple(keywords.pop(key) for key in ("scalar", "scalars") if key in keywords)
        results = tuple(function(*each, **keywords) for each in foreach.unzip(name, arguments))
        return arguments[0] if name.endswith("_") else results

    call.__name__ = call.__qualname__ = name
    return call

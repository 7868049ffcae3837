"""Write the stubs that show editors and type checkers the names that are attached at run time.

A `.pyi` file hides the `.py` file beside it from mypy, so these have a folder of their own. The
public modules import them under `TYPE_CHECKING`, and `Tensor` then has `TensorMethods` as a base.
"""

from __future__ import annotations

import builtins
import inspect
import re
import subprocess
import sys
import textwrap
import types
import typing
from collections.abc import Callable, Collection, Iterator, Sequence
from inspect import Parameter
from pathlib import Path
from typing import Any

import lazytensor as lt
from lazytensor.ops.definition import table

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "lazytensor" / "tensors" / "stubs"
_HEADER = "# Written by `python -m tools.stubs`. Do not edit.\n"
_MODULES = {
    "top": lt,
    "fft": lt.fft,
    "linalg": lt.linalg,
    "special": lt.special,
    "nn": lt.nn,
    "functional": lt.nn.functional,
}
_OPS = {op.family: op for op in table.values() if op.forms}
# What a caller passes for each of a kernel's annotations.
_KERNEL_TYPES = {
    **dict.fromkeys(["Array", "Uncast", "Index", "Mask"], lt.Tensor),
    **dict.fromkeys(["Operand", "Scalar", "Number"], lt.Tensor | complex),
    **dict.fromkeys(["Shape", "Sizes"], int | Sequence[int]),
    "Dims": int | Sequence[int] | None,
    "DType": lt.dtype,
    "Seed": lt.Generator | None,
    "Static": Any,
    "list": Sequence,
}
# For the annotations of a function that took its signature from another module.
_COMMON_TYPES = {"Any": Any, "DType": lt.dtype, "Sequence": Sequence, "Tensor": lt.Tensor}


class Stub:
    """The text of one file. `shadowed` are the names in it that may hide a type."""

    def __init__(self, shadowed: Collection[str]) -> None:
        self.shadowed = shadowed
        self.imports = {"import builtins", "from typing import Any, ClassVar"}

    def text(self, body: list[str]) -> str:
        return "\n".join([_HEADER, *sorted(self.imports), "", *body, ""])

    def type(self, hint: Any) -> str:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if hint is None or hint is type(None):
            return "None"
        if hint is ...:
            return "..."
        if isinstance(hint, list):
            return f"[{', '.join(map(self.type, hint))}]"
        if origin in (typing.Union, types.UnionType):
            # Python may reuse an equal union whose members are in another order.
            members = sorted(set(map(self.type, arguments)), key=lambda x: (x == "None", x))
            return "Any" if "Any" in members else " | ".join(members)
        if inspect.isclass(origin) and arguments:
            return f"{self.type(origin)}[{', '.join(map(self.type, arguments))}]"
        if not inspect.isclass(hint) or hint is Any:
            return "Any"
        name, module = hint.__name__, hint.__module__
        if module == "builtins":
            return f"builtins.{name}" if name in self.shadowed else name
        if not _is_in_source(hint, name):
            return "Any"
        if module.startswith("numpy") or name in self.shadowed:
            self.imports.add(f"import {module}")
            return f"{module}.{name}"
        self.imports.add(f"from {module} import {name}")
        return name

    def annotation(self, text: Any, names: dict[str, Any]) -> str:
        try:
            return self.type(eval(text, dict(names))) if isinstance(text, str) else "Any"
        except NameError:
            # The module imports it only for type checkers.
            return "Any"

    def parameters(self, parameters: list[Parameter], names: dict[str, Any]) -> Iterator[Parameter]:
        for each in parameters:
            hint = self.annotation(each.annotation, names)
            if each.default is None and hint != "Any" and not hint.endswith("None"):
                hint += " | None"
            plain = type(each.default) in (bool, int, str, type(None)) or (
                type(each.default) is float and each.default - each.default == 0
            )
            default = each.default if plain or each.default is each.empty else _Code("...")
            yield each.replace(annotation=_Code(hint), default=default)

    def function(self, name: str, function: Callable[..., Any], method: bool = False) -> str:
        signature, inner = inspect.signature(function), inspect.unwrap(function)
        declared = list(signature.parameters.values())
        names = _COMMON_TYPES | inner.__globals__
        if inner.__code__.co_qualname.startswith("applier."):
            kernel = inspect.signature(_OPS[inner.__name__].kernel)
            own = list(kernel.parameters.values())[1:]
            hints = [re.sub(r"tuple(\[\w+), \.\.\.", r"list\1", x.annotation) for x in own]
            declared = [x.replace(annotation=hint) for x, hint in zip(declared, hints, strict=True)]
            names = _KERNEL_TYPES
            result = self.type(lt.Tensor if kernel.return_annotation == "Array" else Any)
        else:
            result = self.annotation(signature.return_annotation, names)
        parameters = list(self.parameters(declared, names))
        maker = function.__code__.co_qualname.partition(".")[0]
        if maker == "_with_out":
            parameters.append(
                Parameter("out", Parameter.KEYWORD_ONLY, default=None, annotation=_Code("Any"))
            )
        if maker in ("_in_place", "_binary") or _is_factory(inner):
            result = self.type(lt.Tensor)
        if method:
            first = parameters[0]
            takes_self = first.kind is not first.VAR_POSITIONAL
            kind = first.kind if takes_self else first.POSITIONAL_OR_KEYWORD
            parameters = [Parameter("self", kind), *parameters[takes_self:]]
        parameters.sort(key=lambda each: each.kind)
        return _define(f"def {name}{inspect.Signature(parameters)} -> {result}", function)

    def member(self, name: str, value: Any) -> str:
        """An attribute of Tensor."""
        if isinstance(value, property):
            getter = f"@property\n{self.function(name, value.fget, True)}"
            setter = f"\n@{name}.setter\ndef {name}(self, value: Any) -> None: ..."
            return getter + setter * bool(value.fset)
        if name in ("__neg__", "__pos__", "__abs__", "__invert__"):
            return f"{name}: ClassVar[{self.type(Callable[[Any], lt.Tensor])}]"
        text = self.function(name, value, True)
        if name in ("__eq__", "__ne__"):
            return text.replace(":\n    ...", ": ...  # type: ignore[override]")
        return text

    def export(self, name: str, value: Any) -> str:
        """An attribute of a public module. What the source spells out is imported from there."""
        if inspect.ismodule(value):
            self.imports.add(f"from {value.__name__.rpartition('.')[0]} import {name}")
        elif inspect.isclass(value) and hasattr(value, "_signature"):
            # An activation layer, which takes the options of its function.
            self.imports.add(f"import {value.__module__}")
            options = self.parameters(list(value._signature.parameters.values()), {})
            own = inspect.Signature([Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *options])
            head = _define(f"class {name}({value.__module__}.{name})", value)
            return f"{head}\n    def __init__{own} -> None: ..."
        elif inspect.isclass(value) or _is_in_source(value, name):
            alias = "" if value.__name__ == name else f" as {name}"
            self.imports.add(f"from {value.__module__} import {value.__name__}{alias}")
        elif inspect.isfunction(value):
            return self.function(name, value)
        else:
            public = next(kind for kind in type(value).__mro__ if kind.__name__[0] != "_")
            return f"{name}: {self.type(public)}"
        return ""


class _Code(str):
    """Shows in a signature without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _is_factory(function: Any) -> bool:
    return function.__code__.co_qualname.startswith("factory.")


def _is_in_source(value: Any, name: str) -> bool:
    """Whether a `def` or a `class` of this name makes it, in the module that it names."""
    module = sys.modules.get(getattr(value, "__module__", ""), builtins)
    if getattr(module, name, None) is not value or not callable(value):
        return False
    return inspect.isclass(value) or inspect.unwrap(value).__code__.co_qualname == name


def _define(head: str, documented: Any) -> str:
    if not documented.__doc__:
        return f"{head}:\n    ..."
    text = inspect.cleandoc(documented.__doc__).replace("\\", "\\\\").replace('"""', "'''")
    end = "\n" if "\n" in text or text.endswith('"') else ""
    return f"{head}:\n" + textwrap.indent(f'"""{text}{end}"""', "    ")


def _of_module(module: types.ModuleType) -> str:
    names = sorted(module.__all__)
    # A class under its own name hides nothing.
    stub = Stub([name for name in names if not inspect.isclass(getattr(module, name))])
    definitions = [stub.export(name, getattr(module, name)) for name in names]
    return stub.text([f"__all__ = {names}", *filter(None, definitions)])


def _of_tensor() -> str:
    attached = {}
    for name, value in sorted(vars(lt.Tensor).items()):
        function = value.fget if isinstance(value, property) else value
        if inspect.isfunction(function) and function.__module__ != lt.Tensor.__module__:
            attached[name] = value
    stub = Stub(attached)
    members = [textwrap.indent(stub.member(*each), "    ") for each in attached.items()]
    return stub.text(["class TensorMethods:", *members])


def _tidied(path: Path, text: str) -> str:
    for command in ["check", "--fix-only", "--select", "I,F401,RUF022"], ["format"]:
        ruff = [sys.executable, "-m", "ruff", *command, "-q", "--stdin-filename", str(path)]
        text = subprocess.check_output(ruff, input=text, encoding="utf-8", cwd=ROOT)
    return text


def stubs() -> dict[Path, str]:
    """What each file should hold."""
    texts = {name: _of_module(module) for name, module in _MODULES.items()}
    texts |= {"methods": _of_tensor(), "__init__": _HEADER}
    files = {FOLDER / f"{name}.pyi": text for name, text in texts.items()}
    return {path: _tidied(path, text) for path, text in files.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in stubs().items():
        path.write_text(text, encoding="utf-8")

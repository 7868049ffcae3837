"""Finding the op or adapter behind an ATen overload, and where each of its arguments comes from."""

from __future__ import annotations

import inspect
import keyword
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from lazytensor.ir.op import OMITTED, Parameter, Role, Trait
from lazytensor.ops.definition import Definition, table
from lazytensor.torch.internals import Argument, Overload
from lazytensor.torch.kernels.adapters import SYNONYMS, adapters
from lazytensor.torch.kernels.releases import stand_ins

Target = Definition | Callable[..., Any]

# Arguments that have no bearing on the values that an op computes.
_IGNORED = frozenset({"layout", "device", "pin_memory", "unsafe", "sparse_grad"})
_BY_KEYWORD = 1000
_IN_PLACE_OPERATORS = {"__ilshift__": "__lshift__", "__irshift__": "__rshift__"}


class Source(NamedTuple):
    """Where PyTorch passes an argument. It leaves out those that have their default value."""

    position: int
    keyword: str
    default: Any


class Match(NamedTuple):
    target: Target
    sources: tuple[Source, ...]  # One for each parameter of the target.
    # The positions of the parameters that take the size and the dtype of the tensor written.
    size_from_self: int | None
    dtype_from_result: int | None

    def arrange(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
        count = len(args)
        return [args[i] if i < count else kwargs.get(k, default) for i, k, default in self.sources]

    @property
    def traits(self) -> Trait:
        return self.target.traits  # type: ignore[attr-defined]

    @property
    def direct_count(self) -> int | None:
        """With this many positional arguments and no others, `arrange` has nothing to do."""
        given = [each for each in self.sources if each.default is not OMITTED]
        in_order = all(each.position == i for i, each in enumerate(given))
        return len(given) if in_order and tuple(given) == self.sources[: len(given)] else None

    def passes_numbers(self, arguments: Sequence[Argument]) -> bool:
        """Whether the target is an op whose runtime numbers are those of the `arguments`."""
        if not isinstance(self.target, Definition):
            return False
        taken = [
            x.keyword for x, role in zip(self.sources, self.target.roles) if role.takes_numbers
        ]
        names = [each.name for each in arguments]
        places = [names.index(name) for name in taken if name]
        numbers = {i for i, x in enumerate(arguments) if "number" in x.type or "float" in x.type}
        return places == sorted(places) and numbers.issubset(places)


def functional_base(overload: Overload) -> str:
    """ "add" for "add_" too."""
    base = overload.base
    return _IN_PLACE_OPERATORS.get(base, base) if base.endswith("__") else base.removesuffix("_")


def is_in_place(overload: Overload) -> bool:
    return functional_base(overload) != overload.base


class Matcher:
    def __init__(self) -> None:
        self._families: defaultdict[str, dict[str, Target]] = defaultdict(dict)
        named = {name: op for name, op in (table | stand_ins).items() if op.aten}
        named = {alias: op for op in named.values() for alias in op.aliases} | named
        for name, target in named.items():
            self._families[name.partition(".")[0]][name] = target

    def knows(self, base: str) -> bool:
        return next(self._candidates(base, ""), None) is not None

    def find(self, base: str, suffix: str, arguments: Sequence[Argument]) -> Match | None:
        matches = (_match(target, arguments) for target in self._candidates(base, suffix))
        return next(filter(None, matches), None)

    def _candidates(self, base: str, suffix: str) -> Iterator[Target]:
        for family in dict.fromkeys((base, SYNONYMS.get(base, base))):
            own = {name: each for name, each in adapters.items() if _family(name) == family}
            for targets in (own, self._families.get(family, {})):
                order = {f"{family}.{suffix}": 0, family: 1}
                yield from (targets[n] for n in sorted(targets, key=lambda n: order.get(n, 2)))


def _family(name: str) -> str:
    return name.partition(".")[0]


def _parameters(target: Target) -> Sequence[Parameter]:
    if isinstance(target, Definition):
        return target.parameters
    return [
        Parameter(name, Role.STATIC, False, True, OMITTED if each.default is each.empty else None)
        for name, each in inspect.signature(target).parameters.items()
    ]


def _our_name(name: str, ours: Sequence[str]) -> str:
    if name in ("self", "input") and name not in ours:
        return "x"
    # From torch 2.16 on, some backward ops call it so.
    if name == "grad_output" and name not in ours:
        return "grad"
    return f"{name}_" if keyword.iskeyword(name) else name


def _match(target: Target, arguments: Sequence[Argument]) -> Match | None:
    parameters = _parameters(target)
    names = [parameter.name for parameter in parameters]
    offered = {
        _our_name(argument.name, names): (position, argument)
        for position, argument in enumerate(arguments)
        if not argument.is_out
    }
    size_from_self = dtype_from_result = None
    if "x" in offered and "x" not in names and "size" in names and "size" not in offered:
        size_from_self = names.index("size")
        del offered["x"]
    writes = size_from_self is not None or any(argument.written for argument in arguments)
    if "dtype" in names and writes:
        dtype_from_result = names.index("dtype")
    if not _IGNORED.issuperset(offered.keys() - names):
        return None
    sources = []
    for index, parameter in enumerate(parameters):
        if parameter.name in offered:
            position, argument = offered[parameter.name]
            if isinstance(target, Definition) and not _fits(target, parameter, position, argument):
                return None
            position = _BY_KEYWORD if argument.keyword_only else position
            sources.append(Source(position, argument.name, _default(parameter, argument)))
        elif parameter.default is not OMITTED or index in (size_from_self, dtype_from_result):
            sources.append(Source(_BY_KEYWORD, "", _own_default(target, parameter)))
        else:
            return None
    return Match(target, tuple(sources), size_from_self, dtype_from_result)


def _fits(op: Definition, parameter: Parameter, position: int, argument: Argument) -> bool:
    if argument.written and position and op.positions[parameter.name] not in op.mutates:
        return False
    if argument.holds_tensors:
        return parameter.role is not Role.STATIC
    return parameter.role is Role.STATIC or parameter.role.takes_numbers


def _default(parameter: Parameter, argument: Argument) -> Any:
    if "ScalarType" in argument.type and argument.default is not None:
        # The schema gives a dtype as a number; the op's own default is the same dtype.
        return OMITTED
    # A number that is left out is a constant of the program and not one of its inputs.
    constant = parameter.role is not Role.STATIC and parameter.default is not OMITTED
    return OMITTED if constant else argument.default


def _own_default(target: Target, parameter: Parameter) -> Any:
    if isinstance(target, Definition) or parameter.default is OMITTED:
        return OMITTED
    return inspect.signature(target).parameters[parameter.name].default

"""An op: a kernel, and what its annotations say about each parameter."""

from __future__ import annotations

import enum
import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir.promotion import Promotion
from lazytensor.ir.types import Shape

# `jax.numpy` or `numpy`, plus the routines of `lowering.routines` or `fallback.routines`.
Namespace: TypeAlias = Any

# Inside a kernel each of these is an array. The name says what the caller may pass, and
# whether promotion casts it. Each may also be written `list[...]` and `... | None`.
Array: TypeAlias = Any  # A tensor that takes part in promotion.
Uncast: TypeAlias = Any  # A tensor that keeps its dtype.
Index: TypeAlias = Any  # Likewise: positions.
Mask: TypeAlias = Any  # Likewise: a condition.
Operand: TypeAlias = Any  # A tensor or a number; takes part in promotion.
Scalar: TypeAlias = Any  # A number or a 0-d tensor; cast to the compute dtype, never raises it.
Number: TypeAlias = Any  # A number or a 0-d tensor, as bool, int64, float64 or complex128.
Seed: TypeAlias = Any  # A generator or None; the kernel gets a fresh int64 drawn from it.
# For an option whose type has no name in `_STATIC_TYPES`. Its value is compiled in.
Static: TypeAlias = Any

PaddingRule: TypeAlias = Callable[[Any], Any]
# What autocast casts an op's operands to: its own half dtype; float32, unless the call names a
# dtype; or float32 only if some operand is float32. The classes are those of PyTorch on CUDA.
Autocast: TypeAlias = Literal["lower", "float32", "promote"]


class Role(enum.Enum):
    ARRAY = enum.auto()
    UNCAST = enum.auto()
    OPERAND = enum.auto()
    SCALAR = enum.auto()
    NUMBER = enum.auto()
    SEED = enum.auto()
    STATIC = enum.auto()  # The value is part of the compiled program.

    @property
    def takes_numbers(self) -> bool:
        return self in (Role.OPERAND, Role.SCALAR, Role.NUMBER, Role.SEED)


_ROLES = {role.name.title(): role for role in Role} | {"Index": Role.UNCAST, "Mask": Role.UNCAST}
_STATIC_TYPES = {"bool", "int", "float", "str", "None", "tuple", "Shape", "Sizes", "Dims", "DType"}
_STATIC_TYPES |= {"Instruction", "Sharding", "Static"}


class Trait(enum.Flag):
    """What other layers must know of an op, so that none of them keeps a list of names."""

    NONE = 0
    POINTWISE = enum.auto()
    PAIRWISE = enum.auto()  # Pointwise when it is given two tensors.

    # How XLA treats it.
    FUSES = enum.auto()  # It is copied into its readers. Every pointwise op is.
    BROADCASTS = enum.auto()  # Storing its result would multiply the size.
    VIEWS = enum.auto()  # Each piece of a Program that reads it makes it anew.
    # Item i of its results needs only item i of each argument that is as long as its first. The
    # results come list by list.
    ITEMWISE = enum.auto()
    JOINS = enum.auto()  # On bounded sizes, it may append to the buffer of its first operand.
    OPAQUE = enum.auto()  # The host never evaluates it, or its checks, ahead of the graph.
    # Uncompiled, it is a loop in Python over the first axis of its largest operand.
    STEPS = enum.auto()
    # PyTorch's CPU kernel cannot stand in: it is less exact, or saves other values for backward.
    OWN_RESULTS = enum.auto()
    # Each size of its results is that of an operand or an option, and whether it accepts a call
    # depends only on how those compare. So it is traced once for all sizes in the same order.
    RELAYS_SIZES = enum.auto()

    # The strides of its result. Otherwise a pointwise op follows all its operands, and any other
    # op gives a contiguous result.
    KEEPS_STRIDES = enum.auto()  # Those of the first operand.
    KEEPS_CHANNELS_LAST = enum.auto()
    CONTIGUOUS = enum.auto()

    # What it demands of the tensor that its `out=` or in-place form writes to.
    EXACT_OUT = enum.auto()  # It does not cast its result to the dtype of `out`.
    MOVES_ELEMENTS = enum.auto()  # `out` may not even coincide with an operand.
    SCATTERS = enum.auto()  # Likewise the target of the in-place form.
    REAL_IN_PLACE = enum.auto()  # The in-place form refuses a complex tensor.
    FILLS = enum.auto()  # It writes one number, so the target may be expanded.
    ACCUMULATES = enum.auto()  # Without `dtype`, it computes in that of the target.

    # Habits of PyTorch.
    SAVES_NUMBERS = enum.auto()  # Autograd saves a number as if it were a tensor.
    COMPARES = enum.auto()  # In place on floats it stays on the tape, with a gradient of zero.
    CPU_INDICES = enum.auto()  # As on CUDA, its index tensors may be on the CPU.
    PACKED_SCALARS = enum.auto()  # Its `_foreach_` form takes its numbers as one 1-d tensor.


NUMPY_NAMES = {"axis": "dim", "keepdims": "keepdim"}


class _Omitted:
    def __repr__(self) -> str:
        return "OMITTED"


# Stands for an argument that was left out when a later one was given.
OMITTED: Any = _Omitted()


class Parameter(NamedTuple):
    name: str
    role: Role
    is_list: bool
    optional: bool  # Whether it, or an item of the list, may be None.
    default: Any  # OMITTED if the caller must give it.

    @classmethod
    def parse(cls, parameter: inspect.Parameter) -> Parameter:
        annotation = parameter.annotation
        if not isinstance(annotation, str):
            raise TypeError("kernels need annotations and `from __future__ import annotations`")
        bare = annotation.replace(" | None", "")
        role = _ROLES.get(bare.removeprefix("list[").removesuffix("]"), Role.STATIC)
        if role is Role.STATIC and not _STATIC_TYPES.issuperset(re.findall(r"\w+", annotation)):
            raise TypeError(
                f"the annotation `{annotation}` of {parameter.name!r} does not say how it is "
                "passed; use Array, Operand or Scalar for data, or Static to compile the value in"
            )
        is_list = role is not Role.STATIC and bare.startswith("list[")
        default = OMITTED if parameter.default is parameter.empty else parameter.default
        return cls(parameter.name, role, is_list, bare != annotation, default)


class Op:
    """A pure function of arrays, written once for both executors.

    `shape` is a rule from `ir.shapes`; without one the kernel is traced to find its result
    types. `accepts` holds the dtypes allowed after promotion. `lowers` is False for an op that
    runs on the host, or a function of `platform` and any of the op's parameters. `multiplier` is
    for an op whose float32 products may be rounded for speed; it says which switch allows that.
    `index_limit` is for an op that checks only its second operand, and passes any values from 0 up
    to a limit. It gives that from the shape of the first, and spares the host running the check.
    `padding` is a padding rule that several ops share; the method of that name decorates one.
    """

    def __init__(
        self,
        kernel: Callable[..., Any],
        *,
        name: str | None = None,
        shape: Callable[..., Shape] | None = None,
        promote: Promotion | None = None,
        accepts: frozenset[DType] = dtypes.ALL,
        pointwise: bool = False,
        traits: Trait = Trait.NONE,
        lowers: bool | Callable[..., bool] = True,
        multiplier: Literal["matmul", "conv"] | None = None,
        index_limit: Callable[[Shape], int] | None = None,
        padding: PaddingRule | None = None,
        autocast: Autocast | None = None,
    ) -> None:
        if autocast not in (None, *get_args(Autocast)):
            raise ValueError(f"autocast must be one of {get_args(Autocast)}, not {autocast!r}")
        self.kernel = kernel
        # "max.dim" is one overload of the family "max".
        self.name = name or kernel.__name__
        self.family = self.name.partition(".")[0]
        self.counter = f"op.{self.family}"
        self.shape = shape
        self.promotion = promote
        self.accepts = accepts
        self.pointwise = pointwise
        self.traits = traits | Trait.POINTWISE | Trait.FUSES if pointwise else traits
        self.lowers = lowers
        self.multiplier = multiplier
        self.index_limit = index_limit
        self.padding_rule = padding
        self.autocast = autocast
        declared = list(inspect.signature(kernel).parameters.values())[1:]
        self.parameters = tuple(map(Parameter.parse, declared))
        self.roles = tuple(parameter.role for parameter in self.parameters)
        self.positions = {parameter.name: i for i, parameter in enumerate(self.parameters)}
        self.seed_position = self.roles.index(Role.SEED) if Role.SEED in self.roles else None
        self.validator: Callable[[Sequence[Any]], None] | None = None
        self.interval_rule: Callable[[Sequence[Any], Sequence[Any]], Any] | None = None
        # Where the data decides its shapes: it records other ops, and reads a count between them.
        self.staged: Callable[..., Any] | None = None
        # Picks a more special op, and its arguments, to record in this one's place.
        self.redirect: Callable[[Sequence[Any]], tuple[Op, Sequence[Any]]] | None = None

    def __repr__(self) -> str:
        return f"<op {self.name}>"

    def validate(self, check: Callable[..., None]) -> Callable[..., None]:
        """Decorate a check that needs the values of runtime numbers, or that a shape rule skips.

        It names the parameters it wants, and gets nodes and Python numbers.
        """
        wanted = [self.positions[name] for name in inspect.signature(check).parameters]
        self.validator = lambda arguments: check(*[self.argument(arguments, i) for i in wanted])
        return check

    def interval(self, rule: Callable[..., Any]) -> Callable[..., Any]:
        """Decorate the rule that bounds its integer results: see `ir.intervals`."""
        wanted = [
            (self.positions[name.removesuffix("_type")], name.endswith("_type"))
            for name in inspect.signature(rule).parameters
        ]
        self.interval_rule = lambda intervals, types: rule(
            *[(types if is_type else intervals)[i] for i, is_type in wanted]
        )
        return rule

    def padding(self, rule: PaddingRule) -> PaddingRule:
        """Decorate the rule that runs it on operands whose sizes are padded to a bound.

        The rule takes a `Rewrite` and returns the padded results. A pointwise op needs none; any
        other op without one runs at its true sizes, outside the compiled graph.
        """
        self.padding_rule = rule
        return rule

    def argument(self, arguments: Sequence[Any], position: int) -> Any:
        given = arguments[position] if position < len(arguments) else OMITTED
        return self.parameters[position].default if given is OMITTED else given

    def bind(self, positional: Sequence[Any], keywords: dict[str, Any]) -> list[Any]:
        """All arguments by position, with OMITTED in the gaps."""
        arguments = list(positional)
        for name, value in keywords.items():
            position = self.positions.get(name, self.positions.get(NUMPY_NAMES.get(name, "")))
            position = (
                self.positions.get("x", 0) if position is None and name == "input" else position
            )
            if position is None:
                raise TypeError(f"{self.family}: unexpected keyword argument {name!r}")
            if position < len(positional):
                raise TypeError(f"{self.family}: got two values for argument {name!r}")
            arguments += [OMITTED] * (position + 1 - len(arguments))
            arguments[position] = value
        return arguments

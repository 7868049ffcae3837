"""Compiling a Program, and calling the result."""

from __future__ import annotations

import math
import pickle
from collections.abc import Sequence
from functools import cached_property
from itertools import starmap
from operator import is_
from typing import Any, NamedTuple, Self

import jax
import numpy as np
from jax.experimental import serialize_executable

from lazytensor import dtypes
from lazytensor.errors import PerformanceWarning, warn
from lazytensor.ir.call import flat
from lazytensor.ir.checks import Check
from lazytensor.ir.node import picker
from lazytensor.ir.op import Array
from lazytensor.ir.program import Program
from lazytensor.ir.sharding import Sharding
from lazytensor.lowering import allocator, meshes, platforms
from lazytensor.lowering.attention import FusedKernels
from lazytensor.lowering.namespace import JaxNamespace, tracing
from lazytensor.lowering.numbers import Packing, hoist
from lazytensor.lowering.tracing import abstract, trace
from lazytensor.metrics import tally


class Convention(NamedTuple):
    """How a Program's values map to the arguments and results of its executable.

    The arguments are the inputs and the packs of runtime numbers. JAX pairs donated arguments with
    results in order, so the pairs come first in both. Any error word is the last result.
    """

    input_order: list[int]
    packing: Packing
    # What the codes of the error word mean.
    checks: list[Check]


def home(program: Program) -> Any:
    """The sharding of a value that is whole on each of the Program's devices."""
    if program.placement:
        return meshes.everywhere(program.placement.mesh)
    return platforms.placement(program.device)


def devices_for(program: Program) -> list[jax.Device]:
    if program.placement:
        return list(meshes.known[program.placement.mesh].devices.flat)
    return [platforms.present()[program.device]]


def _traced(
    program: Program, platform: str | None, fused: FusedKernels | None
) -> tuple[Any, Convention]:
    """The Program as a function of the inputs, and of the packed numbers."""
    target = platform or platforms.platform_of(program.device)
    checks: list[Check] = []

    def run(inputs: list[Array], numbers: list[Array]) -> list[Array]:
        xp = JaxNamespace(target)
        xp.mesh = program.placement.mesh if program.placement else None
        xp.backend = platform or platforms.present()[program.device].platform
        # cuDNN's backward pass sums with atomics.
        xp.fused = None if program.is_deterministic else fused
        results = trace(program, xp, inputs, numbers)
        checks.extend(xp.checks)
        return [*results, xp.stack(xp.errors)] if xp.checks else results

    narrower = platforms.LACKING.get(target, {})
    inputs = [abstract(each.shape, each.dtype) for each in program.input_types()]
    numbers = [abstract((), narrower.get(dtype, dtype)) for dtype in program.number_dtypes()]
    traced = jax.make_jaxpr(run)(inputs, numbers)
    packing, body = hoist(traced, len(numbers), target)
    donated = program.donated_inputs()
    return body, Convention(list(dict.fromkeys([*donated, *range(len(inputs))])), packing, checks)


def lower(program: Program, platform: str | None = None) -> jax.stages.Lowered:
    """StableHLO to be read, for the Program's own device or for another platform."""
    return _lowered(program, platform, FusedKernels())[0]


def _lowered(
    program: Program, platform: str | None, fused: FusedKernels | None
) -> tuple[jax.stages.Lowered, Convention]:
    program = flat(program)
    with tracing():
        body, convention = _traced(program, platform, fused)
    order, packing, checks = convention

    def lazytensor_program(*arguments: Array) -> list[Array]:
        inputs = dict(zip(order, arguments))
        return body(list(map(inputs.get, range(len(order)))), arguments[len(order) :])

    sharding = result_shardings = None if platform and not program.placement else home(program)
    types = program.input_types()
    placed = [sharding] * len(types)
    if program.placement:
        placed = list(map(meshes.named, program.placement.inputs))
        result_shardings = [each and meshes.named(each) for each in program.placement.outputs]
        result_shardings += [sharding] * bool(checks)
    arguments = [abstract(types[i].shape, types[i].dtype, placed[i]) for i in order]
    for dtype, held in packing.packs.items():
        arguments.append(abstract((len(held),), dtypes.from_numpy(dtype), sharding))
    function = jax.jit(
        lazytensor_program,
        donate_argnums=range(len(program.donations)),
        out_shardings=result_shardings,
        keep_unused=True,
    )
    lowering_platforms = ("cuda" if platform == "gpu" else platform,) if platform else None
    with tracing():
        return function.trace(*arguments).lower(lowering_platforms=lowering_platforms), convention


def _compiled(program: Program, fused: FusedKernels | None) -> tuple[Any, Convention]:
    lowered, convention = _lowered(program, None, fused)
    own = platforms.options_of(program, platforms.present()[program.device].platform)
    with jax.enable_x64(True):
        return lowered.compile(platforms.compiler_options(program.device) | own), convention


class Executable:
    def __init__(self, program: Program, compiled: jax.stages.Compiled, convention: Convention):
        self.program = program
        self.compiled = compiled
        self.convention = convention
        self.donated = program.donated_inputs()
        self._in_order = picker(convention.input_order)
        # The last numbers, and for each of their packs its bytes and what was passed.
        self._last: tuple[Sequence[Any], list[bytes], list[Any]] = (), [], []
        sizes: Any = compiled.memory_analysis()
        # The bytes that a launch takes on each device, beyond its inputs; and those that it keeps.
        self.need = self.fresh = 0
        if sizes:
            self.fresh = sizes.output_size_in_bytes - sizes.alias_size_in_bytes
            self.need = sizes.temp_size_in_bytes + self.fresh
        self._room = allocator.track(self, self.need * len(devices_for(program)))

    @classmethod
    def compile(cls, program: Program) -> Executable:
        fused = FusedKernels()
        try:
            compiled, convention = _compiled(program, fused)
        except Exception as refusal:
            if not fused.is_used:
                raise
            compiled, convention = _compiled(program, None)
            tally["refused_kernels"] += 1
            if tally["refused_kernels"] == 1:
                message = "the fused kernel for attention was refused, so XLA compiles its formula"
                warn(f"{message}: {refusal}", PerformanceWarning)
        # The compiler's garbage is of no use to later runs.
        allocator.give_back()
        return cls(program, compiled, convention)

    @cached_property
    def first_device(self) -> jax.Device:
        return next(iter(home(self.program).addressable_devices))

    def blocks(self) -> list[int]:
        """The sizes that a launch allocates on each device: the new outputs, then the scratch."""
        new = self.compiled.out_info[len(self.program.donations) :]
        sizes = [math.prod(x.sharding.shard_shape(x.shape)) * x.dtype.itemsize for x in new]
        return [*sizes, self.need - self.fresh]

    def output_shardings(self) -> list[Sharding | None]:
        """None for an output that does not lie on one of our meshes in a way that a spec names."""
        return list(map(meshes.sharding_of, self.compiled.out_info[: len(self.program.outputs)]))

    def hlo(self) -> str:
        return self.compiled.as_text() or ""

    def serialize(self) -> bytes:
        return pickle.dumps((serialize_executable.serialize(self.compiled), self.convention))

    @classmethod
    def deserialize(cls, program: Program, payload: bytes) -> Self:
        """This runs code from `payload`."""
        if b"lapack_" in payload:
            # JAX sets LAPACK up only when it lowers a call to it; without that one segfaults.
            jax.jit(jax.lax.linalg.cholesky).trace(np.eye(1)).lower(lowering_platforms=("cpu",))
        (code, inputs, outputs), convention = pickle.loads(payload)
        devices = devices_for(program)
        with jax.enable_x64(True):
            compiled = serialize_executable.deserialize_and_load(
                code, inputs, outputs, devices[0].client, devices
            )
        return cls(program, compiled, convention)

    def launch(
        self, inputs: Sequence[Any], numbers: Sequence[Any], into: list[Any]
    ) -> Check | None:
        """Start the work. If it checks data, wait, and return the check that failed.

        The list of outputs is added to `into` from C, so a Ctrl-C during the call cannot lose it.
        """
        arguments = [*self._in_order(inputs), *self._packs(numbers)]
        allocator.make_room(self, self._room)
        # From its first call on, JAX has a C function for it, which runs no Python afterwards.
        call = getattr(self.compiled, "_call", None) or self.compiled
        with jax.enable_x64(True):
            into.extend(starmap(call, (arguments,)))
        if not self.convention.checks:
            return None
        code, value = np.asarray(into[-1].pop()).tolist()
        return self.convention.checks[code - 1].failing_on(value) if code else None

    def _packs(self, numbers: Sequence[Any]) -> list[Any]:
        """A transfer shows in a small step, so numbers that repeat stay on the device."""
        last, contents, passed = self._last
        if passed and np.ndarray not in map(type, passed) and all(map(is_, numbers, last)):
            return passed
        packs: list[Any] = self.convention.packing.pack(numbers)
        fresh = [pack.tobytes() for pack in packs]
        for i, old in enumerate(() if self.program.placement else passed):
            if fresh[i] == contents[i]:
                is_there = type(old) is not np.ndarray
                packs[i] = old if is_there else platforms.put(old, self.program.device)
        self._last = numbers, fresh, packs
        return packs

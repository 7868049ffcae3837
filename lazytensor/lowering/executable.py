"""Compiling a Program, and calling the result."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from itertools import repeat, starmap
from typing import Any

import jax
import numpy as np
from jax.experimental import serialize_executable

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir.checks import Check
from lazytensor.ir.op import Array
from lazytensor.ir.program import Program
from lazytensor.lowering import allocator, meshes, platforms
from lazytensor.lowering.namespace import JaxNamespace, tracing
from lazytensor.lowering.tracing import abstract, trace

NO_ERROR = np.zeros(2, np.int64)


class Convention:
    """How a Program's values map to the arguments and results of its executable.

    The arguments are the inputs, one packed array of runtime numbers per dtype, and the error
    word. JAX pairs donated arguments with results in order, so the pairs come first in both.
    """

    def __init__(self, program: Program, platform: str | None = None) -> None:
        first_input = len(program.instructions)
        donated = [value - first_input for value, _ in program.donations]
        self.input_types = program.input_types()
        self._placement = program.placement
        self.input_order = list(dict.fromkeys([*donated, *range(len(self.input_types))]))
        self.packs: dict[DType, list[int]] = {}
        narrower = platforms.LACKING.get(platform or platforms.platform_of(program.device), {})
        for position, dtype in enumerate(program.number_dtypes()):
            self.packs.setdefault(narrower.get(dtype, dtype), []).append(position)

    def arguments(self, inputs: Sequence[Any], numbers: Sequence[Any]) -> list[Any]:
        arguments = [inputs[i] for i in self.input_order]
        for dtype, positions in self.packs.items():
            arguments.append(np.array([numbers[i] for i in positions], dtype.numpy))
        return arguments

    def abstract_arguments(self, sharding: Any) -> list[jax.ShapeDtypeStruct]:
        """`sharding` is for the arguments that the Program does not place itself."""
        placed = map(meshes.named, self._placement.inputs) if self._placement else repeat(sharding)
        inputs = [abstract(x.shape, x.dtype, where) for x, where in zip(self.input_types, placed)]
        arguments = [inputs[i] for i in self.input_order]
        packs = self.packs.items()
        return arguments + [abstract((len(held),), dtype, sharding) for dtype, held in packs]

    def unpack(self, arguments: Sequence[Array]) -> tuple[list[Array], list[Array]]:
        inputs = dict(zip(self.input_order, arguments))
        numbers = {
            position: jax.lax.index_in_dim(pack, i, keepdims=False)
            for positions, pack in zip(self.packs.values(), arguments[len(inputs) :])
            for i, position in enumerate(positions)
        }
        return [inputs[i] for i in sorted(inputs)], [numbers[i] for i in sorted(numbers)]


def home(program: Program) -> Any:
    """The sharding of a value that is whole on each of the Program's devices."""
    if program.placement:
        return meshes.everywhere(program.placement.mesh)
    return platforms.placement(program.device)


def devices_for(program: Program) -> list[jax.Device]:
    if program.placement:
        return list(meshes.known[program.placement.mesh].devices.flat)
    return [platforms.present()[program.device]]


def lower(program: Program, platform: str | None = None) -> tuple[jax.stages.Lowered, list[Check]]:
    """StableHLO for the Program's own device or, to be read only, for another platform."""
    convention = Convention(program, platform)
    target = platform or platforms.platform_of(program.device)
    checks: list[Check] = []

    def lazytensor_program(*arguments: Array) -> list[Array]:
        xp = JaxNamespace(target, arguments[-1] if program.guarded else None)
        xp.mesh = program.placement.mesh if program.placement else None
        xp.backend = platform or platforms.present()[program.device].platform
        values = trace(program, xp, *convention.unpack(arguments))
        checks.extend(xp.checks)
        results = [values[value] for value in program.outputs]
        return [*results, xp.error_word()] if program.guarded else results

    sharding = result_shardings = None if platform and not program.placement else home(program)
    if program.placement:
        result_shardings = [each and meshes.named(each) for each in program.placement.outputs]
        result_shardings += [sharding] * program.guarded
    arguments = convention.abstract_arguments(sharding)
    if program.guarded:
        arguments.append(abstract(NO_ERROR.shape, dtypes.int64, sharding))
    function = jax.jit(
        lazytensor_program,
        donate_argnums=range(len(program.donations)),
        out_shardings=result_shardings,
        keep_unused=True,
    )
    lowering_platforms = ("cuda" if platform == "gpu" else platform,) if platform else None
    with tracing():
        return function.trace(*arguments).lower(lowering_platforms=lowering_platforms), checks


class Executable:
    def __init__(self, program: Program, compiled: jax.stages.Compiled, checks: list[Check]):
        self.program = program
        self.compiled = compiled
        self.checks = checks
        self._convention = Convention(program)
        # For each argument that comes from the host: its last bytes, and a copy on the device.
        self._resident: dict[int, tuple[bytes, Any]] = {}

    @classmethod
    def compile(cls, program: Program) -> Executable:
        lowered, checks = lower(program)
        with jax.enable_x64(True), allocator.compiling():
            return cls(program, lowered.compile(platforms.compiler_options(program.device)), checks)

    def serialize(self) -> bytes:
        return pickle.dumps((serialize_executable.serialize(self.compiled), self.checks))

    @classmethod
    def deserialize(cls, program: Program, payload: bytes) -> Executable:
        """This runs code from `payload`."""
        if b"lapack_" in payload:
            # JAX sets LAPACK up only when it lowers a call to it; without that one segfaults.
            jax.jit(jax.lax.linalg.cholesky).trace(np.eye(1)).lower(lowering_platforms=("cpu",))
        (code, inputs, outputs), checks = pickle.loads(payload)
        devices = devices_for(program)
        with jax.enable_x64(True):
            compiled = serialize_executable.deserialize_and_load(
                code, inputs, outputs, devices[0].client, devices
            )
        return cls(program, compiled, checks)

    def launch(
        self, inputs: Sequence[Any], numbers: Sequence[Any], error_word: Any, into: list[Any]
    ) -> None:
        """Start the work and return at once. The list of outputs, and then the new error word if
        it is guarded, is added to `into` from C: a Ctrl-C during the call cannot lose it."""
        arguments = self._convention.arguments(inputs, numbers)
        if self.program.guarded:
            arguments.append(error_word)
        if not self.program.placement:
            self._reuse_unchanged(arguments, len(inputs))
        # From its first call on, JAX has a C function for it, which runs no Python afterwards.
        call = getattr(self.compiled, "_call", None) or self.compiled
        with jax.enable_x64(True):
            into.extend(starmap(call, (arguments,)))

    def _reuse_unchanged(self, arguments: list[Any], start: int) -> None:
        """A transfer shows in a small step, so numbers that repeat stay on the device."""
        for position in range(start, len(arguments)):
            if type(array := arguments[position]) is np.ndarray:
                content, (last, copy) = array.tobytes(), self._resident.get(position, (b"", None))
                if content != last:
                    self._resident[position] = content, None
                    continue
                if copy is None:
                    copy = platforms.put(array, self.program.device)
                    self._resident[position] = content, copy
                arguments[position] = copy

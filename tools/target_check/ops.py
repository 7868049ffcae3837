"""Whether every op of the table either compiles for a target or is marked to fall back there."""

from __future__ import annotations

import hashlib
import importlib
import pkgutil
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest import mock

import lazytensor as lt
import tests.ops
from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import Refusal
from lazytensor.ir.instruction import Instruction, NumberSlot
from lazytensor.ir.node import Node
from lazytensor.ir.op import OMITTED
from lazytensor.ir.program import Program
from lazytensor.ir.types import TensorType
from lazytensor.ops.definition import table
from lazytensor.recorder import inference
from lazytensor.runtime.step import thread
from lazytensor.targets.check import brief, find_refused
from lazytensor.targets.compiler import Rejected, TargetCompiler, stablehlo
from tests import oracle
from tests.ops import test_random
from tools.tiers import uncompiled

# A compile has a fixed cost, and a failure costs a bisection of its batch.
_BATCH = 16
_PROGRESS = 100
_SAMPLES = {dtypes.bool_: True, dtypes.int64: 1, dtypes.float64: 1.0, dtypes.complex128: 1j}


def recorded() -> list[Instruction]:
    """What the cases of tests/ops record, forward and backward. Only what they read is run."""
    found: dict[Instruction, None] = {}
    infer = inference.infer

    def noting(*arguments: Any) -> Instruction:
        instruction = infer(*arguments)
        found[instruction] = None
        return instruction

    with (
        mock.patch.object(inference, "infer", noting),
        # A TPU sort of that test's many draws is very slow to compile.
        mock.patch.object(test_random, "N", 16),
        uncompiled(),
        warnings.catch_warnings(action="ignore"),
    ):
        for case in _cases():
            # A new state drops what is pending. On the CPU, no case is cut short by a fallback.
            thread.local.state = thread.ThreadState()
            thread.local.state.devices.append("cpu:0")
            oracle.run(lt, case)
    thread.local.state = thread.ThreadState()
    return list(found)


def _cases() -> Iterator[oracle.Case]:
    for module in pkgutil.walk_packages(tests.ops.__path__, "tests.ops."):
        cases = getattr(importlib.import_module(module.name), "CASES", ())
        yield from (case for case in cases if not case.raises)
    # Random ops and optimizers have tests of other kinds.
    yield from (oracle.Case(name, draw) for name, draw in test_random.DRAWS.items())
    yield oracle.Case("optimizers", _optimizer_steps)


def _optimizer_steps(T: Any) -> None:
    weight = T.nn.Parameter(T.ones(4, 3))
    weight.grad = T.ones(4, 3)
    T.optim.SGD([weight], lr=0.1, momentum=0.9, nesterov=True).step()
    T.optim.Adam([weight], weight_decay=0.1).step()
    T.optim.AdamW([weight]).step()


def retyped(instruction: Instruction, old: DType, new: DType, device: str) -> Instruction:
    """The same call on `device`, with one dtype in place of another. Raises Refusal."""

    def argument(slot: Any) -> Any:
        if isinstance(slot, list):
            return list(map(argument, slot))
        if isinstance(slot, TensorType):
            return Node.holding(None, TensorType(slot.shape, argument(slot.dtype), device))
        if isinstance(slot, NumberSlot):
            return _SAMPLES[slot.dtype] if slot.default is None else OMITTED
        if isinstance(slot, Instruction):
            return retyped(slot, old, new, device)
        return new if slot is old else slot

    arguments = list(map(argument, instruction.arguments))
    return inference.infer(instruction.op, arguments, device, dtypes.float32)


def _name(instruction: Instruction) -> str:
    """A derived gradient goes by the op that it is the gradient of."""
    inner = [_name(each) for each in instruction.arguments if isinstance(each, Instruction)]
    return " of ".join([instruction.op.name, *inner])


def _dtypes(instruction: Instruction) -> tuple[DType, ...]:
    asked = [each for each in instruction.arguments if isinstance(each, DType)]
    return tuple(dict.fromkeys([each.dtype for each in instruction.operand_types] + asked))


def _weight(instruction: Instruction) -> tuple[bool, bool]:
    """XLA removes work on no elements, and much of the work on one."""
    sizes = [each.size for each in instruction.operand_types]
    return 0 not in sizes, max(sizes, default=2) > 1


def _variants(
    calls: list[Instruction], others: Sequence[DType], every: bool, device: str
) -> Iterator[Any]:
    """One call of an op for each set of dtypes that it was seen with, and one for each other."""
    by_dtypes = {_dtypes(call): call for call in sorted(calls, key=_weight)}
    for call in calls if every else by_dtypes.values():
        yield retyped(call, dtypes.float32, dtypes.float32, device)
    with_dtypes = [call for call in by_dtypes.values() if _dtypes(call)]
    if with_dtypes:
        model = max(with_dtypes, key=lambda call: (dtypes.float32 in _dtypes(call), _weight(call)))
        old = dtypes.float32 if dtypes.float32 in _dtypes(model) else _dtypes(model)[0]
        # No gradient is an integer.
        is_gradient = "_backward" in model.op.name or model.op.name == "vjp"
        for new in [each for each in others if each.is_inexact or not is_gradient]:
            if tuple(new if each is old else each for each in _dtypes(model)) not in by_dtypes:
                with suppress(Refusal):
                    yield retyped(model, old, new, device)


def _refused(
    compiler: TargetCompiler, calls: Sequence[Instruction], keep: Path | None
) -> Iterator[tuple[Instruction, str]]:
    """Calls with the same StableHLO are compiled once; those listed in `keep`, not at all."""
    passed = set(keep.read_text().split()) if keep and keep.exists() else set()
    batch: dict[Instruction, str] = {}
    for done, call in enumerate(calls, 1):
        try:
            text = stablehlo(Program.of_one(call), compiler.platform)
        except Rejected as rejection:
            yield call, str(rejection)
        else:
            digest = hashlib.sha256(f"{compiler.chip}{text}".encode()).hexdigest()
            if compiler.platform == "tpu" and "complex<f64>" in text:
                yield call, "it uses complex128 inside, on which the compiler may abort"
            elif digest not in passed:
                batch[call] = digest
        if len(batch) == _BATCH or done == len(calls):
            for each, reason in find_refused(compiler, list(batch)):
                del batch[each]
                yield each, reason
            passed.update(batch.values())
            if keep:
                with keep.open("a") as file:
                    file.writelines(f"{digest}\n" for digest in batch.values())
            batch.clear()
        if done % _PROGRESS == 0:
            print(f"  {done:,} of {len(calls):,}, at {_name(call)}", flush=True)


def check(
    compiler: TargetCompiler,
    names: Sequence[str],
    others: Sequence[DType],
    every: bool,
    keep: Path | None,
) -> bool:
    """Check the ops with these `names`, or else all, and print what is amiss."""
    calls = defaultdict(list)
    for instruction in recorded():
        if not names or set(names) & set(_name(instruction).split(" of ")):
            calls[_name(instruction)].append(instruction)
    device = f"{compiler.platform}:0"
    variants = (x for group in calls.values() for x in _variants(group, others, every, device))
    chosen = list(dict.fromkeys(variants))
    lowered = [each for each in chosen if each.lowers]
    wanted = set(names or table)
    # An op that never lowers needs no case to prove that it falls back.
    seen = {each.op.name for each in chosen}
    unreached = sorted(name for name in wanted - seen if table[name].lowers is not False)
    if unreached:
        print(f"  NOT REACHED by any case: {' '.join(unreached)}")
    refused = 0
    for each, reason in _refused(compiler, lowered, keep):
        refused += 1
        print(f"  REFUSED {each}\n    {brief(reason)}", flush=True)
    always = sorted(wanted - {each.op.name for each in lowered} - set(unreached))
    print(f"  always fall back: {' '.join(always) or 'none'}")
    print(
        f"{len(wanted) - len(unreached)} of {len(wanted)} ops reached, in {len(chosen):,} calls: "
        f"{len(lowered) - refused:,} compile for {compiler.target}, "
        f"{len(chosen) - len(lowered):,} are marked to fall back, {refused} are refused"
    )
    return not refused and not unreached

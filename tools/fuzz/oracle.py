"""What PyTorch says of a program, and whether that binds us."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from lazytensor.torch.tensors import DTYPES
from tools.fuzz.profiles import IMAGES, TWINS, Profile
from tools.fuzz.running import Run, Statement, final_reads

_NAME = re.compile(r"\bt\d\b(?!\.clone\(\)|\.sum\(\))")
_LARGEST = 64
_LARGEST_HALF = 8
_MOST_ELEMENTS = 96
# CUDA accepts these calls, and so do we.
_ONLY_THE_CPU_REFUSES = {"\"abs_cpu\" not implemented for 'Bool'"}


class Unspecified(Exception):
    """PyTorch leaves the result open, or it depends on rounding."""


class Oracle:
    """A program so far, with what each statement gave on the CPU."""

    def __init__(self, profile: Profile, statements: Iterable[Statement] = ()) -> None:
        self.profile = profile
        self.statements: list[Statement] = []
        self.outcomes: list[Any] = []
        # How far a backward pass got before it raised is open, so the program ends there.
        self.ended = False
        self._run = Run()
        for statement in statements:
            self.add(statement)

    @property
    def tensors(self) -> dict[str, torch.Tensor]:
        return self._run.tensors

    def add(self, statement: Statement, may_raise: bool = True) -> None:
        """Raises Unspecified, and then the program stays as it was."""
        if self.ended or not self.tensors.keys() >= _operands(statement):
            raise Unspecified
        if statement.effect == "backward" and self._frees_statistics(statement):
            raise Unspecified
        is_open = statement.effect == "write" and (
            self._races(statement) or self._misleads(statement)
        )
        before = dict(self.tensors)
        outcome = self._run.step(statement)
        raised = self._run.error is not None
        if raised:
            binds = may_raise and not statement.is_compiled
            binds = binds and not _has_two_faults(statement, before, is_open)
            binds = binds and not self._needs_saved_bare_view(statement)
            # We let backward use such a tensor.
            binds = binds and "detached in-place" not in str(self._run.error)
            binds = binds and str(self._run.error) not in _ONLY_THE_CPU_REFUSES
        elif statement.effect == "claim":
            binds = outcome is True
        else:
            binds = not is_open and self._is_tame(statement)
            binds = binds and not self._is_constant_second_derivative(statement)
        if binds:
            self.statements.append(statement)
            self.outcomes.append(outcome)
            self.ended = raised and statement.effect == "backward"
            return
        if statement.effect == "new":
            self._run.tensors = before
        else:
            self._run = Run()
            for earlier in self.statements:
                self._run.step(earlier)
        raise Unspecified

    def finish(self) -> list[tuple[Statement, Any]]:
        """Every statement with its outcome, and then reads of all that is left."""
        reads = final_reads(sorted(self.tensors), gradients=not self.ended)
        return [*zip(self.statements, self.outcomes), *zip(reads, map(self._run.step, reads))]

    def _races(self, statement: Statement) -> bool:
        """Whether a write's result may depend on the order in which elements are visited."""
        target = self.tensors[statement.target]
        written = _addresses(target)
        if len(written) < target.numel():
            return target.requires_grad or not re.search(
                r"zero_|\.fill_\([^t]*\)$", statement.source
            )
        names = _NAME.findall(statement.source)
        names.remove(statement.target)
        storage = target.untyped_storage()
        sharing = [x for x in map(self.tensors.get, names) if x.untyped_storage() is storage]
        elementwise = re.search(r"\.(add|sub|mul|copy|addcmul|lerp)_?\(", statement.source)
        return any(
            written & _addresses(x) and not (elementwise and x.is_set_to(target)) for x in sharing
        )

    def _misleads(self, statement: Statement) -> bool:
        """Whether it may change the shape of a tensor on the tape, and not tell autograd."""
        reshapes = re.search(r"no_grad.*(squeeze_|transpose_|out=)", statement.source)
        return bool(reshapes) and self.tensors[statement.target].requires_grad

    def _frees_statistics(self, statement: Statement) -> bool:
        """Our second derivative of `layer_norm` passes through the forward op, and so needs it."""
        earlier = "".join(each.source for each in self.statements)
        frees = "_graph=True" not in statement.source
        return frees and "layer_norm" in earlier and "create_graph" in earlier

    def _needs_saved_bare_view(self, statement: Statement) -> bool:
        """An op on a view that was made in `no_grad` saves nothing here, to free or to spoil."""
        bare = any(each.effect == "new" and "no_grad" in each.source for each in self.statements)
        lost = re.search("second time|view was created in no_grad", str(self._run.error))
        return bare and statement.effect == "backward" and bool(lost)

    def _is_constant_second_derivative(self, statement: Statement) -> bool:
        """Ours may require grad all the same: `jax.vjp` of an op takes all of its operands."""
        second = any("create_graph" in each.source for each in self.statements)
        graphed = second and "create_graph" in statement.source
        return graphed and not self.tensors[statement.target].requires_grad

    def _is_tame(self, statement: Statement) -> bool:
        if self.profile.inputs is TWINS:
            # Nothing that is computed from them is kept, so only claims are compared.
            return True
        changed = [self.tensors[statement.target]] if statement.target else []
        if statement.effect == "backward":
            for tensor in self.tensors.values():
                # A view whose history is broken raises when asked for it.
                with suppress(RuntimeError):
                    changed += [] if tensor.grad is None else [tensor.grad]
        return all(x is not None and self._needs_no_care(x) for x in changed)

    def _needs_no_care(self, tensor: torch.Tensor) -> bool:
        """Small values, on a grid unless there is a tolerance, so that sums and products of them
        come out the same in any order."""
        if tensor.numel() > _MOST_ELEMENTS or tensor.ndim > 4:
            return False
        if tensor.requires_grad and not (tensor.is_floating_point() or tensor.is_complex()):
            # PyTorch forbids this, and yet `fill_` and `gt_` can bring it about.
            return False
        if not tensor.numel() and (tensor.is_complex() or tensor.dtype is torch.bool):
            # Without elements, PyTorch lets through dtypes that it would refuse.
            return False
        if tensor.dtype not in DTYPES:
            # Such as complex32, which lazytensor lacks.
            return False
        if tensor._is_zerotensor():
            # A gradient that PyTorch knows to be zero may have no memory to read.
            return False
        if self.profile.inputs is IMAGES and _has_both_formats(tensor):
            # PyTorch tells its format from strides that step over nothing. We call it contiguous.
            return False
        half = tensor.dtype in (torch.float16, torch.bfloat16)
        values = np.array(tensor.detach().tolist())
        if self.profile.non_finite:
            if not (tensor.is_floating_point() or tensor.dtype is torch.bool):
                return False
            values = values[np.isfinite(values)]
        small = (abs(values) <= (_LARGEST_HALF if half else _LARGEST)).all()
        return small and (self.profile.tolerance > 0 or ((values * 8).round() == values * 8).all())


def _has_two_faults(statement: Statement, tensors: dict[str, torch.Tensor], overlaps: bool) -> bool:
    """If a call is wrong in its dtypes or overlaps, and in more, it is open which error it gets."""
    operands = {name: tensors[name] for name in _operands(statement)}
    suitable = (
        [torch.int64] if re.search("[&^~]", statement.source) else [torch.float32, torch.float64]
    )
    if any(all(x.dtype is dtype for x in operands.values()) for dtype in suitable):
        if not overlaps:
            return False
    elif overlaps:
        return True
    run, dtype = Run(), suitable[-1]
    run.tensors = {name: x.detach().to(dtype, copy=True) for name, x in operands.items()}
    run.step(statement)
    return run.error is not None


def _has_both_formats(tensor: torch.Tensor) -> bool:
    return tensor.ndim == 4 and (tensor.shape[1] == 1 or tensor.shape[2:] == (1, 1))


def _operands(statement: Statement) -> set[str]:
    return set(re.findall(r"\bt\d\b(?! :?= )", statement.source))


def _addresses(tensor: torch.Tensor) -> set[int]:
    found = {tensor.storage_offset()}
    for size, stride in zip(tensor.shape, tensor.stride()):
        found = {start + step * stride for start in found for step in range(size)}
    return found

"""Where PyTorch must see the steps of an op that the device otherwise keeps whole."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

from lazytensor.torch import internals

# PyTorch would take these apart before autograd. Whole, each is one node each way.
KEPT_WHOLE = frozenset({"linear", "_fused_rms_norm"})


def traceable(base: str, kernel: internals.Kernel) -> internals.Kernel:
    """`torch.jit.trace` passes over `convolution`, and records the op that it calls on the CPU."""

    def convolution(*args: Any, **out: Tensor) -> Tensor:
        if internals.is_jit_tracing() and not out:
            return torch.ops.aten._convolution(*args, False, False, True, True)
        return kernel(*args, **out)

    return convolution if base == "convolution" else kernel


def for_tangents(enter_level: Callable[[], int]) -> Callable[[], int]:
    def enter() -> int:
        _take_apart_for_tangents()
        return enter_level()

    return enter


@cache
def _take_apart_for_tangents() -> None:
    """Not at import, since a second kernel in Python would slow every call of these."""

    def has_tangents(*args: Any, **kwargs: Any) -> bool:
        return internals.has_tangents()

    for name in KEPT_WHOLE:
        internals.replace_when(name, has_tangents, internals.overload(name).composite_kernel())
    internals.replace_when("_thnn_fused_lstm_cell", has_tangents, _lstm_cell)
    internals.replace_when("_thnn_fused_gru_cell", has_tangents, _gru_cell)


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm_cell(
    given: Tensor, hidden: Tensor, c: Tensor, given_bias: Any = None, hidden_bias: Any = None
) -> tuple[Tensor, ...]:
    gates = _biased(given, given_bias) + _biased(hidden, hidden_bias)
    entering, kept, new, leaving = gates.chunk(4, 1)
    c = kept.sigmoid() * c + entering.sigmoid() * new.tanh()
    return leaving.sigmoid() * c.tanh(), c, gates


def _gru_cell(
    given: Tensor, hidden: Tensor, h: Tensor, given_bias: Any = None, hidden_bias: Any = None
) -> tuple[Tensor, ...]:
    first, second = _biased(given, given_bias).chunk(3, 1), _biased(hidden, hidden_bias).chunk(3, 1)
    reset, update = ((a + b).sigmoid() for a, b in zip(first[:2], second))
    return (first[2] + reset * second[2]).tanh().lerp(h, update), given

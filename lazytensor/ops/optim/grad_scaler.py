"""The two steps of a gradient scaler for mixed precision. Neither needs a host read."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ops.definition import Array, Namespace, Number, Uncast, op
from lazytensor.ops.requirements import require_implemented


def _require_single(dtype: DType, **arrays: Any) -> None:
    for name, array in arrays.items():
        require(array.size == 1, f"{name} must have 1 element, but has {array.size}")
        require(dtypes.of(array) is dtype, f"{name} must be {dtype.name}, not {array.dtype}")


@op(
    name="_amp_foreach_non_finite_check_and_unscale",
    mutates=["x", "found_inf"],
    differentiable=False,
)
def check_and_unscale(
    xp: Namespace, x: list[Uncast], found_inf: Uncast, inv_scale: Uncast
) -> list[Array]:
    _require_single(dtypes.float32, found_inf=found_inf, inv_scale=inv_scale)
    unscaled = []
    for grad in x:
        require_implemented(dtypes.of(grad), dtypes.FLOAT)
        found_inf = xp.where(xp.all(xp.isfinite(grad)), found_inf, 1)
        unscaled.append(xp.cast(xp.widen(grad) * xp.reshape(inv_scale, ()), grad.dtype))
    return [*unscaled, found_inf]


@op(name="_amp_update_scale", mutates=["x", "growth_tracker"], differentiable=False)
def update_scale(
    xp: Namespace,
    x: Uncast,
    growth_tracker: Uncast,
    found_inf: Uncast,
    scale_growth_factor: Number,
    scale_backoff_factor: Number,
    growth_interval: Number,
) -> tuple[Array, Array]:
    _require_single(dtypes.float32, current_scale=x, found_inf=found_inf)
    _require_single(dtypes.int32, growth_tracker=growth_tracker)
    overflowed = xp.reshape(found_inf, ()) != 0
    due = xp.reshape(growth_tracker, ()) + 1 == growth_interval
    grown = x * xp.cast(scale_growth_factor, x.dtype)
    kept = xp.where(due & xp.isfinite(grown), grown, x)
    scale = xp.where(overflowed, x * xp.cast(scale_backoff_factor, x.dtype), kept)
    return scale, xp.where(overflowed | due, 0, growth_tracker + 1)

"""Running totals and running extremes along one dimension."""

from __future__ import annotations

from functools import partial
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ir import intervals
from lazytensor.ir.promotion import arithmetic
from lazytensor.ops.definition import PUBLIC, Array, Definition, Namespace, Trait, documented, op
from lazytensor.ops.padding_rules import filled_along
from lazytensor.ops.pointwise.powers import logaddexp
from lazytensor.ops.reduce.minmax import VALUES_AND_INDICES, positions_along, to_selected
from lazytensor.ops.reduce.sorting import along
from lazytensor.ops.reduce.sums import total
from lazytensor.runtime.plan.bounded.rewrite import Rewrite


def _padding(step: Rewrite) -> Any:
    """The true elements come first, so none of their results depends on the padding."""
    return step.run(*[filled_along(step, 0, "x")] * len(step.result_types))


@op(
    forms=PUBLIC,
    traits=Trait.ACCUMULATES | Trait.RELAYS_SIZES,
    padding=_padding,
    autocast="float32",
)
def cumsum(xp: Namespace, x: Array, dim: int, dtype: DType | None = None) -> Array:
    """The running sum along `dim`."""
    rows, axis = along(xp, x, dim)
    return xp.reshape(total(xp, xp.cumsum, rows, dtype, axis=axis), x.shape)


@cumsum.validate
def _refuse_bool(x: Any, dtype: DType | None) -> None:
    runs = x.shape and x.type.size
    require(not (runs and dtype is dtypes.bool_), "not implemented for bool", NotImplementedError)


cumsum.interval(lambda x, x_type, dim: x * (intervals.positions(x_type, dim) + intervals.ONE))
cumsum.gradient(lambda grad, dim: cumsum(grad.flip(dim), dim).flip(dim))


@op(forms=PUBLIC, autodiff=True, traits=Trait.ACCUMULATES, padding=_padding, autocast="float32")
def cumprod(xp: Namespace, x: Array, dim: int, dtype: DType | None = None) -> Array:
    """The running product along `dim`."""
    rows, axis = along(xp, x, dim)
    return xp.reshape(total(xp, xp.cumprod, rows, dtype, axis=axis), x.shape)


cumprod.validate(_refuse_bool)


def _running_extreme(name: str) -> Definition:
    @op(
        name=f"cum{name}",
        promote=arithmetic,
        accepts=dtypes.REAL,
        results=VALUES_AND_INDICES,
        forms=PUBLIC,
        traits=Trait.EXACT_OUT,
        padding=_padding,
    )
    @documented(f"The running {name}imum along `dim`, and the last index at which it was seen.")
    def scan(xp: Namespace, x: Array, dim: int) -> Any:
        rows, axis = along(xp, xp.cast(x, xp.uint8) if x.dtype == bool else x, dim)
        values = getattr(xp, f"running_{name}")(rows, axis)
        is_record = (rows == values) | xp.isnan(rows)
        records = xp.where(is_record, positions_along(xp, rows.shape, axis), 0)
        indices = xp.running_max(records, axis)
        return xp.reshape(xp.cast(values, x.dtype), x.shape), xp.reshape(indices, x.shape)

    scan.gradient(to_selected)
    scan.interval(intervals.values_and_positions)
    return scan


cummax, cummin = _running_extreme("max"), _running_extreme("min")


@op(promote=arithmetic, accepts=dtypes.INEXACT, forms=PUBLIC, autodiff=True, traits=Trait.EXACT_OUT)
def logcumsumexp(xp: Namespace, x: Array, dim: int) -> Array:
    """`log(cumsum(exp(input)))` along `dim`, computed so that it does not overflow."""
    rows, axis = along(xp, x, dim)
    if rows.shape[axis] <= 1:
        return x
    if xp.platform in ("cpu", "host"):
        # As in PyTorch. Its gradient takes differences of large results, so each last bit counts.
        x = xp.cast(x, dtypes.promote_types(dtypes.of(x), dtypes.float64))
    if dtypes.of(x).is_complex:
        # The phase stays near that of the larger term, so the order of the sum matters.
        return xp.running_fold(partial(logaddexp.kernel, xp), x, axis)
    return xp.running_logsumexp(x, axis)


logcumsumexp.padding(_padding)

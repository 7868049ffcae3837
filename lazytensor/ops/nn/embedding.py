"""Looking up rows of a table, and one-hot codes."""

from __future__ import annotations

import math
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.intervals import Interval
from lazytensor.ir.promotion import arithmetic
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import Array, Index, Namespace, Rewrite, Scalar, Trait, Value, op
from lazytensor.ops.indexing.advanced import require_positions
from lazytensor.ops.padding_rules import checked_indices
from lazytensor.ops.reduce.norms import limited
from lazytensor.runtime.plan.bounded.values import bound_of, plain


def check_rows(
    xp: Namespace, weight: Array, indices: Index, error_type: type[Exception], lowest: int = 0
) -> None:
    require(weight.ndim == 2, f"'weight' must be 2-D, not {list(weight.shape)}")
    require_positions(indices, "indices")
    count = weight.shape[0]
    require(count or not indices.size, "cannot look up an index in an empty table", error_type)
    ok = (indices >= lowest) & (indices < count)
    xp.check(ok, error_type, f"index {{}} is out of range for {count} embeddings", indices)


def rows_at(xp: Namespace, table: Array, indices: Index) -> Array:
    if not table.size:
        return xp.zeros((*indices.shape, *table.shape[1:]), table.dtype)
    return xp.gather_at(table, (indices, *[slice(None)] * (table.ndim - 1)))


def sum_by_row(xp: Namespace, values: Array, indices: Index, count: int) -> Array:
    """`count` rows, each the sum of the `values` whose entry in the 1-d `indices` names it."""
    table = xp.zeros((count, *values.shape[1:]), values.dtype)
    return xp.scatter_at(table, (indices, *[slice(None)] * (table.ndim - 1)), values, "sum")


@op(index_limit=lambda weight: weight[0], accepts=dtypes.STORABLE, traits=Trait.RELAYS_SIZES)
def embedding(
    xp: Namespace,
    weight: Array,
    indices: Index,
    padding_idx: int = -1,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Array:
    has_no_rows = weight.shape[:1] == (0,)  # PyTorch then blames the table, not the index.
    check_rows(xp, weight, indices, RuntimeError if has_no_rows else IndexError)
    return rows_at(xp, weight, indices)


embedding.interval(lambda weight: weight)


@embedding.gradient
def _(
    grad: Value, weight_type: Value, indices: Value, padding_idx: int, scale_grad_by_freq: bool
) -> Value:
    count = weight_type.shape[0]
    return embedding_dense_backward(grad, indices, count, padding_idx, scale_grad_by_freq)


@embedding.padding
def _(step: Rewrite) -> Any:
    weight = step.args["weight"] = step.compact(step["weight"], [0])
    step.args["indices"] = indices = checked_indices(
        step, weight, {0: step.filled(step["indices"])}
    )[0]
    return step.run([*indices.dims, *weight.dims[1:]])


def _table_shape(grad: TensorType, indices: TensorType, count: int, *options: object) -> Shape:
    require(
        grad.shape and math.prod(grad.shape[:-1]) == math.prod(indices.shape),
        f"the gradient {grad} does not fit the indices {indices}",
    )
    return count, grad.shape[-1]


@op(shape=_table_shape, promote=arithmetic, autodiff=True)
def embedding_dense_backward(
    xp: Namespace,
    grad_output: Array,
    indices: Index,
    num_weights: int,
    padding_idx: int,
    scale_grad_by_freq: bool,
) -> Array:
    flat = xp.reshape(indices, -1)
    rows = xp.reshape(grad_output, (flat.size, grad_output.shape[-1]))
    if padding_idx >= 0:
        rows = xp.where((flat == padding_idx)[:, None], 0, rows)
    if scale_grad_by_freq:
        uses = sum_by_row(xp, xp.ones((flat.size, 1), rows.dtype), flat, num_weights)
        rows = rows / rows_at(xp, uses, flat)
    return sum_by_row(xp, rows, flat, num_weights)


@embedding_dense_backward.padding
def _(step: Rewrite) -> Any:
    step.need(not step["scale_grad_by_freq"], "it counts its indices")
    labels = list(range(step["indices"].ndim))
    step.align({"indices": labels, "grad_output": [*labels, None]})
    step.fill("indices", "grad_output")
    if rows := plain(step.wanted(0)):
        step.args["num_weights"] = bound_of(rows)
    return step.run([rows, None])


@op(promote=arithmetic, accepts=dtypes.INEXACT, differentiable=False)
def embedding_renorm(
    xp: Namespace, x: Array, indices: Index, max_norm: Scalar, norm_type: float
) -> Array:
    """Shrink those of the rows at `indices` whose norm exceeds `max_norm`."""
    check_rows(xp, x, indices, IndexError, lowest=-len(x) if x.ndim else 0)
    flat = xp.reshape(xp.where(indices < 0, indices + len(x), indices), -1)
    shrunk = limited(xp, rows_at(xp, x, flat), norm_type, (1,), max_norm)
    return xp.scatter_at(x, (flat, slice(None)), shrunk)


@op(lowers=lambda num_classes: num_classes != -1, differentiable=False)
def one_hot(xp: Namespace, x: Index, num_classes: int = -1) -> Array:
    require(dtypes.of(x) is dtypes.int64, f"the classes must be a long tensor, not {x.dtype}")
    require(x.size or num_classes > 0, "cannot infer the number of classes from an empty tensor")
    count = max(int(x.max()), 0) + 1 if num_classes == -1 else num_classes
    require(count > 0, f"num_classes must be positive or -1, not {count}")
    xp.check((x >= 0) & (x < count), RuntimeError, f"class {{}} is not in [0, {count})", x)
    return xp.cast(x[..., None] == xp.arange(count), dtypes.int64)


one_hot.interval(lambda: Interval(0, 1))


@one_hot.padding
def _(step: Rewrite) -> Any:
    step.fill("x")
    return step.run([*step["x"].dims, None])

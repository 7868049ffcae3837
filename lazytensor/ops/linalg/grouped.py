"""`grouped_mm`, the product of a mixture of experts: each run of rows has a matrix of its own.

It is a loop over the runs that are not empty, and over tiles of each, so its work follows the rows.
On a CPU or a GPU, XLA's own ragged product multiplies every row by every matrix.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Index, Namespace, Rewrite, Value, op
from lazytensor.ops.linalg.einsum import PRODUCT, as_factor, padded_product, product

_FACTORS = dtypes.HALF | {dtypes.float32}
# The rows of a tile. Fewer would leave the processor waiting for the matrix.
_FEWEST, _MOST = 16, 512
# Takes the state, and a tile's first row and the mask of its rows that belong to the run.
Visit = Callable[[Array, Array, Array], Array]


def _shape(x: Any, mat2: Any, offs: Any, bias: Any, out_dtype: DType | None) -> Shape:
    cannot = f"cannot multiply {list(x.shape)} by {list(mat2.shape)}"
    require(x.dtype in _FACTORS, f"expected float32, bfloat16 or float16, not {x.dtype.name}")
    require({x.ndim, mat2.ndim} <= {2, 3}, f"{cannot}; both must be 2-d or 3-d")
    require(x.shape[-1] == mat2.shape[-2], f"{cannot}; the inner sizes differ")
    require(bool(offs) == (2 in (x.ndim, mat2.ndim)), "offs goes with a 2-d operand, and only so")
    require(not offs or (offs.ndim, offs.dtype) == (1, dtypes.int32), "offs must be 1-d int32")
    require(not bias, "a bias is not supported")
    require(out_dtype in (None, x.dtype), f"out_dtype must be the operands' {x.dtype.name}")
    counts = {*x.shape[:-2], *mat2.shape[:-2], *(offs.shape if offs else ())}
    require(len(counts) == 1, f"{cannot}; the numbers of groups {sorted(counts)} differ")
    return (*(counts if x.ndim == mat2.ndim else ()), x.shape[-2], mat2.shape[-1])


class _Runs:
    """Consecutive ranges of `length` rows, which end at `offs`."""

    def __init__(self, xp: Namespace, offs: Index, length: int) -> None:
        self._xp, self._length = xp, length
        self._ends = xp.clip(xp.running_max(offs, 0), 0, length)
        self.tile = min(max(length // len(offs) // 2, _FEWEST), _MOST, length)

    def fold(
        self, step: Callable[[Array, Array, Callable[..., Array]], Array], state: Array
    ) -> Any:
        """`step` takes the state, the number of a run, and a function that folds over its tiles."""
        xp, ends = self._xp, self._ends

        def over_tiles(start: Array, end: Array, visit: Visit, state: Array) -> Array:
            def turn(carried: Any) -> Any:
                # A tile that would pass the last row is moved back.
                first = xp.minimum(carried[0], self._length - self.tile)
                rows = first + xp.arange(self.tile, dtype=xp.int32)
                is_own = (rows >= carried[0]) & (rows < end)
                return carried[0] + self.tile, visit(carried[1], first, is_own[:, None])

            return xp.loop_while(lambda carried: carried[0] < end, turn, (start, state))[1]

        def run(carried: Any) -> Any:
            start, group = carried[0], xp.sum(ends <= carried[0], dtype=xp.int32)
            end = xp.gather_at(ends, (group,))
            return end, step(carried[1], group, lambda *rest: over_tiles(start, end, *rest))

        return xp.loop_while(lambda carried: carried[0] < ends[-1], run, (xp.int32(0), state))[1]

    def rows(self, x: Array, first: Array) -> Array:
        return self._xp.read_window(x, (first, 0), (self.tile, x.shape[1]), (1, 1))


def _by_rows(xp: Namespace, x: Array, matrices: Array, offs: Index) -> Array:
    """Each run of the rows of `x` times its matrix."""
    runs = _Runs(xp, offs, len(x))

    def step(result: Array, group: Array, over_tiles: Any) -> Array:
        window = (group, 0, 0), (1, *matrices.shape[1:]), (1, 1, 1)
        matrix = xp.read_window(matrices, *window).reshape(matrices.shape[1:])

        def visit(result: Array, first: Array, is_own: Array) -> Array:
            found = xp.cast(product(xp, runs.rows(x, first), matrix, "ij,jk->ik"), x.dtype)
            found = xp.where(is_own, found, runs.rows(result, first))
            return xp.overwrite_window(result, found, (first, 0))

        return over_tiles(visit, result)

    return runs.fold(step, xp.zeros((len(x), matrices.shape[2]), x.dtype))


def _over_rows(xp: Namespace, x: Array, other: Array, offs: Index) -> Array:
    """For each run, `x[run].T @ other[run]`."""
    runs, shape = _Runs(xp, offs, len(x)), (x.shape[1], other.shape[1])

    def visit(total: Array, first: Array, is_own: Array) -> Array:
        left, right = (xp.where(is_own, as_factor(xp, runs.rows(a, first)), 0) for a in (x, other))
        return total + product(xp, left, right, "ji,jk->ik", wide=True)

    def step(result: Array, group: Array, over_tiles: Any) -> Array:
        total = over_tiles(visit, xp.zeros(shape, xp.float32))
        return xp.overwrite_window(result, xp.cast(total, x.dtype)[None], (group, 0, 0))

    return runs.fold(step, xp.zeros((len(offs), *shape), x.dtype))


@op(name="_grouped_mm", shape=_shape, **PRODUCT | {"accepts": dtypes.ALL})
def grouped_mm(
    xp: Namespace,
    x: Array,
    mat2: Array,
    offs: Index | None = None,
    bias: Array | None = None,
    out_dtype: DType | None = None,
) -> Array:
    """`offs` divides the outer axis of the only 2-d operand, or the inner axis of two."""
    if offs is None:
        return product(xp, x, mat2, "bij,bjk->bik")
    if not (x.size and mat2.size and offs.size):
        return xp.zeros((*offs.shape * (x.ndim == mat2.ndim), x.shape[-2], mat2.shape[-1]), x.dtype)
    if x.ndim == 3:
        return _by_rows(xp, mat2.T, xp.swapaxes(x, 1, 2), offs).T
    return _by_rows(xp, x, mat2, offs) if mat2.ndim == 3 else _over_rows(xp, x.T, mat2, offs)


grouped_mm.gradient("x")(lambda grad, mat2, offs: grouped_mm(grad, mat2.mT, offs))


@grouped_mm.gradient("mat2")
def _(grad: Value, x: Value, offs: Value) -> Value:
    return grouped_mm(x.mT, grad, offs)


@grouped_mm.padding
def _(step: Rewrite) -> Any:
    step.args |= {name: step.compact(step[name]) for name in ("x", "mat2")}
    labels = {
        "x": [None, "i", "j"][-step["x"].ndim :],
        "mat2": [None, "j", "k"][-step["mat2"].ndim :],
    }
    result = [None, "i", "k"][-step.instruction.type.ndim :]
    return padded_product(step, labels, result, "x", "mat2")  # type: ignore[arg-type]

"""The LDL factorisation of symmetric matrices. As in PyTorch, it has no gradient.

It is kept in LAPACK's form. D has blocks of one or two rows, and both rows of a block of two have
a negative pivot. Each column of L is as it was when it was made, before the later swaps.
"""

from __future__ import annotations

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ops.definition import FUNCTION, Array, Index, Namespace, Trait, op
from lazytensor.ops.linalg import common
from lazytensor.ops.linalg.common import OF_LD, OF_X
from lazytensor.ops.linalg.triangular import substitute


@op(
    forms=FUNCTION,
    results=["LD", "pivots", "info"],
    differentiable=False,
    traits=Trait.EXACT_OUT,
    **OF_X,
)
def linalg_ldl_factor_ex(
    xp: Namespace, x: Array, hermitian: bool = False, check_errors: bool = False
) -> tuple[Array, Array, Array]:
    """The packed LDL factors of symmetric matrices, the pivots and an error code."""
    common.check_square(x)
    packed, pivots, info = xp.ldl(x, hermitian)
    if check_errors:
        common.check_info(xp, info, "ldl_factor")
    return packed, pivots, info


@op(forms=FUNCTION, differentiable=False, traits=Trait.EXACT_OUT, **OF_LD)
def linalg_ldl_solve(
    xp: Namespace, LD: Array, pivots: Index, B: Array, hermitian: bool = False
) -> Array:
    """Solve `A @ X = B`, given `ldl_factor(A)`."""
    batch, size = common.check_system(LD, B), LD.shape[-1]
    require(
        dtypes.of(pivots) in dtypes.INTEGER and pivots.shape == LD.shape[:-1],
        f"expected integer pivots of size {list(LD.shape[:-1])}, "
        f"but got {pivots.dtype}{list(pivots.shape)}",
    )
    if not size:
        return common.with_batch(xp, B, batch)
    at, pivots = xp.arange(size), xp.cast(pivots, dtypes.int64)
    opens = xp.cumsum(pivots < 0, -1) % 2 == 1
    fits = (pivots != 0) & (xp.abs(pivots) <= size) & ~(opens & ((pivots > 0) | (at == size - 1)))
    xp.check(fits, RuntimeError, "the pivot {} cannot have come from ldl_factor", pivots)
    mates = xp.clip(at + xp.where(opens, 1, xp.where(pivots < 0, -1, 0)), 0, size - 1)

    order, by_column = _orders(xp, xp.where(opens | ~fits, at, xp.abs(pivots) - 1))
    by_column = xp.take_along_axis(by_column, xp.maximum(at, mates)[..., None, :], -1)
    in_block = at[:, None] == mates[..., None, :]
    lower = xp.take_along_axis(xp.where(in_block, 0, xp.tril(LD, -1)), by_column, -2)
    mirror = xp.conj if hermitian else xp.asarray

    y = substitute(xp, lower, common.take_rows(xp, B, order), upper=False, unit=True)
    own = xp.diagonal(xp.real(LD) if hermitian else LD, 0, -2, -1)[..., None]
    whole = xp.tril(LD, -1) + mirror(xp.tril(LD, -1)).mT
    off = xp.take_along_axis(whole, mates[..., None], -1)
    # Cramer's rule for each block, scaled so that no product overflows.
    ratio = common.take_rows(xp, own, mates) / off
    in_pair = (ratio * y - common.take_rows(xp, y, mates)) / (ratio * own - mirror(off))
    y = xp.where((mates == at)[..., None], y / own, in_pair)
    solution = substitute(xp, mirror(lower).mT, y, upper=True, unit=True)
    return common.take_rows(xp, solution, xp.argsort(order, -1))


def _orders(xp: Namespace, partners: Array) -> tuple[Array, Array]:
    """The order of the rows after all swaps, and for each column, after only the later ones."""

    def prepend(order: Array, swap: tuple[Array, Array]) -> tuple[Array, Array]:
        row, partner = swap[0], swap[1][..., None]
        return xp.where(order == row, partner, xp.where(order == partner, row, order)), order

    at = xp.arange(partners.shape[-1])
    swaps = at, xp.moveaxis(partners, -1, 0)
    order, later = xp.loop_over(prepend, xp.broadcast_to(at, partners.shape), swaps, reverse=True)
    return order, xp.moveaxis(later, 0, -1)

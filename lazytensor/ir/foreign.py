"""A function of another library as one op."""

from __future__ import annotations

from lazytensor import dtypes
from lazytensor.ir.op import Array, Namespace, Op, Static, Trait, Uncast


class Foreign:
    """A static argument that only the executor for XLA can open. Equal digests mean equal code."""

    name: str
    digest: str

    def __repr__(self) -> str:
        return f"{self.name}@{self.digest}"


def _call_jax(xp: Namespace, operands: list[Uncast], function: Static) -> list[Array]:
    return xp.call_foreign(function, operands)


def _narrow(xp: Namespace, x: Array) -> Array:
    limits = xp.iinfo(xp.int32 if x.dtype == xp.int64 else xp.uint32)
    message = "{} does not fit in the 32 bits that JAX gives an integer; set jax_enable_x64"
    xp.check((x >= limits.min) & (x <= limits.max), OverflowError, message, x)
    return xp.cast(x, limits.dtype)


call_jax = Op(_call_jax, name="call_jax", traits=Trait.OPAQUE, accepts=dtypes.STORABLE)
narrow = Op(_narrow, name="call_jax.operand")

"""A traced body, with the values that it closes over, as one of JAX's exported functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from lazytensor import dtypes
from lazytensor.ir.call import Call
from lazytensor.ir.op import Array
from lazytensor.ir.types import TensorType
from lazytensor.lowering import rounding
from lazytensor.lowering.namespace import JaxNamespace, tracing

_OUTSIDE = {dtypes.int64: dtypes.int32, dtypes.uint64: dtypes.uint32}


def export(
    body: Call,
    weights: Sequence[np.ndarray],
    numbers: Sequence[Any],
    types: Sequence[TensorType],
    taken: Any,
    returned: Any,
) -> jax.export.Exported:
    """`taken` and `returned` are the structures of the arguments and of the results."""

    def flat(weights: list[Array], arrays: list[Array]) -> list[Array]:
        # With a platform and no backend, kernels take the forms that run anywhere.
        xp = JaxNamespace("gpu")
        parameters = dict(enumerate(xp.cast(x, kind.dtype) for x, kind in zip(arrays, types)))
        given = [xp.asarray(x, kind.numpy) for x, kind in zip(numbers, body.number_dtypes)]
        results, _ = xp.run_body(body, parameters, weights, given, xp.errors)
        return [xp.cast(x, _OUTSIDE.get(dtypes.of(x), dtypes.of(x))) for x in results]

    def model(*arguments: Any) -> Any:
        return returned.unflatten(rounding.evaluate(traced, *weights, *jax.tree.leaves(arguments)))

    shapes = [jax.ShapeDtypeStruct(x.shape, _OUTSIDE.get(x.dtype, x.dtype).numpy) for x in types]
    with tracing():
        traced = jax.make_jaxpr(flat)(list(weights), shapes)
        exporter = jax.export.export(jax.jit(model), platforms=("cpu", "cuda", "tpu"))
        return exporter(*taken.unflatten(shapes))

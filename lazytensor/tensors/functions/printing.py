"""How a tensor prints. Printing is a host read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.ops.definition import Form
from lazytensor.tensors.apply import defaults
from lazytensor.tensors.publish import public
from lazytensor.tensors.tensor import Tensor


@public(Form.METHOD, name="__repr__")
def _represent(self: Tensor) -> str:
    values = self._storage.to_numpy(self._layout, "printing a tensor")
    values = values.astype(dtypes.widened(self.dtype).numpy)
    formatter: Any = {"float_kind": _float_format(values)} if self.is_floating_point() else None
    parts = [np.array2string(values, 80, 4, separator=", ", prefix="tensor(", formatter=formatter)]
    if not values.size and self.ndim != 1:
        parts.append(f"size={tuple(self.shape)}")
    parts.append(f"device='{self.device}'")
    implied = [defaults.float_dtype]
    if values.size:
        implied += [dtypes.bool_, dtypes.int64, defaults.float_dtype.to_complex()]
    if self.dtype not in implied:
        parts.append(f"dtype={self.dtype}")
    if self.requires_grad:
        parts.append("requires_grad=True" if self.is_leaf else f"grad_fn={self.grad_fn}")
    return f"tensor({', '.join(parts)})"


def _float_format(values: np.ndarray) -> Callable[[float], str]:
    """One notation and one width for all the values, so that the columns line up."""
    finite = values[np.isfinite(values)]
    sizes = np.abs(finite[finite != 0])
    whole = bool(np.all(finite == np.round(finite)))
    spread = sizes.size and (sizes.max() > min(1e8, 1e3 * float(sizes.min())) or sizes.min() < 1e-4)
    spec = ".4e" if spread else "#.0f" if whole else ".4f"
    extremes = (finite.min(), finite.max()) if finite.size else ()
    width = max((len(format(x, spec)) for x in extremes), default=0)
    return lambda value: format(value, spec).rjust(width)


@public(Form.METHOD, name="__format__")
def _format(self: Tensor, spec: str) -> str:
    return format(self.item(), spec) if self.ndim == 0 else format(repr(self), spec)

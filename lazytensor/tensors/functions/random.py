"""Random factories, and the methods that overwrite a tensor with random numbers."""

from __future__ import annotations

from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ops.definition import Definition, Form
from lazytensor.ops.random import distributions
from lazytensor.ops.random import sampling as ops
from lazytensor.tensors import aliasing
from lazytensor.tensors.apply import defaults
from lazytensor.tensors.functions.factories import factory, publish_like, sizes_of
from lazytensor.tensors.publish import public
from lazytensor.tensors.tensor import Tensor


@factory
def rand(
    *sizes: Any, size: Any = None, generator: Any = None, dtype: DType | None, device: str
) -> Tensor:
    """Numbers drawn uniformly from [0, 1)."""
    return ops.rand(sizes_of(sizes, size), dtype or defaults.float_dtype, generator, device=device)


@factory
def randn(
    *sizes: Any, size: Any = None, generator: Any = None, dtype: DType | None, device: str
) -> Tensor:
    """Numbers drawn from the standard normal distribution."""
    return ops.randn(sizes_of(sizes, size), dtype or defaults.float_dtype, generator, device=device)


@factory
def randint(
    *given: Any, generator: Any = None, dtype: DType | None, device: str, **named: Any
) -> Tensor:
    """Integers drawn uniformly, as `(high, size)` or `(low, high, size)`; `high` is excluded."""
    unnamed = [name for name in ("low", "high", "size") if name not in named]
    found = {"low": 0} | named | dict(zip(reversed(unnamed), reversed(given)))
    require(
        len(given) <= len(unnamed)
        and found.keys() == {"low", "high", "size"}
        and isinstance(found["size"], list | tuple),
        "expected (high, size) or (low, high, size), with a sequence for size",
        TypeError,
    )
    size, dtype = sizes_of([found["size"]]), dtype or dtypes.int64
    return ops.randint(size, dtype, found["high"], found["low"], generator, device=device)


for _make in (rand, randn, randint):
    publish_like(_make)


@factory
def randperm(n: int, *, generator: Any = None, dtype: DType | None, device: str) -> Tensor:
    """The integers from 0 to `n - 1` in a random order."""
    return ops.randperm(n, dtype or dtypes.int64, generator, device=device)


@factory
def normal(
    mean: Any,
    std: Any = 1.0,
    size: Any = None,
    *,
    generator: Any = None,
    dtype: DType | None,
    device: str,
) -> Tensor:
    """Normal draws of the given `size`, or one for each element of a tensor `mean` or `std`."""
    if size is not None:
        dtype = dtype or defaults.float_dtype
        return ops.normal_of_size(sizes_of([size]), dtype, mean, std, generator, device=device)
    some_tensor = isinstance(mean, Tensor) or isinstance(std, Tensor)
    require(some_tensor, "expected a size, or a tensor for mean or std", TypeError)
    return ops.normal(mean, std, generator)


def _overwrite(self: Tensor, op: Definition, *parameters: Any, generator: Any) -> Tensor:
    layout, device = self._layout, self._storage.device
    drawn = op(layout.shape, layout.dtype, *parameters, generator, device=device)
    return aliasing.assign(self, drawn)


@public(Form.METHOD, synonyms={"from": "from_"})
def uniform_(self: Tensor, from_: float = 0.0, to: float = 1.0, *, generator: Any = None) -> Tensor:
    """Overwrite the tensor with uniform draws from `[from_, to)`."""
    return _overwrite(self, ops.uniform, from_, to, generator=generator)


@public(Form.METHOD)
def normal_(self: Tensor, mean: float = 0.0, std: float = 1.0, *, generator: Any = None) -> Tensor:
    """Overwrite the tensor with normal draws."""
    return _overwrite(self, ops.normal_of_size, mean, std, generator=generator)


@public(Form.METHOD)
def random_(self: Tensor, *bounds: Any, generator: Any = None, **named: Any) -> Tensor:
    """Overwrite with uniform integers: `()`, `(to)` or `(from, to)`, where `to` is excluded."""
    bounds += tuple(named.pop(name) for name in ("from", "to") if name in named)
    require(len(bounds) <= 2 and not named, "expected at most `from` and `to`", TypeError)
    low, high = (0, *bounds)[-2:] if bounds else (0, None)
    return _overwrite(self, ops.random, low, high, generator=generator)


@public(Form.METHOD)
def bernoulli_(self: Tensor, p: Tensor | float = 0.5, *, generator: Any = None) -> Tensor:
    """Overwrite each element with 1 at the probability `p`, and otherwise with 0."""
    op = ops.bernoulli_like if isinstance(p, Tensor) else ops.bernoulli_of_size
    return _overwrite(self, op, p, generator=generator)


@public()
def bernoulli(input: Tensor, p: float | None = None, *, generator: Any = None) -> Tensor:
    """Draw ones and zeros, with the input's elements or `p` as the probability of a 1."""
    if p is None:
        return ops.bernoulli(input, generator)
    return bernoulli_(input.clone(), p, generator=generator)


@public(Form.METHOD)
def exponential_(self: Tensor, lambd: float = 1.0, *, generator: Any = None) -> Tensor:
    """Overwrite the tensor with exponential draws of the rate `lambd`."""
    return _overwrite(self, ops.exponential, lambd, generator=generator)


@public(Form.METHOD)
def cauchy_(
    self: Tensor, median: float = 0.0, sigma: float = 1.0, *, generator: Any = None
) -> Tensor:
    """Overwrite the tensor with Cauchy draws around `median`, of the scale `sigma`."""
    return _overwrite(self, distributions.cauchy, median, sigma, generator=generator)


@public(Form.METHOD)
def log_normal_(
    self: Tensor, mean: float = 1.0, std: float = 2.0, *, generator: Any = None
) -> Tensor:
    """Overwrite the tensor with draws whose logarithm is normal, with `mean` and `std`."""
    return _overwrite(self, distributions.log_normal, mean, std, generator=generator)


@public(Form.METHOD)
def geometric_(self: Tensor, p: float, *, generator: Any = None) -> Tensor:
    """Overwrite the tensor with counts of the trials up to a success of probability `p`."""
    return _overwrite(self, distributions.geometric, p, generator=generator)

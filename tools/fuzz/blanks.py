"""Random text for the blanks of one template, chosen to suit the live tensors most of the time."""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from lazytensor.ops.shape import strided
from tools.fuzz.profiles import TERMS, Profile
from tools.fuzz.running import has_history

NAMES = tuple(f"t{number}" for number in range(8))
# Few shapes, so that operands often fit each other and instructions repeat.
_SHAPES = ((3, 4), (3, 4), (3, 4), (4,), (2, 3, 4), (4, 4), ())
_IMAGE_SHAPES = ((2, 3, 4, 2), (2, 3, 3, 3), (1, 4, 3, 2))
# Whole vectors, vectors with a rest, and enough for XLA to split a sum or a loop.
_WIDE_SHAPES = ((4, 16), (8, 64), (3, 67), (32, 256))
_FORCED = [
    *(
        op.name
        for op in (strided.reshape, strided.permute, strided.read_window, strided.write_window)
    ),
    *("add", "mul", "sum", "convert", "full", "index", "cat"),
]


class Blanks:
    """For `str.format_map`. A blank that a template names twice gets the same text."""

    def __init__(self, rng: random.Random, tensors: dict[str, torch.Tensor], profile: Profile):
        self._rng, self._tensors, self._dtypes = rng, tensors, profile.dtypes
        self._non_finite = profile.non_finite
        self._filled: dict[str, Any] = {}

    def __getitem__(self, blank: str) -> Any:
        if blank not in self._filled:
            self._filled[blank] = getattr(self, blank)()
        return self._filled[blank]

    def _pick(self, suits: Callable[[torch.Tensor], bool]) -> str:
        names = [name for name, tensor in self._tensors.items() if suits(tensor)]
        return self._rng.choice(names if names and self._rng.random() < 0.95 else [*self._tensors])

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        return tuple(self._tensors[self["x"]].shape)

    @cached_property
    def _size(self) -> int:
        """Of `x` along `dim`, and at least 1."""
        fits = -len(self._shape) <= self["dim"] < len(self._shape)
        return max(self._shape[self["dim"]], 1) if fits else 1

    def _array(self, shape: Sequence[int], low: int, high: int) -> np.ndarray:
        values = self._rng.choices(range(low, high + 1), k=int(np.prod(shape)))
        return np.array(values, np.int64).reshape(shape)

    def _literal(self, array: np.ndarray, dtype: object) -> str:
        text = f"T.tensor({array.tolist()}, dtype={dtype}, device=device)"
        return text if array.size else f"{text}.reshape({array.shape})"

    def new(self) -> str:
        unused = [name for name in NAMES if name not in self._tensors]
        return unused[0] if unused else self._rng.choice(NAMES)

    def x(self) -> str:
        return self._pick(lambda tensor: True)

    def y(self) -> str:
        """A tensor that broadcasts to `x`. Sometimes a copy, since it is often `x` itself."""
        x = self._tensors[self["x"]]
        name = self._pick(lambda y: y is x or y.shape == x.shape[max(x.ndim - y.ndim, 0) :])
        return name + self._rng.choice(("", "", ".clone()"))

    z = y

    def tracked(self) -> str:
        return self._pick(has_history)

    def leaf(self) -> str:
        return self._pick(lambda tensor: tensor.requires_grad and not has_history(tensor))

    def weights(self) -> str:
        shape = self._tensors[self["tracked"]].shape
        return self._literal(self._array(shape, -2, 2), f"{self['tracked']}.dtype")

    def dim(self) -> int:
        rank = max(len(self._shape), 1)
        return rank + 1 if self._rng.random() < 0.02 else self._rng.randrange(-rank, rank)

    dim2 = dim

    def order(self) -> list[int]:
        return self._rng.sample(range(len(self._shape)), len(self._shape))

    def position(self) -> int:
        return self._rng.randrange(-self._size, self._size + (self._rng.random() < 0.1))

    def cut(self) -> str:
        start = self._rng.randrange(self._size)
        stop = start if self._rng.random() < 0.03 else self._rng.randint(start + 1, self._size)
        last = self._rng.choice((f"{start}:{stop}", f"{start}:", f"{start}::2", "::3", start))
        return ":, " * (self["dim"] % max(len(self._shape), 1)) + str(last)

    def sign(self) -> int:
        return self._rng.randint(-1, 1)

    def n(self) -> float:
        return self._rng.choice((-2, -1, 0, 1, 2, 3, 0.5, -1.0, 2.0, True))

    def mask(self) -> str:
        return self._literal(self._array(self._shape, 0, 1), "T.bool")

    def _indices(self, shape: Sequence[int], size: int) -> str:
        return self._literal(self._array(shape, 0, size - 1), "T.int64")

    def index(self) -> str:
        """Two indices, in range for every dimension of `x` that has elements."""
        return self._indices((2,), max(min(self._shape, default=1), 1))

    def distinct(self) -> list[int]:
        """PyTorch leaves open which of two writes to one place wins."""
        rows = max(self._shape[0], 1) if self._shape else 1
        return self._rng.sample(range(rows), min(rows, 2))

    def places(self) -> str:
        return self._indices(self._shape, self._size)

    @cached_property
    def _data_shape(self) -> tuple[int, ...]:
        return self._rng.choice(_SHAPES)

    def shuffled(self) -> list[int]:
        return self._rng.sample(range(len(self._data_shape)), len(self._data_shape))

    def image(self) -> str:
        return str(self._array(self._rng.choice(_IMAGE_SHAPES), -3, 3).tolist())

    def data(self) -> str:
        low = 0 if self["dtype"] == "T.uint8" else -3
        array = self._array(self._data_shape, low, 3).astype(object)
        for place in np.ndindex(array.shape) if self._non_finite else ():
            if self._rng.random() < self._non_finite:
                array[place] = self._rng.choice((np.nan, np.inf, -np.inf))
        return re.sub("nan|inf", r"T.\g<0>", str(array.tolist()))

    def rows(self) -> str:
        (rows, columns), step = self._rng.choice(_WIDE_SHAPES), self._rng.randrange(100, 900)
        element = f"(i * {columns} + j + 1) * {step} % 1009 / 171 - 3"
        return f"[[{element} for j in range({columns})] for i in range({rows})]"

    def factor(self) -> float:
        return self._rng.choice((0.37, 1.7, -0.11, 3, 41.0, 1e-3))

    def fill(self) -> float:
        return self._rng.choice((-1e9, -1e30, 1e20, -3e37))

    @cached_property
    def _formula(self) -> str:
        text = "#"
        for _ in range(self._rng.randint(1, 3)):
            term = self._rng.choice(TERMS.templates).format(factor=self.factor(), fill=self.fill())
            text = f"({term.replace('@', text)})"
        return text

    def formula(self) -> str:
        return self._formula.replace("#", self["x"])

    def first(self) -> str:
        return self._formula.replace("#", f"{self['x']}[0]")

    def second(self) -> str:
        return self._formula.replace("#", f"{self['x']}[1]")

    def padded(self) -> str:
        filled = f"{self['formula']}.masked_fill({self['x']}[..., :1] > 0, {self.fill()})"
        return f"({filled} * {self.factor()})"

    def dtype(self) -> str:
        return f"T.{self._rng.choice(self._dtypes)}"

    def real(self) -> str:
        return f"T.{self._rng.choice([name for name in self._dtypes if 'float' in name])}"

    def ops(self) -> list[str]:
        return self._rng.sample(_FORCED, self._rng.randrange(4))

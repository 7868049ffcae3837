"""Elementwise functions that NumPy lacks, or knows by another name."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np

from lazytensor.ir.op import Array

__all__ = [
    "integer_power",
    "logistic",
    "opaque",
    "ordinary",
    "quotient",
    "rsqrt",
    "special",
    "stored",
]

integer_power = np.power
quotient = np.true_divide


class _Special:
    """`scipy.special`, which is slow to import."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(importlib.import_module("scipy.special"), name)


special = _Special()


def opaque(x: Array) -> Array:
    return x


ordinary = stored = opaque


def logistic(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def rsqrt(x: Array) -> Array:
    return 1 / np.sqrt(x)

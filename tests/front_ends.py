"""Helpers for tests that hold for both front ends."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import torch

import lazytensor as lt
import lazytensor.torch

ROOT = Path(__file__).parents[1]
both = pytest.mark.parametrize("T", [lt, torch], ids=["torch-free", "device"])


def with_long(names, *long):
    """Parameters of a test, of which those in `long` run only with --long."""
    return [pytest.param(x, marks=pytest.mark.long) if x in long else x for x in names]


def place(T, value):
    """A tensor or module of the library `T`, on the lazy device."""
    return value.to("lazytensor") if T is torch else value


def lazy(T, data, **options):
    return T.tensor(data, **options, device="lazytensor" if T is torch else None)


def on_device_only(indices):
    """The same integers, by way of a product, so that the host does not know them."""
    column = indices.double().reshape(-1, 1)
    return (column @ column.new_ones(1, 1)).long().reshape(indices.shape)


def counts(*names):
    found = lt.metrics.counters()
    return found[names[0]] if len(names) == 1 else tuple(found[name] for name in names)


def python(*arguments, check=True, cwd=None, input=None, **variables):
    """Run a new interpreter on the checkout."""
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT)} | variables,
        cwd=cwd,
        input=input,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert not check or result.returncode == 0, result.stderr
    return result


def run_source(source, **options):
    return python("-c", textwrap.dedent(source), **options)

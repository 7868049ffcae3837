"""For tests of what the oldest supported releases of PyTorch lack."""

import dataclasses

import pytest
import torch

from lazytensor.torch.internals import RELEASE


def needs_torch(major, minor):
    return pytest.mark.skipif((major, minor) > RELEASE, reason=f"needs torch {major}.{minor}")


def from_torch(major, minor, case):
    """`case`, which has no oracle before that release. The torch-free API runs it on any."""

    def function(T, *tensors):
        if T is torch and (major, minor) > RELEASE:
            pytest.skip(f"needs torch {major}.{minor}")
        return case.function(T, *tensors)

    return dataclasses.replace(case, function=function)

"""For tests whose oracle is not in every supported release of PyTorch."""

import dataclasses

import pytest
import torch

from lazytensor.torch.internals import RELEASE


def needs_torch(major, minor):
    return pytest.mark.skipif((major, minor) > RELEASE, reason=f"needs torch {major}.{minor}")


def _only_if(has_oracle, reason, case):
    def function(T, *tensors):
        if T is torch and not has_oracle:
            pytest.skip(reason)
        return case.function(T, *tensors)

    return dataclasses.replace(case, function=function)


def from_torch(major, minor, case):
    """`case`, which has no oracle before that release. The torch-free API runs it on any."""
    return _only_if((major, minor) <= RELEASE, f"needs torch {major}.{minor}", case)


def before_torch(major, minor, case):
    """`case`, for which that release left the rules of torch 2.13, which the torch-free API has."""
    return _only_if((major, minor) > RELEASE, f"changed in torch {major}.{minor}", case)

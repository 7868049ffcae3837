"""The import leaves PyTorch's own CUDA as it was, and the device works in the same process."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from tests.torch_device import bystanders, neighbours
from tests.torch_device.bystanders import Run

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

# What is slow to start has processes of its own, and all run at once.
SLOW = [["compiled"], ["trainer", "adapter"], ["distributed", "distributed_checkpoint"]]
PROGRAMS = [*bystanders.PROGRAMS, *bystanders.ON_CUDA]
GROUPS = [*SLOW, [name for name in PROGRAMS if not any(name in group for group in SLOW)]]


@pytest.fixture(scope="module")
def runs():
    started = {}
    with ThreadPoolExecutor(2 * len(GROUPS) + 1) as pool:
        started["neighbours"] = pool.submit(Run, neighbours.__name__, "cuda")
        for group in GROUPS:
            for when in ("before", "after"):
                run = pool.submit(Run, bystanders.__name__, "cuda", when, *group)
                started |= {(name, when): run for name in group}
    return {key: run.result() for key, run in started.items()}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_cuda_program_runs_as_before(runs, name):
    expected = runs[name, "before"].result(name)
    assert runs[name, "after"].result(name) == expected


@pytest.mark.parametrize("name", [*neighbours.CHECKS, *neighbours.CHECKS_ON_CUDA])
def test_the_device_works_beside_cuda(runs, name):
    assert runs["neighbours"].result(name) is None

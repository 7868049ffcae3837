"""Steps reuse their pages, and all other freed memory goes back."""

import json
import platform

import jax
import pytest

from lazytensor.lowering import startup
from tests.front_ends import run_source

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")

# The figures are in MiB. A step has a scratch buffer of 81, more than glibc would ever keep.
SCRIPT = """
    import gc, json, resource, time
    import numpy as np
    import lazytensor as lt
    from benchmarks.cliffs import resident_mib
    from lazytensor.runtime.shared import forget_graphs

    def step():
        return ((x @ x.t()) @ x).sum().item()

    def warm_steps():
        # Of 30. With so few ops, glibc often moves the scratch buffer.
        counts = []
        for _ in range(31):
            step()
            counts.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt)
        return int((np.diff(counts) * resource.getpagesize() < 10 << 20).sum())

    def settle():
        # XLA's threads free a run's scratch only after its result is ready.
        time.sleep(1)

    def kept(count, mib, between=lambda: None):
        before, arrays, small = resident_mib(), [], []
        for _ in range(count):
            arrays.append(np.ones(mib << 17))
            # These would keep the heap from shrinking, if the arrays were in it.
            small.append(bytearray(200_000))
            between()
        arrays.clear()
        return resident_mib() - before

    lt.configure(mode="compile")
    x = lt.ones(4608, 2)
    lt.sync(wait=True)
    found, start = {"before": kept(1, 400)}, resident_mib()
    found["warm"] = warm_steps()
    settle()
    found["one"] = kept(1, 400)
    kept(100, 8)
    found["many"] = resident_mib() - start
    kept(25, 40, step)
    settle()
    found["between"] = resident_mib() - start
    for _ in range(1030):
        x[0].sum().item()
    found["unused"] = resident_mib() - start
    found["warm again"] = warm_steps()
    settle()
    forget_graphs()
    gc.collect()
    found["dropped"] = resident_mib() - start
    print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def found():
    return json.loads(run_source(SCRIPT).stdout)


def test_steps_reuse_their_pages(found):
    assert found["warm"] >= 8 and found["warm again"] >= 8


def test_a_large_array_goes_back(found):
    assert found["before"] < 10 and found["one"] < 10


def test_what_is_kept_is_bounded_by_the_step(found):
    bound = 3 * 81 + 256 + 32
    assert found["many"] < bound and found["between"] < bound


def test_a_step_s_memory_goes_back_when_it_is_out_of_use(found):
    assert found["unused"] < 60 and found["dropped"] < 60


def test_nothing_is_tuned_beside_an_accelerator():
    run_source("""
        import lazytensor as lt
        from lazytensor.lowering import allocator, startup

        startup.expects_accelerator = lambda: True
        lt.configure(mode="compile")
        lt.ones(2048, 2048).cumsum(0).sum().item()
        assert allocator._Heap.libc is None and not allocator._Heap.needs
    """)


@pytest.mark.parametrize(
    ("platforms", "has_gpu", "expected"),
    [("cpu", True, False), ("tpu,cpu", False, True), (None, True, True), (None, False, False)],
)
def test_an_accelerator_is_known_before_it_starts(monkeypatch, platforms, has_gpu, expected):
    monkeypatch.setattr(type(jax.config), "values", {"jax_platforms": platforms})
    monkeypatch.setattr(startup, "_expects_gpu", lambda: has_gpu)
    monkeypatch.setattr(startup, "_expects_tpu", lambda: False)
    assert startup.expects_accelerator() is expected

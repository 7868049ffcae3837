import os
import signal
import sys
import zlib
from collections import defaultdict

# Child processes stay on the CPU whatever --device says: an accelerator has one owner.
os.environ.setdefault("JAX_PLATFORMS", "cpu")
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "4")
# Counters must not depend on what an earlier run left on disk.
os.environ["LAZYTENSOR_CACHE_DIR"] = ""

import jax
import pytest

import lazytensor as lt
from lazytensor.config import settings
from lazytensor.lowering import platforms
from lazytensor.runtime import devices
from lazytensor.runtime.backend import threads
from lazytensor.runtime.plan import budget
from lazytensor.runtime.shared import forget_graphs
from lazytensor.runtime.step.thread import Pending, local
from lazytensor.targets import compiler
from tools import tiers

pytest.register_assert_rewrite("tests.oracle")
# They start a browser, or several processes.
COSTLY_FIXTURES = {"browser", "jobs", "job", "hosts", "beside_a_stand_in", "before_and_after"}


def pytest_addoption(parser):
    parser.addoption(
        "--device",
        choices=["cpu", "gpu", "tpu", "gpu-stand-in", "tpu-stand-in"],
        default="cpu",
        help="the default device of the tests; a stand-in is the CPU with that one's fallbacks",
    )
    parser.addoption("--long", action="store_true", help="also run the tests marked long")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark as slow the tests of a costly fixture, and all but one case of each test.

    An op's cases in NumPy cost next to nothing, so they all stay quick.
    """
    cases = defaultdict(list)
    for item in items:
        if COSTLY_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
        is_left_out = any(map(item.get_closest_marker, ("slow", "long")))
        if not (is_left_out or item.name.endswith("numpy]")):
            cases[item.nodeid.partition("[")[0]].append(item)
    for name, own in cases.items():
        # Not always the first, which would always be of the same front end.
        del own[zlib.crc32(name.encode()) % len(own)]
        for item in own:
            item.add_marker("slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and not item.config.getoption("--long"):
        pytest.skip("needs --long")


def pytest_configure(config):
    # A run in the background inherits an ignored SIGINT, and would pass that on to its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    device = config.getoption("--device")
    if device != "tpu":
        # libtpu, if it is installed, must not look for a cloud metadata server.
        os.environ.update(compiler.OFFLINE)
    backends = {"gpu": "cuda,cpu", "tpu": "tpu,cpu"}
    jax.config.update("jax_platforms", backends.get(device, "cpu"))
    if device.endswith("-stand-in"):
        platforms.Process.stand_in_for = device.removesuffix("-stand-in")
    if device in backends and f"{device}:0" not in platforms.present():
        raise pytest.UsageError(f"--device {device}: there is none. {devices.how_to_get(device)}")


@pytest.fixture(autouse=True, scope="session")
def native_recorder():
    """All tests take one path, in their child processes too. LAZYTENSOR_NATIVE_DIR= is Python's."""
    os.environ["LAZYTENSOR_NATIVE_DIR"] = str(settings.native_dir or "")
    if loading := sys.modules.get("lazytensor.torch.native.loading"):
        loading.wait()


@pytest.fixture(autouse=True)
def clean_slate():
    """Each test starts with no counts and outside any step, and must leave no error pending."""
    lt.metrics.reset()
    budget.ledger.clear()
    local.state.pending, local.state.optimizer = Pending(local.state.pending.nodes), lambda: None
    yield
    with lt.configure(mode="eager"):
        lt.sync(wait=True)
    # They would add to the next test's counts.
    for thread in threads.running():
        thread.join()


@pytest.fixture
def at_once():
    """For tests of what XLA runs, which are too short to earn their compiles."""
    with tiers.at_once():
        yield


@pytest.fixture
def uncompiled():
    with tiers.uncompiled():
        yield


@pytest.fixture
def compiled():
    with lt.configure(mode="compile"):
        yield


@pytest.fixture
def on_cpu():
    """An accelerator compiles each interpreted op, and leaves what falls back out of its graphs."""
    with lt.device("cpu"):
        yield


@pytest.fixture
def on_gpu(monkeypatch):
    """The real one under `--device gpu`, and otherwise the CPU in its place."""
    if "gpu:0" not in platforms.present():
        monkeypatch.setattr(platforms.Process, "stand_in_for", "gpu")
        platforms.forget_devices()
    with lt.device("gpu"):
        yield
    lt.sync(wait=True)
    monkeypatch.undo()
    forget_graphs()
    platforms.forget_devices()


@pytest.fixture
def cold():
    """As in a new process, nothing has been compiled or seen."""
    forget_graphs()

"""Starting the backends, with stand-ins for the plugins. Each case takes a fresh interpreter."""

import pytest

from tests.front_ends import python

PROGRAM = """
import os, sys, types
from unittest import mock
from jax._src import hardware_utils, xla_bridge
from lazytensor.lowering import startup

failure, has_gpu = sys.argv[1], sys.argv[2] == "gpu"

def fail(*arguments):
    print("asked with", os.environ.get("XLA_PYTHON_CLIENT_PREALLOCATE"))
    raise RuntimeError(sys.argv[3])

plugin = types.SimpleNamespace(initialize=fail)
# No real plugin is loaded, so nothing looks for hardware or for a metadata server.
del xla_bridge._backend_factories["tpu"]
xla_bridge.jax_plugins = None
points = [types.SimpleNamespace(value="stand_in")] * (failure == "plugin")
sys.modules["stand_in"] = plugin
if failure != "plugin":
    xla_bridge.register_backend_factory(failure, fail, priority=500, fail_quietly=failure == "tpu")
with (
    mock.patch("importlib.metadata.entry_points", lambda group: points),
    mock.patch.object(startup, "find_spec", lambda name: True),
    mock.patch.object(hardware_utils, "has_visible_nvidia_gpu", lambda: has_gpu),
    mock.patch.object(
        hardware_utils, "num_available_tpu_chips_and_device_id", lambda: (sys.argv[2] == "tpu", 0)
    ),
):
    import lazytensor as lt
    for _ in range(2):
        try:
            print(lt.ones(1).device)
        except RuntimeError as error:
            print(repr(error))
print("left", os.environ.get("XLA_PYTHON_CLIENT_PREALLOCATE"))
"""


def start(*arguments, **variables):
    unset = dict.fromkeys(["JAX_PLATFORMS", "XLA_PYTHON_CLIENT_PREALLOCATE"], "")
    return python("-c", PROGRAM, *arguments, **unset | variables).stdout.splitlines()


@pytest.mark.parametrize(
    ("failure", "hardware"), [("plugin", "gpu"), ("cuda", "gpu"), ("tpu", "tpu")]
)
def test_hardware_that_fails_to_start_is_an_error_each_time(failure, hardware):
    asked, first, second, left = start(failure, hardware, "it is busy")
    assert first == second and "it is busy" in first and "JAX_PLATFORMS=cpu" in first
    assert asked == "asked with false" and "false" not in left


@pytest.mark.parametrize(
    ("arguments", "variables"),
    [
        (("plugin", "none", "no driver"), {}),
        (("tpu", "none", "no chip"), {}),
        (("plugin", "gpu", "hidden"), {"CUDA_VISIBLE_DEVICES": ""}),
        (("plugin", "gpu", "broken"), {"JAX_PLATFORMS": "cpu"}),
    ],
)
def test_without_such_hardware_or_by_choice_the_cpu_serves(arguments, variables):
    assert start(*arguments, **variables)[1:3] == ["cpu:0", "cpu:0"]


def test_the_users_own_wish_for_memory_stands():
    asked = start("plugin", "none", "", XLA_PYTHON_CLIENT_MEM_FRACTION="0.5")[0]
    assert asked.strip() == "asked with"

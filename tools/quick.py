"""XLA's options for checks that compile much and run little. Run it for the quick tests."""

import os
import subprocess
import sys

import jaxlib

OPTIONS: dict[str, object] = {"xla_backend_optimization_level": 0}
# Later releases have only the slower emitters, and abort on an unknown flag.
if jaxlib.__version__.startswith("0.10."):
    OPTIONS["xla_cpu_use_fusion_emitters"] = False
FLAGS = " ".join(f"--{name}={value}".lower() for name, value in OPTIONS.items())

# The op tables in NumPy, and the core of the runtime and of each front end.
_TESTS = """
    tests/ops tests/replay/test_compile.py tests/runtime/test_barriers.py
    tests/runtime/test_data_errors.py tests/test_autograd.py tests/test_package.py
    tests/test_tensor.py tests/torch_device/test_known_pitfalls.py
"""
_LEFT_OUT = "not (xla] or long_attention or equal_sides or wide_vectors or test_random)"

if __name__ == "__main__":
    command = [sys.executable, "-m", "pytest", "-q", "-n", "2", "-k", _LEFT_OUT, *_TESTS.split()]
    sys.exit(subprocess.call(command + sys.argv[1:], env=os.environ | {"XLA_FLAGS": FLAGS}))

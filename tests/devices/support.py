from importlib.util import find_spec

import pytest

from lazytensor.config import settings

needs_compiler = pytest.mark.skipif(
    not (settings.tpu_python or find_spec("libtpu")),
    reason="needs jax[tpu], here or in the interpreter that LAZYTENSOR_TPU_PYTHON names",
)

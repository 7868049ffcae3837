from importlib.util import find_spec

import pytest

from lazytensor.config import settings

needs_compiler = pytest.mark.skipif(
    not (settings.tpu_python or find_spec("libtpu")),
    reason="needs jax[tpu], here or in the interpreter that LAZYTENSOR_TPU_PYTHON names",
)
needs_gpu_compiler = pytest.mark.skipif(
    not (settings.gpu_python or find_spec("jax_cuda13_plugin")),
    reason="needs jax[cuda13], here or in the interpreter that LAZYTENSOR_GPU_PYTHON names",
)


@pytest.fixture
def scanner_cache(tmp_path_factory, monkeypatch):
    """The scanner takes seconds to compile its rules, and would keep them in the user's home."""
    monkeypatch.setenv("KF_RULE_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "scanner"))

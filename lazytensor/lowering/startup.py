"""Starting JAX's backends, so that an accelerator neither fails in silence nor is taken whole."""

from __future__ import annotations

import logging
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec

import jax
from jax._src import hardware_utils, xla_bridge
from jax._src.distributed import global_state

# JAX would take 75% of a GPU at once, and never more than that.
_GROWING = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "XLA_CLIENT_MEM_FRACTION": "0.98"}
_USERS_OWN = (*_GROWING, "XLA_PYTHON_CLIENT_MEM_FRACTION")
# Set by srun, Open MPI, MPICH and torchrun, and in a job of several TPU slices.
_TASK_COUNTS = (
    "SLURM_STEP_NUM_TASKS",
    "OMPI_COMM_WORLD_SIZE",
    "PMI_SIZE",
    "WORLD_SIZE",
    "MEGASCALE_NUM_SLICES",
)


class Process:
    # The script has said that the launcher's other tasks are no part of its job.
    is_alone = False


def start() -> None:
    if problem := _problem():
        raise RuntimeError(f"{problem}\nTo run on the CPU, set JAX_PLATFORMS=cpu.")
    # The hosts of a TPU slice find each other through their chips, whether they have joined or not.
    if jax.process_count() > global_state.num_processes:
        raise RuntimeError(
            f"this machine is one of {jax.process_count()} hosts of a slice, which would each "
            "train a copy of their own. Call lt.distributed.init() before the first tensor is made"
        )


def prefer_gpu(index: int) -> None:
    """Take only that one of several, unless the backends have started or the launcher chose."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",")
    if "," in visible and not xla_bridge.backends_are_initialized():
        jax.config.update("jax_cuda_visible_devices", str(index))


def require_joined() -> None:
    """For what speaks of all hosts. Tasks of one launcher that never do so may be unrelated."""
    start()
    for name in () if global_state.client or Process.is_alone else _TASK_COUNTS:
        if (tasks := os.environ.get(name, "")).isdecimal() and int(tasks) > 1:
            raise RuntimeError(
                f"this process is one of {tasks} ({name}), which would each train a copy of their "
                "own. Call lt.distributed.init() before the first tensor is made, or "
                "lt.distributed.init(num_processes=1) if they are separate runs"
            )


@cache
def _problem() -> str | None:
    """It is remembered, because after one failure JAX goes on with the CPU."""
    allowed = jax.config.values["jax_platforms"]
    try:
        with _growing_memory(), _logged_errors() as logged:
            jax.devices()
    except (RuntimeError, AssertionError) as error:
        # JAX only asserts when it has skipped every platform that it was allowed.
        cause = str(error) or f"there is no device for JAX_PLATFORMS={allowed}"
        return " ".join(["XLA could not start.", *logged, cause])
    if allowed:
        return None
    for backend, kind, is_expected in ("cuda", "GPU", _expects_gpu), ("tpu", "TPU", _expects_tpu):
        try:
            jax.devices(backend)
        except RuntimeError as error:
            cause = " ".join(logged) or str(error)
            if is_expected() and "CUDA_ERROR_NO_DEVICE" not in cause:
                return f"This machine has a {kind}, but it failed to start: {cause}"
    return None


def expects_accelerator() -> bool:
    """As far as can be told before the backends start."""
    if allowed := jax.config.values["jax_platforms"]:
        return allowed != "cpu"
    folders = [os.path.join(each, "jax_plugins") for each in sys.path]
    # Of another make's plugin it is known only that it is installed.
    others = any("cuda" not in each.name for each in pkgutil.iter_modules(folders))
    return others or _expects_gpu() or _expects_tpu()


def _expects_gpu() -> bool:
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    is_installed = any(map(find_spec, ("jax_cuda12_plugin", "jax_cuda13_plugin")))
    return is_installed and not is_hidden and hardware_utils.has_visible_nvidia_gpu()


def _expects_tpu() -> bool:
    return bool(find_spec("libtpu") and hardware_utils.num_available_tpu_chips_and_device_id()[0])


@contextmanager
def _growing_memory() -> Iterator[None]:
    ours = {} if any(map(os.environ.get, _USERS_OWN)) else _GROWING
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            del os.environ[name]


@contextmanager
def _logged_errors() -> Iterator[list[str]]:
    """JAX only logs the exception of a plugin that cannot be loaded."""
    found: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        if record.exc_info:
            found.append(str(record.exc_info[1]))
        return True

    logger = logging.getLogger("jax._src.xla_bridge")
    logger.addFilter(note)
    try:
        yield found
    finally:
        logger.removeFilter(note)

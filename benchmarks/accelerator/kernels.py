"""The kernels that one step runs on the GPU, as each framework's profiler reports them."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Step = Callable[[], Any]


def _of_xla(step: Step) -> Iterator[tuple[str, float]]:
    import jax

    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder, profiler_options=options):
            step().item()
            jax.block_until_ready(jax.live_arrays())
        profile = jax.profiler.ProfileData.from_file(str(next(Path(folder).rglob("*.xplane.pb"))))
    for plane in profile.planes:
        for line in plane.lines:
            if plane.name.startswith("/device:") and line.name.startswith("Stream"):
                yield from ((event.name, event.duration_ns / 1e9) for event in line.events)


def _of_torch(step: Step) -> Iterator[tuple[str, float]]:
    import torch

    with torch.profiler.profile() as profile:
        step().item()
    for event in profile.events():
        if event.device_type == torch.autograd.DeviceType.CUDA and not event.is_user_annotation:
            yield event.name, event.device_time / 1e6


def busiest(step: Step, uses_xla: bool) -> list[tuple[str, int, float]]:
    """Each kernel's name, launches and seconds."""
    launches: Counter[str] = Counter()
    seconds: Counter[str] = Counter()
    for name, duration in (_of_xla if uses_xla else _of_torch)(step):
        launches[name] += 1
        seconds[name] += duration
    return [(name, launches[name], total) for name, total in seconds.most_common()]

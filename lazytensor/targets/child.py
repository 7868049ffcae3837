"""The process in which a target's compiler runs. It is a script, and needs only JAX and a plugin.

It answers on one line of JSON for the platform and the target named on its command line, and then
for each request on its standard input.
"""

from __future__ import annotations

import json
import os
import re
import sys
from importlib.util import find_spec
from typing import Any

# What XLA would ask a card about itself. Both are the SXM models with 80 GB.
_EVERY_GPU = """
    threads_per_block_limit: 1024 threads_per_warp: 32 threads_per_core_limit: 2048
    shared_memory_per_block: 49152 registers_per_core_limit: 65536 registers_per_block_limit: 65536
    block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
"""
_GPU_MEMORY = 84_942_979_072
GPUS = {
    "a100": (
        "NVIDIA A100-SXM4-80GB",
        """cuda_compute_capability { major: 8 } core_count: 108 fpus_per_core: 64
        shared_memory_per_block_optin: 166912 shared_memory_per_core: 167936
        memory_bandwidth: 2039040000000 l2_cache_size: 41943040 clock_rate_ghz: 1.41""",
    ),
    "h100": (
        "NVIDIA H100 80GB HBM3",
        """cuda_compute_capability { major: 9 } core_count: 132 fpus_per_core: 128
        shared_memory_per_block_optin: 232448 shared_memory_per_core: 233472
        memory_bandwidth: 3352320000000 l2_cache_size: 52428800 clock_rate_ghz: 1.98""",
    ),
}


def _is_installed(platform: str) -> bool:
    if platform == "gpu":
        return any(map(find_spec, ("jax_cuda12_plugin", "jax_cuda13_plugin")))
    return bool(find_spec("libtpu") or os.getenv("TPU_LIBRARY_PATH"))


def _gpus(target: str) -> tuple[list[Any], str, int]:
    import jax
    from jax.experimental import topologies

    model, _, count = target.partition(":")
    kind, facts = GPUS[model]
    description = f"""
        gpu_device_info {{
            {_EVERY_GPU} {facts} device_memory_size: {_GPU_MEMORY}
            thread_dim_limit_x: 1024 thread_dim_limit_y: 1024 thread_dim_limit_z: 64
            dnn_version: "9.10.0" runtime_version: "13.0.0" driver_version: "13.0.0"
        }}
        platform_name: "CUDA" dnn_version_info {{ major: 9 minor: 10 }}
        device_description_str: "{kind}"
    """
    # The plugin is loaded only when some backend starts.
    jax.devices()
    layout = f"1x1x{count or 1}"
    found = topologies.get_topology_desc(model, "cuda", target_config=description, topology=layout)
    return found.devices, kind, _GPU_MEMORY


def _tpus(target: str) -> tuple[list[Any], str, int]:
    from jax.experimental import topologies

    # By default a host has four chips, and a slice is made of whole hosts.
    single = re.fullmatch(r".*:1(x1)+", target)
    options = {"chips_per_host_bounds": (1, 1, 1)} if single else {}
    devices: Any = topologies.get_topology_desc(target, "tpu", **options).devices
    return devices, devices[0].device_kind, devices[0].device_memory_bytes_limit


def _compile(devices: list[Any], text: str, options: dict[str, Any]) -> dict[str, Any]:
    from jax.extend.backend import get_compile_options
    from jax.extend.mlir import ir
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.xla_client import DeviceList

    partitions = re.search(r"mhlo\.num_partitions = (\d+)", text)
    count = int(partitions[1]) if partitions else 1
    if count > len(devices):
        raise ValueError(f"it is sharded over {count} devices, and the target has {len(devices)}")
    used = devices[:count]
    settings = get_compile_options(
        num_replicas=1,
        num_partitions=count,
        device_assignment=[[device.id for device in used]],
        env_options_overrides=options,
    )
    # As under jax.jit, the compiler chooses the shardings that the program leaves open.
    settings.executable_build_options.allow_spmd_sharding_propagation_to_output = [True]
    with make_ir_context():
        module = ir.Module.parse(text)
    executable = used[0].client.compile(module, DeviceList(tuple(used)), settings)
    memory = executable.get_compiled_memory_stats()
    return {
        "devices": count,
        "inputs": memory.argument_size_in_bytes,
        "outputs": memory.output_size_in_bytes - memory.alias_size_in_bytes,
        "scratch": memory.temp_size_in_bytes,
        "code": memory.generated_code_size_in_bytes,
        "hlo": executable.hlo_modules()[0].to_string(),
    }


def main(platform: str, target: str) -> None:
    import resource  # Windows lacks it, and the parent imports this file.

    # An abort is an answer like any other, so it should leave no core file.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Libraries may print, so the answers get a descriptor of their own.
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)

        def answer(**fields: Any) -> None:
            print(json.dumps(fields), file=answers, flush=True)

        if not find_spec("jax") or not _is_installed(platform):
            return answer(missing=True)
        try:
            devices, kind, memory = (_gpus if platform == "gpu" else _tpus)(target)
        except RuntimeError as error:
            return answer(error=str(error))
        answer(kind=kind, devices=len(devices), memory=memory)
        for line in sys.stdin:
            try:
                answer(**_compile(devices, **json.loads(line)))
            except (RuntimeError, ValueError) as error:
                answer(error=str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])

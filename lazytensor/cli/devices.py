"""List the devices that are present, and what to install for the others."""

from __future__ import annotations

import argparse
import os

import jax

from lazytensor.debug.text import in_units
from lazytensor.lowering import platforms
from lazytensor.runtime import devices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def main(options: argparse.Namespace, parser: argparse.ArgumentParser) -> int:
    present = devices.devices()
    for device in present:
        limit = device.memory_stats().get("bytes_limit")
        columns = [f"{device.name:<7}", platforms.present()[device.name].device_kind]
        columns += [in_units(limit)] if limit else []
        print(*columns, *["(default)"] * (device == present[0]), sep="  ")
    if not present:
        print(f"No device could be started: {_start_error()}")
    for platform in ("gpu", "tpu"):
        if all(device.type != platform for device in present):
            print(f"No {platform.upper()}. {devices.how_to_get(platform)}")
    if allowed := os.environ.get("JAX_PLATFORMS"):
        print(f"JAX_PLATFORMS={allowed} hides every other platform.")
    return 0 if present else 1


def _start_error() -> str:
    try:
        jax.devices()
    except RuntimeError as error:
        return str(error)
    return f"JAX has none of {', '.join(platforms.PLATFORMS)}"

"""This very copy of lazytensor, as a wheel for the workers."""

from __future__ import annotations

import base64
import hashlib
import io
import re
import zipfile
from importlib import metadata
from pathlib import Path

import jax

import lazytensor

NAME = f"lazytensor_xla-{lazytensor.__version__}-py3-none-any.whl"
_INFO = f"lazytensor_xla-{lazytensor.__version__}.dist-info"
_FORMAT = "Wheel-Version: 1.0\nGenerator: lazytensor\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build() -> bytes:
    files = {str(name): path.read_bytes() for name, path in _files().items()}
    files |= {f"{_INFO}/METADATA": _metadata().encode(), f"{_INFO}/WHEEL": _FORMAT.encode()}
    record = [f"{name},sha256={_hash(content)},{len(content)}" for name, content in files.items()]
    files[f"{_INFO}/RECORD"] = "\n".join([*record, f"{_INFO}/RECORD,,\n"]).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return buffer.getvalue()


def _files() -> dict[Path, Path]:
    package = Path(lazytensor.__file__).parent
    return {
        name: path
        for path in sorted(package.rglob("*"))
        for name in [path.relative_to(package.parent)]
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.parts)
    }


def _metadata() -> str:
    """Our own needs and extras, with the same JAX, and all that the device needs but torch."""
    try:
        ours = metadata.metadata("lazytensor-xla")
    except metadata.PackageNotFoundError:
        raise ValueError("tpu-run needs lazytensor to be installed, as with pip") from None
    needs = ours.get_all("Requires-Dist", [])
    # The project chooses its build of torch, which may be gigabytes.
    for_device = [
        need
        for need, _, marker in (each.partition(";") for each in needs)
        if marker.strip(" '\"").endswith("torch") and not re.match(r"torch(?![\w.-])", need)
    ]
    lines = ["Metadata-Version: 2.1", "Name: lazytensor-xla", f"Version: {lazytensor.__version__}"]
    lines += [f"Provides-Extra: {extra}" for extra in ours.get_all("Provides-Extra", [])]
    for need in f"jax[tpu]=={jax.__version__}", *for_device, *needs:
        lines.append(f"Requires-Dist: {need}")
    return "\n".join(lines) + "\n"


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()

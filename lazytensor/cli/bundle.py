"""The archive that `tpu-run` sends to each worker, and the install script inside it."""

from __future__ import annotations

import io
import os
import re
import shlex
import sys
import tarfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import jax

import lazytensor
from lazytensor.cli.selection import Selection

URL_LOGIN = re.compile(r"(?<=://)[^/\s]+(?=@)")
# Release 0.1 left variables in its archive and in run.sh.
# TPU images come with an older Python than ours, and uv fetches a newer one.
_INSTALL = """\
set -e
mkdir -p ~/{home}/project
chmod 700 ~/{home}
python3 -I -X utf8 library/lazytensor/cli/worker_files.py project ~/{home} {overwrite}
rm -rf ~/{home}/library ~/{home}/run.sh ~/{home}.tar.gz
mv library ~/{home}
cd ~/{home}
PATH="$PATH:$PWD/tools/bin"
command -v uv >/dev/null || python3 -m pip install --quiet --target tools uv
uv venv --quiet --allow-existing --python {python} venv
export VIRTUAL_ENV="$PWD/venv"
uv pip install --quiet --reinstall-package lazytensor-xla ./library
cd project
"""
# The workers get this very copy of lazytensor, and the same JAX. A test keeps the other
# dependencies equal to the project's.
_LIBRARY = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "lazytensor-xla"
version = "{version}"
dependencies = ["jax[tpu]=={jax_version}", "numpy>=2.4", "ml_dtypes", "scipy", "safetensors>=0.8"]

[tool.hatch.build.targets.wheel]
packages = ["lazytensor"]
"""


def home_of(folder: Path) -> str:
    """The project's folder on a worker. Its name needs no quoting."""
    return "lazytensor-" + re.sub(r"[^\w-]", "_", folder.name, flags=re.ASCII)


def install_script(selection: Selection, packages: Sequence[str], overwrite: Sequence[Path]) -> str:
    script = _INSTALL.format(
        home=home_of(selection.folder),
        overwrite=shlex.join(map(str, overwrite)),
        python="{}.{}".format(*sys.version_info),
    )
    wanted = []
    for name in "requirements.txt", "pyproject.toml":
        wanted += ["-r", name] * (Path(name) in selection.files)
    if _is_package(selection):
        wanted += ["--editable", "."]
    # Every user of a worker can read a command line, and printf has none: it is built in.
    if private := [each for each in packages if URL_LOGIN.search(each)]:
        script += shlex.join(["printf", r"%s\n", *private]) + " | "
        wanted += ["-r", "-"]
    public = [each for each in packages if each not in private]
    if wanted or public:
        script += shlex.join(["uv", "pip", "install", "--quiet", *wanted, "--", *public])
    return script


def write(path: Path, selection: Selection, script: str) -> None:
    library = Path(lazytensor.__file__).parent
    metadata = _LIBRARY.format(version=lazytensor.__version__, jax_version=jax.__version__)
    relink = partial(_relink, selection.folder)
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for file in selection.files:
            archive.add(selection.folder / file, f"project/{file}", filter=relink)
        archive.add(library, "library/lazytensor", filter=_unless_litter)
        for name, text in {"install.sh": script, "library/pyproject.toml": metadata}.items():
            entry, content = tarfile.TarInfo(name), os.fsencode(text)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def _relink(folder: Path, entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """The project has another path on a worker, so links within it must be relative."""
    if entry.issym():
        link = folder / entry.name.removeprefix("project/")
        target = Path(os.path.realpath(link))
        if target.is_relative_to(folder):
            entry.linkname = os.path.relpath(target, link.parent)
    return entry


def _unless_litter(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if Path(entry.name).name.startswith((".", "__pycache__")) else entry


def _is_package(selection: Selection) -> bool:
    description = Path("pyproject.toml")
    return Path("setup.py") in selection.files or (
        description in selection.files
        and b"[build-system]" in (selection.folder / description).read_bytes()
    )

"""The archive that `tpu-run` sends to each worker, and the shell scripts inside it.

What the user typed is quoted once, into those scripts. It is never on gcloud's command line,
which ssh would take apart and a login shell would read again.
"""

from __future__ import annotations

import io
import os
import re
import shlex
import subprocess
import sys
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import jax

import lazytensor

# TPU images come with an older Python than ours, and uv fetches a newer one.
_INSTALL = """\
set -e
rm -rf started
PATH="$PATH:$PWD/tools/bin"
command -v uv >/dev/null || python3 -m pip install --quiet --target tools uv
uv venv --quiet --allow-existing --python {python} venv
export VIRTUAL_ENV="$PWD/venv"
uv pip install --quiet --reinstall-package lazytensor-xla ./library
cd project
"""
# gcloud takes status 255 for a lost connection, and after one it sends the command again.
_RUN = """\
mkdir started 2>/dev/null || {{ echo "the connection was lost, and the script with it"; exit 1; }}
export VIRTUAL_ENV="$PWD/venv" PATH="$PWD/venv/bin:$PATH" PYTHONUNBUFFERED=1
cd project || exit
{command}
status=$?
exit $((status == 255 ? 1 : status))
"""
# A worker's host name ends in -w- and its number.
_LABELLED = """\
set -o pipefail
cd "$(dirname "$0")" || exit
bash "$1" 2>&1 </dev/null | sed -u "s/^/[${HOSTNAME##*-w-}] /"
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


class Bundle:
    """It unpacks into a folder named after the project, beside what earlier runs wrote there."""

    def __init__(
        self, folder: Path, argv: Sequence[str], packages: Sequence[str], variables: Sequence[str]
    ) -> None:
        if not folder.is_dir():
            raise ValueError(f"there is no folder {str(folder)!r}")
        self._folder = folder.resolve()
        self.files = _project_files(self._folder)
        script = Path(os.path.relpath(Path(argv[0]).resolve(), self._folder))
        if script not in self.files:
            raise ValueError(
                f"{argv[0]!r} would not be copied: it is outside {self._folder}, or is ignored "
                "there; --folder names the project"
            )
        name = re.sub(r"[^\w-]", "_", self._folder.name, flags=re.ASCII)
        home = f"lazytensor-{name}"
        self.archive_name = f"{home}.tar.gz"
        self.install_command = (
            f"mkdir -p {home} && rm -rf {home}/library && tar -xzf {self.archive_name} -C {home}"
            f" && bash {home}/labelled.sh install.sh"
        )
        self.run_command = f"bash {home}/labelled.sh run.sh"
        exports = "".join(f"export {shlex.quote(each)}\n" for each in variables)
        command = exports + shlex.join(["python", f"./{script}", *argv[1:]])
        self.shell_scripts = {
            "install.sh": self._install_script(packages),
            "run.sh": _RUN.format(command=command),
            "labelled.sh": _LABELLED,
        }

    def _install_script(self, packages: Sequence[str]) -> str:
        wanted = ["-r", "requirements.txt"] if Path("requirements.txt") in self.files else []
        if Path("pyproject.toml") in self.files:
            wanted += ["-r", "pyproject.toml"]
        if _is_package(self._folder):
            wanted += ["--editable", "."]
        script = _INSTALL.format(python="{}.{}".format(*sys.version_info))
        if wanted or packages:
            script += shlex.join(["uv", "pip", "install", "--quiet", *wanted, "--", *packages])
        return script

    def write(self, path: Path) -> None:
        library = Path(lazytensor.__file__).parent
        metadata = _LIBRARY.format(version=lazytensor.__version__, jax_version=jax.__version__)
        with tarfile.open(path, "w:gz", compresslevel=1) as archive:
            for file in self.files:
                archive.add(self._folder / file, f"project/{file}")
            for file in _walk(library):
                archive.add(library / file, f"library/lazytensor/{file}")
            for name, text in {**self.shell_scripts, "library/pyproject.toml": metadata}.items():
                entry, content = tarfile.TarInfo(name), os.fsencode(text)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))


def _is_package(folder: Path) -> bool:
    description = folder / "pyproject.toml"
    builds = description.is_file() and b"[build-system]" in description.read_bytes()
    return builds or (folder / "setup.py").is_file()


def _project_files(folder: Path) -> list[Path]:
    """Under git, the files that it does not ignore; elsewhere, those that `_walk` finds."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    try:
        listed = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return list(_walk(folder))
    files = []
    for name in dict.fromkeys(map(Path, filter(None, os.fsdecode(listed).split("\0")))):
        path = folder / name
        if path.is_symlink() or path.is_file():
            files.append(name)
        elif (path / ".git").exists():
            files += [name / inner for inner in _project_files(path)]
    return files


def _walk(folder: Path) -> Iterator[Path]:
    """All but hidden files, which often hold secrets, and caches and virtual environments."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__pycache__":
            continue
        if path.is_symlink() or path.is_file():
            yield Path(path.name)
        elif path.is_dir() and not (path / "pyvenv.cfg").exists():
            yield from (path.name / inner for inner in _walk(path))

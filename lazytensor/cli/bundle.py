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

from lazytensor.cli import wheel
from lazytensor.cli.selection import Selection

URL_LOGIN = re.compile(r"(?<=://)[^/\s]+(?=@)")
# Release 0.1 left variables in its archive and in run.sh.
# TPU images come with an older Python than ours, and uv fetches a newer one.
_INSTALL = """\
set -e
{choose_home}
mkdir -p ~/$home/project
chmod 700 ~/$home
[ -s ~/$home/owner ] || echo $owner > ~/$home/owner
echo $home > ../home
python3 -I -X utf8 worker_files.py project ~/$home {overwrite}
rm -rf ~/$home/library ~/$home/run.sh ~/$home.tar.gz
mv library ~/$home
cd ~/$home
PATH="$PATH:$PWD/tools/bin"
command -v uv >/dev/null || python3 -m pip install --quiet --target tools uv
uv venv --quiet --allow-existing --python {python} venv
export VIRTUAL_ENV="$PWD/venv"
uv pip install --quiet --reinstall-package lazytensor-xla ./library/{wheel}
cd project
"""


def install_script(
    selection: Selection, choose_home: str, packages: Sequence[str], overwrite: Sequence[Path]
) -> str:
    script = _INSTALL.format(
        choose_home=choose_home,
        overwrite=shlex.join(map(str, overwrite)),
        python="{}.{}".format(*sys.version_info),
        wheel=wheel.NAME,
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
    relink = partial(_relink, selection.folder)
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for file in selection.files:
            archive.add(selection.folder / file, f"project/{file}", filter=relink)
        archive.add(Path(__file__).resolve().with_name("worker_files.py"), "worker_files.py")
        made = {"install.sh": os.fsencode(script), f"library/{wheel.NAME}": wheel.build()}
        for name, content in made.items():
            entry = tarfile.TarInfo(name)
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


def _is_package(selection: Selection) -> bool:
    description = Path("pyproject.toml")
    return Path("setup.py") in selection.files or (
        description in selection.files
        and b"[build-system]" in (selection.folder / description).read_bytes()
    )

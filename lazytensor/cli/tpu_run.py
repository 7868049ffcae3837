"""Copy a project to every worker of a Cloud TPU VM, install it, and run a script there."""

from __future__ import annotations

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lazytensor.cli import scripts
from lazytensor.cli.bundle import Bundle
from lazytensor.runtime.diagnostics.text import counted, in_units

_INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] --tpu NAME [options] script.py [args ...]"
    add = parser.add_argument
    add("--tpu", metavar="NAME", required=True, type=_tpu_name, help="an existing TPU VM")
    add("--zone", help="its zone (default: gcloud's)")
    add("--project", help="its Google Cloud project (default: gcloud's)")
    add("--internal-ip", action="store_true", help="connect from inside its network")
    add("--folder", type=Path, default=Path(), help="the project to copy (default: this folder)")
    add("--install", metavar="PACKAGE", action="append", default=[], help="also install this")
    add("--env", metavar="NAME=VALUE", action="append", default=[], type=_variable, help="set this")
    add("--dry-run", action="store_true", help="print the commands, and run none")
    scripts.add_argument(parser)


def _tpu_name(text: str) -> str:
    if not re.fullmatch(r"(\w[\w.-]*@)?\w[\w-]*", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is not the name of a TPU, or USER@NAME")
    return text


def _variable(text: str) -> str:
    if not re.match(r"[A-Za-z_]\w*=", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return text


def main(options: argparse.Namespace, parser: argparse.ArgumentParser) -> int:
    _, argv = scripts.read(options, parser)
    try:
        bundle = Bundle(options.folder, argv, options.install, options.env)
    except ValueError as error:
        parser.error(str(error))
    if options.dry_run:
        _print_plan(options, bundle)
        return 0
    if not shutil.which("gcloud"):
        parser.error(
            "gcloud is not on PATH; install the Google Cloud CLI "
            "(https://cloud.google.com/sdk/docs/install), then run `gcloud auth login`"
        )
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, bundle.archive_name)
        try:
            bundle.write(archive)
        except OSError as error:
            parser.error(f"cannot pack {error.filename}: {error.strerror}")
        _say(f"packed {counted(len(bundle.files), 'file')} ({in_units(archive.stat().st_size)})")
        status = _perform(_commands(options, bundle, archive))
    _say(f"{options.tpu} is billed until you delete it")
    return status


def _commands(options: argparse.Namespace, bundle: Bundle, archive: Path) -> dict[str, list[str]]:
    """By what they do. Given several workers, gcloud waits for all and fails if any does."""
    flags = ["--worker=all", *["--internal-ip"] * options.internal_ip]
    flags += [f"--{name}={value}" for name in ("zone", "project") if (value := vars(options)[name])]
    group = ["gcloud", "compute", "tpus", "tpu-vm"]
    # With a terminal, a worker hangs up on its command when the connection ends.
    ssh = [*group, "ssh", options.tpu, *flags, "--ssh-flag=-tt"]
    return {
        "copying": [*group, "scp", str(archive), f"{options.tpu}:", *flags],
        "installing": [*ssh, f"--command={bundle.install_command}"],
        "running": [*ssh, f"--command={bundle.run_command}"],
    }


def _perform(commands: dict[str, list[str]]) -> int:
    for stage, command in commands.items():
        _say(stage)
        # The first may ask to make an SSH key. The others must not fight over our terminal.
        stdin = None if stage == "copying" else subprocess.DEVNULL
        try:
            status = subprocess.run(command, stdin=stdin).returncode
        except KeyboardInterrupt:
            _say(f"{stage} was interrupted")
            return _INTERRUPTED
        if status:
            _say(f"{stage} failed with status {status}")
            return max(status, 1)
    return 0


def _print_plan(options: argparse.Namespace, bundle: Bundle) -> None:
    files = counted(len(bundle.files), "file")
    print(f"# {bundle.archive_name} would hold {files} of the project, lazytensor, and:")
    for name, text in bundle.shell_scripts.items():
        print(f"# {name}", *(f"#   {line}" for line in text.splitlines()), sep="\n")
    for command in _commands(options, bundle, Path(bundle.archive_name)).values():
        print(shlex.join(command))


def _say(text: str) -> None:
    print(f"lazytensor: {text}", file=sys.stderr, flush=True)

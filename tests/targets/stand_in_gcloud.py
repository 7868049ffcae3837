"""Plays `gcloud compute tpus tpu-vm scp` and `ssh`, with a worker for each folder in $WORKERS.

It takes only flags that gcloud's reference lists. Like gcloud, it waits for all workers, fails if
one does, and sends a command again after status 255, which ssh gives for a lost connection.
"""

import argparse
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TPU = "my-tpu"


def parse(arguments):
    assert arguments[:3] == ["compute", "tpus", "tpu-vm"]
    parser = argparse.ArgumentParser("gcloud", allow_abbrev=False)
    commands = parser.add_subparsers(dest="verb", required=True)
    scp, ssh = (commands.add_parser(name, allow_abbrev=False) for name in ("scp", "ssh"))
    scp.add_argument("source")
    ssh.add_argument("--command", required=True)
    ssh.add_argument("--ssh-flag", action="append")
    for command in scp, ssh:
        command.add_argument("tpu")
        command.add_argument("--worker", default="0")
        command.add_argument("--zone", required=True)
        command.add_argument("--project")
        command.add_argument("--internal-ip", action="store_true")
    return parser.parse_args(arguments[3:])


def run(home, command):
    variables = os.environ | {"HOME": str(home), "HOSTNAME": f"t1v-n-0000-w-{home.name}"}
    for _ in range(2):
        status = subprocess.run(["sh", "-c", command], cwd=home, env=variables).returncode
        if status != 255 and "LOSE_CONNECTION" not in os.environ:
            break
    return status


def main():
    options = parse(sys.argv[1:])
    name, colon, folder = options.tpu.partition(":")
    if name != TPU:
        sys.exit(f"ERROR: (gcloud) NOT_FOUND: {name}")
    homes = sorted(Path(os.environ["WORKERS"]).iterdir())
    homes = homes if options.worker == "all" else [homes[int(options.worker)]]
    if options.verb == "scp":
        assert colon
        for home in homes:
            shutil.copy(options.source, home / folder)
        return
    with ThreadPoolExecutor() as pool:
        statuses = list(pool.map(lambda home: run(home, options.command), homes))
    sys.exit(next(filter(None, statuses), 0))


if __name__ == "__main__":
    main()

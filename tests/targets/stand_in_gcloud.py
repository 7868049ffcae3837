"""Plays `gcloud compute tpus tpu-vm`, with a worker for each folder in $WORKERS.

It takes only flags that gcloud's reference lists. Like gcloud, it logs its command line, waits for
all workers, fails if one does, and sends a command again after status 255, which ssh gives for a
lost connection. Worker 1 has faults on commands that contain the text of a variable:
$REPEAT runs twice, $REFUSE cannot connect, and $HANG_UP loses its connection after one line.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TPU = "my-tpu"


def parse(arguments):
    assert arguments[:3] == ["compute", "tpus", "tpu-vm"]
    parser = argparse.ArgumentParser("gcloud", allow_abbrev=False)
    commands = parser.add_subparsers(dest="verb", required=True)
    scp, ssh, describe = (
        commands.add_parser(name, allow_abbrev=False) for name in ("scp", "ssh", "describe")
    )
    scp.add_argument("sources", nargs="+")
    ssh.add_argument("--command", required=True)
    ssh.add_argument("--ssh-flag", action="append")
    describe.add_argument("--format", choices=["json"], required=True)
    for command in scp, ssh, describe:
        command.add_argument("tpu")
        command.add_argument("--zone", required=True)
        command.add_argument("--project")
    for command in scp, ssh:
        command.add_argument("--worker", default="0")
        command.add_argument("--internal-ip", action="store_true")
    return parser.parse_args(arguments[3:])


def run(home, command):
    def has(fault):
        return home.name == "1" and fault in os.environ and os.environ[fault] in command

    # ssh passes on none of the caller's variables.
    variables = {"HOME": str(home), "HOSTNAME": f"t1v-n-0-w-{home.name}"}
    variables["PATH"] = os.environ["PATH"]
    shell = {"args": ["sh", "-c", command], "cwd": home, "env": variables}
    if has("REFUSE"):
        return 255
    if has("HANG_UP"):
        with subprocess.Popen(**shell, stdout=subprocess.PIPE, start_new_session=True) as process:
            process.stdout.readline()
            os.killpg(process.pid, signal.SIGHUP)
        return 255
    for _ in range(2):
        status = subprocess.run(**shell).returncode
        if status != 255 and not has("REPEAT"):
            break
    return status


def main():
    # A test run under nohup would pass on to the workers that it ignores a hang-up.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    workers = Path(os.environ["WORKERS"])
    with workers.with_name("gcloud.log").open("a") as log:
        print(ascii(sys.argv), file=log)
    options = parse(sys.argv[1:])
    name, colon, folder = options.tpu.partition(":")
    if name != TPU:
        sys.exit(f"ERROR: (gcloud) NOT_FOUND: {name}")
    homes = sorted(workers.iterdir())
    if options.verb == "describe":
        print(json.dumps({"networkEndpoints": [{} for _ in homes]}))
        return
    homes = homes if options.worker == "all" else [homes[int(options.worker)]]
    if options.verb == "scp":
        assert colon
        for home in homes:
            for source in options.sources:
                shutil.copy(source, home / folder)
        return
    with ThreadPoolExecutor() as pool:
        statuses = list(pool.map(lambda home: run(home, options.command), homes))
    sys.exit(next(filter(None, statuses), 0))


if __name__ == "__main__":
    main()

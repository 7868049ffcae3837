"""Two processes on loopback, with two CPU devices each."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from typing import NamedTuple

import pytest

import lazytensor as lt
from tests.distributed.support import QUICK, small_batch, small_model, train_step
from tests.distributed.worker import KILLED_AFTER, SAVED_AFTER, STEPS
from tests.front_ends import ROOT


class Host(NamedTuple):
    status: int
    reports: dict
    errors: str


def run_job(scenario, folder, timeout=60):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    variables = {name: x for name, x in os.environ.items() if not name.lower().endswith("_proxy")}
    variables |= {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "2", **QUICK}
    variables["LAZYTENSOR_CACHE_DIR"] = str(folder / "cache")
    logs, processes = [(folder / f"out{i}", folder / f"err{i}") for i in range(2)], []
    try:
        for host, (out, err) in enumerate(logs):
            arguments = map(str, (scenario, port, host, timeout, folder))
            with out.open("w") as stdout, err.open("w") as stderr:
                command = [sys.executable, "-m", "tests.distributed.worker", *arguments]
                processes.append(
                    subprocess.Popen(command, cwd=ROOT, env=variables, stdout=stdout, stderr=stderr)
                )
        statuses = [process.wait(280) for process in processes]
    finally:
        for process in processes:
            process.kill()
    return [
        Host(status, reports_in(out), err.read_text()) for status, (out, err) in zip(statuses, logs)
    ]


def reports_in(log):
    return dict(json.loads(line) for line in log.read_text().splitlines() if line.startswith('["'))


def losses_in(host):
    return {int(name[5:]): x for name, x in host.reports.items() if name.startswith("loss ")}


@pytest.fixture(scope="module")
def expected():
    model = small_model(lt)
    optimizer = lt.optim.AdamW(model.parameters(), lr=0.1)
    batches = (map(lt.tensor, small_batch(step)) for step in range(STEPS))
    return [train_step(lt, model, optimizer, *batch).item() for batch in batches]


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    killed = run_job("train_until_killed", folder, timeout=15)
    resumed = run_job("resume_and_more", folder)
    assert [host.status for host in resumed] == [0, 0], [host.errors for host in resumed]
    return killed, resumed


def test_two_hosts_train_like_one_and_resume_after_one_is_killed(jobs, expected):
    killed, resumed = jobs
    assert killed[1].status == -signal.SIGKILL
    assert killed[0].status != 0 and re.search("heartbeat|not all 2 hosts", killed[0].errors)
    for hosts, steps in (killed, range(KILLED_AFTER)), (resumed, range(SAVED_AFTER, STEPS)):
        for host in hosts:
            assert losses_in(host) == pytest.approx({i + 1: expected[i] for i in steps}, abs=1e-5)


@pytest.mark.parametrize("scenario", ["replay", "pytorch"])
def test_replays_and_the_pytorch_device_train_like_one_host(jobs, expected, scenario):
    for host in jobs[1]:
        assert host.reports[scenario] == pytest.approx(expected, abs=1e-5)


def test_collectors_and_reads_may_differ_between_hosts(jobs):
    first, second = (host.reports for host in jobs[1])
    assert first["uneven_garbage"] == second["uneven_garbage"] == list(range(12, 28, 2))
    assert first["one_reader"] == second["one_reader"] and len(first["one_reader"]) == 8


def test_hosts_that_differ_are_told_how(jobs):
    wanted = {
        "ops": "host 1 was about to run a graph of 1 ops at ",
        "numbers": "host 1 was about to launch a graph at ",
        "plain tensor": "host 1 was about to put its own i64[1] on the mesh at ",
        "batch size": "host 1 was about to read a sharded f64[8] at ",
        "batch axis": "does not give each of the 2 hosts its own part",
        "mesh": "needs 2 devices, but the cpu has 4",
    }
    for host in jobs[1]:
        for case, message in wanted.items():
            assert message in host.reports["differences"][case]
        assert "not the same folder on all hosts" in host.reports["own disks"]


def test_a_host_that_skips_a_step_is_an_error_and_no_hang(tmp_path):
    waiting, _ = run_job("skip_a_step", tmp_path, timeout=10)
    assert waiting.status != 0 and "not all 2 hosts joined it within 10 s" in waiting.errors


def test_init_refuses_bad_calls():
    with pytest.raises(ValueError, match="whole number of seconds"):
        lt.distributed.init("127.0.0.1:1", 2, 0, timeout=0)
    with pytest.raises(ValueError, match="host:port"):
        lt.distributed.init("127.0.0.1", 2, 0)
    with pytest.raises(RuntimeError, match="before any tensor"):
        lt.distributed.init("127.0.0.1:1", 2, 0)
    assert (lt.distributed.host_index(), lt.distributed.host_count()) == (0, 1)

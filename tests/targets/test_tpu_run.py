"""`lazytensor tpu-run`, against a stand-in gcloud with two local workers and a stand-in uv."""

import json
import os
import select
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import jax
import pytest

from lazytensor.cli import main
from tests.debug.support import blocks
from tests.front_ends import ROOT

TOOLS = ("bash", "sh", "tar", "gzip", "sed", "mkdir", "rm", "dirname", "ln", "git")
UV = """\
echo "$*" >> ~/uv.log
[ "$1" != venv ] || {{ mkdir -p venv/bin && ln -sf {python} venv/bin/python; }}
case "$*" in *no-such-package*) echo "no solution found"; exit 3;; esac
"""
RUN = ["tpu-run", "--tpu", "my-tpu", "--zone", "us-west4-a"]


@pytest.fixture
def homes(tmp_path, monkeypatch):
    """PATH holds the stand-ins and little else, so no real gcloud can be reached."""
    tools, project = tmp_path / "bin", tmp_path / "my project"
    homes = [tmp_path / "workers" / name for name in "01"]
    for folder in tools, project, *homes:
        folder.mkdir(parents=True)
    for name in TOOLS:
        (tools / name).symlink_to(shutil.which(name))
    gcloud = shlex.join([sys.executable, str(Path(__file__).with_name("stand_in_gcloud.py"))])
    uv = UV.format(python=shlex.quote(os.path.realpath(sys.executable)))
    for name, text in {"gcloud": f'exec {gcloud} "$@"', "uv": uv}.items():
        (tools / name).write_text(f"#!/bin/sh\n{text}\n")
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.setenv("WORKERS", str(tmp_path / "workers"))
    monkeypatch.chdir(project)
    write("train.py", "print('trained')")
    return homes


def write(name, text=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def copied(home):
    project = home / "lazytensor-my_project/project"
    return {str(path.relative_to(project)) for path in project.rglob("*") if path.is_file()}


def test_it_copies_installs_and_runs_on_every_worker(homes, capfd):
    write("requirements.txt", "tqdm")
    write("data/words.txt", "hello")
    write("code/train.py", "print(open('data/words.txt').read())")
    for left_out in ".env", "__pycache__/a.pyc", "env/pyvenv.cfg":
        write(left_out)
    flags = ["--project", "p", "--internal-ip", "--install", "torch>=2"]
    assert main([*RUN, *flags, "code/train.py"]) == 0
    assert sorted(capfd.readouterr().out.splitlines()) == ["[0] hello", "[1] hello"]
    for home in homes:
        assert copied(home) == {"requirements.txt", "data/words.txt", "code/train.py", "train.py"}
        library = home / "lazytensor-my_project/library"
        assert (library / "lazytensor/debug/assets/graph.js").is_file()
        *_, ours, theirs = (home / "uv.log").read_text().splitlines()
        assert ours.endswith("./library") and theirs.endswith("-r requirements.txt -- torch>=2")


def test_the_workers_get_this_jax_and_every_other_dependency(homes):
    assert main([*RUN, "train.py"]) == 0
    ours, theirs = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"]
        for folder in (ROOT, homes[0] / "lazytensor-my_project/library")
    )
    others = [each for each in ours if not each.startswith("jax")]
    assert theirs == [f"jax[tpu]=={jax.__version__}", *others]


def test_the_documented_command_finds_its_script(homes, capfd, monkeypatch):
    (command,) = [x for x in blocks("tpu.md", "sh") if x.startswith("lazytensor tpu-run")]
    _, subcommand, *arguments = shlex.split(command)
    monkeypatch.chdir(ROOT)
    assert main([subcommand, "--dry-run", *arguments]) == 0
    assert "python ./examples/train_sharded.py --many-hosts" in capfd.readouterr().out


def test_under_git_ignored_files_stay_and_a_second_run_keeps_what_the_first_wrote(homes):
    subprocess.run(["git", "init", "-q"], check=True)
    write(".gitignore", "*.key")
    write("secret.key")
    write("train.py", "open('log', 'a').write('x')")
    assert main([*RUN, "train.py"]) == main([*RUN, "train.py"]) == 0
    assert copied(homes[1]) == {".gitignore", "train.py", "log"}
    assert (homes[1] / "lazytensor-my_project/project/log").read_text() == "xx"


def test_arguments_and_variables_arrive_as_text(homes, capfd):
    texts = ["a  b", "", "$(touch x) `touch x`; touch x", "'\"\\", "*", "1\n2", "~", "é\udcff"]
    texts += ["--zone", "--", "{command}", "%USER%"]
    source = "import json, os, sys; print(json.dumps([os.environ['NOTE'], *sys.argv[1:]]))"
    write("-it's.py", source)
    assert main([*RUN, "--env", f"NOTE={texts[2]}", "./-it's.py", *texts]) == 0
    lines = capfd.readouterr().out.splitlines()
    assert [json.loads(line[4:]) for line in lines] == [[texts[2], *texts]] * 2


@pytest.mark.parametrize(("code", "status"), [(7, 7), (255, 1)])
def test_one_failing_worker_fails_the_run_and_nothing_runs_twice(homes, capfd, code, status):
    source = f"import os, sys; print('ran'); sys.exit({code} * (os.environ['HOME'][-1] == '1'))"
    write("train.py", source)
    assert main([*RUN, "train.py"]) == status
    out, err = capfd.readouterr()
    assert sorted(out.splitlines()) == ["[0] ran", "[1] ran"]
    assert f"running failed with status {status}" in err


def test_a_lost_connection_does_not_start_the_script_again(homes, capfd, monkeypatch):
    monkeypatch.setenv("LOSE_CONNECTION", "1")
    assert main([*RUN, "train.py"]) == 1
    out = capfd.readouterr().out
    assert (out.count("trained"), out.count("connection was lost")) == (2, 2)


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--install", "no-such-package"], "installing failed"), (["--tpu", "x"], "copying failed")],
)
def test_a_failed_stage_stops_the_rest(homes, capfd, flags, words):
    assert main([*RUN, *flags, "train.py"]) > 0
    out, err = capfd.readouterr()
    assert words in err and "trained" not in out


def test_output_comes_while_the_script_runs(homes, tmp_path):
    go = tmp_path / "go"
    write("train.py", f"import os, time\nprint('up')\nwhile not os.path.exists({str(go)!r}):\n"
          "    time.sleep(0.05)")  # fmt: skip
    command = [sys.executable, "-m", "lazytensor", *RUN, "train.py"]
    variables = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": ""}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert select.select([process.stdout], [], [], 300)[0]
            assert process.stdout.readline().endswith("] up\n")
        finally:
            go.touch()
        process.communicate()
    assert process.returncode == 0


def test_a_dry_run_needs_no_gcloud_but_a_real_one_says_what_to_install(homes, capfd, tmp_path):
    (tmp_path / "bin/gcloud").unlink()
    assert main([*RUN, "--dry-run", "train.py", "a b"]) == 0
    lines = capfd.readouterr().out.splitlines()
    assert "#   python ./train.py 'a b'" in lines
    commands = [shlex.split(line) for line in lines if not line.startswith("#")]
    assert [command[4] for command in commands] == ["scp", "ssh", "ssh"]
    with pytest.raises(SystemExit):
        main([*RUN, "train.py"])
    assert "install the Google Cloud CLI" in capfd.readouterr().err
    assert not list(homes[0].iterdir())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "name the script"),
        (["missing.py"], "cannot open"),
        ([__file__], "would not be copied"),
        (["--folder", "nowhere", "train.py"], "no folder"),
        (["--env", "A B=1", "train.py"], "not NAME=VALUE"),
        (["--tpu=-oX", "train.py"], "not the name of a TPU"),
    ],
)
def test_bad_input_is_named(homes, capfd, arguments, words):
    with pytest.raises(SystemExit):
        main([*RUN, *arguments])
    assert words in capfd.readouterr().err

"""`lazytensor tpu-run`, against a stand-in gcloud with two local workers and a stand-in uv."""

import ast
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import time
import venv
from importlib import metadata
from pathlib import Path

import jax
import pytest
from packaging.requirements import Requirement

from lazytensor.cli import main, secret_files, wheel, worker_pack
from tests.debug.support import blocks, without_measures
from tests.front_ends import ROOT
from tests.targets.support import scanner_cache

pytestmark = pytest.mark.usefixtures(scanner_cache.__name__)
TOOLS = (
    "bash",
    "sh",
    "tar",
    "gzip",
    "flock",
    "true",
    "cat",
    "chmod",
    "mkdir",
    "mv",
    "rm",
    "ln",
    "git",
)
UV = """\
echo "$*" >> ~/uv.log
case "$*" in *"-r - "*) cat > ~/uv.input;; esac
[ "$1" != venv ] || {{ mkdir -p venv/bin && ln -sf {python} venv/bin/python; }}
case "$*" in *no-such-package*) echo "no solution found"; exit 3;; esac
"""
ALL_OF_LAZYTENSOR = wheel._files
RUN = ["tpu-run", "--tpu", "my-tpu", "--zone", "us-west4-a"]
# In parts, so that this file does not look as if it held secrets.
TOKEN = "hf_" + "a" * 34
KEY = "-----BEGIN PRIVATE " + "KEY-----\nMIIEvQIBADANBgkq"
WAITS = """\
import os, signal, sys, time
def save(*_):
    open("saved", "w")
    sys.exit(0)
signal.signal(signal.SIGTERM, signal.SIG_IGN if "stubborn" in sys.argv else save)
signal.alarm(120)
print("up")
open("up", "w")
while not os.path.exists("go"):
    time.sleep(0.05)
print("done", end="")
sys.exit(7 * (os.environ["HOME"][-1] == "1"))
"""


@pytest.fixture
def homes(tmp_path, monkeypatch):
    """PATH holds the stand-ins and little else, so no real gcloud can be reached."""
    tools, project = tmp_path / "bin", tmp_path / "my project"
    homes = [tmp_path / "workers" / name for name in "01"]
    for folder in tools, project, *homes:
        folder.mkdir(parents=True)
    for name in TOOLS:
        (tools / name).symlink_to(shutil.which(name))
    (tools / "python3").symlink_to(os.path.realpath(sys.executable))
    stand_in = Path(__file__).with_name("stand_in_gcloud.py")
    gcloud = shlex.join([sys.executable, "-S", str(stand_in)])
    uv = UV.format(python=shlex.quote(str(tools / "python3")))
    for name, text in {"gcloud": f'exec {gcloud} "$@"', "uv": uv}.items():
        (tools / name).write_text(f"#!/bin/sh\n{text}\n")
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.setenv("WORKERS", str(tmp_path / "workers"))
    monkeypatch.chdir(project)
    # Packing all of lazytensor would take most of each run.
    monkeypatch.setattr(wheel, "_files", dict)
    write("train.py", "print('trained')")
    yield homes
    for home in homes:
        write(remote(home) / "go")


def write(name, text=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def remote(home):
    return home / "lazytensor-my_project/project"


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def copied(home):
    return {name for name in files(remote(home)) if "__pycache__" not in name}


def git_add(*names):
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "--force", *names], check=True)


def plan(capfd, *arguments):
    """What a dry run would copy, and the reason for each path that it leaves out."""
    assert main([*RUN, "--dry-run", *arguments]) == 0
    out, err = capfd.readouterr()
    groups = re.findall(r"left out \((.*?)\): (.*)", err)
    reasons = {name: reason for reason, names in groups for name in names.split(", ")}
    return set(re.findall("# copies (.*)", out)), reasons


def wait_until_up(homes):
    while not all((remote(home) / "up").exists() for home in homes):
        time.sleep(0.05)


def test_it_copies_installs_and_runs_on_every_worker(homes, capfd):
    write("requirements.txt", "tqdm")
    write("data/words.txt", "hello")
    write("code/train.py", "print(open('data/words.txt').read())")
    for left_out in ".env", "__pycache__/a.pyc", "env/pyvenv.cfg":
        write(left_out)
    flags = ["--project", "p", "--internal-ip", "--install", "torch>=2", "--include", "data"]
    assert main([*RUN, *flags, "code/train.py"]) == 0
    out, err = capfd.readouterr()
    assert sorted(out.splitlines()) == ["[0] hello", "[1] hello"]
    assert "left out (may hold a secret): .env" in err
    for home in homes:
        assert copied(home) == {"requirements.txt", "data/words.txt", "code/train.py", "train.py"}
        *_, ours, theirs = (home / "uv.log").read_text().splitlines()
        assert ours.endswith(wheel.NAME) and theirs.endswith("-r requirements.txt -- torch>=2")


def link_with_needs(requirement, site, done):
    """Stands in for a download: the package from this environment, and only what it asks for."""
    if str(requirement) in done or requirement.name == "libtpu":
        return
    done.add(str(requirement))
    (package, *_) = metadata.distributions(name=requirement.name, path=[str(site), *sys.path])
    assert requirement.specifier.contains(package.version, prereleases=True)
    for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        if not (site / top).exists():
            (site / top).symlink_to(package.locate_file(top))
    for need in map(Requirement, package.requires or []):
        extras = ["", *requirement.extras]
        if not need.marker or any(need.marker.evaluate({"extra": each}) for each in extras):
            link_with_needs(need, site, done)


@pytest.mark.slow
def test_the_bundle_runs_pytorch_in_a_new_environment(homes, monkeypatch, tmp_path):
    monkeypatch.setattr(wheel, "_files", ALL_OF_LAZYTENSOR)
    assert main([*RUN, "train.py"]) == 0
    venv.create(tmp_path / "new", symlinks=True)
    python, site = tmp_path / "new/bin/python", next(tmp_path.glob("new/lib/*/site-packages"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, "--no-compile", remote(homes[0]) / "../library" / wheel.NAME], check=True)
    assert (site / "lazytensor/debug/assets/graph.js").is_file()
    assert (site / "lazytensor/cli/secret_rules.yml").is_file()
    link_with_needs(Requirement("lazytensor-xla"), site, done := set())
    assert f"jax[tpu]=={jax.__version__}" in done and not (site / "torch").exists()
    link_with_needs(Requirement("torch"), site, done)
    source = (
        "import torch, lazytensor.torch; print(torch.ones(3, device='lazytensor').sum().item())"
    )
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    assert subprocess.check_output([python, "-I", "-c", source], text=True) == "3.0\n"


def test_the_documented_command_finds_its_script(homes, capfd, monkeypatch):
    (command,) = [x for x in blocks("tpu.md", "sh") if "train_sharded" in x]
    _, subcommand, *arguments = shlex.split(command)
    monkeypatch.chdir(ROOT)
    assert main([subcommand, "--dry-run", *arguments]) == 0
    assert "python ./examples/train_sharded.py with 3 arguments" in capfd.readouterr().out


def test_the_documented_example_prints_what_the_page_shows(homes, capfd, tmp_path):
    homes.pop().rmdir()
    on_cpu = ["JAX_PLATFORMS=cpu", "TPU_SKIP_MDS_QUERY=1", "LAZYTENSOR_CACHE_DIR="]
    python = shlex.join([f"PYTHONPATH={ROOT}", *on_cpu])
    write(tmp_path / "python", f'#!/bin/sh\nexport {python}\nexec {sys.executable} "$@"')
    (tmp_path / "python").chmod(0o755)
    write(tmp_path / "bin/uv", "#!/bin/sh\n" + UV.format(python=tmp_path / "python"))
    write("train.py", blocks("tpu.md", "python")[0])
    write(".env")
    for block in blocks("tpu.md", "console"):
        command, *expected = without_measures(block).splitlines()
        assert main(shlex.split(command)[2:]) == 0
        printed = without_measures("".join(capfd.readouterr())).splitlines()
        assert sorted(printed) == sorted(expected)
    assert files(Path("tpu-results/1")) == {"worker-0/results/model.safetensors"}


@pytest.mark.parametrize("under_git", [False, True])
def test_only_source_and_named_files_go_untracked(homes, capfd, under_git):
    wanted = {"train.py", "new/module.py", "pyproject.toml", "a.yaml", "b.yaml"}
    others = {"wandb.txt": "not in git", ".tool": "hidden", "env": "virtual environment"}
    others |= dict.fromkeys([".env", "secrets.py", "gcp.key"], "may hold a secret")
    for name in *wanted, "wandb.txt", ".tool/a.py", ".env", "secrets.py", "gcp.key":
        write(name)
    write("env/pyvenv.cfg")
    if under_git:
        git_add("pyproject.toml")
    assert plan(capfd, "train.py", "a.yaml", "--config=b.yaml", ".env") == (wanted, others)


def test_arguments_name_files_from_the_projects_root(homes, capfd):
    for name in "app/run", "app/a.yaml", "a.yaml":
        write(name)
    os.mkfifo("app/pipe.py")
    expected = {"run", "a.yaml"}, {"pipe.py": "cannot be read"}
    assert plan(capfd, "--folder", "app", "app/run", "a.yaml") == expected


def test_tracked_secrets_stay_unless_each_is_included(homes, capfd):
    secret = dict.fromkeys([".env", "a/.env.prod", "id_rsa", "hf_token.txt", ".netrc"], "")
    secret |= {"p-12.json": json.dumps({"private_key": KEY}), "deploy": KEY, "hub.py": TOKEN}
    harmless = dict.fromkeys(["tokenizer.json", "tokens.txt", "token.py", ".flake8"], "")
    for name, text in (secret | harmless).items():
        write(name, text)
    git_add(".")
    expected = {"train.py", *harmless}, dict.fromkeys(secret, "may hold a secret")
    assert plan(capfd, "train.py") == plan(capfd, "--include", ".", "train.py") == expected
    assert plan(capfd, "--include", "a/.env.prod", "train.py")[0] == {*expected[0], "a/.env.prod"}


def test_ignored_files_and_inner_repositories(homes, capfd, monkeypatch):
    write(".gitignore", "data/\nlocal.py")
    for name in "data/a.bin", "data/b.bin", "data/.env", "local.py", "lib/a.txt", "lib/b.txt":
        write(name)
    git_add(".gitignore")
    with monkeypatch.context() as patch:
        patch.chdir("lib")
        git_add("a.txt")
    always = {".gitignore", "train.py", "lib/a.txt"}
    reasons = {"data": "ignored by git", "local.py": "ignored by git", "lib/b.txt": "not in git"}
    assert plan(capfd, "train.py") == (always, reasons)
    more = {".": ["lib/b.txt"], "data": ["data/a.bin", "data/b.bin"], "data/a.bin": ["data/a.bin"]}
    for path, names in more.items():
        assert plan(capfd, "--include", path, "train.py")[0] == {*always, *names}


def refusal(capfd, homes, *arguments):
    with pytest.raises(SystemExit):
        main([*RUN, *arguments, "train.py"])
    assert not any(list(home.iterdir()) for home in homes)
    return capfd.readouterr().err


@pytest.mark.parametrize("place", [".", "..", "inner"])
@pytest.mark.parametrize("fault", ["owner", "no git", "index", "moved", "rules", "UTF-16"])
def test_nothing_is_copied_if_git_cannot_say_what_it_ignores(
    homes, capfd, monkeypatch, tmp_path, place, fault
):
    write(f"{place}/a.py")
    with monkeypatch.context() as patch:
        patch.chdir(place)
        git_add("a.py")
    if fault == "owner":
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    elif fault == "no git":
        (tmp_path / "bin/git").unlink()
    elif fault == "index":
        write(f"{place}/.git/index", "damaged")
    elif fault == "moved":
        shutil.rmtree(f"{place}/.git")
        write(f"{place}/.git", "gitdir: /no/such/worktree")
    elif fault == "rules":
        Path(place, ".gitignore").symlink_to("a.py")
    else:
        Path(place, ".gitignore").write_text("private.py\r\n", "utf-16")
    assert "git cannot " in refusal(capfd, homes)


@pytest.mark.parametrize("in_ignored_folder", [False, True])
def test_a_gitignore_counts_without_a_repository(homes, capfd, monkeypatch, in_ignored_folder):
    if in_ignored_folder:
        write(".gitignore", "scratch/")
        git_add(".gitignore")
    write("scratch/copy/train.py")
    monkeypatch.chdir("scratch/copy")
    Path(".gitignore").write_text("private.py\r\n", "utf-8-sig")
    write("lib/.gitignore", "local.py")
    ignored = dict.fromkeys(["private.py", "lib/local.py", "lib/private.py"], "ignored by git")
    for name in *ignored, "lib/a.py":
        write(name)
    hidden = dict.fromkeys([".gitignore", "lib/.gitignore"], "hidden")
    assert plan(capfd, "train.py") == ({"train.py", "lib/a.py"}, ignored | hidden)


@pytest.mark.slow
def test_a_project_without_git_needs_none(homes, capfd, tmp_path):
    (tmp_path / "bin/git").unlink()
    assert plan(capfd, "train.py") == ({"train.py"}, {})


def test_nothing_is_copied_without_the_scanner(homes, capfd, monkeypatch):
    monkeypatch.setitem(sys.modules, "kingfisher_sdk", None)
    monkeypatch.setattr(secret_files, "_scanner", secret_files._scanner.__wrapped__)
    assert "pip install kingfisher-secret-scanner" in refusal(capfd, homes)


def test_a_script_with_a_key_is_refused_and_the_key_is_not_shown(homes, capfd):
    write("train.py", f"login('{TOKEN}')")
    message = refusal(capfd, homes)
    assert "access-token matches in train.py" in message and TOKEN not in message


@pytest.mark.slow
def test_links_never_bring_in_what_is_outside(homes, capfd, tmp_path):
    write(tmp_path / "outside/private.py")
    Path("folder").symlink_to(tmp_path / "outside")
    Path("file.py").symlink_to("folder/private.py")
    Path("inner.py").symlink_to(Path("train.py").resolve())
    Path("mount").symlink_to("/mnt/no-such-disk")
    git_add(".")
    assert main([*RUN, "--include", "mount", "train.py"]) == 0
    assert "(links out of the project): file.py, folder\n" in capfd.readouterr().err
    assert copied(homes[0]) == {"train.py", "inner.py"}
    assert os.readlink(remote(homes[0]) / "inner.py") == "train.py"
    assert os.readlink(remote(homes[0]) / "mount") == "/mnt/no-such-disk"


def test_secrets_reach_no_file_no_command_line_and_no_output(homes, capfd, monkeypatch, tmp_path):
    monkeypatch.setenv("B", "hush-b")
    write("train.py", "import os; print(os.environ['A'][-1], os.environ['B'][-1])")
    package = "git+https://me:hush-c@example.invalid/a"
    arguments = ["--env", "A=hush-a", "--env", "B", "--install", package, "train.py", "hush-d"]
    assert main([*RUN, "--dry-run", *arguments]) == main([*RUN, *arguments]) == 0
    with pytest.raises(SystemExit):
        main([*RUN, "--env", "hush-e", "train.py"])
    printed = "".join(capfd.readouterr())
    assert "[1] a b" in printed and "hush-" not in printed
    for home in homes:
        assert (home / "uv.input").read_text() == f"{package}\n"
        (home / "uv.input").unlink()
        assert all(path.stat().st_mode & 0o077 == 0 for path in home.iterdir() if path.is_dir())
    for name in files(tmp_path):
        assert not name.endswith(".gz") and b"hush-" not in (tmp_path / name).read_bytes()


def test_what_a_job_wrote_is_never_overwritten_or_removed(homes, capfd):
    outputs = ["resumed.pt", "new.pt", "same.pt"]
    write("train.py", f"for name in {outputs}: open(name, 'w').write('trained')")
    write("resumed.pt", "old")
    write("config.txt", "1")
    run = [*RUN, "--include", "."]
    assert main([*run, "train.py"]) == 0
    write("train.py")
    # These have later times than the workers' files, as after a checkout or a trial run.
    for name, text in {"new.pt": "old", "same.pt": "trained", "config.txt": "2"}.items():
        write(name, text)
    assert main([*run, "train.py"]) == 0
    out = capfd.readouterr().out
    assert "[0] kept resumed.pt" in out and "[1] kept new.pt" in out
    Path("same.pt").unlink()
    assert main([*run, "--overwrite", "new.pt", "train.py"]) == 0
    for home in homes:
        texts = [(remote(home) / name).read_text() for name in [*outputs, "config.txt"]]
        assert texts == ["trained", "old", "trained", "2"]


def test_overwrite_deletes_only_what_a_file_replaces(homes, capfd):
    write("out/resumed.pt", "old")
    assert main([*RUN, "--include", "out", "train.py"]) == 0
    there = remote(homes[0]) / "out"
    for name in "resumed.pt", "folder/a.pt", "file", "link":
        write(there / name, "trained")
    Path("out/resumed.pt").unlink()
    write("out/folder", "mine")
    write("out/file/a.pt", "mine")
    Path("out/link").symlink_to("nowhere")
    assert main([*RUN, "--include", "out", "--overwrite", "out/resumed.pt", "train.py"]) == 0
    assert files(there) == {"resumed.pt", "folder/a.pt", "file", "link"}
    assert main([*RUN, "--include", "out", "--overwrite", ".", "train.py"]) == 0
    trained = dict.fromkeys(["resumed.pt", "folder.orig/a.pt", "file.orig", "link.orig"], "trained")
    texts = {name: (there / name).read_text() for name in files(there)}
    assert texts == trained | {"folder": "mine", "file/a.pt": "mine"}


def test_every_edit_on_a_worker_is_kept(homes):
    write("train.py.orig", "mine")
    for edit in "first", "second":
        write(remote(homes[0]) / "train.py", edit)
        assert main([*RUN, "--include", ".", "--overwrite", "train.py.orig", "train.py"]) == 0
    texts = [path.read_text() for path in sorted(remote(homes[0]).iterdir())]
    assert texts == ["print('trained')", "mine", "first", "second"]


@pytest.mark.parametrize(
    "names", [("模型", "数据"), ("a b", "a.b"), ("a/src", "b/src"), ("n" * 255, "n" * 254)]
)
def test_projects_do_not_share_a_folder(homes, names):
    homes.pop().rmdir()
    for name in names:
        write(f"{name}/train.py", f"open('model', 'a').write({json.dumps(name)!r})")
        assert main([*RUN, "--folder", name, f"{name}/train.py"]) == 0
    for name in names:
        assert main([*RUN, "--folder", name, "--fetch", "model"]) == 0
        assert json.loads(Path(name, "tpu-results/1/worker-0/model").read_text()) == name


def test_results_stay_in_reach_after_an_upgrade_or_a_move(homes, capfd, monkeypatch):
    write(remote(homes[0]) / "model", "trained")
    assert main([*RUN, "--fetch", "model"]) == main([*RUN, "train.py"]) == 0
    assert copied(homes[0]) == {"model", "train.py"}
    write("moved/my project/train.py", "import os; print(os.path.exists('model'))")
    monkeypatch.chdir("moved/my project")
    assert main([*RUN, "--fetch", "model"]) == 1
    assert "--name=my_project takes the folder" in capfd.readouterr().err
    named = [*RUN, "--name=my_project"]
    assert main([*named, "--fetch", "model"]) == main([*named, "train.py"]) == 0
    assert "[0] True" in capfd.readouterr().out
    assert Path("tpu-results/1/worker-0/model").read_text() == "trained"


def test_deleted_source_cannot_be_imported(homes, capfd):
    for name in "gone.py", "edited.py", "package/a.py", "turned/a.py":
        write(name)
    write("train.py", "import gone, edited, package.a")
    assert main([*RUN, "train.py"]) == 0
    write(remote(homes[0]) / "edited.py", "x = 1")
    for name in "gone.py", "edited.py", "package/a.py", "turned/a.py":
        Path(name).unlink()
    Path("turned").rmdir()
    write("turned")
    source = "print(*map(importlib.util.find_spec, ['gone', 'edited', 'package']))"
    write("train.py", f"import importlib.util; {source}")
    assert main([*RUN, "train.py", "turned"]) == 0
    assert capfd.readouterr().out.count("None None None") == 2
    assert copied(homes[0]) == {"train.py", "turned", "edited.py.orig"}


def test_what_the_first_release_left_is_cleared(homes):
    home = homes[0]
    with tarfile.open(home / "lazytensor-my_project.tar.gz", "w:gz") as archive:
        for name in ".env", "gone.py", "model.pt":
            write(remote(home) / name, "old")
            archive.add(remote(home) / name, f"project/{name}")
    write(remote(home) / "model.pt", "trained")
    write(remote(home) / "../run.sh", "export A=hush")
    assert main([*RUN, "train.py"]) == 0
    assert copied(home) == {"train.py", "model.pt"}
    assert not [*home.rglob("run.sh"), *home.rglob("*.gz")]


def test_arguments_and_variables_arrive_as_text(homes, capfd):
    texts = ["a  b", "", "$(touch x) `touch x`; touch x", "'\"\\", "*", "1\n2", "~", "é\udcff"]
    texts += ["--zone", "--", "{command}", "%USER%"]
    source = "import json, os, sys; print(json.dumps([os.environ['NOTE'], *sys.argv[1:]]))"
    write("-it's.py", source)
    flags = ["--env", f"NOTE={texts[2]}", "--overwrite", texts[2], "--install", texts[3]]
    assert main([*RUN, *flags, "./-it's.py", *texts]) == 0
    assert not list(homes[0].rglob("x"))
    lines = capfd.readouterr().out.splitlines()
    assert [json.loads(line[4:]) for line in lines] == [[texts[2], *texts]] * 2


@pytest.mark.parametrize(("code", "status"), [(7, 7), (255, 1)])
def test_one_failing_worker_fails_the_run_and_nothing_runs_twice(homes, capfd, code, status):
    source = f"import os, sys; print('ran'); sys.exit({code} * (os.environ['HOME'][-1] == '1'))"
    write("train.py", source)
    assert main([*RUN, "train.py"]) == status
    out, err = capfd.readouterr()
    assert sorted(out.splitlines()) == ["[0] ran", f"[1] ended with status {code}", "[1] ran"]
    assert f"running failed with status {status}" in err


def test_a_command_that_is_sent_again_does_not_start_the_script_again(homes, monkeypatch):
    monkeypatch.setenv("REPEAT", "")
    write("train.py", "open('log', 'a').write('x')")
    assert main([*RUN, "train.py"]) == 0
    assert (remote(homes[1]) / "log").read_text() == "x"


def test_a_job_outlives_its_connection_and_is_followed_again(homes, capfd, monkeypatch):
    write("train.py", WAITS)
    write(remote(homes[0]) / "go")
    with monkeypatch.context() as patch:
        patch.setenv("HANG_UP", " follow ")
        assert main([*RUN, "train.py"]) == 255
    assert "the job goes on" in capfd.readouterr().err
    write(remote(homes[1]) / "go")
    for _ in range(2):
        assert main([*RUN, "--follow"]) == 7
        assert {"[0] done", "[1] up", "[1] done"} < set(capfd.readouterr().out.splitlines())


@pytest.mark.parametrize(("kind", "grace", "status"), [("polite", 60, 0), ("stubborn", 0, 137)])
def test_a_running_job_refuses_another_and_can_be_stopped(homes, capfd, kind, grace, status):
    write("train.py", WAITS)
    assert main([*RUN, "--detach", "train.py", kind]) == 0
    wait_until_up(homes)
    write("train.py")
    assert main([*RUN, "train.py"]) == 75
    assert "a job is running" in capfd.readouterr().err
    assert (remote(homes[0]) / "train.py").read_text() == WAITS
    assert main([*RUN, "--stop", f"--grace={grace}"]) == 0
    assert all((remote(home) / "saved").exists() == (kind == "polite") for home in homes)
    assert main([*RUN, "--follow"]) == status
    assert main([*RUN, "--stop"]) == main([*RUN, "train.py"]) == 0


def test_a_job_that_cannot_start_everywhere_is_stopped(homes, capfd, monkeypatch):
    monkeypatch.setenv("REFUSE", " start ")
    write("train.py", WAITS)
    assert main([*RUN, "train.py"]) == 255
    assert "[0] stopped" in capfd.readouterr().out


def test_there_is_nothing_to_follow_on_a_new_tpu(homes, capfd):
    assert main([*RUN, "--follow"]) == 1
    assert "no job has been started" in capfd.readouterr().out


def test_each_fetch_keeps_every_workers_results_and_all_local_files(homes, capfd, monkeypatch):
    name = "-it's  $(touch x) *"
    for home in homes:
        write(remote(home) / name / "shard.py", home.name)
    write(remote(homes[1]) / "only.pt")
    write(f"{name}/shard.py", "mine")
    assert main([*RUN, f"--fetch={name}"]) == main([*RUN, "--fetch", "only.pt"]) == 0
    for worker in "01":
        assert Path(f"tpu-results/1/worker-{worker}/{name}/shard.py").read_text() == worker
    assert Path(f"{name}/shard.py").read_text() == "mine"
    assert files(Path("tpu-results/2")) == {"worker-1/only.pt"}
    assert main([*RUN, "--fetch", "nothing"]) == 1
    assert "no worker has 'nothing'" in capfd.readouterr().err
    monkeypatch.setenv("REFUSE", "")
    assert main([*RUN, "--fetch", "."]) == 255
    assert os.listdir("tpu-results/3") == ["worker-0"]
    assert plan(capfd, "train.py")[1] == {"tpu-results": "fetched results"}


def test_fetched_links_lead_to_their_data_once_the_worker_is_gone(homes):
    there = remote(homes[0])
    write(there / "out/step-1/a.pt", "inside")
    write(there / "elsewhere.pt", "beside")
    write(homes[0] / "disk/b.pt", "far")
    links = {"last": there / "out/step-1", "best": "../elsewhere.pt", "disk": homes[0] / "disk"}
    for name, target in (links | {"disk/back": there / "out", "same": "disk/b.pt"}).items():
        (there / "out" / name).symlink_to(target)
    assert main([*RUN, "--fetch", "out"]) == main([*RUN, "--fetch", "out/last"]) == 0
    shutil.rmtree(homes[0])
    here = Path("tpu-results/1/worker-0/out")
    texts = [(here / name).read_text() for name in ("last/a.pt", "disk/back/best", "same")]
    assert texts == ["inside", "beside", "far"] and os.readlink(here / "last") == "step-1"
    assert Path("tpu-results/2/worker-0/out/last/a.pt").read_text() == "inside"


@pytest.mark.parametrize(("path", "rest"), [("out", {"worker-0/out/a.pt"}), ("out/best", set())])
def test_a_link_that_leads_nowhere_fails_a_fetch(homes, capfd, path, rest):
    write(remote(homes[0]) / "out/a.pt")
    (remote(homes[0]) / "out/best").symlink_to("deleted.pt")
    write(remote(homes[1]) / "out/best")
    assert main([*RUN, "--fetch", path]) > 0
    assert "out/best links to deleted.pt, which is not there" in capfd.readouterr().err
    assert files(Path("tpu-results/1")) == {"worker-1/out/best", *rest}


def test_a_fetch_that_is_sent_again_is_not_trusted(homes, monkeypatch):
    monkeypatch.setenv("REPEAT", "")
    write(remote(homes[1]) / "a.pt")
    assert main([*RUN, "--fetch", "a.pt"]) > 0
    assert not Path("tpu-results/1").exists()


def test_a_file_that_changes_fails_a_fetch(tmp_path):
    (tmp_path / "a.pt").write_bytes(os.urandom(2**22))
    source = f"exec(open({worker_pack.__file__!r}).read()); main({str(tmp_path)!r}, 'a.pt')"
    with subprocess.Popen([sys.executable, "-c", source], stdout=subprocess.PIPE) as process:
        process.stdout.read(2**16)
        with (tmp_path / "a.pt").open("ab") as file:
            file.write(b"more")
        process.communicate()
    assert process.returncode == 1


def test_the_workers_scripts_need_only_an_old_python():
    for path in ROOT.glob("lazytensor/cli/worker_*.py"):
        assert "lazytensor" not in ast.dump(ast.parse(path.read_text(), feature_version=(3, 8)))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--install", "no-such-package"], "installing failed"),
        (["--tpu", "x"], "connecting failed"),
    ],
)
def test_a_failed_stage_stops_the_rest(homes, capfd, flags, words):
    assert main([*RUN, *flags, "train.py"]) > 0
    out, err = capfd.readouterr()
    assert words in err and "trained" not in out


@pytest.mark.parametrize("following", [False, True])
def test_output_comes_at_once_and_ctrl_c_stops_only_a_job_that_it_started(homes, following):
    write("train.py", WAITS)
    if following:
        assert main([*RUN, "--detach", "train.py"]) == 0
    source = "from lazytensor.cli import main; exit(main())"
    command = [sys.executable, "-c", source, *RUN, "--follow" if following else "train.py"]
    with subprocess.Popen(
        command,
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": ""},
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            assert all(process.stdout.readline().endswith(b"] up\n") for _ in homes)
        finally:
            os.killpg(process.pid, signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    assert all((remote(home) / "saved").exists() != following for home in homes)


def test_a_dry_run_needs_no_gcloud_but_a_real_one_says_what_to_install(homes, capfd, tmp_path):
    (tmp_path / "bin/gcloud").unlink()
    assert main([*RUN, "--dry-run", "train.py", "a b"]) == 0
    lines = capfd.readouterr().out.splitlines()
    assert "# runs python ./train.py with 1 argument" in lines
    commands = [shlex.split(line) for line in lines if not line.startswith("#")]
    assert [command[4] for command in commands] == ["ssh", "scp", "ssh", "describe", "ssh", "ssh"]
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
        (["--env", "NOT_SET", "train.py"], "a variable that is set"),
        (["--include", "nothing", "train.py"], "to include"),
        (["--include", "..", "train.py"], "is outside"),
        (["--fetch", "../venv"], "is outside"),
        (["--name", "../a", "train.py"], "more than ASCII letters"),
        (["--stop", "train.py"], "take no script"),
        (["--tpu=-oX", "train.py"], "not the name of a TPU"),
    ],
)
def test_bad_input_is_named(homes, capfd, arguments, words):
    with pytest.raises(SystemExit):
        main([*RUN, *arguments])
    assert words in capfd.readouterr().err

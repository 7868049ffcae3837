"""The native recorder needs no step from the user, and everything works without it.

A script stands in for the compiler: it copies the build that the tests themselves run on.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lazytensor.config import settings
from lazytensor.torch.native import building, recipe
from lazytensor.torch.native.loading import Recorder
from tests.front_ends import python, run_source

TRAINING = """
import os, pathlib, time, torch, lazytensor as lt, lazytensor.torch
from lazytensor.torch.native import loading

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.Tanh()).to("lazytensor")
optimizer = torch.optim.Adam(model.parameters())
x = torch.ones(2, 3, pin_memory=True).pin_memory().to("lazytensor")

def train():
    for _ in range(5):
        optimizer.zero_grad()
        model(x).square().sum().backward()
        optimizer.step()
    print(loading.describe().partition(",")[0])

train()
pathlib.Path(os.environ["GO"]).touch()
if loading.Recorder.builder:
    loading.Recorder.builder.wait()
train()
print(lt.metrics.counters()["compiles"], model(x).tolist())
"""


class Machine:
    def __init__(self, root, build):
        self.root, self.folder, self.compiler = root, root / "cache" / "native", root / "my c++"
        self.compiler.write_text(
            f"#!{sys.executable}\n"
            "import os, shutil, sys, time\n"
            f"print(file=open({str(root / 'calls')!r}, 'a'))\n"
            f"while not os.path.exists({str(root / 'go')!r}): time.sleep(0.02)\n"
            f"if os.path.exists({str(root / 'fail')!r}): sys.exit('no room')\n"
            f"shutil.copy({str(build)!r}, sys.argv[-1])\n"
        )
        self.compiler.chmod(0o700)

    def variables(self, **others):
        own = {"LAZYTENSOR_NATIVE_DIR": str(self.folder), "CXX": f"'{self.compiler}'"}
        return own | {"GO": str(self.root / "go")} | others

    def train(self, **others):
        result = run_source(TRAINING, **self.variables(**others))
        return *result.stdout.splitlines(), result.stderr

    def build(self, **others):
        (self.root / "go").touch()
        variables = self.variables(**others)
        return python("-m", "lazytensor.torch.native", check=False, **variables).stdout.strip()

    @property
    def calls(self):
        path = self.root / "calls"
        return path.read_text().count("\n") if path.exists() else 0


@pytest.fixture
def machine(tmp_path):
    if not Recorder.module:
        pytest.skip("needs the native recorder")
    yield Machine(tmp_path, building.find(settings.native_dir, recipe.key()))
    (tmp_path / "go").touch()


@pytest.mark.slow
def test_the_first_script_switches_while_it_runs_and_the_next_starts_on_it(machine):
    before, after, results, said = machine.train()
    assert (before, after, said) == ("Python", "native", "")
    assert machine.train(CXX="absent") == ("native", "native", results, "")
    assert machine.calls == 1
    for path in machine.folder.parent, machine.folder, *machine.folder.iterdir():
        assert not path.stat().st_mode & 0o077


@pytest.mark.slow
def test_without_a_compiler_one_line_says_what_to_install(machine):
    *paths, results, said = machine.train(CXX="", PATH=str(machine.root))
    assert paths == ["Python", "Python"]
    assert said.count("\n") == 1 and "install a C++ compiler" in said
    assert machine.train(LAZYTENSOR_NATIVE_DIR="") == (*paths, results, "")


def test_without_headers_it_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", sys.executable)
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(tmp_path))
    with pytest.raises(recipe.Unavailable, match=r"install python3\.\d+-dev"):
        recipe.command()


@pytest.mark.slow
def test_the_import_builds_nothing_and_a_short_script_does_not_wait(machine):
    run_source("import torch, lazytensor.torch; torch.ones(2)", **machine.variables())
    assert not machine.folder.parent.exists()
    source = (
        "import torch, lazytensor.torch; print(torch.ones(2, device='lazytensor').sum().item())"
    )
    assert run_source(source, **machine.variables()).stdout == "2.0\n"
    (machine.root / "go").touch()
    while not building.find(machine.folder, recipe.key()):
        time.sleep(0.02)
    assert machine.calls == 1


@pytest.mark.slow
def test_a_failed_build_is_reported_and_only_the_doctor_tries_again(machine):
    (machine.root / "fail").touch()
    for _ in range(2):
        *paths, _, said = machine.train()
        assert paths == ["Python", "Python"] and machine.calls == 1
        assert said.count("\n") == 1 and f"{recipe.key()}.log" in said
    assert building.log_of(machine.folder, recipe.key()).read_text() == "no room\n"
    (machine.root / "fail").unlink()
    assert machine.build() == "native"


@pytest.mark.slow
def test_a_folder_that_others_can_write_to_is_not_used(machine):
    assert machine.build() == "native"
    machine.folder.chmod(0o777)
    *paths, _, said = machine.train()
    assert paths == ["Python", "Python"] and "others can write" in said


def build_in(folder, key, content="echo built"):
    command = "sh", "-c", f'echo >> "$0/calls"; sleep 0.1; {content} > "$2"', folder
    subprocess.run(
        [sys.executable, "-I", "-S", building.__file__, folder, key, *command], check=True
    )


def test_processes_that_start_together_build_once(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(build_in, [tmp_path] * 4, ["key"] * 4))
    assert (tmp_path / "calls").read_text() == "\n"
    assert building.find(tmp_path, "key").read_text() == "built\n"


@pytest.mark.parametrize("harm", ["cut short", "of another key"])
def test_a_damaged_or_stale_file_is_rebuilt(tmp_path, harm):
    build_in(tmp_path, "other", "echo other")
    build_in(tmp_path, "key")
    path, other = building.find(tmp_path, "key"), building.find(tmp_path, "other")
    if harm == "cut short":
        os.truncate(path, 3)
    else:
        path.unlink()
        other.rename(tmp_path / other.name.replace("other", "key"))
    assert building.find(tmp_path, "key") is None
    build_in(tmp_path, "key")
    assert [x.read_text() for x in tmp_path.glob("key-*")] == ["built\n"]


@pytest.mark.parametrize("name", ["torch.__version__", "torch.version.git_version", "sys.version"])
def test_another_build_of_torch_or_python_has_another_key(name, monkeypatch):
    own = recipe.key()
    monkeypatch.setattr(name, "another")
    assert recipe.key.__wrapped__() != own


@pytest.mark.slow
def test_both_paths_record_the_same_programs(machine):
    options = "--workloads", "mlp", "lstm", "llama", "--steps", 4, "--modes", "loop", "--seeds", 2
    native, in_python = (
        python("-W", "ignore", "-m", "tools.programs", *options, **variables).stdout.splitlines()
        for variables in ({}, {"LAZYTENSOR_NATIVE_DIR": ""})
    )
    assert native == in_python and len(native) > 1000

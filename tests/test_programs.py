"""A seeded slice of the fuzzer, and the fuzzer's own ability to find and shrink a fault."""

import itertools
import re

import pytest

import lazytensor as lt
from lazytensor.ir.intervals import Interval
from lazytensor.torch.internals import RELEASE
from tools.fuzz.__main__ import main
from tools.fuzz.oracle import Oracle, Unspecified
from tools.fuzz.profiles import PROFILES
from tools.fuzz.running import FRONT_ENDS, Statement
from tools.fuzz.trials import Trial, attempt, left_out

# Profiles, modes, and how many seeds of each. Compiles take most of the time.
SLICE = [
    (["views"], ["eager", "auto", "compile"], 20),
    (["exact", "smooth", "non-finite"], ["eager", "interpreted"], 6),
    (["exact", "smooth", "non-finite"], ["compile", "mixed"], 1),
    (["views", "exact", "smooth"], ["loop"], 2),
    (["views", "exact"], ["pieces"], 2),
    (["exact", "smooth", "padded"], ["sizes"], 2),
    (["images"], ["interpreted"], 2),
    (["views", "exact", "smooth", "images"], ["torch.compile"], 8),
]
TRIALS = [
    Trial(*each)
    for profiles, modes, seeds in SLICE
    for each in itertools.product(profiles, FRONT_ENDS, modes, range(seeds))
    if each[1:3] != ("torch-free", "torch.compile")
]


@pytest.mark.parametrize("trial", TRIALS, ids=str)
def test_a_random_program_agrees_with_pytorch(trial):
    if trial.front_end == "torch-free" and RELEASE > (2, 13):
        pytest.skip("the torch-free API has the rules of torch 2.13")
    script = attempt(trial)
    assert script is None, script
    assert trial not in left_out


def test_the_fuzzer_finds_a_compiled_graph_with_the_wrong_strides(monkeypatch):
    monkeypatch.setattr("lazytensor.torch.dynamo.strides._match_of", lambda op: None)
    scripts = (attempt(Trial("images", "device", "torch.compile", seed)) for seed in range(1, 30))
    assert "T.compile" in next(filter(None, scripts))


def test_the_fuzzer_finds_an_interval_that_is_too_narrow(monkeypatch):
    monkeypatch.setattr(Interval, "__add__", lambda self, other: self)
    scripts = (attempt(Trial("exact", "torch-free", "eager", seed)) for seed in range(100))
    assert "not Interval(" in next(filter(None, scripts))


def test_a_planted_fault_is_shrunk_to_a_script_that_shows_it(monkeypatch, capsys):
    monkeypatch.setattr(lt.Tensor, "neg_", lambda self: self)
    options = "--profiles views --front-ends torch-free --modes eager --seeds 50 --stop-after 1"
    assert main(options.split()) == 1
    script = capsys.readouterr().out.partition("\n\n")[0]
    assert ".neg_()" in script
    assert len(re.findall(r"^    .*\bt\d", script, re.MULTILINE)) <= 6
    with lt.configure(mode="auto"):
        exec(script, {})
    expected, actual = capsys.readouterr().out.splitlines()
    assert expected != actual


@pytest.mark.parametrize("source", ["t0[1:] = t0[:-1]", "t0.div_(3)"])
def test_a_statement_whose_result_is_open_is_left_out(source):
    start = Statement("t0 = T.ones(3, 3)[:, :2]", "new", "t0")
    oracle = Oracle(PROFILES["exact"], [start])
    with pytest.raises(Unspecified):
        oracle.add(Statement(source, "write", "t0"))
    assert oracle.statements == [start]
    assert oracle.tensors["t0"].tolist() == [[1, 1]] * 3

"""`compile_for` and `lazytensor check`: with a stand-in for the compiler, and with the real one."""

import re
import shlex
import sys

import pytest

import lazytensor as lt
from lazytensor.cli import main
from tests.debug.support import blocks, here, without_measures
from tests.front_ends import ROOT, both, counts, lazy, python
from tests.targets.support import needs_compiler, needs_gpu_compiler

# It aborts on a cosine, refuses a sine, and wants 1,000 bytes for each exponential.
STAND_IN = """\
import json, os, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
assert os.environ["TPU_SKIP_MDS_QUERY"] == "1" and os.environ["JAX_PLATFORMS"] == "cpu"
assert {"TPU_ACCELERATOR_TYPE", "TPU_WORKER_HOSTNAMES", "TPU_WORKER_ID"} <= set(os.environ)
print(json.dumps({"kind": "stand-in", "devices": 4, "memory": 2048}), flush=True)
for line in sys.stdin:
    text = json.loads(line)["text"]
    assert "complex<f64>" not in text
    if "stablehlo.cosine" in text:
        print("F0101 00:00:00.0 1 file.cc:1] no cosines\\nstack", file=sys.stderr, flush=True)
        os.abort()
    scratch = 1000 * text.count("stablehlo.exponential")
    answer = {"devices": 1, "inputs": 0, "outputs": 0, "scratch": scratch, "code": 0}
    answer["hlo"] = text
    print(json.dumps({"error": "no sines"} if "stablehlo.sine" in text else answer), flush=True)
"""
SCRIPT = """\
import sys, lazytensor as lt
with lt.device("tpu"):
    weight = lt.nn.Parameter(lt.ones(4, 4))
    optimizer = lt.optim.SGD([weight], lr=0.1)
    while True:
        optimizer.zero_grad()
        scale = lt.linalg.svdvals(weight.detach())[0]
        (getattr(weight, sys.argv[1])() * scale).sum().backward()
        optimizer.step()
"""


@pytest.fixture
def stand_in(tmp_path):
    (tmp_path / "compiler.py").write_text(STAND_IN)
    interpreter = tmp_path / "python"
    interpreter.write_text(f"#!/bin/sh\nexec '{sys.executable}' '{tmp_path}/compiler.py'\n")
    interpreter.chmod(0o755)
    with lt.configure(gpu_python=interpreter, tpu_python=interpreter):
        yield interpreter


@both
def test_fallbacks_are_named_with_their_lines_and_the_rest_is_compiled(T, stand_in, on_cpu):
    x = lazy(T, [[1.0, 0.0], [0.0, 2.0]]).exp()
    values = x.sum(0)
    wide = values.to(T.complex128)
    y = values.exp()
    report = lt.graph(y, wide).compile_for("v5e:2x2")
    assert report.fallbacks == [("convert", here(-3))]
    assert (report.compiles, report.fits, report.memory.total) == (True, True, 2000)
    assert "2.0 KiB a device (97.7%)" in str(report)
    assert counts("executions", "interpreted", "compiles") == (0, 0, 0)
    report = lt.graph(y.exp()).compile_for("v5e:2x2")
    assert (report.compiles, report.fits) == (True, False)
    # It waits for its check, and so has run.
    T.linalg.svd(x)
    assert ("_linalg_svd", here(-1)) in lt.last_graph().compile_for("v5e:2x2").fallbacks
    assert "DOES NOT FIT" in str(report)


def test_an_abort_is_survived_and_each_op_at_fault_is_found(stand_in):
    x = lt.ones(3).cos() + 1
    y = x.sin() * 2
    report = lt.graph(y).compile_for("v5e:2x2")
    assert report.refused == [("cos", here(-3)), ("sin", here(-2))]
    assert not report.compiles and report.memory is None
    assert re.search(r"Abort.*no cosines$", report.error)


def test_a_missing_compiler_says_what_to_install(tmp_path):
    graph = lt.graph(lt.ones(2) + 1)
    bare = tmp_path / "bare"
    bare.write_text(f"#!/bin/sh\nexec '{sys.executable}' -S -E \"$@\"\n")
    bare.chmod(0o755)
    problems = {bare: "has no TPU compiler", tmp_path / "none": "cannot be started"}
    for interpreter, problem in problems.items():
        words = rf"(?s){problem}.*pip install 'jax\[tpu\]==.*LAZYTENSOR_TPU_PYTHON"
        with lt.configure(tpu_python=interpreter), pytest.raises(RuntimeError, match=words):
            graph.compile_for("v5e:2x2")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--target", "v5e", __file__], "such as v5e:2x2"),
        (["--target", "h100:0", __file__], "h100 or a100"),
        (["--target", "h100", "--python", "/no/python", __file__], "jax[cuda13]"),
        (["--target", "h100", "--hlo", __file__, __file__], "File exists"),
        (["--target", "v5e:2x2", "--steps", "0", __file__], "above 0"),
        (["--target", "v5e:2x2", "--python", "/no/python", __file__], "jax[tpu]"),
        (["--target", "v5e:2x2", "missing.py"], "cannot open"),
    ],
)
def test_bad_input_to_the_command_is_named(arguments, words, capsys, stand_in):
    with pytest.raises(SystemExit):
        main(["check", *arguments])
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    ("op", "status", "words"),
    [
        ("tanh", 0, r"(\d) of \1 graphs compiled and fit; 2 fallbacks"),
        ("sin", 1, r"refused: cos at .*train.py:8"),
        ("typo", 1, r"(?s)AttributeError.*The script failed"),
    ],
)
def test_the_command_runs_a_script_written_for_a_tpu(op, status, words, stand_in, tmp_path):
    script = tmp_path / "train.py"
    script.write_text(SCRIPT)
    flags = ["--target", "v5e:2x2", "--python", stand_in, "--steps", 2]
    result = python("-m", "lazytensor", "check", *flags, script, op, check=False)
    assert result.returncode == status, result.stderr
    assert re.search(words, result.stderr), result.stderr
    assert f"Falls back: _linalg_svd at {script}:7" in result.stderr


def test_a_graph_too_large_for_this_machine_is_compiled_in_pieces_and_not_run(stand_in, tmp_path):
    script = tmp_path / "large.py"
    script.write_text(
        "import lazytensor as lt\n"
        "x = lt.ones(2**17, 2**17)\n"
        "for _ in range(8):\n"
        "    x = x.tanh()\n"
        "x = x.sum()\n"
        "print(x.item())\n"
    )
    flags = ["--target", "h100", "--python", stand_in, "--hlo", tmp_path]
    result = python("-m", "lazytensor", "check", *flags, script, check=False)
    assert (result.stdout, "too large to run here" in result.stderr) == ("0.0\n", True)
    assert re.search("DOES NOT FIT.*\n.*scratch 64.0 GiB", result.stderr), result.stderr


def test_the_command_runs_a_script_written_for_a_gpu_and_saves_its_hlo(stand_in, tmp_path):
    script = tmp_path / "train.py"
    script.write_text(SCRIPT.replace('"tpu"', '"cuda"'))
    flags = ["--target", "h100", "--python", stand_in, "--steps", 1, "--hlo", tmp_path / "hlo"]
    result = python("-m", "lazytensor", "check", *flags, script, "tanh")
    assert "3 of 3 graphs compiled and fit; 0 fallbacks" in result.stderr
    assert "cusolver" in (tmp_path / "hlo" / "graph-2.hlo").read_text()


@needs_gpu_compiler
@pytest.mark.parametrize(
    ("target", "dropout", "is_fused"), [("h100", 0, True), ("a100", 0, True), ("h100", 0.1, False)]
)
def test_long_attention_needs_little_scratch_on_a_gpu(target, dropout, is_fused):
    inputs = [lt.randn(4, 16, 8192, 64, dtype=lt.bfloat16).requires_grad_() for _ in range(3)]
    output = lt.nn.functional.scaled_dot_product_attention(*inputs, None, dropout, True)
    graph = lt.graph(*lt.autograd.grad(output, inputs, output))
    del inputs, output
    report = graph.compile_for(target)
    assert report.fits and report.memory.scratch <= 2**30
    assert ("__cudnn$fmhaSoftmaxBackward" in report.hlo) == is_fused


def test_the_tool_for_the_op_table_names_an_unknown_dtype():
    result = python("-m", "tools.target_check", "--dtypes", "float31", cwd=ROOT, check=False)
    assert result.returncode == 2 and "no dtype named float31" in result.stderr


@needs_compiler
def test_the_documented_command_prints_the_documented_report(tmp_path):
    (tmp_path / "train.py").write_text(blocks("targets.md", "python")[0])
    command, _, report = blocks("targets.md", "console")[0].removeprefix("$ ").partition("\n")
    printed = python("-m", *shlex.split(command), cwd=tmp_path).stderr.replace(f"{tmp_path}/", "")
    assert without_measures(printed).endswith(without_measures(report))


@needs_compiler
def test_real_memory_is_divided_by_sharding_and_what_falls_back_is_left_out(on_cpu):
    x = lt.shard(lt.ones(4096, 256), lt.Mesh({"data": 4}), ("data",))
    lt.sync()
    y = (x * 1j).abs() + x.double().exp() + lt.linalg.svdvals(x[:4, :4])[0]
    report = lt.graph(y).compile_for("v5e:2x2")
    assert report.fits and [each.op for each in report.fallbacks] == ["_linalg_svd"]
    assert report.memory.devices == 4
    assert report.memory.inputs == pytest.approx(2**20, rel=0.05)
    assert report.chip.memory == pytest.approx(16 * 2**30, rel=0.05)


@needs_compiler
def test_the_real_compiler_knows_what_is_too_large_and_what_is_no_target():
    graph = lt.graph(lt.ones(2**17, 2**17) + 1)
    report = graph.compile_for("v6e:1x1")
    assert not report.fits and not report.refused
    assert re.search("DOES NOT (FIT|COMPILE)", str(report))
    with pytest.raises(ValueError, match=r"v99.*such as"):
        graph.compile_for("v99:2x2")

"""`lazytensor doctor`: from a wheel, with faults planted, and on devices that fail."""

import getpass
import os
import re
import signal
import subprocess
import sys
import venv
import warnings
from contextlib import closing
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from packaging.requirements import Requirement

import lazytensor as lt
from lazytensor.cli import main, wheel
from lazytensor.doctor import comparison, examiner, privacy, recorder, report
from lazytensor.doctor.comparison import Check, Outcome
from lazytensor.doctor.suite import CHECKS
from lazytensor.lowering import attention as kernels
from lazytensor.lowering.attention import cudnn
from lazytensor.lowering.namespace import JaxNamespace
from lazytensor.runtime.shared import forget_graphs
from lazytensor.torch.native import loading
from tests.front_ends import python, run_source
from tests.ops.nn.test_long_attention import cudnn_by_formula
from tests.targets.test_tpu_run import link_with_needs
from tools import quick


def failures(text):
    """The names of the failed checks in the report."""
    return re.findall(r"^FAILED  (.*?):", text.partition("```text")[2], re.MULTILINE)


def outcome_of(compute):
    return comparison.run(Check("", "", lambda: {"result": compute()}, 1e-4), lt.device().name)


class Installed:
    """A new environment with the wheel and only what that asks for."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.site = folder, next(folder.glob("lib/*/site-packages"))
        self.variables = {k: x for k, x in os.environ.items() if k != "PYTHONPATH"}
        (folder / wheel.NAME).write_bytes(wheel.build())
        pip = sys.executable, "-m", "pip", "--python", folder / "bin/python", "install"
        options = "--no-deps", "--no-index", "--no-compile"
        subprocess.run([*pip, *options, folder / wheel.NAME], check=True, env=self.variables)
        link_with_needs(Requirement("lazytensor-xla"), self.site, set())

    def doctor(self, *arguments):
        command = self.folder / "bin/python", "-m", "lazytensor", "doctor", *arguments
        variables = self.variables | {"JAX_PLATFORMS": "cpu", "XLA_FLAGS": quick.FLAGS}
        result = subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, text=True
        )
        assert not result.stderr
        return result.returncode, result.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("environment"))


@pytest.fixture
def plant(installed):
    """Edit the installed lowering of sorts. NumPy has routines of its own."""
    path = installed.site / "lazytensor/lowering/routines/ordering.py"
    source = path.read_text()

    def replace(old, new):
        assert source.count(old) == 1
        path.write_text(source.replace(old, new))

    yield replace
    path.write_text(source)


@pytest.mark.slow
def test_it_passes_from_a_wheel_without_torch(installed):
    status, text = installed.doctor()
    assert status == 0 and not (installed.site / "torch").exists(), text
    assert re.findall(r"^ok      (.*):", text, re.MULTILINE) == list(CHECKS)
    assert re.search(rf"^jax +{jax.__version__}$", text, re.MULTILINE)
    assert "[cuda]" in text and "[tpu]" in text and "JAX_PLATFORMS=cpu hides" in text
    assert text.endswith(f"{len(CHECKS)} of {len(CHECKS)} checks passed on cpu:0.\n")


def test_a_wrong_kernel_is_named(installed, plant):
    plant("descending=descending", "descending=not descending")
    status, text = installed.doctor("softmax", "sort", "topk")
    assert status == 1 and "6 of 9 checks passed" in text
    assert failures(text) == ["sort, float32", "sort, bfloat16", "sort, float16"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("import os; os.write(2, b'bad address'); os.kill(os.getpid(), 9)", r"Killed.*\s+bad addr"),
        ("import jax; jax.device_put = jax.jit = None; raise OSError('for good')", "for good"),
    ],
    ids=["ends", "spoils"],
)
@pytest.mark.slow
def test_it_goes_on_after_a_kernel_ruins_the_process(installed, plant, fault, cause):
    plant("    return jnp.argsort(", f"    {fault}\n    return jnp.argsort(")
    status, text = installed.doctor("sort, float32", "topk, float32")
    assert status == 1 and failures(text) == ["sort, float32"]
    assert re.search(cause, text) and "ok      topk" in text


def test_every_check_passes_on_an_accelerator():
    if (device := lt.device()).type == "cpu":
        pytest.skip("needs --device gpu or tpu, or a stand-in")
    outcomes = {name: comparison.run(check, device.name) for name, check in CHECKS.items()}
    assert not {name: each.detail for name, each in outcomes.items() if not each.passed}


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["--device", "gpu"], {}, "[cuda]"),
        ([], {"JAX_PLATFORMS": "absent"}, "absent"),
        ([], {"XLA_FLAGS": f"--no_such_flag={os.path.expanduser('~')}/work/x"}, "no_such_flag"),
    ],
)
def test_a_device_that_does_not_start_gives_a_report(arguments, variables, cause):
    variables = {"JAX_PLATFORMS": "cpu"} | variables
    result = python("-m", "lazytensor", "doctor", *arguments, check=False, **variables)
    assert (result.returncode, result.stderr) == (1, "")
    assert cause in result.stdout.partition("the device did not start")[2]
    assert "jaxlib" in result.stdout
    assert "Traceback" not in result.stdout and "/work/" not in result.stdout


def test_the_cpu_of_the_reference_does_not_pass_for_a_missing_gpu():
    source = """
        from unittest import mock
        from jax._src import hardware_utils
        from lazytensor.doctor import worker
        with mock.patch.object(hardware_utils, "has_visible_nvidia_gpu", lambda: False):
            worker.main()
    """
    assert "no device for JAX_PLATFORMS=cuda" in run_source(source, JAX_PLATFORMS="cuda").stdout


@pytest.mark.slow
def test_a_worker_that_hangs_is_replaced(monkeypatch):
    with closing(examiner.Examiner("cpu")) as running:
        running.start()
        running._process.send_signal(signal.SIGSTOP)
        with monkeypatch.context() as patch:
            patch.setattr(examiner, "PATIENCE_SECONDS", 0)
            assert running.run("histc") == Outcome(False, "there was no answer in 0 seconds")
        assert running.run("histc").passed


def test_a_word_that_names_no_check_is_refused(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["doctor", "softmax", "sofmax"])
    assert "'sofmax'" in capsys.readouterr().err


def test_what_raises_falls_back_or_is_not_finite_fails():
    def warns():
        warnings.warn("it runs uncompiled", lt.FallbackWarning, stacklevel=1)

    def falls_back():
        with lt.configure(force_fallback=["tanh"]):
            return lt.ones(2).tanh()

    for compute, detail in (
        (lambda: lt.ones(2) @ lt.ones(3), "RuntimeError"),
        (falls_back, "FallbackError"),
        (warns, "uncompiled"),
        (lambda: lt.zeros(2).log(), "not finite"),
    ):
        outcome = outcome_of(compute)
        assert not outcome.passed and detail in outcome.detail
    assert outcome_of(lambda: lt.ones(2).tanh()).passed


def test_each_side_must_use_its_own_executor():
    def under(mode):
        with lt.configure(mode=mode):
            result = lt.ones(2).sin()
            lt.sync()
        return result

    assert "reference needed XLA" in outcome_of(lambda: under("compile")).detail
    assert "did not run compiled" in outcome_of(lambda: under("eager")).detail
    assert "is on cpu:1" in outcome_of(lambda: lt.ones(2, device="cpu:1") + 1).detail


def test_the_users_settings_do_not_change_a_check():
    with lt.configure(mode="eager", debug_nans=True, force_fallback=["tanh"]):
        assert comparison.run(CHECKS["tanh, float32"], lt.device().name).passed


def test_one_wrong_element_shows_and_so_do_many_small_ones():
    expected = np.ones(10_000)
    assert comparison.relative_error(np.r_[2, expected[1:]], expected) == 1
    expected[0] = 100
    assert comparison.relative_error(np.r_[100, expected[1:] * 2], expected) > 0.5


@pytest.fixture
def planted_here(cold):
    """Executables with a planted fault must not outlive the test."""
    yield
    forget_graphs()


def test_approximate_division_fails_every_check_of_division(planted_here):
    def by_reciprocal(x, y):
        return x * jax.lax.optimization_barrier(jnp.reciprocal(y))

    with (
        mock.patch.object(JaxNamespace, "quotient", staticmethod(by_reciprocal)),
        mock.patch.object(jax.core.Tracer, "__truediv__", by_reciprocal),
    ):
        outcomes = [comparison.run(x, "cpu") for x in CHECKS.values() if x.group == "division"]
    assert len(outcomes) == 4 and all("is off by" in each.detail for each in outcomes), outcomes


def test_the_nan_of_a_fused_kernel_is_found(planted_here):
    def faulty(call, given, is_backward, operands, results):
        found = list(cudnn_by_formula(call, given, is_backward, operands, results))
        if is_backward:
            found[0] = jnp.where(operands[3][..., None] < -88.7, jnp.nan, found[0])
        return found

    names = [name for name in CHECKS if "negative" in name and "60 keys, bfloat16" in name]
    with mock.patch.dict(kernels._KERNELS, cpu=cudnn), mock.patch.object(cudnn, "_call", faulty):
        details = [comparison.run(CHECKS[name], "cpu").detail for name in names]
    assert details == ["the gradient of input 1 is not finite"] * 2


def test_a_refused_kernel_fails_although_the_formula_takes_over(planted_here):
    name = next(name for name in CHECKS if "60 keys, bfloat16" in name)
    with mock.patch.dict(kernels._KERNELS, cpu=cudnn):
        assert "refused its fused kernel" in comparison.run(CHECKS[name], "cpu").detail


def test_the_report_holds_nothing_private(monkeypatch):
    monkeypatch.setenv("HOME", "/data/people/Ada Lovelace")
    monkeypatch.setenv("HF_TOKEN", "hf_0123456789")
    monkeypatch.setenv("XLA_FLAGS", "--xla_dump_to=/scratch/project/dump")
    monkeypatch.setattr(getpass, "getuser", lambda: "ada")
    monkeypatch.setattr(privacy.platform, "node", lambda: "engine.example.org")
    message = (
        "ada@engine.example.org (engine, 10.1.2.3:8476) cannot adapt "
        "'/data/people/Ada Lovelace/lib/libcudnn.so.9' or /tmp/cache_ada with hf_0123456789 "
        "from https://me:word@example.org/x"
    )
    text = report.render(report.versions(), {"histc": Outcome(False, message)}, None)
    assert "--xla_dump_to=.../dump" in text and "HF_TOKEN" not in text
    assert (
        "<user>@<host> (<host>, <address>) cannot adapt '.../libcudnn.so.9' or .../cache_<user> "
        "with <secret> from <url>"
    ) in text


@pytest.mark.slow
def test_it_says_which_path_the_device_takes(monkeypatch, tmp_path):
    assert recorder.path_in_use() == loading.describe()
    monkeypatch.setenv("LAZYTENSOR_NATIVE_DIR", str(tmp_path))
    monkeypatch.setenv("CXX", "absent")
    assert recorder.path_in_use().startswith("Python, since there is no absent; install")

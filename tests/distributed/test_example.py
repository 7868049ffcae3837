import pytest

from tests.distributed.support import QUICK
from tests.front_ends import ROOT, python


@pytest.mark.long
def test_the_example_learns_and_resumes(tmp_path):
    def run(*arguments):
        script = ROOT / "examples" / "train_sharded.py"
        return python(script, "--checkpoints", tmp_path, *arguments, **QUICK).stdout

    output = run("--steps", 20, "--model-axis", 2)
    assert "Mesh({'data': 2, 'model': 2}" in output
    assert float(output.partition("step 20: loss ")[2].split()[0]) < 3.5
    assert "resuming after step 20" in run("--steps", 1)

"""A slice of the zoo, with a model of each family. timm needs a build of torch with torchvision."""

from importlib.util import find_spec

import pytest

from tests.front_ends import ROOT, python
from tools.zoo import findings

SLICE = {
    "language": "transformers/MixtralForCausalLM",
    "sequence to sequence": "transformers/T5ForConditionalGeneration",
    "vision": "transformers/SegformerForSemanticSegmentation",
    "detection": "transformers/YolosForObjectDetection",
    "audio": "transformers/Wav2Vec2ForCTC",
    "multimodal": "transformers/LlavaForConditionalGeneration",
    "timm": "timm/test_resnet",
    "diffusers": "diffusers/UNet2DModel",
}
SABOTAGE = """
import sys
from lazytensor.ops.definition import table
from tools.zoo.__main__ import main

table["gelu"].kernel = lambda xp, x, *options: x
table["embedding"].padding_rule = None
sys.exit(main())
"""


def zoo(folder, program, names):
    kept = folder / "findings.json"
    done = python(*program, *names, "--keep", kept, cwd=ROOT, check=False)
    assert kept.exists(), done.stderr
    return done.returncode, findings.load(kept)


@pytest.mark.slow
def test_a_model_of_each_family_is_right_and_trains_wholly_in_xla(tmp_path):
    present = {family: name for family, name in SLICE.items() if find_spec(name.split("/")[0])}
    status, found = zoo(tmp_path, ["-m", "tools.zoo"], present.values())
    outcomes = {x.family: (name, x.verdict, list(x.outside)) for name, x in found.items()}
    assert outcomes == {family: (name, "right", []) for family, name in present.items()}
    assert not status and found[SLICE["language"]].generates
    assert found[SLICE["language"]].executions == 1


@pytest.mark.slow
def test_the_zoo_notices_a_wrong_result_and_an_op_that_runs_apart(tmp_path):
    status, found = zoo(tmp_path, ["-c", SABOTAGE], ["BertForMaskedLM"])
    (finding,) = found.values()
    assert (status, finding.verdict, finding.outside) == (1, "wrong", ["`embedding` runs apart"])

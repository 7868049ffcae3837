"""torchao's quantised models run with no fallback."""

import copy
from unittest import mock

import pytest
import torch
from torch import nn

import lazytensor as lt
from tests.torch_device.support import DEVICE, numbers

ao = pytest.importorskip("torchao.quantization")

CONFIGS = {
    "int8 weights": lambda: ao.Int8WeightOnlyConfig(),
    "int8 both": lambda: ao.Int8DynamicActivationInt8WeightConfig(),
    "float8 weights": lambda: ao.Float8WeightOnlyConfig(),
    "float8 both": lambda: ao.Float8DynamicActivationFloat8WeightConfig(),
    "float8 both, by rows": lambda: ao.Float8DynamicActivationFloat8WeightConfig(
        granularity=ao.PerRow()
    ),
    "int4 weights": lambda: ao.IntxWeightOnlyConfig(torch.int4, ao.PerGroup(32)),
    "int4 weights, int8 inputs": lambda: ao.Int8DynamicActivationIntxWeightConfig(torch.int4),
}


def model_and_input():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(64, 128), nn.GELU(), nn.Linear(128, 32))
    return model.bfloat16(), numbers(2, 16, 64).bfloat16()


def error(found, expected):
    return ((found.cpu() - expected).float().norm() / expected.float().norm()).item()


@pytest.mark.parametrize("name", CONFIGS)
@torch.no_grad()
def test_a_model_is_quantised_on_the_device_or_moved_there(name):
    model, x = model_and_input()
    on_device = copy.deepcopy(model).to(DEVICE)
    with mock.patch.object(ao.quant_api, "_check_hardware_support"):
        ao.quantize_(model, CONFIGS[name]())
    expected = model(x)
    with lt.configure(mode="compile", fallback="error"):
        ao.quantize_(on_device, CONFIGS[name]())
        for each in on_device, model.to(DEVICE):
            assert type(each[0].weight) is not nn.Parameter
            assert error(each(x.to(DEVICE)), expected) < 0.02


@torch.no_grad()
def test_packed_int4_weights():
    """The CPU lacks this format, so the answer is compared with the plain model's."""
    model, x = model_and_input()
    expected = model(x)
    with lt.configure(mode="compile", fallback="error"):
        config = ao.Int4WeightOnlyConfig(32, int4_packing_format="tile_packed_to_4d")
        ao.quantize_(model.to(DEVICE), config)
        assert error(model(x.to(DEVICE)), expected) < 0.15
    assert lt.metrics.counters()["op._weight_int4pack_mm"] == 2


@pytest.mark.parametrize("name", ["float8", "int4"])
@torch.no_grad()
def test_no_other_code_is_told_of_a_gpu(name):
    def answers():
        return torch.cuda.get_device_capability, ao.quant_api._check_hardware_support

    class Watching(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            seen.add(answers())
            return function(*args, **kwargs or {})

    int4 = ao.Int4WeightOnlyConfig(32, int4_packing_format="tile_packed_to_4d")
    model, seen = model_and_input()[0].to(DEVICE), set()
    with Watching():
        ao.quantize_(model, int4 if name == "int4" else CONFIGS["float8 both"]())
    assert type(model[0].weight) is not nn.Parameter
    assert seen == {answers()}

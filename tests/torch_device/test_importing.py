"""What the import needs, and what it leaves alone. Each case takes a fresh interpreter."""

from tests.front_ends import python

CPU_PROGRAM = """
import copy, pickle, sys, torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

def run():
    torch.manual_seed(0)
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 1)
    optimizer = torch.optim.AdamW(model.parameters())
    data = TensorDataset(torch.randn(4, 3, 4))
    for (x,) in DataLoader(data, 2, shuffle=True, pin_memory=True):
        with torch.autocast("cpu"):
            model(x).norm().backward()
        optimizer.step()
    model = pickle.loads(pickle.dumps(copy.deepcopy(model))).eval()
    with torch.no_grad():
        output = model(x, src_key_padding_mask=torch.tensor([[False, False, True]] * 2))
    compiled = torch.compile(nn.Sequential(nn.Linear(4, 1)), backend="eager", fullgraph=True)
    return output.tolist(), repr(output), compiled(x).tolist(), torch.rand(1).item()

before = run()
import lazytensor.torch
torch.compiler.reset()
print(run() == before, sys.modules["jax._src.xla_bridge"].backends_are_initialized())
"""

REFUSED_IMPORTS = """
import importlib, sys

def complaint():
    try:
        importlib.import_module("lazytensor.torch")
    except ImportError as error:
        print(error)

sys.modules["torch"] = None
complaint()
del sys.modules["torch"]
import torch
version, torch.__version__ = torch.__version__, "2.9.0"
complaint()
torch.__version__ = version
torch.utils.rename_privateuse1_backend("npu")
complaint()
"""


def test_a_cpu_program_gives_the_same_results_after_the_import():
    assert python("-c", CPU_PROGRAM).stdout == "True False\n"


def test_an_import_that_cannot_work_says_why():
    missing, old, taken = python("-c", REFUSED_IMPORTS).stdout.splitlines()
    assert "'torch' extra" in missing
    assert "torch 2.10" in old and "2.9.0" in old
    assert "'npu'" in taken

"""What only CUDA accepts. The sweep has the dtypes for which the CPU has a wider one."""

import pytest
import torch

from tests.front_ends import counts
from tests.torch_device.support import DEVICE, assert_same, numbers


def test_dtypes_that_the_cpu_refuses():
    flags = (numbers(3, 3) > 0).to(DEVICE)
    assert_same((flags.abs(), flags.trace()), (flags.cpu(), flags.cpu().long().trace()))
    whole = torch.tensor([-128, -3, 0, 1, 127], dtype=torch.int8)
    assert_same(whole.to(DEVICE).histc(4), whole.double().histc(4).to(torch.int8))
    x = torch.tensor([1 + 2j, complex(1, torch.nan), 3j], device=DEVICE)
    assert (x.nansum().item(), x.nanmean().item()) == (1 + 5j, 0.5 + 2.5j)
    assert not counts("fallbacks")


@pytest.mark.parametrize("name", ["mm", "bmm", "addmm", "baddbmm"])
def test_a_product_of_halves_may_give_float32(name):
    x = (numbers(2, 4, 4) if name[0] == "b" else numbers(4, 4)).bfloat16()
    product, operands = getattr(torch, name), [x] * (2 + ("add" in name))
    found = product(*(each.to(DEVICE) for each in operands), out_dtype=torch.float32)
    assert_same(found, product(*(each.float() for each in operands)))
    with pytest.raises(RuntimeError, match="cannot give"):
        product(*(each.to(DEVICE) for each in operands), out_dtype=torch.float64)


def test_an_op_that_neither_has_is_named():
    x = numbers(1, 1, 8, 8).to(DEVICE)
    with pytest.raises(NotImplementedError, match=r"^_scaled_dot_product_flash_attention has no"):
        torch.ops.aten._scaled_dot_product_flash_attention(x, x, x)

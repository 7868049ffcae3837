"""Errors, refusals and the fallback to PyTorch's CPU."""

from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import lazytensor as lt
from tests.torch_device.support import DEVICE, agrees, assert_raises_alike, numbers

AT_THE_CALL = {
    "sizes that do not broadcast": lambda x: x + x.t(),
    "inner sizes": lambda x: x @ x,
    "mixed dtypes in a product": lambda x: x @ x.t().double(),
    "linear": lambda x: F.linear(x, x.t()),
    "a dimension": lambda x: x.sum(2),
    "a view": lambda x: x.t().view(6),
    "a view beyond the storage": lambda x: x.as_strided((7,), (1,)),
    "a negative size": lambda x: x.new_empty(-1),
    "a float into an int": lambda x: x.long().add_(0.5),
    "a larger result in place": lambda x: x[0].add_(x),
    "a write to an expanded tensor": lambda x: x[:1].expand(2, 3).add_(1),
    "overlap": lambda x: x.view(6)[1:].copy_(x.view(6)[:5]),
    "out= of a lower kind": lambda x: torch.add(x, x, out=x.long()),
    "a number that overflows": lambda x: x.byte().fill_(300),
    "a vector to fill with": lambda x: x.fill_(x[0]),
    "item of several": lambda x: x.item(),
    "unequal foreach lists": lambda x: torch._foreach_add([x, x], [x]),
    "foreach shapes": lambda x: torch._foreach_mul_([x], [x.t().clone()]),
    "attention widths": lambda x: F.scaled_dot_product_attention(x, x.t(), x),
    "a memory format": lambda x: x.contiguous(memory_format=torch.channels_last),
}


@pytest.mark.parametrize("name", AT_THE_CALL)
def test_error_comes_at_the_call_with_the_type_of_the_cpu(name):
    assert_raises_alike(lambda device: AT_THE_CALL[name](torch.ones(2, 3).to(device)))
    assert lt.metrics.counters()["host_reads"] == 0


OUT_OF_RANGE = {
    "index": lambda x, index: x[index],
    "embedding": lambda x, index: F.embedding(index, x),
    "gather": lambda x, index: x.gather(0, index[None]),
    "write": lambda x, index: x.index_put_((index,), x.sum()),
}


@pytest.mark.parametrize("name", OUT_OF_RANGE)
def test_an_index_out_of_range_raises(name):
    def read(device):
        return OUT_OF_RANGE[name](torch.ones(2, 3).to(device), torch.tensor([2]).to(device)).cpu()

    assert_raises_alike(read)


MIXED = {
    "operand": lambda x: x + torch.ones(2),
    "list": lambda x: torch.cat([x, torch.ones(2)]),
    "module": lambda x: nn.Linear(2, 2)(x),
    "CPU tensor indexed": lambda x: torch.ones(2)[x.long()],
    "CPU scalar written": lambda x: torch.tensor(1.0).add_(x[0]),
    "out=": lambda x: torch.neg(x, out=torch.ones(2)),
    "foreach": lambda x: torch._foreach_add_([x], [torch.ones(2)]),
    "equal": lambda x: torch.equal(x, torch.ones(2)),
    "fallback": lambda x: torch.ops.lazytensor_tests.scaled(x, torch.ones(2)),
}


@pytest.mark.parametrize("name", MIXED)
def test_mixing_devices(name):
    with pytest.raises(RuntimeError, match=r"same device.*lazytensor:0 and cpu"):
        MIXED[name](torch.ones(2, device=DEVICE))


REFUSED = [
    ("quantized", lambda x: torch.quantize_per_tensor(x, 0.1, 0, torch.qint8)),
    ("quantized", lambda x: torch.quantize_per_tensor(x.cpu(), 0.1, 0, torch.qint8).to(DEVICE)),
    ("nested", lambda x: torch.nested.nested_tensor([x, x])),
    ("complex32", lambda x: x.to(torch.complex32)),
    ("lazytensor:0", lambda x: x.to("lazytensor:1")),
    (r"cpu\(\)", lambda x: x.numpy()),
    (r"cpu\(\)", np.from_dlpack),
    ("data pointer", torch.utils.dlpack.to_dlpack),
    ("shared", ForkingPickler.dumps),
    ("sliced", lambda x: x.untyped_storage()[1:]),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("words", "attempt"), REFUSED)
def test_what_the_device_cannot_do_is_refused_by_name(words, attempt):
    x = torch.ones(2, device=DEVICE)
    with pytest.raises((RuntimeError, TypeError, BufferError), match=words):
        attempt(x)
    assert (x + 1).tolist() == [2, 2]


# Ops with a CPU kernel only, as an extension would define them.
_library = torch.library.Library("lazytensor_tests", "DEF")
_library.define("scaled(Tensor x, Tensor factor) -> Tensor")
_library.impl("scaled", lambda x, factor: x * factor, "CPU")
_library.define("swap_(Tensor(a!) x, Tensor(b!) y) -> ()")


@torch.library.impl(_library, "swap_", "CPU")
def _(x, y):
    old = x.clone()
    x.copy_(y)
    y.copy_(old)


@agrees(fallback="allow")
def test_an_unknown_op_runs_on_the_cpu(device):
    x = numbers(2, 3).to(device, torch.bfloat16)
    product = torch.ops.lazytensor_tests.scaled(x.t(), x[0, 0])
    torch.ops.lazytensor_tests.swap_(x[0], x[1])
    return product, product.stride(), product.device.type == device, x


def test_a_fallback_is_counted_and_obeys_the_setting():
    x = torch.ones(2, device=DEVICE)
    with (
        lt.configure(fallback="warn"),
        pytest.warns(lt.FallbackWarning, match=f"scaled.*{__file__}"),
    ):
        torch.ops.lazytensor_tests.scaled(x, x)
    with lt.configure(fallback="error"), pytest.raises(lt.FallbackError):
        torch.ops.lazytensor_tests.scaled(x, x)
    counts = lt.metrics.counters()
    assert (counts["fallbacks"], counts["fallback.scaled"], counts["host_reads"]) == (1, 1, 0)


def test_force_fallback_reaches_the_device():
    x = torch.ones(2, device=DEVICE, requires_grad=True)
    with lt.configure(force_fallback=["mul"]):
        (doubled,) = torch._foreach_mul([x], 2)
    doubled.sum().backward()
    assert (x.grad.tolist(), lt.metrics.counters()["fallback.mul"]) == ([2, 2], 1)


@pytest.mark.parametrize("register", ["register_hook", "register_post_accumulate_grad_hook"])
def test_an_exception_in_a_gradient_hook_reaches_the_caller(register):
    x = torch.ones(2, device=DEVICE, requires_grad=True)
    handle = getattr(x, register)(lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        (x * 2).sum().backward()
    handle.remove()
    x.grad = None
    (x * 3).sum().backward()
    assert x.grad.tolist() == [3, 3]

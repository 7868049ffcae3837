"""Keywords, overloads and constructors that PyTorch's Python API has beyond ATen's schemas."""

import inspect
import pickle

import numpy as np
import pytest
import torch

import lazytensor as lt
from tests.oracle import Case, check, integers, normal

MATRIX_CALLS = {
    "axis_of_max": lambda T, x: x.max(axis=0, keepdims=True),
    "axis_of_var": lambda T, x: x.var(axis=1, keepdims=True),
    "axis_of_view": lambda T, x: x.unsqueeze(axis=0).squeeze(axis=0),
    "axis_of_stack": lambda T, x: T.stack([x, T.cat([x], axis=1)], axis=2),
    "axis_of_norm": lambda T, x: T.linalg.norm(x, axis=0),
    "squeeze_several": lambda T, x: x[None, None, None].squeeze(0, 2),
    "view_size": lambda T, x: x.view(size=(9,)),
    "resize_size": lambda T, x: x.detach().clone().resize_(size=(2, 2)),
    "swapaxes": lambda T, x: T.swapaxes(x, axis0=0, axis1=1),
    "split_function": lambda T, x: T.split(x, split_size_or_sections=2),
    "split_method": lambda T, x: x.split(split_size=T.tensor(2)),
    "split_with_sizes": lambda T, x: T.split_with_sizes(input=x, split_sizes=[1, 2]),
    "tensor_split": lambda T, x: (T.tensor_split(x, sections=2), x.hsplit(indices=[1])),
    "input_of_det": lambda T, x: (T.det(input=x), T.inverse(input=x), T.slogdet(input=x)),
    "result_type": lambda T, x: x.to(T.result_type(tensor=x, other=1j)),
    "copy_other": lambda T, x: T.zeros(3, 3).copy_(other=x),
    "uniform_bounds": lambda T, x: T.empty(2).uniform_(**{"from": 3, "to": 3}),
    "to_with_flags": lambda T, x: x.to(T.float32, False, True).add_(1).to("cpu", T.float64, True),
    "asarray_copy": lambda T, x: T.asarray(obj=x.detach(), copy=True).add_(1),
    "asarray_grad": lambda T, x: T.asarray([1.0], requires_grad=True).requires_grad,
    "huber_weight": lambda T, x: T.nn.functional.huber_loss(x, x.T * 3, weight=x.abs()),
    "Tensor_of_sizes": lambda T, x: [
        each.zero_()
        for each in (T.Tensor(2, 3), T.Tensor(np.int64(4)), T.Tensor(x.shape), T.Tensor(size=(2,)))
    ],
    "Tensor_of_data": lambda T, x: (T.Tensor((2, 3)), T.Tensor(np.arange(2)), T.Tensor()),
    "Tensor_of_tensor": lambda T, x: (T.Tensor(y := x * 2).add_(1), y, T.Tensor(x.long())),
}
CASES = [
    *[Case(name, call, [normal(3, 3)], scale=10) for name, call in MATRIX_CALLS.items()],
    Case("one_hot", lambda T, x: T.nn.functional.one_hot(input=x, num_classes=5), [integers(3)]),
    Case("axis_and_dim", lambda T, x: x.std(dim=0, axis=1), [normal(2, 2)], raises=True),
    Case("Tensor_of_float", lambda T: T.Tensor(2.0), raises=True),
    Case("asarray_no_copy", lambda T: T.asarray([1], copy=False), raises=True),
    Case("unknown_gain", lambda T: T.nn.init.calculate_gain("convolution"), raises=True),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_call_means_what_it_does_in_pytorch(case):
    check(case, "numpy")


def test_functions_made_in_a_loop_go_by_their_own_names():
    with pytest.raises(TypeError, match=r"^std\(\) got an unexpected keyword"):
        lt.ones(2).std(dimension=0)
    assert pickle.loads(pickle.dumps(lt.nn.functional.max_pool2d)) is lt.nn.functional.max_pool2d
    assert list(inspect.signature(lt.eye).parameters)[:3] == ["n", "m", "dtype"]


@pytest.mark.parametrize("T", [lt, torch])
def test_a_hook_lasts_for_its_with_block(T):
    x = T.ones(1, requires_grad=True)
    with x.register_hook(lambda grad: grad * 10):
        x.sum().backward()
    x.sum().backward()
    assert x.grad.item() == 11


def test_a_schedule_resumes_with_the_state_of_its_callable():
    class Halving:
        factor = 2.0

        def __call__(self, epoch):
            self.factor /= 2
            return self.factor

    def schedule():
        optimizer = lt.optim.SGD([lt.nn.Parameter(lt.ones(1))], lr=1.0)
        return lt.optim.lr_scheduler.LambdaLR(optimizer, Halving())

    first, resumed = schedule(), schedule()
    first.step()
    resumed.load_state_dict(first.state_dict())
    resumed.step()
    assert resumed.get_last_lr() == [0.25]

"""Programs on which lazytensor once differed from PyTorch. Each line's outcome is compared.

`x` is a leaf that requires grad, `h` is `x + 0`, and `c` requires none.
"""

import pytest

import lazytensor as lt
from tests.front_ends import counts
from tools.fuzz.profiles import PROFILES
from tools.fuzz.running import FRONT_ENDS, Run, Statement, final_reads, quietly
from tools.fuzz.trials import agree

START = """
x = T.tensor([[1.0, -2, 3], [4, 0, -1]], dtype=T.float64, device=device, requires_grad=True)
h = x + 0; c = x.detach() + 1; i = T.tensor([0, 1], device=device)
F = T.nn.functional
"""
BACKWARD_TWICE = "y.sum().backward()\ny.sum().backward()"


def overwriting(call):
    return f"y = {call}\ny.mul_(2)\ny.sum().backward()"


PROGRAMS = {
    "a view requires grad once its base does": "y = c[0]\nc.requires_grad_()\n[y.requires_grad]",
    "a view made in no_grad requires grad and passes none on": """
        with T.no_grad(): y = h[0]
        z = y * y
        [y.requires_grad, z.requires_grad, y.t().requires_grad]
        with T.no_grad(): h.neg_()
        z.sum().backward()
    """,
    "a write in no_grad breaks the history of sibling views": """
        y = h.unbind(0)[0]
        with T.no_grad(): h.neg_()
        [y.requires_grad]
        y + 1
    """,
    "a sibling view cannot gain a history": "y = c.unbind(0)[0]\ny.add_(x[0])",
    "a reshape that copies is no view": "y = h.t().reshape(-1)\ny.detach_()",
    "retain_grad follows a write and comes after hooks": """
        h.retain_grad(); h.mul_(3); _ = h.register_hook(lambda g: g * 2)
        h.sum().backward()
    """,
    "retain_grad stays put at an in-place view": """
        h.retain_grad(); y = h + 1; h.squeeze_()
        y.sum().backward()
    """,
    "a leaf frozen after the forward pass gets no gradient": "x.detach_()\nh.sum().backward()",
    "an in-place transpose is a new version": "y = h * h\nh.transpose_(0, 1)\ny.sum().backward()",
    "a leaf is refused before the dimension is looked at": "x.transpose_(3, 1)",
    "an in-place comparison stays on the tape": "c.gt_(h)\nc.sum().backward()",
    "floor_divide has no derivative": "(x // 2).sum().backward()",
    "div with a rounding mode has one": "x.div(2, rounding_mode='floor').sum().backward()",
    "backward does not free options": f"y = x.repeat(2, 1).sum(0)\n{BACKWARD_TWICE}",
    "backward does not free a weight": f"y = T.lerp(x, c, 0.5)\n{BACKWARD_TWICE}",
    "backward frees a factor": f"y = x * 2\n{BACKWARD_TWICE}",
    "backward frees a write through a view": f"y = c\ny[0] = x[0]\n{BACKWARD_TWICE}",
    "sort does not save its values": overwriting("x.sort(1)[0]"),
    "cummax does not save its values": overwriting("x.cummax(1)[0]"),
    "layer_norm does not save its result": overwriting("F.layer_norm(x, [3])"),
    "var does not save its result": overwriting("x.var(1)"),
    "std saves its result": overwriting("x.std(1)"),
    "out= resizes a leaf in no_grad": "with T.no_grad(): T.mul(c[0], 2, out=x)",
    "out= refuses a partial overlap": "T.add(c[0, :2], 1, out=c[0, 1:])",
    "out= refuses a partial overlap under an alias": """
        T.multiply(c[0, :2], 1, out=c[0, 1:])
        T.special.expit(c[0, :2], out=c[0, 1:])
        z = c.clone()
        T.concat([z], out=z)
    """,
    "out= does not resize an operand": """
        y = c[0].clone()
        T.add(c, y, out=y)
        T.multiply(y, c, out=y)
        T.max(c, y, out=y)
        T.where(c > 0, c, y, out=y)
        T.clamp(c, min=y, out=y)
        T.special.xlog1py(c, y, out=y)
    """,
    "masked_fill is contiguous": "y = c.t().masked_fill(c.t() > 0, 1)\n[*y.stride()]",
    "flip keeps the strides": "[*c.t().flip(0).stride()]",
    "sort keeps the strides": "[*c.t().sort(0)[0].stride()]",
    "scatter refuses its target": "i.scatter_add_(0, i.clone(), i)\ni.index_add_(0, i, i + 1)",
    "scatter with a source of too few dimensions": "c.scatter_add_(0, i[None], x.detach()[0])",
    "scatter with a 0-d source": "c.scatter_add_(0, i[None], x.detach().sum())",
    "index_add along a dimension that the source lacks": "c.index_add_(1, i, x.detach()[0])",
    "a view with a broken history still converts and takes a flag": """
        y = h.unbind(0)[0]; h.neg_()
        y.to(T.int64).tolist()
        y.requires_grad_()
        T.zeros_like(y).tolist()
    """,
    "a slice of everything is no view to write through": f"y = h\ny[0:2] = 2.0\n{BACKWARD_TWICE}",
    "an expanded tensor is filled only by a number": """
        y = c.expand(2, 2, 3)
        y.fill_(1)
        y.fill_(x.detach().sum())
        y[0:, :, ::2] = 3
        T.add(x.detach(), 1, out=y)
    """,
    "a shape changed in no_grad": """
        y = x.index_select(1, i)
        with T.no_grad(): y.unsqueeze_(0)
        y.backward(T.ones_like(y))
    """,
    "a square has a third derivative": """
        y = T.autograd.grad((x**2).sum(), x, create_graph=True)[0]
        y = T.autograd.grad(y.sum(), x, create_graph=True)[0]
        y.sum().backward()
    """,
    "max saves its input": "y = h.max()\nh.neg_()\ny.backward()",
    "a frozen view is refused before the dimension is looked at": """
        with T.no_grad(): y = h[0]
        y.cumsum_(3)
    """,
    "sizes stay sizes": """
        [*T.Tensor(c.shape[1:]).shape, *T.Tensor(c.shape + (2,)).shape]
        [*T.Tensor((2,) + c.shape).shape, *T.Tensor(c.shape * 2).shape, c.shape[1:].numel()]
    """,
    "arguments by keyword": """
        with T.set_grad_enabled(mode=False): y = x * 2
        T.searchsorted(c[0, :1], input=c[1]).tolist()
    """,
    "two labels for one sample": "F.cross_entropy(c[0], i)",
    "picking from nothing": "c[0, :0].index_select(0, i)",
    "dtypes that are refused": """
        b = c > 0; z = c.to(T.complex64)
        ~c
        b.argmax(0)
        b.cumsum_(0)
        b.topk(1)
        z.relu()
        z.abs_()
        z.sort()
        z.min(0)
    """,
    "a lookup in a table without rows": """
        y = F.embedding(i, c[:0])
        y = F.embedding(i, c[:0], max_norm=1.0)
        y = F.embedding_bag(i[None], c[:0])
    """,
}

# On the device, PyTorch's own formula for a whole `linear` decides what is saved.
TORCH_FREE_PROGRAMS = {
    "a frozen linear does not save its input": "y = F.linear(h, c)\nh.neg_()\ny.sum().backward()",
    "linear's gradient for a weight does not depend on it": """
        y = T.autograd.grad(F.linear(c, x).sum(), x, create_graph=True)[0]
    """,
}


def outcomes(front_end, program):
    run = Run(front_end)
    for line in START.strip().splitlines():
        assert run.step(Statement(line, "other", None)) is None, run.error
    lines = [Statement(line.strip(), "other", None) for line in program.strip().splitlines()]
    found = [run.step(line) for line in lines]
    names = sorted(run.tensors.keys() & set("xhcyi"))
    return found + [run.step(read) for read in final_reads(names, gradients=True)]


def check(front_end, program):
    with quietly(), lt.configure(mode="eager"):
        actual, expected = outcomes(front_end, program), outcomes(None, program)
    assert agree(actual, expected, PROFILES["smooth"].tolerance), f"\n{actual}\n{expected}"


@pytest.mark.parametrize("front_end", FRONT_ENDS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_both_front_ends_agree_with_pytorch(name, front_end):
    check(front_end, PROGRAMS[name])


@pytest.mark.parametrize("name", TORCH_FREE_PROGRAMS)
def test_the_torch_free_front_end_agrees_with_pytorch(name):
    check("torch-free", TORCH_FREE_PROGRAMS[name])


def test_making_a_tensor_like_another_reads_nothing():
    pending = lt.ones(3) + 1
    lt.zeros_like(pending), lt.rand_like(pending), lt.full_like(pending, 2)
    assert counts("host_reads", "executions", "interpreted") == (0, 0, 0)


def test_the_mean_of_equal_numbers_is_that_number(compiled):
    assert lt.tensor([[1.0] * 41] * 2).mean(1).tolist() == [1, 1]

"""Running one function on PyTorch and on lazytensor, and comparing values, dtypes and gradients."""

import zlib
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from unittest import mock

import numpy as np
import pytest
import torch

import lazytensor as lt
from lazytensor.ops.definition import table
from lazytensor.runtime.known import proofs

# "compile" sends every graph through XLA; "eager" runs each op in NumPy.
EXECUTORS = {"xla": "compile", "numpy": "eager"}
TOLERANCES = {"float16": 2e-3, "bfloat16": 1.6e-2, "float32": 2e-5, "float64": 1e-9}


@dataclass
class Input:
    """A tensor argument. Floating and complex ones get a gradient, unless `grad` is False."""

    make: Callable
    dtype: str
    grad: bool = True


def normal(*shape, dtype="float32", grad=True):
    def make(rng):
        real = rng.standard_normal(shape)
        return real + 1j * rng.standard_normal(shape) if "complex" in dtype else real

    return Input(make, dtype, grad)


def uniform(*shape, low=0.1, high=0.9, dtype="float32", grad=True):
    return Input(lambda rng: rng.uniform(low, high, shape), dtype, grad)


def integers(*shape, low=0, high=5, dtype="int64"):
    return Input(lambda rng: rng.integers(low, high, shape), dtype)


def booleans(*shape):
    return integers(*shape, high=2, dtype="bool")


def exactly(values, dtype="float32", grad=True):
    return Input(lambda rng: np.array(values), dtype, grad)


@dataclass
class Case:
    """`function(T, *tensors)`, where `T` is `torch` or `lazytensor`.

    With `raises`, both must raise the same type of exception. `scale` multiplies the tolerance.
    """

    name: str
    function: Callable
    inputs: list = field(default_factory=list)
    grad: bool = True
    raises: bool = False
    falls_back: bool = False
    scale: float = 1


def aten(T, name):
    """The ATen op, or the table's entry, for ops that have no public function."""
    if T is lt:
        return table[name]
    family, _, overload = name.partition(".")
    packet = getattr(torch.ops.aten, family)
    return getattr(packet, overload) if overload in packet.overloads() else packet


def dtype_name(tensor):
    return str(tensor.dtype).rpartition(".")[2]


def to_numpy(tensor):
    values = tensor.detach()
    if isinstance(values, torch.Tensor):
        values = values.cpu().resolve_conj().resolve_neg()
        return (values.float() if values.dtype == torch.bfloat16 else values).numpy()
    return values.numpy().astype(np.float32) if values.dtype == lt.bfloat16 else values.numpy()


def assert_same(actual, expected, scale=1, what="result"):
    if isinstance(expected, list | tuple):
        assert len(actual) == len(expected), what
        for position, pair in enumerate(zip(actual, expected)):
            assert_same(*pair, scale, f"{what}[{position}]")
    elif isinstance(expected, torch.Tensor):
        assert actual is not None, what
        assert (dtype_name(actual), tuple(actual.shape)) == (
            dtype_name(expected),
            tuple(expected.shape),
        ), what
        if expected.is_floating_point() or expected.is_complex():
            real = str(expected.dtype.to_real()).rpartition(".")[2]
            bound = TOLERANCES[real] * scale
            np.testing.assert_allclose(
                to_numpy(actual), to_numpy(expected), rtol=bound, atol=bound, err_msg=what
            )
        else:
            np.testing.assert_array_equal(to_numpy(actual), to_numpy(expected), err_msg=what)
    else:
        assert actual == (pytest.approx(expected) if isinstance(expected, float) else expected), (
            what
        )


def _tensor(T, array, dtype):
    source = torch.tensor(np.asarray(array)).to(getattr(torch, dtype))
    return source if T is torch else lt.tensor(to_numpy(source), dtype=getattr(lt, dtype))


def _leaves(result):
    if isinstance(result, list | tuple):
        return [leaf for item in result for leaf in _leaves(item)]
    return [result] if isinstance(result, torch.Tensor | lt.Tensor) else []


def run(T, case):
    """The result, the inputs afterwards, and the inputs' gradients under random weights."""
    rng = np.random.default_rng(zlib.crc32(case.name.encode()))
    tensors = [_tensor(T, each.make(rng), each.dtype) for each in case.inputs]
    wanted = [
        tensor.requires_grad_()
        for tensor, each in zip(tensors, case.inputs)
        if case.grad and each.grad and ("float" in each.dtype or "complex" in each.dtype)
    ]
    result = case.function(T, *tensors)
    outputs = [leaf for leaf in _leaves(result) if leaf.requires_grad]
    grads = []
    if outputs and wanted:
        kinds = [dtype_name(output) for output in outputs]
        weights = [
            _tensor(T, normal(*output.shape, dtype=kind).make(rng), kind)
            for output, kind in zip(outputs, kinds)
        ]
        grads = T.autograd.grad(outputs, wanted, weights, materialize_grads=True)
    return result, tensors, grads


def check(case, executor):
    with lt.configure(mode=EXECUTORS[executor]):
        if case.raises:
            with pytest.raises(Exception) as expected:
                run(torch, case)
            kind = RuntimeError if issubclass(expected.type, RuntimeError) else expected.type
            # The host would find most errors in data, and XLA's checks would go untested.
            hidden = mock.patch.object(proofs, "passes", return_value=False)
            with pytest.raises(kind), hidden if executor == "xla" else nullcontext():
                run(lt, case)
            return
        before = lt.metrics.counters()["fallbacks"]
        actual, expected = run(lt, case), run(torch, case)
        for ours, theirs, what in zip(actual, expected, ("result", "input", "gradient")):
            assert_same(ours, theirs, case.scale, what)
        fell_back = lt.metrics.counters()["fallbacks"] > before
        # `falls_back` is for the CPU. An accelerator leaves more to the host.
        assert fell_back == case.falls_back or (fell_back and lt.device().type != "cpu")


def table_test(cases):
    """Assign this to a `test_` name in a module that keeps its table in `CASES`."""

    @pytest.mark.parametrize("executor", EXECUTORS)
    @pytest.mark.parametrize("case", cases, ids=lambda case: case.name)
    def test(case, executor):
        check(case, executor)

    return test

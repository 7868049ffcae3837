"""The parts of PyTorch's interface to a device that a plain loop does not meet."""

import copy
import pickle
import time

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.autograd import forward_ad

import lazytensor as lt
from tests.front_ends import counts, run_source
from tests.torch_device.support import DEVICE, agrees, assert_same, numbers, twin


def test_a_generator_on_the_device():
    generator = torch.Generator(DEVICE).manual_seed(1)
    assert generator.device.type == DEVICE and isinstance(generator, torch.Generator)
    state, copies = generator.get_state(), [generator.clone_state(), copy.deepcopy(generator)]
    copies.append(pickle.loads(pickle.dumps(generator)))

    def draw(source):
        return torch.rand(4, device=source.device, generator=source).tolist()

    default = torch.lazytensor.get_rng_state()
    first = draw(generator)
    assert draw(generator) != first == draw(generator.set_state(state))
    assert list(map(draw, copies)) == [first] * 3
    assert torch.lazytensor.get_rng_state().equal(default)


def test_the_classes_that_stand_in_pass_for_the_native_ones():
    class Mine(torch.Generator):
        pass

    assert type(torch.Generator()) is torch._C.Generator and type(Mine()) is Mine
    assert isinstance(torch.default_generator, torch.Generator | None)
    assert not isinstance(torch.default_generator, Mine)
    assert issubclass(torch._C.Stream, torch.Stream) and torch.Stream("cpu").device.type == "cpu"


@pytest.mark.parametrize(
    "make",
    [lambda **options: torch.Event(DEVICE, **options), torch.lazytensor.Event],
    ids=["torch", "torch.lazytensor"],
)
def test_events(make):
    start, end, plain = make(enable_timing=True), make(enable_timing=True), make()
    with pytest.raises(ValueError, match="must be recorded"):
        start.elapsed_time(end)
    start.record()
    x = numbers(4).to(DEVICE).exp()
    plain.record()
    assert lt.graph(x).nodes
    time.sleep(0.002)
    end.record()
    end.synchronize()
    assert not lt.graph(x).nodes and plain.query() and start.elapsed_time(end) >= 2
    with pytest.raises(ValueError, match="enable_timing"):
        start.elapsed_time(plain)


@pytest.mark.usefixtures("at_once")
def test_a_prefetching_loop_on_streams_is_still_one_graph():
    module = torch.lazytensor
    side, other = module.Stream(), torch.Stream(DEVICE)
    with module.stream(side):
        x = torch.empty(4, pin_memory=True).fill_(2).to(DEVICE, non_blocking=True).exp()
    module.current_stream().wait_stream(side)
    x.record_stream(module.current_stream())
    with other:
        other.wait_event(side.record_event())
        x = x.log()
    other.synchronize()
    assert side.query() and counts("executions") == 1
    assert x.tolist() == pytest.approx([2] * 4) and isinstance(side, torch.Stream)


def test_pinned_memory_can_be_asked_for():
    made = torch.ones(3, pin_memory=True), torch.tensor([1.0] * 3, pin_memory=True)
    like = torch.ones_like(torch.zeros(3, device=DEVICE).cpu(), pin_memory=True)
    for x in *made, like, torch.ones(3).pin_memory():
        assert x.is_cpu and x.to(DEVICE, non_blocking=True).tolist() == [1] * 3


OPTIMIZERS = {
    "sgd": lambda x: torch.optim.SGD(x, lr=0.1),
    "momentum": lambda x: torch.optim.SGD(x, lr=0.1, momentum=0.9),
    "sparse_adam": lambda x: torch.optim.SparseAdam(x, lr=0.1),
    "adagrad": lambda x: torch.optim.Adagrad(x, lr=0.1),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.parametrize("kind", [nn.Embedding, nn.EmbeddingBag])
def test_sparse_embeddings_train(name, kind):
    def train(table):
        optimizer, device = OPTIMIZERS[name](table.parameters()), table.weight.device
        for ids in [[1, 3], [3, 0]], [[0, 3], [9, 9]], [[2, 2], [2, 1]], [[4, 5], [6, 1]]:
            optimizer.zero_grad()
            for part in torch.tensor(ids).to(device), torch.tensor([[7, 1]]).to(device):
                table(part).square().sum().backward()
            optimizer.step()
        assert table.weight.grad.is_sparse
        return table.weight, table.weight.grad.to_dense(), table.weight.grad.coalesce().indices()

    table = kind(10, 4, sparse=True)
    with lt.configure(fallback="error"):
        assert_same(train(twin(table)), train(table))


@agrees(fallback="allow")
def test_other_sparse_ops_fall_back(device):
    x = numbers(3, 4).relu().to_sparse().to(device)
    product = torch.sparse.mm(x, numbers(4, 2).to(device))
    assert "nnz=" in repr(x) and x.device.type == product.device.type == device
    results = x.t(), x * x, x.sin(), x.double(), x.to_dense().to_sparse(), copy.deepcopy(x).cpu()
    return product, x.sum(), [each.to_dense() for each in results]


@agrees(fallback="allow")
def test_compressed_sparse_tensors(device):
    dense, other = numbers(4, 4).relu().to(device), numbers(4, 2).to(device)
    rows, columns = dense.to_sparse_csr(), dense.cpu().to_sparse_csc().to(device)
    assert rows.device.type == columns.values().device.type == device
    return rows @ other, rows.crow_indices(), (rows * 2).to_dense(), columns.cpu().to_dense()


@agrees(fallback="allow")
def test_jagged_nested_tensors(device):
    parts = [numbers(n, 4, seed=n).to(device) for n in (2, 3)]
    x = torch.nested.nested_tensor(parts, layout=torch.jagged)
    return F.linear(x, numbers(2, 4).to(device)).relu().unbind(), x.to_padded_tensor(0)


LAYERS = {
    "linear": lambda: nn.Linear(4, 3),
    "rms_norm": lambda: nn.RMSNorm(4),
    "layer_norm": lambda: nn.LayerNorm(4),
    "convolution": lambda: nn.Sequential(nn.Conv1d(3, 2, 2), nn.BatchNorm1d(2), nn.GELU()),
    "gru": lambda: nn.GRU(4, 2),
    "lstm": lambda: nn.LSTM(4, 2),
    "transformer": lambda: nn.TransformerEncoderLayer(4, 2, 8, dropout=0.0),
}


def first(result):
    return result[0] if isinstance(result, tuple) else result


@pytest.mark.parametrize("name", LAYERS)
def test_forward_mode(name):
    def pushed(layer, device):
        with forward_ad.dual_level():
            x = forward_ad.make_dual(*(numbers(2, 3, 4, seed=i).to(device) for i in (0, 1)))
            return tuple(forward_ad.unpack_dual(first(layer(x))))

    layer = LAYERS[name]()
    found = pushed(twin(layer), DEVICE)
    # The CPU's fused kernels have no forward mode.
    math = nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH)
    with math, torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        assert_same(found, pushed(layer, "cpu"), 1e-4)
    lt.metrics.reset()
    F.linear(*[numbers(2, 2).to(DEVICE)] * 2)
    assert counts("op.linear") == 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this release has no TorchScript")
@pytest.mark.parametrize("name", LAYERS)
def test_jit_trace(name, tmp_path):
    layer, x = LAYERS[name]().eval(), numbers(2, 3, 4, seed=1)
    traced = torch.jit.trace(twin(layer), numbers(2, 3, 4).to(DEVICE), check_trace=False)
    for _ in range(3):
        assert_same(first(traced(x.to(DEVICE))), first(layer(x)))
    traced.save(tmp_path / "traced.pt")
    assert_same(
        first(torch.jit.load(tmp_path / "traced.pt", DEVICE)(x.to(DEVICE))), first(layer(x))
    )


class Exportable(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(*(LAYERS[x]() for x in ("transformer", "convolution")))

    def forward(self, x):
        return self.layers(x + torch.arange(4, device=x.device))


@pytest.mark.slow
def test_an_exported_program_opens_without_this_package(tmp_path):
    model, x = Exportable().eval(), numbers(2, 3, 4)
    program = torch.export.export(twin(model), (x.to(DEVICE),))
    torch.export.save(program, tmp_path / "model.pt2")
    assert_same(program.module()(x.to(DEVICE)), model(x))
    torch.save((x, model(x).detach()), tmp_path / "expected.pt")
    source = """
        import sys, torch
        x, expected = torch.load("expected.pt")
        torch.testing.assert_close(torch.export.load("model.pt2").module()(x), expected)
        print("lazytensor" in sys.modules)
    """
    assert run_source(source, cwd=tmp_path).stdout == "False\n"


@agrees
def test_a_storage_is_resized_in_place(device):
    x = numbers(2, 3).to(device)
    storage, sizes = x.untyped_storage(), []
    for size in 40, 24:
        sizes.append(storage.resize_(size).nbytes())
    kept = x.clone()
    sizes.append(storage.resize_(0).size())
    storage.resize_(24)
    return sizes, kept, x.fill_(2).t() * 2


def test_a_tensor_whose_storage_was_freed_says_so():
    x = numbers(2, 3).to(DEVICE)
    x.untyped_storage().resize_(0)
    for use in x.cpu, x.exp, x.zero_:
        with pytest.raises(RuntimeError, match="needs 24 bytes, but its storage has only 0"):
            use()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("reduce", ["sum", "amax"])
def test_a_sparse_op_that_falls_back_has_a_gradient(reduce):
    def gradient(device):
        sparse, dense = numbers(3, 3).relu().to_sparse_csr().to(device), numbers(3, 2).to(device)
        torch.sparse.mm(sparse, dense.requires_grad_(), reduce).square().sum().backward()
        return dense.grad

    assert_same(gradient(DEVICE), gradient("cpu"))

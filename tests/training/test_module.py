import copy
import pickle

import pytest
import torch

import lazytensor as lt
from tests.oracle import assert_same
from tests.releases import needs_torch


def build(T):
    nn = T.nn

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.scale = nn.Parameter(T.ones(1))
            self.embed = nn.Embedding(5, 4)
            self.body = nn.Sequential(nn.Conv1d(4, 4, 1), nn.BatchNorm1d(4), nn.Tanh())
            self.norms = nn.ModuleList([nn.LayerNorm(4), nn.RMSNorm(4)])
            self.head = nn.Linear(4, 5, bias=False)
            self.head.weight = self.embed.weight
            self.register_buffer("shift", T.zeros(1))
            self.register_buffer("scratch", T.zeros(1), persistent=False)

        def forward(self, ids):
            x = self.body(self.embed(ids).transpose(1, 2)).transpose(1, 2)
            for norm in self.norms:
                x = norm(x)
            return self.head(x) * self.scale + self.shift

    return Net()


def test_names_keys_and_results_are_pytorchs():
    ours, theirs = build(lt), build(torch)
    for listing in ("named_parameters", "named_buffers", "named_modules", "named_children"):
        assert list(dict(getattr(ours, listing)())) == list(dict(getattr(theirs, listing)()))
    assert list(ours.state_dict()) == list(theirs.state_dict())
    ours.load_state_dict({k: lt.tensor(v.numpy()) for k, v in theirs.state_dict().items()})
    ids = [[0, 4, 2], [1, 1, 3]]
    for training in (True, False):
        found = ours.train(training)(lt.tensor(ids))
        assert_same(found, theirs.train(training)(torch.tensor(ids)), 5)
    assert_same(list(ours.state_dict().values()), list(theirs.state_dict().values()))


def test_a_state_that_does_not_fit_changes_nothing():
    layer = lt.nn.Linear(2, 1)
    before = layer.weight.tolist()
    with pytest.raises(RuntimeError, match=r"size mismatch for bias.*\[3\]"):
        layer.load_state_dict({"weight": lt.zeros(1, 2), "bias": lt.zeros(3)})
    with pytest.raises(RuntimeError, match="Missing key"):
        layer.load_state_dict({"weight": lt.zeros(1, 2)})
    assert layer.weight.tolist() == before
    assert layer.load_state_dict({"other": lt.zeros(1)}, strict=False).unexpected_keys == ["other"]


def test_moving_and_copying_keep_ties():
    model = build(lt).to("cpu:1", lt.float64)
    twin = copy.deepcopy(model)
    twin.embed.weight.data.zero_()
    assert twin.head.weight is twin.embed.weight and model.head.weight.abs().sum() > 0
    assert model.body[1].num_batches_tracked.dtype is lt.int64
    output = model(lt.tensor([[0, 1]], device="cpu:1"))
    assert (output.dtype, str(output.device)) == (lt.float64, "cpu:1")


def test_pickling_and_hooks():
    layer = lt.nn.Linear(2, 2)
    twin = pickle.loads(pickle.dumps(layer))
    assert isinstance(twin.weight, lt.nn.Parameter) and twin.weight.requires_grad
    handles = [
        twin.register_forward_pre_hook(lambda module, inputs: inputs[0] * 0),
        twin.register_forward_hook(lambda module, inputs, output: -output),
    ]
    assert twin(lt.ones(2)).tolist() == (-layer.bias).tolist()
    for handle in handles:
        handle.remove()
    assert twin(lt.ones(2)).tolist() == layer(lt.ones(2)).tolist()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("xavier_uniform_", {}),
        ("xavier_normal_", {"gain": 2}),
        ("kaiming_uniform_", {"a": 1, "mode": "fan_out"}),
        ("kaiming_normal_", {"nonlinearity": "relu"}),
    ],
)
def test_initialisers_have_pytorchs_spread(name, options):
    lt.manual_seed(0)
    torch.manual_seed(0)
    ours, theirs = (getattr(T.nn.init, name)(T.empty(40, 90, 3), **options) for T in (lt, torch))
    assert ours.std().item() == pytest.approx(theirs.std().item(), rel=0.05)


@needs_torch(2, 12)  # Before that, PyTorch's own draws have these faults.
@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("bfloat16", {"std": 0.02}),
        ("float32", {"mean": 1, "a": 0.5, "b": 4}),
        ("float32", {"a": 6, "b": 7}),
        ("float32", {"a": -7, "b": -6}),
    ],
)
def test_a_truncated_normal_has_no_outliers_and_reaches_the_tails(dtype, options):
    def moments(T):
        T.manual_seed(0)
        drawn = T.nn.init.trunc_normal_(T.empty(20000, dtype=getattr(T, dtype)), **options).float()
        return drawn.mean().item(), drawn.std().item()

    expected = moments(torch)
    assert moments(lt) == pytest.approx(expected, abs=0.05 * expected[1])


def buffers_keep_their_order(T):
    module = T.nn.Module()
    module.register_buffer("scratch", T.zeros(1), persistent=False)
    module.register_buffer("kept", T.zeros(1))
    return list(dict(module.named_buffers()))


def containers_count_empty_places(T):
    layers = T.nn.ModuleList([T.nn.ReLU(), None, T.nn.Tanh()])
    layers[0] = None
    named = T.nn.ModuleDict({"absent": None})
    return len(layers), repr(layers.append(T.nn.SiLU())[2]), list(named.items())


def a_child_may_override_its_state_dict(T):
    class BiasOnly(T.nn.Linear):
        def state_dict(self, **options):
            state = super().state_dict(**options)
            del state[options.get("prefix", "") + "weight"]
            return state

    model = T.nn.Sequential(BiasOnly(1, 1))
    model[0].load_state_dict({"weight": T.ones(1, 1)}, strict=False)
    return list(model.state_dict()), model[0].weight.item()


def a_subclass_keeps_its_private_attributes(T):
    layer = T.nn.Linear(1, 1)
    layer._label, layer._members = "mine", 3
    return T.nn.Sequential(layer)[0]._label, list(layer.state_dict())


def listings_take_a_memo_and_a_prefix(T):
    shared, skipped = T.nn.ReLU(), T.nn.Tanh()
    model = T.nn.Sequential(shared, skipped, shared)
    names = list(dict(model.named_modules({skipped}, "net")))
    return names, len(list(model.modules(remove_duplicate=False)))


def a_copy_has_no_gradients(T):
    layer = T.nn.Linear(1, 1)
    layer(T.ones(1)).backward()
    return copy.deepcopy(layer).weight.grad, layer.weight.grad.item()


def moving_takes_non_blocking(T):
    layer = T.nn.Linear(1, 1).to("cpu", non_blocking=True).to(T.float64, True)
    return layer.weight.dtype is T.float64


def rms_norm_has_no_bias(T):
    layer = T.nn.RMSNorm(2)
    layer.reset_parameters()
    return hasattr(layer, "bias"), layer.weight.tolist()


@pytest.mark.parametrize(
    "observe",
    [
        buffers_keep_their_order,
        containers_count_empty_places,
        a_child_may_override_its_state_dict,
        a_subclass_keeps_its_private_attributes,
        listings_take_a_memo_and_a_prefix,
        a_copy_has_no_gradients,
        moving_takes_non_blocking,
        rms_norm_has_no_bias,
    ],
)
def test_bookkeeping_is_pytorchs(observe):
    assert observe(lt) == observe(torch)


@pytest.mark.parametrize("T", [lt, torch])
def test_a_parameter_is_not_replaced_by_another_kind_of_member(T):
    layer = T.nn.Linear(1, 1)
    with pytest.raises(TypeError, match="parameter 'bias'"):
        layer.bias = T.nn.ReLU()
    with pytest.raises(KeyError, match="already exists"):
        layer.register_buffer("bias", T.zeros(1))

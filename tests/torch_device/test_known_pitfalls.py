"""Kinds of fault that users have reported against other lazy-tensor systems."""

import copy
import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

import lazytensor as lt
from tests.torch_device.support import (
    DEVICE,
    agrees,
    assert_raises_alike,
    assert_same,
    gradients,
    numbers,
)


@agrees
def test_the_maximum_of_a_bag_may_be_negative(device):
    rows = -1 - numbers(5, 2).square().to(device)
    bags = torch.tensor([[0, 3], [4, 4], [2, 1]], device=device)
    return [F.embedding_bag(bags, rows, mode=mode) for mode in ("max", "sum", "mean")]


@agrees
def test_integers_to_negative_powers(device):
    bases = torch.arange(-3, 4, device=device)
    return bases[:, None] ** torch.tensor([-3, -2, -1, 0], device=device)


@agrees
def test_binary_cross_entropy_of_certainty_is_finite(device):
    certain = torch.tensor([0.0, 1.0, 0.0, 1.0], device=device, requires_grad=True)
    labels = torch.tensor([0.0, 1.0, 1.0, 0.0], device=device)
    losses = F.binary_cross_entropy(certain, labels, reduction="none")
    return losses, torch.autograd.grad(losses.sum(), certain)


@agrees
def test_a_write_through_a_view_with_gaps_reaches_its_base(device):
    base = torch.arange(14.0, device=device)
    base.as_strided((3, 2), (4, 3), 2).add_(100)
    lt.sync()
    return base


@agrees
def test_assigning_data_leaves_old_views_and_writing_data_does_not(device):
    rebound, written = torch.ones(4, device=device), torch.ones(4, device=device)
    views = rebound[1:], written[1:]
    rebound.data = rebound.data + 1
    written.data += 1
    lt.sync()
    return rebound, written, views


@agrees
def test_a_view_and_its_base_stay_linked_across_barriers(device):
    base = numbers(3, 4).to(device)
    column = base.t()[2]
    for step in range(2):
        lt.sync()
        column[step] = 9.0
        lt.sync()
        base.mul_(2)
    return base, column


@agrees
def test_moving_a_model_keeps_its_weights_tied(device):
    model = nn.ModuleDict({"words": nn.Embedding(6, 2), "head": nn.Linear(2, 6)})
    model.head.weight = model.words.weight
    model.to(device)
    model.head(model.words(torch.tensor([5, 1], device=device))).logsumexp(1).sum().backward()
    tied = model.head.weight is model.words.weight
    return tied, gradients(model), model.cpu().head.weight is model.words.weight


@agrees(tolerance=0)
def test_a_python_number_is_not_rounded_to_bfloat16(device):
    x = numbers(300).to(device, torch.bfloat16)
    return x / 7.3**0.5, x * 0.1


@agrees(tolerance=0)
def test_wide_integers_stay_wide(device):
    big = torch.arange(2**45, 2**45 + 3, device=device)
    return big, big * 5, big.sum(), big.double() + 0.25


@pytest.mark.parametrize("reduce", [torch.max, torch.min, torch.argmax, lambda x: x.amax(0)])
def test_an_extreme_of_nothing_raises(reduce):
    assert_raises_alike(lambda device: reduce(torch.ones(0, 2, device=device)))


@agrees
def test_cpu_and_device_indices_mix(device):
    grid = numbers(4, 4).to(device)
    where = torch.tensor([3, 0]), torch.tensor([1, 2], device=device)
    before = grid[where]
    grid[where] = -1.0
    grid[torch.tensor([True, False, False, False])] = 5.0
    return before, grid


def test_manual_seed_governs_the_device():
    def sample(seed):
        torch.manual_seed(seed)
        return torch.randn(8, device=DEVICE).tolist()

    assert sample(1) == sample(1) != sample(2)


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_repeats_the_dropout_mask(reentrant):
    ones = torch.ones(200, device=DEVICE, requires_grad=True)
    dropped = checkpoint(nn.Dropout(0.4), ones, use_reentrant=reentrant)
    torch.rand(3, device=DEVICE)
    dropped.sum().backward()
    assert 0 < dropped.count_nonzero() < 200
    assert_same(ones.grad, dropped, 0)


@pytest.mark.usefixtures("cold")
@agrees
def test_a_changing_learning_rate_compiles_once(device):
    weight = nn.Parameter(numbers(5).to(device))
    optimizer = torch.optim.SGD([weight], 1.0)
    for step, rate in enumerate([0.2, 0.4, 1.0, 0.0, 0.2, 0.7]):
        if step == 2:
            lt.metrics.reset()
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        weight.sin().sum().backward()
        optimizer.step()
    return weight, lt.metrics.counters()["compiles"]


@pytest.mark.usefixtures("cold", "at_once")
@agrees
def test_lengths_seen_before_compile_nothing(device):
    weight, results = numbers(3, 2).to(device), []
    for _ in range(2):
        lt.metrics.reset()
        for length in (2, 5, 7, 9):
            results.append((numbers(length, 3).to(device) @ weight).relu().sum(0))
            lt.sync()
    return results, lt.metrics.counters()["compiles"]


@agrees
@pytest.mark.long
@pytest.mark.slow
def test_thousands_of_steps_without_a_barrier(device):
    heat = numbers(12).to(device)
    for _ in range(4000):
        heat = 0.5 * (heat + heat.roll(-1))
    return heat


@agrees
def test_an_op_does_not_give_away_its_input_because_its_in_place_form_did(device):
    total, factor = numbers(6).to(device), numbers(6, seed=1).to(device)
    with lt.configure(mode="compile"):
        total.mul_(factor)
        lt.sync()
        product = total.mul(factor)
        lt.sync()
    return total, product


@pytest.mark.parametrize("label", [-2, 5])
def test_a_label_out_of_range_raises(label):
    def loss(device):
        return F.cross_entropy(numbers(2, 5).to(device), torch.tensor([1, label]).to(device)).item()

    assert_raises_alike(loss)


def test_a_shape_error_needs_no_read():
    assert_raises_alike(lambda device: torch.inverse(torch.ones(2, 5, device=device)))


@agrees
def test_threads_train_side_by_side(device):
    together = threading.Barrier(3)

    def fit(seed):
        weight = numbers(4, seed=seed).to(device).requires_grad_()
        together.wait(60)
        for _ in range(20):
            weight.cos().sum().backward()
            weight.data -= 0.1 * weight.grad
            weight.grad = None
            lt.sync()
        return weight

    with ThreadPoolExecutor(3) as threads:
        return list(threads.map(fit, range(3)))


@agrees
def test_a_shallow_copy_shares_its_data_and_a_deep_one_does_not(device):
    original = numbers(3).to(device)
    copies = [copy.copy(original), copy.deepcopy(original)]
    original.neg_()
    return copies, [each.device == original.device for each in copies]


@agrees
def test_a_saved_state_loads_onto_the_cpu(device):
    file = io.BytesIO()
    torch.save(nn.BatchNorm1d(2).to(device).state_dict(), file)
    state = torch.load(io.BytesIO(file.getvalue()), map_location="cpu")
    return state, [value.is_cpu for value in state.values()]


@agrees(tolerance=0.05)
def test_autocast_through_convolution_norm_and_linear(device):
    model = nn.Sequential(nn.Conv1d(2, 3, 2), nn.BatchNorm1d(3), nn.Linear(4, 2)).to(device)
    with torch.autocast(device, torch.bfloat16):
        output = model(numbers(5, 2, 5).to(device))
    output.float().square().mean().backward()
    return output, gradients(model)


@agrees
def test_the_gradient_scaler_sees_an_overflow(device):
    weight = nn.Parameter(torch.ones(2, device=device))
    optimizer, scaler = torch.optim.SGD([weight], 0.5), torch.amp.GradScaler(device)
    scaler.scale((weight / 0).sum()).backward()
    scaler.step(optimizer)
    scaler.update()
    return weight, scaler.get_scale()


@pytest.mark.filterwarnings("ignore:Casting complex values")
@agrees
def test_gradient_of_a_complex_transform_of_real_input(device):
    signal = numbers(3, 5).to(device).requires_grad_()
    spectrum = torch.fft.fft2(signal.sin())
    spectrum.abs().mean().backward()
    return spectrum, spectrum.float(), signal.grad

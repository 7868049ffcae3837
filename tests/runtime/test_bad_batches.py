"""A loop that skips a bad batch ends as it does in PyTorch on the CPU, where that batch raises at
once."""

import contextlib

import pytest
import torch

import lazytensor as lt
from tests.front_ends import both, lazy, place

pytestmark = [
    pytest.mark.usefixtures("compiled"),
    pytest.mark.filterwarnings("ignore::lazytensor.PerformanceWarning"),
]

GOOD = (0, 1, 4), (0, 1, 2)
BAD = {"index": ((0, 5, 1), (0, 1, 2)), "label": ((0, 1, 4), (0, 3, 1))}


class Run:
    """On a front end or, without one, on PyTorch's CPU."""

    def __init__(self, T, make_optimizer):
        self.on_cpu, self.T = T is None, T or torch
        nn = self.T.nn
        model = nn.Sequential(nn.Embedding(5, 4), nn.Linear(4, 3))
        self.model = model if self.on_cpu else place(T, model)
        with self.T.no_grad():
            for each in self.model.parameters():
                each.copy_(self.tensor(torch.arange(each.numel()).sin().view(each.shape).tolist()))
        self.optimizer = make_optimizer(self.T, self.model.parameters())

    def tensor(self, data):
        return torch.tensor(data) if self.on_cpu else lazy(self.T, data)

    def loss(self, ids, labels):
        return self.T.nn.functional.cross_entropy(self.model(ids), labels)

    def train(self, step, batches):
        """The parameters afterwards, and how many batches raised."""
        skipped = 0
        for batch in batches:
            try:
                step(*map(self.tensor, batch)).item()
            except IndexError:
                skipped += 1
        return [x for p in self.model.parameters() for x in p.flatten().tolist()], skipped


def zeroing_first(run):
    def step(*batch):
        run.optimizer.zero_grad()
        (loss := run.loss(*batch)).backward()
        run.optimizer.step()
        return loss

    return step


def zeroing_last(run):
    def step(*batch):
        (loss := run.loss(*batch)).backward()
        run.optimizer.step()
        loss.item()
        run.optimizer.zero_grad()
        return loss

    return step


def with_a_closure(run):
    def closure(batch):
        run.optimizer.zero_grad()
        (loss := run.loss(*batch)).backward()
        return loss

    return lambda *batch: run.optimizer.step(lambda: closure(batch))


def after_a_good_part(run):
    """The gradients of the good part stay, and join those of the next step."""
    finish = zeroing_last(run)

    def step(*batch):
        run.loss(*map(run.tensor, GOOD)).backward()
        return finish(*batch)

    return step


def replayed(run):
    return zeroing_first(run) if run.on_cpu else lt.compile(zeroing_first(run))


def with_replayed_gradients(run):
    def gradients(*batch):
        (loss := run.loss(*batch)).backward()
        return loss

    gradients = gradients if run.on_cpu else lt.compile(gradients)

    def step(*batch):
        (loss := gradients(*batch)).item()
        run.optimizer.step()
        run.optimizer.zero_grad()
        return loss

    return step


def with_a_scaler(run):
    scaler = torch.amp.GradScaler("cpu" if run.on_cpu else "lazytensor")

    def step(*batch):
        run.optimizer.zero_grad()
        scaler.scale(loss := run.loss(*batch)).backward()
        scaler.step(run.optimizer)
        scaler.update()
        return loss

    return step


def adamw(T, parameters):
    return T.optim.AdamW(parameters, lr=0.1)


def sgd(T, parameters):
    return T.optim.SGD(parameters, lr=0.1, momentum=0.9, dampening=0.5)


def rebinding(T, parameters):
    class Rebinding(T.optim.Optimizer):
        @T.no_grad()
        def step(self):
            for p in self.param_groups[0]["params"]:
                own = self.state[p]
                own["count"], own["sum"] = own.get("count", 0) + 1, own.get("sum", 0) + p.grad
                p.sub_(own["sum"] / own["count"])

    return Rebinding(parameters, {})


def assert_ends_as_on_the_cpu(T, make_optimizer, loop):
    batches = BAD["label"], GOOD, GOOD, GOOD, BAD["index"], GOOD, BAD["label"], BAD["label"], GOOD
    runs = Run(T, make_optimizer), Run(None, make_optimizer)
    (actual, skipped), (expected, _) = (run.train(loop(run), batches) for run in runs)
    assert skipped == 4
    assert actual == pytest.approx(expected, abs=1e-4)


@both
@pytest.mark.parametrize(
    "loop",
    [
        zeroing_first,
        zeroing_last,
        with_a_closure,
        after_a_good_part,
        replayed,
        with_replayed_gradients,
    ],
)
def test_each_way_of_writing_a_step(T, loop):
    assert_ends_as_on_the_cpu(T, adamw, loop)


@both
@pytest.mark.parametrize("mode", ["compile", "eager"])
@pytest.mark.parametrize("make_optimizer", [sgd, rebinding])
def test_state_that_a_bad_step_makes_or_replaces(T, make_optimizer, mode):
    with lt.configure(mode=mode):
        assert_ends_as_on_the_cpu(T, make_optimizer, zeroing_first)


@pytest.mark.parametrize("name", ["NAdam", "Adafactor", "ASGD"])
def test_pytorchs_optimizers_that_keep_numbers_on_the_host(name):
    assert_ends_as_on_the_cpu(torch, lambda _, p: getattr(torch.optim, name)(p), zeroing_first)


def test_a_gradient_scaler():
    assert_ends_as_on_the_cpu(torch, adamw, with_a_scaler)


@both
@pytest.mark.parametrize("reads", ["after the step", "before backward", "never"])
@pytest.mark.parametrize("bad", BAD)
def test_buffers_and_state_are_as_before_however_late_the_error_comes(T, reads, bad):
    nn = T.nn
    model = place(T, nn.Sequential(nn.Embedding(5, 4), nn.BatchNorm1d(4), nn.Linear(4, 3)))
    optimizer = adamw(T, model.parameters())

    def step(ids, labels):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(lazy(T, ids)), lazy(T, labels))
        if reads == "before backward":
            loss.item()
        loss.backward()
        optimizer.step()
        return loss.item() if reads == "after the step" else None

    def state():
        moments = [x for own in optimizer.state.values() for x in own.values()]
        return [x.tolist() for x in (*model.state_dict().values(), *moments)]

    step(*GOOD)
    before = state()
    with pytest.raises(IndexError):
        step(*BAD[bad])
        for _ in range(20 if reads == "never" else 0):
            step(*GOOD)
    assert state() == before
    step(*GOOD)
    assert state() != before and torch.tensor(state()[0]).isfinite().all()


@both
def test_good_steps_stay_when_the_error_of_a_later_one_is_the_first_news(T):
    run = Run(T, adamw)
    step = zeroing_first(run)
    with contextlib.suppress(IndexError):
        for batch in (GOOD, GOOD, GOOD, BAD["label"], GOOD):
            step(*map(run.tensor, batch))
        lt.sync(wait=True)
    assert {own["step"].item() for own in run.optimizer.state.values()} == {3}


@both
def test_loaded_weights_survive_a_bad_first_batch(T):
    model = place(T, T.nn.Sequential(T.nn.Embedding(2, 2), T.nn.BatchNorm1d(2)))
    model.load_state_dict({name: x * 0 + 3 for name, x in model.state_dict().items()})
    with pytest.raises(IndexError):
        T.nn.functional.cross_entropy(model(lazy(T, [0, 1])), lazy(T, [0, 9])).item()
    assert all((x == 3).all().item() for x in model.state_dict().values())

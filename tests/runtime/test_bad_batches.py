"""A loop that skips a bad batch ends as it does in PyTorch on the CPU, where that batch raises at
once."""

import random

import pytest
import torch

import lazytensor as lt
from tests.front_ends import both, counts, lazy, on_device_only, place

pytestmark = [
    pytest.mark.usefixtures("compiled"),
    pytest.mark.filterwarnings("ignore::lazytensor.PerformanceWarning"),
]

GOOD = (0, 1, 4), (0, 1, 2)
BAD = {"index": ((0, 5, 1), (0, 1, 2)), "label": ((0, 1, 4), (0, 3, 1))}


@pytest.fixture(autouse=True, params=["host", "device"])
def who_finds_it(request, monkeypatch):
    monkeypatch.setattr(Run, "hides", request.param == "device")


class Run:
    """On a front end or, without one, on PyTorch's CPU."""

    hides = False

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
        if self.hides:
            ids, labels = on_device_only(ids), on_device_only(labels)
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


def by_hand(run):
    def step(*batch):
        run.model.zero_grad()
        (loss := run.loss(*batch)).backward()
        with run.T.no_grad():
            for each in run.model.parameters():
                each -= 0.1 * each.grad
        return loss

    return step


def assigning_data(run):
    def step(*batch):
        run.model.zero_grad()
        (loss := run.loss(*batch)).backward()
        for each in run.model.parameters():
            each.data = each.data - 0.1 * each.grad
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
    batches = (
        BAD["label"],
        GOOD,
        GOOD,
        GOOD,
        GOOD,
        BAD["index"],
        GOOD,
        BAD["label"],
        BAD["label"],
        GOOD,
    )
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
        by_hand,
        assigning_data,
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


def risky_calls(run, rng):
    """Each gives one number, or raises an error that only the device can find."""
    T, F = run.T, run.T.nn.functional
    weights = next(run.model.parameters()).detach().tanh()
    is_bad = rng.random() < 0.3
    return rng.choice(
        [
            lambda: F.binary_cross_entropy(weights.sigmoid() + is_bad, weights * 0),
            lambda: T.linalg.cholesky(weights.T @ weights + run.eye * (1 - 99 * is_bad)).sum(),
            lambda: T.multinomial(weights.exp() - 9 * is_bad, 1).sum() * 0,
            lambda: weights[(weights[0] * 0 + 7 * is_bad).long()].sum(),
            lambda: (7 // (weights * 0 + 1 - is_bad).long()).sum(),
            lambda: (
                weights.clone().index_add_(0, (weights[:, 0] * 0 - is_bad).long(), weights).sum()
            ),
        ]
    )


def random_loop(T, seed, folder):
    """The weights and buffers, some metrics and the last file saved; and the errors."""
    rng = random.Random(seed)
    run, path = Run(T, adamw), folder / "last"
    norm = run.T.nn.BatchNorm1d(4, affine=False)
    run.model.insert(1, norm if run.on_cpu else place(T, norm))
    run.eye = run.tensor(torch.eye(4).tolist())
    schedule = run.T.optim.lr_scheduler.StepLR(run.optimizer, 3, 0.7)
    step = rng.choice([zeroing_first, replayed, with_a_closure, by_hand])(run)
    metric, running, history, errors = run.tensor(0.0), 0, [], []
    run.T.save(run.model.state_dict(), path)
    for i in range(30):
        batch = rng.choice([GOOD] * 6 + list(BAD.values()))
        trains, reads, syncs, saves, risks = (
            rng.random() < p for p in (0.7, 0.15, 0.15, 0.15, 0.4)
        )
        if risks:
            call = risky_calls(run, rng)
            try:
                found = call()
            except (IndexError, RuntimeError) as error:
                errors.append((i, "call", isinstance(error, IndexError)))
            else:
                history.append(found)
        try:
            if trains:
                loss = step(*map(run.tensor, batch))
                schedule.step()
            else:
                with run.T.no_grad():
                    loss = run.loss(*map(run.tensor, batch))
        except IndexError:
            errors.append((i, "batch"))
            continue
        if saves:
            run.T.save(run.model.state_dict(), path)
        if syncs and not run.on_cpu:
            lt.sync()
        if reads:
            loss.item()
        metric += loss.detach()
        running = 0.9 * running + 0.1 * loss.detach()
    kept = *run.model.state_dict().values(), *run.T.load(path).values()
    return [
        x for each in (metric, running, *history, *kept) for x in each.flatten().tolist()
    ], errors


@both
@pytest.mark.filterwarnings("ignore:.*lr_scheduler.step")
@pytest.mark.parametrize(
    "seed", [*range(5), *(pytest.param(x, marks=pytest.mark.long) for x in range(5, 20))]
)
def test_bad_batches_reads_saves_and_barriers_at_random(T, seed, tmp_path):
    with lt.configure(mode="auto"):
        (values, errors), expected = (random_loop(each, seed, tmp_path) for each in (T, None))
    assert errors == expected[1] != []
    assert values == pytest.approx(expected[0], abs=2e-3, rel=1e-4)


@both
def test_weights_loaded_before_and_after_a_bad_batch_stay(T):
    run = Run(T, adamw)
    for value in 3, 4:
        loaded = {name: x * 0 + value for name, x in run.model.state_dict().items()}
        run.model.load_state_dict(loaded)
        with pytest.raises(IndexError):
            zeroing_first(run)(*map(run.tensor, BAD["label"]))
        assert all((x == value).all().item() for x in run.model.state_dict().values())


@both
def test_a_step_waits_only_where_the_device_must_check(T):
    run = Run(T, adamw)
    for _ in range(2):
        lt.metrics.reset()
        zeroing_first(run)(*map(run.tensor, GOOD))
    assert counts("executions") == 1 + run.hides
